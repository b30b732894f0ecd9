//! Takes back what Alibi has posted about crashes that are now hidden.
//!
//! Publishing keeps only open threads right, and the ledger forgets old comments. So this reads
//! what GitHub shows, and replaces each text of Alibi's that describes a hidden crash with a notice.

use std::collections::BTreeSet;

use alibi_signatures::SignatureId;

use super::comments::overwrite_comment;
use super::creation::CLOCK_SLACK;
use super::issue_text::{show_body, show_new_title};
use crate::clients::github::Page;
use crate::jobs::context::{JobResult, RepoContext};
use crate::messages::{self, marker};
use crate::model::{DigestReason, Task, WithdrawalStep, github};
use crate::rules;
use crate::store::ledger::Turn;

const THREADS_A_READ: usize = 100;

pub async fn withdraw(ctx: &mut RepoContext<'_>, step: WithdrawalStep) -> JobResult {
    match step {
        WithdrawalStep::First { since } => {
            ctx.enqueue(Task::PublishDigest(DigestReason::Withdrawal));
            let own = ctx.github.issues_by(ctx.own_login().await?).await;
            for issue in ctx.unless_gone(own)?.unwrap_or_default() {
                check_issue(ctx, &issue).await?;
            }
            search_dry_run(ctx).await?;
            let page = ctx.github.comments_since(since).await?;
            search(ctx, page).await
        }
        WithdrawalStep::Comments(link) => {
            let page = ctx.github.next_page(&link).await?;
            search(ctx, page).await
        }
        WithdrawalStep::Issue(number) => match ctx.unless_gone(ctx.issue(number).await)? {
            Some(issue) => withdraw_issue(ctx, &issue).await.map(drop),
            None => Ok(()),
        },
        WithdrawalStep::Comment(id) => match ctx.unless_gone(ctx.comment(id).await)? {
            Some(comment) => withdraw_comment(ctx, &comment).await,
            None => Ok(()),
        },
    }
}

async fn search(ctx: &mut RepoContext<'_>, page: Page<github::Comment>) -> JobResult {
    for comment in &page.items {
        check_comment(ctx, comment).await?;
    }
    if let Some(link) = page.next {
        ctx.enqueue(Task::Withdraw(WithdrawalStep::Comments(link)));
    }
    Ok(())
}

/// Goes through the texts that a dry run has imagined, which GitHub does not list.
async fn search_dry_run(ctx: &mut RepoContext<'_>) -> JobResult {
    let mut next = Some(Turn::First);
    while let Some(turn) = next {
        let page = ctx.ledger.dry_run_threads(turn, THREADS_A_READ).await?;
        for thread in &page.rows {
            check_issue(ctx, &thread.shown).await?;
            for comment in ctx.ledger.dry_run_comments(thread).await? {
                check_comment(ctx, &comment.shown).await?;
            }
        }
        next = page.after.map(Turn::After);
    }
    Ok(())
}

async fn check_issue(ctx: &mut RepoContext<'_>, issue: &github::Issue) -> JobResult {
    let markers = markers_of(ctx, issue).await?;
    if !hidden_among(ctx, &markers).await?.is_empty() {
        ctx.enqueue(Task::Withdraw(WithdrawalStep::Issue(issue.number)));
    }
    Ok(())
}

async fn check_comment(ctx: &mut RepoContext<'_>, comment: &github::Comment) -> JobResult {
    if notice_for(ctx, comment).await?.is_some() {
        ctx.enqueue(Task::Withdraw(WithdrawalStep::Comment(comment.id)));
    }
    Ok(())
}

