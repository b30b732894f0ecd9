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
    /// The most runs that are counted.
    pub const MOST: u32 = 1000;

    /// Nothing if no such count can be.
    pub fn new(crashes: u32, runs: u32) -> Option<Self> {
        ((1..=Self::MOST).contains(&runs) && crashes <= runs).then_some(Self { crashes, runs })
    }

    /// Of the counts for two reports of one bug, the one that luck explains less. Whatever rate the
    /// other speaks against, this one does too: 3 of 3 is worse than 4 of 20, and 9 of 10 than 1 of 1.
    pub fn worse(one: Option<Self>, other: Option<Self>) -> Option<Self> {
        let Some((one, other)) = one.zip(other) else {
            return one.or(other);
        };
        let is_other_worse = other.least_rate() > one.least_rate();
        Some(if is_other_worse { other } else { one })
    }

    /// The rate below which so many crashes have under a 1% chance.
    fn least_rate(self) -> f64 {
        let (mut low, mut high) = (0.0, 1.0);
        for _ in 0..24 {
            let rate = (low + high) / 2.0;
            *(if self.chance_of_fewer(rate) > 0.99 {
                &mut low
            } else {
                &mut high
            }) = rate;
        }
        low
    }

    /// In logarithms, since the first terms may be too small for a number.
    fn chance_of_fewer(self, rate: f64) -> f64 {
        let mut term = f64::from(self.runs) * (1.0 - rate).ln();
        let terms = (0..self.crashes.min(self.runs).min(Self::MOST)).map(|crashes| {
            let chance = term.exp();
            term += (f64::from(self.runs - crashes) / f64::from(crashes + 1) * rate / (1.0 - rate))
                .ln();
            chance
        });
        terms.sum()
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_worse_count_is_the_one_that_speaks_against_higher_rates() {
        let counts = [
            (0, 5),
            (4, 1000),
            (1, 1),
            (4, 20),
            (3, 3),
            (9, 10),
            (900, 1000),
        ];
        for pair in counts
            .map(|(crashes, runs)| FurtherRuns::new(crashes, runs))
            .windows(2)
        {
            assert_eq!(FurtherRuns::worse(pair[0], pair[1]), pair[1]);
            assert_eq!(FurtherRuns::worse(pair[1], pair[0]), pair[1]);
        }
    }
}
