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
    /// The innermost frame of a stripped build, or else of the running script.
    pub trace: Option<String>,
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
            if crash.stack(role).is_empty() {
                return Spot::default();
            }
            let own = OwnStack::other(crash, role, project);
            Spot::of(&own, Operation::at(role), project)
        };
        let own = OwnStack::crashed(crash, project);
        Self {
            crashed: Spot::of(&own, Operation::of(crash), project),
            freed: other(StackRole::Freed),
            allocated: other(StackRole::Allocated),
            raced: other(StackRole::OtherThread),
            trace: (own.unnamed.first().copied())
                .or(crash.stack(StackRole::Script).first())
                .map(Frame::to_string),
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

    /// Whether both are known, and stand on the same lines from the top down past their helpers.
    pub fn is(&self, other: &Spot) -> bool {
        let depth = self.place.max(other.place) + 1;
        let tops = self.frames.get(..depth).zip(other.frames.get(..depth));
        tops.is_some_and(|(a, b)| a.iter().zip(b).all(|(a, b)| is_same_line(a, b)))
    }

    /// Whether both are within one call of one function, which may free several parts of an object.
    pub fn is_in_call_of(&self, other: &Spot) -> bool {
        match (&self.frames[..], &other.frames[..]) {
            ([a, a_caller, ..], [b, b_caller, ..]) => {
                a.is_same_function(b) && is_same_line(a_caller, b_caller)
            }
            _ => false,
        }
    }

    /// Whether both are unknown, or stand on one line.
    pub fn matches(&self, other: &Spot) -> bool {
        self.is(other) || !self.is_known() && !other.is_known()
    }

    /// Whether the same function called both, as far as both show. Either may be a helper that
    /// nobody knows.
    pub fn has_callers_of(&self, other: &Spot) -> bool {
        let depth = self.place.max(other.place) + 1;
        let callers = self.frames.get(depth).zip(other.frames.get(depth));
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
