//! Joins a stack that `alibi-run` printed at once with the last words of its program, which a runner
//! such as ctest held back.

use super::{LogResults, TestDeath};
use crate::{
    Kind,
    crash::are_one_program,
    formats::signal_of,
    read::draft::{FinishedReport, Standing},
    reporter::Reporter,
    stack::names_own_code,
    test_names::{self, Test},
};

impl LogResults {
    /// The report, together with its other half if one is held.
    pub(super) fn with_other_half(&mut self, report: FinishedReport) -> FinishedReport {
        let is_half = |held: &FinishedReport| {
            are_halves(held, &report) && !self.notes.may_be_on_purpose(held)
                || are_halves(&report, held)
        };
        let mut halves = (0..self.held.len()).filter(|&index| is_half(&self.held[index]));
        let index = match (halves.next_back(), halves.next()) {
            (Some(only), None) => Some(only),
            // Within one suite, they are attempts in turn.
            (latest, _) => latest.filter(|_| report.suite.is_some()),
        };
        match index.and_then(|index| self.held.remove(index)) {
            Some(held) if held.was_traced() => join(held, report),
            Some(held) => join(report, held),
            None => report,
        }
    }

    pub fn has_traced(&self, case: &str) -> bool {
        let is_in_it = |test: &String| test_names::same(test, case);
        (self.held.iter())
            .any(|it| it.was_traced() && it.crash().test.as_ref().is_some_and(is_in_it))
    }

    /// Where a program died without a word, its output still shows the case.
    pub(super) fn name_case_of(&mut self, death: &TestDeath) {
        let is_its = |it: &&mut FinishedReport| {
            it.was_traced()
                && it.suite.as_deref() == Some(death.name())
                && it.report.step == death.step()
        };
        if let Some(report) = self.held.iter_mut().rfind(is_its)
            && let Some(test) = Test::best([report.test(), Some(death.test())])
        {
            report.set_test(test);
        }
    }
}

fn are_halves(stack: &FinishedReport, words: &FinishedReport) -> bool {
    let (ours, theirs) = (stack.crash(), words.crash());
    let has_no_words = Reporter::of(ours) == Reporter::AlibiRun;
    let are_last_words = !words.was_traced()
        && !words.report.is_core
        && words.standing != Standing::Panic
        && !Reporter::of(theirs).is_checker();
    let case = |it: &FinishedReport| it.test().filter(Test::is_case);
    let is_one_case = (case(stack).zip(case(words)))
        .map(|(ours, theirs)| test_names::same(&ours.name, &theirs.name));
    let is_one_program = are_one_program(&ours.program, &theirs.program);
    // Programs that die at once mix their lines, and then only a name ties earlier words to a stack.
    let are_tied = match stack.suite {
        Some(_) => stack.suite == words.suite,
        None => ours.line < theirs.line || is_one_case.or(is_one_program) == Some(true),
    };
    has_no_words
        && are_last_words
        && are_tied
        && ![is_one_case, is_one_program].contains(&Some(false))
        && stack.report.step == words.report.step
        && stack.report.finding.passed_on_retry == words.report.finding.passed_on_retry
        && signal_of(ours.kind) == signal_of(theirs.kind)
}

fn join(stack: FinishedReport, mut words: FinishedReport) -> FinishedReport {
    if let Some(test) = Test::best([words.test(), stack.test()]) {
        words.set_test(test);
    }
    words.report.finding.was_traced = true;
    words.suite = words.suite.or(stack.suite);
    words.report.process = stack.report.process;
    let (ours, crash) = (stack.report.finding.crash, &mut words.report.finding.crash);
    if matches!(crash.kind, Kind::Abort | Kind::Segfault) {
        crash.kind = ours.kind;
    }
    if names_own_code(&ours.frames) || !names_own_code(&crash.frames) {
        (crash.frames, crash.from_handler) = (ours.frames, false);
    }
    crash.program = crash.program.take().or(ours.program);
    words
}
