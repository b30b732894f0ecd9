//! One run of one CI job, and what the ledger records of it.

use alibi_signatures::{FingerprintId, FurtherRuns, LaterTests};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::model::{JobId, RunId, Sha, SourceLine, UnreadArtifact, WorkflowId, digest, github};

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

impl JobRun {
    pub fn duration(&self) -> SignedDuration {
        self.completed_at.duration_since(self.started_at)
    }

    /// How long it ran. A commit status has no start, so its last turn to pending stands in.
    pub fn seconds(&self) -> u32 {
        let start = match self.actions {
            Some(_) => self.started_at,
            None => self.checked_out_at,
        };
        let seconds = self.completed_at.duration_since(start).as_secs();
        seconds.try_into().unwrap_or_default()
    }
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
    /// Its log was not read.
    Passed,
    PassedAndRead(LogSummary),
    Failed(LogSummary),
    /// It is recorded only if its log has a crash.
    Cancelled(LogSummary),
}

/// What a job run's log and artifacts held.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LogSummary {
    pub crashes: Vec<SeenCrash>,
    pub failed_tests: Vec<String>,
    pub gap: Option<LogGap>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unread_artifacts: Vec<UnreadArtifact>,
    /// What crashed is only in artifacts, and nothing ties it to the job's failure.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_only_strays: bool,
    pub tested: Tested,
}

impl LogSummary {
    /// Whether more tests failed after a crash than `alibi-run` named.
    pub fn has_unnamed_failures(&self) -> bool {
        let mut results = self.crashes.iter().flat_map(|it| &it.later_tests);
        results.any(|it| it.failed as usize > it.failed_names.len())
    }
}

/// Why a crash did not fail its job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mask {
    /// The runner tried the test again, and the job passed.
    Retry,
    /// The test passed when it was tried again, but the job did not.
    RetryInUnpassedJob,
    /// A checker reported it, and the job passed all the same.
    Report,
}

impl Mask {
    pub fn of(passed_on_retry: bool, job_passed: bool) -> Option<Self> {
        match (passed_on_retry, job_passed) {
            (true, true) => Some(Self::Retry),
            (true, false) => Some(Self::RetryInUnpassedJob),
            (false, true) => Some(Self::Report),
            (false, false) => None,
        }
    }

    /// For two crashes of one job run, in either order. The job was spared only if both were masked.
    pub fn of_both(one: Option<Self>, other: Option<Self>) -> Option<Self> {
        match (one?, other?) {
            (Self::Report, mask) | (mask, _) => Some(mask),
        }
    }

    pub fn job_passed(self) -> bool {
        self != Self::RetryInUnpassedJob
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SeenCrash {
    pub fingerprint: FingerprintId,
    /// As on the sighting.
    pub specific: bool,
    pub test: Option<String>,
    /// The test runner tried it again and it passed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub passed_on_retry: bool,
    /// Format 1 kept no reports.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub report: Option<ReportId>,
    /// What `alibi-run --again` said in this job run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub further_runs: Option<FurtherRuns>,
    /// What `alibi-run --finish` said in this job run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub later_tests: Option<LaterTests>,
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
    pub fn summary(&self) -> Option<&LogSummary> {
        use JobRunResult::*;
        match &self.result {
            Passed => None,
            PassedAndRead(summary) | Failed(summary) | Cancelled(summary) => Some(summary),
        }
    }

    /// A cancelled job counts as failed if it crashed.
    pub fn failure(&self) -> Option<&LogSummary> {
        let has_failed = matches!(self.result, JobRunResult::Failed(_)) || self.failed_of_a_crash();
        self.summary().filter(|_| has_failed)
    }

    pub fn has_passed(&self) -> bool {
        use JobRunResult::*;
        matches!(self.result, Passed | PassedAndRead(_))
    }

    /// Whether its log was read to the end.
    pub fn was_read(&self) -> bool {
        self.summary().is_some_and(|it| it.gap.is_none())
    }

    pub fn crashes(&self) -> &[SeenCrash] {
        self.summary().map_or(&[], |summary| &summary.crashes)
    }

    pub fn mask_of(&self, crash: &SeenCrash) -> Option<Mask> {
        Mask::of(crash.passed_on_retry, self.has_passed())
    }

    /// Whether a crash is among the reasons why it failed.
    pub fn failed_of_a_crash(&self) -> bool {
        self.crashes().iter().any(|it| self.mask_of(it).is_none())
    }

    /// Whether a pull request's comment may speak of it.
    pub fn is_notable(&self) -> bool {
        self.failure().is_some() || !self.crashes().is_empty()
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
