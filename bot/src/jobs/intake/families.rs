//! Counts the passes of each family of jobs. A family passed in a run if all of its jobs did.

use jiff::Timestamp;

use crate::jobs::context::{JobResult, RepoContext};
use crate::model::{CiJob, FamilyRun, JobRun, PassingRun, Scope, Sha, Task, WorkflowRun};
use crate::rules;

pub async fn job_passed(ctx: &mut RepoContext<'_>, scope: Scope, job_run: &JobRun) -> JobResult {
    let JobRun {
        job, commit, began, ..
    } = job_run;
    if !rules::may_have_siblings(&job.name) {
        let run = PassingRun::new(commit.clone(), *began);
        ctx.ledger.count_pass(&scope, job, run).await?;
        return check_breakages(ctx, &scope, job).await;
    }
    let mut family = with_member(ctx, job, commit, *began).await?;
    family.scope.get_or_insert(scope);
    *family.passes.entry(job.name.clone()).or_default() += 1;
    let has_ended = has_ended(ctx, job_run).await?;
    save(ctx, family, has_ended).await
}

/// For a job run whose pass has been counted.
pub async fn pass_was_read(ctx: &mut RepoContext<'_>, scope: Scope, job_run: &JobRun) -> JobResult {
    let JobRun {
        job, commit, began, ..
    } = job_run;
    if !rules::may_have_siblings(&job.name) {
        let mut run = PassingRun::new(commit.clone(), *began);
        ctx.ledger.take_back_pass(&scope, job, &run).await?;
        run.was_read = true;
        ctx.ledger.count_pass(&scope, job, run).await?;
        return check_breakages(ctx, &scope, job).await;
    }
    let mut family = with_member(ctx, job, commit, *began).await?;
    family.read.insert(job.name.clone());
    let has_ended = has_ended(ctx, job_run).await?;
    save(ctx, family, has_ended).await
}

pub async fn job_failed(ctx: &mut RepoContext<'_>, job_run: &JobRun) -> JobResult {
    if !rules::may_have_siblings(&job_run.job.name) {
        return Ok(());
    }
    let mut family = with_member(ctx, &job_run.job, &job_run.commit, job_run.began).await?;
    family.has_failed = true;
    let has_ended = has_ended(ctx, job_run).await?;
    save(ctx, family, has_ended).await
}

/// Notes a job that is running, or was cancelled.
pub async fn job_is_unfinished(
    ctx: &mut RepoContext<'_>,
    job: &CiJob,
    commit: &Sha,
    began: Timestamp,
) -> JobResult {
    if !rules::may_have_siblings(&job.name) {
        return Ok(());
    }
    let family = with_member(ctx, job, commit, began).await?;
    let was_counted = family.counted > 0;
    save(ctx, family, was_counted).await
}

/// Only Actions says when a run has ended. Until then, the job that crashes may still be running.
async fn has_ended(ctx: &RepoContext<'_>, job_run: &JobRun) -> JobResult<bool> {
    Ok(match job_run.actions {
        Some((run, _)) => (ctx.ledger.workflow_run(run).await?).is_some_and(|it| it.has_ended),
        None => true,
    })
}

pub async fn run_ended(ctx: &mut RepoContext<'_>, commit: &Sha, run: &WorkflowRun) -> JobResult {
    for family in ctx.ledger.family_runs_in(commit, run).await? {
        save(ctx, family, true).await?;
    }
    Ok(())
}

async fn with_member(
    ctx: &RepoContext<'_>,
    job: &CiJob,
    commit: &Sha,
    began: Timestamp,
) -> JobResult<FamilyRun> {
    let stored = ctx.ledger.family_run(job, commit, began).await?;
    let mut family = stored.unwrap_or_else(|| FamilyRun {
        job: job.clone(),
        run: PassingRun::new(commit.clone(), began),
        scope: None,
        passes: Default::default(),
        read: Default::default(),
        has_failed: false,
        counted: 0,
    });
    family.passes.entry(job.name.clone()).or_default();
    Ok(family)
}

/// Corrects the family's count if its run has ended. A job that reports late can take a pass back.
async fn save(ctx: &mut RepoContext<'_>, mut family: FamilyRun, has_ended: bool) -> JobResult {
    if let Some(scope) = family.scope.clone().filter(|_| has_ended) {
        let names = family.passes.keys().map(String::as_str);
        let jobs = CiJob {
            workflow: family.job.workflow,
            name: rules::common_name(&family.job.name, names),
        };
        let kept = match family.run.was_read == family.was_read() {
            true => family.counted.min(family.passed()),
            false => 0,
        };
        for _ in kept..family.counted {
            (ctx.ledger.take_back_pass(&scope, &jobs, &family.run)).await?;
        }
        family.run.was_read = family.was_read();
        for _ in kept..family.passed() {
            (ctx.ledger.count_pass(&scope, &jobs, family.run.clone())).await?;
        }
        family.counted = family.passed();
        if family.has_failed && scope != Scope::Pulls {
            (ctx.ledger
                .note_partial_pass(&scope, &jobs, family.with_exceptions()))
            .await?;
        }
        check_breakages(ctx, &scope, &jobs).await?;
    }
    ctx.ledger.save_family_run(&family);
    Ok(())
}

async fn check_breakages(ctx: &mut RepoContext<'_>, scope: &Scope, passed: &CiJob) -> JobResult {
    if let Scope::Trunk(branch) = scope {
        for id in ctx.ledger.take_awaiting(branch, passed).await? {
            ctx.enqueue(Task::CheckBreakage(id));
        }
    }
    Ok(())
}
