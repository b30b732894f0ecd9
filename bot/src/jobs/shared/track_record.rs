//! Notes merges and splits of signatures on the verdicts that they concern.

use alibi_signatures::FingerprintId;

use crate::jobs::context::{JobResult, RepoContext};
use crate::model::{Signature, Task, VerdictsOf};

/// Takes the two signatures as they are before the merge.
pub async fn note_merge(
    ctx: &mut RepoContext<'_>,
    one: &Signature,
    other: &Signature,
) -> JobResult {
    for (own, other) in [(one, other), (other, one)] {
        for mut recorded in ctx.ledger.verdicts_on_crashes(&own.fingerprints).await? {
            recorded.note_merge(other);
            ctx.ledger.save_verdict(recorded).await?;
        }
    }
    ctx.enqueue(Task::FindOutcomes(VerdictsOf::Signature(one.id)));
    Ok(())
}

/// Takes the signatures as they are after the split.
pub async fn note_split(
    ctx: &mut RepoContext<'_>,
    leaving: &Signature,
    staying: &[Signature],
) -> JobResult {
    let others = || staying.iter().filter(|it| it.id != leaving.id);
    let stayed: Vec<FingerprintId> = others().flat_map(|it| it.fingerprints.clone()).collect();
    let all = [&leaving.fingerprints[..], &stayed].concat();
    for mut recorded in ctx.ledger.verdicts_on_crashes(&all).await? {
        recorded.note_split(&leaving.fingerprints, &stayed);
        if leaving.linked_by.is_none() && others().any(|it| it.linked_by.is_some()) {
            recorded.note_unlinked(&leaving.fingerprints);
        }
        ctx.ledger.save_verdict(recorded).await?;
    }
    for signature in others().chain([leaving]) {
        ctx.enqueue(Task::FindOutcomes(VerdictsOf::Signature(signature.id)));
    }
    Ok(())
}
