//! Whether two crashes show one bug, compared directly. It asks more than sharing a signature does.

use super::{
    compare::{compare, share_case},
    reasons::{JoinReason, NearReason, Relation},
};
use crate::{Evidence, Fingerprint, crash::is_header, fingerprint::Basis};

const NOTHING_LINKS: &str = "Both die the same way, but no single test and no stack links them.";

/// How far one crash vouches for another.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
#[non_exhaustive]
pub struct Agreement {
    /// What it rests on.
    pub grade: Grade,
    /// Why, in sentences that hold no text from a log.
    pub reason: String,
}

/// What two crashes have in common, from the least to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Grade {
    /// Nothing links them.
    Unlike,
    /// They resemble each other, but too little shows that they are one bug.
    Alike,
    /// The same case dies with the same diagnosis. No stack backs this, so it holds only while
    /// that case has not met several bugs: see [`Match::ambiguous`](crate::Match::ambiguous).
    Diagnosis,
    /// Their stacks, or their failed checks, show one fault, but differ in some part.
    PartOfStack,
    /// Their stacks, or their failed checks, are the same.
    Stack,
}

impl Agreement {
    /// Whether the crashes agree, so that the witness can vouch for the other.
    pub fn holds(&self) -> bool {
        self.grade >= Grade::Diagnosis
    }

    fn new(grade: Grade, reason: impl ToString) -> Self {
        let reason = reason.to_string();
        Self { grade, reason }
    }
}

/// Compares a crash with that of a witness. The order matters: a witness without a stack never
/// vouches for a crash that has one.
///
/// ```
/// use alibi_signatures::{Grade, Rules, Scanner, agree};
///
/// let rules = Rules::default();
/// let crash = |last_words: &str| {
///     let mut scanner = Scanner::new(&rules);
///     scanner.feed(format!("[ RUN      ] CartTest.Empties\n{last_words}\n").as_bytes());
///     scanner.findings().crashes[0].fingerprint(&rules)
/// };
///
/// let diagnosed = crash("double free or corruption (out)");
/// assert_eq!(agree(&diagnosed, &diagnosed).grade, Grade::Diagnosis);
///
/// let bare = crash("Segmentation fault (core dumped)");
/// assert!(!agree(&bare, &bare).holds());
/// ```
pub fn agree(crash: &Fingerprint, witness: &Fingerprint) -> Agreement {
    match (compare(crash, witness), crash.evidence()) {
        (Relation::Different, _) => faint_likeness(crash, witness)
            .unwrap_or_else(|| Agreement::new(Grade::Unlike, "They crash in different places.")),
        (Relation::Unrelated, _) => faint_likeness(crash, witness)
            .unwrap_or_else(|| Agreement::new(Grade::Unlike, "Nothing links the two crashes.")),
        (Relation::Near(reason), _) => Agreement::new(Grade::Alike, reason),
        // A condition without its file is no more than a diagnosis.
        (Relation::Same(_), _) if crash.basis == Basis::Place && crash.file.is_none() => {
            by_diagnosis(crash, witness)
        }
        (Relation::Same(reason), Evidence::Stack) => by_stack(crash, witness, reason),
        (Relation::Same(_), _) => by_diagnosis(crash, witness),
    }
}

/// What is too little even to suggest a merge, but may be all that two runs of one bug share.
fn faint_likeness(crash: &Fingerprint, witness: &Fingerprint) -> Option<Agreement> {
    let stacks = [crash, witness].map(|it| it.evidence() == Evidence::Stack);
    let has_same_words = words(crash) == words(witness);
    let reason = if crash.kind() != witness.kind() {
        return None;
    } else if crash.culprit().is_some() && crash.culprit() == witness.culprit() {
        "Both crash the same way in one function, but the rest differs."
    } else if has_same_words && crash.diagnosis.is_some() && stacks != [true, true] {
        "Both end with the same message, but no single test and no stack links them."
    } else if has_same_words
        && stacks == [false, false]
        && crash.case().and(witness.case()).is_none()
    {
        NOTHING_LINKS
    } else {
        return None;
    };
    Some(Agreement::new(Grade::Alike, reason))
}

fn by_stack(crash: &Fingerprint, witness: &Fingerprint, reason: JoinReason) -> Agreement {
    use JoinReason::*;
    let is_check = |it: &Fingerprint| it.basis == Basis::Place;
    if witness.evidence() != Evidence::Stack || is_check(witness) && !is_check(crash) {
        let reason = "The same test or check fails there, but that log has no stack to compare.";
        return Agreement::new(Grade::Alike, reason);
    }
    let is_in_header = crash.file.as_deref().is_some_and(is_header);
    match reason {
        Equal if is_check(crash) => Agreement::new(Grade::Stack, Place),
        Equal => Agreement::new(Grade::Stack, Stack),
        // A damaged heap shows only who noticed, and a lone function may be a helper.
        Overrun => Agreement::new(Grade::Alike, reason),
        Test => Agreement::new(
            Grade::Alike,
            "The same test dies the same way, but no frame shows that it is one bug.",
        ),
        Function => Agreement::new(Grade::Alike, NearReason::UnknownCaller),
        // In real code, a crash in a caller is another bug as often as it is the same one inlined.
        Inlined | InlinedInTest => Agreement::new(Grade::Alike, NearReason::Inlined),
        Place | Check if is_in_header && !share_case(crash, witness) => Agreement::new(
            Grade::Alike,
            "The same check fails, but in a header that any code may use.",
        ),
        _ if crash.kind() != witness.kind() => Agreement::new(Grade::PartOfStack, reason),
        Place if share_case(crash, witness) => Agreement::new(Grade::Stack, reason),
        AllStacks | Stack | Race | Shape => Agreement::new(Grade::Stack, reason),
        Block | Site | Caller | Gaps | FunctionAndTest | Alone | Place | Check => {
            Agreement::new(Grade::PartOfStack, reason)
        }
    }
}

fn by_diagnosis(crash: &Fingerprint, witness: &Fingerprint) -> Agreement {
    let is_diagnosed =
        crash.by_checker && crash.kind().is_diagnosis() || words(crash) != [&None; 3];
    let (grade, reason) = if !share_case(crash, witness) {
        (Grade::Alike, NOTHING_LINKS)
    } else if !is_diagnosed {
        (
            Grade::Alike,
            "The same test dies, but the log says nothing about how.",
        )
    } else if crash.kind() != witness.kind() || words(crash) != words(witness) {
        (
            Grade::Alike,
            "The same test dies, but with another message.",
        )
    } else if words(crash)
        .into_iter()
        .flatten()
        .any(|it| it.contains('…'))
    {
        (
            Grade::Alike,
            "The same test dies, but the messages may differ in the words that were left out.",
        )
    } else {
        (
            Grade::Diagnosis,
            "The same test dies with the same message. No stack backs this.",
        )
    };
    Agreement::new(grade, reason)
}

/// What a report says went wrong.
fn words(crash: &Fingerprint) -> [&Option<String>; 3] {
    [&crash.diagnosis, &crash.subject, &crash.reason]
}
