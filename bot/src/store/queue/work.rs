//! What the queue's user provides: jobs, where each belongs, and a handler for them.

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Attempt;
use crate::store::kv::StoreError;

pub trait Work: Serialize + DeserializeOwned + Send + Sync + 'static {
    fn spec(&self) -> Spec;
}

pub trait Handler<W>: Send + Sync + 'static {
    /// On `Ok`, one commit applies what `attempt` holds and finishes the job.
    fn handle(
        &self,
        job: W,
        attempt: &mut Attempt<W>,
    ) -> impl Future<Output = Result<(), JobError>> + Send;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spec {
    /// Jobs with one key coalesce into the latest of them, due at the earliest of their times.
    /// One that arrives while its key is running makes it run again.
    pub key: String,
    pub lane: Lane,
    pub priority: Priority,
    /// Groups take turns, and none gets all the slots. A lane's order holds within a group.
    pub group: Option<u64>,
    /// A periodic job is never counted as pending, and never given up for good.
    pub periodic: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Lane {
    /// Beside any other job, as far as there are slots.
    Parallel,
    /// One job at a time across all replicas: by priority, then in order of arrival.
    Exclusive(u64),
}

/// The most urgent comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Priority {
    Intake,
    Publish,
    Reply,
    Background,
    /// Background work that there is no end of.
    Idle,
}

/// Why a job did not finish. What it wrote or queued since its last checkpoint is dropped.
#[derive(Debug)]
pub enum JobError {
    /// Try again after a pause that doubles, until the job is exhausted.
    Retry(anyhow::Error),
    /// Try again at that time. This costs no attempt.
    Wait(Timestamp),
    /// Trying again soon would not help: the job is exhausted at once.
    GiveUp(anyhow::Error),
}

impl From<StoreError> for JobError {
    fn from(error: StoreError) -> Self {
        Self::Retry(error.into())
    }
}
