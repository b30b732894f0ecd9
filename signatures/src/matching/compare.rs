//! Compares two fingerprints by rules that can be shown to a maintainer.

use std::fmt;

use super::{
    kinds::{die_alike, may_be_one_bug},
    stacks::{compare_calls, have_one_shape, touch_one_block},
};
use crate::{
    Evidence, Fingerprint, Kind,
    fingerprint::{Basis, is_null_pointer, is_same_function},
    test_names,
};

/// How far edits may have moved a check that nothing else identifies.
const MAX_MOVED_LINES: u32 = 100;

/// How two fingerprints relate, from the furthest to the closest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Relation {
    /// Both show enough to tell that they are two bugs.
    Different,
    /// Nothing links them, and nothing rules a link out.
    Unrelated,
    Near(NearReason),
    Same(JoinReason),
}

/// Why two crashes are one bug, from the weakest to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum JoinReason {
    Test,
    Inlined,
    Shape,
    Function,
    InlinedInTest,
    Place,
    Class,
    Alone,
    Overrun,
    FunctionAndTest,
    Caller,
    Stack,
    Race,
    Site,
    Equal,
}

/// Why two crashes only resemble each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum NearReason {
    OtherKindInTest,
    OtherScript,
    OtherVictim,
    OtherLine,
    OtherTest,
    Inlined,
    UnknownCaller,
    OtherKind,
    OtherSubject,
    OtherSite,
    OtherCaller,
    Contradicted,
    SeveralFit,
}

impl Relation {
    /// The weakest reason for which another member may still speak for this member's signature.
    pub fn outweighed_by(self) -> JoinReason {
        use NearReason::*;
        match self {
            // Where a checker tells two sites apart, it is believed.
            Relation::Near(OtherSite) => JoinReason::Race,
            Relation::Different | Relation::Near(OtherVictim | OtherSubject | OtherScript) => {
                JoinReason::Overrun
            }
            Relation::Near(OtherCaller) => JoinReason::InlinedInTest,
            _ => JoinReason::Test,
        }
    }
}

pub fn compare(a: &Fingerprint, b: &Fingerprint) -> Relation {
    if a == b {
        return Relation::Same(JoinReason::Equal);
    }
    match (&a.basis, &b.basis) {
        (Basis::Message { .. }, _) | (_, Basis::Message { .. }) => Relation::Unrelated,
        (Basis::Calls(ours), Basis::Calls(theirs)) => compare_calls(a, ours, b, theirs),
        (Basis::Offsets(ours), Basis::Offsets(theirs)) if have_one_shape(ours, theirs) => {
            alike(a, b, JoinReason::Shape)
        }
        (Basis::Script(ours), Basis::Script(theirs)) if ours == theirs => {
            alike(a, b, JoinReason::Stack)
        }
        _ => compare_places(a, b).unwrap_or_else(|| compare_tests(a, b)),
    }
}

/// Whether two reports in one log are of one bug. There, a bare message repeats a fuller report.
pub fn is_repeat(a: &Fingerprint, b: &Fingerprint) -> bool {
    let is_bare = |fingerprint: &Fingerprint| fingerprint.evidence() == Evidence::Message;
    let is_placeless = |fingerprint: &Fingerprint| fingerprint.test().is_none();
    match (is_bare(a), is_bare(b)) {
        (true, true) => {
            a.kind() == b.kind() && !differ(&a.subject, &b.subject) && is_same_program(a, b)
        }
        (true, _) | (_, true) => {
            is_placeless(a)
                && is_placeless(b)
                && a.kind() == b.kind()
                && !differ(&a.subject, &b.subject)
        }
        _ if are_one_fault(a, b) || are_one_abort(a, b) => true,
        // Within one build, another line is another place.
        _ if differ(&a.line, &b.line) => false,
        _ => match compare(a, b) {
            Relation::Same(_) => true,
            // One bug may stop every test of a run at one line.
            Relation::Near(NearReason::OtherTest) => a.line == b.line,
            // Another rank's output may tear a frame out of a stack, or garble a type's name.
            Relation::Near(NearReason::Inlined) => {
                share_test(a, b) && a.file.is_none() && b.file.is_none()
            }
            Relation::Near(NearReason::OtherSubject) => {
                share_test(a, b) && a.kind() == Kind::UncaughtException
            }
            _ => false,
        },
    }
}

/// valgrind lets a program go on, and reports each use of one bad pointer.
fn are_one_fault(a: &Fingerprint, b: &Fingerprint) -> bool {
    let (Basis::Calls(ours), Basis::Calls(theirs)) = (&a.basis, &b.basis) else {
        return false;
    };
    a.test() == b.test() && die_alike(a, b) && touch_one_block(ours, theirs)
}

/// Of two ranks that die alike, one may have its message torn by the other's output.
fn are_one_abort(a: &Fingerprint, b: &Fingerprint) -> bool {
    let is_unexplained = (a.kind() == Kind::Abort) != (b.kind() == Kind::Abort);
    is_unexplained && share_test(a, b) && may_be_one_bug(a, b)
}

fn is_same_program(a: &Fingerprint, b: &Fingerprint) -> bool {
    match (&a.basis, &b.basis) {
        (
            Basis::Message { program: ours, .. },
            Basis::Message {
                program: theirs, ..
            },
        ) => !differ(ours, theirs),
        _ => true,
    }
}

