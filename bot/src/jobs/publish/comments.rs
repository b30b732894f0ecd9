//! Keeps one comment for each thread and marker, whatever is repeated or cut off.

use jiff::Timestamp;

use super::creation::CLOCK_SLACK;
use crate::clients::github::{GitHubError, Reaction};
use crate::jobs::context::{JobResult, RepoContext};
use crate::messages::{self, marker};
use crate::model::{Acknowledged, IssueNumber, PostedComment, Reply, digest, github};

/// What to do when the thread has no such comment.
#[derive(Clone, Copy, PartialEq)]
pub enum IfAbsent {
    Create,
    StaySilent,
}

/// Makes the thread's comment with this text's marker show the text. `since` shortens the search.
pub async fn show_comment(
    ctx: &mut RepoContext<'_>,
    thread: IssueNumber,
    text: &str,
    since: Option<Timestamp>,
    if_absent: IfAbsent,
) -> JobResult {
    let marker = marker::leading(text).unwrap_or_default();
    let posted = ctx.ledger.posted_comment(thread, marker).await?;
    let is_right = (posted.as_ref()).is_some_and(|posted| posted.shows == Some(digest(text)));
    if is_right || (posted.is_none() && if_absent == IfAbsent::StaySilent) {
        return Ok(());
    }
    let known = posted.and_then(|posted| posted.comment);
    let unclear = PostedComment {
        comment: known,
        shows: None,
        at: ctx.now,
    };
    ctx.ledger.save_posted_comment(thread, marker, &unclear);
    let mut writer = ctx.writer().await?;

    let written = async {
        if let Some(id) = known {
            match writer.edit_comment(id, text).await {
                Err(GitHubError::NotFound(_)) => {}
                edited => return edited.map(Some),
            }
        }
        let own = own_comments(writer.ctx(), thread, marker, since).await?;
        match own.into_iter().next() {
            Some(found) if found.body == text => Ok(Some(found)),
            Some(found) => writer.edit_comment(found.id, text).await.map(Some),
            None if if_absent == IfAbsent::Create => {
                writer.create_comment(thread, text).await.map(Some)
            }
            None => Ok(None),
        }
    };
    match written.await {
        Ok(Some(comment)) => {
            let posted = PostedComment {
                comment: Some(comment.id),
                shows: Some(digest(text)),
                at: ctx.now,
            };
            ctx.ledger.save_posted_comment(thread, marker, &posted);
        }
        Ok(None) => ctx.ledger.delete_posted_comment(thread, marker),
        Err(error) if is_closed_to_comments(&error) => {
            tracing::info!(%thread, "no comment can be made: {error}")
        }
        Err(error) => return Err(error.into()),
    }
    Ok(())
}

/// Gives a comment of Alibi's another text, whether or not the ledger remembers it.
pub async fn overwrite_comment(
    ctx: &mut RepoContext<'_>,
    comment: &github::Comment,
    text: &str,
) -> JobResult {
    let marker = marker::leading(text).unwrap_or_default();
    if let Some(posted) = ctx.ledger.posted_comment(comment.issue, marker).await? {
        let unclear = PostedComment {
            shows: None,
            ..posted
        };
        ctx.ledger
            .save_posted_comment(comment.issue, marker, &unclear);
    }
    ctx.writer().await?.edit_comment(comment.id, text).await?;
    Ok(())
}

/// Deletes the thread's comment with that marker, if Alibi has made one.
pub async fn delete_comment(
    ctx: &mut RepoContext<'_>,
    thread: IssueNumber,
    marker: &str,
) -> JobResult {
    let posted = ctx.ledger.posted_comment(thread, marker).await?;
    if let Some(id) = posted.and_then(|posted| posted.comment) {
        match ctx.writer().await?.delete_comment(id).await {
            Err(error) if is_closed_to_comments(&error) => return Ok(()),
            deleted => deleted?,
        }
        ctx.ledger.delete_posted_comment(thread, marker);
    }
    Ok(())
}

/// Whether the thread is deleted, transferred, locked or full.
fn is_closed_to_comments(error: &GitHubError) -> bool {
    match error {
        GitHubError::Gone(_) | GitHubError::Moved { .. } => true,
        GitHubError::Refused { message, .. } => ["locked", "disabled", "archived"]
            .iter()
            .any(|word| message.contains(word)),
        _ => false,
    }
}

/// Alibi's comments with that marker. They are listed, not searched for, since the search index lags.
async fn own_comments(
    ctx: &RepoContext<'_>,
    thread: IssueNumber,
    marker: &str,
    since: Option<Timestamp>,
) -> Result<Vec<github::Comment>, GitHubError> {
    let own = ctx.own_login().await?;
    let mut comments = ctx
        .comments(thread, since.map(|since| since - CLOCK_SLACK))
        .await?;
    comments.retain(|comment| {
        comment.user.login == own && marker::leading(&comment.body) == Some(marker)
    });
    Ok(comments)
}

/// Keeps the first of several comments with one marker, with the text of the one that was kept up.
pub async fn delete_spare_comments(
    ctx: &mut RepoContext<'_>,
    thread: IssueNumber,
    marker: &str,
) -> JobResult {
    let comments = own_comments(ctx, thread, marker, None).await?;
    let posted = ctx.ledger.posted_comment(thread, marker).await?;
    let (Some(mut posted), [first, spares @ ..]) = (posted, comments.as_slice()) else {
        return Ok(());
    };
    if let Some(kept_up) = spares.iter().find(|spare| Some(spare.id) == posted.comment) {
        let mut writer = ctx.writer().await?;
        writer.edit_comment(first.id, &kept_up.body).await?;
        posted.comment = Some(first.id);
        ctx.ledger.save_posted_comment(thread, marker, &posted);
    }
    for spare in spares {
        ctx.writer().await?.delete_comment(spare.id).await?;
    }
    Ok(())
}

pub async fn reply(ctx: &mut RepoContext<'_>, reply: Reply) -> JobResult {
    if reply.is_imagined && !ctx.is_dry_run() {
        return Ok(());
    }
    if let Some(mut text) = reply.text {
        // A crash may have been hidden while the reply waited.
        let hidden = ctx
            .ledger
            .hidden_among(messages::described_in_comment(&text))
            .await?;
        if !hidden.is_empty() {
            text = messages::withdrawn(&text, &hidden);
        }
        show_comment(
            ctx,
            reply.thread,
            &text,
            Some(reply.after),
            IfAbsent::Create,
        )
        .await?;
    }
    let Some(Acknowledged { comment, succeeded }) = reply.command else {
        return Ok(());
    };
    let reaction = match succeeded {
        true => Reaction::ThumbsUp,
        false => Reaction::Confused,
    };
    let mut writer = ctx.writer().await?;
    let reacted = writer.react(reply.thread, comment, reaction).await;
    ctx.if_available(reacted).map(drop)
}
