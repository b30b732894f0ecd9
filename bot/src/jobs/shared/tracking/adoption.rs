//! Moves a signature to a person's issue in which its crash is pasted, and away from it again.

use jiff::Timestamp;

use crate::jobs::context::{JobResult, RepoContext};
use crate::model::{Issue, IssueKind, IssueNumber, Signature, SignatureChange, Tracker, github};
use crate::rules;

/// How many open issues are weighed when a signature has lost its own. Each costs calls.
const MOST_CANDIDATES: usize = 10;

/// Tracks the signature in an issue that has held its crash since `pasted_at`, if that comes first.
pub async fn adopt_if_first(
    ctx: &mut RepoContext<'_>,
    signature: &mut Signature,
    issue: Issue,
    pasted_at: Timestamp,
) -> JobResult {
    let current = ctx.ledger.issue_of(signature).await?;
    let comes_first = match &current {
        Some(current) if rules::are_rivals(signature, current, issue.number) => {
            let rank = rank_of(ctx, &issue).await?;
            // Most duplicates lose whoever filed the present issue, which saves the calls to ask.
            rank < rules::adoption_rank(current.number, false)
                && rank < rank_of(ctx, current).await?
        }
        _ => rules::should_adopt(signature, current.as_ref(), issue.number, pasted_at),
    };
    if comes_first {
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
    let mut candidates = Vec::new();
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
            candidates.push((rank_of(ctx, &issue).await?, issue));
            if candidates.len() == MOST_CANDIDATES {
                break;
            }
        }
    }
    match candidates.into_iter().min_by_key(|(rank, _)| *rank) {
        Some((_, issue)) => adopt(ctx, signature, issue).await,
        None => Ok(()),
    }
}

async fn rank_of(ctx: &RepoContext<'_>, issue: &Issue) -> JobResult<(bool, IssueNumber)> {
    // A deleted account has no login to ask about.
    let role = match issue.author.as_str() {
        "" => None,
        author => ctx.if_available(ctx.github.role(author).await)?,
    };
    let is_a_maintainers = role >= Some(github::Role::Triage) || {
        let labellers = ctx.if_available(ctx.github.labellers(issue.number).await)?;
        rules::is_labelled_by_maintainer(&issue.author, &labellers.unwrap_or_default())
    };
    Ok(rules::adoption_rank(issue.number, is_a_maintainers))
}

async fn adopt(ctx: &mut RepoContext<'_>, signature: &mut Signature, issue: Issue) -> JobResult {
    let number = issue.number;
    signature.note(ctx.now, None, SignatureChange::Adopted(number));
    signature.linked_by = None;
    super::link(ctx, signature, Some(issue), Tracker::Here(number)).await
}
