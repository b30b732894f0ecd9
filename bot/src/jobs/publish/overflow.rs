//! The overflow issue, which lists the signatures for which no issue of their own could open.

use super::creation::{create, find_created};
use super::summary::Summarizer;
use crate::clients::github::NewIssue;
use crate::jobs::context::{JobResult, RepoContext};
use crate::jobs::shared::{signature_silence, tracking};
use crate::messages;
use crate::messages::{Overflow, marker};
use crate::model::{Issue, IssueKind, Signature, SignatureChange};
use crate::rules;

pub async fn list(ctx: &mut RepoContext<'_>, signature: &mut Signature) -> JobResult {
    let Some(overflow) = open_overflow(ctx, signature).await? else {
        return Ok(());
    };
    ctx.repo.overflow = Some(overflow.number);
    ctx.save_repo();
    signature.note(
        ctx.now,
        None,
        SignatureChange::ListedInOverflow(overflow.number),
    );
    tracking::attach(ctx, signature, overflow).await
}

async fn open_overflow(ctx: &mut RepoContext<'_>, first: &Signature) -> JobResult<Option<Issue>> {
    if let Some(number) = ctx.repo.overflow
        && let Some((issue, _)) = tracking::present_state(ctx, number).await?
        && issue.is_open()
    {
        return Ok(Some(issue));
    }
    if let Some(created) = find_created(ctx, marker::OVERFLOW, IssueKind::Overflow).await? {
        return Ok(Some(created));
    }
    let listing = listing_of(ctx, vec![first.clone()]).await?;
    let new = NewIssue {
        title: messages::OVERFLOW_TITLE.to_owned(),
        body: messages::overflow_body(&listing, &ctx.site()),
        labels: ctx.settings.labels.clone(),
        assignees: Vec::new(),
    };
    create(ctx, new, IssueKind::Overflow).await
}

/// The signatures of an overflow issue that still need a look.
pub async fn left_in(ctx: &RepoContext<'_>, issue: &Issue) -> JobResult<Vec<Signature>> {
    let mut left = Vec::new();
    for signature in ctx.ledger.tracked_by(issue).await? {
        if rules::is_left(&signature, ctx.now)
            && signature_silence(ctx, &signature, issue).await?.is_none()
        {
            left.push(signature);
        }
    }
    Ok(left)
}

pub async fn listing_of(ctx: &mut RepoContext<'_>, left: Vec<Signature>) -> JobResult<Overflow> {
    let mut ranked = Vec::new();
    for signature in left {
        let lead = ctx.ledger.first_crash(signature.lead).await?;
        let rank = lead.map(|it| rules::telling_rank(&it.crash, signature.evidence));
        ranked.push((rank, signature));
    }
    ranked.sort_by(|(one, _), (other, _)| one.cmp(other));
    let unlisted = ranked.len().saturating_sub(messages::MAX_OVERFLOW_ROWS);
    let (mut summarizer, mut rows) = (Summarizer::default(), Vec::new());
    for (_, signature) in ranked.into_iter().take(messages::MAX_OVERFLOW_ROWS) {
        rows.push(summarizer.summary_of(ctx, signature).await?);
    }
    Ok(Overflow { rows, unlisted })
}
