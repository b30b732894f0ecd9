//! Counts the jobs that passed. That costs no call, unless the job may have tested other code.

use super::rate_limit::require_spare_calls;
use super::{families, pulls};
use crate::clients::github::{GitHubError, RepoClient};
use crate::clients::logs::read_opening;
use crate::jobs::app::App;
use crate::jobs::context::{JobResult, RepoContext};
use crate::model::{
    Claim, EndedJobRun, Job, JobId, JobRunResult, RecordedJobRun, RepoTarget, Task, Timing,
};
use crate::rules;
use crate::store::ledger::Ledger;
use crate::store::queue::{Attempt, JobError};

const TRIES_FOR_THE_LOG: u32 = 3;

pub async fn job_passed(ctx: &mut RepoContext<'_>, ended: EndedJobRun) -> JobResult {
    if rules::may_test_other_code(&ended) && ended.claim != Claim::Nobody {
        ctx.enqueue_confirmation(ended);
        return Ok(());
    }
    record_pass(ctx, ended).await
}

/// Drops the claim of a pass that checked out other code, or whose log cannot be read.
pub async fn confirm_pass(
    app: &App,
    attempt: &mut Attempt<Job>,
    target: RepoTarget,
    mut ended: EndedJobRun,
) -> JobResult {
    let stored = Ledger::new(attempt.txn.clone(), target.repo).repo().await?;
    let (Some(repo), Some((_, job))) = (stored.filter(|it| it.installed), ended.job_run.actions)
    else {
        return Ok(());
    };
    let github = app.client_for(&repo);
    require_spare_calls(&github)?;
    let is_confirmed = match opening_of(&github, job, ended.timing).await {
        Ok(Some(opening)) => {
            let stated = rules::stated_checkout(&opening, &repo.full_name, &ended.job_run.commit);
            !rules::tested_other_code(&ended, stated.as_ref())
        }
        Ok(None) => false,
        Err(JobError::Retry(_)) if attempt.has_failed(TRIES_FOR_THE_LOG) => false,
        Err(error) => return Err(error),
    };
    if !is_confirmed {
        ended.claim = Claim::Nobody;
    }
    let task = Task::RecordPass(Box::new(ended));
    attempt.enqueue(Job::Repo { target, task });
    Ok(())
}

/// Nothing if the log has expired.
async fn opening_of(github: &RepoClient, job: JobId, timing: Timing) -> JobResult<Option<Vec<u8>>> {
    let stream = match github.job_log(job).await {
        Err(GitHubError::Gone) => return Ok(None),
        Err(GitHubError::NotFound) if timing == Timing::Historical => return Ok(None),
        stream => stream?,
    };
    let opening = read_opening(stream).await;
    opening
        .map(Some)
        .map_err(|error| JobError::Retry(error.into()))
}

pub async fn record_pass(ctx: &mut RepoContext<'_>, ended: EndedJobRun) -> JobResult {
    let EndedJobRun { job_run, claim, .. } = &ended;
    let siblings = ctx
        .ledger
        .runs_of_job(&job_run.job, &job_run.commit)
        .await?;
    let is_recorded = siblings.iter().any(|it| it.job_run.id == job_run.id);
    if is_recorded || rules::is_copy_among(&ended, &siblings) {
        return Ok(());
    }
    let heads_a_pull = !ctx
        .ledger
        .pulls_headed_by(&job_run.commit)
        .await?
        .is_empty();
    if let Some(scope) = rules::scope_of_pass(&ended, heads_a_pull) {
        families::job_passed(ctx, scope, job_run).await?;
    }
    let requeued = pulls::note_queue_run(ctx, claim, job_run).await?;
    let follows_a_failure = siblings.iter().any(|sibling| sibling.failure().is_some());
    if follows_a_failure || requeued {
        pulls::republish_pulls_of(ctx, claim, &job_run.commit, false).await?;
    }
    ctx.ledger.save_job_run(&RecordedJobRun {
        job_run: ended.job_run,
        result: JobRunResult::Passed,
        recorded_at: ctx.now,
    });
    Ok(())
}
