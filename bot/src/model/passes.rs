//! Passing runs, kept as one small row for each job and day.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::Sha;

/// Runs that are counted together.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Scope {
    Trunk(String),
    Pulls,
}

const RUNS_KEPT_A_DAY: usize = 16;

/// How often one job passed on one day.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DailyPasses {
    pub passed: u32,
    /// The day's last few passing runs, oldest first.
    pub greens: Vec<PassingRun>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PassingRun {
    pub commit: Sha,
    pub began: Timestamp,
}

impl DailyPasses {
    pub fn count(&mut self, run: PassingRun) {
        self.passed += 1;
        self.greens.push(run);
        self.greens.sort_by_key(|run| run.began);
        if self.greens.len() > RUNS_KEPT_A_DAY {
            self.greens.remove(0);
        }
    }
}
