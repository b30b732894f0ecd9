//! How often a crash happens, and whether it has stopped.
//!
//! A run counts if it passed or had this crash. One that failed otherwise may have ended before
//! the crash could happen, so it proves nothing.

use std::cmp::Reverse;
use std::iter::Sum;

use jiff::{SignedDuration, Timestamp};

use crate::model::{
    CiJob, DailyPasses, Day, Issue, IssueKind, JobRun, PassingRun, Scope, Sighting, Sightings,
    Signature, Silence, days,
};
use crate::rules::Witness;

pub const RATE_DAYS: i64 = 14;
const SHORTEST_SILENCE: SignedDuration = days(14);
/// Below this chance, something is not put down to luck.
pub const UNLIKELY: f64 = 0.01;
/// So many crashes with no pass between turn even a once flaky job into a broken one.
const BROKEN_STREAK: usize = 5;

/// One job's crashes and passes, on one trunk or on pull requests.
#[derive(Clone, Debug)]
pub struct JobStats {
    pub scope: Scope,
    pub job: CiJob,
    /// Oldest first.
    pub crashes: Vec<Sighting>,
    /// Oldest first.
    pub passes: Vec<(Day, DailyPasses)>,
    /// Where older crashes were not loaded, the first day that has them all.
    pub complete_from: Option<Day>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Rate {
    pub scope: Scope,
    pub job: String,
    pub crashes: u32,
    pub runs: u32,
    pub days: i64,
    /// The crashes since the last pass.
    pub streak: u32,
    pub pattern: Pattern,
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pattern {
    /// Every run has crashed since it began.
    Broken,
    Flaky,
    /// One crash, and no run since.
    Unclear,
}

impl JobStats {
    /// One for each job and scope, in the order in which they first crashed, as yet without passes.
    pub fn split(sightings: &Sightings) -> Vec<Self> {
        let mut all_stats: Vec<Self> = Vec::new();
        for sighting in &sightings.list {
            let Some(scope) = sighting.origin.scope() else {
                continue;
            };
            let is_its_own = |stats: &&mut Self| stats.job == sighting.job && stats.scope == scope;
            match all_stats.iter_mut().find(is_its_own) {
                Some(stats) => stats.crashes.push(sighting.clone()),
                None => all_stats.push(Self {
                    crashes: vec![sighting.clone()],
                    complete_from: sightings.complete_from,
                    ..Self::new(scope, sighting.job.clone())
                }),
            }
        }
        all_stats
    }

    /// A job without crashes, as yet without passes.
    pub fn new(scope: Scope, job: CiJob) -> Self {
        Self {
            scope,
            job,
            crashes: Vec::new(),
            passes: Vec::new(),
            complete_from: None,
        }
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
            job: self.job.name.clone(),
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
        self.crashes.retain(|crash| is_kept(crash.began));
        self.passes.retain(|&(day, _)| {
            start.map(Day::of) <= Some(day) && end.is_none_or(|end| day <= Day::of(end))
        });
        for (_, passes) in &mut self.passes {
            let dropped = passes.greens.extract_if(.., |green| !is_kept(green.began));
            passes.passed = passes.passed.saturating_sub(dropped.count() as u32);
        }
    }

    pub fn last_pass(&self) -> Option<Timestamp> {
        self.greens().next_back().map(|green| green.began)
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

    fn pattern(&self, recent_crashes: u32, recent_passes: u32) -> Pattern {
        if recent_passes == 0 {
            return match recent_crashes {
                2.. if self.scope != Scope::Pulls => Pattern::Broken,
                _ => Pattern::Unclear,
            };
        }
        let streak = self.streak();
        let passed_after_a_crash = streak < self.crashes.len();
        match streak {
            // Other pull requests pass with other code, and this may be one change's own bug.
            _ if self.scope == Scope::Pulls && !self.spans_origins() => Pattern::Unclear,
            _ if self.scope == Scope::Pulls => Pattern::Flaky,
            BROKEN_STREAK.. => Pattern::Broken,
            _ if passed_after_a_crash => Pattern::Flaky,
            1 => Pattern::Unclear,
            _ => Pattern::Broken,
        }
    }

    fn streak(&self) -> usize {
        let last_pass = self.last_pass();
        (self.crashes.iter().filter(|it| Some(it.began) > last_pass)).count()
    }

    fn spans_origins(&self) -> bool {
        let mut pairs = self.crashes.windows(2);
        pairs.any(|pair| pair[0].origin != pair[1].origin)
    }

    fn greens(&self) -> impl DoubleEndedIterator<Item = &PassingRun> {
        self.passes.iter().flat_map(|(_, total)| &total.greens)
    }

    fn window_ending(&self, last: Day) -> Day {
        let first = Day(last.0 - RATE_DAYS + 1);
        self.complete_from
            .map_or(first, |complete| complete.clamp(first, last))
    }

    fn crashes_from(&self, first: Day) -> u32 {
        self.crashes
            .iter()
            .filter(|crash| Day::of(crash.began) >= first)
            .count() as u32
    }

    fn passes_in(&self, first: Day, last: Day) -> u32 {
        let within = self
            .passes
            .iter()
            .filter(|(day, _)| (first..=last).contains(day));
        within.map(|(_, total)| total.passed).sum()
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

/// Whether a passing run would outdate a text with these rates.
pub fn awaits_a_pass(rates: &[Rate]) -> bool {
    rates.iter().any(|rate| rate.pattern != Pattern::Flaky)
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
    all_stats.sort_by_key(|stats| crashed.iter().all(|run| run.job != stats.job));
    all_stats
}

/// Whether Alibi may close the issue once its crashes are gone: only its own, with nobody assigned.
pub fn may_close_when_silent(issue: &Issue) -> bool {
    issue.kind == IssueKind::Own && issue.is_open() && !issue.assigned
}

/// Since when the open issue has had no sighting of the signature, if that is long enough to close it.
pub fn long_quiet_since(signature: &Signature, issue: &Issue, now: Timestamp) -> Option<Timestamp> {
    let since =
        (signature.totals.last_seen).map_or(issue.open_since, |it| it.max(issue.open_since));
    (now >= since + SHORTEST_SILENCE).then_some(since)
}

/// Whether the crash is gone: nothing since `quiet_since`, over too many runs for luck to explain.
pub fn silence(all_stats: &[JobStats], quiet_since: Timestamp, now: Timestamp) -> Option<Silence> {
    let days = now.duration_since(quiet_since).as_hours() / 24;
    let last_day = Day::of(quiet_since);
    let mut silence = Silence {
        days,
        clean_runs: 0,
        old_crashes: 0,
        old_runs: 0,
        chance: 1.0,
    };
    for stats in all_stats {
        let Some(last_crash) = stats.crashes.last() else {
            continue;
        };
        let first = stats.window_ending(Day::of(last_crash.began));
        let crashes = stats.crashes_from(first);
        let runs = crashes + stats.passes_in(first, last_day);
        let clean_runs = stats.passes_in(Day(last_day.0 + 1), Day::of(now));
        silence.old_crashes += crashes;
        silence.old_runs += runs;
        silence.clean_runs += clean_runs;
        // One more run in the divisor, so that a single crash in a single run is no certainty.
        let rate = f64::from(crashes) / f64::from(runs + 1);
        silence.chance *= (1.0 - rate).powf(f64::from(clean_runs));
    }
    (now >= quiet_since + SHORTEST_SILENCE && silence.chance < UNLIKELY).then_some(silence)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::examples::{days_ago, job_stats, now, sha};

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
    }

    #[test]
    fn the_last_green_run_is_the_one_before_the_first_crash() {
        assert_eq!(job_stats(".. x.x").last_green().unwrap().commit, sha(4));
        assert_eq!(job_stats("x..").last_green(), None);
    }

    #[test]
    fn silence_needs_both_time_and_runs() {
        let gone =
            |story: &str, quiet_days| silence(&[job_stats(story)], days_ago(quiet_days), now());
        assert_eq!(gone("x.x9999999999999", 13), None);
        assert_eq!(gone("9999x..............", 14), None);
        let silence = gone("x.x..............", 14).unwrap();
        assert_eq!(
            (silence.old_crashes, silence.old_runs, silence.clean_runs),
            (2, 3, 14)
        );
    }

    #[test]
    fn what_came_after_a_time_can_be_left_out() {
        let mut stats = job_stats("..xx...");
        stats.keep_between(None, Some(days_ago(2)));
        let tally = stats.tally(now());
        assert_eq!((tally.crashes, tally.runs), (2, 4));
    }
}
