//! What an overflow issue lists, and in which order.

use alibi_signatures::{Crash, Evidence};
use jiff::Timestamp;

use crate::model::{Issue, Signature};
use crate::rules::Part;

/// Whether a listed signature still needs a look there, unless it has fallen silent.
pub fn is_left(signature: &Signature, now: Timestamp) -> bool {
    signature.recovery.is_none() && !signature.is_ignored(now) && !signature.is_hidden()
}

/// Whether the overflow issue closes with these signatures `left`. Not once a person has reopened it.
pub fn closes_overflow(issue: &Issue, left: &[Signature]) -> bool {
    left.is_empty() && issue.open_since == issue.created_at
}

/// The lowest is the likeliest to show the cause of a flood: a bad write, then a stack that shows
/// the fault, then one that shows who noticed, then less.
pub fn telling_rank(crash: &Crash, evidence: Evidence) -> impl Ord + use<> {
    let part = Part::of(crash);
    (
        evidence,
        part != Some(Part::Cause),
        part == Some(Part::Bystander),
    )
}
