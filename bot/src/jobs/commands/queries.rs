//! The commands that change no signature: `explain` and `retry`.

use super::{Answer, Request};
use crate::jobs::context::RepoContext;
use crate::jobs::shared::{crash_view, crashes_on, request_rerun, witness_candidates};
use crate::messages;
use crate::messages::Explanation;
use crate::model::{Refusal, Requester, Signature, VerdictKind};
use crate::rules;
use crate::rules::CrashGroup;

pub async fn explain(ctx: &RepoContext<'_>, request: &Request<'_>, signature: Signature) -> Answer {
    let seen = witness_candidates(ctx, &signature).await?;
    let mut fingerprints = Vec::new();
    for &id in &signature.fingerprints {
        fingerprints.extend(ctx.ledger.fingerprint(id).await?.map(|stored| (id, stored)));
    }
    let pull = ctx.ledger.pull(request.thread.number).await?;
    let explanation = Explanation {
        view: crash_view(ctx, signature.lead).await?,
        for_pull: pull.map(|pull| seen.witness(&pull, ctx.now)),
        sightings: seen.sightings,
        fingerprints,
        signature,
    };
    Ok(Some(messages::explanation(&explanation, &ctx.site())))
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
