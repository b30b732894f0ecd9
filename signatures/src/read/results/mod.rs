//! Holds finished reports until the runner has had its last word on their tests, and then hands
//! them to the [`Account`].

mod deaths;
mod failures;
mod held_back;
mod notes;
mod retries;

use std::collections::{BTreeSet, HashMap, VecDeque};

pub use self::deaths::TestDeath;
use self::{deaths::Deaths, failures::Failures, notes::Notes};
use super::draft::{FinishedReport, Standing};
use crate::{
    Findings, Kind, Limit, Rules,
    account::Account,
    crash::file_name,
    formats::signal_of,
    test_names::{self, Test, TestSet},
};

/// Beyond this, the oldest report is handed over as it stands. None is lost.
const MAX_HELD: usize = 256;

#[derive(Clone, Debug)]
pub struct LogResults {
    pub deaths: Deaths,
    pub failures: Failures,
    pub notes: Notes,
    held: VecDeque<FinishedReport>,
    /// The reports that count only if nothing else explains them: one for each CI step.
    fallbacks: VecDeque<FinishedReport>,
    /// The tests that are being tried again, each with its CI step.
    retries: HashMap<String, u32>,
    /// The last CI step in which a script said that it tries again.
    retry_announced: Option<u32>,
    /// The tests that have had another attempt.
    retried: TestSet,
    /// The tests that have a report. A panic is none, as it is also how an ordinary test fails.
    crashed: TestSet,
    explained: Explained,
    account: Account,
    limits_hit: BTreeSet<Limit>,
}

/// The last CI steps whose exit codes the reports that were handed over explain.
#[derive(Clone, Copy, Debug, Default)]
struct Explained {
    /// Any checker may be told to abort.
    aborts: Option<u32>,
    other_signals: Option<u32>,
}

impl Explained {
    fn note(&mut self, finished: &FinishedReport) {
        if finished.report.finding.passed_on_retry || finished.report.finding.is_on_purpose() {
            return;
        }
        let step = Some(finished.report.step);
        self.aborts = self.aborts.max(step);
        if !matches!(
            finished.crash().kind,
            Kind::Leak | Kind::DataRace | Kind::Panic
        ) {
            self.other_signals = self.other_signals.max(step);
        }
    }

    /// A later step may print the log or the core file of an earlier one.
    fn covers(&self, fallback: &FinishedReport) -> bool {
        let last_step = match signal_of(fallback.crash().kind) {
            Kind::Abort => self.aborts,
            _ => self.other_signals,
        };
        match fallback.standing {
            Standing::ExitCode => last_step >= Some(fallback.report.step),
            _ => last_step.is_some(),
        }
    }
}

impl LogResults {
    pub fn new(rules: &Rules) -> Self {
        Self {
            deaths: Deaths::default(),
            failures: Failures::default(),
            notes: Notes::default(),
            held: VecDeque::new(),
            fallbacks: VecDeque::new(),
            retries: HashMap::new(),
            retry_announced: None,
            retried: TestSet::default(),
            crashed: TestSet::default(),
            explained: Explained::default(),
            account: Account::new(rules),
            limits_hit: BTreeSet::new(),
        }
    }

    pub fn add(&mut self, finished: FinishedReport) {
        if matches!(finished.standing, Standing::ExitCode | Standing::Fragment) {
            return self.add_fallback(finished);
        }
        if finished.stack_was_cut {
            self.note_limit(Limit::Frames);
        }
        let mut finished = self.with_other_half(finished);
        let crash = &mut finished.report.finding.crash;
        if let Some(scope) = self.deaths.scope_of(finished.suite.as_deref(), crash.line) {
            crash.program = Some(scope);
        }
        if finished.report.is_core {
            self.name_core(&mut finished);
        } else if crash.kind != Kind::Panic {
            if let Some(test) = &crash.test {
                self.forget_panics(Some(test));
            }
            self.note_crashed(&finished);
        }
        self.hold(finished);
    }

    pub fn add_death(&mut self, death: TestDeath) {
        if let Some(oldest) = self.deaths.add(death) {
            self.settle_death(oldest);
        }
    }

    /// Forgets the panics of a test that passed, or of the whole present run.
    pub fn forget_panics(&mut self, test: Option<&str>) {
        self.held.retain(|it| {
            it.standing != Standing::Panic || test.is_some() && it.crash().test.as_deref() != test
        });
    }

    pub fn end_run(&mut self) {
        let panics = (self.held.iter_mut()).filter(|it| it.standing == Standing::Panic);
        panics.for_each(|panic| panic.standing = Standing::Firm);
        self.failures.forget_unnamed();
    }

    /// Ends a runner's whole run. What passes after this may be of another build.
    pub fn end_attempts(&mut self) {
        self.deaths.end_attempts();
        (self.held.iter_mut()).for_each(|it| it.may_be_retried = false);
    }

    /// Whether later lines about tests may still change what was found.
    pub fn is_unsettled(&self) -> bool {
        self.deaths.len() > 0
            || !self.retries.is_empty()
            || self.retry_announced.is_some() && !self.held.is_empty()
            || self.failures.has_unnamed()
            || self.held.iter().any(|it| it.standing == Standing::Panic)
    }

