//! What operators and tests ask of the queue: how much is left, what failed, and try it again.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::entry::{Due, Entry};
use super::tables::{self, Exhausted, Pending, Ready, Timer};
use super::{Queue, Work};
use crate::store::kv::{Record, Scan, StoreError, Txn};

const PAGE: usize = 1000;
/// How long after its last failure an exhausted job is kept.
const KEPT_FOR: Duration = Duration::from_hours(30 * 24);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Overview {
    /// Jobs that are queued, running or waiting for a retry, periodic ones aside.
    pub pending: u64,
    /// How long the oldest of them has been waiting.
    pub oldest_age_seconds: u64,
    pub exhausted: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ExhaustedJob {
    pub key: String,
    pub attempts: u32,
    pub error: String,
    #[schema(value_type = String, format = DateTime)]
    pub failed_at: Timestamp,
    /// When it is tried again by itself, if ever.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub next_try: Option<Timestamp>,
    /// When it was last replayed, if that has not cured it.
    #[serde(default)]
    #[schema(value_type = Option<String>, format = DateTime)]
    pub replayed_at: Option<Timestamp>,
}

impl<W: Work> Queue<W> {
    /// A count above one page may be a little off while jobs come and go. A zero is exact.
    pub async fn overview(&self) -> Result<Overview, StoreError> {
        let txn = self.core.store.txn();
        let oldest = txn.scan::<Pending>(&(), Scan::first(1)).await?.pop();
        let age = oldest.map(|((since, _), _)| self.core.clock.now().duration_since(since));
        Ok(Overview {
            pending: count::<Pending>(&txn).await?,
            oldest_age_seconds: age.map_or(0, |age| age.as_secs().try_into().unwrap_or(0)),
            exhausted: count::<Exhausted>(&txn).await?,
        })
    }

    /// The most recent failure comes first, each with its job if this version can read that.
    pub async fn exhausted(
        &self,
        limit: usize,
    ) -> Result<Vec<(Option<W>, ExhaustedJob)>, StoreError> {
        let (txn, now) = (self.core.store.txn(), self.core.clock.now());
        let mut jobs = Vec::new();
        for ((_, key), Exhausted) in txn.scan::<Exhausted>(&(), Scan::last(limit)).await? {
            if let Some(entry) = txn.get::<Entry>(&key).await? {
                let work = serde_json::from_str(entry.work.get()).ok();
                jobs.extend(describe(entry, now).map(|job| (work, job)));
            }
        }
        Ok(jobs)
    }

    /// Drops the exhausted jobs that nobody has replayed for a month, and the old replays.
    pub async fn prune_exhausted(&self) -> Result<(), StoreError> {
        let oldest = self.core.clock.now() - KEPT_FOR;
        let old = Scan::last(usize::MAX).after(&(oldest,));
        for ((_, key), Exhausted) in self.core.store.txn().scan::<Exhausted>(&(), old).await? {
            let keep_if_due =
                |entry: Entry, _: &mut Txn| (entry.due != Due::Never).then_some(entry);
            self.change_exhausted(&key, keep_if_due).await?;
        }
        self.prune_replays().await
    }

    /// Waits until no job is running or due. Returns when the next pending one will be due.
    pub async fn drain(&self) -> Result<Option<Timestamp>, StoreError> {
        let txn = self.core.store.txn();
        loop {
            let changed = self.core.changed.notified();
            let timers = || txn.scan::<Timer>(&(), Scan::all());
            let before = timers().await?;
            let is_idle = txn.scan::<Ready>(&(), Scan::first(1)).await?.is_empty();
            // A job that moved between the two tables meanwhile may have been missed in both.
            if is_idle && timers().await? == before {
                let now = self.core.clock.now();
                if before.iter().all(|((due, _), _)| *due > now) {
                    let next = before.iter().find(|(_, timer)| timer.pending);
                    return Ok(next.map(|((due, _), _)| *due));
                }
            }
            _ = tokio::time::timeout(Duration::from_millis(20), changed).await;
        }
    }

    pub(super) async fn change_exhausted(
        &self,
        key: &str,
        change: impl Fn(Entry, &mut Txn) -> Option<Entry>,
    ) -> Result<bool, StoreError> {
        let key = key.to_owned();
        let try_once = || async {
            let mut txn = self.core.store.txn();
            let entry = txn.watch::<Entry>(&key).await?;
            let Some(entry) = entry.filter(Entry::is_exhausted) else {
                return Ok(false);
            };
            let changed = change(entry, &mut txn);
            tables::update(&mut txn, &key, |_| changed).await?;
            txn.commit_durably().await.map(|()| true)
        };
        self.core.transact(try_once).await
    }
}

fn describe(entry: Entry, now: Timestamp) -> Option<ExhaustedJob> {
    let failure = entry.failure.filter(|failure| failure.exhaustions > 0)?;
    Some(ExhaustedJob {
        key: entry.spec.key,
        attempts: failure.count,
        error: failure.error,
        failed_at: failure.at,
        replayed_at: entry.replayed_at,
        next_try: match entry.due {
            Due::Now => Some(now),
            Due::At(time) => Some(time),
            Due::Never => None,
        },
    })
}

async fn count<R: Record>(txn: &Txn) -> Result<u64, StoreError> {
    let (mut count, mut scan) = (0, Scan::first(PAGE));
    loop {
        let page = txn.scan::<R>(&(), scan).await?;
        count += page.len() as u64;
        match page.get(PAGE - 1) {
            Some((last, _)) => scan = Scan::first(PAGE).after(last),
            None => return Ok(count),
        }
    }
}
