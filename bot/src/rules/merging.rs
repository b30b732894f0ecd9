//! What becomes of tracking issues when signatures are merged, and split again.

use alibi_signatures::Evidence;

use crate::model::{Issue, IssueKind, IssueState, Signature};

/// Whether the issue of the `merged` signature tracks the two from now on. The issue of the one that
/// is `kept` stays unless it is worth less.
pub fn takes_over(
    merged: (&Signature, Option<&Issue>),
    kept: (&Signature, Option<&Issue>),
) -> bool {
    let worth = |(signature, issue): (&Signature, Option<&Issue>)| match issue {
        None if signature.tracker.is_none() => 0,
        Some(issue) if is_stopgap(signature, issue) => 1,
        None | Some(_) => 2,
    };
    worth(merged) > worth(kept)
}

/// The fingerprint of a signature that ranks lowest is its lead. A trunk's comes first, so that an
/// issue does not show the stack of a change that was never merged.
pub fn lead_rank(is_on_trunk: bool, evidence: Evidence) -> impl Ord {
    (!is_on_trunk, evidence)
}

/// Whether an issue only holds a signature until it gets a better one.
pub fn is_stopgap(signature: &Signature, issue: &Issue) -> bool {
    !signature.leads_its_issue()
        || issue.kind == IssueKind::Overflow
        || issue.state == IssueState::Gone
}

/// The signature that an `original` issue is about, which its duplicates' signatures merge into.
pub fn sole_signature(original: &Issue, mut tracked: Vec<Signature>) -> Option<Signature> {
    let last = tracked.pop();
    last.filter(|_| tracked.is_empty() && original.kind != IssueKind::Overflow)
}

/// Whether a merge can be undone. The fingerprints of `merged`, or all the others of `holder`, may
/// have been split off one by one since.
pub fn can_restore(merged: &Signature, holder: &Signature) -> bool {
    let is_theirs = |fingerprint| merged.fingerprints.contains(fingerprint);
    holder.fingerprints.iter().any(is_theirs) && !holder.fingerprints.first().is_some_and(is_theirs)
}

/// Whether `holder` has the issue only because of the merge, and so gives it back at the split.
pub fn gives_issue_back(holder: &Signature, merged: &Signature, issue: &Issue) -> bool {
    issue.signatures.first() == Some(&merged.id)
        && issue.kind != IssueKind::Overflow
        && holder.tracker == merged.tracker
}

#[cfg(test)]
mod tests {
    use alibi_signatures::FingerprintId;

    use super::*;
    use crate::rules::examples::{issue, signature, tracked_in};

    #[test]
    fn the_better_issue_survives_a_merge_and_a_tie_goes_to_the_target() {
        let (own, overflow) = (issue(7, IssueKind::Own), issue(8, IssueKind::Overflow));
        let (tracked, listed, untracked) = (tracked_in(&own), tracked_in(&overflow), signature(2));
        let (own, overflow) = ((&tracked, Some(&own)), (&listed, Some(&overflow)));
        assert!(takes_over(own, overflow));
        assert!(takes_over(overflow, (&untracked, None)));
        assert!(!takes_over(overflow, own));
        assert!(!takes_over(own, own));
    }

    #[test]
    fn a_merge_is_undone_only_while_both_sides_have_a_fingerprint() {
        let can_restore_from = |ids: &[u64]| {
            let mut holder = signature(2);
            holder.fingerprints = ids.iter().map(|&id| FingerprintId(id)).collect();
            can_restore(&signature(1), &holder)
        };
        assert!(can_restore_from(&[2, 1]));
        assert!(!can_restore_from(&[2]));
        assert!(!can_restore_from(&[1]));
    }

    #[test]
    fn a_duplicate_merges_only_into_an_issue_about_one_bug() {
        let merges = |kind, count| {
            sole_signature(&issue(7, kind), (0..count).map(signature).collect()).is_some()
        };
        assert!(merges(IssueKind::Own, 1));
        assert!(!merges(IssueKind::Adopted, 2));
        assert!(!merges(IssueKind::Overflow, 1));
    }
}
