//! The files that a job uploaded and that Alibi could not read.

use serde::{Deserialize, Serialize};

use crate::model::ArtifactId;

const LONGEST_NAME: usize = 100;

/// An artifact of which some or all was not read. It may hold a crash.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct UnreadArtifact {
    /// Redacted and bounded. Its id, if GitHub did not give its name.
    pub name: String,
    pub why: ArtifactGap,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ArtifactGap {
    Expired,
    /// It is beyond a limit on size, files or layers.
    TooLarge,
    /// The job uploaded more artifacts than are read.
    TooMany,
    /// Something in it is damaged or cut short.
    Broken,
    /// Something in it is encrypted, or packed in a way that Alibi does not know.
    Unsupported,
    /// It could not be downloaded.
    Unavailable,
    /// It waits for spare calls.
    Postponed,
}

impl UnreadArtifact {
    pub fn new(name: &str, why: ArtifactGap) -> Self {
        let redacted = alibi_signatures::redact(name);
        let name = redacted.chars().take(LONGEST_NAME).collect();
        Self { name, why }
    }

    /// For artifacts whose names GitHub has not given.
    pub fn unlisted(ids: &[ArtifactId], why: ArtifactGap) -> Vec<Self> {
        Vec::from_iter(
            ids.iter()
                .map(|id| Self::new(&format!("artifact {id}"), why)),
        )
    }
}
