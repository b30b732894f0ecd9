//! Reads the crashes that people pasted in open issues.

use jiff::Timestamp;

use super::filing::{file, update_fingerprints};
use crate::jobs::context::{JobResult, RepoContext};
use crate::jobs::shared::{republish_pulls, tracking};
use crate::messages;
use crate::messages::marker;
use crate::model::{
    Half, Issue, IssueKind, IssueNumber, Paste, Pasted, PastedHalf, PastedIn, Reply, Signature,
    SignatureChange, Task, Thread, Tracker, github,
};
use crate::rules;

/// How many of one person's halves in a thread are read. Each new one has them all read again.
const MOST_HALVES: usize = 20;

struct Text<'a> {
    id: PastedIn,
    body: &'a str,
    author: &'a github::User,
    url: &'a str,
    written_at: Timestamp,
    updated_at: Timestamp,
}

/// Whether a text holds a crash or half of one, or did.
pub async fn matters(
    ctx: &RepoContext<'_>,
    thread: IssueNumber,
    id: PastedIn,
    text: &str,
) -> JobResult<bool> {
    let earlier = ctx.ledger.paste(thread, id).await?;
    Ok(earlier.is_some()
        || ctx.ledger.half(thread, id).await?.is_some()
        || !rules::pasted_crashes(text, &ctx.settings).is_empty()
        || rules::half_in(text, &ctx.settings.rules).is_some())
}

/// Takes back what a deleted text said.
pub async fn withdraw(ctx: &mut RepoContext<'_>, thread: &Thread, id: PastedIn) -> JobResult {
    if let Some(half) = ctx.ledger.half(thread.number, id).await? {
        ctx.ledger.set_half(thread.number, id, None);
        read_stacks_of(ctx, thread, &half.author).await?;
    }
    forget_crashes(ctx, thread.number, id).await
}

/// Weighs an issue again for the crashes pasted in it, since a maintainer may have labelled it.
pub async fn offer_issue(ctx: &mut RepoContext<'_>, shown: &github::Issue) -> JobResult {
    let pastes = ctx.ledger.pastes_in(shown.number).await?;
    if pastes.is_empty() {
        return Ok(());
    }
    let present = ctx.unless_gone(ctx.github.issue(shown.number).await)?;
    if present.is_none_or(|it| it.state != github::State::Open) {
        return Ok(());
    }
    for pasted in pastes.into_iter().flat_map(|it| it.crashes) {
        if let Some(mut signature) = ctx.ledger.signature_of(pasted.fingerprint).await? {
            offer(ctx, &mut signature, &Thread::of(shown), pasted.since).await?;
        }
    }
    Ok(())
}

async fn offer(
    ctx: &mut RepoContext<'_>,
    signature: &mut Signature,
    thread: &Thread,
    pasted_at: Timestamp,
) -> JobResult {
    let stored = ctx.ledger.issue(thread.number).await?;
    let issue = stored.unwrap_or_else(|| thread.as_issue());
    tracking::adopt_if_first(ctx, signature, issue, pasted_at).await
}

async fn forget_crashes(ctx: &mut RepoContext<'_>, thread: IssueNumber, id: PastedIn) -> JobResult {
    let earlier = ctx.ledger.paste(thread, id).await?;
    ctx.ledger.delete_paste(thread, id);
    reconsider(ctx, thread, earlier).await
}

