//! Job runs, the workflow runs that they belong to, and re-runs.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::table::Table;
use super::{Ledger, Result};
use crate::model::{
    CiJob, CountedLog, JobId, JobRun, PendingStatus, RecordedJobRun, ReportedJobRun, RerunRequest,
    RunId, Sha, WorkflowId, WorkflowRun, digest,
};
use crate::store::kv::Scan;

impl Table for RecordedJobRun {
    const NAME: &'static str = "outcomes";
    /// The commit, the job and the job run's id.
    type Key = (Sha, String, String);
}

/// A row is a passing job run whose webhook overtook that of its workflow run.
impl Table for ReportedJobRun {
    const NAME: &'static str = "parked_jobs";
    type Key = (RunId, JobId);
}

impl Table for PendingStatus {
    const NAME: &'static str = "started_jobs";
    /// The commit and the status's name.
    type Key = (Sha, String);
}

impl Table for CountedLog {
    const NAME: &'static str = "counted_logs";
    /// The digest of the log's name.
    type Key = (String,);
}

impl Table for WorkflowRun {
    const NAME: &'static str = "runs";
    type Key = (RunId,);
}

impl Table for RerunRequest {
    const NAME: &'static str = "rerun_wishes";
    type Key = (RunId,);
}

/// When the `retry` setting re-ran a workflow on a commit, which it does once.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct AutoRerun(pub Timestamp);

impl Table for AutoRerun {
    const NAME: &'static str = "retried";
    type Key = (Sha, Option<WorkflowId>);
}

impl Ledger {
    /// Every job run on a commit, in the order of their recording.
    pub async fn job_runs_on(&self, commit: &Sha) -> Result<Vec<RecordedJobRun>> {
        let mut job_runs: Vec<RecordedJobRun> = self.all((commit.clone(),)).await?;
        job_runs.sort_by_key(|recorded| recorded.recorded_at);
        Ok(job_runs)
    }

    /// The runs of one job on a commit.
    pub async fn runs_of_job(&self, job: &CiJob, commit: &Sha) -> Result<Vec<RecordedJobRun>> {
        self.all((commit.clone(), job_key(job))).await
    }

    pub fn save_job_run(&mut self, recorded: &RecordedJobRun) {
        let JobRun {
            commit, job, id, ..
        } = &recorded.job_run;
        self.put((commit.clone(), job_key(job), id.clone()), recorded);
    }

    /// Keeps a job run until its workflow run is known.
    pub fn park_job_run(&mut self, run: RunId, job: JobId, reported: &ReportedJobRun) {
        self.put((run, job), reported);
    }

    /// Removes and returns the job runs that waited for this workflow run.
    pub async fn take_parked_job_runs(&mut self, run: RunId) -> Result<Vec<ReportedJobRun>> {
        let mut parked = Vec::new();
        for (key, reported) in self.scan::<ReportedJobRun>((run,), Scan::all()).await? {
            self.delete::<ReportedJobRun>(key);
            parked.push(reported);
        }
        Ok(parked)
    }

    pub async fn pending_status(&self, commit: &Sha, name: &str) -> Result<Option<PendingStatus>> {
        self.get((commit.clone(), name.to_owned())).await
    }

    pub fn save_pending_status(&mut self, commit: &Sha, name: &str, pending: PendingStatus) {
        self.put((commit.clone(), name.to_owned()), &pending);
    }

    pub async fn counted_log(&self, log: &str) -> Result<Option<CountedLog>> {
        self.get((digest(log),)).await
    }

    pub fn save_counted_log(&mut self, log: &str, counted: &CountedLog) {
        self.put((digest(log),), counted);
    }

    pub async fn workflow_run(&self, id: RunId) -> Result<Option<WorkflowRun>> {
        self.get((id,)).await
    }

    pub fn save_workflow_run(&mut self, id: RunId, run: &WorkflowRun) {
        self.put((id,), run);
    }

    pub async fn rerun_request(&self, run: RunId) -> Result<Option<RerunRequest>> {
        self.get((run,)).await
    }

    pub fn save_rerun_request(&mut self, run: RunId, request: &RerunRequest) {
        self.put((run,), request);
    }

    pub fn delete_rerun_request(&mut self, run: RunId) {
        self.delete::<RerunRequest>((run,));
    }

    /// Whether the `retry` setting has re-run the workflow on this commit.
    pub async fn was_auto_rerun(&self, commit: &Sha, workflow: Option<WorkflowId>) -> Result<bool> {
        Ok(self
            .get::<AutoRerun>((commit.clone(), workflow))
            .await?
            .is_some())
    }

    pub fn save_auto_rerun(&mut self, commit: &Sha, workflow: WorkflowId, at: Timestamp) {
        self.put((commit.clone(), Some(workflow)), &AutoRerun(at));
    }
}

pub(super) fn job_key(job: &CiJob) -> String {
    format!("{} {}", job.workflow.map_or(0, |id| id.0), job.name)
}
