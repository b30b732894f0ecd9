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
}

/// A signature's fixes at one closing of its issue as completed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fixes {
    pub closed_at: Timestamp,
    pub closing: Option<Fix>,
    /// The commits that `/alibi fixed-by` named.
    pub named: Vec<Sha>,
}
