//! What was found in the files that a job left, and whose output each is.

use std::collections::BTreeSet;

use super::names::has_test;
use crate::{
    Crash, Finding, Findings, Limit, TestSource,
    limits::{MAX_CRASHES, MAX_FAILED_TESTS, clip},
    redact,
    reproduce::Run,
};

/// A crash is often in two files.
const MAX_REPORTS: usize = 2 * MAX_CRASHES;
/// Many will turn out to have crashed, or to be named twice.
const MAX_FAILURES: usize = 10 * MAX_FAILED_TESTS;

/// The findings of a job's files, for [`Findings::join`]. Its size is bounded.
#[derive(Clone, Debug, Default)]
pub struct Attachments {
    pub(super) all: Vec<Attachment>,
    pub(super) limits_hit: BTreeSet<Limit>,
    reports: usize,
    failures: usize,
}

/// Whose output a file is, or a part of one. A test is named as its runner would print it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OutputOf {
    /// Nothing says, as for a sanitizer's `log_path` or a server's log.
    Anything,
    /// A test that the file says has failed.
    FailedTest(String, TestSource),
    /// A test that may have passed. Its output counts only if something else says that it failed.
    Test(String, TestSource),
    /// An attempt at a test that failed, after which the runner made another.
    EarlierAttempt(String, TestSource),
}

#[derive(Clone, Debug)]
pub(super) struct Attachment {
    pub findings: Findings,
    pub of: OutputOf,
}

impl Attachments {
    /// Adds the findings of one file, or of one test in it.
    pub fn add(&mut self, mut findings: Findings, mut of: OutputOf) {
        use OutputOf::*;
        if let FailedTest(name, _) | Test(name, _) | EarlierAttempt(name, _) = &mut of {
            *name = clip(&redact(name));
        }
        let is_failure = matches!(of, FailedTest(..));
        // Of a test's own output, only where it stopped is of use.
        let mut runs = std::mem::take(&mut findings.runs).all;
        runs.retain(|it| it.is_unfinished() && it.program.is_none());
        if let FailedTest(name, _) | Test(name, _) = &of {
            let suite = Some(name.clone());
            (findings.runs.all).extend(runs.pop().map(|run| Run { suite, ..run }));
        }
        let is_empty = findings.crashes.is_empty() && findings.failed_tests.is_empty();
        if is_empty && findings.runs.all.is_empty() && !is_failure {
            return;
        }
        self.limits_hit.extend(findings.limits_hit.drain(..));
        if findings.crashes.len() > MAX_REPORTS - self.reports {
            findings.crashes.truncate(MAX_REPORTS - self.reports);
            self.limits_hit.insert(Limit::Crashes);
        }
        self.reports += findings.crashes.len();
        let is_bare = findings.crashes.is_empty();
        let failures = findings.failed_tests.len() + usize::from(is_bare);
        if self.failures + failures > MAX_FAILURES {
            self.limits_hit.insert(Limit::FailedTests);
            if is_bare {
                return;
            }
            findings.failed_tests.truncate(1);
        }
        self.failures += failures;
        self.all.push(Attachment { findings, of });
    }
}

impl Attachment {
    pub fn failed_test(&self) -> Option<&String> {
        match &self.of {
            OutputOf::FailedTest(name, _) => Some(name),
            _ => None,
        }
    }

    /// Leaves what counts, given all the tests that are known to have failed or never ended.
    /// Returns whether anything does.
    pub fn settle(&mut self, failures: &[String], unfinished: &[String]) -> bool {
        let crashes = &mut self.findings.crashes;
        let is_in = |it: &Finding, is_meant: &dyn Fn(&str) -> bool| {
            it.crash.test.as_deref().is_some_and(is_meant)
        };
        let has_failed = |test: &str| has_test(failures, test);
        match &self.of {
            OutputOf::FailedTest(..) => {}
            OutputOf::Anything => {
                let has_stopped = |test: &str| has_failed(test) || has_test(unfinished, test);
                crashes.retain(|it| !is_in_death_test(&it.crash) || is_in(it, &has_stopped));
            }
            OutputOf::Test(name, _) => {
                return has_failed(name) || crashes.iter().any(|it| is_in(it, &has_failed));
            }
            OutputOf::EarlierAttempt(name, _) => {
                for finding in crashes {
                    finding.passed_on_retry = !has_failed(name) && !is_in(finding, &has_failed);
                }
                self.findings.failed_tests.clear();
            }
        }
        true
    }
}

/// By the name of its suite, or by googletest's frames.
fn is_in_death_test(crash: &Crash) -> bool {
    let functions = crash.frames.iter().filter_map(|it| it.function.as_ref());
    let own = functions.filter(|it| it.starts_with("testing::"));
    crash
        .test
        .iter()
        .chain(own)
        .any(|it| it.contains("DeathTest"))
}
