//! The Actions runs that job runs belong to, and requests to run them again.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::{CommentId, IssueNumber, JobRun, RepoId, WorkflowId, github};

/// A run of an Actions workflow. A job's own webhook leaves these facts out, so they are stored,
/// and a passing job costs no call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WorkflowRun {
    pub workflow: WorkflowId,
    pub event: github::RunEvent,
    /// For a fork, the fork's branch.
    pub branch: Option<String>,
    pub head_repo: Option<RepoId>,
    pub head_owner: Option<String>,
    pub began: Timestamp,
    pub attempt: u32,
    /// Its first attempt has, so it will show no further jobs.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_ended: bool,
}

impl From<&github::Run> for WorkflowRun {
    fn from(run: &github::Run) -> Self {
        let head = run.head_repository.as_ref();
        Self {
            workflow: run.workflow_id,
            event: run.event,
            branch: run.head_branch.clone(),
            head_repo: head.map(|repo| repo.id),
            head_owner: head.map(|repo| repo.owner.login.clone()),
            began: run.created_at,
            attempt: run.run_attempt,
            has_ended: run.run_attempt > 1 || run.status == github::RunStatus::Completed,
        }
    }
}

/// Crashed jobs that are to be run again. It waits, since GitHub allows that only once their
/// workflow run has ended.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RerunRequest {
    pub pull: IssueNumber,
    pub jobs: Vec<JobRun>,
    #[serde(rename = "asker")]
    pub requester: Requester,
    pub at: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Requester {
    Command(CommentId),
    /// The `retry` setting.
    Setting,
}
