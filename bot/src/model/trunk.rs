//! What landed on the trunks.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::{IssueNumber, Sha};

/// A commit that a trunk pointed to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TrunkPush {
    pub branches: Vec<String>,
    /// The pull request whose merge it is.
    pub pull: Option<IssueNumber>,
    pub at: Timestamp,
}

/// A trunk commit called `Revert "title"`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Revert {
    pub title: String,
    pub at: Timestamp,
}

/// The commit of a trunk's latest push.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TrunkTip {
    pub commit: Sha,
    pub at: Timestamp,
}
