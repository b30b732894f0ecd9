//! Reads people's texts in open issues, and puts together a report that is spread over several.

use jiff::Timestamp;

use super::pasted_crashes::{Text, forget_crashes, keep_crashes, read_crashes};
use crate::jobs::context::{JobResult, RepoContext};
use crate::messages;
use crate::messages::marker;
use crate::model::{
    Half, Issue, IssueKind, IssueNumber, PastedHalf, PastedIn, Signature, Thread, github,
};
use crate::rules;

/// How many of one person's halves in a thread are read. Each new one has them all read again.
const MOST_HALVES: usize = 20;

/// Whether a text holds a crash or half of one, or did.
pub async fn matters(
    ctx: &RepoContext<'_>,
    thread: IssueNumber,
    id: PastedIn,
    text: &str,
) -> JobResult<bool> {
    Ok(held_a_crash(ctx, thread, id).await? || holds_a_crash(ctx, text))
}

/// Whether a text held a crash, or half of one, when it was last read.
pub async fn held_a_crash(
    ctx: &RepoContext<'_>,
    thread: IssueNumber,
    id: PastedIn,
) -> JobResult<bool> {
    Ok(!ctx.ledger.pasted_in(thread, id).await?.is_empty()
        || ctx.ledger.paste(thread, id).await?.is_some()
        || ctx.ledger.half(thread, id).await?.is_some())
}

fn holds_a_crash(ctx: &RepoContext<'_>, text: &str) -> bool {
    !rules::pasted_crashes(text, &ctx.settings).is_empty()
        || rules::half_in(text, &ctx.settings.rules).is_some()
}

/// For a text in a closed issue. No new crash is read from there, but what is edited out goes.
pub async fn follow_closed_edit(
    ctx: &mut RepoContext<'_>,
    thread: &Thread,
    id: PastedIn,
    text: &str,
) -> JobResult {
    let mut present = rules::pasted_crashes(text, &ctx.settings);
    let half = rules::half_in(text, &ctx.settings.rules);
    if present.is_empty() && half.is_none() {
        return withdraw(ctx, thread, id).await;
    }
    if let Some(held) = ctx.ledger.half(thread.number, id).await? {
        let edited = half.map(|half| PastedHalf {
            written_at: if half == held.half {
                held.written_at
            } else {
                ctx.now
            },
            half,
            ..held.clone()
        });
        ctx.ledger.set_half(thread.number, id, edited.as_ref());
        let theirs = halves_by(ctx, thread, &held.author).await?;
        let halves = Vec::from_iter(theirs.iter().map(|(_, it)| it.half.clone()));
        if let Some(position) = theirs.iter().position(|(it, _)| *it == id)
            && let Some((_, whole)) = rules::whole_report(&halves, position, &ctx.settings.rules)
        {
            present.extend(rules::pasted_crashes(&whole, &ctx.settings));
        }
    }
    keep_crashes(ctx, thread.number, id, &present).await
}

/// Takes back what a deleted text said.
pub async fn withdraw(ctx: &mut RepoContext<'_>, thread: &Thread, id: PastedIn) -> JobResult {
    if let Some(half) = ctx.ledger.half(thread.number, id).await? {
        ctx.ledger.set_half(thread.number, id, None);
        read_stacks_of(ctx, thread, &half.author).await?;
    }
    forget_crashes(ctx, thread.number, id).await
}

/// Returns the signatures of the crashes that are new in an issue's body, and were put there `since`.
pub async fn read_body(
    ctx: &mut RepoContext<'_>,
    issue: &github::Issue,
    since: Timestamp,
) -> JobResult<Vec<Signature>> {
    let text = Text {
        id: PastedIn::Body,
        body: &issue.body,
        author: &issue.user,
        url: &issue.html_url,
        written_at: since,
        updated_at: issue.updated_at,
    };
    if !ctx.is_own(&issue.user).await? {
        return read(ctx, &Thread::of(issue), text).await;
    }
    // An issue from a store that was lost is taken up again rather than opened anew.
    let is_tracking_issue = marker::leading(&issue.body)
        .and_then(marker::signature_in)
        .is_some();
    if is_tracking_issue && ctx.ledger.issue(issue.number).await?.is_none() {
        ctx.ledger.save_issue(&Issue::of(issue, IssueKind::Own));
        read(
            ctx,
            &Thread::of(issue),
            Text {
                body: messages::quoted_log(&issue.body),
                ..text
            },
        )
        .await?;
    }
    Ok(Vec::new())
}

