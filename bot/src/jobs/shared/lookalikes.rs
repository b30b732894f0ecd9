//! Finds the other signatures that a pull request's crash resembles. They are a hint, never an excuse.

use alibi_signatures::{Fingerprint, SignatureId};

use super::with_commit_graph;
use super::witnesses::witness_candidates;
use crate::jobs::context::{JobResult, RepoContext};
use crate::model::{Fixes, Signature, Task, VerdictKind};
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
        if other.id == signature.id || other.is_ignored(ctx.now) {
            continue;
        }
        let seen = witness_candidates(ctx, &other).await?;
        let issue = ctx.ledger.issue_of(&other).await?;
        let fixes = issue.and_then(|issue| Fixes::of(&other, &issue));
        let witness = with_commit_graph(ctx, |graph| {
            let witness = seen.witness(ours, graph, ctx.now)?;
            let witness = witness.filter(|it| it.outcome != Err(Mismatch::Unlike));
            match &fixes {
                Some(fixes) if witness.is_some() => {
                    let ancestry = fixes.ancestry_of_hits(graph, ours.hits, &ours.pull.base)?;
                    Ok(witness.filter(|_| ancestry != Ancestry::Has))
                }
                _ => Ok(witness),
            }
        });
        if let Some(witness) = witness.await? {
            return Ok(Some((other.id, witness)));
        }
    }
    Ok(None)
}

/// Has the pull requests judged again whose `new` crash resembles one that a trunk now has.
pub async fn republish_lookalikes(ctx: &mut RepoContext<'_>, on_trunk: &Fingerprint) -> JobResult {
    for ((id, number), posted) in ctx.ledger.all_posted_verdicts().await? {
        if posted.verdict == Some(VerdictKind::New)
            && let Some(signature) = ctx.ledger.signature(id).await?
            && let Some(lead) = ctx.ledger.fingerprint(signature.lead).await?
            && rules::resembles(&lead.fingerprint, on_trunk)
        {
            ctx.enqueue(Task::PublishPull(number));
        }
    }
    Ok(())
}
