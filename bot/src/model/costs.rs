//! What a signature has cost lately. It is summed as sightings come, so that a week's view reads none.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::model::{Day, IssueNumber, Mask, Origin, Sighting};

/// A week's view covers today and so many whole days before it.
pub const WEEK_DAYS: i64 = 7;
const MAX_PULLS_A_DAY: usize = 500;

/// The costs of a signature's last day, and of the week before that.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct DailyCosts(BTreeMap<Day, Cost>);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cost {
    pub pulls: BTreeSet<IssueNumber>,
    /// The crashes after which the test runner tried again, and the test passed.
    pub retried: u32,
    /// How long the jobs ran that failed of it.
    pub lost_seconds: u64,
}

impl DailyCosts {
    pub fn count(&mut self, sighting: &Sighting) {
        let cost = self.0.entry(Day::of(sighting.began)).or_default();
        if let Origin::Pull { number, .. } | Origin::MergeQueue { number, .. } = sighting.origin
            && cost.pulls.len() < MAX_PULLS_A_DAY
        {
            cost.pulls.insert(number);
        }
        let (retried, lost_seconds) = cost_of(sighting.mask, sighting.job_seconds);
        cost.retried += retried;
        cost.lost_seconds += lost_seconds;
        if let Some(&Day(last)) = self.0.keys().next_back() {
            self.0.retain(|day, _| day.0 >= last - WEEK_DAYS);
        }
    }

    /// For a further crash of a job run that was counted with the mask `before`, and has `after`.
    pub fn correct(&mut self, sighting: &Sighting, before: Option<Mask>, after: Option<Mask>) {
        if let Some(cost) = self.0.get_mut(&Day::of(sighting.began)) {
            let [before, after] = [before, after].map(|it| cost_of(it, sighting.job_seconds));
            cost.retried = cost.retried.saturating_sub(before.0) + after.0;
            cost.lost_seconds = cost.lost_seconds.saturating_sub(before.1) + after.1;
        }
    }

    pub fn since(&self, first: Day) -> Cost {
        let mut sum = Cost::default();
        for (_, cost) in self.0.range(first..) {
            sum.pulls.extend(&cost.pulls);
            sum.retried += cost.retried;
            sum.lost_seconds += cost.lost_seconds;
        }
        sum
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// What one job run adds to `retried` and to `lost_seconds`.
fn cost_of(mask: Option<Mask>, job_seconds: u32) -> (u32, u64) {
    match mask {
        None => (0, job_seconds.into()),
        Some(Mask::Retry | Mask::RetryInUnpassedJob) => (1, 0),
        Some(Mask::Report) => (0, 0),
    }
}
