//! A crash together with what the rest of its log says about it.

use serde::{Deserialize, Serialize};

use crate::{Crash, Limit, Report};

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
    /// The runner tried each of its tests again, and each then passed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub passed_on_retry: bool,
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
            passed_on_retry: false,
        }
    }
}

impl From<Findings> for Report {
    fn from(findings: Findings) -> Self {
        Self {
            crashes: findings.crashes.into_iter().map(|it| it.crash).collect(),
            failed_tests: findings.failed_tests,
            limits_hit: findings.limits_hit,
        }
    }
}
