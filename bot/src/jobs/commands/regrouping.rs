//! The commands that say which crashes are one bug, and which issue is theirs.

use alibi_signatures::{FingerprintId, SignatureId};

use super::{Answer, Request, Stop, found, named, only_signature_on, signatures_on};
use crate::jobs::context::{JobResult, RepoContext};
use crate::jobs::shared::{announce, crashes_on, note_split, tracking};
use crate::messages;
use crate::model::{
    Issue, IssueKind, IssueNumber, MergeTarget, Refusal, Signature, SignatureChange, Tracker,
};
use crate::rules;

pub async fn merge(
    ctx: &mut RepoContext<'_>,
    request: &Request<'_>,
    mut merged: Signature,
    target: MergeTarget,
) -> Answer {
    let mut kept = match target {
        MergeTarget::Signature(id) => named(ctx, id).await?,
        MergeTarget::Issue(number) => match only_signature_on(ctx, number).await? {
            Some(kept) => kept,
            None => {
                let spare = ctx.ledger.issue_of(&merged).await?;
                link(ctx, request, merged, Tracker::Here(number)).await?;
                tracking::close_if_spare(ctx, spare, Tracker::Here(number)).await?;
                return Ok(None);
            }
        },
    };
    if kept.id == merged.id {
        return Err(Refusal::AlreadyOne.into());
    }
    declare(ctx, request, &mut merged).await?;
    declare(ctx, request, &mut kept).await?;
    tracking::merge(ctx, merged, kept, Some(request.by)).await?;
    Ok(None)
}

/// The first may only be linked, if the target is an issue without a signature. The rest then merge into it.
pub async fn merge_all(
    ctx: &mut RepoContext<'_>,
    request: &Request<'_>,
    target: MergeTarget,
) -> Answer {
    let kept = match target {
        MergeTarget::Signature(id) => Some(named(ctx, id).await?),
        MergeTarget::Issue(number) => only_signature_on(ctx, number).await?,
    };
    let mut all = signatures_on(ctx, request.thread.number).await?;
    all.retain(|it| rules::is_left(it, ctx.now));
    let refusal = match all.is_empty() {
        true => Refusal::NoSignatureHere,
        false => Refusal::AlreadyOne,
    };
    all.retain(|it| kept.as_ref().is_none_or(|kept| kept.id != it.id));
    if all.is_empty() {
        return Err(refusal.into());
    }
    for signature in all {
        // An earlier merge may have moved it.
        let signature = named(ctx, signature.id).await?;
        merge(ctx, request, signature, target).await?;
    }
    Ok(None)
}

pub async fn link(
    ctx: &mut RepoContext<'_>,
    request: &Request<'_>,
    mut signature: Signature,
    tracker: Tracker,
) -> Answer {
    let tracker = match tracker {
        Tracker::Elsewhere { repo, number } if repo.eq_ignore_ascii_case(&ctx.repo.full_name) => {
            Tracker::Here(number)
        }
        tracker => tracker,
    };
    let issue = match &tracker {
        Tracker::Here(number) => Some(existing_issue(ctx, *number).await?),
        Tracker::Elsewhere { .. } => None,
    };
    declare(ctx, request, &mut signature).await?;
    if let Some(issue) = issue.as_ref().filter(|it| it.kind != IssueKind::Overflow) {
        let others = rules::leads(ctx.ledger.tracked_by(issue).await?).into_iter();
        for mut other in others.filter(|other| other.id != signature.id) {
            declare(ctx, request, &mut other).await?;
            announce(ctx, &other).await?;
        }
    }
    signature.linked_by = Some(request.by.to_owned());
    signature.note(
        ctx.now,
        Some(request.by),
        SignatureChange::Linked(tracker.clone()),
    );
    // It may be private, or it may be a typo, for which no issue should close.
    if let Tracker::Elsewhere { repo, number } = &tracker
        && ctx
            .if_available(ctx.github.issue_in(repo, *number).await)?
            .is_none()
    {
        let reply = messages::linked_unseen(&tracker, signature.issue());
        tracking::set_tracker(ctx, &mut signature, Some(tracker)).await?;
        return Ok(Some(reply));
    }
    tracking::link(ctx, &mut signature, issue, tracker).await?;
    Ok(None)
}

/// Notes the signature's crashes that the maintainer had in view: its lead, and those of the pull
/// request that the command is on. Others may have joined it on a mere likeness.
async fn declare(
    ctx: &RepoContext<'_>,
    request: &Request<'_>,
    signature: &mut Signature,
) -> JobResult {
    signature.declared.insert(signature.lead);
    if let Some(pull) = ctx.ledger.pull(request.thread.number).await? {
        let groups = crashes_on(ctx, &pull).await?.groups;
        let own = groups.iter().filter(|it| it.signature.id == signature.id);
        let shown: Vec<_> = own
            .flat_map(|it| &it.hits)
            .map(|hit| hit.crash.fingerprint)
            .collect();
        signature.declared.extend(shown);
    }
    Ok(())
}

async fn existing_issue(ctx: &RepoContext<'_>, number: IssueNumber) -> Result<Issue, Stop> {
    let shown = found(ctx.github.issue(number).await, Refusal::NoSuchIssue(number))?;
    if shown.is_pull_request() {
        return Err(Refusal::NoSuchIssue(number).into());
    }
    let stored = ctx.ledger.issue(number).await?;
    Ok(stored.unwrap_or_else(|| Issue::of(&shown, IssueKind::Adopted)))
}

pub async fn split_signature(
    ctx: &mut RepoContext<'_>,
    request: &Request<'_>,
    id: SignatureId,
) -> Answer {
    let signature = named(ctx, id).await?;
    if let Some((merged, holder)) = tracking::restorable(ctx, id).await? {
        tracking::restore(ctx, merged, holder, Some(request.by)).await?;
        return Ok(None);
    }
    let members = tracking::incident_of(ctx, &signature).await?;
    if members.len() == 1 || signature.id != id {
        return Err(Refusal::NotMerged(id).into());
    }
    note_split(ctx, &signature, &members).await?;
    tracking::leave_incident(ctx, signature, members, request.by).await?;
    Ok(None)
}

pub async fn split_fingerprint(
    ctx: &mut RepoContext<'_>,
    request: &Request<'_>,
    id: FingerprintId,
) -> Answer {
    let stored = ctx
        .ledger
        .fingerprint(id)
        .await?
        .ok_or(Refusal::NoSuchFingerprint(id))?;
    let mut holder = named(ctx, stored.signature).await?;
    if holder.fingerprints.len() == 1 {
        return Err(Refusal::OnlyFingerprint.into());
    }
    let mut taken = ctx
        .ledger
        .take_out(id, stored, &mut holder, ctx.now)
        .await?;
    note_split(ctx, &taken, std::slice::from_ref(&holder)).await?;
    taken.note(
        ctx.now,
        Some(request.by),
        SignatureChange::SplitFrom(holder.id),
    );
    holder.note(
        ctx.now,
        Some(request.by),
        SignatureChange::FingerprintSplitOff {
            fingerprint: id,
            into: taken.id,
        },
    );
    announce(ctx, &taken).await?;
    announce(ctx, &holder).await?;
    Ok(Some(messages::taken_out(taken.id)))
}
