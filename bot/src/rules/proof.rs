//! How many clean runs show that a crash is gone.

use crate::model::{ReportSource, Scope};
use crate::rules::{Pattern, Rate, Tally, UNLIKELY};

/// Without a rate, the runs are enough for a crash that comes in one run of so many.
pub const ASSUMED_ONE_IN: u32 = 20;
/// A rate from fewer crashes may be far off.
const ENOUGH_CRASHES: u32 = 5;

/// So many clean runs in a row have under a 1% chance while the crash is there.
#[derive(Clone, Debug, PartialEq)]
pub struct Proof {
    pub clean_runs: u32,
    /// None if the rate is only assumed.
    pub basis: Option<Basis>,
}

/// The runs that the number was worked out from.
#[derive(Clone, Debug, PartialEq)]
pub struct Basis {
    pub tally: Tally,
    pub job: String,
    pub scope: Scope,
}

impl Proof {
    /// By the rate of the job that the issue's report and command come from, or else by the first.
    pub fn at(rates: &[Rate], source: Option<&ReportSource>) -> Self {
        let assumed = Self {
            clean_runs: clean_runs_at(1.0 / f64::from(ASSUMED_ONE_IN)),
            basis: None,
        };
        let of_source = source.and_then(|source| rates.iter().find(|it| it.includes(&source.job)));
        let Some(rate) = of_source.or(rates.first()) else {
            return assumed;
        };
        let Tally { crashes, runs } = match rate.pattern {
            // The passes from before it broke say nothing about the code that crashes.
            Pattern::Broken => Tally {
                crashes: rate.streak,
                runs: rate.streak,
            },
            _ => Tally {
                crashes: rate.crashes,
                runs: rate.runs,
            },
        };
        // One more run in the divisor, so that two crashes in two runs are no certainty.
        let clean_runs = clean_runs_at(f64::from(crashes) / f64::from(runs + 1));
        // A first crash tells only whether it is rarer than assumed.
        if crashes == 0 || rate.pattern == Pattern::Unclear && clean_runs <= assumed.clean_runs {
            return assumed;
        }
        let basis = Basis {
            tally: Tally { crashes, runs },
            job: rate.job.clone(),
            scope: rate.scope.clone(),
        };
        Self {
            clean_runs,
            basis: Some(basis),
        }
    }
}

impl Basis {
    pub fn is_rough(&self) -> bool {
        self.tally.crashes < ENOUGH_CRASHES
    }
}

/// The least `n` for which `(1 - rate)^n` is under 1%.
fn clean_runs_at(rate: f64) -> u32 {
    ((UNLIKELY.ln() / (1.0 - rate).ln()).floor() + 1.0) as u32
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::examples::{job_stats, now, sighting, trunk};

    fn rate(story: &str) -> Rate {
        job_stats(story).rate(now()).unwrap()
    }

    /// The clean runs, and the crashes and runs that they rest on.
    fn proof(story: &str) -> (u32, Option<(u32, u32)>) {
        let Proof { clean_runs, basis } = Proof::at(&[rate(story)], None);
        (
            clean_runs,
            basis.map(|it| (it.tally.crashes, it.tally.runs)),
        )
    }

    #[test]
    fn it_is_the_least_number_that_leaves_under_one_percent() {
        for one_in in 2..3000 {
            let rate = 1.0 / f64::from(one_in);
            let chance = |runs: u32| (1.0 - rate).powf(f64::from(runs));
            let runs = clean_runs_at(rate);
            assert!(chance(runs) < 0.01 && chance(runs - 1) >= 0.01, "{one_in}");
        }
    }

    #[test]
    fn a_flaky_crash_takes_its_rate_with_one_more_run() {
        assert_eq!(proof("4x4x"), (23, Some((2, 10))));
    }

    #[test]
    fn a_broken_trunk_counts_only_its_crashes_in_a_row() {
        assert_eq!(proof("999xx"), (5, Some((2, 2))));
        assert_eq!(proof("9xxxxxxxxxx"), (2, Some((10, 10))));
    }

    #[test]
    fn a_first_crash_can_only_raise_the_assumed_number() {
        assert_eq!(Proof::at(&[], None).clean_runs, 90);
        assert_eq!(proof("x"), (90, None));
        assert_eq!(proof("9x"), (90, None));
        assert_eq!(proof("9999x"), (173, Some((1, 37))));
    }

    #[test]
    fn the_job_of_the_issues_report_gives_the_rate() {
        let elsewhere = Rate {
            job: "windows".to_owned(),
            ..rate("x.x.")
        };
        let source = ReportSource::from(&sighting(trunk("master"), 1));
        let proof = Proof::at(&[elsewhere, rate("4x4x")], Some(&source));
        assert_eq!(proof.clean_runs, 23);
    }
}
