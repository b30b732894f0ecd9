//! How often a crash happens, and whether that makes it broken or flaky.

use std::cmp::Reverse;

use jiff::Timestamp;

use crate::model::{Day, JobRun, Mask, Scope, Sha, Sightings, Signature};
use crate::rules::{JobStats, Tally, Witness, family_name};

/// So many crashes with no pass between turn even a once flaky job into a broken one.
const BROKEN_STREAK: usize = 5;

#[derive(Clone, Debug, PartialEq)]
pub struct Rate {
    pub scope: Scope,
    /// The common name of the family's jobs.
    pub job: String,
    pub crashes: u32,
    pub runs: u32,
    /// Those of the crashes whose job passed.
    pub in_passes: u32,
    /// The passes that are not among the runs, since their logs were not read.
    pub unread: u32,
    pub days: i64,
    /// The crashed runs since the last pass.
    pub streak: u32,
    pub pattern: Pattern,
}

impl Rate {
    /// Whether it counts the family of the job of this name.
    pub fn includes(&self, job: &str) -> bool {
        family_name(&self.job) == family_name(job)
    }

    /// Whether the crash comes in every run, or did for a while.
    pub fn is_breakage(&self) -> bool {
        matches!(self.pattern, Pattern::Broken | Pattern::Stopped(_))
    }

