//! One try at one job, and the fenced commits that make its effects real.

use std::sync::Arc;

use jiff::Timestamp;

use super::entry::{Entry, Request};
use super::lease::Lease;
use super::tables::Exhausted;
use super::{Core, JobError, ReplayState, Work, replays, tables};
use crate::store::kv::{Scan, StoreError, Txn};

/// What a job has written and queued so far. Nobody else sees it before it is committed.
pub struct Attempt<W> {
    pub txn: Txn,
    /// What a replay is reported as if the job ends without an error. A job that leaves its work
    /// undone says so here.
    pub ending: ReplayState,
    enqueued: Vec<Enqueued<W>>,
    entry: Entry,
    lease: Lease,
    core: Arc<Core>,
}

struct Enqueued<W> {
    job: W,
    due: Timestamp,
    replayed_at: Option<Timestamp>,
}

#[derive(Clone, Copy)]
enum Stage<'a> {
    Checkpoint,
    End(Option<&'a JobError>),
}

impl<W: Work> Attempt<W> {
    pub(super) fn new(core: &Arc<Core>, entry: Entry, lease: Lease) -> Self {
        Self {
            txn: core.store.txn(),
            ending: ReplayState::Succeeded,
            enqueued: Vec::new(),
            entry,
            lease,
            core: Arc::clone(core),
        }
    }

    /// Queues `job` with this attempt's next commit. The running job's own key is queued as it
    /// ends, at the back of its line, which lets a long job, and its replay, go on in steps.
    pub fn enqueue(&mut self, job: W) {
        let is_next_step = job.spec().key == self.entry.spec.key;
        self.enqueued.push(Enqueued {
            job,
            due: self.core.clock.now(),
            replayed_at: self.entry.replayed_at.filter(|_| is_next_step),
        });
    }

    pub fn enqueue_at(&mut self, job: W, due: Timestamp) {
        self.enqueued.push(Enqueued {
            job,
            due,
            replayed_at: None,
        });
    }

    /// Queues jobs that ended as [`ReplayState::OnHold`]. One that was a replay goes on as that.
    pub async fn resume(&mut self, jobs: Vec<W>) -> Result<(), StoreError> {
        if jobs.is_empty() {
            return Ok(());
        }
        let (held, due) = (replays::on_hold(&self.txn).await?, self.core.clock.now());
        for job in jobs {
            let replayed_at = held.get(&job.spec().key).copied();
            self.enqueued.push(Enqueued {
                job,
                due,
                replayed_at,
            });
        }
        Ok(())
    }

    /// Whether [`JobError::Retry`] would leave the job exhausted.
    pub fn is_last(&self) -> bool {
        self.entry.is_on_last_attempt()
    }

    /// Whether an operator asked for it.
    pub fn is_replay(&self) -> bool {
        self.entry.replayed_at.is_some()
    }

    /// Whether the job has been tried in vain so often.
    pub fn has_failed(&self, times: u32) -> bool {
        self.entry.has_failed(times)
    }

    /// Queues the group's exhausted jobs afresh.
    pub async fn revive(&mut self, group: u64) -> Result<(), StoreError> {
        for job in self.exhausted(group).await? {
            self.enqueue(job);
        }
        Ok(())
    }

    /// The group's exhausted jobs.
    pub async fn exhausted(&self, group: u64) -> Result<Vec<W>, StoreError> {
        let mut jobs = Vec::new();
        for ((_, key), _) in self.txn.scan::<Exhausted>(&(), Scan::all()).await? {
            let entry = self.txn.get::<Entry>(&key).await?;
            let entry = entry.filter(|entry| entry.spec.group == Some(group));
            jobs.extend(entry.and_then(|entry| serde_json::from_str(entry.work.get()).ok()));
        }
        Ok(jobs)
    }

    /// Puts what is pending, and every earlier commit, on disk. The job goes on, and it still had
    /// its lease a moment ago: call this before doing what cannot be taken back.
    pub async fn checkpoint(&mut self) -> Result<(), StoreError> {
        self.lease = self.commit(Stage::Checkpoint).await?;
        self.txn = self.core.store.txn();
        let own_key = &self.entry.spec.key;
        self.enqueued.retain(|it| it.job.spec().key == *own_key);
        Ok(())
    }

    /// Records how the job ended. Returns the lease, for the lane's next job.
    pub(super) async fn end(mut self, result: Result<(), JobError>) -> Result<Lease, StoreError> {
        let job_error = match result {
            Err(job_error) => job_error,
            Ok(()) => match self.commit(Stage::End(None)).await {
                // Left as it is, a job whose writes are refused would run again without a pause.
                Err(error) => error.into(),
                finished => return finished,
            },
        };
        self.log(&job_error);
        self.txn = self.core.store.txn();
        self.enqueued.clear();
        self.commit(Stage::End(Some(&job_error))).await
    }

    fn log(&self, job_error: &JobError) {
        match job_error {
            JobError::Wait(until) => tracing::debug!(%until, "the job waits"),
            JobError::Retry(error) if !self.is_last() => tracing::warn!("will retry: {error:#}"),
            JobError::Retry(error) | JobError::GiveUp(error) => {
                tracing::error!("the job is exhausted: {error:#}");
            }
        }
    }

    async fn commit(&self, stage: Stage<'_>) -> Result<Lease, StoreError> {
        self.core.transact(|| self.try_commit(stage)).await
    }

    async fn try_commit(&self, stage: Stage<'_>) -> Result<Lease, StoreError> {
        let (core, own_key) = (&self.core, &self.entry.spec.key);
        let mut txn = self.txn.clone();
        let renewed = self.lease.fence(&mut txn);
        if let Stage::End(job_error) = stage {
            let has_ended = job_error.is_none();
            if has_ended {
                replays::record(&mut txn, &self.entry, Some((self.ending, core.clock.now())));
            }
            tables::update(&mut txn, own_key, |entry| {
                // It stays in the queue if it was asked for again meanwhile, but not as this replay.
                let mut entry = entry?;
                (entry.replayed_at).take_if(|at| has_ended && Some(*at) == self.entry.replayed_at);
                entry.settled(self.entry.generation, job_error, core.moment())
            })
            .await?;
        }
        for enqueued in &self.enqueued {
            let mut request = Request::new(&enqueued.job, enqueued.due)?;
            request.replayed_at = enqueued.replayed_at;
            if request.spec.key != *own_key || matches!(stage, Stage::End(_)) {
                core.enqueue(&mut txn, &request).await?;
            }
        }
        let result = match stage {
            Stage::Checkpoint => txn.commit_durably().await,
            Stage::End(_) => txn.commit().await,
        };
        match result {
            Err(StoreError::Conflict) if !self.lease.is_held(&core.store).await? => {
                Err(StoreError::LeaseLost)
            }
            result => result.map(|()| renewed),
        }
    }
}
