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
        match sighting.mask {
            None => cost.lost_seconds += u64::from(sighting.job_seconds),
            Some(Mask::Retry | Mask::RetryInUnpassedJob) => cost.retried += 1,
            Some(Mask::Report) => {}
        }
        if let Some(&Day(last)) = self.0.keys().next_back() {
            self.0.retain(|day, _| day.0 >= last - WEEK_DAYS);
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
