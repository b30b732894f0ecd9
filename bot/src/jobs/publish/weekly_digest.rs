//! The weekly digest: the week's view in one issue, edited in place.

use jiff::Timestamp;

use super::creation::{create, find_created, find_forgotten};
use super::issue_text::show_body;
use crate::clients::github::NewIssue;
use crate::jobs::context::{JobResult, RepoContext};
use crate::messages::{self, marker};
use crate::model::{DigestReason, IssueKind, IssueNumber, WeeklyDigest, github};
use crate::rules::{self, Week};
use crate::store::ledger::Audience;

pub async fn weekly_digest(ctx: &mut RepoContext<'_>, reason: DigestReason) -> JobResult {
    let is_due = rules::is_digest_due(&ctx.repo, &ctx.settings, ctx.now);
    let is_withdrawal = reason == DigestReason::Withdrawal;
    if let Some(created) = find_created(ctx, marker::DIGEST, IssueKind::Own).await? {
        note(ctx, created.number, created.created_at);
    }
    if !(is_due || is_withdrawal && ctx.repo.weekly_digest.is_some()) {
        return Ok(());
    }

    let week = Week::until(ctx.now);
    let mut view = ctx.ledger.week(week, Audience::Public).await?;
    for row in view.rows.iter_mut().take(messages::MAX_WEEK_ROWS) {
        ctx.ledger.complete_row(row, week).await?;
    }
    let body = messages::digest_body(&view.rows, view.is_cut, week, &ctx.site());
    let may_open = is_due && !view.rows.is_empty();

    let mut standing = read(ctx, ctx.repo.weekly_digest.map(|it| it.issue)).await?;
    if standing.is_none() && may_open {
        let forgotten = find_forgotten(ctx, marker::DIGEST).await?;
        standing = read(ctx, forgotten.map(|it| it.number)).await?;
    }
    match standing {
        Some(shown) => {
            if is_withdrawal || shown.state == github::State::Open {
                show_body(ctx, &shown, &body).await?;
            }
            note(ctx, shown.number, ctx.now);
        }
        None if may_open => open(ctx, body).await?,
        // It was deleted, and need not be asked for again.
        None if is_due && ctx.repo.weekly_digest.take().is_some() => ctx.save_repo(),
        None => {}
    }
    Ok(())
}

async fn read(
    ctx: &RepoContext<'_>,
    number: Option<IssueNumber>,
) -> JobResult<Option<github::Issue>> {
    match number {
        Some(number) => ctx.unless_gone(ctx.issue(number).await),
        None => Ok(None),
    }
}

async fn open(ctx: &mut RepoContext<'_>, body: String) -> JobResult {
    let new = NewIssue {
        title: messages::DIGEST_TITLE.to_owned(),
        body,
        labels: Vec::new(),
        assignees: Vec::new(),
    };
    if let Some(created) = create(ctx, new, IssueKind::Own).await? {
        note(ctx, created.number, ctx.now);
    }
    Ok(())
}

fn note(ctx: &mut RepoContext<'_>, issue: IssueNumber, written_at: Timestamp) {
    ctx.repo.weekly_digest = Some(WeeklyDigest { issue, written_at });
    ctx.save_repo();
}
