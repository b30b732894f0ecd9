//! Reads a tracking issue's present state, and draws the consequences of a change.

use jiff::Timestamp;

use crate::clients::github::GitHubError;
use crate::jobs::context::{JobResult, RepoContext};
use crate::jobs::shared::{announce, republish_pulls};
use crate::model::{
    Fix, Fixes, Issue, IssueChange, IssueKind, IssueNumber, IssueState, SignatureChange, Task,
    Tracker, github,
};
use crate::rules;

/// The issue as the ledger now has it and as GitHub shows it, unless it cannot be seen.
pub async fn present_state(
    ctx: &mut RepoContext<'_>,
    number: IssueNumber,
) -> JobResult<Option<(Issue, github::Issue)>> {
    let Some(mut issue) = ctx.ledger.issue(number).await? else {
        return Ok(None);
    };
    let shown = match ctx.issue(number).await {
        Ok(shown) => shown,
        Err(GitHubError::Moved { to, .. }) => {
            return issue_left(ctx, number, to).await.map(|()| None);
        }
        Err(error @ GitHubError::NotFound(_))
            if issue.state != IssueState::Gone && !ctx.believes_missing() =>
        {
            return Err(error.into());
        }
        Err(GitHubError::Gone(_) | GitHubError::NotFound(_)) => {
            // With issues turned off, every issue answers like a deleted one.
            if issue.state != IssueState::Gone && ctx.github.repository().await?.has_issues {
                issue_left(ctx, number, None).await?;
            }
            return Ok(None);
        }
        Err(error) => return Err(error.into()),
    };

    let mut state = rules::issue_state(&issue.state, &shown);
    if let IssueState::Completed {
        at,
        fix: fix @ None,
    } = &mut state
    {
        *fix = fix_of(ctx, &shown, *at).await?;
    }
    let before = std::mem::replace(&mut issue.state, state);
    issue.locked = shown.locked;
    let former_labels = std::mem::take(&mut issue.labels);
    issue.take_triage_of(&shown);
    if issue.is_open() && before != IssueState::Open {
        issue.open_since = ctx.now;
    }
    ctx.ledger.save_issue(&issue);
    if issue.labels != former_labels {
        super::labels::follow_labels(ctx, &issue, &former_labels).await?;
    }
    if issue.state != before {
        changed(ctx, &issue, &before, &shown).await?;
    }
    if issue.state == IssueState::Duplicate && issue.pending != Some(IssueChange::ReopenSplit) {
        follow_duplicate(ctx, &issue, &shown).await?;
    }
    Ok(ctx.ledger.issue(number).await?.map(|issue| (issue, shown)))
}

/// Notes a closing as completed from its event. The issue may be open again before it is next read,
/// and then nothing else would tell of that fix.
pub async fn note_closing(ctx: &mut RepoContext<'_>, then: &github::Issue) -> JobResult {
    let Some(issue) = ctx.ledger.issue(then.number).await? else {
        return Ok(());
    };
    let closed = issue.in_state(&rules::issue_state(&issue.state, then));
    for mut signature in ctx.ledger.tracked_by(&issue).await? {
        if let Some(fixes) = Fixes::of(&signature, &closed) {
            signature.remember_fixes([fixes]);
            ctx.ledger.save_signature(&signature).await?;
            republish_pulls(ctx, &signature, |_| true).await?;
        }
    }
    Ok(())
}

async fn fix_of(
    ctx: &RepoContext<'_>,
    shown: &github::Issue,
    closed_at: Timestamp,
) -> JobResult<Option<Fix>> {
    let Some(closing) = ctx.if_available(ctx.closing(shown).await)? else {
        return Ok(None);
    };
    // Another repository's commit can close an issue too, and no code here will ever contain it.
    if let Some(commit) = closing.commit
        && !matches!(
            ctx.github.commit(commit.as_str()).await,
            Err(GitHubError::NotFound(_))
        )
    {
        return Ok(Some(Fix::Commit(commit)));
    }
    // The news of a closing may come late, when the branch has moved on.
    let head = ctx
        .github
        .head_at(&ctx.repo.default_branch, closed_at)
        .await;
    Ok(ctx.if_available(head)?.flatten().map(Fix::StandIn))
}

async fn changed(
    ctx: &mut RepoContext<'_>,
    issue: &Issue,
    before: &IssueState,
    shown: &github::Issue,
) -> JobResult {
    if issue.is_open() && *before == IssueState::Duplicate {
        undo_merges(ctx, issue).await?;
    }
    if matches!(
        issue.state,
        IssueState::Completed { .. } | IssueState::Duplicate
    ) {
        super::guests::release_guests(ctx, issue).await?;
    }
    let is_withdrawn = rules::is_dismissed_by_author(issue, shown)
        && ctx.github.role(&issue.author).await? < github::Role::Write;
    for mut signature in ctx.ledger.tracked_by(issue).await? {
        match Fixes::of(&signature, &issue.in_state(before)) {
            Some(fixes) if issue.is_open() => {
                signature.start_afresh(fixes);
                signature.note(ctx.now, None, SignatureChange::Reopened(issue.number));
                ctx.enqueue(Task::CheckBreakage(signature.id));
            }
            fixes => signature.remember_fixes(fixes),
        }
        if is_withdrawn {
            let why = SignatureChange::Withdrawn(issue.number);
            super::release(ctx, &mut signature, why).await?;
        } else {
            announce(ctx, &signature).await?;
        }
    }
    Ok(())
}

