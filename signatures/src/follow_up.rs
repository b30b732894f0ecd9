//! The crashes that `alibi-run` follows up once the command has ended, and what it finds out.

use serde::{Deserialize, Serialize};

/// A process that a crash ended. It did not die on purpose, and its test did not pass on a retry.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CrashedProcess {
    /// As its report gives it.
    pub id: u32,
    /// The case that it was running, if the log shows one.
    pub case: Option<String>,
}

/// How the further runs of a crashed test ended. Those that failed otherwise are left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FurtherRuns {
    /// How many crashed. Never more than `runs`.
    pub crashes: u32,
    /// How many crashed or passed. Never 0.
    pub runs: u32,
}

/// How the tests ended that a crash had kept from running.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct LaterTests {
    /// How many passed.
    pub passed: u32,
    /// How many skipped themselves.
    pub skipped: u32,
    /// How many failed or crashed.
    pub failed: u32,
    /// How many were not reached, as when the time ran out.
    pub not_run: u32,
    /// The first few of those that failed. Bounded and redacted.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub failed_names: Vec<String>,
    /// It is unknown which tests came later, so the counts are of the whole program.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_whole_program: bool,
}

impl FurtherRuns {
    /// Nothing if no such count can be.
    pub fn new(crashes: u32, runs: u32) -> Option<Self> {
        (runs > 0 && crashes <= runs).then_some(Self { crashes, runs })
    }

    /// Of the counts for two reports of one bug, the one that crashed more often.
    pub fn worse(one: Option<Self>, other: Option<Self>) -> Option<Self> {
        let counts = other.into_iter().chain(one);
        counts.max_by_key(|it| (it.crashes, std::cmp::Reverse(it.runs)))
    }
}

impl LaterTests {
    /// How many there were.
    pub fn total(&self) -> u64 {
        let counts = [self.passed, self.skipped, self.failed, self.not_run];
        counts.into_iter().map(u64::from).sum()
    }

    /// Of the results for two reports of one bug, the one that reassures less. Having none is worst.
    pub fn worse(one: Option<Self>, other: Option<Self>) -> Option<Self> {
        let results = [other?, one?].into_iter();
        results.max_by_key(|it| (it.not_run, it.failed))
    }
}
