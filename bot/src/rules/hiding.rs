//! What follows from hiding a signature.

use alibi_signatures::SignatureId;
use jiff::Timestamp;

use crate::model::{Fix, Fixes, Sha, Signature, SignatureChange, days};

/// A time before every text that describes it. It is a power of two of days ago, so that the
/// signatures that are hidden together share a few searches.
pub fn described_since(signature: &Signature, now: Timestamp) -> Timestamp {
    let mut changes = signature.history.iter().map(|it| &it.change);
    // Under another id it may be of any age. An entry of format 1 does not say what it was.
    if changes.any(|it| {
        matches!(
            it,
            None | Some(SignatureChange::Absorbed(_) | SignatureChange::SplitFrom(_))
        )
    }) {
        return Timestamp::UNIX_EPOCH;
    }
    // The spare hours allow for GitHub's clock.
    let hours = now.duration_since(signature.created_at).as_hours().max(0) + 2;
    let whole_days = (hours.unsigned_abs().div_ceil(24)).next_power_of_two();
    now - days(whole_days.cast_signed())
}

/// Whether an issue that tracks these signatures has nothing to show, since all its leads are hidden.
pub fn is_about_hidden(tracked: &[Signature]) -> bool {
    let is_public_lead = |it: &Signature| it.leads_its_issue() && !it.is_hidden();
    tracked.iter().any(Signature::is_hidden) && !tracked.iter().any(is_public_lead)
}

/// The fix that `/alibi fixed-by` names for a hidden crash. It counts at once: there may be no issue
/// to close, and the crash would go on excusing code that has the fix.
pub fn fix_of_hidden(signature: &Signature, commit: &Sha, now: Timestamp) -> Option<Fixes> {
    signature.is_hidden().then(|| Fixes {
        closed_at: now,
        closing: Some(Fix::Commit(commit.clone())),
        named: signature.fixes.clone(),
        doubtful: Vec::new(),
    })
}

/// The signatures that have left this one since then. A text of that time shows them under its id.
pub fn split_off_since(signature: &Signature, since: Timestamp) -> Vec<SignatureId> {
    let later = signature.history.iter().filter(|it| it.at >= since);
    let left = later.filter_map(|it| match it.change {
        Some(
            SignatureChange::SplitOff(id) | SignatureChange::FingerprintSplitOff { into: id, .. },
        ) => Some(id),
        _ => None,
    });
    left.collect()
}
