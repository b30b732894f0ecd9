//! The commands that change no signature: `explain` and `retry`.

use alibi_signatures::SignatureId;

use super::{Answer, Request};
use crate::jobs::context::{JobResult, RepoContext};
use crate::jobs::shared::{
    PullFacts, crash_view, crashes_on, latest_sightings, request_rerun, verdict_on,
};
use crate::messages;
use crate::messages::{CrashVerdict, Explanation, VerdictContext};
use crate::model::{Pull, Refusal, Requester, Signature, VerdictKind};
use crate::rules;
use crate::rules::CrashGroup;

pub async fn explain(ctx: &RepoContext<'_>, request: &Request<'_>, signature: Signature) -> Answer {
    // The reply is public, whoever asks.
    if signature.is_hidden() {
        return Ok(Some(messages::tracked_in_private(
            signature.id,
            &ctx.site(),
        )));
    }
    let mut near = signature.near.clone();
    for id in ctx
        .ledger
        .hidden_among(signature.near.keys().copied())
        .await?
    {
        near.remove(&id);
    }
    let seen = latest_sightings(ctx, &signature).await?;
    let mut fingerprints = Vec::new();
    for &id in &signature.fingerprints {
        fingerprints.extend(ctx.ledger.fingerprint(id).await?.map(|stored| (id, stored)));
    }
    let (site, pull) = (ctx.site(), ctx.ledger.pull(request.thread.number).await?);
    let mut for_pull = None;
    if let Some(pull) = &pull {
        let context = VerdictContext::new(&site, pull, &ctx.repo, &ctx.settings);
        let told = verdict_for(ctx, pull, &request.thread.body, signature.id).await?;
        for_pull = told.map(|told| (told, context));
    }
    let explanation = Explanation {
        view: crash_view(ctx, signature.lead).await?,
        for_pull,
        sightings: seen.sightings,
        fingerprints,
        near,
        signature,
    };
    Ok(Some(messages::explanation(&explanation, &site)))
}

/// Nothing unless a crash of the signature stands on the pull request.
async fn verdict_for(
    ctx: &RepoContext<'_>,
    pull: &Pull,
    description: &str,
    id: SignatureId,
) -> JobResult<Option<CrashVerdict>> {
    let crashes = crashes_on(ctx, pull).await?;
    let Some(group) = crashes.groups.iter().find(|it| it.signature.id == id) else {
        return Ok(None);
    };
    let mut facts = PullFacts::of(ctx, pull, description, &crashes).await?;
    verdict_on(ctx, &mut facts, group).await.map(Some)
}

pub async fn retry(ctx: &mut RepoContext<'_>, request: &Request<'_>) -> Answer {
    let pull = ctx.ledger.pull(request.thread.number).await?;
    let pull = pull
        .filter(|pull| pull.open)
        .ok_or(Refusal::NotAnOpenPull)?;
    let crashes = crashes_on(ctx, &pull).await?;
    let mut known = Vec::new();
    for CrashGroup { signature, .. } in &crashes.groups {
        let posted = ctx.ledger.posted_verdict(signature.id, pull.number).await?;
        if posted.is_some_and(|posted| posted.verdict == Some(VerdictKind::Known)) {
            known.push(signature.id);
        }
    }
    let jobs = rules::jobs_to_retry(&pull, &crashes, &known, request.by, request.role)?;
    request_rerun(ctx, &pull, &jobs, Requester::Command(request.comment));
    Ok(None)
}
