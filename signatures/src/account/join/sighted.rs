//! One crash of a job, and which other reports are of the same one.

use super::{
    OutputOf,
    clues::{Clues, has_test},
};
use crate::{
    Crash, Finding, Kind, Rules,
    account::{RawReport, repeats::Entry},
    formats::signal_of,
    reporter::Reporter,
};

pub struct Sighted {
    entry: Entry,
    pub is_on_console: bool,
    is_in_file: bool,
    /// The cases and programs that it happened in.
    tests: Vec<String>,
    /// Those of them in whose last output it is.
    explained: Vec<String>,
    /// The failed tests that it belongs to, though it is in a file of its own.
    tied: Vec<String>,
    /// Unknown as long as nothing says whose it is.
    passed_on_retry: Option<bool>,
}

impl Sighted {
    pub fn on_console(finding: Finding, rules: &Rules) -> Self {
        let passed_on_retry = Some(finding.passed_on_retry);
        Self {
            is_on_console: true,
            is_in_file: false,
            passed_on_retry,
            ..Self::new(finding, rules)
        }
    }

    pub fn in_file(mut finding: Finding, of: &OutputOf, rules: &Rules) -> Self {
        use OutputOf::*;
        let (FailedTest(name, source) | Test(name, source) | EarlierAttempt(name, source)) = of
        else {
            return Self::new(finding, rules);
        };
        let shown = finding.crash.test.clone();
        if shown.is_none() || *source <= finding.test_source {
            (finding.crash.test, finding.test_source) = (Some(name.clone()), *source);
        }
        let is_last_attempt = !matches!(of, EarlierAttempt(..)) && !finding.passed_on_retry;
        let mut sighted = Self::new(finding, rules);
        sighted.passed_on_retry = Some(sighted.entry.report.finding.passed_on_retry);
        sighted
            .tests
            .extend(shown.into_iter().chain([name.clone()]));
        // A panic is also how an ordinary test fails.
        if is_last_attempt && sighted.crash().kind != Kind::Panic {
            sighted.explained = sighted.tests.clone();
        }
        sighted
    }

    fn new(finding: Finding, rules: &Rules) -> Self {
        let tests = Vec::from_iter(finding.crash.test.clone());
        let passed_on_retry = finding.passed_on_retry.then_some(true);
        let report = RawReport {
            finding,
            step: 0,
            process: None,
            traced_program: None,
            is_core: false,
        };
        Self {
            entry: Entry::new(report, rules),
            is_on_console: false,
            is_in_file: true,
            tests,
            explained: Vec::new(),
            tied: Vec::new(),
            passed_on_retry,
        }
    }

    pub fn into_entry(mut self) -> Entry {
        self.entry.report.finding.passed_on_retry = self.passed_on_retry == Some(true);
        self.entry
    }

    /// A test `is_open` if some output of it shows a failure and no crash. Then it takes a report
    /// that was not in its output.
    pub fn explains(&self, test: &str, is_open: bool) -> bool {
        has_test(&self.tied, test) || !is_open && has_test(&self.explained, test)
    }

    /// Whether it names a test that nothing says has failed.
    pub fn is_of_another_test(&self) -> bool {
        self.is_stray() && self.crash().test.is_some()
    }

    fn is_stray(&self) -> bool {
        self.passed_on_retry.is_none()
    }

    fn crash(&self) -> &Crash {
        self.entry.crash()
    }

    fn is_in_test_of(&self, other: &Sighted) -> bool {
        let test = other.crash().test.as_deref();
        test.is_some_and(|test| has_test(&self.tests, test))
    }

    fn is_same_bug(&self, other: &Sighted) -> bool {
        let (a, b) = (&self.entry, &other.entry);
        let (x, y) = (a.crash(), b.crash());
        let is_copy = (x.kind, &x.message, &x.frames, &x.place)
            == (y.kind, &y.message, &y.frames, &y.place)
            && (x.test == y.test || self.is_in_test_of(other) || other.is_in_test_of(self));
        is_copy || (a.has_stack() == b.has_stack() || a.shares_case(b)) && a.repeats(b)
    }

