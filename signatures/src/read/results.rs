//! The distinct crashes and the failed tests of one log.

use std::{
    collections::{BTreeSet, HashSet},
    hash::{DefaultHasher, Hash, Hasher},
};

use super::{cores, draft::FinishedReport, line::Line};
use crate::{
    Crash, Evidence, Fingerprint, Kind, Limit, Report, Rules,
    limits::{MAX_CRASHES, MAX_FAILED_TESTS, clip},
    matching::{is_doubtful_repeat, is_repeat},
    redact, test_names,
};

/// How many names and stacks are remembered to tell repeats by.
const MAX_REMEMBERED: usize = 4096;

/// What has been found so far. It becomes the [`Report`] when the log ends.
#[derive(Clone, Debug, Default)]
pub struct LogResults {
    crashes: Vec<KeptCrash>,
    /// The stacks of core files that have yet to find their crashes.
    cores: Vec<Crash>,
    /// Hashes of the reports seen, so that an exact repeat costs no fingerprint.
    seen: HashSet<u64>,
    crashed_tests: HashSet<String>,
    failed_tests: Vec<String>,
    /// Those that failed another test's check with no stack, perhaps for another reason.
    doubtful_tests: HashSet<String>,
    deaths: Vec<TestDeath>,
    /// The first exit code that spoke of a crash. It is reported if no other crash is.
    fallback: Option<Crash>,
    limits_hit: BTreeSet<Limit>,
}

