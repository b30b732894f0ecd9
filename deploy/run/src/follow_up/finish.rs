//! `--finish`: runs the cases that a crash kept from running, and says how they ended.

use std::collections::HashMap;

use anyhow::{Result, ensure};

use super::{
    Crash,
    framework::{Framework, Listing, Outcome},
    runs::Runs,
};
use crate::report::counted;

/// As many as the scanner keeps.
const MAX_NAMED_FAILURES: usize = 10;

/// `index` is that of the crashed case. Gives the further crashes that it meets, each with its case.
pub fn finish(
    crash: &Crash,
    framework: &dyn Framework,
    listing: &Listing,
    index: Option<usize>,
    runs: &mut Runs,
) -> Result<Vec<(Crash, String)>> {
    let mut rest = Rest::of(listing, index);
    if !rest.cases.is_empty() {
        crash.note(format_args!("running {}", rest.description()));
    }
    let mut outcomes = HashMap::new();
    let mut later = Vec::new();
    let mut left = rest.cases.clone();
    while !left.is_empty() && !runs.are_over() {
        let (ran, mut started) = framework.run(&left, runs)?;
        match crash.program.is_output_public {
            true => ran.show()?,
            false => ran.show_crashes(),
        }
        let has_failed =
            |(_, it): &(String, Outcome)| matches!(it, Outcome::Failed | Outcome::Unfinished);
        // A count of passed tests would hide that.
        ensure!(
            ran.ending.status == 0 || ran.was_cut_short() || started.iter().any(has_failed),
            "the run of the later tests ended with status {}, outside any test",
            ran.ending.status
        );
        let unfinished = started.last().filter(|(_, it)| *it == Outcome::Unfinished);
        if ran.was_cut_short() {
            unfinished.iter().for_each(|(case, _)| {
                crash.note(format_args!(
                    "{case} was stopped before its end, and counts as not run"
                ))
            });
            started.retain(|(_, it)| *it != Outcome::Unfinished);
        } else if let Some(((case, _), id)) = unfinished
            .zip(ran.ending.process)
            .filter(|_| ran.has_crashed())
        {
            later.push((
                Crash {
                    processes: vec![id],
                    program: crash.program.clone(),
                    case: None,
                },
                case.clone(),
            ));
        }
        outcomes.extend(started);
        let before = left.len();
        left.retain(|case| !outcomes.contains_key(case));
        if left.len() == before {
            break;
        }
    }
    // One of those that crashed again is likely to be this crash's own.
    if index.is_none() {
        rest.cases
            .retain(|case| later.iter().all(|(_, it)| it != case));
    }
    rest.sum_up(crash, &outcomes);
    for (crash, case) in &later {
        let own = listing.position(Some(case));
        Rest::of(listing, own).sum_up(crash, &outcomes);
    }
    Ok(later)
}

/// The cases that may not have run.
struct Rest {
    cases: Vec<String>,
    is_whole_program: bool,
}

impl Rest {
    fn of(listing: &Listing, crashed: Option<usize>) -> Self {
        let mut cases = listing.cases.clone();
        match crashed {
            Some(index) if listing.was_shuffled => drop(cases.remove(index)),
            Some(index) => drop(cases.drain(..=index)),
            None => {}
        }
        Self {
            cases,
            is_whole_program: listing.was_shuffled || crashed.is_none(),
        }
    }

    fn description(&self) -> String {
        let tests = counted(self.cases.len() as u64, "test");
        match self.is_whole_program {
            true => format!("{tests} of the program"),
            false => format!("the {tests} after the crash"),
        }
    }

    fn sum_up(&self, crash: &Crash, outcomes: &HashMap<String, Outcome>) {
        use Outcome::*;
        let with = |wanted: &'static [Outcome]| {
            (self.cases.iter())
                .filter(|case| outcomes.get(*case).is_some_and(|it| wanted.contains(it)))
        };
        for case in with(&[Failed, Unfinished]).take(MAX_NAMED_FAILURES) {
            crash.note(format_args!("{case} failed after the crash"));
        }
        let [passed, skipped, failed] = [
            with(&[Passed]),
            with(&[Skipped]),
            with(&[Failed, Unfinished]),
        ]
        .map(Iterator::count);
        crash.note(format_args!(
            "of {}, {passed} passed, {skipped} skipped, {failed} failed, {} not run",
            self.description(),
            self.cases.len() - passed - skipped - failed
        ));
    }
}
