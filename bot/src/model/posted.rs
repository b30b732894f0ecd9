//! What Alibi has written on GitHub, or set out to. Texts are named by their leading marker.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::{CommentId, Issue};

/// A comment of Alibi's. The row is stored before the comment is created.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PostedComment {
    pub comment: Option<CommentId>,
    /// The digest of its text; none while the outcome of a write is unclear.
    pub shows: Option<String>,
    pub at: Timestamp,
}

/// An issue that Alibi set out to open. It may exist although GitHub has not said so.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct IssueIntent {
    pub at: Timestamp,
    /// What a webhook said of it. No listing shows an issue that was deleted meanwhile.
    pub heard_of: Option<Issue>,
}

/// A comment whose commands were carried out, so that none is carried out twice.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HandledComment {
    pub at: Timestamp,
    pub by: String,
}