    /// Whether this may be a file's fuller report of a death without a stack.
    fn may_tell_of(&self, death: &Sighted) -> bool {
        use Kind::*;
        let (ours, theirs) = (self.crash(), death.crash());
        let is_its_end = match (Reporter::of(theirs).is_parent(), ours.kind) {
            (false, _) => self.entry.dies_as(&death.entry),
            (true, Leak | DataRace | Uninitialized | UndefinedBehavior | Panic) => false,
            // Any checker may be told to abort.
            (true, kind) => {
                theirs.kind == signal_of(kind)
                    || theirs.kind == Abort && Reporter::of(ours).is_checker()
            }
        };
        self.is_in_file && is_its_end && self.entry.worth() >= death.entry.worth()
    }

    /// Keeps the more telling report, and the more telling name of a test that they share.
    fn merge(&mut self, mut other: Sighted, is_one_death: bool) {
        let is_one_test = is_one_death || self.is_in_test_of(&other) || other.is_in_test_of(self);
        let is_proven = is_one_test || self.entry.spots.crashed.is(&other.entry.spots.crashed);
        if other.entry.worth() > self.entry.worth() {
            std::mem::swap(&mut self.entry, &mut other.entry);
        }
        let (kept, mut dropped) = (&mut self.entry.report.finding, other.entry.report.finding);
        if is_one_test || kept.crash.test.is_none() {
            let test = dropped.crash.test.take();
            if test.is_some()
                && (kept.crash.test.is_none() || dropped.test_source < kept.test_source)
            {
                (kept.crash.test, kept.test_source) = (test, dropped.test_source);
            }
        }
        // Both may count the same bytes.
        kept.crash.leaked_bytes = kept
            .crash
            .leaked_bytes
            .max(dropped.crash.leaked_bytes.take());
        kept.absorb(dropped, is_proven);

        self.is_on_console |= other.is_on_console;
        self.is_in_file |= other.is_in_file;
        self.tests.extend(other.tests);
        self.explained.extend(other.explained);
        self.tied.extend(other.tied);
        let known = self
            .passed_on_retry
            .into_iter()
            .chain(other.passed_on_retry);
        self.passed_on_retry = known.min();
    }
}

/// Adds a file's crash, or counts it to the one that it repeats.
pub fn add(all: &mut Vec<Sighted>, new: Sighted) {
    match all.iter_mut().find(|it| it.is_same_bug(&new)) {
        Some(known) => known.merge(new, false),
        None => all.push(new),
    }
}

/// Gives each report from nobody's output to the failed test that it names or, if it is a checker's,
/// to the only one that its names point to.
pub fn tie_to_failures(all: &mut [Sighted], failures: &[String]) {
    for sighted in all.iter_mut().filter(|it| it.is_stray()) {
        let crash = sighted.crash();
        let others = &sighted.entry.report.finding.other_tests;
        let is_named = |it: &&String| has_test(&sighted.tests, it) || has_test(others, it);
        let mut tests = Vec::from_iter(failures.iter().filter(is_named).cloned());
        if tests.is_empty() && Reporter::of(crash).is_checker() {
            let clues = Clues::of(crash);
            tests.extend(failures.iter().filter(|it| clues.point_to(it)).cloned());
            tests.sort();
            tests.dedup();
            if tests.len() > 1 {
                continue;
            }
        }
        if tests.is_empty() {
            continue;
        }
        // A program goes on from these, and may have failed of something else.
        if !matches!(crash.kind, Kind::UndefinedBehavior | Kind::Panic) {
            sighted.tied.clone_from(&tests);
        }
        sighted.tests.extend(tests);
        sighted.passed_on_retry = Some(false);
    }
}

/// Counts each death without a stack to the report in a file that is plainly of it.
pub fn replace_deaths(all: &mut Vec<Sighted>) {
    let mut index = 0;
    while index < all.len() {
        let Some(report) = report_of(index, all) else {
            index += 1;
            continue;
        };
        let death = all.remove(index);
        all[report - usize::from(report > index)].merge(death, true);
    }
}

fn report_of(index: usize, all: &[Sighted]) -> Option<usize> {
    let death = Some(&all[index]).filter(|it| !it.entry.has_stack())?;
    let mut fitting = (0..all.len()).filter(|&it| it != index && all[it].may_tell_of(death));
    let crash = death.crash();
    if let Some(report) = fitting.clone().find(|&it| all[it].is_in_test_of(death)) {
        return Some(report);
    }
    let is_its = |it: &usize| match crash.test.as_ref().or(crash.program.as_ref()) {
        Some(name) => all[*it].is_stray() && Clues::of(all[*it].crash()).point_to(name),
        None => all.len() == 2,
    };
    let report = fitting.find(is_its)?;
    (death.is_on_console && !fitting.any(|it| is_its(&it))).then_some(report)
}
