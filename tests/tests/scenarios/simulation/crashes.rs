//! The bugs of a history, two of which resemble each other, and the ways in which logs show them.

use fastrand::Rng;

use crate::prelude::*;

/// The first two kill the same test the same way.
pub const SIMULATED_BUGS: [Bug; 3] = [LEDGER, LEDGER.rival(), PARSER];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Crash {
    pub bug: Bug,
    pub shows: Shows,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shows {
    Stack,
    /// A stack that agrees with the usual one only in part.
    AnotherPath,
    Diagnosis,
    BareSignal,
}

impl Crash {
    /// The bug that resembles no other always shows a stack, so that its issue can be told by its title.
    pub fn any(rng: &mut Rng) -> Self {
        let bug = SIMULATED_BUGS[rng.usize(..SIMULATED_BUGS.len())];
        let shows = match rng.u8(..if bug == PARSER { 5 } else { 8 }) {
            0..3 => Shows::Stack,
            3..5 => Shows::AnotherPath,
            5..7 => Shows::Diagnosis,
            _ => Shows::BareSignal,
        };
        Self { bug, shows }
    }

    pub fn has_stack(self) -> bool {
        matches!(self.shows, Shows::Stack | Shows::AnotherPath)
    }

    /// Whether its log leaves it open that this is the bug.
    pub fn may_be(self, bug: Bug) -> bool {
        self.bug == bug || !self.has_stack() && self.bug.test() == bug.test()
    }

    pub fn log(self) -> String {
        match self.shows {
            Shows::Stack => self.bug.to_string(),
            Shows::AnotherPath => self.bug.by_another_path().to_string(),
            Shows::Diagnosis => self.bug.without_stack(),
            Shows::BareSignal => self.bug.as_bare_signal(),
        }
    }
}

/// The bug that an issue's title names.
pub fn bug_of(issue: &Thread) -> Option<Bug> {
    (SIMULATED_BUGS.into_iter()).find(|bug| issue.title.contains(&bug.culprit()))
}
