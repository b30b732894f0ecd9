//! Whether a pull request's runs speak against an excuse, by crashing more often than luck explains.

use jiff::Timestamp;

use crate::model::{CiJob, Fixes, RecordedJobRun, Scope, SeenCrash, Sha, Signature};
use crate::rules::{
    Ancestry, CommitGraph, Hit, JobStats, Question, Retention, Tally, UNLIKELY, chance_of,
    further_tallies, is_tolerated,
};

/// How often a pull request crashed, beside the usual rate.
#[derive(Clone, Debug, PartialEq)]
pub struct Repeats {
    pub counted: Counted,
    pub here: Tally,
    pub usual: Tally,
    pub usual_on: Scope,
}

/// Which of a pull request's runs are counted.
#[derive(Clone, Debug, PartialEq)]
pub enum Counted {
    /// Its jobs' runs from this commit on.
    Crashes(Sha),
    /// The same, where a masked crash counts as a pass.
    Failures(Sha),
    /// Those that `alibi-run` made within its jobs.
    FurtherRuns,
}

/// A pull request's runs of the jobs in which it had a signature.
#[derive(Debug, Default, PartialEq)]
pub struct OwnRuns {
    pub jobs: Vec<CiJob>,
    /// One for each commit that crashed, from that commit on. Any push may have brought the bug, so
    /// the passes before it prove nothing.
    pub tallies: Vec<(Sha, Tally)>,
    /// The same for the runs that failed of it, among all that passed.
    pub failures: Vec<(Sha, Tally)>,
    /// Kept apart from the jobs' runs, so that a log cannot dilute those with clean ones.
    pub further: Vec<Tally>,
}

/// The time between two fixes, whose runs show what to expect of code with the first and not the second.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Period {
    pub start: Option<Timestamp>,
    pub end: Option<Timestamp>,
}

impl OwnRuns {
    /// `job_runs` are those of all its commits, the present ones last. Further runs count only on
    /// the commits that are `judged`.
    pub fn among(
        job_runs: &[RecordedJobRun],
        signature: &Signature,
        judged: &[&Sha],
        now: Timestamp,
    ) -> Self {
        let is_it = |crash: &&SeenCrash| signature.fingerprints.contains(&crash.fingerprint);
        let has_it = |it: &RecordedJobRun| it.crashes().iter().any(|crash| is_it(&crash));
        let failed_of_it = |it: &RecordedJobRun| {
            (it.crashes().iter().filter(is_it)).any(|crash| it.mask_of(crash).is_none())
        };
        // Older passes have been pruned, so older crashes must not count either.
        let recent = (job_runs.iter()).filter(|it| it.recorded_at > Retention::at(now).passes);
        let mut recent: Vec<_> = recent.collect();
        let mut jobs = Vec::new();
        for crashed in recent.iter().filter(|it| has_it(it)) {
            if !jobs.contains(&crashed.job_run.job) {
                jobs.push(crashed.job_run.job.clone());
            }
        }
        recent.retain(|it| jobs.contains(&it.job_run.job));
        let failures = tallies(&recent, failed_of_it);
        if recent.iter().any(|it| has_it(it) && !failed_of_it(it)) {
            recent.retain(|it| it.was_read() || has_it(it));
        }
        Self {
            jobs,
            tallies: tallies(&recent, has_it),
            failures,
            further: further_tallies(job_runs, signature, judged),
        }
    }

    pub fn crashed_again(&self) -> bool {
        self.tallies.first().is_some_and(|(_, all)| all.crashes > 1) || !self.further.is_empty()
    }
}

/// The runs that crashed or else passed, from each commit on that has a crash.
fn tallies(
    job_runs: &[&RecordedJobRun],
    has_crashed: impl Fn(&RecordedJobRun) -> bool,
) -> Vec<(Sha, Tally)> {
    let (mut tallies, mut since) = (Vec::new(), Tally::default());
    let commits = job_runs.chunk_by(|one, other| one.job_run.commit == other.job_run.commit);
    for runs in commits.rev() {
        let crashes = runs.iter().filter(|it| has_crashed(it)).count() as u32;
        since.crashes += crashes;
        since.runs += (runs.iter().filter(|it| has_crashed(it) || it.has_passed())).count() as u32;
        if crashes > 0 {
            tallies.push((runs[0].job_run.commit.clone(), since));
        }
    }
    tallies.reverse();
    tallies
}

