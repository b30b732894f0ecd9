//! Joins a stack that `alibi-run` printed at once with the last words of its program, which a runner
//! such as ctest held back.

use super::LogResults;
use crate::{
    Kind,
    formats::signal_of,
    read::draft::{FinishedReport, Standing},
    reporter::Reporter,
    stack::names_own_code,
    test_names::{self, Test},
};

impl LogResults {
    /// The report, together with its other half if one is held.
    pub(super) fn with_other_half(&mut self, report: FinishedReport) -> FinishedReport {
        let is_half =
            |held: &FinishedReport| are_halves(held, &report) || are_halves(&report, held);
        let mut halves = (0..self.held.len()).filter(|&index| is_half(&self.held[index]));
        let index = match (halves.next_back(), halves.next()) {
            (Some(only), None) => Some(only),
            // Within one suite, they are attempts in turn.
            (latest, _) => latest.filter(|_| report.suite.is_some()),
        };
        match index.and_then(|index| self.held.remove(index)) {
            Some(held) if held.is_traced => join(held, report),
            Some(held) => join(report, held),
            None => report,
        }
    }
}

fn are_halves(stack: &FinishedReport, words: &FinishedReport) -> bool {
    let (ours, theirs) = (stack.crash(), words.crash());
    let has_no_words = Reporter::of(ours) == Reporter::AlibiRun;
    let are_last_words = !words.is_traced
        && !words.report.is_core
        && words.standing != Standing::Panic
        && !Reporter::of(theirs).is_checker();
    let is_one_suite = match (&stack.suite, &words.suite) {
        (Some(ours), Some(theirs)) => ours == theirs,
        _ => ours.line < theirs.line,
    };
    let case = |it: &FinishedReport| it.test().filter(Test::is_case);
    let is_one_case = (case(stack).zip(case(words)))
        .is_none_or(|(ours, theirs)| test_names::same(&ours.name, &theirs.name));
    has_no_words
        && are_last_words
        && is_one_suite
        && is_one_case
        && stack.report.step == words.report.step
        && stack.report.finding.passed_on_retry == words.report.finding.passed_on_retry
        && signal_of(ours.kind) == signal_of(theirs.kind)
}

fn join(stack: FinishedReport, mut words: FinishedReport) -> FinishedReport {
    if let Some(test) = Test::best([words.test(), stack.test()]) {
        words.set_test(test);
    }
    words.is_traced = true;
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
