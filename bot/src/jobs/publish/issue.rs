//! Makes one tracking issue right: its state, its labels and Alibi's text on it.

use super::comments::{IfAbsent, delete_comment, show_comment};
use super::issue_text::{show_body, show_new_title};
use super::summary::{Summarizer, namesakes_of};
use super::withdrawal::withdraw_issue;
use super::{backports, overflow};
use crate::clients::github::{CloseAs, GitHubError};
use crate::jobs::context::{JobResult, RepoContext};
use crate::jobs::shared::{returned_at, silence_of, tracking};
use crate::messages;
use crate::messages::marker;
use crate::model::{
    Fixes, Issue, IssueChange, IssueId, IssueKind, IssueNumber, IssueState, Signature, Task,
    Tracker, github,
};
use crate::rules;

pub async fn issue(ctx: &mut RepoContext<'_>, number: IssueNumber) -> JobResult {
    let Some((mut issue, shown)) = tracking::present_state(ctx, number).await? else {
        return Ok(());
    };
    if withdraw_issue(ctx, &shown).await? {
        return Ok(());
    }
    apply_labels(ctx, &mut issue, &shown).await?;

    if let Some(change) = issue.pending.clone() {
        let applies = rules::still_applies(&change, &issue.state);
        if applies {
            change_state(ctx, &mut issue, change).await?;
        }
        issue.pending = None;
        ctx.ledger.save_issue(&issue);
        if applies {
            return Ok(());
        }
    }
    // A closed issue's text stays as it is, unless its crash was hidden and is no longer.
    if !issue.is_open() && has_hidden_title(&issue, &shown) {
        show_text(ctx, &mut issue, &shown, None).await?;
    }
    match issue.state {
        IssueState::Open => {}
        IssueState::Completed { .. } => return backports::show_unfixed_trunks(ctx, issue).await,
        _ => return Ok(()),
    }

    // Worked out afresh each time, so that a crash between two tries keeps the issue open.
    let closing = match issue.kind {
        IssueKind::Overflow => show_overflow(ctx, &issue, &shown).await?,
        IssueKind::Own | IssueKind::Adopted => {
            let closing = closing_of(ctx, &issue).await?;
            show_text(ctx, &mut issue, &shown, closing.as_ref()).await?;
            // What a dry run renews is still on GitHub as it was.
            if !ctx.is_dry_run() && std::mem::take(&mut issue.quotes_too_much) {
                ctx.ledger.save_issue(&issue);
            }
            closing
        }
    };
    match closing {
        Some(change) => change_state(ctx, &mut issue, change).await,
        None => Ok(()),
    }
}

/// Why an open issue is to be closed, if it is.
async fn closing_of(ctx: &RepoContext<'_>, issue: &Issue) -> JobResult<Option<IssueChange>> {
    let tracked = ctx.ledger.tracked_by(issue).await?;
    let Some(recovery) = rules::recovery_of(issue, &tracked) else {
        return Ok(silence_of(ctx, issue).await?.map(IssueChange::CloseSilent));
    };
    // A crash may have been recorded since the breakage seemed to end.
    for signature in tracked.iter().filter(|it| it.recovery.is_some()) {
        if returned_at(ctx, signature, &Fixes::at_recovery(signature, recovery))
            .await?
            .is_some()
        {
            return Ok(None);
        }
    }
    Ok(Some(IssueChange::CloseRecovered(recovery.clone())))
}

/// Returns the closing that is due once nothing is left in it.
async fn show_overflow(
    ctx: &mut RepoContext<'_>,
    issue: &Issue,
    shown: &github::Issue,
) -> JobResult<Option<IssueChange>> {
    let left = overflow::left_in(ctx, issue).await?;
    let closing = rules::closes_overflow(issue, &left).then_some(IssueChange::CloseEmpty);
    let listing = overflow::listing_of(ctx, left).await?;
    show_body(ctx, shown, &messages::overflow_body(&listing, &ctx.site())).await?;
    Ok(closing)
}

async fn change_state(
    ctx: &mut RepoContext<'_>,
    issue: &mut Issue,
    change: IssueChange,
) -> JobResult {
    let number = issue.number;
    let closing = match &change {
        IssueChange::ReopenReturned { .. } | IssueChange::ReopenSplit => None,
        IssueChange::CloseSilent(_) | IssueChange::CloseRecovered(_) | IssueChange::CloseEmpty => {
            Some(CloseAs::Completed)
        }
        IssueChange::CloseDuplicate { of } => Some(CloseAs::Duplicate {
            of_id: original_id(ctx, issue, of).await?,
        }),
    };
    if ctx.is_dry_run() && matches!(change, IssueChange::CloseSilent(_)) {
        let now = ctx.now;
        ctx.dry_run().silent_closings.insert(now);
    }
    issue.reopened_for = closing.is_none().then_some(change);
    ctx.ledger.save_issue(issue);
    ctx.writer().await?.set_state(number, closing).await?;
    // The next pass reads the new state, and follows it up like anyone else's change.
    ctx.enqueue(Task::PublishIssue(number));
    Ok(())
}

