//! Decides which signature a fingerprint belongs to.

mod agreement;
mod catalog;
mod compare;
mod kinds;
mod learning;
mod offsets;
mod paths;
mod reasons;
mod recurrence;
mod stacks;

use std::{cmp::Reverse, collections::BTreeMap};

pub use self::{
    agreement::{Agreement, Grade, agree},
    catalog::{Catalog, Filed},
};
use self::{
    compare::{compare, share_case},
    reasons::{JoinReason, NearReason, Relation},
};
use crate::{Evidence, Fingerprint, FingerprintId, SignatureId};

/// How many ids to read from the index for each key.
pub const POSTINGS_PER_KEY: usize = 32;
const MAX_NOMINEES: usize = 64;
/// A full list is a common function, or one bug that many tests meet. A few of its ids tell which.
const NOMINEES_PER_CROWDED_KEY: usize = 4;
const MAX_NEAR: usize = 3;

/// A stored fingerprint that a new one is compared with.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Candidate {
    /// The signature that it belongs to.
    pub signature: SignatureId,
    /// The fingerprint itself.
    pub fingerprint: Fingerprint,
    /// Whether it is the first fingerprint of that signature.
    pub founder: bool,
}

/// How a fingerprint relates to the stored ones.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Match {
    /// The signature that it belongs to. Without one, it starts its own.
    pub join: Option<Join>,
    /// Other signatures that it resembles, closest first.
    pub near: Vec<Near>,
    /// The crash rests on a test that has met several bugs, so this sighting identifies none.
    pub ambiguous: bool,
}

/// The same bug.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Join {
    /// The bug.
    pub signature: SignatureId,
    /// The stored fingerprint that matched.
    pub via: FingerprintId,
    /// Why, in a sentence that holds no text from a log.
    pub reason: String,
}

/// Perhaps the same bug; a person should decide.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Near {
    /// The bug.
    pub signature: SignatureId,
    /// Why, in a sentence that holds no text from a log.
    pub reason: String,
}

/// Picks at most 64 fingerprints worth loading, given the ids that the index lists under each of
/// [`Fingerprint::keys`], in that order.
pub fn nominate(postings: &[Vec<FingerprintId>]) -> Vec<FingerprintId> {
    let mut lists_of: BTreeMap<FingerprintId, usize> = BTreeMap::new();
    for id in postings.iter().flatten() {
        *lists_of.entry(*id).or_default() += 1;
    }
    let (mut nominees, mut has_met_a_crowd) = (Vec::new(), false);
    for list in postings {
        let is_crowded = list.len() >= POSTINGS_PER_KEY;
        // After the most telling crowd, being in one more is no reason to be loaded.
        let lists_needed = if is_crowded && has_met_a_crowd { 2 } else { 1 };
        has_met_a_crowd |= is_crowded;
        let mut ids: Vec<FingerprintId> = list
            .iter()
            .copied()
            .filter(|id| lists_of[id] >= lists_needed && !nominees.contains(id))
            .collect();
        ids.sort_by_key(|id| Reverse(lists_of.get(id)));
        ids.truncate(if is_crowded {
            NOMINEES_PER_CROWDED_KEY
        } else {
            POSTINGS_PER_KEY
        });
        nominees.extend(ids);
    }
    nominees.truncate(MAX_NOMINEES);
    nominees
}

/// Compares a fingerprint with the nominated ones. An equal one among them is always the join.
pub fn find_match(fingerprint: &Fingerprint, candidates: &[Candidate]) -> Match {
    let mut fingerprint = fingerprint.clone();
    fingerprint.learn_helpers(candidates);
    let mut fits = fits(&fingerprint, candidates);
    // Any bug at all may end in a bare signal.
    let is_met = |fit: &&SignatureFit| match fingerprint.kind().is_diagnosis() {
        true => fit.has_stack_in_test,
        false => fit.shares_test,
    };
    let ambiguous =
        fingerprint.evidence() == Evidence::Test && fits.iter().filter(is_met).count() > 1;

    let rank_of = |place: usize| fits.get(place).and_then(SignatureFit::rank);
    let join = match rank_of(0) {
        Some((JoinReason::Equal, _)) => Some(JoinReason::Equal),
        // Two signatures that fit equally well were kept apart for a reason.
        best if ambiguous || best == rank_of(1) => None,
        best => best.map(|(join_reason, _)| join_reason),
    };
    let join = join.map(|join_reason| {
        let SignatureFit { best, .. } = fits.remove(0);
        Join {
            signature: best.signature,
            via: best.fingerprint.id(),
            reason: join_reason.to_string(),
        }
    });
    Match {
        join,
        near: fits
            .iter()
            .filter_map(SignatureFit::near)
            .take(MAX_NEAR)
            .collect(),
        ambiguous,
    }
}

/// How a fingerprint relates to one signature.
struct SignatureFit<'a> {
    best: &'a Candidate,
    relation: Relation,
    /// The reason that it takes to outweigh the members that speak against this crash.
    needed: JoinReason,
    shares_test: bool,
    has_stack_in_test: bool,
}

impl SignatureFit<'_> {
    fn join_reason(&self) -> Option<JoinReason> {
        match self.relation {
            Relation::Same(join_reason) if join_reason >= self.needed => Some(join_reason),
            _ => None,
        }
    }

    fn rank(&self) -> Option<(JoinReason, bool)> {
        Some((self.join_reason()?, self.shares_test))
    }

    fn near(&self) -> Option<Near> {
        let near_reason = match self.relation {
            Relation::Same(_) if self.join_reason().is_some() => NearReason::SeveralFit,
            Relation::Same(_) => NearReason::Contradicted,
            Relation::Near(near_reason) => near_reason,
            Relation::Different | Relation::Unrelated => return None,
        };
        Some(Near {
            signature: self.best.signature,
            reason: near_reason.to_string(),
        })
    }
}

/// One fit for each signature among the candidates, best first.
fn fits<'a>(fingerprint: &Fingerprint, candidates: &'a [Candidate]) -> Vec<SignatureFit<'a>> {
    let mut fits: BTreeMap<SignatureId, SignatureFit> = BTreeMap::new();
    for candidate in candidates {
        let relation = match compare(fingerprint, &candidate.fingerprint) {
            // Step by step, inlining could lead from any function to any other.
            Relation::Same(JoinReason::Inlined) if !candidate.founder => {
                Relation::Near(NearReason::Inlined)
            }
            relation => relation,
        };
        let first = SignatureFit {
            best: candidate,
            relation,
            needed: JoinReason::Test,
            shares_test: false,
            has_stack_in_test: false,
        };
        let fit = fits.entry(candidate.signature).or_insert(first);
        if relation > fit.relation {
            (fit.best, fit.relation) = (candidate, relation);
        }
        fit.needed = fit.needed.max(relation.outweighed_by());
        fit.shares_test |= share_case(fingerprint, &candidate.fingerprint);
        fit.has_stack_in_test |= relation == Relation::Same(JoinReason::Test)
            && candidate.fingerprint.evidence() == Evidence::Stack;
    }
    let mut fits: Vec<SignatureFit> = fits.into_values().collect();
    fits.sort_by_key(|fit| Reverse((fit.rank(), fit.relation)));
    fits
}

#[cfg(test)]
mod tests;
