//! A crash together with what the rest of its log says about it.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::{
    Crash, CrashedProcess, FurtherRuns, LaterTests, Limit, Report, Reproduction, TestRuns,
    limits::{MAX_FAILED_TESTS, clip},
    redact, test_names,
};

/// The whole account of one log. A [`Report`] is the same without what a [`Finding`] adds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Findings {
    /// The distinct crashes, in the order of the log.
    pub crashes: Vec<Finding>,
    /// The tests that failed, and that no crash is known to explain.
    pub failed_tests: Vec<String>,
    /// The limits that cut something off.
    pub limits_hit: Vec<Limit>,
    /// How its tests were run, for the crashes that only their files show.
    pub runs: TestRuns,
    /// One for each report that names its process, repeats included.
    pub crashed_processes: Vec<CrashedProcess>,
}

/// One crash in its log. Its JSON is that of the [`Crash`] with more fields, so either reads as the other.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// The most telling report of it.
    #[serde(flatten)]
    pub crash: Crash,
    /// What the name in [`Crash::test`] stands for.
    #[serde(default, skip_serializing_if = "TestSource::is_case")]
    pub test_source: TestSource,
    /// The further tests that died the same way in this log.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_tests: Vec<String>,
    /// Some of them showed no stack.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) other_tests_in_doubt: bool,
    /// The runner tried each of its tests again, and each then passed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub passed_on_retry: bool,
    /// A runner or a script said that it tried again, whatever came of that.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub was_retried: bool,
    /// The source files of its frames that the repository has, as the log spells them.
    /// [`RepoFiles::mark`](crate::RepoFiles::mark) fills it.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub own_files: BTreeSet<String>,
    /// For those that can be only one of the repository's files, the path from its root.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub repo_paths: BTreeMap<String, String>,
    /// How its program was run.
    #[serde(default, skip_serializing_if = "Reproduction::is_empty")]
    pub reproduction: Reproduction,
    /// Where its report is, unless in the console.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub found_in: Option<ArtifactFile>,
    /// What `alibi-run --again` said of it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub further_runs: Option<FurtherRuns>,
    /// What `alibi-run --finish` said of it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub later_tests: Option<LaterTests>,
    /// `alibi-run` saw the process die.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub was_traced: bool,
    /// Only `alibi-run` tells of it, and a program above the one that died went on to pass, or the
    /// case that started it did not fail.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) was_survived: bool,
}

/// A file that a job uploaded. Its names are bounded and redacted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ArtifactFile {
    /// The name of the upload.
    pub artifact: String,
    /// The path within it.
    pub file: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_stray: bool,
}

impl ArtifactFile {
    /// Bounds and redacts the names.
    pub fn new(artifact: &str, file: &str) -> Self {
        Self {
            artifact: clip(&redact(artifact)),
            file: clip(&redact(file)),
            is_stray: false,
        }
    }
}

/// Where a test's name came from, from the most telling to the least. Only a case is evidence.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum TestSource {
    /// A single test that a known runner named, or whose body is on the stack.
    #[default]
    Case,
    /// A program or a file of tests, such as one that ctest runs.
    Program,
    /// A line that only looks like the start of a test.
    Guess,
}

impl Findings {
    /// Cuts the lists of tests at their limit, and names each limit that was hit once.
    pub(crate) fn capped(
        mut crashes: Vec<Finding>,
        mut failed_tests: Vec<String>,
        mut limits_hit: Vec<Limit>,
    ) -> Self {
        let lost_tests = crashes.iter_mut().map(Finding::cap_tests);
        if lost_tests.fold(failed_tests.len() > MAX_FAILED_TESTS, |any, it| any | it) {
            limits_hit.push(Limit::FailedTests);
        }
        failed_tests.truncate(MAX_FAILED_TESTS);
        limits_hit.sort();
        limits_hit.dedup();
        Self {
            crashes,
            failed_tests,
            limits_hit,
            ..Self::default()
        }
    }
}

impl Finding {
    /// Whether it is in a file that [`Findings::join`] could tie to no failure of the job.
    pub fn is_stray(&self) -> bool {
        self.found_in.as_ref().is_some_and(|it| it.is_stray)
    }

    /// Whether a test that passed seems to have made a child die, as `alibi-run` saw it.
    pub fn is_on_purpose(&self) -> bool {
        self.was_survived && !self.was_retried && !self.passed_on_retry
    }

    /// Its other tests, unless a stack shows for each that it has the same cause.
    pub fn doubtful_tests(&self) -> &[String] {
        match self.other_tests_in_doubt {
            true => &self.other_tests,
            false => &[],
        }
    }

    /// Counts another report of the same bug. `is_proven` says that its stack shows as much.
    pub(crate) fn absorb(&mut self, other: Finding, is_proven: bool) {
        self.passed_on_retry &= other.passed_on_retry;
        self.was_retried |= other.was_retried;
        self.was_traced |= other.was_traced;
        self.was_survived &= other.was_survived;
        self.further_runs = FurtherRuns::worse(self.further_runs, other.further_runs);
        self.later_tests = LaterTests::worse(self.later_tests.take(), other.later_tests);
        if let (Some(sum), Some(bytes)) = (&mut self.crash.leaked_bytes, other.crash.leaked_bytes) {
            *sum = sum.saturating_add(bytes);
        }
        let is_in_doubt = other.other_tests_in_doubt || !is_proven;
        for test in other.crash.test.into_iter().chain(other.other_tests) {
            let mut known = self.crash.test.iter().chain(&self.other_tests);
            // One more than is kept shows that the limit was hit.
            if self.other_tests.len() <= MAX_FAILED_TESTS
                && !known.any(|it| test_names::same(it, &test))
            {
                self.other_tests.push(test);
                self.other_tests_in_doubt |= is_in_doubt;
            }
        }
    }

    /// Returns whether a test was dropped.
    fn cap_tests(&mut self) -> bool {
        let is_over = self.other_tests.len() > MAX_FAILED_TESTS;
        self.other_tests.truncate(MAX_FAILED_TESTS);
        is_over
    }

    pub(crate) fn redact(&mut self) {
        self.crash.redact();
        let later = (self.later_tests.iter_mut()).flat_map(|it| &mut it.failed_names);
        for test in self.other_tests.iter_mut().chain(later) {
            *test = redact(test).into_owned();
        }
    }
}

impl TestSource {
    pub(crate) fn is_case(&self) -> bool {
        *self == TestSource::Case
    }
}

/// A crash whose log is unknown. Its test, if it names one, is taken for a case.
impl From<Crash> for Finding {
    fn from(crash: Crash) -> Self {
        Self {
            crash,
            test_source: TestSource::Case,
            other_tests: Vec::new(),
            other_tests_in_doubt: false,
            passed_on_retry: false,
            was_retried: false,
            own_files: BTreeSet::new(),
            repo_paths: BTreeMap::new(),
            reproduction: Reproduction::default(),
            found_in: None,
            further_runs: None,
            later_tests: None,
            was_traced: false,
            was_survived: false,
        }
    }
}

/// A report lists no further tests with a crash, so the doubtful ones count as failed.
impl From<Findings> for Report {
    fn from(findings: Findings) -> Self {
        let doubtful = findings.crashes.iter().flat_map(Finding::doubtful_tests);
        Self {
            failed_tests: findings
                .failed_tests
                .iter()
                .chain(doubtful)
                .cloned()
                .collect(),
            crashes: findings.crashes.into_iter().map(|it| it.crash).collect(),
            limits_hit: findings.limits_hit,
        }
    }
}
