//! The distinct crashes and the failed tests of one log.

use std::{
    collections::{BTreeSet, HashSet},
    hash::{DefaultHasher, Hash, Hasher},
};

use super::{draft::FinishedReport, line::Line};
use crate::{
    Crash, Findings, Kind, Limit, Rules,
    account::{Account, RawReport},
    limits::{MAX_CRASHES, MAX_FAILED_TESTS, clip},
    redact,
    reporter::Reporter,
    test_names,
};

/// How many names and stacks are remembered to tell repeats by.
const MAX_REMEMBERED: usize = 4096;

/// What has been found so far. It becomes the [`Findings`] when the log ends.
#[derive(Clone, Debug)]
pub struct LogResults {
    account: Account,
    /// The panics of a run that may yet pass.
    pending_panics: Vec<RawReport>,
    /// Hashes of the reports seen, so that an exact repeat costs no fingerprint.
    seen: HashSet<u64>,
    crashed_tests: HashSet<String>,
    failed_tests: Vec<String>,
    deaths: Vec<TestDeath>,
    /// The first exit code that spoke of a crash. It is reported if no other crash is.
    fallback: Option<Crash>,
    limits_hit: BTreeSet<Limit>,
}

/// A runner's word that a test died. It is a crash of its own only if no report explains it.
#[derive(Clone, Debug)]
pub struct TestDeath {
    test: String,
    /// The case that the test's output left running.
    last_case: Option<String>,
    /// The crate or suite that the test is in.
    pub scope: Option<String>,
    crash: Crash,
}

impl TestDeath {
    pub fn new(test: String, kind: Kind, line: &Line) -> Self {
        let message = clip(line.text.trim());
        let crash = Crash {
            excerpt: format!("{message}\n"),
            tool: Reporter::TestRunner.to_string(),
            line: line.number,
            ..Crash::new(kind, message)
        };
        Self {
            test,
            last_case: None,
            scope: None,
            crash,
        }
    }
}

impl LogResults {
    pub fn new(rules: &Rules) -> Self {
        Self {
            account: Account::new(rules),
            pending_panics: Vec::new(),
            seen: HashSet::new(),
            crashed_tests: HashSet::new(),
            failed_tests: Vec::new(),
            deaths: Vec::new(),
            fallback: None,
            limits_hit: BTreeSet::new(),
        }
    }

    pub fn add(&mut self, finished: FinishedReport) {
        let FinishedReport {
            mut crash,
            process,
            suite,
            stack_was_cut,
            is_post_mortem,
        } = finished;
        if stack_was_cut {
            self.note_limit(Limit::Frames);
        }
        if let Some(scope) = self.scope_of(suite.as_deref(), crash.line) {
            crash.program = Some(scope);
        }
        let is_core = is_post_mortem && suite.is_none();
        // A panic is also how an ordinary test fails.
        if crash.kind != Kind::Panic && crash.test.is_some() {
            self.forget_panics(crash.test.as_deref());
        }
        if crash.kind != Kind::Panic && !is_core && self.crashed_tests.len() < MAX_REMEMBERED {
            self.crashed_tests
                .extend(crash.test.iter().cloned().chain(suite));
        }
        if !is_core && !self.is_new(&crash) {
            return;
        }
        let is_pending = crash.kind == Kind::Panic && self.pending_panics.len() < MAX_CRASHES;
        let report = RawReport {
            process,
            is_core,
            ..raw(crash)
        };
        match is_pending {
            true => self.pending_panics.push(report),
            false => self.account.add(report),
        }
    }

    /// Forgets the panics of a test that passed, or of the whole present run.
    pub fn forget_panics(&mut self, test: Option<&str>) {
        self.pending_panics.retain(|panic| {
            test.is_some_and(|test| panic.finding.crash.test.as_deref() != Some(test))
        });
    }

    pub fn end_run(&mut self) {
        for panic in self.pending_panics.drain(..) {
            self.account.add(panic);
        }
    }

    pub fn add_fallback(&mut self, crash: Crash) {
        self.fallback.get_or_insert(crash);
    }

    pub fn add_failure(&mut self, test: String) {
        if self.has_failed(&test) {
            return;
        }
        // Some will turn out to have crashed.
        if self.failed_tests.len() < MAX_FAILED_TESTS + MAX_CRASHES {
            self.failed_tests.push(test);
        } else {
            self.note_limit(Limit::FailedTests);
        }
    }

    pub fn has_failed(&self, test: &str) -> bool {
        self.failed_tests.iter().any(|failed| failed == test)
    }

