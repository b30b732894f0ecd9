//! Makes one account of a job out of its console and the files that it left.

mod attachments;
mod masks;
mod names;
mod sighted;
#[cfg(test)]
mod tests;

pub use self::attachments::{Attachments, OutputOf};
use self::{
    attachments::Attachment,
    names::{has_test, is_googletest_case},
    sighted::Sighted,
};
use super::{cap, crowds};
use crate::{Finding, Findings, Limit, Rules, TestSource, reproduce::Run};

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
        let runs_in = |files: &[Attachment]| {
            let in_files = files.iter().flat_map(|it| &it.findings.runs.all);
            Vec::from_iter(self.runs.all.iter().chain(in_files).cloned())
        };
        let runs = runs_in(&files);
        let unfinished = Vec::from_iter(runs.iter().filter_map(Run::last_case).map(From::from));
        files.retain_mut(|file| file.settle(&failures, &unfinished));
        let runs = runs_in(&files);
        let mut failed = self.failed_tests_with(&files);

        let console_crashes = self.crashes.into_iter();
        let mut all = Vec::from_iter(console_crashes.map(|it| Sighted::on_console(it, rules)));
        let mut crashless = Vec::new();
        for file in &mut files {
            let crashes = std::mem::take(&mut file.findings.crashes);
            if crashes.is_empty() {
                crashless.push(&*file);
                continue;
            }
            for finding in crashes {
                sighted::add(&mut all, Sighted::in_file(finding, &file.of, rules));
            }
        }
        (all.iter_mut()).for_each(|it| it.tie_to_failures(&failures, &runs));
        sighted::replace_deaths(&mut all);

        let programs = Vec::from_iter(failures.iter().filter(|it| !is_googletest_case(it)));
        all.retain(|it| !it.is_on_purpose(&programs, &runs));
        for shown in crashless
            .iter()
            .map(|it| &it.findings.runs)
            .chain([&self.runs])
        {
            all.iter_mut().for_each(|it| it.fill_reproduction(shown));
        }

        // No crash explains a timeout, or an output that fails by itself, as another shard's may.
        let is_explained = |test: &str| all.iter().any(|it| it.explains(test));
        crashless.retain(|file| {
            let mut stopped_in = file.findings.runs.all.iter().filter_map(Run::last_case);
            !stopped_in.any(is_explained)
        });
        let open = crashless.into_iter().filter_map(Attachment::failed_test);
        let open = Vec::from_iter(open.chain(&self.runs.timed_out).cloned());
        failed.retain(|test| has_test(&open, test) || !is_explained(test));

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

fn close(all: Vec<Sighted>, failed_tests: Vec<String>, mut limits_hit: Vec<Limit>) -> Findings {
    let (on_console, in_files): (Vec<_>, Vec<_>) = all.into_iter().partition(|it| it.is_on_console);
    let mut in_files = crowds::fold(in_files.into_iter().map(Sighted::into_entry).collect());
    in_files.sort_by_key(|it| it.crash().line);
    let entries = on_console.into_iter().map(Sighted::into_entry);
    let mut reports = Vec::from_iter(entries.chain(in_files).map(|it| it.report));
    if cap::share_among_kinds(&mut reports) {
        limits_hit.push(Limit::Crashes);
    }
    let crashes = Vec::from_iter(reports.into_iter().map(|it| it.finding));
    Findings::capped(crashes, failed_tests, limits_hit)
}
