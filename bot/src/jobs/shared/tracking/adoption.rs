//! Moves a signature to a person's issue in which its crash is pasted, and away from it again.

use jiff::Timestamp;

use crate::jobs::context::{JobResult, RepoContext};
use crate::messages::marker;
use crate::model::{Issue, IssueKind, Signature, SignatureChange, Task, Tracker, github};
use crate::rules;

/// How many open issues, or pastes in one, are weighed for a signature. Each costs calls.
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
            // Once CI has shown the crash, people follow its issue, and no label moves it.
            let by_label = !signature.totals.live;
            let is_theirs = is_a_maintainers(ctx, &issue, signature, by_label).await?;
            let rank = rules::adoption_rank(issue.number, is_theirs);
            // Most duplicates lose whoever filed the present issue, which saves the calls to ask.
            rank < rules::adoption_rank(current.number, false) && {
                let is_theirs = is_a_maintainers(ctx, current, signature, true).await?;
                rank < rules::adoption_rank(current.number, is_theirs)
            }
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

pub(super) async fn adopt_next(ctx: &mut RepoContext<'_>, signature: &mut Signature) -> JobResult {
    match next_adopter(ctx, signature).await? {
        Some(issue) => adopt(ctx, signature, issue).await,
        None => Ok(()),
    }
}

/// Looks among the stored pastes for an issue that is still open.
pub(super) async fn next_adopter(
    ctx: &RepoContext<'_>,
    signature: &Signature,
) -> JobResult<Option<Issue>> {
    let mut candidates = Vec::new();
    for number in ctx.ledger.issues_with_paste_of(signature).await? {
        let stored = ctx.ledger.issue(number).await?;
        if stored
            .as_ref()
            .is_some_and(|it| !rules::is_open_to_adoption(it))
        {
            continue;
        }
        let shown = ctx.if_available(ctx.issue(number).await)?;
        if let Some(shown) = shown.filter(|shown| shown.state == github::State::Open) {
            let issue = stored.unwrap_or_else(|| Issue::of(&shown, IssueKind::Adopted));
            let is_theirs = is_a_maintainers(ctx, &issue, signature, true).await?;
            candidates.push((rules::adoption_rank(number, is_theirs), issue));
            if candidates.len() == MOST_CANDIDATES {
                break;
            }
        }
    }
    let first = candidates.into_iter().min_by_key(|(rank, _)| *rank);
    Ok(first.map(|(_, issue)| issue))
}

/// Whether a maintainer has labelled the issue, or filed it for this crash. Having filed it is not
/// enough, since a stranger may paste a crash under any maintainer's issue.
async fn is_a_maintainers(
    ctx: &RepoContext<'_>,
    issue: &Issue,
    signature: &Signature,
    by_label: bool,
) -> JobResult<bool> {
    if is_maintainer(ctx, &issue.author).await? {
        let pastes = ctx.ledger.pastes_in(issue.number).await?;
        let reports = pastes.iter().filter(|it| it.first_of(signature).is_some());
        for paste in reports.take(MOST_CANDIDATES) {
            if paste.author == issue.author || is_maintainer(ctx, &paste.author).await? {
                return Ok(true);
            }
        }
    }
    Ok(by_label && {
        let labellings = ctx.if_available(ctx.github.labellings(issue.number).await)?;
        rules::is_labelled_by_maintainer(&issue.author, &labellings.unwrap_or_default())
    })
}

async fn is_maintainer(ctx: &RepoContext<'_>, login: &str) -> JobResult<bool> {
    // A deleted account has no login to ask about.
    Ok(!login.is_empty()
        && ctx.if_available(ctx.github.role(login).await)? >= Some(github::Role::Triage))
}

async fn adopt(ctx: &mut RepoContext<'_>, signature: &mut Signature, issue: Issue) -> JobResult {
    let number = issue.number;
    signature.note(ctx.now, None, SignatureChange::Adopted(number));
    signature.linked_by = None;
    let pointer = ctx.ledger.posted_comment(number, marker::POINTER).await?;
    if pointer.is_some() {
        ctx.enqueue(Task::PublishIssue(number));
    }
    super::link(ctx, signature, Some(issue), Tracker::Here(number)).await
}
