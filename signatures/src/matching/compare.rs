//! Compares two fingerprints by rules that can be shown to a maintainer.

use super::{
    kinds::{die_alike, may_be_one_bug},
    offsets::have_one_shape,
    reasons::{JoinReason, NearReason, Relation},
    stacks::{Stacks, compare_stacks},
};
use crate::{
    Evidence, Fingerprint, Kind,
    crash::{differ, is_same_name},
    fingerprint::Basis,
    test_names,
};

/// How far edits may have moved a check that nothing else identifies.
const MAX_MOVED_LINES: u32 = 100;

pub fn compare(a: &Fingerprint, b: &Fingerprint) -> Relation {
    if a.id() == b.id() {
        return Relation::Same(JoinReason::Equal);
    }
    let by_frames = match (&a.basis, &b.basis) {
        (Basis::Message { .. }, _) | (_, Basis::Message { .. }) => Some(Relation::Unrelated),
        (Basis::Calls(ours), Basis::Calls(theirs)) => {
            let stacks = |crash, calls| Stacks { crash, calls };
            compare_stacks(stacks(a, ours), stacks(b, theirs))
        }
        (Basis::Offsets(ours), Basis::Offsets(theirs)) => {
            have_one_shape(ours, theirs).then(|| alike(a, b, JoinReason::Shape))
        }
        (Basis::Script(ours), Basis::Script(theirs)) => {
            are_one_script(ours, theirs).then(|| alike(a, b, JoinReason::Stack))
        }
        _ => compare_places(a, b),
    };
    by_frames.unwrap_or_else(|| compare_tests(a, b))
}

/// Whether two scripts stand in one call, though a compiler may have inlined one of its callers.
fn are_one_script(a: &[String], b: &[String]) -> bool {
    let lacks_one = |short: &[String], long: &[String]| {
        let same = short.iter().zip(long).take_while(|(a, b)| a == b).count();
        let mut rest = short[same..].iter().zip(long.iter().skip(same + 1));
        same > 0 && same + 1 < short.len().min(long.len()) && rest.all(|(a, b)| a == b)
    };
    a == b || lacks_one(a, b) || lacks_one(b, a)
}

/// For a failed check of which at least one log shows no stack.
fn compare_places(a: &Fingerprint, b: &Fingerprint) -> Option<Relation> {
    let names_place = a.basis == Basis::Place || b.basis == Basis::Place;
    if !names_place || !fail_alike(a, b) {
        return None;
    }
    // Lines move, but a file may also have one condition twice, and many sums that overflow.
    let distance = (a.line.zip(b.line)).map(|(a, b)| a.abs_diff(b));
    let is_one_place = match (a.kind(), a.culprit().zip(b.culprit())) {
        (Kind::Assertion, Some((ours, theirs))) => is_same_name(ours, theirs),
        (Kind::Assertion, None) => distance.is_none_or(|lines| lines < MAX_MOVED_LINES),
        _ => distance == Some(0),
    };
    let are_in_other_tests = a.test().is_some() && b.test().is_some() && !share_test(a, b);
    Some(match (is_one_place, a.basis == b.basis) {
        // A null pointer is what a caller passed, and each test may have another caller.
        _ if a.is_null_pointer() && are_in_other_tests => Relation::Near(NearReason::OtherTest),
        (true, true) => Relation::Same(JoinReason::Place),
        (true, false) if share_case(a, b) => Relation::Same(JoinReason::FunctionAndTest),
        (true, false) => Relation::Same(JoinReason::Check),
        (false, _) if have_other_functions(a, b) => Relation::Different,
        (false, _) if share_case(a, b) => Relation::Same(JoinReason::Test),
        (false, _) => Relation::Near(NearReason::OtherLine),
    })
}

fn compare_tests(a: &Fingerprint, b: &Fingerprint) -> Relation {
    // A program that dies the same way again is one issue, though no evidence of one bug.
    let are_both_bare = a.evidence() != Evidence::Stack && b.evidence() != Evidence::Stack;
    let are_other_checks = differ(&a.file, &b.file)
        || have_other_functions(a, b)
        || a.kind() == b.kind() && (differ(&a.subject, &b.subject) || differ(&a.reason, &b.reason));
    // A Python stack shows neither a test's class nor its folder, so two tests may share a name.
    let is_in_python = |crash: &Fingerprint| {
        crash.basis == Basis::Test && crash.test().is_some_and(|test| test.contains(".py::"))
    };
    let are_other_scripts =
        is_in_python(a) && is_in_python(b) && differ(&a.culprit(), &b.culprit());
    match share_case(a, b) || are_both_bare && share_test(a, b) {
        false => Relation::Unrelated,
        true if are_other_scripts => Relation::Near(NearReason::OtherScript),
        true if are_other_checks => Relation::Different,
        true if differ(&a.library, &b.library) => Relation::Near(NearReason::OtherModule),
        true if die_alike(a, b) => Relation::Same(JoinReason::Test),
        true if may_be_one_bug(a, b) => Relation::Near(NearReason::OtherKindInTest),
        true => Relation::Unrelated,
    }
}

/// Whether two failed checks without stacks say that they are in different functions.
fn have_other_functions(a: &Fingerprint, b: &Fingerprint) -> bool {
    let function = |it: &'_ Fingerprint| {
        let is_bare_check = it.file.is_some() && !matches!(it.basis, Basis::Calls(_));
        it.culprit.clone().filter(|_| is_bare_check)
    };
    (function(a).zip(function(b))).is_some_and(|(a, b)| !is_same_name(&a, &b))
}

fn alike(a: &Fingerprint, b: &Fingerprint, join_reason: JoinReason) -> Relation {
    if differ(&a.subject, &b.subject) {
        Relation::Near(NearReason::OtherSubject)
    } else if die_alike(a, b) {
        Relation::Same(join_reason)
    } else {
        Relation::Near(NearReason::OtherKind)
    }
}

/// Whether both fail one condition in one file, or throw one exception.
pub fn fail_alike(a: &Fingerprint, b: &Fingerprint) -> bool {
    let has_one_reason = a.kind() != Kind::UncaughtException || a.reason == b.reason;
    a.subject.is_some()
        && a.kind() != Kind::DataRace
        && (a.kind(), &a.subject, &a.file) == (b.kind(), &b.subject, &b.file)
        && has_one_reason
}

/// Whether both are in one test, and that is a single case.
pub fn share_case(a: &Fingerprint, b: &Fingerprint) -> bool {
    a.case().is_some() && b.case().is_some() && share_test(a, b)
}

fn share_test(a: &Fingerprint, b: &Fingerprint) -> bool {
    // nextest's `shop::smoke` is cargo's `smoke`.
    let scopes = a.scope.as_deref().zip(b.scope.as_deref());
    scopes.is_none_or(|(a, b)| is_same_name(a, b))
        && (a.test().zip(b.test())).is_some_and(|(a, b)| test_names::same(a, b))
}