/// Follows up the crashes that a text held `earlier`. One that is gone may have been a pull request's
/// only witness, and the only reason why the issue tracks it.
async fn reconsider(
    ctx: &mut RepoContext<'_>,
    thread: IssueNumber,
    earlier: Option<Paste>,
) -> JobResult {
    for Pasted { fingerprint, .. } in earlier.into_iter().flat_map(|it| it.crashes) {
        let found = ctx.ledger.signature_of(fingerprint).await?;
        let Some(mut signature) = found.filter(|it| it.issue() == Some(thread)) else {
            continue;
        };
        republish_pulls(ctx, &signature, |posted| !posted.seen_on_base).await?;
        let left = ctx.ledger.pastes_in(thread).await?;
        let issue = ctx.ledger.issue(thread).await?;
        if issue.is_some_and(|issue| rules::is_no_longer_pasted(&signature, &issue, &left)) {
            let why = SignatureChange::NoLongerPasted(thread);
            tracking::release(ctx, &mut signature, why).await?;
        }
    }
    Ok(())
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
        signatures = read_crashes(ctx, thread, text).await?;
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
    let mut theirs = ctx.ledger.halves_in(thread.number).await?;
    theirs.retain(|(_, it)| it.author.login == author.login);
    let halves: Vec<_> = theirs.iter().map(|(_, it)| it.half.clone()).collect();
    let mut signatures = Vec::new();
    for (position, (id, pasted)) in theirs.iter().enumerate().take(MOST_HALVES) {
        let Half::Stack(stack) = &pasted.half else {
            continue;
        };
        let whole = rules::whole_report(&halves, position, &ctx.settings.rules);
        let (partner, body) = whole.unwrap_or_else(|| (position, stack.clone()));
        let text = Text {
            id: *id,
            body: &body,
            author,
            url: &pasted.url,
            written_at: pasted.written_at.max(theirs[partner].1.written_at),
            updated_at: pasted.updated_at,
        };
        signatures.extend(read_crashes(ctx, thread, text).await?);
    }
    Ok(signatures)
}

async fn read_crashes(
    ctx: &mut RepoContext<'_>,
    thread: &Thread,
    text: Text<'_>,
) -> JobResult<Vec<Signature>> {
    let earlier = ctx.ledger.paste(thread.number, text.id).await?;
    if earlier
        .as_ref()
        .is_some_and(|earlier| earlier.updated_at > text.updated_at)
    {
        return Ok(Vec::new());
    }
    let crashes = rules::pasted_crashes(text.body, &ctx.settings);
    if crashes.is_empty() {
        forget_crashes(ctx, thread.number, text.id).await?;
        return Ok(Vec::new());
    }
    update_fingerprints(ctx).await?;
    let stored = ctx.ledger.issue(thread.number).await?;
    let may_adopt = rules::paste_may_adopt(text.id, stored.as_ref());

    let (mut pasted, mut signatures) = (Vec::new(), Vec::new());
    for crash in &crashes {
        let mut filing = file(ctx, crash).await?;
        if !filing.specific {
            continue;
        }
        let mut before = earlier.iter().flat_map(|it| &it.crashes);
        let before = before.find(|it| it.fingerprint == filing.fingerprint);
        let since = before.map_or(text.written_at, |it| it.since);
        pasted.push(Pasted {
            fingerprint: filing.fingerprint,
            since,
            lines: rules::innermost_lines(crash, &ctx.settings.rules),
            leaked_bytes: crash.crash.leaked_bytes,
        });
        if may_adopt {
            offer(ctx, &mut filing.signature, thread, since).await?;
        }
        republish_pulls(ctx, &filing.signature, |posted| !posted.seen_on_base).await?;
        signatures.extend(before.is_none().then_some(filing.signature));
    }
    if rules::may_witness(text.author) {
        let paste = Paste {
            author: text.author.login.clone(),
            url: text.url.to_owned(),
            updated_at: text.updated_at,
            crashes: pasted,
        };
        ctx.ledger.save_paste(thread.number, text.id, &paste);
    }
    reconsider(ctx, thread.number, earlier).await?;
    Ok(signatures)
}

/// Tells the author of an issue, once, that its crash is tracked in another.
pub async fn point_to_tracker(
    ctx: &mut RepoContext<'_>,
    issue: &github::Issue,
    signatures: &[Signature],
) -> JobResult {
    for signature in signatures.iter().filter(|it| !it.is_ignored(ctx.now)) {
        let elsewhere = |_: &&Tracker| signature.issue() != Some(issue.number);
        if let Some(tracker) = signature.tracker.as_ref().filter(elsewhere) {
            let is_closed = ctx
                .ledger
                .issue_of(signature)
                .await?
                .is_some_and(|it| !it.is_open());
            let text = messages::pointer(tracker, is_closed);
            ctx.enqueue(Task::Reply(Reply::comment(
                issue.number,
                text,
                issue.created_at,
            )));
            break;
        }
    }
    Ok(())
}
