//! Passing runs, kept as one small row for each family of jobs and day.

use std::collections::{BTreeMap, BTreeSet};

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
    /// How many of them had all their logs read.
    #[serde(default)]
    pub read: u32,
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
    /// Whether the logs of all the jobs that passed were read.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub was_read: bool,
}

impl PassingRun {
    pub fn new(commit: Sha, began: Timestamp) -> Self {
        Self {
            commit,
            began,
            except: Vec::new(),
            was_read: false,
        }
    }
}

impl DailyPasses {
    pub fn count(&mut self, scope: &Scope, run: PassingRun) {
        self.passed += 1;
        self.read += u32::from(run.was_read);
        keep_latest(&mut self.greens, run, scope);
    }

    /// Adds the passes of another count of the same day.
    pub fn add(&mut self, other: Self) {
        self.passed += other.passed;
        self.read += other.read;
        self.greens.extend(other.greens);
        self.greens.sort_by_key(|run| run.began);
    }

    /// Takes out the listed runs that `is_taken` picks.
    pub fn take(&mut self, is_taken: impl FnMut(&mut PassingRun) -> bool) -> Self {
        let taken = Self::of(self.greens.extract_if(.., is_taken).collect());
        self.passed = self.passed.saturating_sub(taken.passed);
        self.read = self.read.saturating_sub(taken.read);
        taken
    }

    /// Takes out the runs whose logs were not read, listed or not.
    pub fn take_unread(&mut self) -> Self {
        let mut unread = self.take(|run| !run.was_read);
        unread.passed += self.passed.saturating_sub(self.read);
        self.passed = self.passed.min(self.read);
        unread
    }

    pub fn of(greens: Vec<PassingRun>) -> Self {
        Self {
            passed: greens.len() as u32,
            read: greens.iter().filter(|run| run.was_read).count() as u32,
            greens,
            ..Self::default()
        }
    }

    /// Whether it counts runs that it no longer lists.
    pub fn is_cut(&self) -> bool {
        self.passed as usize > self.greens.len()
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
        self.read = self.read.saturating_sub(run.was_read.into());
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
    /// As it was last counted.
    pub run: PassingRun,
    /// Known from the first job that passes.
    pub scope: Option<Scope>,
    /// How often each job has passed, by name. One that failed or was cancelled is listed too.
    pub passes: BTreeMap<String, u32>,
    /// The jobs whose passing log was read.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub read: BTreeSet<String>,
    pub has_failed: bool,
    /// How many passes of the family have been counted for it.
    pub counted: u32,
}

impl FamilyRun {
    /// The family passed as often as all of its jobs did.
    pub fn passed(&self) -> u32 {
        self.passes.values().copied().min().unwrap_or_default()
    }

    pub fn was_read(&self) -> bool {
        (self.passes.iter()).all(|(name, passes)| *passes == 0 || self.read.contains(name))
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
