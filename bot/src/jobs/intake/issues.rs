//! Takes in what happens on issues and in comments.
//!
//! Events come in any order, so one that matters is only a reason to read the present state.

use alibi_signatures::redact;

use super::{pasted_crashes, pastes};
use crate::jobs::context::{JobResult, RepoContext};
use crate::jobs::shared::tracking;
use crate::messages::marker;
use crate::model::{
    Action, Issue, IssueKind, IssueTitle, PastIssuesStep, PastedIn, Task, Thread, digest, github,
};
use crate::rules;

pub async fn issue_changed(
    ctx: &mut RepoContext<'_>,
    action: Action,
    issue: &github::Issue,
) -> JobResult {
    let stored = ctx.ledger.issue(issue.number).await?;
    let is_tracker = stored.is_some();
    if stored.is_some_and(|it| it.labels != issue.label_names()) {
        ctx.enqueue(Task::PublishIssue(issue.number));
    }
    let is_own = ctx.is_own(&issue.user).await?;
    if !is_own {
        note_title(ctx, issue, action != Action::Deleted).await?;
    }
    match action {
        Action::Unlabeled => return Ok(()),
        Action::Labeled if is_own => return Ok(()),
        Action::Labeled => return pasted_crashes::offer_issue(ctx, issue).await,
        Action::Created | Action::Deleted if is_own && !is_tracker => {
            return heard_of_own(ctx, action, issue).await;
        }
        Action::Deleted => return tracking::issue_left(ctx, issue.number, None).await,
        Action::Created | Action::Edited => {}
        Action::Closed if is_tracker => {
            tracking::note_closing(ctx, issue).await?;
            ctx.enqueue(Task::PublishIssue(issue.number));
        }
        _ if is_tracker => ctx.enqueue(Task::PublishIssue(issue.number)),
        _ => {}
    }
    if is_own {
        return Ok(());
    }
    if action == Action::Reopened && issue.comments > 0 {
        ctx.enqueue(Task::PastIssues(PastIssuesStep::Thread(Thread::of(issue))));
    }
    match action {
        Action::Created | Action::Edited | Action::Reopened => read_body(ctx, action, issue).await,
        _ => Ok(()),
    }
}

/// Keeps the titles of people's issues, since one may name a crash's test.
pub async fn note_title(
    ctx: &mut RepoContext<'_>,
    issue: &github::Issue,
    is_here: bool,
) -> JobResult {
    let stored = ctx.ledger.issue_title(issue.number).await?;
    if !is_here || stored.is_none_or(|it| it.updated_at <= issue.updated_at) {
        let is_open = is_here && issue.state == github::State::Open;
        let title = IssueTitle {
            while_open: is_open.then(|| redact(&issue.title).into_owned()),
            updated_at: issue.updated_at,
        };
        ctx.ledger.save_issue_title(issue.number, &title);
    }
    Ok(())
}

/// An issue of Alibi's that the ledger lacks: one whose creation seemed to fail, or a spare copy.
async fn heard_of_own(
    ctx: &mut RepoContext<'_>,
    action: Action,
    issue: &github::Issue,
) -> JobResult {
    let Some(marker) = marker::leading(&issue.body).map(str::to_owned) else {
        return Ok(());
    };

    if let Some(mut intent) = ctx.ledger.issue_intent(&marker).await? {
        intent
            .heard_of
            .get_or_insert(Issue::of(issue, IssueKind::Own));
        ctx.ledger.save_issue_intent(&marker, &intent);
    }
    if action == Action::Created {
        let number = issue.number;
        ctx.enqueue(Task::CloseSpareIssue { number, marker });
    }
    Ok(())
}

async fn read_body(ctx: &mut RepoContext<'_>, action: Action, then: &github::Issue) -> JobResult {
    if !pastes::matters(ctx, then.number, PastedIn::Body, &then.body).await? {
        return Ok(());
    }
    let present = ctx.unless_gone(ctx.github.issue(then.number).await)?;
    let Some(issue) = present else {
        return Ok(());
    };
    if issue.state != github::State::Open {
        let thread = Thread::of(&issue);
        return pastes::follow_closed_edit(ctx, &thread, PastedIn::Body, &issue.body).await;
    }
    let since = rules::body_written_at(action, then, &issue);
    let signatures = pastes::read_body(ctx, &issue, since).await?;
    if action != Action::Reopened {
        pasted_crashes::point_to_tracker(ctx, &issue, &signatures).await?;
    }
    Ok(())
}

pub async fn comment_changed(
    ctx: &mut RepoContext<'_>,
    action: Action,
    issue: &github::Issue,
    comment: &github::Comment,
) -> JobResult {
    if ctx.is_own(&comment.user).await? {
        return own_comment_changed(ctx, action, comment).await;
    }
    if action == Action::Deleted {
        return pastes::withdraw(ctx, &Thread::of(issue), PastedIn::Comment(comment.id)).await;
    }
    let id = PastedIn::Comment(comment.id);
    if issue.state != github::State::Open
        && pastes::held_a_crash(ctx, issue.number, id).await?
        && let Some(present) = ctx.unless_gone(ctx.github.comment(comment.id).await)?
    {
        let text = rules::own_words(&present, ctx.ledger.first_pasted_in(issue.number).await?);
        return pastes::follow_closed_edit(ctx, &Thread::of(issue), id, &text).await;
    }
    if issue.state == github::State::Open
        && !issue.is_pull_request()
        && pastes::matters(ctx, issue.number, id, &comment.body).await?
        && let Some(present) = ctx.unless_gone(ctx.github.comment(comment.id).await)?
    {
        let signatures = pastes::read_comment(ctx, &Thread::of(issue), &present).await?;
        pasted_crashes::point_to_tracker(ctx, issue, &signatures).await?;
    }

    Ok(())
}

/// A write that seemed to fail, or that of a replica that was paused, may land late: as a second
/// comment, or as an old text over a new one.
async fn own_comment_changed(
    ctx: &mut RepoContext<'_>,
    action: Action,
    comment: &github::Comment,
) -> JobResult {
    let Some(marker) = marker::leading(&comment.body) else {
        return Ok(());
    };

    let Some(mut posted) = ctx.ledger.posted_comment(comment.issue, marker).await? else {
        return Ok(());
    };
    let is_spare = posted.comment != Some(comment.id);
    let is_stale = |seen: &github::Comment| {
        posted
            .shows
            .as_ref()
            .is_some_and(|it| *it != digest(&seen.body))
    };
    match action {
        Action::Created if is_spare => ctx.enqueue(Task::DeleteSpareComments {
            thread: comment.issue,
            marker: marker.to_owned(),
        }),
        Action::Edited if !is_spare && is_stale(comment) => {
            let present = ctx.if_available(ctx.github.comment(comment.id).await)?;
            if present.as_ref().is_some_and(is_stale) {
                posted.shows = None;
                ctx.ledger
                    .save_posted_comment(comment.issue, marker, &posted);
                ctx.enqueue(match marker {
                    marker::PULL_REQUEST => Task::PublishPull(comment.issue),
                    _ => Task::PublishIssue(comment.issue),
                });
            }
        }
        _ => {}
    }
    Ok(())
}
