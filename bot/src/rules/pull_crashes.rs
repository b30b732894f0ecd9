//! The job runs that stand on a pull request, and their crashes grouped by signature.

use alibi_signatures::SignatureId;

use crate::model::{JobRun, RecordedJobRun, SeenCrash, Signature, Tested, VerdictKind};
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

    /// Whether a job run crashed, even one that a re-run has replaced.
    pub fn has_any(&self) -> bool {
        self.job_runs.iter().any(|it| !it.crashes().is_empty())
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
        } else if !self.has_any() {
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
        distinct(self.hits.iter().filter(is_judged))
    }

    /// The signature's other crashes on these commits, whose job runs a re-run has replaced.
    pub fn replaced_crashes(&self, job_runs: &[RecordedJobRun]) -> Vec<Vec<Hit>> {
        let all = hits_in(job_runs);
        distinct(all.iter().filter(|hit| {
            self.signature.fingerprints.contains(&hit.crash.fingerprint)
                && !hit.crash.passed_on_retry
                && (self.hits.iter()).any(|it| it.job_run.commit == hit.job_run.commit)
                && !self.hits.iter().any(|it| it.shows_the_same_as(hit))
        }))
    }
}

fn distinct<'a>(hits: impl Iterator<Item = &'a Hit>) -> Vec<Vec<Hit>> {
    let mut lists: Vec<Vec<Hit>> = Vec::new();
    for hit in hits {
        match lists.iter_mut().find(|it| it[0].shows_the_same_as(hit)) {
            Some(list) => list.push(hit.clone()),
            None => lists.push(vec![hit.clone()]),
        }
    }
    lists
}

impl Hit {
    fn shows_the_same_as(&self, other: &Hit) -> bool {
        self.job_run.commit == other.job_run.commit
            && self.crash.fingerprint == other.crash.fingerprint
            && self.crash.report == other.crash.report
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
