//! What failed on a pull request that no verdict covers. A verdict covers a crash, not a job.

use alibi_signatures::{Crash, SignatureId};

use crate::model::{CiJob, JobRun, JobRunResult, LogGap, Mask, UnreadArtifact};
use crate::rules::{Absence, JobStats, PullCrashes};

/// More than a comment lists.
const MOST_TESTS: usize = 20;
/// The C library's functions that run destructors when a program ends.
const EXITS: [&str; 4] = ["exit", "__GI_exit", "__run_exit_handlers", "__cxa_finalize"];

#[derive(Debug, Default, PartialEq)]
pub struct Unexplained<'a> {
    /// Their logs were read in full, and showed no crash.
    pub crashless: Vec<&'a JobRun>,
    /// Their crashes all passed when the test runner tried again.
    pub retried: Vec<&'a JobRun>,
    /// Their crashes are all reports that the job passes with elsewhere.
    pub tolerated: Vec<&'a JobRun>,
    /// Their crashes are all in files that nothing ties to the failure.
    pub stray: Vec<&'a JobRun>,
    /// They were cancelled or timed out, which their crash need not have caused.
    pub unfinished: Vec<&'a JobRun>,
    /// They failed of a crash that maintainers told Alibi to ignore.
    pub ignored: Vec<&'a JobRun>,
    /// The tests that failed beside a crash.
    pub tests: Vec<&'a str>,
    /// Tests failed after their crash, and the log names none of them.
    pub nameless: Vec<&'a JobRun>,
    pub unread: Vec<(&'a JobRun, LogGap)>,
    pub unread_artifacts: Vec<(&'a JobRun, &'a UnreadArtifact)>,
}

impl<'a> Unexplained<'a> {
    /// `judged` are the signatures that have a verdict, and `tolerated` those of them that fail no job.
    pub fn among(
        crashes: &'a PullCrashes,
        judged: &[SignatureId],
        tolerated: &[SignatureId],
    ) -> Self {
        let mut found = Self::default();
        // After a new push, ordinary failures are none of Alibi's business. An unread log may be more.
        let has_a_crash_to_explain = !judged.is_empty()
            || matches!(crashes.absence(), Absence::RerunFailed | Absence::Retried);
        for recorded in crashes.failures() {
            let (job_run, Some(failure)) = (&recorded.job_run, recorded.failure()) else {
                continue;
            };
            found.unread.extend(failure.gap.map(|gap| (job_run, gap)));
            if !has_a_crash_to_explain {
                continue;
            }
            (found.unread_artifacts)
                .extend(failure.unread_artifacts.iter().map(|it| (job_run, it)));
            if failure.crashes.is_empty() {
                found
                    .crashless
                    .extend(failure.gap.is_none().then_some(job_run));
                continue;
            }
            if !recorded.failed_of_a_crash() {
                found.retried.push(job_run);
            } else if !(crashes.signatures_in(recorded)).all(|id| judged.contains(&id)) {
                found.ignored.push(job_run);
            } else if matches!(recorded.result, JobRunResult::Cancelled(_)) {
                found.unfinished.push(job_run);
            } else if (crashes.signatures_in(recorded)).all(|id| tolerated.contains(&id)) {
                found.tolerated.push(job_run);
            } else if failure.has_only_strays {
                found.stray.push(job_run);
            }
            if failure.failed_tests.is_empty() && failure.has_unnamed_failures() {
                found.nameless.push(job_run);
            }
            for test in &failure.failed_tests {
                if found.tests.len() < MOST_TESTS && !found.tests.contains(&test.as_str()) {
                    found.tests.push(test);
                }
            }
        }
        found
    }

    /// Whether a job's own crash may not be why it did not pass.
    pub fn doubts_a_cause(&self) -> bool {
        !(self.tolerated.is_empty() && self.stray.is_empty() && self.unfinished.is_empty())
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// Whether the crash is a report that one of the `jobs` has passed with elsewhere. Then it is
/// hardly why they failed.
pub fn is_tolerated(jobs: &[CiJob], all_stats: &[JobStats]) -> bool {
    let same_jobs = (all_stats.iter()).filter(|it| jobs.iter().any(|job| it.includes(job)));
    (same_jobs.flat_map(|it| &it.crashes)).any(|it| it.mask == Some(Mask::Report))
}

/// Whether a crash may have kept tests from running. A crash on the way out of the program comes
/// after them.
pub fn may_stop_later_tests(crash: &Crash) -> bool {
    let mut functions = crash.frames.iter().filter_map(|it| it.function.as_deref());
    !crash.is_survivable() && !functions.any(|it| EXITS.contains(&it))
}

#[cfg(test)]
mod tests {
    use alibi_signatures::{Frame, Kind};

    use super::*;
    use crate::rules::examples::{failed, failed_with, job_run, pull_crashes};

    const JUDGED: &[SignatureId] = &[SignatureId(1)];

    #[test]
    fn a_job_is_explained_only_by_a_judged_crash_that_it_failed_of_in_a_whole_log() {
        let crashes = pull_crashes(vec![
            failed(1, &[1]),
            failed(2, &[]),
            failed_with(3, |it| it.crashes[0].passed_on_retry = true),
            failed(4, &[1, 2]),
            failed_with(5, |it| it.gap = Some(LogGap::TooLong)),
        ]);
        let jobs = [2, 3, 4, 5].map(job_run);
        let expected = Unexplained {
            crashless: vec![&jobs[0]],
            retried: vec![&jobs[1]],
            ignored: vec![&jobs[2]],
            tolerated: Vec::new(),
            unfinished: Vec::new(),
            stray: Vec::new(),
            tests: Vec::new(),
            nameless: Vec::new(),
            unread_artifacts: Vec::new(),
            unread: vec![(&jobs[3], LogGap::TooLong)],
        };
        assert_eq!(Unexplained::among(&crashes, JUDGED, &[]), expected);
    }

    #[test]
    fn neither_a_leak_nor_a_crash_at_exit_stops_later_tests() {
        let mut crash = Crash::new(Kind::DoubleFree, String::new());
        assert!(may_stop_later_tests(&crash));
        crash.frames.push(Frame {
            function: Some("exit".to_owned()),
            ..Frame::default()
        });
        assert!(!may_stop_later_tests(&crash));
        assert!(!may_stop_later_tests(&Crash::new(
            Kind::Leak,
            String::new()
        )));
    }

    #[test]
    fn failures_without_any_crash_are_not_alibis_business() {
        assert!(Unexplained::among(&pull_crashes(vec![failed(2, &[])]), &[], &[]).is_empty());
    }
}
