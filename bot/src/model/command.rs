//! The `/alibi` commands, and the reasons for refusing one.

use alibi_signatures::{FingerprintId, SignatureId};
use jiff::SignedDuration;

use crate::model::{IssueNumber, Sha, Tracker, github};

/// The most commands that one comment may hold.
pub const MAX_COMMANDS: usize = 10;

#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    /// Without an id, it is about the thread's one signature.
    On(Option<SignatureId>, SignatureCommand),
    /// Merges every signature of the thread.
    MergeAll(MergeTarget),
    SplitSignature(SignatureId),
    SplitFingerprint(FingerprintId),
    Retry,
    Help,
}

#[derive(Clone, Debug, PartialEq)]
pub enum SignatureCommand {
    Label(Vec<String>),
    Unlabel(Vec<String>),
    Merge(MergeTarget),
    Link(Tracker),
    Open,
    Ignore(Option<SignedDuration>),
    Unignore,
    Hide,
    Unhide,
    FixedBy(FixTarget),
    Explain,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MergeTarget {
    Signature(SignatureId),
    Issue(IssueNumber),
}

#[derive(Clone, Debug, PartialEq)]
pub enum FixTarget {
    Commit(Sha),
    Pull(IssueNumber),
}

/// The word after `/alibi`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CommandName {
    Label,
    Unlabel,
    Merge,
    Split,
    Link,
    Open,
    Ignore,
    Unignore,
    Hide,
    Unhide,
    FixedBy,
    Retry,
    Explain,
    Help,
}

impl CommandName {
    /// Each with its word, in the order of `/alibi help`.
    pub const ALL: [(Self, &'static str); 14] = [
        (Self::Label, "label"),
        (Self::Unlabel, "unlabel"),
        (Self::Merge, "merge"),
        (Self::Split, "split"),
        (Self::Link, "link"),
        (Self::Open, "open"),
        (Self::Ignore, "ignore"),
        (Self::Unignore, "unignore"),
        (Self::Hide, "hide"),
        (Self::Unhide, "unhide"),
        (Self::FixedBy, "fixed-by"),
        (Self::Retry, "retry"),
        (Self::Explain, "explain"),
        (Self::Help, "help"),
    ];
}

/// Why a command is not carried out: a mistake of the person who gave it.
#[derive(Clone, Debug, PartialEq)]
pub enum Refusal {
    Unknown {
        nearest: Option<&'static str>,
    },
    Malformed {
        command: CommandName,
    },
    BadLabels,
    TooMany,
    Forbidden(github::Role),
    NoSignatureHere,
    /// Each with its title, unless it is hidden.
    SeveralSignatures(Vec<(SignatureId, Option<String>)>),
    NoSuchSignature(SignatureId),
    NoSuchFingerprint(FingerprintId),
    NoSuchIssue(IssueNumber),
    AlreadyOne,
    AlreadyTracked(Tracker),
    IssuesAreOff,
    IsHidden(SignatureId),
    NotMerged(SignatureId),
    OnlyFingerprint,
    NoSuchCommit,
    NotAMergedPull(IssueNumber),
    NotAnOpenPull,
    NothingCrashed,
    OnlyInMergeQueue,
    PassedOnRetry,
    NothingKnown,
    NotActions,
}
