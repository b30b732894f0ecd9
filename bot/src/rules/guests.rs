//! Which crashes without a stack are listed in another crash's issue, as guests. One bug shows
//! differently in each such log, and an issue for each would be noise. Verdicts stay their own.

use alibi_signatures::{Evidence, Fingerprint, Kind};

use crate::model::{Issue, IssueKind, Sha, Signature, TrunkCrash};
use crate::rules::resembles;

/// Beyond so many signatures, an issue takes no guest.
const MOST_SIGNATURES: usize = 20;

/// Why two crashes may be one bug, the better reason first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kinship {
    SameCommit,
    Likeness,
}

/// For a crash on a trunk at `commit`, and another that the trunk has shown.
pub fn kinship(crash: &Fingerprint, commit: &Sha, other: &TrunkCrash) -> Option<Kinship> {
    let theirs = &other.fingerprint;
    // A bare signal can be any bug's, and a damaged heap shows only who noticed.
    let is_like = match crash.kind() {
        Kind::DoubleFree | Kind::InvalidFree => resembles(crash, theirs),
        _ => crash.culprit().is_some() && crash.culprit() == theirs.culprit(),
    };
    match crash.evidence() == Evidence::Stack || crash.kind() != theirs.kind() {
        true => None,
        false if other.commit == *commit => Some(Kinship::SameCommit),
        false => is_like.then_some(Kinship::Likeness),
    }
}

/// The issue that takes the guest, among those of its `kin`. A likeness must point to just one.
pub fn host(mut kin: Vec<(Kinship, Signature, Issue)>) -> Option<Issue> {
    kin.retain(|(_, signature, issue)| {
        let has_room = issue.signatures.len() < MOST_SIGNATURES;
        !signature.is_guest && issue.kind == IssueKind::Own && issue.is_open() && has_room
    });
    kin.sort_by_key(|(kinship, _, issue)| (*kinship, issue.number));
    let (kinship, _, first) = kin.first()?;
    let is_only = kin.iter().all(|(.., issue)| issue.number == first.number);
    (*kinship == Kinship::SameCommit || is_only).then(|| first.clone())
}

#[cfg(test)]
mod tests {
    use super::Kinship::{Likeness, SameCommit};
    use super::*;
    use crate::rules::examples::{WITH_STACK, fingerprint, issue, now, sha, signature};

    /// For two crashes in other tests, on one commit and then on two.
    fn kinships(ours: &str, theirs: &str) -> [Option<Kinship>; 2] {
        let in_test = |test, words| fingerprint(&format!("[ RUN      ] {test}\n{words}\n"));
        let other = TrunkCrash {
            fingerprint: in_test("Till.Opens", theirs),
            commit: sha(1),
            recorded_at: now(),
        };
        [1, 2].map(|commit| kinship(&in_test("Cart.Empties", ours), &sha(commit), &other))
    }

    #[test]
    fn only_a_crash_without_a_stack_that_dies_the_same_way_is_kin() {
        let (bad_free, signal) = (
            "free(): invalid pointer",
            "Segmentation fault (core dumped)",
        );
        assert_eq!(
            kinships(bad_free, bad_free),
            [Some(SameCommit), Some(Likeness)]
        );
        assert_eq!(kinships(signal, signal), [Some(SameCommit), None]);
        assert_eq!(kinships(signal, bad_free), [None, None]);
        assert_eq!(kinships(WITH_STACK, WITH_STACK), [None, None]);
    }

    #[test]
    fn a_host_is_an_issue_of_alibis_own_that_no_other_rivals() {
        let host_among = |kin: &[(Kinship, u64, IssueKind)]| {
            let kin = (kin.iter())
                .map(|&(kinship, number, kind)| (kinship, signature(1), issue(number, kind)));
            host(kin.collect()).map(|it| it.number.0)
        };
        let own = IssueKind::Own;
        assert_eq!(host_among(&[(Likeness, 7, own)]), Some(7));
        assert_eq!(host_among(&[(Likeness, 7, IssueKind::Adopted)]), None);
        assert_eq!(host_among(&[(Likeness, 7, own), (Likeness, 8, own)]), None);
        assert_eq!(
            host_among(&[(Likeness, 7, own), (SameCommit, 8, own)]),
            Some(8)
        );
    }
}
