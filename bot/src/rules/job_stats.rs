//! One family's crashes beside its passes.
//!
//! A run counts if it passed or had this crash. One that failed otherwise may have ended before
//! the crash could happen, so it proves nothing. Where crashes are masked, neither does a pass
//! whose logs were not read.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::iter::Sum;

use jiff::Timestamp;

pub use crate::model::Tally;
use crate::model::{
    CiJob, DailyPasses, Day, Mask, PassingRun, Scope, Sha, Sighting, Sightings, Signature,
};
use crate::rules::{common_name, family_of, shared_start};

pub const RATE_DAYS: i64 = 14;
/// Below this chance, something is not put down to luck.
pub const UNLIKELY: f64 = 0.01;

/// A job that has failed so often without the crash has a trouble of its own.
const STEADY_FAILURES: usize = 3;

/// One family's crashes and passes, on one trunk or on pull requests.
#[derive(Clone, Debug)]
pub struct JobStats {
    pub scope: Scope,
    /// One of its jobs.
    pub job: CiJob,
    /// One for each job run, oldest first.
    pub crashes: Vec<Sighting>,
    /// The clean passes, oldest first.
    pub passes: Vec<(Day, DailyPasses)>,
    /// The passes that had the crash, or may have had it unseen. Oldest first.
    unclean: Vec<(Day, DailyPasses)>,
    /// Where older crashes were not loaded, the first day that has them all.
    pub complete_from: Option<Day>,
    /// The runs before this time have been dropped.
    start: Option<Timestamp>,
}

