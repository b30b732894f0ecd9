//! Pull requests.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::lenient::{or_default, sha_or_blank};
use super::{RepoRef, State, User};
use crate::model::ids::{IssueNumber, Sha};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pull {
    pub number: IssueNumber,
    pub title: String,
    #[serde(default, deserialize_with = "or_default")]
    pub body: String,
    #[serde(default, deserialize_with = "or_default")]
    pub user: User,
    pub state: State,
    #[serde(default)]
    pub locked: bool,
    pub merged_at: Option<Timestamp>,
    /// Until it is merged, a trial merge that is on no branch.
    #[serde(default, deserialize_with = "sha_or_blank")]
    pub merge_commit_sha: Option<Sha>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    pub head: PullEnd,
    pub base: PullEnd,
}

impl Pull {
    pub fn merged_as(&self) -> Option<&Sha> {
        self.merged_at.and(self.merge_commit_sha.as_ref())
    }
}

/// A pull request's head or base.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PullEnd {
    #[serde(rename = "ref")]
    pub branch: String,
    pub sha: Sha,
    /// `None` once a fork is deleted.
    pub repo: Option<RepoRef>,
}

/// A pull request as a run or a check mentions it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PullRef {
    pub number: IssueNumber,
    pub head: PullEnd,
    pub base: PullEnd,
}
