//! What `alibi-run` found out about one signature in a pull request's own jobs.
//!
//! The pull request's code writes those lines. So the least reassuring one stands, and no other
//! outweighs it.

use alibi_signatures::{FurtherRuns, LaterTests};

use crate::model::{JobRun, LoggedCrash, RecordedJobRun, Sha, Signature};
use crate::rules::{Hit, Tally};

/// With fewer, a flaky crash too often comes in all of them.
const ENOUGH_RUNS: u32 = 3;
/// So many jobs' further runs are added up.
const MOST_SUMMED: usize = 10;

/// What the comment says of the further runs and the later tests.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FollowUp {
    /// Those of the job in which the most crashed.
    pub further_runs: Option<FurtherRuns>,
    /// Those of the job in which they fared worst. None unless every job that failed of it ran them.
    pub later_tests: Option<(JobRun, LaterTests)>,
}

impl FollowUp {
    pub fn of(hits: &[Hit]) -> Self {
        let further_runs = hits.iter().map(|hit| hit.crash.further_runs);
        let failures = || hits.iter().filter(|hit| hit.mask.is_none());
        let results = failures().map(|hit| hit.crash.later_tests.clone());
        let worst = results.reduce(LaterTests::worse).flatten();
        let its_hit = failures().find(|hit| hit.crash.later_tests == worst);
        Self {
            further_runs: further_runs.fold(None, FurtherRuns::worse),
            later_tests: its_hit.map(|hit| hit.job_run.clone()).zip(worst),
        }
    }

    /// Whether it came in every further run, so that a re-run is unlikely to pass.
    pub fn crashed_every_time(&self) -> bool {
        (self.further_runs).is_some_and(|it| it.crashes == it.runs && it.runs >= ENOUGH_RUNS)
    }
}

/// The signature's further runs on these commits: those of the job with the highest share of
/// crashes, then with the next job's added, and so on. So clean runs dilute no other job's crashes.
pub fn further_tallies(
    job_runs: &[RecordedJobRun],
    signature: &Signature,
    commits: &[&Sha],
) -> Vec<Tally> {
    let crashes = (job_runs.iter())
        .filter(|it| commits.contains(&&it.job_run.commit))
        .flat_map(RecordedJobRun::crashes)
        .filter(|it| signature.fingerprints.contains(&it.fingerprint));
    let counts = crashes.filter_map(|it| it.further_runs);
    let mut counts = Vec::from_iter(counts.filter(|it| it.crashes > 0));
    let share = |it: &FurtherRuns| f64::from(it.crashes) / f64::from(it.runs);
    counts.sort_by(|a, b| share(b).total_cmp(&share(a)).then(b.runs.cmp(&a.runs)));
    let sums = counts.iter().scan(Tally::default(), |sum, it| {
        sum.crashes = sum.crashes.saturating_add(it.crashes);
        sum.runs = sum.runs.saturating_add(it.runs);
        Some(*sum)
    });
    sums.take(MOST_SUMMED).collect()
}

/// The later tests that failed in a job, apart from those whose own crash gets a verdict.
pub fn later_failures(crashes: &[LoggedCrash]) -> impl Iterator<Item = &String> {
    let findings = || crashes.iter().map(|it| &it.finding);
    let crashed = move || findings().flat_map(|it| it.crash.test.iter().chain(&it.other_tests));
    (findings().flat_map(|it| &it.later_tests))
        .flat_map(|it| &it.failed_names)
        .filter(move |name| crashed().all(|it| it != *name))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::JobRunResult;
    use crate::rules::examples::{failed, job_run, sha, signature};
    use crate::rules::hits_in;

    /// One job for each count of further crashes and runs, and of later tests that failed.
    fn jobs(counts: &[(u32, u32, Option<u32>)]) -> Vec<RecordedJobRun> {
        let job = |(id, &(crashes, runs, failures)): (u64, &(_, _, Option<u32>))| {
            let mut recorded = failed(id, &[1]);
            if let JobRunResult::Failed(summary) = &mut recorded.result {
                summary.crashes[0].further_runs = FurtherRuns::new(crashes, runs);
                summary.crashes[0].later_tests = failures.map(|failures| {
                    let mut tests = LaterTests::default();
                    tests.failed = failures;
                    tests
                });
            }
            recorded
        };
        (1..).zip(counts).map(job).collect()
    }

    fn follow_up(counts: &[(u32, u32, Option<u32>)]) -> FollowUp {
        FollowUp::of(&hits_in(&jobs(counts)))
    }

    #[test]
    fn the_job_that_reassures_least_speaks_for_all() {
        let all = follow_up(&[(0, 5, Some(0)), (2, 3, Some(0)), (0, 0, Some(4))]);
        assert_eq!(all.further_runs, FurtherRuns::new(2, 3));
        let (job, tests) = all.later_tests.unwrap();
        assert_eq!((job, tests.failed), (job_run(3), 4));
    }

    #[test]
    fn one_job_without_a_result_leaves_the_later_tests_in_doubt() {
        let all = follow_up(&[(0, 0, Some(0)), (0, 0, None)]);
        assert_eq!(all, FollowUp::default());
    }

    #[test]
    fn every_time_takes_three_runs() {
        let is_certain = |(crashes, runs)| follow_up(&[(crashes, runs, None)]).crashed_every_time();
        assert_eq!(
            [(3, 3), (2, 2), (4, 5)].map(is_certain),
            [true, false, false]
        );
    }

    #[test]
    fn further_runs_add_up_from_the_worst_and_only_on_the_given_commits() {
        let runs = jobs(&[(1, 900, None), (0, 5, None), (1, 1, None), (2, 2, None)]);
        let sums = further_tallies(&runs, &signature(1), &[&sha(1)]);
        let sums = Vec::from_iter(sums.iter().map(|it| (it.crashes, it.runs)));
        assert_eq!(sums, [(2, 2), (3, 3), (4, 903)]);
        assert_eq!(further_tallies(&runs, &signature(1), &[&sha(2)]), []);
        assert_eq!(further_tallies(&runs, &signature(2), &[&sha(1)]), []);
    }
}
