//! Marks the crashes of tests that a runner tried again, and those that then passed.

use super::{LogResults, TestDeath};
use crate::{
    read::draft::{FinishedReport, Standing},
    test_names,
};

const MAX_RETRIES: usize = 4096;

impl LogResults {
    pub fn note_retried(&mut self, test: &str) {
        self.retried.insert(test);
    }

    /// Takes in a script's word that it tries something again.
    pub fn announce_retry(&mut self, step: u32) {
        self.retry_announced = Some(step);
    }

    pub fn is_retry_announced(&self, step: u32) -> bool {
        self.retry_announced == Some(step)
    }

    pub fn has_crashed(&self, test: &str) -> bool {
        self.crashed.has(test) || self.deaths.iter().any(|it| it.name() == test)
    }

    pub(super) fn has_had_a_retry(&self, finished: &FinishedReport) -> bool {
        let mut tests = finished.crash().test.iter().chain(&finished.suite);
        finished.report.finding.passed_on_retry || tests.any(|test| self.retried.has(test))
    }

    pub fn add_retry(&mut self, test: String, step: u32) {
        self.note_retried(&test);
        if self.retries.len() < MAX_RETRIES {
            self.retries.insert(test, step);
        }
    }

    /// Ends a test's retry, and gives the CI step that it was in.
    pub fn take_retry(&mut self, test: &str) -> Option<u32> {
        self.retries.remove(test)
    }

    /// Marks the crashes of a test's earlier attempts, and takes back its failures.
    pub fn pass_on_retry(&mut self, test: &str, scope: Option<&str>, step: u32) {
        let is_its_death = |it: &TestDeath| it.name() == test && it.is_in(scope, step);
        for death in self.deaths.take(is_its_death) {
            self.settle_death(death);
        }
        let is_attempt = |it: &FinishedReport| {
            let crash = it.crash();
            let is_elsewhere = scope.is_some()
                && test_names::scope(crash).is_some()
                && crash.program.as_deref() != scope;
            let is_named = [&it.suite, &crash.test]
                .map(Option::as_deref)
                .contains(&Some(test));
            is_named && it.may_be_retried && it.report.step == step && !is_elsewhere
        };
        for attempt in self.held.iter_mut().filter(|it| is_attempt(it)) {
            attempt.report.finding.passed_on_retry = true;
            attempt.standing = Standing::Firm;
            // If the test dies after this, that is news.
            for name in attempt.crash().test.iter().chain(&attempt.suite) {
                self.crashed.remove(name);
            }
            // The exit codes so far may be that attempt's.
            self.fallbacks.retain(|it| it.report.step != step);
        }
        self.failures.take_back(test, step);
    }

    /// Takes in a runner's word that all the tests that it tried again have passed.
    pub fn pass_retries(&mut self, step: u32) {
        let retried = self.retries.drain().filter(|(_, own)| *own == step);
        let mut tests: Vec<String> = retried.map(|(test, _)| test).collect();
        // Without `-v`, xdist does not name the tests that it tries again.
        let lost = self
            .held
            .iter()
            .filter(|it| it.standing == Standing::LostWorker);
        let has_failed = |test: &String| self.failures.any(|it| test_names::same(it, test));
        let unnamed = lost.filter_map(|it| it.crash().test.clone());
        tests.extend(unnamed.filter(|test| !has_failed(test)));
        tests.sort();
        for test in tests {
            self.pass_on_retry(&test, None, step);
        }
    }
}
