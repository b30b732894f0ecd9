//! Which job run a log outside GitHub counts for: the first that links to it and has an origin.

use jiff::Timestamp;

use crate::model::{CountedLog, JobRun, Origin};

/// Whose a log is, as seen from a job run that links to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LogOwner {
    /// Its crashes are sightings.
    ThisRun,
    /// Its crashes are shown, but they are sightings already.
    SameCommit,
    /// It says nothing here. Whoever posts a status chooses its link.
    OtherCommit,
}

pub fn log_owner(counted: &CountedLog, job_run: &JobRun) -> LogOwner {
    if counted.commit != job_run.commit {
        LogOwner::OtherCommit
    } else if counted.job_run != job_run.id {
        LogOwner::SameCommit
    } else {
        LogOwner::ThisRun
    }
}

/// The record that gives an uncounted log to this job run, if it may have it.
pub fn count_log(job_run: &JobRun, origin: &Origin, now: Timestamp) -> Option<CountedLog> {
    (*origin != Origin::Other).then(|| CountedLog {
        job_run: job_run.id.clone(),
        commit: job_run.commit.clone(),
        at: now,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::examples::{job_run, now, on_pull, sha};

    #[test]
    fn a_log_counts_once_and_says_nothing_of_another_commit() {
        let counted = count_log(&job_run(1), &on_pull(1, "master"), now()).unwrap();
        let elsewhere = JobRun {
            commit: sha(2),
            ..job_run(1)
        };
        assert_eq!(log_owner(&counted, &job_run(1)), LogOwner::ThisRun);
        assert_eq!(log_owner(&counted, &job_run(2)), LogOwner::SameCommit);
        assert_eq!(log_owner(&counted, &elsewhere), LogOwner::OtherCommit);
    }

    #[test]
    fn a_run_of_doubtful_origin_cannot_take_a_log() {
        assert_eq!(count_log(&job_run(1), &Origin::Other, now()), None);
    }
}
