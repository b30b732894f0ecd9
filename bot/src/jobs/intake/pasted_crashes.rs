//! Files the crashes of one person's text, offers its issue as their tracker, and takes them back.

use std::collections::BTreeMap;

use alibi_signatures::Finding;
use jiff::Timestamp;

use super::filing::{file, update_fingerprints};
use crate::jobs::context::{JobResult, RepoContext};
use crate::jobs::shared::{hide_for_kind, republish_pulls, tracking};
use crate::messages;
use crate::model::{
    IssueNumber, Paste, PastePlace, Pasted, PastedIn, Reply, Signature, SignatureChange, Task,
    Thread, Tracker, github,
};
use crate::rules;

/// An issue's body or a comment.
pub struct Text<'a> {
    pub id: PastedIn,
    pub body: &'a str,
    pub author: &'a github::User,
    pub url: &'a str,
    pub written_at: Timestamp,
    pub updated_at: Timestamp,
}

/// `whole` is the report that the text is one half of.
pub async fn read_crashes(
    ctx: &mut RepoContext<'_>,
    thread: &Thread,
    text: Text<'_>,
    whole: Option<&str>,
) -> JobResult<Vec<Signature>> {
    let earlier = ctx.ledger.paste(thread.number, text.id).await?;
    if earlier
        .as_ref()
        .is_some_and(|earlier| earlier.updated_at > text.updated_at)
    {
        return Ok(Vec::new());
    }
    let bodies = std::iter::once(text.body).chain(whole);
    let crashes = Vec::from_iter(bodies.flat_map(|it| rules::pasted_crashes(it, &ctx.settings)));
    if crashes.is_empty() {
        forget_crashes(ctx, thread.number, text.id).await?;
        return Ok(Vec::new());
    }
    update_fingerprints(ctx).await?;
    let stored = ctx.ledger.issue(thread.number).await?;
    let may_adopt = rules::paste_may_adopt(text.id, stored.as_ref());

    let held = ctx.ledger.pasted_in(thread.number, text.id).await?;
    let (mut pasted, mut filed, mut places) = (Vec::new(), Vec::new(), BTreeMap::new());
    for crash in &crashes {
        let mut filing = file(ctx, crash).await?;
        let held_since = held.get(&filing.fingerprint).and_then(|it| it.since);
        places
            .entry(filing.fingerprint)
            .or_insert_with(|| PastePlace {
                url: text.url.to_owned(),
                since: filing
                    .specific
                    .then_some(held_since.unwrap_or(text.written_at)),
                crash: Some(crash.clone()),
            });
        // Anyone can paste, so a paste must not empty the issue of a crash that CI has shown.
        if !filing.signature.totals.live {
            hide_for_kind(ctx, &mut filing.signature, crash.crash.kind).await?;
        }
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
        filed.push((filing.signature.id, since, before.is_none()));
    }
    (ctx.ledger)
        .set_pasted(thread.number, text.id, &places, &ctx.settings.rules)
        .await?;
    if rules::may_witness(text.author) {
        let paste = Paste {
            author: text.author.login.clone(),
            url: text.url.to_owned(),
            updated_at: text.updated_at,
            crashes: pasted,
        };
        ctx.ledger.save_paste(thread.number, text.id, &paste);
    }
    let mut signatures = Vec::new();
    for (id, since, is_new) in filed {
        let Some(mut signature) = ctx.ledger.signature(id).await? else {
            continue;
        };
        if may_adopt {
            offer(ctx, &mut signature, thread, since).await?;
        }
        republish_pulls(ctx, &signature, |posted| !posted.seen_on_base).await?;
        signatures.extend(is_new.then_some(signature));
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
    for signature in signatures
        .iter()
        .filter(|it| !it.is_ignored(ctx.now) && !it.is_hidden())
    {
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

/// Keeps those of a text's crashes that are among the `present` ones, as they now read. Adds none.
pub async fn keep_crashes(
    ctx: &mut RepoContext<'_>,
    thread: IssueNumber,
    id: PastedIn,
    present: &[Finding],
) -> JobResult {
    let rules = &ctx.settings.rules;
    let mut kept = BTreeMap::new();
    for (fingerprint, mut place) in ctx.ledger.pasted_in(thread, id).await? {
        let held = place.crash.or(ctx.ledger.first_crash(fingerprint).await?);
        let held = held.map(|it| it.fingerprint(rules).id());
        let same = present
            .iter()
            .find(|it| Some(it.fingerprint(rules).id()) == held);
        place.crash = same.cloned();
        kept.extend(same.map(|_| (fingerprint, place)));
    }
    if kept.is_empty() {
        return forget_crashes(ctx, thread, id).await;
    }
    ctx.ledger.set_pasted(thread, id, &kept, rules).await?;
    let earlier = ctx.ledger.paste(thread, id).await?;
    if let Some(mut paste) = earlier.clone() {
        paste
            .crashes
            .retain(|it| kept.contains_key(&it.fingerprint));
        ctx.ledger.save_paste(thread, id, &paste);
    }
    reconsider(ctx, thread, earlier).await
}

pub async fn forget_crashes(
    ctx: &mut RepoContext<'_>,
    thread: IssueNumber,
    id: PastedIn,
) -> JobResult {
    let earlier = ctx.ledger.paste(thread, id).await?;
    ctx.ledger
        .forget_paste(thread, id, &ctx.settings.rules)
        .await?;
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
