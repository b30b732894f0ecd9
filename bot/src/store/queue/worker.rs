//! A worker runs jobs under one lease: a single job, or several in a row from an exclusive lane.

use std::any::Any;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::anyhow;
use futures_util::FutureExt;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use super::entry::{Due, Entry};
use super::lease::Lease;
use super::scheduler::Assignment;
use super::tables::{Ready, Tier};
use super::{Attempt, Core, Handler, JobError, Work};
use crate::store::kv::{Scan, StoreError};

/// After this long a lane starts no further job, and gives its slot to the next in line.
const LONGEST_HOLD: Duration = Duration::from_millis(250);
/// A backstop: a job that hangs would hold its lane for ever.
const LONGEST_JOB: Duration = Duration::from_hours(1);

pub struct Worker {
    pub core: Arc<Core>,
    pub assignment: Assignment,
    pub lease: Lease,
    pub stopping: CancellationToken,
}

impl Worker {
    pub async fn work<W: Work>(mut self, handler: &impl Handler<W>) -> Result<(), StoreError> {
        let result = self.run_jobs(handler).await;
        let released = self.lease.release(&self.core.store).await;
        result.and(released)
    }

    async fn run_jobs<W: Work>(&mut self, handler: &impl Handler<W>) -> Result<(), StoreError> {
        let started = Instant::now();
        while let Some(entry) = self.next_job().await? {
            let span = tracing::error_span!("job", key = entry.spec.key);
            self.lease = self.run(entry, handler).instrument(span).await?;
            let is_over = started.elapsed() > LONGEST_HOLD || self.stopping.is_cancelled();
            if is_over || self.assignment.job.is_some() {
                break;
            }
        }
        Ok(())
    }

    /// Read under the lease: what the dispatcher saw before taking it may be done by now.
    async fn next_job(&self) -> Result<Option<Entry>, StoreError> {
        let key = match &self.assignment.job {
            Some(key) => Some(key.clone()),
            None => self.head_of_lane().await?,
        };
        let Some(key) = key else {
            return Ok(None);
        };
        let entry = self.core.store.txn().get::<Entry>(&key).await?;
        let lane = self.assignment.line.lane;
        Ok(entry.filter(|entry| entry.due == Due::Now && entry.spec.lane == lane))
    }

    async fn head_of_lane(&self) -> Result<Option<String>, StoreError> {
        let (txn, line) = (self.core.store.txn(), self.assignment.line);
        for tier in [Tier::Foreground, Tier::Background] {
            let prefix = (tier, line.group, line.lane);
            let head = txn.scan::<Ready>(&prefix, Scan::first(1)).await?.pop();
            if head.is_some() || tier == line.tier {
                return Ok(head.map(|((.., place), Ready)| place.key));
            }
        }
        Ok(None)
    }

    async fn run<W: Work>(
        &self,
        entry: Entry,
        handler: &impl Handler<W>,
    ) -> Result<Lease, StoreError> {
        let job = serde_json::from_str(entry.work.get());
        let mut attempt = Attempt::new(&self.core, entry, self.lease.clone());
        let result = match job {
            Ok(job) => contain(async { handler.handle(job, &mut attempt).await }).await,
            // During an upgrade, a newer replica may have queued it and can run it.
            Err(error) => Err(JobError::Retry(anyhow!("unknown kind of job: {error}"))),
        };
        attempt.end(result).await
    }
}

/// Turns a panic or a hang into an error of that one job.
async fn contain(job: impl Future<Output = Result<(), JobError>>) -> Result<(), JobError> {
    let job = AssertUnwindSafe(job).catch_unwind();
    let error = match tokio::time::timeout(LONGEST_JOB, job).await {
        Ok(Ok(result)) => return result,
        Ok(Err(panic)) => anyhow!("the job panicked: {}", message_of(&*panic)),
        Err(_) => anyhow!("the job was stopped after {LONGEST_JOB:?}"),
    };
    Err(JobError::Retry(error))
}

fn message_of(panic: &(dyn Any + Send)) -> &str {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    formatted
        .or_else(|| panic.downcast_ref().copied())
        .unwrap_or("no message")
}
