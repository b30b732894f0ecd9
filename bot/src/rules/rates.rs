//! How often a crash happens in a family of jobs.
//!
//! A run counts if it passed or had this crash. One that failed otherwise may have ended before
//! the crash could happen, so it proves nothing.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::iter::Sum;

use jiff::Timestamp;

use crate::model::{
    CiJob, DailyPasses, Day, JobRun, PassingRun, Scope, Sha, Sighting, Sightings, Signature,
};
use crate::rules::{Witness, common_name, family_of, shared_start};

pub const RATE_DAYS: i64 = 14;
/// Below this chance, something is not put down to luck.
pub const UNLIKELY: f64 = 0.01;
/// So many crashes with no pass between turn even a once flaky job into a broken one.
const BROKEN_STREAK: usize = 5;

/// One family's crashes and passes, on one trunk or on pull requests.
#[derive(Clone, Debug)]
pub struct JobStats {
    pub scope: Scope,
    /// One of its jobs.
    pub job: CiJob,
    /// One for each job run, oldest first.
    pub crashes: Vec<Sighting>,
    /// Oldest first.
    pub passes: Vec<(Day, DailyPasses)>,
    /// Where older crashes were not loaded, the first day that has them all.
    pub complete_from: Option<Day>,
    /// The runs before this time have been dropped.
    start: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Rate {
    pub scope: Scope,
    /// The common name of the family's jobs.
    pub job: String,
    pub crashes: u32,
    pub runs: u32,
    pub days: i64,
    /// The crashed runs since the last pass.
    pub streak: u32,
    pub pattern: Pattern,
}

impl Rate {
    /// Whether the family is known to pass in spite of the crash.
    pub fn has_passed_since(&self) -> bool {
        matches!(self.pattern, Pattern::Flaky | Pattern::Stopped(_))
    }
}

/// So many of so many runs crashed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tally {
    pub crashes: u32,
    pub runs: u32,
}