    pub fn add_death(&mut self, death: TestDeath) {
        if self.deaths.len() == MAX_CRASHES {
            self.deaths
                .retain(|death| !self.crashed_tests.contains(&death.test));
        }
        let is_known = |known: &TestDeath| {
            known.test == death.test && (death.scope.is_none() || known.scope == death.scope)
        };
        if self.deaths.len() == MAX_CRASHES {
            self.note_limit(Limit::Crashes);
        } else if !self.deaths.iter().any(is_known) {
            self.deaths.push(death);
        }
    }

    /// Whether later lines about tests may still change what was found.
    pub fn is_unsettled(&self) -> bool {
        !self.deaths.is_empty() || !self.pending_panics.is_empty()
    }

    /// Whether more than the report that is still open has spoken of a crash.
    pub fn has_several_victims(&self) -> bool {
        !self.account.reports.is_empty() || self.deaths.len() > 1
    }

    pub fn death_of(&self, test: &str) -> Option<Kind> {
        self.deaths
            .iter()
            .find(|death| death.test == test)
            .map(|death| death.crash.kind)
    }

    pub fn set_last_case(&mut self, suite: &str, case: Option<String>) {
        if let Some(death) = self.deaths.iter_mut().find(|death| death.test == suite) {
            death.last_case = case;
        }
    }

    pub fn note_limit(&mut self, limit: Limit) {
        self.limits_hit.insert(limit);
    }

    pub fn finish(mut self) -> Findings {
        self.end_run();
        self.settle_deaths();
        if let Some(crash) = self
            .fallback
            .take()
            .filter(|_| self.account.reports.is_empty())
        {
            self.account.add(raw(crash));
        }
        let failed = (self.failed_tests.iter()).filter(|test| !self.has_crashed(test));
        let mut failed_tests: Vec<String> = failed.map(|test| redact(test).into_owned()).collect();
        if failed_tests.len() > MAX_FAILED_TESTS {
            failed_tests.truncate(MAX_FAILED_TESTS);
            self.note_limit(Limit::FailedTests);
        }
        let limits_hit = self.limits_hit.into_iter().collect();
        self.account.close(failed_tests, limits_hit)
    }

    /// The scope in the verdict that a suite's output follows, or else in its first.
    fn scope_of(&self, suite: Option<&str>, line: u64) -> Option<String> {
        let mut verdicts = (self.deaths.iter()).filter(|death| Some(death.test.as_str()) == suite);
        let before = verdicts.clone().rfind(|death| death.crash.line <= line);
        before.or_else(|| verdicts.next())?.scope.clone()
    }

    fn has_crashed(&self, test: &str) -> bool {
        self.crashed_tests.contains(test)
            || self
                .crashed_tests
                .iter()
                .any(|crashed| test_names::same(crashed, test))
    }

    /// Makes a crash of each death that no report explains.
    fn settle_deaths(&mut self) {
        let mut deaths = std::mem::take(&mut self.deaths);
        deaths.retain(|death| !self.has_crashed(&death.test));
        let is_sole = deaths.len() == 1;
        for TestDeath {
            test,
            last_case,
            scope,
            mut crash,
        } in deaths
        {
            let reports = &mut self.account.reports;
            let is_unplaced = |report: &RawReport| {
                let crash = &report.finding.crash;
                crash.test.is_none() && crash.kind != Kind::Leak && !report.is_core
            };
            let mut unplaced = (0..reports.len()).filter(|&index| is_unplaced(&reports[index]));
            // One death without a report, and one report without a test, are one crash.
            if let (true, Some(index), None) = (is_sole, unplaced.next(), unplaced.next()) {
                crash = reports.remove(index).finding.crash;
            }
            crash.program = scope.or(crash.program);
            crash.test = last_case.or(Some(test.clone()));
            self.crashed_tests
                .extend(crash.test.iter().cloned().chain([test]));
            self.account.add(raw(crash));
        }
    }

    fn is_new(&mut self, crash: &Crash) -> bool {
        let mut hasher = DefaultHasher::new();
        (
            crash.kind,
            &crash.test,
            test_names::scope(crash),
            &crash.subject,
            &crash.place,
            &crash.frames,
        )
            .hash(&mut hasher);
        (
            &crash.other_stacks,
            crash.frames.is_empty().then_some(&crash.message),
        )
            .hash(&mut hasher);
        if self.seen.len() == MAX_REMEMBERED {
            self.seen.clear();
        }
        self.seen.insert(hasher.finish())
    }
}

fn raw(crash: Crash) -> RawReport {
    RawReport {
        finding: crash.into(),
        step: 0,
        process: None,
        is_core: false,
    }
}