/// Returns the signatures of the crashes that are new in the comment.
pub async fn read_comment(
    ctx: &mut RepoContext<'_>,
    thread: &Thread,
    comment: &github::Comment,
) -> JobResult<Vec<Signature>> {
    if ctx.is_own(&comment.user).await? {
        return Ok(Vec::new());
    }
    let first = ctx.ledger.first_pasted_in(thread.number).await?;
    let text = Text {
        id: PastedIn::Comment(comment.id),
        body: &rules::own_words(comment, first),
        author: &comment.user,
        url: &comment.html_url,
        written_at: comment.updated_at,
        updated_at: comment.updated_at,
    };
    read(ctx, thread, text).await
}

async fn read(
    ctx: &mut RepoContext<'_>,
    thread: &Thread,
    text: Text<'_>,
) -> JobResult<Vec<Signature>> {
    let earlier = ctx.ledger.half(thread.number, text.id).await?;
    if earlier
        .as_ref()
        .is_some_and(|it| it.updated_at > text.updated_at)
    {
        return Ok(Vec::new());
    }
    let half = rules::half_in(text.body, &ctx.settings.rules).map(|half| PastedHalf {
        written_at: (earlier.as_ref().filter(|it| it.half == half))
            .map_or(text.written_at, |it| it.written_at),
        half,
        author: text.author.clone(),
        url: text.url.to_owned(),
        updated_at: text.updated_at,
    });
    let (author, mut signatures) = (text.author, Vec::new());
    let concerns_halves = half.is_some() || earlier.is_some();
    if concerns_halves {
        ctx.ledger.set_half(thread.number, text.id, half.as_ref());
    }
    if !half.is_some_and(|it| matches!(it.half, Half::Stack(_))) {
        signatures = read_crashes(ctx, thread, text, None).await?;
    }
    if concerns_halves {
        signatures.extend(read_stacks_of(ctx, thread, author).await?);
    }
    Ok(signatures)
}

/// Reads each stack that a person has pasted apart, with their message if there is one.
async fn read_stacks_of(
    ctx: &mut RepoContext<'_>,
    thread: &Thread,
    author: &github::User,
) -> JobResult<Vec<Signature>> {
    let theirs = halves_by(ctx, thread, author).await?;
    let halves: Vec<_> = theirs.iter().map(|(_, it)| it.half.clone()).collect();
    let mut signatures = Vec::new();
    for (position, (id, pasted)) in theirs.iter().enumerate().take(MOST_HALVES) {
        let Half::Stack(stack) = &pasted.half else {
            continue;
        };
        let whole = rules::whole_report(&halves, position, &ctx.settings.rules);
        let partner = whole.as_ref().map_or(position, |(partner, _)| *partner);
        let text = Text {
            id: *id,
            body: stack,
            author,
            url: &pasted.url,
            written_at: pasted.written_at.max(theirs[partner].1.written_at),
            updated_at: pasted.updated_at,
        };
        let whole = whole.as_ref().map(|(_, whole)| whole.as_str());
        signatures.extend(read_crashes(ctx, thread, text, whole).await?);
    }
    Ok(signatures)
}

async fn halves_by(
    ctx: &RepoContext<'_>,
    thread: &Thread,
    author: &github::User,
) -> JobResult<Vec<(PastedIn, PastedHalf)>> {
    let mut halves = ctx.ledger.halves_in(thread.number).await?;
    halves.retain(|(_, it)| it.author.login == author.login);
    Ok(halves)
}
