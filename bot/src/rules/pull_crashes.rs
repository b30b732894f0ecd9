//! The job runs that stand on a pull request, and their crashes grouped by signature.

use alibi_signatures::SignatureId;

use crate::model::{JobRun, RecordedJobRun, SeenCrash, Signature, Tested};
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
}

/// The crashes of the failed job runs that no re-run has replaced.
pub fn standing_hits(job_runs: &[RecordedJobRun]) -> Vec<Hit> {
    let failures = standing_failures(job_runs).filter_map(|it| Some((&it.job_run, it.failure()?)));
    let hits = failures.flat_map(|(job_run, failure)| {
        failure.crashes.iter().map(|crash| Hit {
            job_run: job_run.clone(),
            tested: failure.tested.clone(),
            crash: crash.clone(),
        })
    });
    hits.collect()
}

impl PullCrashes {
    /// The failed job runs that no re-run has replaced.
    pub fn failures(&self) -> Vec<&RecordedJobRun> {
        standing_failures(&self.job_runs).collect()
    }

    /// The signatures of a job run's crashes.
    pub fn signatures_in(&self, recorded: &RecordedJobRun) -> impl Iterator<Item = SignatureId> {
        let is_in_it = |hit: &Hit| hit.job_run.id == recorded.job_run.id;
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
        if !self.groups.is_empty() {
            Absence::Ignored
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
    /// The hit that a comment shows: a specific one, if there is any.
    pub fn best_hit(&self) -> &Hit {
        let specific = self.hits.iter().find(|hit| hit.crash.specific);
        specific.unwrap_or(&self.hits[0])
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
