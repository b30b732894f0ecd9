//! The indexes over the jobs, and the one function that keeps them true.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::entry::{Due, Entry};
use super::{Lane, Priority};
use crate::store::kv::{Key, Record, StoreError, Txn};

/// A job that is due. It keeps its row while it runs.
#[derive(Serialize, Deserialize)]
pub struct Ready;

impl Record for Ready {
    const TABLE: &'static str = "queue.ready";
    type Key = (Tier, Option<u64>, Lane, Place);
}

/// A job that will be due at a time.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct Timer {
    pub pending: bool,
}

impl Record for Timer {
    const TABLE: &'static str = "queue.timer";
    type Key = (Timestamp, String);
}

/// A job that is neither periodic nor exhausted, by the time it was queued for.
#[derive(Serialize, Deserialize)]
pub struct Pending;

impl Record for Pending {
    const TABLE: &'static str = "queue.pending";
    type Key = (Timestamp, String);
}

/// A job that has used up its quick retries, by the time of its last failure.
#[derive(Serialize, Deserialize)]
pub struct Exhausted;

impl Record for Exhausted {
    const TABLE: &'static str = "queue.exhausted";
    type Key = (Timestamp, String);
}

/// Changes a key's entry and its index rows, provided that nobody else does before the commit.
pub async fn update(
    txn: &mut Txn,
    key: &String,
    change: impl FnOnce(Option<Entry>) -> Option<Entry>,
) -> Result<(), StoreError> {
    let before = txn.watch::<Entry>(key).await?;
    if let Some(entry) = &before {
        index(txn, entry, false);
    }
    match change(before) {
        Some(entry) => {
            index(txn, &entry, true);
            txn.put(key, &entry);
        }
        None => txn.delete::<Entry>(key),
    }
    Ok(())
}

fn index(txn: &mut Txn, entry: &Entry, present: bool) {
    fn set<R: Record>(txn: &mut Txn, key: R::Key, row: R, present: bool) {
        if present {
            txn.put(&key, &row);
        } else {
            txn.delete::<R>(&key);
        }
    }

    let (spec, pending) = (&entry.spec, entry.is_pending());
    let key = || spec.key.clone();
    match entry.due {
        Due::Now => {
            let place = Place {
                rank: spec.priority as u8,
                arrival: entry.arrival,
                key: key(),
            };
            let tier = Tier::of(spec.priority);
            set(txn, (tier, spec.group, spec.lane, place), Ready, present);
        }
        Due::At(time) => set(txn, (time, key()), Timer { pending }, present),
        Due::Never => {}
    }
    if pending {
        set(txn, (entry.queued_at, key()), Pending, present);
    }
    if let Some(failure) = entry.failure.as_ref().filter(|_| entry.is_exhausted()) {
        set(txn, (failure.at, key()), Exhausted, present);
    }
}

/// Background jobs are indexed apart, so that they cost nothing while their slots are taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tier {
    Foreground,
    Background,
}

impl Tier {
    fn of(priority: Priority) -> Self {
        match priority {
            Priority::Intake | Priority::Publish | Priority::Reply => Self::Foreground,
            Priority::Background | Priority::Idle => Self::Background,
        }
    }
}

impl Key for Tier {
    fn encode(&self, bytes: &mut Vec<u8>) {
        (*self == Self::Background).encode(bytes);
    }

    fn decode(bytes: &mut &[u8]) -> Option<Self> {
        Some(match bool::decode(bytes)? {
            false => Self::Foreground,
            true => Self::Background,
        })
    }
}

impl Key for Lane {
    fn encode(&self, bytes: &mut Vec<u8>) {
        match *self {
            Self::Parallel => None::<u64>.encode(bytes),
            Self::Exclusive(id) => Some(id).encode(bytes),
        }
    }

    fn decode(bytes: &mut &[u8]) -> Option<Self> {
        Some(Option::decode(bytes)?.map_or(Self::Parallel, Self::Exclusive))
    }
}

/// Where a job stands in its line.
pub struct Place {
    rank: u8,
    arrival: u64,
    pub key: String,
}

impl Key for Place {
    fn encode(&self, bytes: &mut Vec<u8>) {
        (self.rank, self.arrival).encode(bytes);
        self.key.encode(bytes);
    }

    fn decode(bytes: &mut &[u8]) -> Option<Self> {
        let (rank, arrival, key) = Key::decode(bytes)?;
        Some(Self { rank, arrival, key })
    }
}
