//! The job runs that stand on a pull request, and their crashes grouped by signature.

use alibi_signatures::{FingerprintId, SignatureId};

use crate::model::{JobRun, RecordedJobRun, SeenCrash, Sha, Signature, Tested, VerdictKind};
use crate::rules::standing_failures;

pub struct PullCrashes {
    /// Every job run on the head and its merge queue commit, replaced ones too.
    pub job_runs: Vec<RecordedJobRun>,
    pub groups: Vec<CrashGroup>,
}

pub struct CrashGroup {
    pub signature: Signature,
    /// At least one.
    pub hits: Vec<Hit>,
}

/// One crash in one job run.
#[derive(Clone)]
pub struct Hit {
    pub job_run: JobRun,
    pub tested: Tested,
    pub crash: SeenCrash,
}

/// Why there may be nothing to report.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Absence {
    NewCommit,
    RerunPassed,
    RerunFailed,
    Ignored,
    /// The test runner tried again and passed.
    Retried,
}

/// The crashes of these job runs.
pub fn hits_in<'a>(job_runs: impl IntoIterator<Item = &'a RecordedJobRun>) -> Vec<Hit> {
    let failures = (job_runs.into_iter()).filter_map(|it| Some((&it.job_run, it.failure()?)));
    let hits = failures.flat_map(|(job_run, failure)| {
        failure.crashes.iter().map(|crash| Hit {
            job_run: job_run.clone(),
            tested: failure.tested.clone(),
            crash: crash.clone(),
        })
    });
    hits.collect()
}

/// The crashes of the failed job runs that no re-run has replaced.
pub fn standing_hits(job_runs: &[RecordedJobRun]) -> Vec<Hit> {
    hits_in(standing_failures(job_runs))
}

impl PullCrashes {
    /// The failed job runs that no re-run has replaced.
    pub fn failures(&self) -> Vec<&RecordedJobRun> {
        standing_failures(&self.job_runs).collect()
    }

    /// The signatures of the crashes that a job run failed of.
    pub fn signatures_in(&self, recorded: &RecordedJobRun) -> impl Iterator<Item = SignatureId> {
        let is_in_it =
            |hit: &Hit| hit.job_run.id == recorded.job_run.id && !hit.crash.passed_on_retry;
        let groups = self
            .groups
            .iter()
            .filter(move |group| group.hits.iter().any(is_in_it));
        groups.map(|group| group.signature.id)
    }

    /// Why no crash is reported, supposing that none is.
    pub fn absence(&self) -> Absence {
        let crashed = || self.job_runs.iter().filter(|it| !it.crashes().is_empty());
        let failed_again =
            |failure: &&RecordedJobRun| crashed().any(|old| old.job_run.job == failure.job_run.job);
        if !self.groups.iter().all(CrashGroup::passed_on_retry) {
            Absence::Ignored
        } else if !self.groups.is_empty() {
            Absence::Retried
        } else if crashed().next().is_none() {
            Absence::NewCommit
        } else if self.failures().iter().any(failed_again) {
            Absence::RerunFailed
        } else {
            Absence::RerunPassed
        }
    }
}

impl CrashGroup {
    /// Whether no job failed of it.
    pub fn passed_on_retry(&self) -> bool {
        self.hits.iter().all(|hit| hit.crash.passed_on_retry)
    }

    /// Whether the comment gives it this verdict. An excuse for a crash that no job failed of would
    /// seem to cover the real failure.
    pub fn deserves(&self, verdict: VerdictKind) -> bool {
        verdict.is_bad_news() || !self.passed_on_retry()
    }

    /// The hits that are judged, one list for each distinct crash. Each needs a witness of its own.
    pub fn distinct_crashes(&self) -> Vec<Vec<Hit>> {
        let is_judged = |hit: &&Hit| !hit.crash.passed_on_retry || self.passed_on_retry();
        let mut distinct: Vec<Vec<Hit>> = Vec::new();
        for hit in self.hits.iter().filter(is_judged) {
            let is_its = |list: &&mut Vec<Hit>| list[0].report() == hit.report();
            match distinct.iter_mut().find(is_its) {
                Some(list) => list.push(hit.clone()),
                None => distinct.push(vec![hit.clone()]),
            }
        }
        distinct
    }
}

impl Hit {
    /// The key of its stored report.
    pub fn report(&self) -> (&Sha, FingerprintId) {
        (&self.job_run.commit, self.crash.fingerprint)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::examples::{failed, job_run, now, passed, pull_crashes};

    #[test]
    fn a_rerun_takes_a_crash_away_and_its_result_says_why() {
        let after = |mut rerun: RecordedJobRun| {
            (rerun.job_run.job, rerun.job_run.started_at) = (job_run(1).job, now());
            pull_crashes(vec![failed(1, &[1]), rerun]).absence()
        };
        assert_eq!(after(passed(2)), Absence::RerunPassed);
        assert_eq!(after(failed(2, &[])), Absence::RerunFailed);
        assert_eq!(pull_crashes(vec![passed(1)]).absence(), Absence::NewCommit);
    }

    #[test]
    fn another_jobs_pass_leaves_every_crash_standing() {
        assert_eq!(standing_hits(&[failed(1, &[1, 2]), passed(2)]).len(), 2);
    }
}
