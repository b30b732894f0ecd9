//! Reads the trunks' last two weeks of Actions runs, so that witnesses and rates exist on day one.

use jiff::SignedDuration;

use super::rate_limit::require_spare_calls;
use super::{cancellations, job_runs};
use crate::clients::github::{GitHubError, Page};
use crate::jobs::context::{JobResult, RepoContext};
use crate::model::{
    Claim, PastRunsStep, ReportedJobRun, Revert, RunId, Task, Timing, days, github,
};
use crate::rules;
use crate::rules::EVIDENCE_WINDOW;

const LOOK_BACK: SignedDuration = days(14);

pub fn start(ctx: &mut RepoContext<'_>) {
    let default_branch = Some(ctx.repo.default_branch.clone());
    let other_trunks = (!ctx.settings.trunks.is_empty()).then_some(None);
    for branch in [default_branch].into_iter().chain(other_trunks) {
        ctx.enqueue(Task::PastRuns(PastRunsStep::Runs { branch, page: None }));
    }
    ctx.enqueue(Task::PastRuns(PastRunsStep::Reverts(None)));
}

pub async fn read_past_runs(ctx: &mut RepoContext<'_>, step: PastRunsStep) -> JobResult {
    require_spare_calls(&ctx.github)?;
    match step {
        PastRunsStep::Runs { branch, page } => read_runs(ctx, branch, page).await,
        PastRunsStep::Jobs(run) => read_jobs(ctx, run).await,
        PastRunsStep::Reverts(page) => read_reverts(ctx, page).await,
    }
}

async fn read_runs(
    ctx: &mut RepoContext<'_>,
    branch: Option<String>,
    link: Option<github::PageLink>,
) -> JobResult {
    let page: Result<Page<github::Run>, _> = match &link {
        Some(link) => ctx.github.next_page(link).await,
        None => {
            ctx.github
                .runs(branch.as_deref(), ctx.now - LOOK_BACK)
                .await
        }
    };
    let Some(page) = ctx.if_available(page)? else {
        return Ok(());
    };
    for run in &page.items {
        let stored = job_runs::remember_run(ctx, run).await?;
        let claim = rules::claim_of_run(&stored, ctx.repo.id, |branch| ctx.is_trunk(branch));
        // The default branch has a listing of its own.
        if matches!(claim, Claim::Trunk(trunk) if branch.is_some() || trunk != ctx.repo.default_branch)
        {
            ctx.enqueue(Task::PastRuns(PastRunsStep::Jobs(run.id)));
        }
    }
    if page.next.is_some() {
        ctx.enqueue(Task::PastRuns(PastRunsStep::Runs {
            branch,
            page: page.next,
        }));
    }
    Ok(())
}

/// Takes in a run's jobs, passing ones too: without them, every old crash would look like a broken trunk.
async fn read_jobs(ctx: &mut RepoContext<'_>, run: RunId) -> JobResult {
    let jobs = ctx
        .if_available(ctx.github.all_jobs(run).await)?
        .unwrap_or_default();
    let was_superseded = rules::was_superseded(&jobs);
    for job in &jobs {
        match ReportedJobRun::of_job(job) {
            Some(reported) if job.conclusion == Some(github::Conclusion::Cancelled) => {
                cancellations::past_job_cancelled(ctx, reported, was_superseded).await?;
            }
            Some(reported) => job_runs::job_ended(ctx, reported, Timing::Historical).await?,
            None => {}
        }
    }
    Ok(())
}

async fn read_reverts(ctx: &mut RepoContext<'_>, link: Option<github::PageLink>) -> JobResult {
    let page: Result<Page<github::Commit>, GitHubError> = match &link {
        Some(link) => ctx.github.next_page(link).await,
        None => {
            ctx.github
                .recent_commits(&ctx.repo.default_branch, ctx.now - EVIDENCE_WINDOW)
                .await
        }
    };
    let Some(page) = ctx.if_available(page)? else {
        return Ok(());
    };
    for commit in page.items {
        if let Some(title) = rules::reverted_title(&commit.message) {
            let revert = Revert {
                title: title.to_owned(),
                at: commit.date.unwrap_or(ctx.now),
            };
            ctx.ledger.save_revert(commit.sha, &revert);
        }
    }
    if page.next.is_some() {
        ctx.enqueue(Task::PastRuns(PastRunsStep::Reverts(page.next)));
    }
    Ok(())
}
