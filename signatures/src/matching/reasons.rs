//! How two crashes relate, and the sentence that says why.

use std::fmt;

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
    Check,
    InlinedInTest,
    Place,
    Alone,
    Overrun,
    FunctionAndTest,
    Caller,
    Gaps,
    Stack,
    Race,
    Site,
    Block,
    AllStacks,
    Equal,
}

/// Why two crashes only resemble each other, from the furthest to the closest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum NearReason {
    OtherKindInTest,
    OtherScript,
    OtherModule,
    OtherVictim,
    OtherLine,
    OtherTest,
    OtherUse,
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
            Relation::Different
            | Relation::Near(
                OtherVictim | OtherSubject | OtherScript | OtherUse | OtherKind | OtherCaller
                | OtherModule,
            ) => JoinReason::Overrun,
            _ => JoinReason::Test,
        }
    }
}

impl fmt::Display for JoinReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Equal => "The fingerprints are equal.",
            Self::AllStacks => "Both use the memory in the same place, and free it in the same place.",
            Self::Block => "In both, the memory comes from the same place and is freed in the same place.",
            Self::Site => "Both crash in the same function, and the memory is freed in the same place.",
            Self::Race => "The same functions race, whichever came first.",
            Self::Stack => "The project's own frames are the same, as far as both stacks go.",
            Self::Gaps => "The innermost frames are the same, and further out one stack lacks some.",
            Self::Caller => "The innermost frames are the same, and the stacks part further out.",
            Self::FunctionAndTest => "Both crash in the same function, in the same test.",
            Self::Overrun => {
                "One overruns a block, and the other finds the heap damaged where that block is made."
            }
            Self::Alone => "Both crash in a function that also does so when a test calls it.",
            Self::Place => "The same check fails.",
            Self::InlinedInTest => {
                "The test is the same, and so are the stacks but for frames that may be inlined."
            }
            Self::Check => "The same check fails in the same function.",
            Self::Function => "Both crash the same way in one function, and nothing tells them apart.",
            Self::Shape => {
                "The stripped stacks have the same modules and the same distances between frames."
            }
            Self::Inlined => "The stacks are the same but for frames that may be inlined.",
            Self::Test => "The same test dies the same way, and no stack tells them apart.",
        })
    }
}

impl fmt::Display for NearReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::SeveralFit => "It would fit, but so does another signature.",
            Self::Contradicted => {
                "It fits one crash of this signature, but another of them has a different stack."
            }
            Self::OtherCaller => {
                "Both crash in the same function, but were called from different places."
            }
            Self::OtherSite => {
                "Both crash in the same function, but the memory is freed or allocated elsewhere."
            }
            Self::OtherSubject => {
                "Both crash in the same place, but with different conditions or exceptions."
            }
            Self::OtherKind => "Both crash in the same place, but in different ways.",
            Self::UnknownCaller => {
                "Both crash in a function that may be a helper, and one doesn't show who called it."
            }
            Self::Inlined => {
                "One crashes in a caller of the other, which inlining may or may not explain."
            }
            Self::OtherUse => {
                "The memory is freed in the same function, but used in different ones."
            }
            Self::OtherTest => {
                "The same check fails in another test, and no stack shows who called it."
            }
            Self::OtherLine => {
                "The same kind of check fails in the same file, perhaps on another line."
            }
            Self::OtherVictim => {
                "Both damage the heap in the same test, but different code notices."
            }
            Self::OtherScript => "A test of the same name dies, but in another call of the script.",
            Self::OtherModule => "The same test dies, but in another library.",
            Self::OtherKindInTest => "The same test dies, but in a different way.",
        })
    }
}