/// Reopening a duplicate says that it was none.
async fn undo_merges(ctx: &mut RepoContext<'_>, issue: &Issue) -> JobResult {
    for &id in &issue.signatures {
        if let Some((merged, holder)) = super::restorable(ctx, id).await?
            && merged.issue() == Some(issue.number)
            && holder.issue() != Some(issue.number)
        {
            super::restore(ctx, merged, holder, None).await?;
        }
    }
    Ok(())
}

/// A person closed the issue as a duplicate, so its signatures go where the original is.
async fn follow_duplicate(
    ctx: &mut RepoContext<'_>,
    duplicate: &Issue,
    shown: &github::Issue,
) -> JobResult {
    let tracked = ctx.ledger.tracked_by(duplicate).await?;
    if tracked.is_empty() {
        return Ok(());
    }
    let closing = ctx.if_available(ctx.closing(shown).await)?;
    let Some(original) = closing.and_then(|closing| closing.duplicate_of) else {
        return Ok(());
    };
    if !may_name(ctx, &original).await? {
        return Ok(());
    }
    if !original
        .repository
        .eq_ignore_ascii_case(&ctx.repo.full_name)
    {
        return move_signatures(ctx, duplicate, original).await;
    }
    let Some(shown) = ctx.unless_gone(ctx.issue(original.number).await)? else {
        return Ok(());
    };
    for mut signature in rules::leads(tracked) {
        let stored = ctx.ledger.issue(shown.number).await?;
        let original = stored.unwrap_or_else(|| Issue::of(&shown, IssueKind::Adopted));
        // Two issues may each have been closed as a duplicate of the other.
        if original.state == IssueState::Duplicate {
            return Ok(());
        }
        let theirs = rules::leads(ctx.ledger.tracked_by(&original).await?);
        match rules::sole_signature(&original, theirs) {
            Some(kept) => super::merge(ctx, signature, kept, None).await?,
            None => {
                signature.note(
                    ctx.now,
                    None,
                    SignatureChange::Followed {
                        from: duplicate.number,
                        to: Tracker::Here(original.number),
                    },
                );
                signature.linked_by = None;
                super::attach(ctx, &mut signature, original).await?;
            }
        }
    }
    super::incidents::move_bystanders(ctx, duplicate, &Tracker::Here(shown.number)).await
}

/// The issue was deleted, or transferred `to` another repository. One that went out of the public's
/// sight counts as deleted.
pub async fn issue_left(
    ctx: &mut RepoContext<'_>,
    number: IssueNumber,
    to: Option<github::IssueRef>,
) -> JobResult {
    let to = match to {
        Some(to) if may_name(ctx, &to).await? => Some(to),
        _ => None,
    };
    if to.is_none() {
        ctx.ledger
            .forget_pastes_in(number, &ctx.settings.rules)
            .await?;
    }
    let Some(mut issue) = ctx.ledger.issue(number).await? else {
        return Ok(());
    };
    let before = std::mem::replace(&mut issue.state, IssueState::Gone);
    ctx.ledger.save_issue(&issue);
    match to {
        Some(to) => move_signatures(ctx, &issue.in_state(&before), to).await,
        _ if before == IssueState::Gone => Ok(()),
        _ => {
            for mut signature in ctx.ledger.tracked_by(&issue).await? {
                signature.remember_fixes(Fixes::of(&signature, &issue.in_state(&before)));
                announce(ctx, &signature).await?;
                super::adoption::adopt_next(ctx, &mut signature).await?;
            }
            Ok(())
        }
    }
}

/// Whether this repository may show the issue's name. A public one must not name a private one.
async fn may_name(ctx: &RepoContext<'_>, issue: &github::IssueRef) -> JobResult<bool> {
    Ok(ctx.repo.private || !ctx.ledger.is_private_repo(&issue.repository).await?)
}

async fn move_signatures(
    ctx: &mut RepoContext<'_>,
    from: &Issue,
    to: github::IssueRef,
) -> JobResult {
    for mut signature in ctx.ledger.tracked_by(from).await? {
        let tracker = Tracker::Elsewhere {
            repo: to.repository.clone(),
            number: to.number,
        };
        let followed = SignatureChange::Followed {
            from: from.number,
            to: tracker.clone(),
        };
        signature.note(ctx.now, None, followed);
        signature.remember_fixes(Fixes::of(&signature, from));
        super::set_tracker(ctx, &mut signature, Some(tracker)).await?;
    }
    Ok(())
}
