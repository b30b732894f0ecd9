//! One run of one CI job, and what the ledger records of it.

use alibi_signatures::FingerprintId;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::{JobId, RunId, Sha, SourceLine, WorkflowId, digest, github};

/// One CI job over all its runs. Two workflows may each have a job called `build`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CiJob {
    pub workflow: Option<WorkflowId>,
    pub name: String,
}

/// One run of one job, on any CI service. A re-run is another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct JobRun {
    /// The same for every report of this run.
    pub id: String,
    #[serde(rename = "series")]
    pub job: CiJob,
    pub commit: Sha,
    pub url: Option<String>,
    pub actions: Option<(RunId, JobId)>,
    /// What started its workflow run, on Actions.
    pub event: Option<github::RunEvent>,
    /// The start of the workflow run's first attempt.
    pub began: Timestamp,
    /// No merge that it built is newer. Only Actions builds the same merge at each attempt.
    pub checked_out_at: Timestamp,
    pub started_at: Timestamp,
    pub completed_at: Timestamp,
}

/// A job run with its result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RecordedJobRun {
    #[serde(rename = "execution")]
    pub job_run: JobRun,
    pub result: JobRunResult,
    pub recorded_at: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum JobRunResult {
    Passed,
    Failed(Failure),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub crashes: Vec<SeenCrash>,
    pub failed_tests: Vec<String>,
    pub gap: Option<LogGap>,
    pub tested: Tested,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SeenCrash {
    pub fingerprint: FingerprintId,
    /// As on the sighting.
    pub specific: bool,
    pub test: Option<String>,
    /// The test runner tried it again and it passed, so the job failed of something else.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub passed_on_retry: bool,
    /// Format 1 kept no reports.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub report: Option<ReportId>,
}

/// Names a crash's report. Those with one fingerprint, the same lines and the same size share it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReportId(pub String);

impl ReportId {
    pub fn of(fingerprint: FingerprintId, lines: &[SourceLine], leaked_bytes: Option<u64>) -> Self {
        Self(digest(format!("{fingerprint} {lines:?} {leaked_bytes:?}")))
    }
}

/// Why a log was not read to its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LogGap {
    NoLink,
    UnlistedHost,
    Expired,
    Refused,
    Unavailable,
    TooLong,
    TooManyCrashes,
    OtherCommit,
}

/// The code that a job built, relative to the commit that it reported on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tested {
    Commit,
    Merge {
        base: Sha,
    },
    /// The log does not say. It may be a merge, and is one with this base or a later if given.
    Unstated {
        base_at_least: Option<Sha>,
    },
    /// It checked out neither the commit nor a merge of it.
    OtherCode,
}

impl RecordedJobRun {
    pub fn failure(&self) -> Option<&Failure> {
        match &self.result {
            JobRunResult::Passed => None,
            JobRunResult::Failed(failure) => Some(failure),
        }
    }

    pub fn crashes(&self) -> &[SeenCrash] {
        self.failure().map_or(&[], |failure| &failure.crashes)
    }

    /// Whether a crash is among the reasons why it failed.
    pub fn failed_of_a_crash(&self) -> bool {
        self.crashes().iter().any(|crash| !crash.passed_on_retry)
    }
}

/// The job run for which a log outside GitHub was counted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CountedLog {
    #[serde(rename = "execution")]
    pub job_run: String,
    pub commit: Sha,
    pub at: Timestamp,
}

/// When a commit's status of some name first and last became pending.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct PendingStatus {
    pub first: Timestamp,
    pub last: Timestamp,
}
