//! Counts the jobs that passed, and picks those whose logs are read. Any other costs no call.

use super::{families, pulls};
use crate::jobs::context::{JobResult, RepoContext};
use crate::model::{
    CiJob, Claim, Day, EndedJobRun, Ending, JobRun, JobRunResult, LogSource, Origin,
    RecordedJobRun, Scope, Timing,
};
use crate::rules::{self, JobStats, RATE_DAYS, Retention};

/// Enough to find, seven times in eight, a crash that comes in one run of ten.
const PASSES_READ_LATE: usize = 20;

pub async fn job_passed(ctx: &mut RepoContext<'_>, ended: EndedJobRun) -> JobResult {
    let JobRun {
        job, commit, id, ..
    } = &ended.job_run;
    let siblings = ctx.ledger.runs_of_job(job, commit).await?;
    if siblings.iter().any(|it| it.job_run.id == *id) || rules::is_copy_among(&ended, &siblings) {
        return Ok(());
    }
    // Only its log shows whether it tested what it claims, so it is counted after that.
    if rules::may_test_other_code(&ended) && ended.claim != Claim::Nobody {
        ctx.enqueue_scan(ended);
        return Ok(());
    }
    // So is one that may end a breakage, since a retry may only have masked the crash.
    if let Claim::Trunk(branch) = &ended.claim
        && has_a_log(ctx, &ended)
        && ctx.ledger.is_pass_awaited(branch, job).await?
    {
        families::job_is_unfinished(ctx, job, commit, ended.job_run.began).await?;
        ctx.enqueue_scan(ended);
        return Ok(());
    }
    let scope = count(ctx, &ended, &siblings).await?;
    ctx.ledger.save_job_run(&RecordedJobRun {
        job_run: ended.job_run.clone(),
        result: JobRunResult::Passed,
        recorded_at: ctx.now,
    });
    if let Some(scope) = scope
        && is_to_be_read(ctx, &ended, &scope).await?
    {
        ctx.enqueue_scan(ended);
    }
    Ok(())
}

/// Counts a pass once Alibi has tried to read its log. `siblings` are the job's runs on the commit.
pub async fn pass_was_scanned(
    ctx: &mut RepoContext<'_>,
    ended: &EndedJobRun,
    siblings: &[RecordedJobRun],
    was_read: bool,
) -> JobResult {
    let earlier = siblings.iter().find(|it| it.job_run.id == ended.job_run.id);
    let scope = match earlier {
        Some(earlier) if earlier.was_read() => return Ok(()),
        Some(_) => scope_of(ctx, ended).await?,
        None => count(ctx, ended, siblings).await?,
    };
    match scope.filter(|_| was_read) {
        Some(scope) => families::pass_was_read(ctx, scope, &ended.job_run).await,
        None => Ok(()),
    }
}

async fn count(
    ctx: &mut RepoContext<'_>,
    ended: &EndedJobRun,
    siblings: &[RecordedJobRun],
) -> JobResult<Option<Scope>> {
    let EndedJobRun { job_run, claim, .. } = ended;
    let scope = scope_of(ctx, ended).await?;
    if let Some(scope) = scope.clone() {
        families::job_passed(ctx, scope, job_run).await?;
    }
    let requeued = pulls::note_queue_run(ctx, claim, job_run).await?;
    if requeued || siblings.iter().any(RecordedJobRun::is_notable) {
        pulls::republish_pulls_of(ctx, claim, &job_run.commit, false).await?;
    }
    Ok(scope)
}

async fn scope_of(ctx: &RepoContext<'_>, ended: &EndedJobRun) -> JobResult<Option<Scope>> {
    let pulls = ctx.ledger.pulls_headed_by(&ended.job_run.commit).await?;
    Ok(rules::scope_of_pass(ended, !pulls.is_empty()))
}

async fn is_to_be_read(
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

fn has_a_log(ctx: &RepoContext<'_>, ended: &EndedJobRun) -> bool {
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
