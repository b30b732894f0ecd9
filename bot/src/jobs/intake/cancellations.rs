//! Takes in the jobs that were cancelled or timed out. A crash can hang a job, and a matrix stops
//! its other jobs at the first failure.

use super::rate_limit::require_spare_calls;
use super::{families, job_runs};
use crate::clients::github::GitHubError;
use crate::jobs::app::App;
use crate::jobs::context::{JobResult, RepoContext};
use crate::model::{
    CheckId, Claim, EndedJobRun, Ending, Job, JobRun, RepoTarget, ReportedJobRun, Timing,
};
use crate::rules::{self, Worth};
use crate::store::queue::Attempt;

pub async fn job_cancelled(
    ctx: &mut RepoContext<'_>,
    reported: ReportedJobRun,
    check: Option<CheckId>,
) -> JobResult {
    let Some(ended) = note_cancelled(ctx, reported, Timing::Live).await? else {
        return Ok(());
    };
    let is_superseded = is_superseded(ctx, &ended).await?;
    match (
        rules::worth_of_cancelled(ended.job_run.duration(), is_superseded),
        check,
    ) {
        (Worth::Reading, _) => job_runs::read_log(ctx, ended).await?,
        (Worth::IfTimedOut, Some(check)) => ctx.enqueue_timeout_question(ended, check),
        (Worth::IfTimedOut | Worth::Nothing, _) => {}
    }
    Ok(())
}

/// For a job from before the installation, whose check is not known.
pub async fn past_job_cancelled(
    ctx: &mut RepoContext<'_>,
    reported: ReportedJobRun,
    was_superseded: bool,
) -> JobResult {
    match note_cancelled(ctx, reported, Timing::Historical).await? {
        Some(ended)
            if rules::worth_of_cancelled(ended.job_run.duration(), was_superseded)
                == Worth::Reading =>
        {
            job_runs::read_log(ctx, ended).await
        }
        _ => Ok(()),
    }
}

/// Notes that its family has not passed.
async fn note_cancelled(
    ctx: &mut RepoContext<'_>,
    reported: ReportedJobRun,
    timing: Timing,
) -> JobResult<Option<EndedJobRun>> {
    let Some(mut ended) = job_runs::describe(ctx, reported, timing).await? else {
        return Ok(None);
    };
    ended.ending = Ending::Cancelled;
    let JobRun {
        job, commit, began, ..
    } = &ended.job_run;
    families::job_is_unfinished(ctx, job, commit, *began).await?;
    Ok(Some(ended))
}

/// Whether a later push is known to have taken its commit's place.
async fn is_superseded(ctx: &RepoContext<'_>, ended: &EndedJobRun) -> JobResult<bool> {
    let commit = &ended.job_run.commit;
    if let Claim::Trunk(branch) = &ended.claim {
        return Ok((ctx.ledger.trunk_tip(branch).await?).is_some_and(|tip| tip.commit != *commit));
    }
    let pulls = ctx.ledger.pulls_headed_by(commit).await?;
    Ok(!pulls.is_empty() && pulls.iter().all(|pull| pull.head != *commit))
}

pub async fn ask_timeout(
    app: &App,
    attempt: &mut Attempt<Job>,
    target: RepoTarget,
    ended: Box<EndedJobRun>,
    check: CheckId,
) -> JobResult {
    let Some(repo) = app.installed_repo(attempt, target.repo).await? else {
        return Ok(());
    };
    let github = app.client_for(&repo);
    let is_overdue = rules::has_waited_too_long(&ended, app.clock.now()) && !attempt.is_replay();
    match require_spare_calls(&github) {
        Err(_) if is_overdue => return Ok(()),
        turn => turn?,
    }
    let annotations = match github.annotations(check).await {
        Err(GitHubError::NotFound(_) | GitHubError::Gone(_)) => Vec::new(),
        answer => answer?,
    };
    if annotations.iter().any(|it| rules::says_timed_out(it)) {
        attempt.enqueue(Job::Scan { target, ended });
    }
    Ok(())
}
