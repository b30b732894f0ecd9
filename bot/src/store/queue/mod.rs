//! A durable job queue in the store, shared by all replicas. It knows nothing of GitHub.
//!
//! A job stays in the store until the commit that holds its effects removes it, so it takes
//! effect once however often it is started.

mod attempt;
mod deliveries;
mod dispatch;
mod entry;
mod lease;
mod overview;
mod replays;
mod scheduler;
mod schema;
mod tables;
#[cfg(test)]
mod tests;
mod work;
mod worker;

use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use jiff::Timestamp;
use tokio::sync::{Notify, mpsc};

pub use self::attempt::Attempt;
pub use self::deliveries::Receipt;
use self::entry::Request;
pub use self::overview::{ExhaustedJob, Overview};
pub use self::replays::{ReplayState, ReplayedJob};
pub use self::schema::schema;
pub use self::work::{Handler, JobError, Lane, Priority, Spec, Work};
use crate::clock::Clock;
use crate::store::kv::{Store, StoreError, Txn};

/// How often a commit is tried while other writers keep getting in first.
const MOST_CONFLICTS: u64 = 100;

/// A handle on the queue, cheap to clone. [`Queue::work`] runs the jobs.
pub struct Queue<W> {
    core: Arc<Core>,
    deliveries: mpsc::Sender<deliveries::Submission>,
    work: PhantomData<fn(W)>,
}

impl<W: Work> Queue<W> {
    pub fn new(store: Store, clock: Clock) -> Self {
        let core = Arc::new(Core {
            store,
            clock,
            changed: Notify::new(),
            last_arrival: AtomicU64::new(0),
        });
        Self {
            deliveries: deliveries::start(Arc::clone(&core)),
            core,
            work: PhantomData,
        }
    }

    /// Queues a job that no delivery asked for.
    pub async fn enqueue(&self, job: W) -> Result<(), StoreError> {
        let core = &self.core;
        let request = &Request::new(&job, core.clock.now())?;
        core.transact(move || async move {
            let mut txn = core.store.txn();
            core.enqueue(&mut txn, request).await?;
            txn.commit().await
        })
        .await
    }
}

impl<W> Clone for Queue<W> {
    fn clone(&self) -> Self {
        Self {
            core: Arc::clone(&self.core),
            deliveries: self.deliveries.clone(),
            work: PhantomData,
        }
    }
}

/// What the parts of one process's queue share.
struct Core {
    store: Store,
    clock: Clock,
    /// Rings after each commit of this process. Other replicas' commits are found by polling.
    changed: Notify,
    last_arrival: AtomicU64,
}

impl Core {
    /// Adds `request` to the queue when `txn` commits.
    async fn enqueue(&self, txn: &mut Txn, request: &Request) -> Result<(), StoreError> {
        let moment = self.moment();
        tables::update(txn, &request.spec.key, |entry| {
            Some(request.merged_into(entry, moment))
        })
        .await
    }

    /// Runs a read-modify-commit again until no other writer gets in between.
    async fn transact<T, F>(&self, mut try_once: impl FnMut() -> F) -> Result<T, StoreError>
    where
        F: Future<Output = Result<T, StoreError>>,
    {
        for conflicts in 0..MOST_CONFLICTS {
            match try_once().await {
                Err(StoreError::Conflict) if conflicts < 3 => {}
                Err(StoreError::Conflict) => {
                    tokio::time::sleep(Duration::from_millis(conflicts % 7)).await;
                }
                result => return result.inspect(|_| self.changed.notify_waiters()),
            }
        }
        Err(StoreError::Conflict)
    }

    fn moment(&self) -> Moment {
        let now = self.clock.now();
        let nanoseconds = u64::try_from(now.as_nanosecond()).unwrap_or_default();
        self.last_arrival.fetch_max(nanoseconds, Ordering::Relaxed);
        let arrival = self.last_arrival.fetch_add(1, Ordering::Relaxed);
        Moment { now, arrival }
    }
}

/// The time, and a place in the order of arrival that no earlier moment of this process has.
#[derive(Clone, Copy)]
struct Moment {
    now: Timestamp,
    arrival: u64,
}
