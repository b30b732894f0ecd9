//! A signature's fixes and returns, as its history tells them.

use std::cmp::Reverse;

use jiff::Timestamp;

use crate::model::{Fixes, Signature, SignatureChange};

/// Its last few fixes, newest first. `present` is the one that stands, if any does.
pub fn own_fixes(signature: &Signature, present: Option<Fixes>) -> Vec<Fixes> {
    let past = Fixes::past(signature).into_iter();
    let past = past.filter(|it| !signature.disowned_fixes.contains(&it.closed_at));
    let mut all = Vec::from_iter(present.into_iter().chain(past));
    all.sort_by_key(|it| Reverse(it.closed_at));
    all.dedup_by_key(|it| it.closed_at);
    all
}

/// When it came back, unless it has been fixed again since. Takes its [`own_fixes`].
pub fn regressed_at(signature: &Signature, fixes: &[Fixes]) -> Option<Timestamp> {
    signature.returned_at.filter(|&at| {
        let last = fixes.first();
        last.is_some_and(|it| it.closed_at <= at)
    })
}

/// Its last return after a split, which may have taken away the fix or the crashes that made one.
pub fn own_return(signature: &Signature, fixes: &[Fixes]) -> Option<Timestamp> {
    let entries = signature.history.iter();
    let returns = entries.filter(|it| matches!(it.change, Some(SignatureChange::Returned(_))));
    returns
        .map(|it| it.at)
        .filter(|&at| Some(at) <= signature.totals.last_seen)
        .filter(|&at| fixes.iter().any(|it| it.closed_at <= at))
        .max()
}
