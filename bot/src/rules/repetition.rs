//! How the jobs that crashed on a pull request ended when they ran again: on a re-run, or after a push.

use alibi_signatures::FingerprintId;

use super::results::replaces;
use crate::model::{CiJob, RecordedJobRun, Repetition, SeenCrash};

/// One signature's crashes on the commits that a verdict was about.
pub struct CrashedJobs<'a> {
    pub fingerprints: &'a [FingerprintId],
    /// All the job runs on those commits.
    pub job_runs: &'a [RecordedJobRun],
    /// The jobs whose runners are known to retry crashes, so that a pass may hide one.
    pub retrying: Vec<CiJob>,
}

impl CrashedJobs<'_> {
    pub fn crashed(&self) -> impl Iterator<Item = &RecordedJobRun> {
        self.job_runs.iter().filter(|it| self.has_crashed(it))
    }

    /// One re-run that crashes outweighs any that pass.
    pub fn on_rerun(&self) -> Option<Repetition> {
        self.repeated_in(self.job_runs, |new, old| {
            replaces(&new.job_run, &old.job_run)
        })
    }

    /// `later` are the job runs on a later head. The crash counts there in any job.
    pub fn after_push(&self, later: &[RecordedJobRun]) -> Option<Repetition> {
        self.repeated_in(later, |new, old| {
            let is_same_job =
                new.job_run.job == old.job_run.job && new.job_run.event == old.job_run.event;
            is_same_job || self.has_crashed(new)
        })
    }

    fn repeated_in(
        &self,
        runs: &[RecordedJobRun],
        repeats: impl Fn(&RecordedJobRun, &RecordedJobRun) -> bool,
    ) -> Option<Repetition> {
        let crashed_again = |old| (runs.iter()).any(|it| repeats(it, old) && self.has_crashed(it));
        let passed = |old| (runs.iter()).any(|it| repeats(it, old) && self.is_clean(it, old));
        self.crashed().next()?;
        match self.crashed().any(crashed_again) {
            true => Some(Repetition::Crashed),
            false => self.crashed().all(passed).then_some(Repetition::Passed),
        }
    }

    fn has_crashed(&self, run: &RecordedJobRun) -> bool {
        run.crashes().iter().any(|it| self.is_ours(it))
    }

    fn is_ours(&self, crash: &SeenCrash) -> bool {
        self.fingerprints.contains(&crash.fingerprint)
    }

    /// Where the job can pass in spite of the crash, only its log tells.
    fn is_clean(&self, run: &RecordedJobRun, crashed: &RecordedJobRun) -> bool {
        let is_masked = |it: &SeenCrash| self.is_ours(it) && crashed.mask_of(it).is_some();
        let may_hide_it =
            self.retrying.contains(&run.job_run.job) || crashed.crashes().iter().any(is_masked);
        run.has_passed()
            && !run.crashes().iter().any(|it| it.passed_on_retry)
            && (run.was_read() || !may_hide_it)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::JobRunResult;
    use crate::rules::examples::{failed, job_run, now, passed, sha};
    use Repetition::{Crashed, Passed};

    fn jobs(job_runs: &[RecordedJobRun]) -> CrashedJobs<'_> {
        CrashedJobs {
            fingerprints: &[FingerprintId(1)],
            job_runs,
            retrying: Vec::new(),
        }
    }

    fn later(mut run: RecordedJobRun) -> RecordedJobRun {
        (run.job_run.started_at, run.job_run.completed_at) = (now(), now());
        run
    }

    /// A pass whose log shows that it retried these crashes.
    fn read_pass(retried: &[u64]) -> RecordedJobRun {
        let mut summary = failed(1, retried).summary().unwrap().clone();
        (summary.crashes.iter_mut()).for_each(|it| it.passed_on_retry = true);
        RecordedJobRun {
            result: JobRunResult::PassedAndRead(summary),
            ..later(passed(1))
        }
    }

    #[test]
    fn only_the_job_that_crashed_can_pass_on_a_rerun() {
        let after = |run| jobs(&[failed(1, &[1]), later(run)]).on_rerun();
        assert_eq!(after(passed(1)), Some(Passed));
        assert_eq!(after(failed(1, &[1])), Some(Crashed));
        assert_eq!(after(passed(2)), None);
        assert_eq!(after(failed(2, &[1])), None);
        assert_eq!(after(failed(1, &[])), None);

        let mut elsewhere = passed(1);
        elsewhere.job_run.commit = sha(2);
        assert_eq!(after(elsewhere), None);
    }

    #[test]
    fn every_job_that_crashed_must_pass() {
        let runs = [failed(1, &[1]), failed(2, &[1]), later(passed(1))];
        assert_eq!(jobs(&runs).on_rerun(), None);
    }

    #[test]
    fn a_pass_that_hid_a_crash_or_may_have_is_none() {
        let after = |run| {
            let runs = [failed(1, &[1]), run];
            let retrying = vec![job_run(1).job];
            let jobs = CrashedJobs {
                retrying,
                ..jobs(&runs)
            };
            jobs.on_rerun()
        };
        assert_eq!(after(read_pass(&[])), Some(Passed));
        assert_eq!(after(read_pass(&[1])), Some(Crashed));
        assert_eq!(after(read_pass(&[2])), None);
        assert_eq!(after(later(passed(1))), None);
    }

    #[test]
    fn after_a_push_the_same_job_must_pass_and_no_other_crash() {
        let after = |later: &[_]| jobs(&[failed(1, &[1])]).after_push(later);
        assert_eq!(after(&[passed(1)]), Some(Passed));
        assert_eq!(after(&[passed(2)]), None);
        assert_eq!(after(&[passed(1), failed(2, &[1])]), Some(Crashed));
        assert_eq!(jobs(&[]).after_push(&[passed(1)]), None);
    }
}
