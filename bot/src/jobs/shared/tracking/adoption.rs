//! Moves a signature to a person's issue in which its crash is pasted, and away from it again.

use jiff::Timestamp;

use crate::jobs::context::{JobResult, RepoContext};
use crate::model::{Issue, IssueKind, Signature, SignatureChange, Tracker, github};
use crate::rules;

/// Tracks the signature in an issue that has held its crash since `pasted_at`, if that comes first.
pub async fn adopt_if_oldest(
    ctx: &mut RepoContext<'_>,
    signature: &mut Signature,
    issue: Issue,
    pasted_at: Timestamp,
) -> JobResult {
    let current = ctx.ledger.issue_of(signature).await?;
    if rules::should_adopt(signature, current.as_ref(), issue.number, pasted_at) {
        adopt(ctx, signature, issue).await?;
    }
    Ok(())
}

/// Takes a signature from a person's issue that no longer stands for it.
pub async fn release(
    ctx: &mut RepoContext<'_>,
    signature: &mut Signature,
    why: SignatureChange,
) -> JobResult {
    signature.note(ctx.now, None, why);
    signature.linked_by = None;
    super::set_tracker(ctx, signature, None).await?;
    adopt_next(ctx, signature).await
}

/// Looks among the stored pastes for an issue that is still open.
pub(super) async fn adopt_next(ctx: &mut RepoContext<'_>, signature: &mut Signature) -> JobResult {
    for number in ctx.ledger.issues_with_paste_of(signature).await? {
        let stored = ctx.ledger.issue(number).await?;
        if stored
            .as_ref()
            .is_some_and(|it| !rules::is_open_to_adoption(it))
        {
            continue;
        }
        let shown = ctx.if_available(ctx.github.issue(number).await)?;
        if let Some(shown) = shown.filter(|shown| shown.state == github::State::Open) {
            let issue = stored.unwrap_or_else(|| Issue::of(&shown, IssueKind::Adopted));
            return adopt(ctx, signature, issue).await;
        }
    }
    Ok(())
}

async fn adopt(ctx: &mut RepoContext<'_>, signature: &mut Signature, issue: Issue) -> JobResult {
    let number = issue.number;
    signature.note(ctx.now, None, SignatureChange::Adopted(number));
    signature.linked_by = None;
    super::link(ctx, signature, Some(issue), Tracker::Here(number)).await
}
