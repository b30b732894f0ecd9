//! The names that GitHub and Alibi give to things, each a type of its own.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

macro_rules! numeric_ids {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(transparent)]
        pub struct $name(pub u64);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    )*};
}

numeric_ids! {
    /// One account's installation of the App.
    InstallationId;
    /// A repository. Unlike its name, this survives renames and transfers.
    RepoId;
    /// An issue among all of GitHub's, whatever its number.
    IssueId;
    /// A comment on an issue or pull request.
    CommentId;
    /// A run of an Actions workflow, over all its attempts.
    RunId;
    /// One run of one Actions job.
    JobId;
    /// A check run. That of an Actions job need not have the job's id.
    CheckId;
    /// An Actions workflow.
    WorkflowId;
    /// What an Actions job uploaded.
    ArtifactId;
}

/// The `N` of `#N`. Issues and pull requests share one sequence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct IssueNumber(pub u64);

/// A dry run counts the issues and comments that it imagines from here, far above GitHub's own.
const IMAGINED: u64 = 1 << 52;

fn imagined_count(id: u64) -> Option<u32> {
    id.checked_sub(IMAGINED)?.try_into().ok()
}

impl IssueNumber {
    /// An imagined issue is written `#dry-run-1`, so no text can take it for one on GitHub.
    pub const IMAGINED_PREFIX: &str = "dry-run-";

    pub fn imagined(count: u32) -> Self {
        Self(IMAGINED + u64::from(count))
    }

    /// Whether it exists only in a dry run.
    pub fn is_imagined(self) -> bool {
        imagined_count(self.0).is_some()
    }

    /// Reads what it is displayed as.
    pub fn named(name: &str) -> Option<Self> {
        match name.strip_prefix(Self::IMAGINED_PREFIX) {
            Some(count) => count.parse().ok().map(Self::imagined),
            None => name.parse().ok().map(Self),
        }
    }
}

impl fmt::Display for IssueNumber {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match imagined_count(self.0) {
            Some(count) => write!(f, "{}{count}", Self::IMAGINED_PREFIX),
            None => self.0.fmt(f),
        }
    }
}

impl CommentId {
    pub fn imagined(count: u32) -> Self {
        Self(IMAGINED + u64::from(count))
    }

    /// Whether it exists only in a dry run.
    pub fn is_imagined(self) -> bool {
        imagined_count(self.0).is_some()
    }
}

/// A commit's hash, in lower case. It holds only hex digits, so it is safe in URLs and Markdown.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Sha(String);

#[derive(Debug, thiserror::Error)]
#[error("a commit hash is 7 to 64 hex digits")]
pub struct BadSha;

impl Sha {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The seven digits that GitHub shows.
    pub fn short(&self) -> &str {
        &self.0[..7]
    }
}

impl FromStr for Sha {
    type Err = BadSha;

    fn from_str(text: &str) -> Result<Self, BadSha> {
        let is_hash = (7..=64).contains(&text.len()) && is_hex(text);
        is_hash
            .then(|| Self(text.to_ascii_lowercase()))
            .ok_or(BadSha)
    }
}

impl TryFrom<String> for Sha {
    type Error = BadSha;

    fn try_from(text: String) -> Result<Self, BadSha> {
        text.parse()
    }
}

impl fmt::Display for Sha {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

fn is_hex(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
