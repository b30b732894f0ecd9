//! The files that the jobs of a run uploaded.

use jiff::Timestamp;
use serde::Deserialize;

use super::lenient::or_default;
use crate::model::ids::ArtifactId;

/// It names its run, but neither a job nor an attempt.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Artifact {
    pub id: ArtifactId,
    pub name: String,
    /// As it is downloaded.
    #[serde(default, deserialize_with = "or_default")]
    pub size_in_bytes: u64,
    #[serde(default, deserialize_with = "or_default")]
    pub expired: bool,
    pub created_at: Option<Timestamp>,
}
