//! The tests that a runner says have failed.

use crate::{
    Limit,
    limits::MAX_FAILED_TESTS,
    redact,
    test_names::{Test, TestSet},
};

/// Some will turn out to have crashed, or to pass on a retry.
const MAX_KEPT: usize = MAX_FAILED_TESTS + 1024;
/// Stands for a test that only a mark such as pytest's `F` tells of.
const UNNAMED: &str = "(an unnamed test)";

#[derive(Clone, Debug, Default)]
pub struct Failures {
    named: Vec<Failure>,
    /// The files in which the present run has marked a failure. If it ends, it names them itself.
    marked: Vec<String>,
    /// The same of runs that never ended.
    unnamed: Vec<String>,
    some_were_dropped: bool,
}

#[derive(Clone, Debug)]
struct Failure {
    test: String,
    suite: Option<String>,
    /// The first CI step that it failed in.
    step: u32,
}

impl Failures {
    pub fn add(&mut self, test: Test, suite: Option<Test>, step: u32) {
        if self.has(&test.name) {
            return;
        }
        if self.named.len() == MAX_KEPT {
            self.some_were_dropped = true;
            return;
        }
        self.named.push(Failure {
            test: test.name,
            suite: suite.map(|suite| suite.name),
            step,
        });
    }

    pub fn has(&self, test: &str) -> bool {
        self.any(|failed| failed == test)
    }

    pub fn any(&self, is_meant: impl Fn(&str) -> bool) -> bool {
        self.named.iter().any(|failure| is_meant(&failure.test))
    }

    /// Forgets a test that passed on a retry, and the cases that had failed inside it.
    pub fn take_back(&mut self, test: &str, step: u32) {
        let is_its = |it: &Failure| it.test == test || it.suite.as_deref() == Some(test);
        self.named.retain(|it| !(is_its(it) && it.step == step));
    }

    pub fn add_unnamed(&mut self, file: Option<&Test>) {
        let name = match file {
            Some(file) => format!("{} {UNNAMED}", file.name),
            None => UNNAMED.to_owned(),
        };
        let has_room = self.marked.len() + self.unnamed.len() <= MAX_FAILED_TESTS;
        if has_room && !self.marked.contains(&name) && !self.unnamed.contains(&name) {
            self.marked.push(name);
        }
    }

    pub fn has_unnamed(&self) -> bool {
        !self.marked.is_empty()
    }

    /// To be called when a run has ended in order.
    pub fn forget_unnamed(&mut self) {
        self.marked.clear();
    }

    /// To be called when a run can no longer do so.
    pub fn keep_unnamed(&mut self) {
        self.unnamed.append(&mut self.marked);
    }

    /// The failures that no crash explains, and the limit if it cut some off.
    pub fn finish(self, crashed: &TestSet) -> (Vec<String>, Option<Limit>) {
        let named = self.named.into_iter().map(|failure| failure.test);
        let mut tests: Vec<String> = (named.filter(|test| !crashed.has(test)))
            .chain(self.unnamed)
            .chain(self.marked)
            .map(|test| redact(&test).into_owned())
            .collect();
        let is_cut = self.some_were_dropped || tests.len() > MAX_FAILED_TESTS;
        tests.truncate(MAX_FAILED_TESTS);
        (tests, is_cut.then_some(Limit::FailedTests))
    }
}
