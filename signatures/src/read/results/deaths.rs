//! The tests that a runner says have died.

use std::collections::VecDeque;

use crate::{
    Crash, Kind,
    account::RawReport,
    limits::clip,
    quote,
    read::{
        draft::{FinishedReport, Standing},
        line::Line,
    },
    reporter::Reporter,
    reproduce::abridged,
    test_names::{self, Test},
};

/// Beyond this, the oldest death no longer waits for a report that explains it.
const MAX_WAITING: usize = 1024;

#[derive(Clone, Debug, Default)]
pub struct Deaths(VecDeque<TestDeath>);

/// A runner's word that a test died. It is a crash of its own only if no report explains it.
#[derive(Clone, Debug)]
pub struct TestDeath {
    test: Test,
    /// The case that the test's output left running.
    last_case: Option<Test>,
    /// The crate or suite that the test is in.
    scope: Option<String>,
    kind: Kind,
    message: String,
    line: u64,
    step: u32,
    may_be_retried: bool,
}

impl Deaths {
    /// Adds a death unless it is known, and gives back the one that has to make room for it.
    pub fn add(&mut self, death: TestDeath) -> Option<TestDeath> {
        let is_known = |known: &TestDeath| {
            (known.name(), known.step) == (death.name(), death.step)
                && (death.scope.is_none() || known.scope == death.scope)
        };
        if !self.0.iter().any(is_known) {
            self.0.push_back(death);
        }
        (self.0.len() > MAX_WAITING).then(|| self.0.pop_front())?
    }

    pub fn take(&mut self, is_due: impl Fn(&TestDeath) -> bool) -> Vec<TestDeath> {
        let (due, waiting): (Vec<_>, _) = self.0.drain(..).partition(is_due);
        self.0 = waiting.into();
        due
    }

    pub fn end_attempts(&mut self) {
        (self.0.iter_mut()).for_each(|death| death.may_be_retried = false);
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &TestDeath> {
        self.0.iter()
    }

    pub fn kind_of(&self, test: &str) -> Option<Kind> {
        Some(self.0.iter().rfind(|death| death.name() == test)?.kind)
    }

    pub fn set_last_case(&mut self, suite: &str, case: Option<Test>) {
        if let Some(death) = self.0.iter_mut().rfind(|death| death.name() == suite) {
            death.last_case = case;
        }
    }

    /// The scope in the verdict that a suite's output follows, or else in its first.
    pub fn scope_of(&self, suite: Option<&str>, line: u64) -> Option<String> {
        let mut verdicts = self.0.iter().filter(|death| Some(death.name()) == suite);
        let before = verdicts.clone().rfind(|death| death.line <= line);
        before.or_else(|| verdicts.next())?.scope.clone()
    }
}

impl TestDeath {
    pub fn new(test: Test, scope: Option<String>, kind: Kind, line: &Line, step: u32) -> Self {
        Self {
            test,
            last_case: None,
            scope,
            kind,
            message: clip(abridged(line.text).trim()),
            line: line.number,
            step,
            may_be_retried: true,
        }
    }

    /// The name in the runner's verdict.
    pub fn name(&self) -> &str {
        &self.test.name
    }

    pub fn step(&self) -> u32 {
        self.step
    }

    pub fn is_in(&self, scope: Option<&str>, step: u32) -> bool {
        self.scope.as_deref() == scope && self.step == step
    }

    /// The most that is known of what was running.
    pub fn test(&self) -> Test {
        self.last_case.as_ref().unwrap_or(&self.test).clone()
    }

    /// Whether a report from its test can be why it died. A later step may print an earlier one's log.
    pub fn may_come_of(&self, finished: &FinishedReport) -> bool {
        use Kind::*;
        let crash = finished.crash();
        let is_in_last_case = (self.last_case.as_ref().zip(crash.test.as_deref()))
            .is_none_or(|(case, test)| test_names::same(&case.name, test));
        finished.report.step >= self.step
            && match crash.kind {
                // A program goes on from these, unless the checker is told to abort.
                Leak | DataRace | Uninitialized | UndefinedBehavior => {
                    is_in_last_case && (self.kind != Segfault || crash.is_null_pointer())
                }
                _ => true,
            }
    }

    /// Makes a report that of this death.
    pub fn claim(&self, finished: &mut FinishedReport) {
        let crash = &mut finished.report.finding.crash;
        crash.program = self.scope.clone().or(crash.program.take());
        finished.suite = Some(self.test.name.clone());
        finished.set_test(self.test());
    }

    pub fn into_report(self) -> FinishedReport {
        let crash = Crash {
            tool: Reporter::TestRunner.to_string(),
            line: self.line,
            ..Crash::new(self.kind, self.message.clone())
        };
        let mut finished = FinishedReport {
            report: RawReport {
                finding: crash.into(),
                step: self.step,
                process: None,
                traced_program: None,
                is_core: false,
            },
            standing: Standing::Firm,
            suite: None,
            command: None,
            stack_was_cut: false,
            is_only_traced: false,
            may_be_retried: self.may_be_retried,
        };
        self.claim(&mut finished);
        let crash = &mut finished.report.finding.crash;
        crash.message = quote::message(crash);
        crash.excerpt = format!("{}\n", crash.message);
        finished
    }
}
