//! Folds the reports of one bug: retries, ranks, and what follows from a first fault.

use super::{
    RawReport,
    spot::{Spots, have_one_check},
};
use crate::{
    Crash, Kind, Rules, blame, crash::differ, fingerprint::diagnosis, reporter::Reporter,
    test_names,
};

/// A report, and where it is.
pub struct Entry {
    pub report: RawReport,
    pub spots: Spots,
}

/// Keeps the most telling report of each bug. Only those that `may_fold` are compared.
pub fn fold(
    entries: impl Iterator<Item = Entry>,
    may_fold: fn(&Entry, &Entry) -> bool,
) -> Vec<Entry> {
    let mut kept: Vec<Entry> = Vec::new();
    for mut entry in entries {
        let is_one_bug =
            |it: &&mut Entry| may_fold(it, &entry) && (entry.follows_from(it) || entry.repeats(it));
        let Some(first) = kept.iter_mut().find(is_one_bug) else {
            kept.push(entry);
            continue;
        };
        if !entry.follows_from(first) && entry.worth() > first.worth() {
            std::mem::swap(first, &mut entry);
        }
        // Another use of the same freed block may be a mistake of its own.
        let is_proven = entry.spots.crashed.is(&first.spots.crashed);
        first.report.finding.absorb(entry.report.finding, is_proven);
    }
    kept
}

impl Entry {
    pub fn new(report: RawReport, rules: &Rules) -> Self {
        let spots = Spots::of(&report.finding.crash, rules);
        Self { report, spots }
    }

    pub fn crash(&self) -> &Crash {
        &self.report.finding.crash
    }

    pub fn has_stack(&self) -> bool {
        self.spots.crashed.is_known()
    }

    /// Whether both are in one test, or both in none.
    pub fn shares_test(&self, other: &Entry) -> bool {
        let (a, b) = (self.crash(), other.crash());
        let scopes = test_names::scope(a).zip(test_names::scope(b));
        match (&a.test, &b.test) {
            (Some(a), Some(b)) => test_names::same(a, b) && scopes.is_none_or(|(a, b)| a == b),
            (a, b) => a == b,
        }
    }

    pub fn shares_case(&self, other: &Entry) -> bool {
        let is_case =
            |it: &Entry| it.crash().test.is_some() && it.report.finding.test_source.is_case();
        is_case(self) && is_case(other) && self.shares_test(other)
    }

    /// More is better.
    pub fn worth(&self) -> impl Ord + use<> {
        let crash = self.crash();
        let is_explained = !matches!(crash.kind, Kind::Abort | Kind::Panic);
        let is_first_hand = !Reporter::of(crash).is_parent();
        let has = (
            self.has_stack(),
            crash.place.is_some(),
            !crash.frames.is_empty(),
        );
        (has, is_explained, is_first_hand, crash.test.is_some())
    }

    /// Whether this is what a process did after valgrind had let it go on from a fault.
    fn follows_from(&self, first: &Entry) -> bool {
        let (ours, theirs) = (self.crash(), first.crash());
        let (process, first_process) = (self.report.process, first.report.process);
        if Reporter::of(theirs) != Reporter::Valgrind
            || self.report.step != first.report.step
            || differ(&process, &first_process)
        {
            return false;
        }
        match ours.kind {
            // A process that a signal killed had no time to free anything.
            Kind::Leak => {
                process.is_some() && matches!(theirs.kind, Kind::Segfault | Kind::BusError)
            }
            _ if !theirs.kind.may_damage_heap() => false,
            _ if Reporter::of(ours).is_checker() => {
                let (a, b) = (&self.spots, &first.spots);
                let is_one_block = a.freed.is(&b.freed)
                    || a.freed.is_in_call_of(&b.freed)
                    || a.allocated.is(&b.allocated) && a.freed.matches(&b.freed);
                self.shares_test(first) && is_one_block
            }
            _ => self.shares_case(first),
        }
    }

    pub fn repeats(&self, other: &Entry) -> bool {
        let (a, b) = (self.crash(), other.crash());
        if !self.dies_as(other) || !have_one_check(a, b) {
            return false;
        }
        match self.has_stack() && other.has_stack() {
            true => self.has_spots_of(other),
            false => fail_on_one_line(a, b) || self.shares_case(other) || self.is_one_run(other),
        }
    }

    /// Whether nothing shows that two reports outside any case are of two programs or two deaths.
    fn is_one_run(&self, other: &Entry) -> bool {
        let (a, b) = (self.crash(), other.crash());
        let is_one_program = match (&a.program, &b.program) {
            (Some(ours), Some(theirs)) => ours == theirs,
            // A shell speaks of a program that has just died, and not of an earlier report's.
            _ if matches!(Reporter::of(a), Reporter::Shell | Reporter::Make) => false,
            _ => a.test.is_some() || self.report.step == other.report.step,
        };
        self.shares_test(other)
            && is_one_program
            && !differ(&self.report.traced_program, &other.report.traced_program)
            && !differ(&self.spots.trace, &other.spots.trace)
            && !differ(&diagnosis(a), &diagnosis(b))
    }

    /// Another process's output may tear a message, or garble the name of an exception's type.
    pub fn dies_as(&self, other: &Entry) -> bool {
        let (a, b) = (self.crash(), other.crash());
        let says_less = |crash: &Crash, than: &Crash| match crash.kind {
            Kind::Abort => than.kind.is_diagnosis() && !Reporter::of(than).is_checker(),
            Kind::Segfault => than.kind == Kind::StackOverflow,
            kind => {
                kind.may_damage_heap()
                    && than.kind.may_damage_heap()
                    && !Reporter::of(crash).is_checker()
            }
        };
        if a.kind != b.kind {
            return a.test.is_some()
                && self.shares_test(other)
                && (says_less(a, b) || says_less(b, a));
        }
        !differ(&a.subject, &b.subject)
            || a.place.is_some() && b.place.is_some()
            || a.kind == Kind::UncaughtException && self.shares_case(other)
    }

    fn has_spots_of(&self, other: &Entry) -> bool {
        let (a, b) = (&self.spots, &other.spots);
        let is_torn =
            || a.crashed.may_be_torn_from(&b.crashed) || b.crashed.may_be_torn_from(&a.crashed);
        match self.crash().kind {
            Kind::DataRace => {
                a.crashed.is(&b.crashed) && a.raced.matches(&b.raced)
                    || a.crashed.is(&b.raced) && a.raced.is(&b.crashed)
            }
            _ if a.freed.is_known() && b.freed.is_known() => {
                a.freed.is(&b.freed) && a.allocated.matches(&b.allocated)
            }
            _ if self.shares_case(other)
                && !Reporter::of(self.crash()).is_checker()
                && is_torn() =>
            {
                true
            }
            _ => {
                let is_check = fail_on_one_line(self.crash(), other.crash());
                a.crashed.is(&b.crashed) && (is_check || a.crashed.has_callers_of(&b.crashed))
            }
        }
    }
}

/// Whether both fail one check that is not just any helper's. Their lines are known to agree.
fn fail_on_one_line(a: &Crash, b: &Crash) -> bool {
    let is_telling = |crash: &Crash| match (crash.kind, &crash.place, &crash.subject) {
        (Kind::UndefinedBehavior, Some(_), _) => true,
        (Kind::Assertion, Some(place), Some(condition)) => match &place.function {
            Some(function) => !blame::checks_for_others(function),
            None => !blame::is_common_condition(condition),
        },
        _ => false,
    };
    is_telling(a) && is_telling(b)
}
