//! Picks the passing jobs whose logs are read.

use crate::jobs::context::{JobResult, RepoContext};
use crate::model::{
    CiJob, Claim, Day, EndedJobRun, Ending, JobRun, JobRunResult, LogSource, Origin,
    RecordedJobRun, Scope, Timing,
};
use crate::rules::{JobStats, RATE_DAYS, Retention};

/// Enough to find, seven times in eight, a crash that comes in one run of ten.
const PASSES_READ_LATE: usize = 20;

/// A trunk's pass may use up the day's sample.
pub async fn is_to_be_read(
    ctx: &mut RepoContext<'_>,
    ended: &EndedJobRun,
    scope: &Scope,
) -> JobResult<bool> {
    let JobRun { job, began, .. } = &ended.job_run;
    if !has_a_log(ctx, ended) {
        return Ok(false);
    }
    let retried_at = ctx.ledger.last_retried_crash(job).await?;
    if ctx.settings.passing_jobs.matches(&job.name)
        || retried_at >= Some(Retention::at(ctx.now).retries)
    {
        return Ok(true);
    }
    Ok(match scope {
        Scope::Trunk(branch) => {
            ctx.ledger
                .claim_sample(branch, job, Day::of(*began), ended.timing)
                .await?
        }
        Scope::Pulls => false,
    })
}

pub fn has_a_log(ctx: &RepoContext<'_>, ended: &EndedJobRun) -> bool {
    matches!(ended.log, LogSource::Actions(_))
        || ended.link().is_some_and(|it| ctx.is_listed_ci_link(it))
}

/// Has the family's passing logs read from now on. If a pull request is the first to show that it
/// retries, its alibi may be in a log of the base that went unread.
pub async fn crash_was_retried(
    ctx: &mut RepoContext<'_>,
    job_run: &JobRun,
    origin: &Origin,
) -> JobResult {
    let job = &job_run.job;
    let is_news = ctx.ledger.last_retried_crash(job).await?.is_none();
    (ctx.ledger.note_retried_crash(job, job_run.completed_at)).await?;
    match origin {
        Origin::Pull {
            base: Some(base), ..
        } if is_news => read_last_passes(ctx, base, job).await,
        _ => Ok(()),
    }
}

/// Only Actions' logs can be found again.
async fn read_last_passes(ctx: &mut RepoContext<'_>, branch: &str, job: &CiJob) -> JobResult {
    let mut stats = JobStats::new(Scope::Trunk(branch.to_owned()), job.clone());
    (ctx.ledger.add_passes(&mut stats, RATE_DAYS as usize)).await?;
    for pass in stats.unclean_runs().rev().take(PASSES_READ_LATE) {
        for RecordedJobRun {
            job_run, result, ..
        } in ctx.ledger.runs_of_job(job, &pass.commit).await?
        {
            if let (JobRunResult::Passed, Some((run, id))) = (result, job_run.actions)
                && job_run.began == pass.began
            {
                let run = ctx.ledger.workflow_run(run).await?;
                ctx.enqueue_scan(EndedJobRun {
                    job_run,
                    claim: Claim::Trunk(branch.to_owned()),
                    log: LogSource::Actions(id),
                    run,
                    stated_branch: None,
                    timing: Timing::Live,
                    ending: Ending::Passed,
                });
            }
        }
    }
    Ok(())
}
