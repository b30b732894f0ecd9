//! Giving an exhausted job its attempts again, and remembering how that went.

use std::collections::HashMap;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use utoipa::ToSchema;

use super::entry::Entry;
use super::{Queue, Work};
use crate::store::kv::{Record, Scan, StoreError, Txn};

const LISTED_FOR: Duration = Duration::from_hours(24);

/// A replay, by its time and its job's key. It outlasts the job, which is removed when it ends.
#[derive(Serialize, Deserialize)]
struct Replay {
    work: Box<RawValue>,
    /// How and when the job left the queue.
    ended: Option<(ReplayState, Timestamp)>,
}

impl Record for Replay {
    const TABLE: &'static str = "runtime.queue.replay";
    type Key = (Timestamp, String);
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ReplayedJob {
    pub key: String,
    #[schema(value_type = String, format = DateTime)]
    pub replayed_at: Timestamp,
    pub state: ReplayState,
    /// Why its latest attempt since the replay failed, unless it has succeeded.
    pub error: Option<String>,
    /// When it is tried next, if it is waiting.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub next_try: Option<Timestamp>,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub succeeded_at: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ReplayState {
    /// It is queued, running or waiting for a retry.
    Pending,
    Succeeded,
    /// It is exhausted again.
    Failed,
    /// It waits for its repository's broken settings file to be mended, and is then pending again.
    OnHold,
    /// It was not carried out, since the App has been removed from its repository.
    Dropped,
}

impl<W: Work> Queue<W> {
    /// Gives an exhausted job all its attempts again. Returns whether there was one of that key.
    pub async fn replay(&self, key: &str) -> Result<bool, StoreError> {
        self.change_exhausted(key, |mut entry, txn| {
            let moment = self.core.moment();
            if let Some(earlier) = entry.replayed_at.replace(moment.now) {
                txn.delete::<Replay>(&(earlier, key.to_owned()));
            }
            record(txn, &entry, None);
            entry.generation += 1;
            Some(entry.started_afresh(moment))
        })
        .await
    }

    /// The last day's replays, the latest first, each with its job if this version can read that.
    pub async fn replays(&self, limit: usize) -> Result<Vec<(Option<W>, ReplayedJob)>, StoreError> {
        let (txn, oldest) = (self.core.store.txn(), self.core.clock.now() - LISTED_FOR);
        let rows = txn.scan::<Replay>(&(), Scan::last(limit)).await?;
        let mut replays = Vec::new();
        for (row_key, mut replay) in rows.into_iter().take_while(|((at, _), _)| *at > oldest) {
            let entry = txn.get::<Entry>(&row_key.1).await?;
            let entry = entry.filter(|entry| entry.replayed_at == Some(row_key.0));
            if entry.is_none() && replay.ended.is_none() {
                // It has ended since the scan, unless an import has replaced the queue.
                replay = txn.get::<Replay>(&row_key).await?.unwrap_or(replay);
            }
            let state = match (&entry, replay.ended) {
                (Some(entry), _) if entry.is_exhausted() => ReplayState::Failed,
                (Some(_), _) => ReplayState::Pending,
                (None, Some((state, _))) => state,
                (None, None) => continue,
            };
            let success = replay.ended.filter(|_| state == ReplayState::Succeeded);
            let (replayed_at, key) = row_key;
            let job = ReplayedJob {
                key,
                replayed_at,
                state,
                next_try: entry.as_ref().and_then(|entry| entry.due.time()),
                error: entry.and_then(|entry| Some(entry.failure?.error)),
                succeeded_at: success.map(|(_, at)| at),
            };
            replays.push((serde_json::from_str(replay.work.get()).ok(), job));
        }
        Ok(replays)
    }

    pub(super) async fn prune_replays(&self) -> Result<(), StoreError> {
        let mut txn = self.core.store.txn();
        let old = Scan::last(usize::MAX).after(&(self.core.clock.now() - LISTED_FOR,));
        let old = txn.scan::<Replay>(&(), old).await?;
        if old.is_empty() {
            return Ok(());
        }
        old.iter().for_each(|(key, _)| txn.delete::<Replay>(key));
        txn.commit().await
    }
}

/// Notes how far the entry's replay has come, if it has one.
pub(super) fn record(txn: &mut Txn, entry: &Entry, ended: Option<(ReplayState, Timestamp)>) {
    if let Some(at) = entry.replayed_at {
        let work = entry.work.clone();
        txn.put(&(at, entry.spec.key.clone()), &Replay { work, ended });
    }
}

/// When each replay that is on hold began, by its job's key.
pub(super) async fn on_hold(txn: &Txn) -> Result<HashMap<String, Timestamp>, StoreError> {
    let mut rows = txn.scan::<Replay>(&(), Scan::all()).await?;
    rows.retain(|(_, replay)| matches!(replay.ended, Some((ReplayState::OnHold, _))));
    Ok(rows.into_iter().map(|((at, key), _)| (key, at)).collect())
}