impl Period {
    /// For the code that these hits tested. Code that may have a fix counts as having it.
    pub fn of<'a>(
        all_fixes: impl IntoIterator<Item = &'a Fixes>,
        graph: &CommitGraph,
        hits: &[Hit],
        base: &str,
    ) -> Result<Self, Question> {
        let (mut start, mut lacked) = (None, Vec::new());
        for fixes in all_fixes {
            match fixes.ancestry_of_hits(graph, hits, base)? {
                Ancestry::Lacks => lacked.push(fixes.closed_at),
                Ancestry::Has | Ancestry::Unknown => start = start.max(Some(fixes.closed_at)),
            }
        }
        let end = lacked.into_iter().filter(|at| Some(*at) > start).min();
        Ok(Self { start, end })
    }
}

/// Compares all of a pull request's crashes, then its further runs, and then only the jobs that
/// failed of it. A trunk on which the second try always passes does not explain a pull request on
/// which every try crashes.
pub fn too_often(
    own: &OwnRuns,
    base: &str,
    all_stats: Vec<JobStats>,
    period: Period,
    now: Timestamp,
) -> Option<Repeats> {
    let compare = |all_stats, tallies: Vec<(Counted, Tally)>| {
        let (usual_on, usual) = usual_rate(&own.jobs, base, all_stats, period, now)?;
        let mut all = tallies.into_iter().map(|(counted, here)| Repeats {
            counted,
            here,
            usual,
            usual_on: usual_on.clone(),
        });
        all.find(Repeats::are_beyond_luck)
    };
    let crashes = (own.tallies.iter()).map(|(since, it)| (Counted::Crashes(since.clone()), *it));
    let further = own.further.iter().map(|it| (Counted::FurtherRuns, *it));
    let repeats = compare(all_stats.clone(), crashes.chain(further).collect());
    if repeats.is_some() || is_tolerated(&own.jobs, &all_stats) {
        return repeats;
    }
    let failures = (own.failures.iter()).map(|(since, it)| (Counted::Failures(since.clone()), *it));
    let all_stats = all_stats.into_iter().map(JobStats::of_failures).collect();
    compare(all_stats, failures.collect())
}

impl Repeats {
    /// The first crash is left out: however rare it is, somebody has to meet it.
    fn are_beyond_luck(&self) -> bool {
        let first = u32::from(self.counted != Counted::FurtherRuns);
        let further = Tally {
            crashes: self.here.crashes.saturating_sub(first),
            runs: self.here.runs.saturating_sub(first),
        };
        chance_of(further, self.usual) < UNLIKELY
    }
}

/// The first of these that has any runs in the `period`: the same jobs on the `base`, the jobs that
/// crash there, or the same jobs on other pull requests. None while the base is broken.
fn usual_rate(
    jobs: &[CiJob],
    base: &str,
    mut all_stats: Vec<JobStats>,
    period: Period,
    now: Timestamp,
) -> Option<(Scope, Tally)> {
    for stats in &mut all_stats {
        stats.keep_between(period.start, period.end);
    }
    let now = period.end.unwrap_or(now);
    let trunk = Scope::Trunk(base.to_owned());
    let on_trunk: Vec<_> = all_stats.iter().filter(|it| it.scope == trunk).collect();
    if is_broken(&on_trunk, jobs, now) {
        return None;
    }
    let pools = [(&trunk, true), (&trunk, false), (&Scope::Pulls, true)];
    pools.into_iter().find_map(|(scope, same_jobs)| {
        let stats = all_stats.iter().filter(|it| it.scope == *scope);
        let stats = stats.filter(|it| !same_jobs || jobs.iter().any(|job| it.includes(job)));
        let usual: Tally = stats.map(|it| it.tally(now)).sum();
        (usual.runs > 0).then(|| (scope.clone(), usual))
    })
}