    /// Whether the family is known to pass in spite of the crash.
    pub fn has_passed_since(&self) -> bool {
        matches!(
            self.pattern,
            Pattern::Flaky | Pattern::Masked | Pattern::Stopped(_)
        )
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Pattern {
    /// Every run has crashed since it began.
    Broken,
    /// It was broken, and every run from this commit on has passed.
    Stopped(Sha),
    Flaky,
    /// Every job that had it passed all the same.
    Masked,
    /// One crash, and no run since.
    Unclear,
}

impl JobStats {
    /// The rate in the last 14 days, if it crashed in them.
    pub fn rate(&self, now: Timestamp) -> Option<Rate> {
        let (today, Tally { crashes, runs }) = (Day::of(now), self.tally(now));
        let first = self.window_ending(today);
        let recent = || self.crashed_runs().filter(|it| Day::of(it.began) >= first);
        let in_passes = recent().filter(|it| it.mask.is_some_and(Mask::job_passed));
        let (in_passes, unread) = (in_passes.count() as u32, self.unread_from(first));
        let is_masked = recent().any(|it| it.mask.is_some());
        (crashes > 0).then(|| Rate {
            scope: self.scope.clone(),
            job: self.name(),
            crashes,
            runs,
            in_passes,
            unread,
            days: today.0 - first.0 + 1,
            streak: self.streak() as u32,
            pattern: match self.pattern(crashes, runs - crashes + unread) {
                _ if in_passes == crashes => Pattern::Masked,
                // A test that passed on another try does not crash every time.
                _ if is_masked && self.streak() < BROKEN_STREAK => Pattern::Flaky,
                pattern => pattern,
            },
        })
    }

    fn pattern(&self, recent_crashes: u32, recent_passes: u32) -> Pattern {
        if recent_passes == 0 {
            return match recent_crashes {
                2.. if self.scope != Scope::Pulls => Pattern::Broken,
                _ => Pattern::Unclear,
            };
        }
        let (streak, crashed_runs) = (self.streak(), self.crashed_runs().count());
        let first_green = self
            .passes_after_a_streak()
            .and_then(|it| it.first().copied());
        match streak {
            // Other pull requests pass with other code, and this may be one change's own bug.
            _ if self.scope == Scope::Pulls && !self.spans_origins() => Pattern::Unclear,
            _ if self.scope == Scope::Pulls => Pattern::Flaky,
            BROKEN_STREAK.. => Pattern::Broken,
            _ if streak < crashed_runs => match first_green {
                Some(pass) if crashed_runs > 1 => Pattern::Stopped(pass.commit.clone()),
                _ => Pattern::Flaky,
            },
            1 => Pattern::Unclear,
            _ => Pattern::Broken,
        }
    }

    fn streak(&self) -> usize {
        self.since_a_pass(self.crashed_runs())
    }

    fn spans_origins(&self) -> bool {
        let mut pairs = self.crashes.windows(2);
        pairs.any(|pair| pair[0].origin.pull() != pair[1].origin.pull())
    }
}

/// The rates that an issue shows, worst first. Pull requests count only if no trunk has a rate.
pub fn issue_rates(all_stats: &[JobStats], now: Timestamp) -> Vec<Rate> {
    let mut rates: Vec<_> = all_stats.iter().filter_map(|it| it.rate(now)).collect();
    if rates.iter().any(|rate| rate.scope != Scope::Pulls) {
        rates.retain(|rate| rate.scope != Scope::Pulls);
    }
    rates.sort_by_key(|rate| Reverse(rate.crashes));
    rates
}

/// The jobs whose rates the dashboard shows, those on a trunk first, as yet without passes.
pub fn busiest_jobs(signature: &Signature, sightings: &Sightings) -> Vec<JobStats> {
    let mut all_stats = JobStats::split(sightings);
    // One pull request may have broken its own job. That the others pass doesn't make it flaky.
    all_stats.retain(|stats| stats.scope != Scope::Pulls || signature.totals.pulls.len() > 1);
    all_stats.sort_by_key(|stats| (stats.scope == Scope::Pulls, Reverse(stats.crashes.len())));
    all_stats
}

/// Whether a passing run would outdate a text with these rates.
pub fn awaits_a_pass(rates: &[Rate]) -> bool {
    rates.iter().any(|rate| !rate.has_passed_since())
}

/// The jobs where the witness was seen, those first that `crashed` on the pull request too.
pub fn stats_of_witness(
    mut all_stats: Vec<JobStats>,
    witness: &Witness,
    crashed: &[JobRun],
) -> Vec<JobStats> {
    let scope = match (witness.trunk(), witness) {
        (Some(branch), _) => Some(Scope::Trunk(branch.to_owned())),
        (None, Witness::Run(_)) => Some(Scope::Pulls),
        (None, Witness::Report(_)) => None,
    };
    all_stats.retain(|stats| Some(&stats.scope) == scope.as_ref());
    all_stats.sort_by_key(|stats| crashed.iter().all(|run| !stats.includes(&run.job)));
    all_stats
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::examples::{job_stats, now, sha, sighting, trunk};

    fn rate(story: &str) -> Rate {
        job_stats(story).rate(now()).unwrap()
    }

    #[test]
    fn a_rate_covers_fourteen_days() {
        let rate = rate("x9x9  x  ......x");
        assert_eq!((rate.crashes, rate.runs, rate.days), (3, 18, 14));
    }

    #[test]
    fn broken_is_told_from_flaky() {
        assert_eq!(rate("x").pattern, Pattern::Unclear);
        assert_eq!(rate("xx").pattern, Pattern::Broken);
        assert_eq!(rate("...x").pattern, Pattern::Unclear);
        assert_eq!(rate("...xx").pattern, Pattern::Broken);
        assert_eq!(rate("..x.xx").pattern, Pattern::Flaky);
        assert_eq!(rate(".x.xxxxx").pattern, Pattern::Broken);
        assert_eq!(rate(".x..").pattern, Pattern::Flaky);
        assert_eq!(rate(".xx..").pattern, Pattern::Stopped(sha(1)));
        assert_eq!(rate("x.xx..").pattern, Pattern::Flaky);
    }

    #[test]
    fn shards_that_crash_together_are_one_run_and_a_rerun_is_another() {
        let in_shard = |shard: &u8| {
            let mut crash = sighting(trunk("master"), 0);
            crash.job.name = format!("test ({shard}, 6)");
            crash
        };
        let rate = |shards: &[u8]| {
            let sightings = Sightings::new(shards.iter().map(in_shard).collect(), false);
            let rate = JobStats::split(&sightings)[0].rate(now()).unwrap();
            (rate.crashes, rate.job)
        };
        assert_eq!(rate(&[1, 2, 3]), (1, "test (*, 6)".to_owned()));
        assert_eq!(rate(&[1, 2, 2, 1]).0, 2);
    }
}
