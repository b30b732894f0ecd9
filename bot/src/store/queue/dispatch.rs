//! The loop that wakes timers, takes leases and starts workers.

use std::collections::HashMap;
use std::marker::PhantomData;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use tokio::task::{self, JoinError, JoinSet};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::entry::{Due, Entry};
use super::lease::{HEARTBEAT, Replica};
use super::scheduler::{Assignment, Scheduler, Taken};
use super::tables::{self, Timer};
use super::worker::Worker;
use super::{Core, Handler, Queue, Work};
use crate::store::kv::{Scan, StoreError};

/// How often to look for what other replicas have queued or left behind.
const POLL: Duration = Duration::from_millis(250);
const PAUSE_AFTER_ERROR: Duration = Duration::from_secs(1);
/// How long running jobs get to finish on a clean stop. The rest run again later.
const GRACE: Duration = Duration::from_secs(8);
const TIMERS_AT_ONCE: usize = 100;

impl<W: Work> Queue<W> {
    /// Runs jobs until `stopping` is cancelled. Dropping the future abandons them as a crash would.
    pub async fn work(&self, handler: impl Handler<W>, stopping: CancellationToken) {
        let (store, replica) = (&self.core.store, Replica::new());
        let mut dispatcher = Dispatcher {
            core: Arc::clone(&self.core),
            handler: Arc::new(handler),
            replica,
            scheduler: Scheduler::default(),
            workers: JoinSet::new(),
            assignments: HashMap::new(),
            stopping: stopping.clone(),
            work: PhantomData,
        };
        // A lease without a heartbeat would be anyone's to take.
        if store.is_shared() {
            _ = replica.beat(store).await;
        }
        let heartbeat = async {
            while store.is_shared() {
                sleep(HEARTBEAT).await;
                _ = replica.beat(store).await;
            }
            std::future::pending().await
        };
        let work = async {
            stopping.run_until_cancelled(dispatcher.run()).await;
            _ = timeout(GRACE, dispatcher.workers.join_all()).await;
        };
        tokio::select! {
            () = heartbeat => {}
            () = work => {}
        }
        _ = timeout(PAUSE_AFTER_ERROR, replica.retire(store)).await;
    }
}

struct Dispatcher<W, H> {
    core: Arc<Core>,
    handler: Arc<H>,
    replica: Replica,
    scheduler: Scheduler,
    workers: JoinSet<()>,
    assignments: HashMap<task::Id, Assignment>,
    stopping: CancellationToken,
    work: PhantomData<W>,
}

impl<W: Work, H: Handler<W>> Dispatcher<W, H> {
    async fn run(&mut self) {
        loop {
            if let Err(error) = self.step().await {
                tracing::error!("cannot start jobs: {error}");
                sleep(PAUSE_AFTER_ERROR).await;
            }
        }
    }

    /// Starts what can be started, then waits for a reason to look again.
    async fn step(&mut self) -> Result<(), StoreError> {
        let core = Arc::clone(&self.core);
        let changed = core.changed.notified();
        while let Some(ended) = self.workers.try_join_next_with_id() {
            self.vacate(ended);
        }
        let started = Instant::now();
        let next_timer = wake_timers(&core).await?;
        self.start_workers().await?;
        // Commits come by the thousand. Looking after each would take the time that jobs need.
        let rest = sleep(started.elapsed() * 4);
        tokio::select! {
            Some(ended) = self.workers.join_next_with_id() => self.vacate(ended),
            _ = async { tokio::join!(changed, rest) } => {}
            () = core.clock.sleep_until(next_timer.unwrap_or(Timestamp::MAX)) => {}
            () = sleep(POLL) => {}
        }
        Ok(())
    }

    async fn start_workers(&mut self) -> Result<(), StoreError> {
        let store = self.core.store.clone();
        let mut leases: Vec<_> = self
            .assignments
            .values()
            .map(Assignment::lease_name)
            .collect();
        loop {
            let taken = Taken {
                running: self.assignments.values().collect(),
                leases: &leases,
            };
            let Some(assignment) = self.scheduler.next(&store.txn(), &taken).await? else {
                return Ok(());
            };
            leases.push(assignment.lease_name());
            if let Some(lease) = self
                .replica
                .acquire(&store, assignment.lease_name())
                .await?
            {
                self.spawn(Worker {
                    core: Arc::clone(&self.core),
                    assignment,
                    lease,
                    stopping: self.stopping.clone(),
                });
            }
        }
    }

    fn spawn(&mut self, worker: Worker) {
        let (assignment, handler) = (worker.assignment.clone(), Arc::clone(&self.handler));
        let task = self.workers.spawn(async move {
            if let Err(error) = worker.work(&*handler).await {
                tracing::warn!("a job's outcome was not stored, so it will run again: {error}");
                sleep(PAUSE_AFTER_ERROR).await;
            }
        });
        self.assignments.insert(task.id(), assignment);
    }

    fn vacate(&mut self, ended: Result<(task::Id, ()), JoinError>) {
        let task = ended.map_or_else(|error| error.id(), |(task, ())| task);
        self.assignments.remove(&task);
    }
}

/// Makes the jobs whose time has come ready. Returns when to do that next.
async fn wake_timers(core: &Core) -> Result<Option<Timestamp>, StoreError> {
    let (txn, now) = (core.store.txn(), core.clock.now());
    let first = txn.scan::<Timer>(&(), Scan::first(1)).await?.pop();
    let next = first.map(|((due, _), _)| due);
    if next.is_none_or(|due| due > now) {
        return Ok(next);
    }
    core.transact(|| async {
        let mut txn = core.store.txn();
        for ((due, key), _) in txn.scan::<Timer>(&(), Scan::first(TIMERS_AT_ONCE)).await? {
            if due <= now {
                tables::update(&mut txn, &key, |entry| Some(woken(entry?, due))).await?;
            }
        }
        txn.commit().await.map(|()| next)
    })
    .await
}

fn woken(mut entry: Entry, timer: Timestamp) -> Entry {
    if entry.due == Due::At(timer) {
        entry.due = Due::Now;
    }
    entry
}
