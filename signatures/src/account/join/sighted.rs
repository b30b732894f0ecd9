//! One crash of a job, and which other reports are of the same one.

use super::{
    OutputOf,
    names::{NameWords, has_test, is_one_test},
};
use crate::{
    Crash, Finding, Kind, Rules, TestRuns,
    account::{RawReport, repeats::Entry},
    formats::signal_of,
    lazy_regex::LazyRegex,
    reporter::Reporter,
    reproduce::{Progress, Run},
};

/// As a checker and as bash give it.
static PROCESS: LazyRegex = LazyRegex::new(r"(?:==|line \d+: +)(?<id>\d+)(?:==| [A-Z])");

pub struct Sighted {
    entry: Entry,
    pub is_on_console: bool,
    is_in_file: bool,
    owner: Owner,
}

/// Whose a crash is.
enum Owner {
    /// It is in a file, and nothing ties it to a failure of the job.
    Unknown,
    /// The console or a test's output shows it, or it is tied to a failure. The tests may be none.
    Known(Vec<Tie>),
}

/// A case or a program that a crash happened in.
struct Tie {
    test: String,
    /// The test failed of it.
    explains: bool,
}

fn ties(tests: impl IntoIterator<Item = String>, explains: bool) -> Vec<Tie> {
    Vec::from_iter(tests.into_iter().map(|test| Tie { test, explains }))
}

impl Sighted {
    pub fn on_console(finding: Finding, rules: &Rules) -> Self {
        let owner = Owner::Known(ties(finding.crash.test.clone(), false));
        Self {
            is_on_console: true,
            is_in_file: false,
            ..Self::new(finding, owner, rules)
        }
    }

    pub fn in_file(mut finding: Finding, of: &OutputOf, rules: &Rules) -> Self {
        use OutputOf::*;
        let (FailedTest(name, source) | Test(name, source) | EarlierAttempt(name, source)) = of
        else {
            let owner = match finding.passed_on_retry {
                true => Owner::Known(ties(finding.crash.test.clone(), false)),
                false => Owner::Unknown,
            };
            return Self::new(finding, owner, rules);
        };
        let shown = finding.crash.test.clone();
        if shown.is_none() || *source <= finding.test_source {
            (finding.crash.test, finding.test_source) = (Some(name.clone()), *source);
        }
        let is_last_attempt = !matches!(of, EarlierAttempt(..)) && !finding.passed_on_retry;
        // A panic is also how an ordinary test fails.
        let explains = is_last_attempt && finding.crash.kind != Kind::Panic;
        let tests = shown.into_iter().chain([name.clone()]);
        Self::new(finding, Owner::Known(ties(tests, explains)), rules)
    }

