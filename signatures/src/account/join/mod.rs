//! Makes one account of a job out of its console and the files that it left.

mod attachments;
mod clues;
mod sighted;
#[cfg(test)]
mod tests;

pub use self::attachments::{Attachments, OutputOf};
use self::{
    attachments::Attachment,
    clues::{has_test, is_googletest_case},
    sighted::Sighted,
};
use super::{cap, crowds};
use crate::{Finding, Findings, Limit, Rules, TestSource, limits::MAX_FAILED_TESTS};

impl Findings {
    /// Joins a console's findings with those of its job's files.
    ///
    /// A crash that several of them show is one finding, with its most telling report. A failed test
    /// leaves the list when a file's crash explains it. What a passing test printed is left out.
    pub fn join(self, attachments: Attachments, rules: &Rules) -> Findings {
        let Attachments {
            all: mut files,
            mut limits_hit,
            ..
        } = attachments;
        let on_console = self.tests_that_failed();
        let in_files = files.iter().filter_map(Attachment::failed_test);
        let failures = Vec::from_iter(on_console.iter().cloned().chain(in_files.cloned()));
        files.retain_mut(|file| file.settle(&failures));

        let mut failed = self.failed_tests_with(&files);
        let unexplained = files.iter().filter(|it| it.findings.crashes.is_empty());
        let unexplained = Vec::from_iter(unexplained.filter_map(Attachment::failed_test).cloned());

        let on_console_too = self.crashes.into_iter();
        let mut all = Vec::from_iter(on_console_too.map(|it| Sighted::on_console(it, rules)));
        for file in files {
            for finding in file.findings.crashes {
                sighted::add(&mut all, Sighted::in_file(finding, &file.of, rules));
            }
        }
        sighted::tie_to_failures(&mut all, &failures);
        sighted::replace_deaths(&mut all);

        // Another shard of a program may have failed without a crash.
        let is_explained = |test: &String| {
            let is_open = has_test(&unexplained, test);
            all.iter().any(|it| it.explains(test, is_open))
        };
        failed.retain(|test| !is_explained(test));
        let left = Vec::from_iter(self.failed_tests.iter().filter(|it| !is_explained(it)));
        // A test that crashed and did not fail meant to crash. Only a program's name can hide which.
        let may_hide_a_case = !left.is_empty() && !left.iter().any(|it| is_googletest_case(it));
        if !on_console.is_empty() && !may_hide_a_case {
            all.retain(|it| !it.is_of_another_test());
        }

        limits_hit.extend(self.limits_hit);
        close(all, failed, Vec::from_iter(limits_hit))
    }

    /// With a crash or without.
    fn tests_that_failed(&self) -> Vec<String> {
        let crashes = self.crashes.iter().filter(|it| !it.passed_on_retry);
        let crashed = crashes.flat_map(|it| it.crash.test.iter().chain(&it.other_tests));
        self.failed_tests.iter().chain(crashed).cloned().collect()
    }

    fn failed_tests_with(&self, files: &[Attachment]) -> Vec<String> {
        // A console's crash names its case, and no longer the program that it explains.
        let names_case = |it: &Finding| it.crash.test.is_some() && it.test_source.is_case();
        let knows_programs = self.crashes.iter().any(names_case);
        let (known, mut failed) = (self.tests_that_failed(), self.failed_tests.clone());
        for file in files {
            let own = match &file.of {
                OutputOf::FailedTest(_, TestSource::Program) if knows_programs => None,
                _ => file.failed_test(),
            };
            for test in own.into_iter().chain(&file.findings.failed_tests) {
                if !has_test(&known, test) && !has_test(&failed, test) {
                    failed.push(test.clone());
                }
            }
        }
        failed
    }
}

fn close(all: Vec<Sighted>, mut failed_tests: Vec<String>, mut limits_hit: Vec<Limit>) -> Findings {
    let (on_console, in_files): (Vec<_>, Vec<_>) = all.into_iter().partition(|it| it.is_on_console);
    let mut in_files = crowds::fold(in_files.into_iter().map(Sighted::into_entry).collect());
    in_files.sort_by_key(|it| it.crash().line);
    let entries = on_console.into_iter().map(Sighted::into_entry);
    let mut reports = Vec::from_iter(entries.chain(in_files).map(|it| it.report));
    if cap::share_among_kinds(&mut reports) {
        limits_hit.push(Limit::Crashes);
    }
    let mut crashes = Vec::from_iter(reports.into_iter().map(|it| it.finding));
    let lost_tests = crashes.iter_mut().map(Finding::cap_tests);
    if lost_tests.fold(failed_tests.len() > MAX_FAILED_TESTS, |any, it| any | it) {
        limits_hit.push(Limit::FailedTests);
    }
    failed_tests.truncate(MAX_FAILED_TESTS);
    limits_hit.sort();
    limits_hit.dedup();
    Findings {
        crashes,
        failed_tests,
        limits_hit,
    }
}