impl Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        tallies.fold(Self::default(), |sum, it| Self {
            crashes: sum.crashes + it.crashes,
            runs: sum.runs + it.runs,
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Pattern {
    /// Every run has crashed since it began.
    Broken,
    /// It was broken, and every run from this commit on has passed.
    Stopped(Sha),
    Flaky,
    /// One crash, and no run since.
    Unclear,
}

impl JobStats {
    /// One for each family and scope, in the order in which they first crashed, as yet without passes.
    pub fn split(sightings: &Sightings) -> Vec<Self> {
        let mut all_stats: Vec<(CiJob, Self)> = Vec::new();
        for sighting in &sightings.list {
            let Some(scope) = sighting.origin.scope() else {
                continue;
            };
            let family = family_of(&sighting.job);
            match (all_stats.iter_mut()).find(|(theirs, it)| *theirs == family && it.scope == scope)
            {
                Some((_, stats)) => stats.crashes.push(sighting.clone()),
                None => {
                    let mut stats = Self::new(scope, sighting.job.clone());
                    stats.crashes.push(sighting.clone());
                    stats.complete_from = sightings.complete_from;
                    all_stats.push((family, stats));
                }
            }
        }
        all_stats.into_iter().map(|(_, stats)| stats).collect()
    }

    /// The job's family without crashes, as yet without passes.
    pub fn new(scope: Scope, job: CiJob) -> Self {
        Self {
            scope,
            job,
            crashes: Vec::new(),
            passes: Vec::new(),
            complete_from: None,
            start: None,
        }
    }

    pub fn includes(&self, job: &CiJob) -> bool {
        self.job == *job || family_of(&self.job) == family_of(job)
    }

    /// The common name of the jobs that it counts.
    pub fn name(&self) -> String {
        let crashed = self.crashes.iter().map(|it| it.job.name.as_str());
        let passed = self.passes.iter().filter_map(|(_, it)| it.jobs.as_deref());
        common_name(&self.job.name, crashed.chain(passed))
    }

    /// The runs of the last 14 days.
    pub fn tally(&self, now: Timestamp) -> Tally {
        let today = Day::of(now);
        let first = self.window_ending(today);
        let crashes = self.crashes_from(first);
        let runs = crashes + self.passes_in(first, today);
        Tally { crashes, runs }
    }

    /// The rate in the last 14 days, if it crashed in them.
    pub fn rate(&self, now: Timestamp) -> Option<Rate> {
        let (today, Tally { crashes, runs }) = (Day::of(now), self.tally(now));
        (crashes > 0).then(|| Rate {
            scope: self.scope.clone(),
            job: self.name(),
            crashes,
            runs,
            days: today.0 - self.window_ending(today).0 + 1,
            streak: self.streak() as u32,
            pattern: self.pattern(crashes, runs - crashes),
        })
    }

    /// Drops the runs that began before `start`, or at `end` or later.
    pub fn keep_between(&mut self, start: Option<Timestamp>, end: Option<Timestamp>) {
        let is_kept = |time| start <= Some(time) && end.is_none_or(|end| time < end);
        self.start = self.start.max(start);
        self.crashes.retain(|crash| is_kept(crash.began));
        self.passes.retain(|&(day, _)| {
            start.map(Day::of) <= Some(day) && end.is_none_or(|end| day <= Day::of(end))
        });
        for (_, passes) in &mut self.passes {
            let dropped = passes.greens.extract_if(.., |green| !is_kept(green.began));
            passes.passed = passes.passed.saturating_sub(dropped.count() as u32);
        }
    }

    /// If the signature has come back here after a fix, drops the runs from before that.
    pub fn keep_since_fix(&mut self, signature: &Signature) {
        if self.crashes.last().map(|it| it.began) >= signature.fixed_at {
            self.keep_between(signature.fixed_at, None);
        }
    }

    pub fn newest_pass(&self) -> Option<&PassingRun> {
        self.greens().next_back()
    }

    pub fn last_pass(&self) -> Option<Timestamp> {
        self.newest_pass().map(|green| green.began)
    }

    /// The last passing run before the first crash.
    pub fn last_green(&self) -> Option<&PassingRun> {
        let first = self
            .crashes
            .first()
            .filter(|_| self.complete_from.is_none())?;
        self.greens()
            .rfind(|green| green.began < first.began && green.commit != first.commit)
    }

    /// The passes after the last crash, if there was none between the crashes. None, too, if a
    /// commit that crashed has passed since, or if a day had too many passes to know their order.
    pub fn passes_after_a_streak(&self) -> Option<Vec<&PassingRun>> {
        let (first, last) = (self.crashes.first()?.began, self.crashes.last()?.began);
        let later: Vec<&PassingRun> = self.greens().filter(|it| it.began >= first).collect();
        let has_crashed = |commit: &Sha| self.crashes.iter().any(|it| it.commit == *commit);
        let days = Day::of(first)..=Day::of(later.first().map_or(last, |it| it.began));
        let hides_a_pass = |(day, it): &(Day, DailyPasses)| {
            let is_cut = it.passed as usize > it.greens.len();
            is_cut && days.contains(day) && it.greens.first().is_none_or(|it| it.began >= first)
        };
        let is_after = |pass: &&PassingRun| pass.began > last && !has_crashed(&pass.commit);
        let is_streak = later.iter().all(is_after) && !self.passes.iter().any(hides_a_pass);
        is_streak.then_some(later)
    }

    /// One crash for each run. Shards that crash side by side are one run, and a re-run is another.
    pub fn crashed_runs(&self) -> impl Iterator<Item = &Sighting> {
        let (mut of_job, mut of_run) = (HashMap::<_, u32>::new(), HashMap::<_, u32>::new());
        self.crashes.iter().filter(move |&crash| {
            let run = (&crash.commit, shared_start(&crash.job, crash.began));
            let attempt = of_job.entry((run, &crash.job.name)).or_default();
            *attempt += 1;
            let counted = of_run.entry(run).or_default();
            let is_another = *attempt > *counted;
            *counted = (*counted).max(*attempt);
            is_another
        })
    }

    /// The job runs that have crashed since the family last passed.
    pub fn crashes_since_a_pass(&self) -> usize {
        let last_pass = self.last_pass();
        (self.crashes.iter().filter(|it| Some(it.began) > last_pass)).count()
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
        let last_pass = self.last_pass();
        (self.crashed_runs().filter(|it| Some(it.began) > last_pass)).count()
    }

    fn spans_origins(&self) -> bool {
        let mut pairs = self.crashes.windows(2);
        pairs.any(|pair| pair[0].origin.pull() != pair[1].origin.pull())
    }

    fn greens(&self) -> impl DoubleEndedIterator<Item = &PassingRun> {
        self.passes.iter().flat_map(|(_, total)| &total.greens)
    }

    pub(super) fn window_ending(&self, last: Day) -> Day {
        let first = Day(last.0 - RATE_DAYS + 1);
        let known_from = self.complete_from.max(self.start.map(Day::of));
        known_from.map_or(first, |known| known.clamp(first, last))
    }

    pub(super) fn crashes_from(&self, first: Day) -> u32 {
        (self.crashed_runs().filter(|it| Day::of(it.began) >= first)).count() as u32
    }

    pub(super) fn passes_in(&self, first: Day, last: Day) -> u32 {
        let within = self
            .passes
            .iter()
            .filter(|(day, _)| (first..=last).contains(day));
        within.map(|(_, total)| total.passed).sum()
    }
}

pub fn since_last_fix(signature: &Signature, mut all_stats: Vec<JobStats>) -> Vec<JobStats> {
    all_stats
        .iter_mut()
        .for_each(|it| it.keep_since_fix(signature));
    all_stats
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
    use crate::rules::examples::{days_ago, job_stats, now, sha, sighting, trunk};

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

    #[test]
    fn the_last_green_run_is_the_one_before_the_first_crash() {
        assert_eq!(job_stats(".. x.x").last_green().unwrap().commit, sha(4));
        assert_eq!(job_stats("x..").last_green(), None);
    }

    #[test]
    fn what_came_after_a_time_can_be_left_out() {
        let mut stats = job_stats("..xx...");
        stats.keep_between(None, Some(days_ago(2)));
        let tally = stats.tally(now());
        assert_eq!((tally.crashes, tally.runs), (2, 4));
    }
}
