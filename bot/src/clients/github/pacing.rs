//! Spaces each installation's writes, so as to stay within GitHub's secondary limits.

use std::collections::{HashMap, VecDeque};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use async_trait::async_trait;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::clock::Clock;
use crate::model::InstallationId;

const CREATIONS_A_MINUTE: usize = 80;
const CREATIONS_AN_HOUR: usize = 500;
/// A job that would wait longer goes back to the queue, and frees its worker.
const LONGEST_WAIT: Duration = Duration::from_secs(5);

/// Keeps a [`Schedule`] for each installation: in memory, or where replicas share it.
#[async_trait]
pub trait Pacer: Send + Sync {
    async fn book(&self, installation: InstallationId, kind: WriteKind) -> anyhow::Result<Booking>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WriteKind {
    /// Makes an issue, a comment or a reaction.
    Creation,
    Change,
}

/// When a write may go ahead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum Booking {
    /// The write is booked, and goes ahead after this wait.
    After(Duration),
    /// Nothing was booked.
    NotBefore(Timestamp),
}

/// The writes that one installation has made or booked.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Schedule {
    last_write: Option<Timestamp>,
    /// The latest, oldest first.
    creations: VecDeque<Timestamp>,
}

impl Schedule {
    /// Books the first free moment, if it is near. An `interval` of zero turns pacing off.
    pub fn book(&mut self, kind: WriteKind, interval: Duration, now: Timestamp) -> Booking {
        if interval.is_zero() {
            return Booking::After(Duration::ZERO);
        }
        let mut free = self.last_write.map_or(now, |last| now.max(last + interval));
        if kind == WriteKind::Creation {
            free = free
                .max(self.room_from(CREATIONS_A_MINUTE, SignedDuration::from_mins(1)))
                .max(self.room_from(CREATIONS_AN_HOUR, SignedDuration::from_hours(1)));
        }
        let wait = now.duration_until(free).unsigned_abs();
        if wait > LONGEST_WAIT {
            return Booking::NotBefore(free);
        }

        self.last_write = Some(free);
        if kind == WriteKind::Creation {
            self.creations.push_back(free);
            let hour_ago = now - SignedDuration::from_hours(1);
            self.creations.retain(|&made| made > hour_ago);
        }
        Booking::After(wait)
    }

    /// From when the last `window` holds fewer than `most` creations.
    fn room_from(&self, most: usize, window: SignedDuration) -> Timestamp {
        let oldest = self.creations.iter().nth_back(most - 1);
        oldest.map_or(Timestamp::MIN, |&made| made + window)
    }
}

/// Paces the writes of this process alone.
pub struct LocalPacer {
    interval: Duration,
    clock: Clock,
    schedules: Mutex<HashMap<InstallationId, Schedule>>,
}

impl LocalPacer {
    pub fn new(interval: Duration, clock: Clock) -> Self {
        Self {
            interval,
            clock,
            schedules: Mutex::default(),
        }
    }
}

#[async_trait]
impl Pacer for LocalPacer {
    async fn book(&self, installation: InstallationId, kind: WriteKind) -> anyhow::Result<Booking> {
        let mut schedules = (self.schedules.lock()).unwrap_or_else(PoisonError::into_inner);
        let schedule = schedules.entry(installation).or_default();
        Ok(schedule.book(kind, self.interval, self.clock.now()))
    }
}

#[cfg(test)]
mod tests {
    use super::WriteKind::{Change, Creation};
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);
    const START: Timestamp = Timestamp::UNIX_EPOCH;

    #[test]
    fn a_burst_is_spread_out_and_its_tail_is_sent_back() {
        let mut schedule = Schedule::default();
        for position in 0..=5 {
            let booking = schedule.book(Change, SECOND, START);
            assert_eq!(booking, Booking::After(position * SECOND));
        }
        for _ in 0..2 {
            let booking = schedule.book(Change, SECOND, START);
            assert_eq!(booking, Booking::NotBefore(START + 6 * SECOND));
        }
    }

    #[test]
    fn creations_are_limited_by_the_minute_and_by_the_hour() {
        for (interval, allowed, window) in [(SECOND / 10, 80, 60), (SECOND, 500, 3600)] {
            let mut schedule = Schedule::default();
            for made in 0..allowed {
                let booking = schedule.book(Creation, interval, START + made * interval);
                assert_eq!(booking, Booking::After(Duration::ZERO));
            }
            let now = START + allowed * interval;
            let one_more = schedule.book(Creation, interval, now);
            assert_eq!(one_more, Booking::NotBefore(START + window * SECOND));
            let edit = schedule.book(Change, interval, now);
            assert_eq!(edit, Booking::After(Duration::ZERO));
        }
    }
}
