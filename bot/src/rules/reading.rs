//! Which logs are read beside those of failed jobs, and what counts in them.

use alibi_config::{RepoConfig, RepoSettings};
use alibi_signatures::{Finding, Findings, FingerprintId, Rules};
use jiff::{SignedDuration, Timestamp};

use crate::model::github::{self, Conclusion};
use crate::model::{EndedJobRun, Ending, Timing, days};
use crate::rules::artifacts::needs_artifacts;

/// No job can be given less time than this.
const SHORTEST_TIMEOUT: SignedDuration = SignedDuration::from_mins(1);
/// A job that was cancelled sooner has hardly reached its tests.
const SOME_MINUTES: SignedDuration = SignedDuration::from_mins(3);
/// So the logs that wait for spare calls cannot pile up for ever.
const LONGEST_WAIT: SignedDuration = days(1);

/// Whether a cancelled job's log is worth its call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Worth {
    Reading,
    IfTimedOut,
    Nothing,
}

pub fn worth_of_cancelled(ran_for: SignedDuration, is_superseded: bool) -> Worth {
    if ran_for < SHORTEST_TIMEOUT {
        Worth::Nothing
    } else if ran_for < SOME_MINUTES || is_superseded {
        Worth::IfTimedOut
    } else {
        Worth::Reading
    }
}

/// Whether a check's annotation gives that as the reason why its job was cancelled.
pub fn says_timed_out(annotation: &str) -> bool {
    annotation.contains("exceeded the maximum execution time")
}

/// Whether a past run seems to have been stopped as a whole, as the next push does. A timeout
/// stops one job, and a failure that stops the others is among them.
pub fn was_superseded(jobs: &[github::Job]) -> bool {
    let conclusions = || jobs.iter().filter_map(|it| it.conclusion);
    conclusions()
        .filter(|it| *it == Conclusion::Cancelled)
        .count()
        > 1
        && !conclusions().any(Conclusion::is_failure)
}

/// Whether reading it yields to failed jobs, and waits for spare calls.
pub fn can_wait(ended: &EndedJobRun) -> bool {
    ended.ending == Ending::Passed || ended.timing == Timing::Historical
}

pub fn has_waited_too_long(ended: &EndedJobRun, now: Timestamp) -> bool {
    ended.timing == Timing::Live && ended.job_run.completed_at + LONGEST_WAIT < now
}

/// Whether it is of a kind that the settings name, and no death that a passing test brought about.
pub fn is_tracked(finding: &Finding, settings: &RepoSettings) -> bool {
    settings.kinds.contains(&finding.crash.kind) && !finding.is_on_purpose()
}

/// Keeps the crashes that are tracked. In a job that passed, a crash must have been retried or
/// found by a checker: any other may be on purpose, as in a test of a crash handler.
pub fn what_counts(mut findings: Findings, ending: Ending, settings: &RepoSettings) -> Findings {
    findings.crashes.retain(|it| is_tracked(it, settings));
    if ending == Ending::Passed {
        (findings.crashes).retain(|it| it.passed_on_retry || it.crash.is_found_by_a_checker());
        findings.failed_tests.clear();
    }
    findings
}

/// What a job's log held although it passed at the first try. Such a crash is none in a cancelled run.
pub fn passed_with(findings: &Findings, rules: &Rules) -> Vec<FingerprintId> {
    let harmless = findings.crashes.iter().filter(|it| !it.passed_on_retry);
    Vec::from_iter(harmless.map(|it| it.fingerprint(rules).id()))
}

/// Whether a crash is among those that a job `passed_with`, which were not marked with the
/// repository's files.
pub fn is_harmless(finding: &Finding, passed_with: &[FingerprintId], rules: &Rules) -> bool {
    let mut unmarked = finding.clone();
    unmarked.own_files.clear();
    passed_with.contains(&unmarked.fingerprint(rules).id())
}

/// A cancelled job may have hung after a crash that only a file shows.
pub fn wants_artifacts(console: &Findings, ending: Ending, settings: &RepoConfig) -> bool {
    ending != Ending::Passed && !settings.artifacts.is_empty() && needs_artifacts(console)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cancelled_job_is_read_after_some_minutes_or_if_it_timed_out() {
        let worth =
            |secs, superseded| worth_of_cancelled(SignedDuration::from_secs(secs), superseded);
        assert_eq!(worth(59, false), Worth::Nothing);
        assert_eq!(worth(60, false), Worth::IfTimedOut);
        assert_eq!(worth(180, false), Worth::Reading);
        assert_eq!(worth(3600, true), Worth::IfTimedOut);
    }

    #[test]
    fn a_cancelled_job_needs_no_crash_to_have_its_artifacts_read() {
        let wants = |ending| wants_artifacts(&Findings::default(), ending, &RepoConfig::default());
        assert!(wants(Ending::Cancelled) && !wants(Ending::Passed));
    }

    #[test]
    fn a_checker_that_only_saw_the_signal_found_nothing() {
        let counts = |report: &str| {
            let log = format!("==7==ERROR: AddressSanitizer: {report}\n    #0 0x5 in die a.c:3\n");
            let found = Findings::in_text(&log, &Rules::default());
            assert_eq!(found.crashes.len(), 1);
            !(what_counts(found, Ending::Passed, &RepoSettings::default()).crashes).is_empty()
        };
        assert!(counts("heap-use-after-free on address 0x60 at pc 0x5"));
        assert!(!counts("SEGV on unknown address 0x000000000000"));
        assert!(!counts("stack-overflow on address 0x7ffc"));
    }
}
