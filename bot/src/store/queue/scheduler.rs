//! Chooses what runs next: groups in rotation, lanes in rotation within each, as far as slots allow.
//!
//! The search skips from line to line in the index, so its cost depends on how many jobs are
//! running and not on how many are waiting.

use std::collections::HashMap;

use super::Lane;
use super::tables::{Ready, Tier};
use crate::store::kv::{Scan, StoreError, Txn};

/// How many workers one replica runs at a time, in all and for one group.
struct Slots {
    total: usize,
    per_group: usize,
}

const EXCLUSIVE: Slots = Slots {
    total: 32,
    per_group: 8,
};
const PARALLEL: Slots = Slots {
    total: 12,
    per_group: 6,
};
/// Background workers count against the slots above too, and can never fill them.
const BACKGROUND: Slots = Slots {
    total: 6,
    per_group: 3,
};

/// The due jobs that wait one behind the other.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WaitingLine {
    pub tier: Tier,
    pub group: Option<u64>,
    pub lane: Lane,
}

/// What a worker is started for: a whole exclusive lane, or one job of a parallel one.
#[derive(Clone, Debug)]
pub struct Assignment {
    pub line: WaitingLine,
    pub job: Option<String>,
}

impl Assignment {
    pub fn lease_name(&self) -> String {
        match self.line.lane {
            Lane::Exclusive(id) => format!("lane/{id}"),
            Lane::Parallel => format!("job/{}", self.job.as_deref().unwrap_or_default()),
        }
    }
}

/// The assignments that are not to be offered.
pub struct Taken<'a> {
    pub running: Vec<&'a Assignment>,
    /// Names of leases in use, here or on another replica.
    pub leases: &'a [String],
}

impl Taken<'_> {
    fn has_room(
        &self,
        slots: &Slots,
        group: Option<u64>,
        uses: impl Fn(&WaitingLine) -> bool,
    ) -> bool {
        let lines = || {
            self.running
                .iter()
                .map(|assignment| &assignment.line)
                .filter(|it| uses(it))
        };
        lines().count() < slots.total
            && lines().filter(|line| line.group == group).count() < slots.per_group
    }

    fn has_room_in_tier(&self, tier: Tier, group: Option<u64>) -> bool {
        tier == Tier::Foreground || self.has_room(&BACKGROUND, group, |line| line.tier == tier)
    }

    fn has_parallel_room(&self, group: Option<u64>) -> bool {
        self.has_room(&PARALLEL, group, |line| line.lane == Lane::Parallel)
    }

    fn has_exclusive_room(&self, group: Option<u64>) -> bool {
        self.has_room(&EXCLUSIVE, group, |line| line.lane != Lane::Parallel)
    }

    fn is_free(&self, assignment: &Assignment) -> bool {
        !self.leases.contains(&assignment.lease_name())
    }
}

/// Remembers who was served last.
#[derive(Default)]
pub struct Scheduler {
    last_group: HashMap<(Tier, Kind), Option<u64>>,
    last_lane: HashMap<(Tier, Option<u64>), Lane>,
}

/// Each kind of lane has slots, and so a rotation, of its own.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    Exclusive,
    Parallel,
}

impl Scheduler {
    pub async fn next(
        &mut self,
        txn: &Txn,
        taken: &Taken<'_>,
    ) -> Result<Option<Assignment>, StoreError> {
        for tier in [Tier::Foreground, Tier::Background] {
            for kind in [Kind::Exclusive, Kind::Parallel] {
                if let Some(assignment) = self.next_of(txn, taken, tier, kind).await? {
                    self.last_group.insert((tier, kind), assignment.line.group);
                    return Ok(Some(assignment));
                }
            }
        }
        Ok(None)
    }

    async fn next_of(
        &mut self,
        txn: &Txn,
        taken: &Taken<'_>,
        tier: Tier,
        kind: Kind,
    ) -> Result<Option<Assignment>, StoreError> {
        let has_room = |group| {
            taken.has_room_in_tier(tier, group)
                && match kind {
                    Kind::Exclusive => taken.has_exclusive_room(group),
                    Kind::Parallel => taken.has_parallel_room(group),
                }
        };
        let mut previous = self.last_group.get(&(tier, kind)).copied();
        let mut seen = Vec::new();
        while let Some(group) = group_after(txn, tier, previous).await? {
            if seen.contains(&group) {
                break;
            }
            let assignment = match kind {
                _ if !has_room(group) => None,
                Kind::Exclusive => self.free_lane(txn, taken, tier, group).await?,
                Kind::Parallel => free_job(txn, taken, tier, group).await?,
            };
            if assignment.is_some() {
                return Ok(assignment);
            }
            seen.push(group);
            previous = Some(group);
        }
        Ok(None)
    }

    async fn free_lane(
        &mut self,
        txn: &Txn,
        taken: &Taken<'_>,
        tier: Tier,
        group: Option<u64>,
    ) -> Result<Option<Assignment>, StoreError> {
        // The parallel lane sorts before all others, so starting after it starts over.
        let resume = self.last_lane.get(&(tier, group)).copied();
        for mut previous in resume.into_iter().chain([Lane::Parallel]) {
            loop {
                let next = Scan::first(1).after(&(tier, group, previous));
                let Some(((_, _, lane, _), Ready)) =
                    txn.scan::<Ready>(&(tier, group), next).await?.pop()
                else {
                    break;
                };
                let line = WaitingLine { tier, group, lane };
                let assignment = Assignment { line, job: None };
                if taken.is_free(&assignment) {
                    self.last_lane.insert((tier, group), lane);
                    return Ok(Some(assignment));
                }
                previous = lane;
            }
        }
        Ok(None)
    }
}

/// The next group that has a job due, starting over after the last.
async fn group_after(
    txn: &Txn,
    tier: Tier,
    previous: Option<Option<u64>>,
) -> Result<Option<Option<u64>>, StoreError> {
    let onward = previous.map(|group| Scan::first(1).after(&(tier, group)));
    for scan in onward.into_iter().chain([Scan::first(1)]) {
        if let Some(((_, group, ..), Ready)) = txn.scan::<Ready>(&(tier,), scan).await?.pop() {
            return Ok(Some(group));
        }
    }
    Ok(None)
}

async fn free_job(
    txn: &Txn,
    taken: &Taken<'_>,
    tier: Tier,
    group: Option<u64>,
) -> Result<Option<Assignment>, StoreError> {
    let lane = Lane::Parallel;
    let enough = Scan::first(taken.leases.len() + 1);
    let jobs = txn.scan::<Ready>(&(tier, group, lane), enough).await?;
    let mut assignments = jobs.into_iter().map(|((.., place), Ready)| Assignment {
        line: WaitingLine { tier, group, lane },
        job: Some(place.key),
    });
    Ok(assignments.find(|assignment| taken.is_free(assignment)))
}
