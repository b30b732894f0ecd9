//! What happened on GitHub, cut down to the little that Alibi needs of a webhook.

use alibi_signatures::redact;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::{CheckId, CherryPick, Ending, JobId, RunId, Sha, github};

const MAX_NAME_CHARS: usize = 200;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    /// A status became pending, which is the only sign of when its build began.
    JobStarted {
        commit: Sha,
        name: String,
        at: Timestamp,
    },
    JobEnded(ReportedJobRun),
    /// It was cancelled or timed out. With Actions, its `check` says which.
    JobCancelled {
        job: ReportedJobRun,
        check: Option<CheckId>,
    },
    Run(github::Run),
    Pull(github::Pull),
    /// Its base changed.
    Retargeted(github::Pull),
    Push(Push),
    Issue {
        action: Action,
        issue: github::Issue,
    },
    IssueMoved {
        issue: github::Issue,
        to: Option<github::IssueRef>,
        /// Whether its new repository is.
        is_private: bool,
    },
    Comment {
        action: Action,
        issue: github::Issue,
        comment: github::Comment,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    #[serde(alias = "opened")]
    Created,
    Edited,
    Deleted,
    Reopened,
    Closed,
    Assigned,
    Unassigned,
    Labeled,
    Unlabeled,
    Transferred,
    Synchronize,
    Unlocked,
    Completed,
    Suspend,
    #[serde(alias = "new_permissions_accepted")]
    Unsuspend,
    #[serde(other)]
    Other,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Push {
    pub branch: String,
    pub head: Sha,
    pub may_change_settings: bool,
    /// Each reverting commit, with the title that it reverts.
    pub reverts: Vec<(Sha, String)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cherry_picks: Vec<CherryPick>,
}

/// A job run as GitHub reports it. One that was skipped says nothing.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReportedJobRun {
    /// The same for every report of this run.
    pub id: String,
    pub name: String,
    pub commit: Sha,
    pub passed: bool,
    pub started_at: Timestamp,
    pub completed_at: Timestamp,
    /// Its page on GitHub.
    pub page: Option<String>,
    pub source: Source,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    Actions {
        run: RunId,
        job: JobId,
    },
    /// A check of Actions' that names no run: a job on an older server, or a workflow's own report.
    MaybeActions {
        job: JobId,
        otherwise: External,
    },
    External(External),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct External {
    pub link: Option<String>,
    /// A failed check's own text, which stands in when there is no log.
    pub output: String,
    /// Some of the branches that contain the commit.
    pub branches: Vec<Branch>,
    /// The branch that a check says that it ran on.
    pub stated_branch: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Branch {
    pub name: String,
    pub is_at_commit: bool,
}

impl ReportedJobRun {
    /// Unless it was cancelled, which its event says.
    pub fn ending(&self) -> Ending {
        match self.passed {
            true => Ending::Passed,
            false => Ending::Failed,
        }
    }

    /// The report that a listed Actions job has sent, or would have.
    pub fn of_job(job: &github::Job) -> Option<Self> {
        let completed_at = job.completed_at?;
        Some(Self {
            id: format!("job {}", job.id),
            name: job_name(&job.name),
            commit: job.head_sha.clone(),
            passed: job.conclusion?.passed()?,
            started_at: job.started_at.unwrap_or(completed_at),
            completed_at,
            page: Some(job.html_url.clone()),
            source: Source::Actions {
                run: job.run_id,
                job: job.id,
            },
        })
    }
}

/// A job's name as it is stored: without secrets, and of a bounded length.
pub fn job_name(name: &str) -> String {
    redact(name).chars().take(MAX_NAME_CHARS).collect()
}
