//! Queues the publishing that a change to a signature calls for.

use super::job_stats_of;
use crate::jobs::context::{JobResult, RepoContext};
use crate::model::{Issue, PostedVerdict, Signature, Task, WithdrawalStep};
use crate::rules;

/// Saves a signature that has changed, and has everything that shows it made right.
pub async fn announce(ctx: &mut RepoContext<'_>, signature: &Signature) -> JobResult {
    ctx.ledger.save_signature(signature).await?;
    ctx.enqueue(Task::PublishSignature(signature.id));
    republish_pulls(ctx, signature, |_| true).await
}

/// Has the comments that depend on a signature, or on a lookalike of it, worked out again.
pub async fn republish_pulls(
    ctx: &mut RepoContext<'_>,
    signature: &Signature,
    may_change: impl Fn(&PostedVerdict) -> bool,
) -> JobResult {
    let lookalikes = ctx.ledger.signatures(signature.near.keys()).await?;
    for id in lookalikes.iter().map(|it| it.id).chain([signature.id]) {
        for (number, posted) in ctx.ledger.posted_verdicts_on(id).await? {
            if may_change(&posted) {
                ctx.enqueue(Task::PublishPull(number));
            }
        }
    }
    Ok(())
}

/// Has the texts taken back that describe a signature which is being hidden.
pub(super) fn withdraw_texts_about(ctx: &mut RepoContext<'_>, signature: &Signature) {
    let since = rules::described_since(signature, ctx.now);
    ctx.enqueue(Task::Withdraw(WithdrawalStep::First { since }));
}

/// Corrects an issue that calls its crash broken, and its pull requests, once the jobs have passed.
pub async fn renew_if_passing(ctx: &mut RepoContext<'_>, issue: &Issue) -> JobResult {
    if !issue.awaits_a_pass || !issue.is_open() {
        return Ok(());
    }
    let tracked = ctx.ledger.tracked_by(issue).await?;
    for signature in tracked.iter().filter(|it| it.leads_its_issue()) {
        let rates = rules::issue_rates(&job_stats_of(ctx, signature).await?, ctx.now);
        if rules::awaits_a_pass(&rates) {
            return Ok(());
        }
    }
    for signature in &tracked {
        republish_pulls(ctx, signature, |_| true).await?;
    }
    ctx.enqueue(Task::PublishIssue(issue.number));
    Ok(())
}

/// Publishes the signatures that were put off, if what they waited for has come.
pub async fn resume_deferred(ctx: &mut RepoContext<'_>) -> JobResult {
    let may_open = rules::may_open_issues(&ctx.repo);
    for (id, deferred) in ctx.ledger.deferred().await? {
        if deferred.until.map_or(may_open, |until| until <= ctx.now) {
            ctx.ledger.delete_deferred(id);
            if let Some(signature) = ctx.ledger.signature(id).await? {
                announce(ctx, &signature).await?;
            }
        }
    }
    Ok(())
}
