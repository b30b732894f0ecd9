//! Whether the public may read about a crash, and the taking back of what it has read.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::{CommentId, IssueNumber, github};

/// When two signatures are merged, the one that comes later here wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Visibility {
    #[default]
    Public,
    /// By `/alibi unhide`, which outranks `hide_kinds`.
    Unhidden,
    /// One of its crashes is of a kind in `hide_kinds`.
    HiddenByKind,
    /// By `/alibi hide`.
    Hidden,
}

impl Visibility {
    pub fn is_default(&self) -> bool {
        *self == Self::default()
    }

    pub fn is_hidden(self) -> bool {
        self >= Self::HiddenByKind
    }

    /// What it becomes once it is known whether `hide_kinds` covers the signature.
    pub fn by_kind(self, is_covered: bool) -> Self {
        match (self, is_covered) {
            (Self::Public, true) => Self::HiddenByKind,
            (Self::HiddenByKind, false) => Self::Public,
            _ => self,
        }
    }
}

/// One step of finding and replacing Alibi's texts that describe a hidden crash.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WithdrawalStep {
    /// Its issues, and then the first page of the comments that have changed since then.
    First {
        since: Timestamp,
    },
    Comments(github::PageLink),
    /// Each text that is found has a step of its own, so that one refusal holds up no other.
    Issue(IssueNumber),
    Comment(CommentId),
}