/// Whether a trunk has crashed twice, in one job or in several, and has not passed since: neither in
/// those, nor in all of the pull request's `jobs`.
fn is_broken(on_trunk: &[&JobStats], jobs: &[CiJob], now: Timestamp) -> bool {
    let (mut crashes, mut last_crash) = (0, None);
    for stats in on_trunk {
        if stats.rate(now).is_some_and(|it| !it.has_passed_since()) {
            crashes += stats.crashes_since_a_pass();
            last_crash = last_crash.max(stats.crashes.last().map(|it| it.began));
        }
    }
    let has_passed_since =
        |job: &CiJob| (on_trunk.iter()).any(|it| it.includes(job) && it.last_pass() > last_crash);
    crashes >= 2 && !jobs.iter().all(has_passed_since)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::days;
    use crate::rules::examples::{
        ci_job, days_ago, failed, job_run, job_stats, now, passed, sha, signature,
    };

    fn own_runs(crashes: u32, runs: u32) -> OwnRuns {
        OwnRuns {
            jobs: vec![ci_job()],
            tallies: vec![(sha(1), Tally { crashes, runs })],
            ..OwnRuns::default()
        }
    }

    fn speak_against(crashes: u32, runs: u32, all_stats: &[JobStats]) -> bool {
        let (own, usual) = (own_runs(crashes, runs), all_stats.to_vec());
        too_often(&own, "master", usual, Period::default(), now()).is_some()
    }

    fn in_another_job(story: &str) -> JobStats {
        let mut stats = job_stats(story);
        stats.job = job_run(2).job;
        stats
    }

    #[test]
    fn only_the_crashes_after_the_first_must_be_beyond_luck() {
        let one_in_fifteen = [job_stats("x95")];
        assert!(!speak_against(2, 2, &one_in_fifteen));
        assert!(speak_against(3, 3, &one_in_fifteen));
        assert!(!speak_against(3, 9, &one_in_fifteen));
        assert!(!speak_against(1, 1, &[job_stats("x9999999999999")]));
        assert!(!speak_against(4, 4, &[job_stats("x.x.")]));
    }

    #[test]
    fn further_runs_are_all_after_the_first_crash() {
        let against = |crashes, runs, story| {
            let own = OwnRuns {
                further: vec![Tally { crashes, runs }],
                ..own_runs(1, 1)
            };
            too_often(
                &own,
                "master",
                vec![job_stats(story)],
                Period::default(),
                now(),
            )
            .is_some()
        };
        assert!(against(2, 2, "x95") && against(3, 3, "93"));
        assert!(!against(1, 1, "x95") && !against(2, 5, "x95"));
        assert!(!against(3, 3, "x.x.") && !against(50, 50, "999xx"));
    }

    #[test]
    fn clean_runs_give_a_low_rate_and_no_runs_none() {
        assert!(speak_against(3, 3, &[job_stats("93")]));
        assert!(!speak_against(3, 3, &[job_stats(".")]));
        assert!(!speak_against(9, 9, &[job_stats("")]));
    }

    #[test]
    fn a_broken_trunk_explains_any_number() {
        assert!(!speak_against(200, 200, &[job_stats("999xx")]));
        assert!(!speak_against(
            200,
            200,
            &[job_stats("999x"), in_another_job("999x")]
        ));
        assert!(speak_against(200, 200, &[job_stats("999x")]));
    }

    #[test]
    fn other_jobs_crashes_explain_nothing_once_this_job_has_passed() {
        let with = |story| [job_stats(story), in_another_job("xx ")];
        assert!(!speak_against(5, 5, &with("99 ")));
        assert!(speak_against(5, 5, &with("999")));
    }

    #[test]
    fn only_the_runs_on_this_side_of_a_fix_count() {
        let against = |story, start, end| {
            let (usual, period) = (vec![job_stats(story)], Period { start, end });
            too_often(&own_runs(5, 5), "master", usual, period, now()).is_some()
        };
        let fixed_at = Some(days_ago(2) - days(1) / 2);
        assert!(against(".xx999", None, None));
        assert!(!against(".xx999", None, fixed_at));
        assert!(!against("xxxxxxxxxx7x7", None, None));
        assert!(against("xxxxxxxxxx7x7", fixed_at, None));
    }

    #[test]
    fn a_job_that_the_trunk_lacks_is_held_against_its_other_jobs_or_other_pulls() {
        assert!(speak_against(3, 3, &[in_another_job("x99")]));
        assert!(!speak_against(3, 3, &[in_another_job("x.x.")]));
        let mut on_pulls = job_stats("x99");
        on_pulls.scope = Scope::Pulls;
        assert!(speak_against(3, 3, &[on_pulls]));
    }

    #[test]
    fn only_recent_crashes_of_the_signature_and_passes_of_their_jobs_count() {
        let mut runs = [
            failed(1, &[1]),
            failed(2, &[1]),
            failed(3, &[2]),
            passed(2),
            passed(4),
        ];
        assert_eq!(tallies(&runs), [(2, 3)]);
        runs[0].recorded_at = days_ago(8);
        assert_eq!(tallies(&runs), [(1, 2)]);
    }

    #[test]
    fn the_count_starts_again_at_each_commit_that_crashed() {
        let mut runs = [passed(1), failed(1, &[1]), passed(1), failed(1, &[1])];
        for (commit, run) in (1..).zip(&mut runs) {
            run.job_run.commit = sha(commit);
        }
        assert_eq!(tallies(&runs), [(2, 3), (1, 1)]);
    }

    fn tallies(runs: &[RecordedJobRun]) -> Vec<(u32, u32)> {
        let tallies = OwnRuns::among(runs, &signature(1), &[], now()).tallies;
        tallies
            .iter()
            .map(|(_, it)| (it.crashes, it.runs))
            .collect()
    }
}
