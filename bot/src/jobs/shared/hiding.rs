//! Hides signatures and makes them public again.

use alibi_signatures::Kind;

use super::republish::withdraw_texts_about;
use super::{announce, tracking};
use crate::jobs::context::{JobResult, RepoContext};
use crate::model::{IssueKind, Signature, Task, Visibility};

/// Saves the signature with that visibility, and has all that shows it made right.
pub async fn set_visibility(
    ctx: &mut RepoContext<'_>,
    signature: &mut Signature,
    visibility: Visibility,
) -> JobResult {
    if visibility.is_hidden() {
        withdraw_texts_about(ctx, signature);
    }
    signature.visibility = visibility;
    match ctx.ledger.issue_of(signature).await? {
        // So that it finds a place afresh if it is made public again.
        Some(issue) if issue.kind == IssueKind::Overflow && visibility.is_hidden() => {
            return tracking::set_tracker(ctx, signature, None).await;
        }
        Some(issue) => ctx.enqueue(Task::PublishIssue(issue.number)),
        None => {}
    }
    announce(ctx, signature).await
}

/// Hides a signature that a crash of this kind has just joined, if `hide_kinds` says so.
pub async fn hide_for_kind(
    ctx: &mut RepoContext<'_>,
    signature: &mut Signature,
    kind: Kind,
) -> JobResult {
    if signature.visibility != Visibility::Public || !ctx.settings.hide_kinds.contains(&kind) {
        return Ok(());
    }
    if signature.created_at < ctx.now {
        return set_visibility(ctx, signature, Visibility::HiddenByKind).await;
    }
    signature.visibility = Visibility::HiddenByKind;
    Ok(ctx.ledger.save_signature(signature).await?)
}

/// Applies a change of `hide_kinds` to the stored signatures. It commits as it goes.
pub async fn follow_hide_kinds(ctx: &mut RepoContext<'_>) -> JobResult {
    if ctx.repo.hidden_kinds.as_ref() == Some(&ctx.settings.hide_kinds) {
        return Ok(());
    }
    ctx.repo.hidden_kinds = None;
    ctx.save_repo();
    let mut after = None;
    loop {
        let (page, next) = ctx.ledger.signature_page(after).await?;
        for mut signature in page {
            let visibility =
                (signature.visibility).by_kind(has_a_hidden_kind(ctx, &signature).await?);
            if visibility != signature.visibility {
                set_visibility(ctx, &mut signature, visibility).await?;
            }
        }
        if next.is_none() {
            break;
        }
        ctx.checkpoint().await?;
        after = next;
    }
    ctx.repo.hidden_kinds = Some(ctx.settings.hide_kinds.clone());
    ctx.save_repo();
    ctx.checkpoint().await
}

async fn has_a_hidden_kind(ctx: &RepoContext<'_>, signature: &Signature) -> JobResult<bool> {
    for &id in &signature.fingerprints {
        let stored = ctx.ledger.fingerprint(id).await?;
        if stored.is_some_and(|it| ctx.settings.hide_kinds.contains(&it.fingerprint.kind())) {
            return Ok(true);
        }
    }
    Ok(false)
}
