//! Finds the other signatures that a pull request's crash resembles. They are a hint, never an excuse.

use alibi_signatures::{Crash, Fingerprint, SignatureId};

use super::tracking::incidents_like;
use super::with_commit_graph;
use super::witnesses::witness_candidates;
use crate::jobs::context::{JobResult, RepoContext};
use crate::model::{Signature, Task, VerdictKind};
use crate::rules;
use crate::rules::{Ancestry, Comparison, Mismatch, PullCrash};

/// How many of a trunk's crashes are followed up, beside the signatures that are near.
const MOST_FOLLOWED: usize = 8;

/// The first such signature with a witness: among those that are near, then those of the base.
pub(super) async fn witnessed_lookalike(
    ctx: &RepoContext<'_>,
    signature: &Signature,
    ours: PullCrash<'_>,
) -> JobResult<Option<(SignatureId, Comparison)>> {
    let mut ids: Vec<_> = signature.near.keys().copied().collect();
    let on_base = ctx.ledger.trunk_crashes(&ours.pull.base).await?;
    for id in rules::most_alike(&ours.crash.fingerprint, on_base).take(MOST_FOLLOWED) {
        ids.extend(ctx.ledger.fingerprint(id).await?.map(|it| it.signature));
    }
    for other in ctx.ledger.signatures(&ids).await? {
        if other.id != signature.id
            && let Some(witness) = witness_of(ctx, &other, ours).await?
            && witness.outcome != Err(Mismatch::Unlike)
        {
            return Ok(Some((other.id, witness)));
        }
    }
    Ok(None)
}

/// A witnessed bystander of an incident on the base. Its damage can show in any other test too.
pub(super) async fn witnessed_incident(
    ctx: &RepoContext<'_>,
    signature: &Signature,
    ours: PullCrash<'_>,
) -> JobResult<Option<(SignatureId, Comparison)>> {
    for other in incidents_like(ctx, signature, &ours.pull.base).await? {
        if let Some(Comparison { witness, .. }) = witness_of(ctx, &other, ours).await? {
            let outcome = Err(Mismatch::SameDamage);
            return Ok(Some((other.id, Comparison { witness, outcome })));
        }
    }
    Ok(None)
}

/// Another signature's best witness, unless the pull request has its fix.
async fn witness_of(
    ctx: &RepoContext<'_>,
    other: &Signature,
    ours: PullCrash<'_>,
) -> JobResult<Option<Comparison>> {
    if other.is_ignored(ctx.now) {
        return Ok(None);
    }
    let seen = witness_candidates(ctx, other).await?;
    let fixes = ctx.ledger.fixes_of(other).await?;
    with_commit_graph(ctx, |graph| {
        match (seen.witness(ours, graph, ctx.now)?, &fixes) {
            (Some(witness), Some(fixes)) => {
                let ancestry = fixes.ancestry_of_hits(graph, ours.hits, &ours.pull.base)?;
                Ok((ancestry != Ancestry::Has).then_some(witness))
            }
            (witness, _) => Ok(witness),
        }
    })
    .await
}

/// Has the pull requests judged again whose `new` crash may now have a lookalike.
pub async fn republish_new(
    ctx: &mut RepoContext<'_>,
    is_alike: impl Fn(&Fingerprint, &Crash) -> bool,
) -> JobResult {
    for ((id, number), posted) in ctx.ledger.all_posted_verdicts().await? {
        if posted.verdict == Some(VerdictKind::New)
            && let Some(signature) = ctx.ledger.signature(id).await?
            && let Some(lead) = ctx.ledger.fingerprint(signature.lead).await?
            && let Some(finding) = ctx.ledger.first_crash(signature.lead).await?
            && is_alike(&lead.fingerprint, &finding.crash)
        {
            ctx.enqueue(Task::PublishPull(number));
        }
    }
    Ok(())
}
