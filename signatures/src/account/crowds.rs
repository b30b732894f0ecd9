//! Makes one report of the many tests that one bug kills without a stack.

use std::collections::BTreeMap;

use super::repeats::Entry;
use crate::{Frame, Kind, fingerprint, reporter::Reporter, stack};

/// A few tests that die alike may each have a bug. So many have one.
const MIN_CROWD: usize = 4;

/// How a test died, as far as a log without stacks tells.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Death {
    step: u32,
    kind: Kind,
    words: [Option<String>; 4],
    trace: Option<String>,
    by_checker: bool,
}

/// One report of each crowd stays, and lists the tests of the others. It is the first, unless a
/// single one has a stack.
pub fn fold(entries: Vec<Entry>) -> Vec<Entry> {
    let mut by_death: BTreeMap<Option<Death>, Vec<Entry>> = BTreeMap::new();
    for entry in entries {
        by_death.entry(Death::of(&entry)).or_default().push(entry);
    }
    let mut kept = by_death.remove(&None).unwrap_or_default();
    for alike in by_death.into_values() {
        let (mut with_stack, mut crowd): (Vec<_>, Vec<_>) =
            alike.into_iter().partition(Entry::has_stack);
        let tests = crowd
            .iter()
            .map(|it| 1 + it.report.finding.other_tests.len());
        if tests.sum::<usize>() >= MIN_CROWD {
            if with_stack.len() == 1 {
                crowd.insert(0, with_stack.remove(0));
            }
            for entry in crowd.split_off(1) {
                crowd[0].report.finding.absorb(entry.report.finding, false);
            }
        }
        kept.extend(with_stack.into_iter().chain(crowd));
    }
    kept
}

impl Death {
    fn of(entry: &Entry) -> Option<Self> {
        let crash = entry.crash();
        if crash.test.is_none() || crash.kind == Kind::Panic {
            return None;
        }
        // Each case has checks of its own, which all fail for what the tested code did.
        let is_tests_own = entry.report.finding.test_source.is_case()
            && crash.place.as_ref().is_some_and(stack::is_test_code);
        let place = crash.place.as_ref().map(Frame::to_string);
        let words = match is_tests_own {
            true => Default::default(),
            false => [
                fingerprint::diagnosis(crash),
                crash.subject.clone(),
                crash.reason.clone(),
                place,
            ],
        };
        // A script's frame differs from test to test, but a stripped one is the bug's.
        let trace =
            (entry.spots.trace.clone()).filter(|_| !crash.frames.is_empty() && !entry.has_stack());
        Some(Self {
            step: entry.report.step,
            kind: crash.kind,
            words,
            trace,
            by_checker: Reporter::of(crash).is_checker(),
        })
    }
}
