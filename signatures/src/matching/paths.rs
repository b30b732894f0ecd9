//! Lines up two lists of calls, of which either may lack functions that a compiler inlined.

use crate::fingerprint::{Call, MAX_INLINED};

/// So many shared functions make one place, whatever calls them.
const SHARED: usize = 2;
/// Wrappers come in chains on the way to the allocator and to `abort`, so there it takes more.
const SHARED_IF_WRAPPED: usize = 3;

/// How alike two paths through the code are, from the least to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    /// They part before they share more than helpers.
    Apart,
    /// One is missing, or they share only helpers as far as both go.
    Unknown,
    /// They start alike, but part too soon to rule out a helper that nobody knows.
    Parting,
    /// They agree as far as both go, which is one function.
    Short,
    /// They are one place.
    Same,
}

/// What a path's innermost function was doing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Top {
    /// It called `free`. That is often a tail call, which leaves no frame.
    Frees,
    /// It called `malloc`, or stopped the program.
    Wraps,
    /// It was about to call a function on a null pointer, where a checker stopped it.
    Calls,
    /// It touched memory.
    Works,
}

/// One of a crash's stacks.
#[derive(Clone, Copy, Debug)]
pub struct Path<'a> {
    pub calls: &'a [Call],
    pub top: Top,
}

/// What two paths have in common, going from the crash outwards.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Overlap {
    pub likeness: Likeness,
    /// How many functions both have.
    pub shared: usize,
    /// Whether they go different ways in the end.
    pub parts: bool,
    /// One lacks a function that the other has.
    pub has_gaps: bool,
    /// One lacks a function above the first telling one that they share.
    pub is_inlined: bool,
}

impl Overlap {
    pub fn of(ours: Path, theirs: Path) -> Self {
        let (mut a, mut b) = (ours.calls, theirs.calls);
        let (mut shared, mut outermost) = (0, None);
        let mut is_telling = false;
        let (mut is_inlined, mut has_gaps) = (false, false);
        while let (Some(in_a), Some(in_b)) = (a.first(), b.first()) {
            let skips = |lacking: Path, call, calls| {
                position(calls, call).filter(|&it| it <= lacking.may_lack(is_telling))
            };
            let (skip_a, skip_b) = match (skips(ours, in_a, b), skips(theirs, in_b, a)) {
                (Some(skipped), _) => (0, skipped),
                (_, Some(skipped)) => (skipped, 0),
                (None, None) => break,
            };
            let is_gap = skip_a + skip_b > 0;
            // Where both show what was inlined, a gap may as well be another way to a common caller.
            let is_detour = is_gap && is_telling && ours.shows_inlined() && theirs.shows_inlined();
            shared += usize::from(!is_detour);
            is_inlined |= is_gap && !is_telling;
            has_gaps |= is_gap;
            is_telling |= a[skip_a].is_telling() && b[skip_b].is_telling();
            outermost = Some(&a[skip_a]);
            (a, b) = (&a[skip_a + 1..], &b[skip_b + 1..]);
        }
        let needed = match ours.is_wrapped() || theirs.is_wrapped() {
            true => SHARED_IF_WRAPPED,
            false => SHARED,
        };
        let callers = a.first().zip(b.first());
        let likeness = match (outermost.filter(|_| is_telling), callers) {
            (None, Some(_)) => Likeness::Apart,
            (None, None) => Likeness::Unknown,
            (Some(_), None) if shared == 1 && has_gaps && !is_inlined => Likeness::Parting,
            (Some(_), None) if shared == 1 => Likeness::Short,
            (Some(_), None) => Likeness::Same,
            (Some(_), Some(_)) if shared >= needed => Likeness::Same,
            (Some(function), Some((a, b))) if is_used_at_home(function, a, b) => Likeness::Same,
            (Some(_), Some(_)) => Likeness::Parting,
        };
        Self {
            likeness,
            shared,
            parts: callers.is_some(),
            has_gaps,
            is_inlined,
        }
    }
}

impl Path<'_> {
    /// A stack with source files shows what was inlined.
    pub fn shows_inlined(self) -> bool {
        self.calls.first().is_some_and(|call| call.file.is_some())
    }

    /// How many functions in a row it may lack. A tail call hides one in any build.
    fn may_lack(self, is_below_crash: bool) -> usize {
        match self.shows_inlined() {
            true => usize::from(is_below_crash || matches!(self.top, Top::Frees | Top::Calls)),
            false => MAX_INLINED,
        }
    }

    fn is_wrapped(self) -> bool {
        matches!(self.top, Top::Frees | Top::Wraps)
    }
}

/// Whether both callers are methods of one class, and the function belongs to no other class.
/// A helper has its callers everywhere.
fn is_used_at_home(function: &Call, caller: &Call, other_caller: &Call) -> bool {
    let (owner, home) = (function.split().0, caller.split().0);
    let is_class = |scope: &str| {
        let name = scope.rsplit("::").next().unwrap_or(scope);
        name.contains(char::is_uppercase)
    };
    let is_around = home.starts_with(owner) && !is_class(owner);
    is_class(home) && home == other_caller.split().0 && (owner == home || is_around)
}

pub fn position(calls: &[Call], call: &Call) -> Option<usize> {
    calls.iter().position(|it| it.is(call))
}