impl Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        tallies.fold(Self::default(), |sum, it| Self {
            crashes: sum.crashes + it.crashes,
            runs: sum.runs + it.runs,
        })
    }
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
            unclean: Vec::new(),
            complete_from: None,
            start: None,
        }
    }

    /// `retries_mask` says that the family's runner is known to retry crashes.
    pub fn set_passes(&mut self, mut passes: Vec<(Day, DailyPasses)>, retries_mask: bool) {
        self.count_partial(&mut passes);
        self.unclean.clear();
        if retries_mask || self.was_masked() {
            let in_passes = self
                .crashed_runs()
                .filter(|it| it.mask.is_some_and(Mask::job_passed));
            let in_passes: Vec<_> = in_passes.cloned().collect();
            for (day, passes) in &mut passes {
                let mut unclean = DailyPasses::default();
                for crash in in_passes.iter().filter(|it| Day::of(it.began) == *day) {
                    unclean.add(take_run_of(crash, passes));
                }
                unclean.add(passes.take_unread());
                self.unclean.push((*day, unclean));
            }
        }
        self.passes = passes;
    }

    /// Whether any of its crashes did not fail its job.
    pub fn was_masked(&self) -> bool {
        self.crashes.iter().any(|it| it.mask.is_some())
    }

    /// The same runs, where only a job that failed of the crash counts as crashed. That can be known
    /// of every pass, read or not.
    pub fn of_failures(mut self) -> Self {
        self.crashes.retain(|it| it.mask.is_none());
        let mut days = BTreeMap::from_iter(self.passes);
        for (day, unclean) in self.unclean.drain(..) {
            days.entry(day).or_default().add(unclean);
        }
        self.passes = days.into_iter().collect();
        self
    }

    /// A run that passed in part counts too, if the crash cannot well have been in the jobs that failed:
    /// it keeps to another job, or they keep failing and have never shown it. Otherwise a sibling that
    /// always fails would make any flaky crash look broken.
    fn count_partial(&self, passes: &mut [(Day, DailyPasses)]) {
        let crashed = self.crashes.iter().map(|it| &it.job).chain([&self.job]);
        let crashed: BTreeSet<_> = crashed.map(|it| &it.name).collect();
        let keeps_to_one = self.crashes.len() > 1 && crashed.len() == 1;
        let mut failures = HashMap::<String, usize>::new();
        for job in passes
            .iter()
            .flat_map(|(_, it)| &it.partial)
            .flat_map(|it| &it.except)
        {
            *failures.entry(job.clone()).or_default() += 1;
        }
        let is_aside = |job: &String| {
            !crashed.contains(job) && (keeps_to_one || failures[job] >= STEADY_FAILURES)
        };
        for (_, day) in passes {
            let mut partial = std::mem::take(&mut day.partial);
            partial.retain(|run| run.except.iter().all(is_aside));
            day.add(DailyPasses::of(partial));
        }
    }

    pub fn includes(&self, job: &CiJob) -> bool {
        self.job == *job || family_of(&self.job) == family_of(job)
    }

    pub fn has_crashed_on(&self, branch: &str) -> bool {
        matches!(&self.scope, Scope::Trunk(it) if it == branch) && !self.crashes.is_empty()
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

    /// Drops the runs that began before `start`, or at `end` or later.
    pub fn keep_between(&mut self, start: Option<Timestamp>, end: Option<Timestamp>) {
        let is_kept = |time| start <= Some(time) && end.is_none_or(|end| time < end);
        self.start = self.start.max(start);
        self.crashes.retain(|crash| is_kept(crash.began));
        for days in [&mut self.passes, &mut self.unclean] {
            days.retain(|&(day, _)| {
                start.map(Day::of) <= Some(day) && end.is_none_or(|end| day <= Day::of(end))
            });
        }
        self.drop_passes(|green| !is_kept(green.began));
    }

    pub fn drop_passes(&mut self, is_dropped: impl Fn(&PassingRun) -> bool) {
        for (_, passes) in self.passes.iter_mut().chain(&mut self.unclean) {
            passes.take(|green| is_dropped(green));
        }
    }

    /// If the signature has come back here after a fix, drops the runs from before that.
    pub fn keep_since_fix(&mut self, signature: &Signature) {
        if self.crashes.last().map(|it| it.began) >= signature.fixed_at {
            self.keep_between(signature.fixed_at, None);
        }
    }

    /// Clean or not.
    pub fn last_pass(&self) -> Option<Timestamp> {
        let lasts = [self.greens().next_back(), self.unclean_runs().next_back()];
        lasts.into_iter().flatten().map(|it| it.began).max()
    }

    /// The passes that are not known to be free of the crash, oldest first.
    pub fn unclean_runs(&self) -> impl DoubleEndedIterator<Item = &PassingRun> {
        self.unclean.iter().flat_map(|(_, total)| &total.greens)
    }

    /// How many passes from that day on are left out for want of their logs.
    pub(super) fn unread_from(&self, first: Day) -> u32 {
        let within = self.unclean.iter().filter(|(day, _)| *day >= first);
        within
            .map(|(_, it)| it.passed.saturating_sub(it.read))
            .sum()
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
            it.is_cut()
                && days.contains(day)
                && it.greens.first().is_none_or(|it| it.began >= first)
        };
        let is_after = |pass: &&PassingRun| pass.began > last && !has_crashed(&pass.commit);
        let is_unread_between = |it: &PassingRun| !it.was_read && (first..last).contains(&it.began);
        let is_streak = later.iter().all(is_after)
            && !self.passes.iter().any(hides_a_pass)
            && !self.unclean_runs().any(is_unread_between);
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

    /// The job runs that have failed of the crash since the family last passed.
    pub fn crashes_since_a_pass(&self) -> usize {
        self.since_a_pass(self.crashes.iter())
    }

    /// How many of these `crashes` have failed a job since the family last passed.
    pub(super) fn since_a_pass<'a>(&self, crashes: impl Iterator<Item = &'a Sighting>) -> usize {
        let last_pass = self.last_pass();
        (crashes.filter(|it| it.mask.is_none() && Some(it.began) > last_pass)).count()
    }

    /// Oldest first.
    pub fn greens(&self) -> impl DoubleEndedIterator<Item = &PassingRun> {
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

/// Takes out the pass that had this crash. It has none if a sibling of its job failed.
fn take_run_of(crash: &Sighting, passes: &mut DailyPasses) -> DailyPasses {
    let start = |began| shared_start(&crash.job, began);
    let mut is_found = false;
    let run = passes.take(|run| {
        let is_it = (&run.commit, start(run.began)) == (&crash.commit, start(crash.began));
        is_it && !std::mem::replace(&mut is_found, true)
    });
    if is_found || !passes.is_cut() || passes.read == 0 {
        return run;
    }
    (passes.passed, passes.read) = (passes.passed - 1, passes.read - 1);
    DailyPasses {
        passed: 1,
        read: 1,
        ..run
    }
}

pub fn since_last_fix(signature: &Signature, mut all_stats: Vec<JobStats>) -> Vec<JobStats> {
    all_stats
        .iter_mut()
        .for_each(|it| it.keep_since_fix(signature));
    all_stats
}

#[cfg(test)]
mod tests {
    use crate::rules::examples::{days_ago, job_stats, now, sha};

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