/// For a failed check that shows no function.
fn compare_places(a: &Fingerprint, b: &Fingerprint) -> Option<Relation> {
    let names_place = a.basis == Basis::Place || b.basis == Basis::Place;
    if !names_place || a.kind() != b.kind() || a.subject != b.subject || a.file != b.file {
        return None;
    }
    // Lines move, but a file may also have one condition twice, and many sums that overflow.
    let are_far_apart = (a.line.zip(b.line)).is_some_and(|(a, b)| a.abs_diff(b) > MAX_MOVED_LINES);
    let is_assertion = a.kind() == Kind::Assertion;
    // These two fail on what a caller passed, and each test may have another caller.
    let blames_caller = is_assertion || a.subject.as_deref().is_some_and(is_null_pointer);
    Some(if blames_caller && are_in_other_tests(a, b) {
        Relation::Near(NearReason::OtherTest)
    } else if a.line == b.line || is_assertion && !are_far_apart {
        Relation::Same(JoinReason::Place)
    } else if share_test(a, b) {
        Relation::Same(JoinReason::Test)
    } else {
        Relation::Near(NearReason::OtherLine)
    })
}

fn compare_tests(a: &Fingerprint, b: &Fingerprint) -> Relation {
    let have_one_kind = a.kind() == b.kind();
    let are_other_checks =
        have_one_kind && (differ(&a.subject, &b.subject) || differ(&a.reason, &b.reason));
    let names_place =
        |crash: &Fingerprint| crash.basis == Basis::Place || crash.culprit().is_none();
    let are_other_files = names_place(a) && names_place(b) && differ(&a.file, &b.file);
    // A Python stack shows neither a test's class nor its folder, so two tests may share a name.
    let is_in_python = |crash: &Fingerprint| {
        crash.basis == Basis::Test && crash.test().is_some_and(|test| test.contains(".py::"))
    };
    let are_other_scripts =
        is_in_python(a) && is_in_python(b) && differ(&a.culprit(), &b.culprit());
    match share_test(a, b) {
        false => Relation::Unrelated,
        true if are_other_scripts => Relation::Near(NearReason::OtherScript),
        true if are_other_checks || are_other_files => Relation::Different,
        true if die_alike(a, b) => Relation::Same(JoinReason::Test),
        true if may_be_one_bug(a, b) => Relation::Near(NearReason::OtherKindInTest),
        true => Relation::Unrelated,
    }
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

pub fn share_test(a: &Fingerprint, b: &Fingerprint) -> bool {
    // nextest's `shop::smoke` is cargo's `smoke`.
    let scopes = a.scope.as_deref().zip(b.scope.as_deref());
    scopes.is_none_or(|(a, b)| is_same_function(a, b))
        && a.test()
            .zip(b.test())
            .is_some_and(|(a, b)| test_names::same(a, b))
}

pub fn are_in_other_tests(a: &Fingerprint, b: &Fingerprint) -> bool {
    a.test().is_some() && b.test().is_some() && !share_test(a, b)
}

/// Whether both are known, and not the same.
pub fn differ<T: PartialEq>(a: &Option<T>, b: &Option<T>) -> bool {
    a.is_some() && b.is_some() && a != b
}

impl fmt::Display for JoinReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            JoinReason::Equal => "The fingerprints are equal.",
            JoinReason::Stack => "The project's own frames are the same.",
            JoinReason::Site => "Both crash in the same function, and their second stacks agree.",
            JoinReason::Caller => "Both crash in the same function, called from the same place.",
            JoinReason::Function => {
                "Both crash the same way in the same function, and nothing tells them apart."
            }
            JoinReason::FunctionAndTest => "Both crash in the same function, in the same test.",
            JoinReason::Alone => {
                "Both crash the same way in a function that also does so when a test calls it."
            }
            JoinReason::Class => {
                "Both crash the same way in the same method, called from its own class."
            }
            JoinReason::Race => "The same functions race, whichever came first.",
            JoinReason::Overrun => {
                "One overruns a block, and the other finds the heap damaged where that block is made."
            }
            JoinReason::InlinedInTest => {
                "The test is the same, and so are the stacks but for frames that may be inlined."
            }
            JoinReason::Place => "The same check fails in the same file.",
            JoinReason::Shape => {
                "The stripped stacks have the same modules and the same distances between frames."
            }
            JoinReason::Inlined => {
                "The stacks are the same but for frames that a compiler may have inlined."
            }
            JoinReason::Test => "The same test dies the same way, and no stack tells them apart.",
        })
    }
}

impl fmt::Display for NearReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            NearReason::SeveralFit => "It would fit, but so does another signature.",
            NearReason::Contradicted => {
                "It fits one crash of this signature, but another of them has a different stack."
            }
            NearReason::OtherCaller => {
                "Both crash in the same function, but were called from different places."
            }
            NearReason::UnknownCaller => {
                "Both crash in a function that may be a helper, and one doesn't show who called it."
            }
            NearReason::OtherSite => {
                "Both crash in the same function, but their second stacks differ."
            }
            NearReason::OtherSubject => {
                "Both crash in the same place, but with different conditions or exceptions."
            }
            NearReason::OtherKind => "Both crash in the same place, but in different ways.",
            NearReason::Inlined => {
                "One crashes in a caller of the other, which inlining may or may not explain."
            }
            NearReason::OtherLine => {
                "The same kind of check fails in the same file, perhaps on another line."
            }
            NearReason::OtherTest => {
                "The same check fails in another test, and no stack shows who called it."
            }
            NearReason::OtherVictim => {
                "Both damage the heap in the same test, but different code notices."
            }
            NearReason::OtherScript => {
                "A test of the same name dies, but in another call of the script."
            }
            NearReason::OtherKindInTest => "The same test dies, but in a different way.",
        })
    }
}
