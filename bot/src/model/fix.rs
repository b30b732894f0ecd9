//! The commits that fixed a crash.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::Sha;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fix {
    /// The commit that closed the issue.
    Commit(Sha),
    /// The default branch's head when the issue was closed without a commit.
    StandIn(Sha),
    /// The revert that ended a breakage.
    Revert(Sha),
    /// The first commit that passed after a breakage.
    FirstGreen(Sha),
}

impl Fix {
    /// The commit, if it may be called the fix.
    pub fn real(&self) -> Option<&Sha> {
        match self {
            Self::Commit(commit) | Self::Revert(commit) | Self::FirstGreen(commit) => Some(commit),
            Self::StandIn(_) => None,
        }
    }
}

/// A signature's fixes at one closing of its issue as completed, or at one recovery.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fixes {
    pub closed_at: Timestamp,
    pub closing: Option<Fix>,
    /// The commits that `/alibi fixed-by` named, and backports.
    pub named: Vec<Sha>,
    /// Code with one of these may have the fix.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub doubtful: Vec<Sha>,
}

/// The end of a breakage. It counts as a fix, whether or not there is an issue to close.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recovery {
    pub branch: String,
    /// The common name of the jobs that were broken.
    pub job: String,
    pub first_crash: Sha,
    pub crashes: u32,
    pub passes: u32,
    pub fix: Fix,
    /// The first of the commits before the first green one that no run tested. Any may be the real fix.
    pub untested: Option<Sha>,
    /// The start of the first run that passed.
    pub at: Timestamp,
}

/// A commit that says `(cherry picked from commit …)`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CherryPick {
    pub original: Sha,
    pub commit: Sha,
}
