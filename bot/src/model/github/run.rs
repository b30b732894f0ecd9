//! Runs and jobs of GitHub Actions.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::lenient::{or_default, without_nulls};
use super::{PullRef, RepoRef};
use crate::model::ids::{JobId, RunId, Sha, WorkflowId};

/// A run of an Actions workflow, as of its latest attempt.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Run {
    pub id: RunId,
    pub workflow_id: WorkflowId,
    /// The workflow's.
    #[serde(default, deserialize_with = "or_default")]
    pub name: String,
    pub event: RunEvent,
    /// For a fork's pull request, the fork's branch. For a tag's push, the tag.
    pub head_branch: Option<String>,
    pub head_sha: Sha,
    pub head_repository: Option<RepoRef>,
    #[serde(default, deserialize_with = "or_default")]
    pub status: RunStatus,
    pub conclusion: Option<Conclusion>,
    #[serde(default = "first")]
    pub run_attempt: u32,
    /// The first attempt's.
    pub created_at: Timestamp,
    /// Empty for forks, and not necessarily the pull request that started the run.
    #[serde(default, deserialize_with = "without_nulls")]
    pub pull_requests: Vec<PullRef>,
}

/// What started a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunEvent {
    Push,
    Schedule,
    WorkflowDispatch,
    PullRequest,
    PullRequestTarget,
    MergeGroup,
    #[serde(other)]
    Other,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunStatus {
    Completed,
    #[default]
    #[serde(other)]
    Unfinished,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Conclusion {
    Success,
    Failure,
    TimedOut,
    Cancelled,
    Skipped,
    #[serde(other)]
    Other,
}

impl Conclusion {
    /// Whether the job passed. None if it did not run.
    pub fn passed(self) -> Option<bool> {
        let passed = self == Self::Success;
        (passed || self.is_failure() || self == Self::Cancelled).then_some(passed)
    }

    /// Whether the job ran and went wrong. A crash can hang a job until it times out.
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Failure | Self::TimedOut)
    }
}

/// One run of one Actions job.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Job {
    pub id: JobId,
    pub run_id: RunId,
    #[serde(default = "first")]
    pub run_attempt: u32,
    pub name: String,
    pub head_sha: Sha,
    pub conclusion: Option<Conclusion>,
    pub started_at: Option<Timestamp>,
    pub completed_at: Option<Timestamp>,
    #[serde(default, deserialize_with = "or_default")]
    pub html_url: String,
}

fn first() -> u32 {
    1
}
