//! A job run on its way into the ledger: ended, and then scanned.

use alibi_signatures::{Finding, FingerprintId, Rules};
use serde::{Deserialize, Serialize};

use crate::model::{IssueNumber, JobId, JobRun, LogGap, Tested, UnreadArtifact, WorkflowRun};

/// A job run that has ended, with what is needed to read its log and to find its origin.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EndedJobRun {
    #[serde(rename = "execution")]
    pub job_run: JobRun,
    pub claim: Claim,
    pub log: LogSource,
    pub run: Option<WorkflowRun>,
    pub stated_branch: Option<String>,
    pub timing: Timing,
    #[serde(default, skip_serializing_if = "Ending::is_failure")]
    pub ending: Ending,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    #[default]
    Failed,
    Passed,
    /// Or timed out, which GitHub calls the same.
    Cancelled,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LogSource {
    Actions(JobId),
    External {
        link: Option<String>,
        output: String,
    },
}

/// A job run with what its logs held.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ScannedJobRun {
    #[serde(rename = "inspection")]
    pub ended: EndedJobRun,
    pub crashes: Vec<LoggedCrash>,
    pub failed_tests: Vec<String>,
    pub gap: Option<LogGap>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unread_artifacts: Vec<UnreadArtifact>,
    pub stated_checkout: Option<Tested>,
    /// If it passed, all the crashes that it did not have to retry, whether or not they count.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub passed_with: Vec<FingerprintId>,
}

/// A crash, and the log that held it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LoggedCrash {
    #[serde(rename = "crash")]
    pub finding: Finding,
    /// Names a log outside GitHub. A build and one of its jobs may both report it.
    pub log: Option<String>,
    /// False if an earlier release queued it, which quoted more of a log.
    #[serde(default)]
    pub is_clean: bool,
}

/// Whose code a job run seems to have tested. Once checked, that is its origin.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Claim {
    Trunk(String),
    MergeQueue(IssueNumber),
    /// Some branch's head, which may be that of a pull request.
    Head,
    /// Nothing says: it may be a pull request's head, or on a trunk.
    Unstated,
    Nobody,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Timing {
    Live,
    /// From before the installation: evidence, but no news.
    Historical,
}

impl ScannedJobRun {
    /// Cleans the crashes that an earlier release found. Returns whether there were any.
    pub fn clean(&mut self, rules: &Rules) -> bool {
        let had_any = self.crashes.iter().any(|it| !it.is_clean);
        for crash in self.crashes.iter_mut().filter(|it| !it.is_clean) {
            crash.finding.clean(rules);
            crash.is_clean = true;
        }
        had_any
    }
}

impl Ending {
    pub fn is_failure(&self) -> bool {
        *self == Self::Failed
    }
}

impl EndedJobRun {
    /// The link to its log outside GitHub.
    pub fn link(&self) -> Option<&str> {
        match &self.log {
            LogSource::Actions(_) => None,
            LogSource::External { link, .. } => link.as_deref(),
        }
    }
}
