//! The job runs that stand on a pull request, and their crashes grouped by signature.

use alibi_signatures::SignatureId;

use crate::model::{JobRun, Mask, RecordedJobRun, SeenCrash, Signature, Tested, VerdictKind};
use crate::rules::standing_runs;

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
    pub mask: Option<Mask>,
}

/// Why there may be nothing to report.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Absence {
    NewCommit,
    RerunPassed,
    RerunFailed,
    Ignored,
    /// The test runner tried again and passed, and the job failed of something else.
    Retried,
    /// Only jobs that did not fail had a crash.
    Masked,
}

/// The crashes of these job runs.
pub fn hits_in<'a>(job_runs: impl IntoIterator<Item = &'a RecordedJobRun>) -> Vec<Hit> {
    let read = (job_runs.into_iter()).filter_map(|it| Some((it, it.summary()?)));
    let hits = read.flat_map(|(recorded, summary)| {
        summary.crashes.iter().map(|crash| Hit {
            job_run: recorded.job_run.clone(),
            tested: summary.tested.clone(),
            crash: crash.clone(),
            mask: recorded.mask_of(crash),
        })
    });
    hits.collect()
}

/// The crashes of the job runs that no re-run has replaced.
pub fn standing_hits(job_runs: &[RecordedJobRun]) -> Vec<Hit> {
    hits_in(standing_runs(job_runs))
}

impl PullCrashes {
    /// The failed job runs that no re-run has replaced.
    pub fn failures(&self) -> Vec<&RecordedJobRun> {
        let standing = standing_runs(&self.job_runs);
        standing.filter(|it| it.failure().is_some()).collect()
    }

    /// Whether a job run crashed, even one that a re-run has replaced.
    pub fn has_any(&self) -> bool {
        self.job_runs.iter().any(|it| !it.crashes().is_empty())
    }

    /// The signatures of the crashes that a job run failed of.
    pub fn signatures_in(&self, recorded: &RecordedJobRun) -> impl Iterator<Item = SignatureId> {
        let is_in_it = |hit: &Hit| hit.job_run.id == recorded.job_run.id && hit.mask.is_none();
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
        let (failures, has_groups) = (self.failures(), !self.groups.is_empty());
        let is_ignored = |it: &CrashGroup| it.mask().is_none() || it.signature.ignore.is_some();
        if self.groups.iter().any(is_ignored) {
            Absence::Ignored
        } else if has_groups && failures.iter().any(|it| !it.crashes().is_empty()) {
            Absence::Retried
        } else if !self.has_any() {
            Absence::NewCommit
        } else if failures.iter().any(failed_again) {
            Absence::RerunFailed
        } else if has_groups {
            Absence::Masked
        } else {
            Absence::RerunPassed
        }
    }
}

impl CrashGroup {
    /// Why its first job did not fail of it, if none did.
    pub fn mask(&self) -> Option<Mask> {
        let masks: Option<Vec<_>> = self.hits.iter().map(|hit| hit.mask).collect();
        masks?.first().copied()
    }

    /// Whether the comment gives it this verdict. An excuse for a crash that no job failed of would
    /// seem to cover the real failure.
    pub fn deserves(&self, verdict: VerdictKind) -> bool {
        verdict.is_bad_news() || self.mask().is_none()
    }

    /// The hits that are judged, one list for each distinct crash. Each needs a witness of its own.
    pub fn distinct_crashes(&self) -> Vec<Vec<Hit>> {
        let is_judged = |hit: &&Hit| hit.mask.is_none() || self.mask().is_some();
        distinct(self.hits.iter().filter(is_judged))
    }

    /// The signature's other crashes on these commits, whose job runs a re-run has replaced.
    pub fn replaced_crashes(&self, job_runs: &[RecordedJobRun]) -> Vec<Vec<Hit>> {
        let all = hits_in(job_runs);
        distinct(all.iter().filter(|hit| {
            self.signature.fingerprints.contains(&hit.crash.fingerprint)
                && hit.mask.is_none()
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
