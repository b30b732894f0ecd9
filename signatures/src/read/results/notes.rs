//! Keeps the notes of `alibi-run` until the reports that they are about are handed over.

use rustc_hash::FxHashMap;

use super::failures::Failures;
use crate::{
    FurtherRuns, LaterTests,
    formats::Note,
    read::draft::FinishedReport,
    test_names::{self, Test},
};

const MAX_PROCESSES: usize = 1024;
const MAX_FAILED_NAMES: usize = 10;

/// By CI step and process id, since each step may run in a container of its own.
#[derive(Clone, Debug, Default)]
pub struct Notes(FxHashMap<(u32, u32), Noted>);

#[derive(Clone, Debug, Default)]
struct Noted {
    was_survived: bool,
    is_child_of_case: bool,
    further_runs: Option<FurtherRuns>,
    later_tests: Option<LaterTests>,
    failed_names: Vec<String>,
}

impl Notes {
    pub fn add(&mut self, step: u32, process: u32, note: Note) {
        if self.0.len() == MAX_PROCESSES && !self.0.contains_key(&(step, process)) {
            return;
        }
        let noted = self.0.entry((step, process)).or_default();
        match note {
            Note::Survived => noted.was_survived = true,
            Note::ChildOfCase => noted.is_child_of_case = true,
            Note::FurtherRuns(runs) => {
                noted.further_runs = FurtherRuns::worse(noted.further_runs, Some(runs));
            }
            Note::LaterTests(tests) => {
                let before = noted.later_tests.take().or(Some(tests.clone()));
                noted.later_tests = LaterTests::worse(before, Some(tests));
            }
            Note::LaterTestFailed(test) if noted.failed_names.len() < MAX_FAILED_NAMES => {
                noted.failed_names.push(test);
            }
            Note::LaterTestFailed(_) | Note::Other => {}
        }
    }

    pub fn may_be_on_purpose(&self, finished: &FinishedReport) -> bool {
        let noted = key_of(finished).and_then(|key| self.0.get(&key));
        noted.is_some_and(|it| it.was_survived || it.is_child_of_case)
    }

    pub fn apply_to(&mut self, finished: &mut FinishedReport, failures: &Failures) {
        let Some(noted) = key_of(finished).and_then(|key| self.0.remove(&key)) else {
            return;
        };
        let has_failed = |case: &Test| failures.any(|it| test_names::same(it, &case.name));
        let case = finished
            .test()
            .filter(|it| noted.is_child_of_case && it.is_case());
        let was_survived = noted.was_survived || case.is_some_and(|it| !has_failed(&it));
        let report = &mut finished.report;
        report.finding.was_survived = was_survived && finished.is_only_traced;
        report.finding.further_runs = noted.further_runs;
        report.finding.later_tests = noted.later_tests.map(|tests| LaterTests {
            failed_names: noted.failed_names,
            ..tests
        });
    }
}

fn key_of(finished: &FinishedReport) -> Option<(u32, u32)> {
    Some((finished.report.step, finished.report.process?))
}
