//! The changes that may have brought a crash to a trunk.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::{IssueNumber, Sha};

/// The commits between a family's last green run on a trunk and its first crash there.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Suspects {
    pub job: String,
    pub last_green: Sha,
    pub green_at: Timestamp,
    pub first_crash: Sha,
    pub crash_at: Timestamp,
    pub commits: u64,
    pub pulls: Vec<IssueNumber>,
    /// The changes among them that touch the stack, each with such a file.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub touching: Vec<(Suspect, String)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Suspect {
    Pull(IssueNumber),
    /// One that no pull request is known to have brought.
    Commit(Sha),
}

/// A merged pull request on which the crash showed before any trunk had it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FirstSuspect {
    pub pull: IssueNumber,
    pub crashed_at: Timestamp,
    pub url: Option<String>,
    /// A file of the stack that it changes.
    pub file: Option<String>,
}
