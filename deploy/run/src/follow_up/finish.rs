//! `--finish`: runs the cases that a crash kept from running, and says how they ended.

use std::collections::HashMap;

use anyhow::{Result, ensure};

use super::{
    Crash,
    framework::{Framework, Listing, Outcome},
    runs::{Ran, Runs},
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
        let (ran, started) = run_some(crash, framework, &left, runs)?;
        if let (Some((case, Outcome::Unfinished)), Some(id)) = (started.last(), ran.ending.process)
            && ran.has_crashed()
        {
            let next = Crash {
                processes: vec![id],
                program: crash.program.clone(),
                case: None,
            };
            later.push((next, case.clone()));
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

/// Runs one process and shows it. Gives the cases that have an outcome.
fn run_some(
    crash: &Crash,
    framework: &dyn Framework,
    cases: &[String],
    runs: &mut Runs,
) -> Result<(Ran, Vec<(String, Outcome)>)> {
    let (ran, mut started) = framework.run(cases, runs)?;
    match crash.program.is_output_public {
        true => ran.show()?,
        false => ran.show_crashes(),
    }
    if ran.was_cut_short() {
        if let Some((case, _)) = started.pop_if(|(_, it)| *it == Outcome::Unfinished) {
            crash.note(format!(
                "{case} was stopped before its end, and counts as not run"
            ));
        }
        return Ok((ran, started));
    }
    // A count of passed tests would hide such a failure.
    let has_failed = |(_, it): &(_, Outcome)| matches!(it, Outcome::Failed | Outcome::Unfinished);
    let status = ran.ending.status;
    ensure!(
        status == 0 || started.iter().any(has_failed),
        "the run of the later tests ended with status {status}, outside any test"
    );
    Ok((ran, started))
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
