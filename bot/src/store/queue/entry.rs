//! A job's life as pure functions: requested, coalesced, postponed, retried and exhausted.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{JobError, Moment, Spec, Work};
use crate::store::kv::{Record, StoreError};

/// Retries after 1, 2, 4, 8, 16 and 32 seconds, before a job counts as exhausted.
const QUICK_RETRIES: u32 = 6;
/// An exhausted job is tried again after so many minutes,
const SLOW_PAUSES: [i64; 4] = [2, 5, 15, 30];
/// and then hourly, so that an outage of up to a day loses nothing.
const HOURLY_RETRIES: usize = 24;
/// Or a job that waits for a time in the past would spin.
const SHORTEST_WAIT: SignedDuration = SignedDuration::from_millis(100);
const LONGEST_ERROR: usize = 1000;

/// The one stored job of a key.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub work: Box<RawValue>,
    pub spec: Spec,
    /// Rises with every request. A run settles only the generation that it started with.
    pub generation: u64,
    pub arrival: u64,
    pub queued_at: Timestamp,
    pub due: Due,
    pub failure: Option<Failure>,
    /// Set from an operator's replay until the job ends without an error.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replayed_at: Option<Timestamp>,
}

impl Record for Entry {
    const TABLE: &'static str = "queue.job";
    type Key = String;
}

/// The soonest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Due {
    Now,
    At(Timestamp),
    Never,
}

impl Due {
    pub fn time(self) -> Option<Timestamp> {
        match self {
            Self::At(time) => Some(time),
            Self::Now | Self::Never => None,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Failure {
    pub count: u32,
    pub at: Timestamp,
    pub error: String,
    /// How many of the failures left the job exhausted.
    pub exhaustions: usize,
}

impl Entry {
    pub fn is_exhausted(&self) -> bool {
        self.exhaustions() > 0
    }

    pub fn is_pending(&self) -> bool {
        !self.spec.periodic && !self.is_exhausted()
    }

    /// Whether one more failure leaves the job exhausted.
    pub fn is_on_last_attempt(&self) -> bool {
        self.has_failed(QUICK_RETRIES)
    }

    pub fn has_failed(&self, times: u32) -> bool {
        self.is_exhausted() || self.failures() >= times
    }

    /// What is left of this entry after a run of its generation `ran`.
    pub fn settled(self, ran: u64, job_error: Option<&JobError>, moment: Moment) -> Option<Self> {
        if self.generation != ran {
            return Some(self.started_afresh(moment));
        }
        Some(match job_error? {
            JobError::Wait(until) => Self {
                due: Due::At((moment.now + SHORTEST_WAIT).max(*until)),
                ..self
            },
            JobError::Retry(error) if !self.is_on_last_attempt() => {
                let pause = SignedDuration::from_secs(1 << self.failures());
                self.failed(error, Some(pause), 0, moment.now)
            }
            JobError::Retry(error) | JobError::GiveUp(error) => {
                let (pause, exhaustions) = (self.slow_pause(), self.exhaustions() + 1);
                self.failed(error, pause, exhaustions, moment.now)
            }
        })
    }

    /// Due now, at the back of its line, with all its attempts.
    pub fn started_afresh(self, moment: Moment) -> Self {
        Self {
            arrival: moment.arrival,
            queued_at: moment.now,
            due: Due::Now,
            failure: None,
            ..self
        }
    }

    fn failures(&self) -> u32 {
        self.failure.as_ref().map_or(0, |it| it.count)
    }

    fn exhaustions(&self) -> usize {
        self.failure.as_ref().map_or(0, |it| it.exhaustions)
    }

    fn slow_pause(&self) -> Option<SignedDuration> {
        // Nothing else would queue a periodic job again.
        let goes_on = self.spec.periodic || self.exhaustions() < SLOW_PAUSES.len() + HOURLY_RETRIES;
        let minutes = SLOW_PAUSES.get(self.exhaustions()).unwrap_or(&60);
        goes_on.then_some(SignedDuration::from_mins(*minutes))
    }

    fn failed(
        self,
        error: &anyhow::Error,
        pause: Option<SignedDuration>,
        exhaustions: usize,
        now: Timestamp,
    ) -> Self {
        let failure = Failure {
            count: self.failures().saturating_add(1),
            at: now,
            error: format!("{error:#}").chars().take(LONGEST_ERROR).collect(),
            exhaustions,
        };
        Self {
            due: pause.map_or(Due::Never, |pause| Due::At(now + pause)),
            failure: Some(failure),
            ..self
        }
    }
}

/// A wish that a job be run.
#[derive(Clone)]
pub struct Request {
    pub spec: Spec,
    work: Box<RawValue>,
    due: Timestamp,
    /// Set if it goes on with a replay, as its next step or after a hold.
    pub replayed_at: Option<Timestamp>,
}

impl Request {
    pub fn new(job: &impl Work, due: Timestamp) -> Result<Self, StoreError> {
        let work = serde_json::value::to_raw_value(job).map_err(StoreError::bad_record::<Entry>)?;
        let spec = job.spec();
        Ok(Self {
            spec,
            work,
            due,
            replayed_at: None,
        })
    }

    pub fn merged_into(&self, queued: Option<Entry>, moment: Moment) -> Entry {
        let is_due = self.due <= moment.now;
        let fresh = Entry {
            work: self.work.clone(),
            spec: self.spec.clone(),
            generation: 0,
            arrival: moment.arrival,
            queued_at: self.due.max(moment.now),
            due: if is_due { Due::Now } else { Due::At(self.due) },
            failure: None,
            replayed_at: self.replayed_at,
        };
        let Some(queued) = queued else {
            return fresh;
        };
        let keeps_place = queued.due <= fresh.due && !queued.is_exhausted();
        let place = if keeps_place { &queued } else { &fresh };
        Entry {
            spec: Spec {
                // The job may be running, under the lease of the lane that it has.
                lane: queued.spec.lane,
                priority: queued.spec.priority.min(self.spec.priority),
                periodic: queued.spec.periodic && self.spec.periodic,
                ..fresh.spec.clone()
            },
            generation: queued.generation + 1,
            arrival: place.arrival,
            queued_at: place.queued_at,
            due: queued.due.min(fresh.due),
            replayed_at: queued.replayed_at.or(self.replayed_at),
            ..fresh
        }
    }
}