/// Returns whether it changed the issue. Publishing then puts back what is not hidden.
pub async fn withdraw_issue(ctx: &mut RepoContext<'_>, shown: &github::Issue) -> JobResult<bool> {
    let markers = markers_of(ctx, shown).await?;
    let hidden = hidden_among(ctx, &markers).await?;
    if hidden.is_empty() {
        return Ok(false);
    }
    // The title goes first, since only the body shows that there is work left.
    let lead = marker::leading(&markers).and_then(marker::signature_in);
    if let Some(lead) = lead.filter(|it| hidden.contains(it)) {
        show_new_title(ctx, shown, &messages::hidden_title(lead)).await?;
    }
    let has_changed = show_body(ctx, shown, &messages::withdrawn(&markers, &hidden)).await?;
    if has_changed {
        ctx.enqueue(Task::PublishIssue(shown.number));
    }
    Ok(has_changed)
}

async fn hidden_among(ctx: &RepoContext<'_>, markers: &str) -> JobResult<Vec<SignatureId>> {
    let described = messages::described_in_issue(markers);
    Ok(ctx.ledger.hidden_among(described).await?)
}

/// The markers of an issue's body, if it is Alibi's. The ledger stands in if a person has deleted them.
async fn markers_of(ctx: &RepoContext<'_>, shown: &github::Issue) -> JobResult<String> {
    if !ctx.is_own(&shown.user).await? {
        return Ok(String::new());
    }
    let mut markers = Vec::from_iter(marker::opening(&shown.body).map(str::to_owned));
    if markers.is_empty()
        && let Some(issue) = ctx.ledger.issue(shown.number).await?
    {
        markers.extend(issue.signatures.into_iter().map(marker::signature));
    }
    Ok(markers.join("\n"))
}

async fn withdraw_comment(ctx: &mut RepoContext<'_>, comment: &github::Comment) -> JobResult {
    let Some(notice) = notice_for(ctx, comment).await? else {
        return Ok(());
    };
    overwrite_comment(ctx, comment, &notice).await?;
    match marker::leading(&notice) {
        Some(marker::PULL_REQUEST) => ctx.enqueue(Task::PublishPull(comment.issue)),
        Some(marker::TRACKING) => ctx.enqueue(Task::PublishIssue(comment.issue)),
        _ => {}
    }
    Ok(())
}

/// What a comment must become, if it is Alibi's and gives a hidden crash away.
async fn notice_for(ctx: &RepoContext<'_>, comment: &github::Comment) -> JobResult<Option<String>> {
    if !ctx.is_own(&comment.user).await? {
        return Ok(None);
    }
    let named = messages::described_in_comment(&comment.body);
    let implied = implied_in(ctx, comment, &named).await?;
    let hidden = ctx.ledger.hidden_among(named).await?;
    let implied = ctx.ledger.hidden_among(implied).await?;
    let notice = messages::withdrawn(&comment.body, &hidden);
    Ok((!(hidden.is_empty() && implied.is_empty()) && notice != comment.body).then_some(notice))
}

/// The signatures that a comment may speak of without their ids.
async fn implied_in(
    ctx: &RepoContext<'_>,
    comment: &github::Comment,
    named: &BTreeSet<SignatureId>,
) -> JobResult<Vec<SignatureId>> {
    let mut implied = Vec::new();
    for signature in ctx.ledger.signatures(named).await? {
        implied.extend(rules::split_off_since(
            &signature,
            comment.updated_at - CLOCK_SLACK,
        ));
    }
    match marker::opening(&comment.body).next() {
        // Lookalikes and claimed fixes. Publishing sees to those of an open pull request.
        Some(marker::PULL_REQUEST) => {
            let closed = ctx.ledger.pull(comment.issue).await?.filter(|it| !it.open);
            implied.extend(closed.into_iter().flat_map(|it| it.mentioned));
        }
        Some(marker::POINTER) => {
            let pastes = ctx.ledger.pastes_in(comment.issue).await?;
            for pasted in pastes.into_iter().flat_map(|it| it.crashes) {
                implied.extend(
                    ctx.ledger
                        .fingerprint(pasted.fingerprint)
                        .await?
                        .map(|it| it.signature),
                );
            }
        }
        _ => {}
    }
    Ok(implied)
}