    fn new(finding: Finding, owner: Owner, rules: &Rules) -> Self {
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
            owner,
        }
    }

    pub fn into_entry(mut self) -> Entry {
        let is_stray = self.is_stray();
        if let Some(found_in) = &mut self.entry.report.finding.found_in {
            found_in.is_stray = is_stray;
        }
        self.entry
    }

    pub fn explains(&self, test: &str) -> bool {
        (self.ties().iter()).any(|it| it.explains && is_one_test(&it.test, test))
    }

    /// Gives a report from nobody's output to the failed test that it names, and to the program that
    /// stopped in its case. Names that are merely alike do not do: a case may crash a child on purpose.
    pub fn tie_to_failures(&mut self, failures: &[String], runs: &[Run]) {
        let (crash, finding) = (self.crash(), &self.entry.report.finding);
        let named = Vec::from_iter(crash.test.iter().chain(&finding.other_tests).cloned());
        let mut tests = Vec::from_iter(failures.iter().filter(|it| has_test(&named, it)).cloned());
        for run in runs {
            if let Some(case) = run.last_case().filter(|it| has_test(&named, it)) {
                tests.extend(run.suite.iter().cloned().chain([case.to_owned()]));
            }
        }
        let explains = self.is_fatal();
        match &mut self.owner {
            _ if tests.is_empty() || self.is_on_console => {}
            Owner::Unknown => self.owner = Owner::Known(ties(tests, explains)),
            Owner::Known(_) => {}
        }
    }

    /// Whether its case is known to have passed, so that it crashed a child on purpose.
    pub fn is_on_purpose(&self, failed_programs: &[&String], runs: &[Run]) -> bool {
        let finished = || runs.iter().filter(|it| it.progress == Progress::Finished);
        let has_finished = |test: &&String| finished().any(|it| it.suite.as_ref() == Some(test));
        let is_outlived = match failed_programs {
            [] => finished().any(|it| it.is_of_program_in(self.crash())),
            all => all.iter().all(has_finished),
        };
        let mut functions = (self.crash().frames.iter()).filter_map(|it| it.function.as_deref());
        let is_in_case = functions.any(|it| it.ends_with("_Test::TestBody"));
        (self.is_stray() && !self.is_on_console && self.is_fatal())
            && (is_in_case && is_outlived && !runs.iter().any(Run::is_unfinished))
    }

    /// Adds to a file's crash how its program was run, if just one way is shown.
    pub fn fill_reproduction(&mut self, runs: &TestRuns) {
        let crash = self.crash();
        let is_in_case = |run: &Run| run.last_case().is_some_and(|it| self.is_in(it));
        let is_in_suite = |run: &Run| run.suite.as_deref().is_some_and(|it| self.is_in(it));
        let is_program = |run: &Run| run.is_of_program_in(crash);
        let from_best: [&dyn Fn(&Run) -> bool; 5] = [
            &|run| is_in_case(run) && is_program(run),
            &|run| is_in_case(run) && run.program.is_none(),
            &is_in_suite,
            &|run| is_program(run) && run.progress == Progress::Finished,
            &|run| is_program(run) && run.progress == Progress::Unknown,
        ];
        let mut fitting = from_best.iter().map(|fits| {
            let all = runs.all.iter().filter(|it| fits(it));
            Vec::from_iter(all.map(|it| &it.reproduction))
        });
        let shown = fitting.find(|it| !it.is_empty()).unwrap_or_default();
        let only = (shown.first().copied()).filter(|first| shown.iter().all(|it| it == first));
        let own = &mut self.entry.report.finding.reproduction;
        if let Some(only) = only.filter(|_| !self.is_on_console) {
            own.fill_from(only);
        }
        own.platform = own.platform.take().or(runs.platform.clone());
    }

    fn is_fatal(&self) -> bool {
        !self.crash().is_survivable() && self.crash().kind != Kind::Panic
    }

    fn is_stray(&self) -> bool {
        matches!(self.owner, Owner::Unknown)
    }

    fn ties(&self) -> &[Tie] {
        match &self.owner {
            Owner::Unknown => &[],
            Owner::Known(ties) => ties,
        }
    }

    fn crash(&self) -> &Crash {
        self.entry.crash()
    }

    fn is_in(&self, test: &str) -> bool {
        let tied = self.ties().iter().map(|it| &it.test);
        tied.chain(&self.crash().test)
            .any(|it| is_one_test(it, test))
    }

    fn is_in_test_of(&self, other: &Sighted) -> bool {
        (other.crash().test.as_deref()).is_some_and(|test| self.is_in(test))
    }

    fn process(&self) -> Option<&str> {
        PROCESS.find(&self.crash().excerpt)?.get("id")
    }

    /// A sanitizer names its own file after the process, as in `asan.812`.
    fn is_in_log_path(&self) -> bool {
        let file = self.entry.report.finding.found_in.as_ref();
        (file.zip(self.process())).is_some_and(|(it, id)| it.file.split('.').any(|it| it == id))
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
        let (ours, theirs) = (self.crash(), death.crash());
        let is_its_end = match Reporter::of(theirs).is_parent() {
            false => self.entry.dies_as(&death.entry),
            // Any checker may be told to abort.
            true => {
                self.is_fatal()
                    && (theirs.kind == signal_of(ours.kind)
                        || theirs.kind == Kind::Abort && Reporter::of(ours).is_checker())
            }
        };
        self.is_in_file && is_its_end && self.entry.worth() >= death.entry.worth()
    }

    /// Whether both have one process, one program, or the same words of the project's own.
    fn shares_origin_with(&self, death: &Sighted) -> bool {
        let (ours, theirs) = (self.crash(), death.crash());
        let name = theirs.test.as_ref().or(theirs.program.as_ref());
        let has_own_words = theirs.reason.is_some() || theirs.place.is_some();
        self.process().is_some() && self.process() == death.process()
            || has_own_words && (&ours.reason, &ours.place) == (&theirs.reason, &theirs.place)
            || self.is_stray() && name.is_some_and(|it| NameWords::of(ours).point_to(it))
    }

    /// Keeps the more telling report, and the more telling name of a test that they share.
    fn merge(&mut self, mut other: Sighted, is_one_death: bool) {
        let is_one_test = is_one_death || self.is_in_test_of(&other) || other.is_in_test_of(self);
        let is_proven = is_one_test || self.entry.spots.crashed.is(&other.entry.spots.crashed);
        let owned = [&*self, &other].into_iter().filter(|it| !it.is_stray());
        let passed_on_retry = owned
            .map(|it| it.entry.report.finding.passed_on_retry)
            .min();
        if other.entry.worth() > self.entry.worth() {
            std::mem::swap(self, &mut other);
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
        if other.is_on_console && is_one_test {
            kept.reproduction.fill_from(&dropped.reproduction);
        }
        // A file's copy of a death lacks the notes that `alibi-run` printed to the console.
        if is_one_test {
            kept.later_tests = kept.later_tests.take().or(dropped.later_tests.clone());
            dropped.later_tests = dropped.later_tests.or(kept.later_tests.clone());
        }
        // Both may count the same bytes.
        kept.crash.leaked_bytes = kept
            .crash
            .leaked_bytes
            .max(dropped.crash.leaked_bytes.take());
        kept.absorb(dropped, is_proven);
        kept.passed_on_retry = passed_on_retry == Some(true);

        self.is_on_console |= other.is_on_console;
        self.is_in_file |= other.is_in_file;
        match (&mut self.owner, other.owner) {
            (Owner::Known(ties), Owner::Known(more)) => ties.extend(more),
            (Owner::Known(_), Owner::Unknown) => {}
            (Owner::Unknown, owner) => self.owner = owner,
        }
    }
}