    /// Whether more than the report that is still open has spoken of a crash.
    pub fn has_several_victims(&self) -> bool {
        self.held.iter().any(|it| it.crash().kind != Kind::Panic) || self.deaths.len() > 1
    }

    pub fn note_limit(&mut self, limit: Limit) {
        self.limits_hit.insert(limit);
    }

    pub fn finish(mut self) -> Findings {
        self.settle_deaths();
        while let Some(finished) = self.held.pop_front() {
            self.hand_over(finished);
        }
        let mut fallbacks = Vec::from(std::mem::take(&mut self.fallbacks));
        fallbacks.retain(|fallback| !self.explained.covers(fallback));
        for fallback in fallbacks {
            self.settle_fallback(fallback);
        }
        let (failed_tests, limit) = self.failures.finish(&self.crashed);
        self.limits_hit.extend(limit);
        (self.account).close(failed_tests, self.limits_hit.into_iter().collect())
    }

    fn hold(&mut self, finished: FinishedReport) {
        if self.held.len() == MAX_HELD
            && let Some(oldest) = self.held.pop_front()
        {
            self.hand_over(oldest);
        }
        self.held.push_back(finished);
    }

    fn hand_over(&mut self, mut finished: FinishedReport) {
        finished.report.finding.was_retried |= self.has_had_a_retry(&finished);
        // A runner that says that its test died has not taken that for a pass.
        finished.is_only_traced &= finished.suite.is_none();
        self.notes.apply_to(&mut finished, &self.failures);
        self.explained.note(&finished);
        self.account.add(finished.report);
    }

    fn note_crashed(&mut self, finished: &FinishedReport) {
        for test in finished.crash().test.iter().chain(&finished.suite) {
            self.crashed.insert(test);
        }
    }

    fn add_fallback(&mut self, fallback: FinishedReport) {
        let is_alike = |it: &FinishedReport| {
            (it.report.step, it.standing) == (fallback.report.step, fallback.standing)
        };
        if self.fallbacks.iter().any(is_alike) {
            return;
        }
        if self.fallbacks.len() == MAX_HELD
            && let Some(oldest) = self.fallbacks.pop_front()
        {
            self.settle_fallback(oldest);
        }
        self.fallbacks.push_back(fallback);
    }

    fn settle_fallback(&mut self, fallback: FinishedReport) {
        if !self.explained.covers(&fallback) {
            self.hand_over(fallback);
        }
    }

    /// Gives a core file the test that its command line names, if just one such test died.
    fn name_core(&self, core: &mut FinishedReport) {
        let Some(command) = core.command.as_deref().filter(|_| core.test().is_none()) else {
            return;
        };
        let reports = self.held.iter().filter(|it| !it.report.is_core);
        let reported = reports.filter_map(|it| Some((it.suite.as_deref(), it.test()?)));
        let unreported = self.deaths.iter().filter(|it| !self.crashed.has(it.name()));
        let victims: Vec<(Option<&str>, Test)> = reported
            .chain(unreported.map(|death| (Some(death.name()), death.test())))
            .collect();
        // An argument tells more than the program's own name.
        let named = command.rsplit([' ', '=']).find_map(|word| {
            let is_meant = |name: &str| name == word || name == file_name(word);
            let mut tests = (victims.iter())
                .filter(|(suite, test)| suite.is_some_and(is_meant) || is_meant(&test.name))
                .map(|(_, test)| test);
            let first = tests.next()?;
            tests.all(|test| test == first).then(|| first.clone())
        });
        if let Some(test) = named {
            core.set_test(test);
        }
    }

    /// Makes a report of each death that none explains.
    fn settle_deaths(&mut self) {
        let mut deaths = self.deaths.take(|_| true);
        deaths.iter().for_each(|death| self.name_case_of(death));
        deaths.retain(|death| !self.is_explained(death));
        let mut unplaced = self.held.iter_mut().filter(|it| {
            it.crash().test.is_none() && it.crash().kind != Kind::Leak && !it.report.is_core
        });
        // One death without a report, and one report without a test, are one crash.
        if let ([death], Some(report), None) = (&deaths[..], unplaced.next(), unplaced.next()) {
            death.claim(report);
            self.crashed.insert(death.name());
            return self.crashed.insert(&death.test().name);
        }
        for death in deaths {
            self.report_death(death);
        }
    }

    fn is_explained(&self, death: &TestDeath) -> bool {
        let is_its = |it: &&FinishedReport| {
            let mut names = it.crash().test.iter().chain(&it.suite);
            !it.report.is_core && names.any(|name| test_names::same(name, death.name()))
        };
        let mut reports = self.held.iter().filter(is_its).peekable();
        // Its report may have been handed over already.
        self.crashed.has(death.name())
            && (reports.peek().is_none() || reports.any(|it| death.may_come_of(it)))
    }

    fn settle_death(&mut self, death: TestDeath) {
        self.name_case_of(&death);
        if !self.is_explained(&death) {
            self.report_death(death);
        }
    }

    fn report_death(&mut self, death: TestDeath) {
        let finished = death.into_report();
        self.note_crashed(&finished);
        self.hold(finished);
    }
}
