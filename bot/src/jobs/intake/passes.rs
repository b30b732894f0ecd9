//! Counts the jobs that passed. That costs no call, unless their logs are to be read.

use super::passing_logs::{has_a_log, is_to_be_read};
use super::{families, pulls};
use crate::jobs::context::{JobResult, RepoContext};
use crate::model::{
    Claim, EndedJobRun, JobRun, JobRunResult, Pull, RecordedJobRun, Scope, Task, VerdictsOf,
};
use crate::rules;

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
        Some(_) => {
            let headed = ctx.ledger.pulls_headed_by(&ended.job_run.commit).await?;
            find_outcomes(ctx, ended, &headed, siblings);
            rules::scope_of_pass(ended, !headed.is_empty())
        }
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
    let headed = ctx.ledger.pulls_headed_by(&job_run.commit).await?;
    find_outcomes(ctx, ended, &headed, siblings);
    let scope = rules::scope_of_pass(ended, !headed.is_empty());
    if let Some(scope) = scope.clone() {
        families::job_passed(ctx, scope, job_run).await?;
    }
    let requeued = pulls::note_queue_run(ctx, claim, job_run).await?;
    if requeued || siblings.iter().any(RecordedJobRun::is_notable) {
        pulls::republish_pulls_of(ctx, claim, &job_run.commit, false).await?;
    }
    Ok(scope)
}

/// A pass bears on a verdict only if its job had crashed, or if a change is suspected of a crash.
fn find_outcomes(
    ctx: &mut RepoContext<'_>,
    ended: &EndedJobRun,
    headed: &[Pull],
    siblings: &[RecordedJobRun],
) {
    let had_crashed = siblings.iter().any(|it| !it.crashes().is_empty());
    if had_crashed && let Claim::MergeQueue(number) = ended.claim {
        ctx.enqueue(Task::FindOutcomes(VerdictsOf::Pull(number)));
    }
    for pull in headed {
        if had_crashed || !pull.suspected.is_empty() {
            pulls::find_outcomes_on(ctx, pull);
        }
    }
}
