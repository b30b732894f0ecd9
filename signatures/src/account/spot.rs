//! Where in one build a report is. Within a log, lines don't move, so they tell places apart.

use crate::{
    Crash, Frame, Kind, Rules, StackRole,
    blame::{self, Operation},
    crash::file_name,
    stack::{OwnStack, Project},
};

/// The innermost frames of the project in each of a report's stacks.
#[derive(Clone, Debug, Default)]
pub struct Spots {
    pub crashed: Spot,
    pub freed: Spot,
    pub allocated: Spot,
    /// The other access of a race.
    pub raced: Spot,
}

/// A stack's own frames, innermost first.
#[derive(Clone, Debug, Default)]
pub struct Spot {
    frames: Vec<Frame>,
    /// The index of the first that is no helper. Helpers alone are their own place.
    place: usize,
}

impl Spots {
    pub fn of(crash: &Crash, rules: &Rules) -> Self {
        let project = Project::new(rules);
        let other = |role| {
            let own = OwnStack::other(crash, role, project);
            Spot::of(&own, Operation::at(role), project)
        };
        let own = OwnStack::crashed(crash, project);
        Self {
            crashed: Spot::of(&own, Operation::of(crash), project),
            freed: other(StackRole::Freed),
            allocated: other(StackRole::Allocated),
            raced: other(StackRole::OtherThread),
        }
    }
}

impl Spot {
    fn of(own: &OwnStack, operation: Operation, project: Project) -> Self {
        let helpers = blame::count_helpers(own, operation, project);
        Self {
            frames: own.frames.iter().map(|&frame| frame.clone()).collect(),
            place: helpers.min(own.frames.len().saturating_sub(1)),
        }
    }

    pub fn is_known(&self) -> bool {
        !self.frames.is_empty()
    }

    /// Whether both are known, and stand on one line.
    pub fn is(&self, other: &Spot) -> bool {
        let places = self
            .frames
            .get(self.place)
            .zip(other.frames.get(other.place));
        places.is_some_and(|(ours, theirs)| is_same_line(ours, theirs))
    }

    /// Whether both are unknown, or stand on one line.
    pub fn matches(&self, other: &Spot) -> bool {
        self.is(other) || !self.is_known() && !other.is_known()
    }

    /// Whether the same function called both, as far as both show. Either may be a helper that
    /// nobody knows.
    pub fn has_callers_of(&self, other: &Spot) -> bool {
        let callers = (self.frames.get(self.place + 1)).zip(other.frames.get(other.place + 1));
        callers.is_none_or(|(ours, theirs)| ours.is_same_function(theirs))
    }

    /// Whether this may be the other with a frame torn out by another process's output.
    pub fn may_be_torn_from(&self, other: &Spot) -> bool {
        let is_shown = |frame: &Frame| other.frames.iter().any(|it| is_same_line(it, frame));
        self.frames.iter().all(is_shown)
    }
}

/// Whether two checks fail on one line, or neither crash names one.
pub fn have_one_check(a: &Crash, b: &Crash) -> bool {
    let place = |crash: &Crash| {
        let is_check = matches!(
            crash.kind,
            Kind::Assertion | Kind::UndefinedBehavior | Kind::Abort
        );
        let place = crash.place.as_ref().filter(|_| is_check)?;
        Some((file_name(place.file.as_deref()?).to_owned(), place.line))
    };
    (place(a).zip(place(b))).is_none_or(|(ours, theirs)| ours == theirs)
}

fn is_same_line(a: &Frame, b: &Frame) -> bool {
    a.is_same_function(b) && (a.line.zip(b.line)).is_none_or(|(a, b)| a == b)
}