/// GitHub shows which issue another duplicates. Where it can't be told, a comment says so.
async fn original_id(
    ctx: &mut RepoContext<'_>,
    duplicate: &Issue,
    original: &Tracker,
) -> JobResult<Option<IssueId>> {
    match original {
        Tracker::Here(number) => Ok(ctx.if_available(ctx.issue(*number).await)?.map(|it| it.id)),
        Tracker::Elsewhere { .. } => {
            show_comment(
                ctx,
                duplicate.number,
                &messages::pointer(original, false),
                None,
                IfAbsent::Create,
            )
            .await?;
            Ok(None)
        }
    }
}

async fn apply_labels(
    ctx: &mut RepoContext<'_>,
    issue: &mut Issue,
    shown: &github::Issue,
) -> JobResult {
    let number = issue.number;
    let has = |label: &String| {
        shown
            .labels
            .iter()
            .any(|it| it.name.eq_ignore_ascii_case(label))
    };
    let missing: Vec<_> = issue
        .labels_to_add
        .iter()
        .filter(|label| !has(label))
        .cloned()
        .collect();
    if !missing.is_empty() {
        match ctx.writer().await?.add_labels(number, &missing).await {
            // A name that GitHub won't have must not block all else on the issue.
            Err(error @ GitHubError::Refused { status: 422, .. }) => {
                tracing::warn!(%number, "the labels were left out: {error}");
            }
            added => added?,
        }
    }
    for label in std::mem::take(&mut issue.labels_to_remove) {
        if has(&label) {
            ctx.writer().await?.remove_label(number, &label).await?;
        }
    }
    issue.labels_to_add.clear();
    ctx.ledger.save_issue(issue);
    Ok(())
}

async fn show_text(
    ctx: &mut RepoContext<'_>,
    issue: &mut Issue,
    shown: &github::Issue,
    closing: Option<&IssueChange>,
) -> JobResult {
    let mut signatures = ctx.ledger.tracked_by(issue).await?;
    if issue.kind == IssueKind::Adopted && signatures.is_empty() {
        let former = ctx.ledger.signatures(&issue.signatures).await?;
        let text = messages::no_longer_tracked(former.iter().find_map(|it| it.tracker.as_ref()));
        return show_comment(ctx, issue.number, &text, None, IfAbsent::StaySilent).await;
    }
    if issue.kind == IssueKind::Adopted {
        // It may have been told of another issue, whose place it has taken.
        delete_comment(ctx, issue.number, marker::POINTER).await?;
    }
    if rules::is_about_hidden(&signatures) {
        return Ok(());
    }
    signatures.retain(|it| !it.is_hidden());
    let must_renew = issue.quotes_too_much;
    let is_news = |it: &Signature| must_renew || it.totals.live && !it.is_ignored(ctx.now);
    if !signatures.iter().any(is_news) && closing.is_none() {
        return Ok(());
    }
    if issue.kind == IssueKind::Adopted {
        signatures.retain(is_news);
    }
    signatures.sort_by_key(|it| !it.leads_its_issue());
    let (mut summarizer, mut summaries) = (Summarizer::default(), Vec::new());
    for signature in signatures.into_iter().take(messages::MAX_SUMMARIES) {
        summaries.push(summarizer.summary_of(ctx, signature).await?);
    }
    let mut leads = summaries.iter().filter(|it| it.signature.leads_its_issue());
    issue.awaits_a_pass = leads.any(|it| rules::awaits_a_pass(&it.rates));
    ctx.ledger.save_issue(issue);

    let change = closing.or(issue.reopened_for.as_ref());
    if issue.kind == IssueKind::Adopted {
        let text = messages::adopted_comment(&summaries, change, &ctx.site());
        return show_comment(ctx, issue.number, &text, None, IfAbsent::Create).await;
    }
    let namesakes = namesakes_of(ctx, &summaries).await?;
    let body = messages::issue_body(&summaries, change, &namesakes, &ctx.site());
    show_body(ctx, shown, &body).await?;
    show_title(ctx, issue, shown).await
}

/// Gives the issue its lead's title in place of a former lead's. One that a person chose stays.
async fn show_title(ctx: &mut RepoContext<'_>, issue: &Issue, shown: &github::Issue) -> JobResult {
    let given = ctx.ledger.signatures(&issue.signatures).await?;
    let (leads, former): (Vec<_>, Vec<_>) = (given.iter()).partition(|it| {
        it.issue() == Some(issue.number) && it.leads_its_issue() && !it.is_hidden()
    });
    let is_shown = |it: &&Signature| messages::issue_title(it) == shown.title;
    if let Some(lead) = leads.first()
        && !leads.iter().any(is_shown)
        && (former.iter().any(is_shown) || has_hidden_title(issue, shown))
    {
        show_new_title(ctx, shown, &messages::issue_title(lead)).await?;
    }
    Ok(())
}

fn has_hidden_title(issue: &Issue, shown: &github::Issue) -> bool {
    (issue.signatures.iter()).any(|id| messages::hidden_title(*id) == shown.title)
}
