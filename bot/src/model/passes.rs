//! Passing runs, kept as one small row for each family of jobs and day.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::{CiJob, Sha};

/// Runs that are counted together.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    Trunk(String),
    /// The merge queue's runs too.
    Pulls,
}

impl Scope {
    /// On a trunk, the order of passes and crashes tells a breakage from a flaky crash.
    fn runs_kept_a_day(&self) -> usize {
        match self {
            Self::Trunk(_) => 100,
            Self::Pulls => 16,
        }
    }
}

/// How often one family passed on one day.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DailyPasses {
    pub passed: u32,
    /// The day's last passing runs, oldest first.
    pub greens: Vec<PassingRun>,
    /// A trunk's last runs in which some jobs passed and others failed. They are not in `passed`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub partial: Vec<PassingRun>,
    /// The common name of the jobs that passed, if they have numbers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub jobs: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PassingRun {
    pub commit: Sha,
    pub began: Timestamp,
    /// The jobs that did not pass, if it passed only in part.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub except: Vec<String>,
}

impl PassingRun {
    pub fn new(commit: Sha, began: Timestamp) -> Self {
        Self {
            commit,
            began,
            except: Vec::new(),
        }
    }
}

impl DailyPasses {
    pub fn count(&mut self, scope: &Scope, run: PassingRun) {
        self.passed += 1;
        keep_latest(&mut self.greens, run, scope);
    }

    /// Replaces what was noted of the run. Without exceptions it is not partial.
    pub fn note_partial(&mut self, scope: &Scope, run: PassingRun) {
        (self.partial).retain(|it| (&it.commit, it.began) != (&run.commit, run.began));
        if !run.except.is_empty() {
            keep_latest(&mut self.partial, run, scope);
        }
    }

    pub fn take_back(&mut self, run: &PassingRun) {
        self.passed = self.passed.saturating_sub(1);
        if let Some(position) = self.greens.iter().position(|it| it == run) {
            self.greens.remove(position);
        }
    }
}

fn keep_latest(runs: &mut Vec<PassingRun>, run: PassingRun, scope: &Scope) {
    runs.push(run);
    runs.sort_by_key(|run| run.began);
    if runs.len() > scope.runs_kept_a_day() {
        runs.remove(0);
    }
}

/// One run of a family whose jobs have numbers, over all its attempts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FamilyRun {
    /// Any one of its jobs.
    pub job: CiJob,
    pub run: PassingRun,
    /// Known from the first job that passes.
    pub scope: Option<Scope>,
    /// How often each job has passed, by name. One that failed or was cancelled is listed too.
    pub passes: BTreeMap<String, u32>,
    pub has_failed: bool,
    /// How many passes of the family have been counted for it.
    pub counted: u32,
}

impl FamilyRun {
    /// The family passed as often as all of its jobs did.
    pub fn passed(&self) -> u32 {
        self.passes.values().copied().min().unwrap_or_default()
    }

    /// The run, with the jobs that have not passed.
    pub fn with_exceptions(&self) -> PassingRun {
        let unpassed = self.passes.iter().filter(|(_, passes)| **passes == 0);
        PassingRun {
            except: unpassed.map(|(name, _)| name.clone()).collect(),
            ..self.run.clone()
        }
    }
}
