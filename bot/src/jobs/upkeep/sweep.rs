//! One repository's share of the hourly round.

use crate::jobs::context::{JobResult, RepoContext};
use crate::jobs::shared::{renew_if_passing, resume_deferred, silence_of, start_past_issues};
use crate::model::{
    DAYS_COUNTED, DigestReason, Issue, IssueState, PastIssuesStep, PruneStep, Task, VerdictKind,
    days,
};
use crate::rules;

/// Closes the issues whose crash is gone, and has the digest written. Once a day it also renews rates
/// and settings, and prunes.
pub async fn sweep(ctx: &mut RepoContext<'_>) -> JobResult {
    let is_daily = ctx.now >= ctx.repo.pruned_at + days(1);
    for issue in ctx.ledger.issues().await? {
        if issue.is_open() {
            sweep_issue(ctx, &issue, is_daily).await?;
        }
        read_once(ctx, &issue).await?;
    }
    resume_deferred(ctx).await?;
    if rules::is_digest_due(&ctx.repo, &ctx.settings, ctx.now) {
        ctx.enqueue(Task::PublishDigest(DigestReason::NewWeek));
    }
    super::outcomes::watch_merges(ctx).await?;
    if is_daily {
        // A day's passes have lowered the rates that these were compared with.
        for ((_, number), posted) in ctx.ledger.all_posted_verdicts().await? {
            if posted.crashed_again && posted.verdict == Some(VerdictKind::Known) {
                ctx.enqueue(Task::PublishPull(number));
            }
        }
        ctx.enqueue(Task::Refresh);
        ctx.enqueue(Task::Prune(PruneStep::First));
        // If past issues are still unread, that task has given up, and no issue opens without it.
        if ctx.repo.reading_past_issues {
            start_past_issues(ctx);
        } else if !ctx.repo.has_issue_titles && ctx.repo.has_issues {
            ctx.enqueue(Task::PastIssues(PastIssuesStep::Titles(None)));
        }
    }
    Ok(())
}

async fn sweep_issue(ctx: &mut RepoContext<'_>, issue: &Issue, is_daily: bool) -> JobResult {
    renew_if_passing(ctx, issue).await?;
    if is_daily {
        for signature in ctx.ledger.tracked_by(issue).await? {
            if signature.totals.live {
                ctx.enqueue(Task::CheckBreakage(signature.id));
                ctx.enqueue(Task::PublishIssue(issue.number));
            }
        }
    }
    if silence_of(ctx, issue).await?.is_some() {
        ctx.enqueue(Task::PublishIssue(issue.number));
    }
    Ok(())
}

/// Fetches the labels and assignees that no webhook told of. It costs a call, so CI must have shown
/// one of the issue's crashes lately.
async fn read_once(ctx: &mut RepoContext<'_>, issue: &Issue) -> JobResult {
    if issue.was_read || issue.state == IssueState::Gone || !ctx.repo.has_issues {
        return Ok(());
    }
    let lately = Some(ctx.now - days(DAYS_COUNTED));
    let tracked = ctx.ledger.tracked_by(issue).await?;
    if tracked.iter().any(|it| it.totals.last_seen >= lately) {
        ctx.enqueue(Task::PublishIssue(issue.number));
    }
    Ok(())
}

pub async fn prune(ctx: &mut RepoContext<'_>, step: PruneStep) -> JobResult {
    match ctx.ledger.prune(step, ctx.now).await? {
        Some(next) => ctx.enqueue(Task::Prune(next)),
        None => {
            ctx.repo.pruned_at = ctx.now;
            ctx.save_repo();
        }
    }
    Ok(())
}