#[derive(Clone, Debug)]
struct KeptCrash {
    crash: Crash,
    fingerprint: Fingerprint,
    /// A panic in a run that may yet pass.
    is_pending: bool,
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
            tool: "test runner".to_owned(),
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
    pub fn add(&mut self, finished: FinishedReport, rules: &Rules) {
        let FinishedReport {
            mut crash,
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
        if is_post_mortem && suite.is_none() && self.cores.len() < MAX_CRASHES {
            return self.cores.push(crash);
        }
        // A panic is also how an ordinary test fails.
        if crash.kind != Kind::Panic && crash.test.is_some() {
            self.forget_panics(crash.test.as_deref());
        }
        if crash.kind != Kind::Panic && self.crashed_tests.len() < MAX_REMEMBERED {
            self.crashed_tests
                .extend(crash.test.iter().cloned().chain(suite));
        }
        let is_full =
            self.crashes.len() == MAX_CRASHES && self.limits_hit.contains(&Limit::Crashes);
        if !is_full && self.is_new(&crash) {
            self.keep(crash, rules);
        }
    }

    /// Forgets the panics of a test that passed, or of the whole present run.
    pub fn forget_panics(&mut self, test: Option<&str>) {
        self.crashes.retain(|kept| {
            !kept.is_pending || test.is_some_and(|test| kept.crash.test.as_deref() != Some(test))
        });
    }

    pub fn end_run(&mut self) {
        for kept in &mut self.crashes {
            kept.is_pending = false;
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
        !self.deaths.is_empty() || self.crashes.iter().any(|kept| kept.is_pending)
    }

    /// Whether more than the report that is still open has spoken of a crash.
    pub fn has_several_victims(&self) -> bool {
        !self.crashes.is_empty() || !self.cores.is_empty() || self.deaths.len() > 1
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

    pub fn finish(mut self, rules: &Rules) -> Report {
        self.settle_deaths(rules);
        self.settle_cores(rules);
        let mut crashes: Vec<Crash> = std::mem::take(&mut self.crashes)
            .into_iter()
            .map(|kept| kept.crash)
            .collect();
        if crashes.iter().all(|crash| crash.kind == Kind::Panic) {
            crashes.extend(self.fallback.take().filter(|_| crashes.is_empty()));
        }
        crashes.sort_by_key(|crash| crash.line);
        crashes.iter_mut().for_each(Crash::redact);

        let failed = self
            .failed_tests
            .iter()
            .filter(|test| self.doubtful_tests.contains(*test) || !self.has_crashed(test));
        let mut failed_tests: Vec<String> = failed.map(|test| redact(test).into_owned()).collect();
        if failed_tests.len() > MAX_FAILED_TESTS {
            failed_tests.truncate(MAX_FAILED_TESTS);
            self.note_limit(Limit::FailedTests);
        }
        Report {
            crashes,
            failed_tests,
            limits_hit: self.limits_hit.into_iter().collect(),
        }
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
    fn settle_deaths(&mut self, rules: &Rules) {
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
            let is_unplaced =
                |kept: &KeptCrash| kept.crash.test.is_none() && kept.crash.kind != Kind::Leak;
            let mut unplaced =
                (0..self.crashes.len()).filter(|&index| is_unplaced(&self.crashes[index]));
            // One death without a report, and one report without a test, are one crash.
            if let (true, Some(index), None) = (is_sole, unplaced.next(), unplaced.next()) {
                crash = self.crashes.remove(index).crash;
            }
            crash.program = scope.or(crash.program);
            crash.test = last_case.or(Some(test.clone()));
            self.crashed_tests
                .extend(crash.test.iter().cloned().chain([test]));
            self.keep(crash, rules);
        }
    }

    fn settle_cores(&mut self, rules: &Rules) {
        if self.cores.is_empty() {
            return;
        }
        let crashes = self.crashes.drain(..).map(|kept| kept.crash).collect();
        for crash in cores::attach(crashes, std::mem::take(&mut self.cores)) {
            self.crashed_tests.extend(crash.test.clone());
            self.keep(crash, rules);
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

    /// Keeps the most telling report of each bug.
    fn keep(&mut self, mut crash: Crash, rules: &Rules) {
        let fingerprint = Fingerprint::of(&crash, rules);
        let same = self
            .crashes
            .iter()
            .position(|kept| is_repeat(&kept.fingerprint, &fingerprint));
        match same {
            Some(index) => {
                if is_doubtful_repeat(&self.crashes[index].fingerprint, &fingerprint)
                    && let Some(test) = &crash.test
                    && self.doubtful_tests.len() < MAX_REMEMBERED
                {
                    self.doubtful_tests.insert(test.clone());
                    self.add_failure(test.clone());
                }
                let kept = &mut self.crashes[index];
                let bytes = [kept.crash.leaked_bytes, crash.leaked_bytes];
                crash.leaked_bytes = bytes.into_iter().flatten().reduce(u64::saturating_add);
                kept.crash.leaked_bytes = crash.leaked_bytes;
                if worth(&fingerprint) > worth(&kept.fingerprint) {
                    (kept.crash, kept.fingerprint) = (crash, fingerprint);
                }
            }
            None if self.crashes.len() == MAX_CRASHES => self.note_limit(Limit::Crashes),
            None => self.crashes.push(KeptCrash {
                is_pending: crash.kind == Kind::Panic,
                crash,
                fingerprint,
            }),
        }
    }
}

fn worth(fingerprint: &Fingerprint) -> impl Ord {
    let evidence = fingerprint.evidence();
    (
        evidence == Evidence::Stack,
        fingerprint.kind() != Kind::Panic,
        fingerprint.kind() != Kind::Abort,
        evidence == Evidence::Test,
        fingerprint.culprit().is_some(),
        fingerprint.test().is_some(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_second_test_that_fails_one_check_is_named_as_failed() {
        let failure = "t: vec.c:12: vec_slot: Assertion `wanted_slot < slot_limit' failed.";
        let log = format!(
            "1: [ RUN      ] Cart.Old\n1: {failure}\n2: [ RUN      ] Till.New\n2: {failure}\n"
        );
        let report = crate::scan_text(&log, &Rules::default());
        assert_eq!(
            (report.crashes.len(), report.failed_tests),
            (1, vec!["Till.New".to_owned()])
        );
    }
}
