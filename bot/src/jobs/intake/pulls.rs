//! Takes in changes to pull requests, and has their comments follow their jobs' results.

use super::pushes::{backported, landed};
use crate::jobs::context::{JobResult, RepoContext};
use crate::jobs::shared::{claimed_fixes, read_authorship, remember_pull};
use crate::model::{CherryPick, Claim, JobRun, Pull, QueueEntry, Sha, Task, VerdictsOf, github};
use crate::rules;

pub async fn pull_changed(ctx: &mut RepoContext<'_>, seen: &github::Pull) -> JobResult {
    let mut pull = remember_pull(ctx, seen).await?;
    if let Some(commit) = seen.merged_as() {
        merged(ctx, &mut pull, commit).await?;
        find_outcomes_on(ctx, &pull);
    }
    // A branch's own CI may have crashed before the pull request was opened.
    let job_runs = ctx.ledger.job_runs_on(&seen.head.sha).await?;
    if pull.judged.is_some()
        || job_runs
            .iter()
            .any(|recorded| !recorded.crashes().is_empty())
        || pull.open && !claimed_fixes(ctx, &pull, &seen.body).await?.is_empty()
    {
        ctx.enqueue(Task::PublishPull(pull.number));
    }
    Ok(())
}

async fn merged(ctx: &mut RepoContext<'_>, pull: &mut Pull, commit: &Sha) -> JobResult {
    if ctx.is_trunk(&pull.base) {
        landed(ctx, commit.clone(), pull.base.clone(), Some(pull.number)).await?;
    }
    // Its last commit may have been picked before it was merged.
    let mut picks = ctx.ledger.backports_of(&pull.head).await?;
    if pull.base != ctx.repo.default_branch {
        // A squash need not keep the lines that make it a backport.
        read_authorship(ctx, pull).await?;
        picks.extend(pull.cherry_picks.iter().map(|pick| CherryPick {
            original: pick.original.clone(),
            commit: commit.clone(),
        }));
    }
    backported(ctx, picks).await
}

/// Notes when the base changed, since the ledger may never have seen the former one.
pub async fn pull_retargeted(ctx: &mut RepoContext<'_>, seen: &github::Pull) -> JobResult {
    let mut pull = remember_pull(ctx, seen).await?;
    pull.retargeted_at = pull.retargeted_at.max(Some(seen.updated_at));
    ctx.ledger.save_pull(&pull);
    pull_changed(ctx, seen).await
}

/// Ties a merge queue's commit to its pull request. Returns whether it replaces an earlier one.
pub async fn note_queue_run(
    ctx: &mut RepoContext<'_>,
    claim: &Claim,
    job_run: &JobRun,
) -> JobResult<bool> {
    let Claim::MergeQueue(number) = *claim else {
        return Ok(false);
    };
    let pull = ctx.ledger.pull(number).await?;
    let Some(mut pull) = pull.filter(|pull| rules::is_new_queue_entry(pull, job_run)) else {
        return Ok(false);
    };
    let was_queued = pull.queued.is_some();
    pull.set_queued(Some(QueueEntry {
        commit: job_run.commit.clone(),
        began: job_run.began,
    }));
    ctx.ledger.save_pull(&pull);
    Ok(was_queued)
}

/// Has a job's result shown where it belongs. Without a crash, it only corrects an earlier comment.
pub async fn republish_pulls_of(
    ctx: &mut RepoContext<'_>,
    claim: &Claim,
    commit: &Sha,
    crashed: bool,
) -> JobResult {
    let pulls = match *claim {
        Claim::MergeQueue(number) => ctx.ledger.pull(number).await?.into_iter().collect(),
        Claim::Trunk(_) | Claim::Head | Claim::Unstated | Claim::Nobody => {
            ctx.ledger.pulls_headed_by(commit).await?
        }
    };
    for pull in pulls {
        find_outcomes_on(ctx, &pull);
        if crashed || (pull.open && pull.judged.is_some()) {
            ctx.enqueue(Task::PublishPull(pull.number));
        }
    }
    Ok(())
}

/// Has the track record follow what has happened to a pull request, open or closed.
pub fn find_outcomes_on(ctx: &mut RepoContext<'_>, pull: &Pull) {
    if pull.judged.is_some() {
        ctx.enqueue(Task::FindOutcomes(VerdictsOf::Pull(pull.number)));
    }
}