/// Adds a file's crash, or counts it to the one that it repeats.
pub fn add(all: &mut Vec<Sighted>, new: Sighted) {
    match all.iter_mut().find(|it| it.is_same_bug(&new)) {
        Some(known) => known.merge(new, false),
        None => all.push(new),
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
    // A nameless abort beside one sanitizer's file is most likely that sanitizer's, and so no second
    // bug. Nothing shows it, so the report stays stray.
    if let [death, report] = &all[..] {
        let crash = death.crash();
        let is_nameless = crash.test.is_none() && crash.program.is_none();
        let is_bare_abort = crash.kind == Kind::Abort && Reporter::of(crash).is_parent();
        if (death.is_on_console && is_nameless && is_bare_abort)
            && (report.is_stray() && report.is_in_log_path() && report.may_tell_of(death))
        {
            all.remove(0);
        }
    }
}

fn report_of(index: usize, all: &[Sighted]) -> Option<usize> {
    let death = Some(&all[index]).filter(|it| !it.entry.has_stack())?;
    let mut fitting = (0..all.len()).filter(|&it| it != index && all[it].may_tell_of(death));
    if let Some(report) = fitting.clone().find(|&it| all[it].is_in_test_of(death)) {
        return Some(report);
    }
    let shares_origin = |it: usize| all[it].shares_origin_with(death);
    let report = fitting.find(|&it| shares_origin(it))?;
    (death.is_on_console && !fitting.any(shares_origin)).then_some(report)
}
