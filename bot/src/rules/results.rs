//! Which of a commit's job runs stand, and which only repeat another.

use crate::model::{
    ArtifactGap, EndedJobRun, JobRun, RecordedJobRun, ScannedJobRun, Timing, UnreadArtifact,
};

/// The job runs with a failure or a crash that no re-run has replaced. A cancelled one replaces none,
/// unless it crashed.
pub fn standing_runs(job_runs: &[RecordedJobRun]) -> impl Iterator<Item = &RecordedJobRun> {
    let is_replaced = |old: &RecordedJobRun| {
        let mut results = (job_runs.iter()).filter(|it| it.has_passed() || it.failure().is_some());
        results.any(|new| replaces(&new.job_run, &old.job_run))
    };
    (job_runs.iter()).filter(move |recorded| recorded.is_notable() && !is_replaced(recorded))
}

/// Jobs of one name that ran side by side are a matrix, not a re-run. And the run for a branch's
/// push tests other code than the run for its pull request.
pub(super) fn replaces(new: &JobRun, old: &JobRun) -> bool {
    new.started_at > old.started_at
        && new.started_at >= old.completed_at
        && new.job == old.job
        && new.commit == old.commit
        && new.event == old.event
}

/// Whether a scan of a log leaves the ledger as it is. A log can be read twice, and the second
/// reading must not replace a better one. `siblings` are the job's recorded runs on the commit.
pub fn adds_nothing(scanned: &ScannedJobRun, siblings: &[RecordedJobRun]) -> bool {
    let ended = &scanned.ended;
    let earlier = siblings.iter().find(|it| it.job_run.id == ended.job_run.id);
    let is_whole = |it: &&RecordedJobRun| {
        it.summary()
            .is_some_and(|it| !may_be_read_later(&it.unread_artifacts))
    };
    let was_read = earlier
        .filter(is_whole)
        .is_some_and(RecordedJobRun::was_read);
    let is_no_better = ended.timing == Timing::Historical
        || scanned.gap.is_some()
        || may_be_read_later(&scanned.unread_artifacts);
    (was_read && is_no_better) || is_copy_among(ended, siblings)
}

fn may_be_read_later(unread: &[UnreadArtifact]) -> bool {
    unread
        .iter()
        .any(|it| matches!(it.why, ArtifactGap::Postponed | ArtifactGap::Unavailable))
}

pub fn is_copy_among(ended: &EndedJobRun, siblings: &[RecordedJobRun]) -> bool {
    let attempt = ended.run.as_ref().map_or(1, |run| run.attempt);
    siblings
        .iter()
        .any(|it| is_copy(&ended.job_run, &it.job_run, attempt))
}

/// A re-run lists the jobs that it did not repeat again, under new ids but with their old times.
fn is_copy(new: &JobRun, old: &JobRun, attempt: u32) -> bool {
    let run = |job_run: &JobRun| job_run.actions.map(|(run, _)| run);
    attempt > 1
        && new.id != old.id
        && run(new) == run(old)
        && (new.started_at, new.completed_at) == (old.started_at, old.completed_at)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{JobId, JobRunResult, LogSummary, RunId, Tested};
    use crate::rules::examples::{ci_job, days_ago, now, sha};

    fn job(id: u64, started: i64, completed: i64) -> JobRun {
        JobRun {
            id: id.to_string(),
            job: ci_job(),
            commit: sha(1),
            url: None,
            actions: Some((RunId(1), JobId(id))),
            event: None,
            began: days_ago(9),
            checked_out_at: days_ago(9),
            started_at: days_ago(started),
            completed_at: days_ago(completed),
        }
    }

    fn standing(jobs: [JobRun; 2]) -> Vec<String> {
        let job_runs = jobs.map(|job_run| RecordedJobRun {
            job_run,
            result: JobRunResult::Failed(LogSummary {
                crashes: Vec::new(),
                failed_tests: Vec::new(),
                gap: None,
                unread_artifacts: Vec::new(),
                has_only_strays: false,
                tested: Tested::Commit,
            }),
            recorded_at: now(),
        });
        standing_runs(&job_runs)
            .map(|recorded| recorded.job_run.id.clone())
            .collect()
    }

    #[test]
    fn a_rerun_replaces_the_earlier_attempt_in_either_order() {
        assert_eq!(standing([job(1, 9, 8), job(2, 7, 6)]), ["2"]);
        assert_eq!(standing([job(2, 7, 6), job(1, 9, 8)]), ["2"]);
    }

    #[test]
    fn namesakes_that_overlap_both_stand() {
        assert_eq!(standing([job(1, 9, 7), job(2, 8, 6)]), ["1", "2"]);
    }

    #[test]
    fn only_a_later_attempt_holds_copies() {
        assert!(is_copy(&job(2, 9, 8), &job(1, 9, 8), 2));
        assert!(!is_copy(&job(2, 9, 8), &job(1, 9, 8), 1));
        assert!(!is_copy(&job(2, 7, 6), &job(1, 9, 8), 2));
    }
}
