//! Learns from a repository's own crashes which of its functions are helpers.

use std::collections::{BTreeMap, BTreeSet};

use super::Candidate;
use crate::{
    Fingerprint, Kind,
    fingerprint::{Basis, Call, Calls, Helper},
};

/// A function that tops the stacks of so many bugs, each with another caller, is a helper.
const MANY_CALLERS: usize = 3;

impl Fingerprint {
    /// Passes the blame over the functions that the [nominated](crate::nominate) fingerprints show
    /// to be helpers. Its id stays. Call it before storing a fingerprint, so that the lesson is kept.
    pub fn learn_helpers(&mut self, candidates: &[Candidate]) {
        let is_cycle = self.kind() == Kind::StackOverflow;
        let (Basis::Calls(calls), false) = (&mut self.basis, is_cycle) else {
            return;
        };
        for path in [&mut calls.functions, &mut calls.site, &mut calls.origin] {
            for depth in 0..path.len() {
                if path[depth].passes_blame() {
                    continue;
                }
                if !is_helper(&path[depth], path.get(depth + 1), candidates) {
                    break;
                }
                path[depth].helper = Some(Helper::Learnt);
            }
        }
        if let Some(culprit) = calls.culprit() {
            self.culprit = Some(culprit.to_owned());
        }
    }
}

fn is_helper(function: &Call, caller: Option<&Call>, candidates: &[Candidate]) -> bool {
    let mut caller_of = BTreeMap::new();
    for candidate in candidates {
        let Basis::Calls(calls) = &candidate.fingerprint.basis else {
            continue;
        };
        for (call, caller) in tops(calls).filter(|(call, _)| call.is(function)) {
            if call.helper == Some(Helper::Learnt) {
                return true;
            }
            if let Some(caller) = caller {
                caller_of.entry(candidate.signature).or_insert(caller);
            }
        }
    }
    let callers = (caller_of.into_values().chain(caller)).filter(|call| call.is_telling());
    BTreeSet::from_iter(callers.map(|call| call.split().1)).len() >= MANY_CALLERS
}

/// The functions with none but helpers above them, each with its caller.
fn tops(calls: &Calls) -> impl Iterator<Item = (&Call, Option<&Call>)> {
    calls.paths().into_iter().flat_map(|path| {
        let helpers = path.iter().take_while(|call| call.passes_blame()).count();
        let top = path.iter().enumerate().take(helpers + 1);
        top.map(|(depth, call)| (call, path.get(depth + 1)))
    })
}
