//! The project's own frames in a stack, and how much they tell.

use super::{
    Role,
    basis::{Calls, is_same_function},
    helpers::{HelperLikelihood, Operation, is_dispatcher, judge},
    lists::FRAMES,
    names::share_class,
    normalize::is_null_pointer,
    roles::{self, DropReason, is_entry, is_root, name},
};
use crate::{Crash, Frame, Kind, Rules, StackRole, crash::file_name};

pub const MAX_CALLS: usize = 5;
/// How many of them may be helpers. A name can mislead, so those still tell two bugs apart.
const MAX_DOUBTFUL: usize = 2;
/// What two functions with one-word names weigh, or a general and a specific one.
const TELLING_WEIGHT: u8 = 4;

pub struct OwnFrames<'a> {
    /// The culprit and its callers.
    pub named: Vec<&'a Frame>,
    /// Those without a name that lie above them.
    pub unnamed: Vec<&'a Frame>,
    /// The helpers that lie above them.
    pub helpers: Vec<&'a Frame>,
    /// The frame below the culprit has no name, or is missing.
    lacks_caller: bool,
    /// The frame right below it looks like a dispatcher, but may be an ordinary caller.
    is_dispatched: bool,
    /// All that is known is the function that a failed check names.
    is_bare_check: bool,
    /// The culprit called whatever crashed through a function object.
    is_indirect: bool,
    pub operation: Operation,
}

impl<'a> OwnFrames<'a> {
    pub fn of(crash: &'a Crash, rules: &Rules) -> Self {
        let operation = operation_of(crash);
        let mut own = Self::in_stack(&crash.frames, crash.from_handler, operation, rules);
        // `main` or a test's body is only where the unnamed frames were called from.
        if !own.unnamed.is_empty() && own.named.first().is_some_and(|frame| is_root(name(frame))) {
            own.named.clear();
        }
        // A dispatcher that jumps to nowhere was handed a bad callback, by anyone.
        let is_nowhere = |top: &Frame| top.function.is_none() && top.file.is_none();
        own.is_indirect |= crash.frames.first().is_some_and(is_nowhere)
            && own
                .named
                .first()
                .is_some_and(|frame| is_dispatcher(name(frame)));
        own.skip_to(crash.place.as_ref());
        // A failed check names its function even if the stack lacks it.
        let place = Self::in_stack(crash.place.as_slice(), false, operation, rules).named;
        if let Some(place) = place.first().filter(|place| {
            !crash
                .frames
                .iter()
                .any(|frame| is_same_function(name(frame), name(place)))
                && (own.named.is_empty()
                    || judge(name(place), operation) < HelperLikelihood::Probably)
        }) {
            own.is_bare_check = own.named.is_empty();
            own.named.insert(0, place);
            own.unnamed.clear();
            own.helpers.clear();
            own.is_indirect = false;
            own.lacks_caller = false;
        }
        own
    }

    /// What lies above the place that a failed check names only reports the failure.
    fn skip_to(&mut self, place: Option<&Frame>) {
        let file = |frame: &'_ Frame| frame.file.as_deref().map(|file| file_name(file).to_owned());
        let Some(place) = place else {
            return;
        };
        let is_there = |frame: &&Frame| {
            place.line.is_some() && frame.line == place.line && file(frame) == file(place)
                || place.function.is_some() && frame.function == place.function
        };
        if let Some(depth) = self.named.iter().take(MAX_CALLS).position(is_there) {
            self.helpers.extend(self.named.drain(..depth));
        }
    }

    pub fn in_stack(
        frames: &'a [Frame],
        is_from_handler: bool,
        operation: Operation,
        rules: &Rules,
    ) -> Self {
        let roles = roles::assign(frames, is_from_handler, operation, rules);
        let with_roles = || frames.iter().zip(roles.iter().copied());
        let above = |reason| {
            with_roles()
                .take_while(|&(_, role)| role != Role::Blamed)
                .filter(move |&(_, role)| role == Role::Dropped(reason))
                .map(|(frame, _)| frame)
        };
        let mut below = roles
            .iter()
            .skip_while(|&&role| role != Role::Blamed)
            .skip(1);
        let caller = below.find(|&&role| role != Role::Dropped(DropReason::Runtime));
        let next = with_roles()
            .skip_while(|&(_, role)| role != Role::Blamed)
            .nth(1);
        Self {
            is_bare_check: false,
            is_dispatched: next.is_some_and(|(frame, _)| is_dispatcher(name(frame))),
            lacks_caller: caller == Some(&Role::Dropped(DropReason::Unnamed))
                || roles.last() == Some(&Role::Blamed),
            named: with_roles()
                .filter(|(_, role)| !matches!(role, Role::Dropped(_)))
                .map(|(frame, _)| frame)
                .collect(),
            unnamed: above(DropReason::Unnamed)
                .filter(|frame| frame.module.is_some())
                .collect(),
            helpers: above(DropReason::Wrapper).collect(),
            is_indirect: above(DropReason::Runtime).any(|frame| FRAMES.indirect.has(name(frame))),
            operation: roles::operation_of(&roles, operation),
        }
    }

    pub fn tell_a_bug(&self, has_test: bool) -> bool {
        let Some(culprit) = self.named.first() else {
            return false;
        };
        let function = name(culprit);
        // Without line numbers, anything at all may have been inlined into a test or a task's loop.
        let is_anywhere = is_root(function) && culprit.file.is_none();
        let has_callee = !self.helpers.is_empty() || !self.unnamed.is_empty();
        let is_blind = self.is_indirect && (has_callee || is_dispatcher(function));
        let is_helper = match judge(function, self.operation) {
            HelperLikelihood::Certainly => !(self.is_whole() && has_test),
            HelperLikelihood::Probably => !self.is_whole(),
            _ => false,
        };
        // Any code at all may have called a check in a header.
        let is_in_header = self.is_bare_check && culprit.file.as_deref().is_some_and(is_header);
        !is_in_header && !is_anywhere && !is_blind && !is_helper
    }

    pub fn is_whole(&self) -> bool {
        let mut callers = self.named.iter().skip(1).map(|frame| name(frame));
        callers
            .find(|function| is_root(function))
            .is_some_and(is_entry)
    }

    /// Whether the culprit may be a helper whose caller is out of sight.
    pub fn is_cut(&self) -> bool {
        let is_on_top = self.helpers.is_empty() && self.unnamed.is_empty();
        match self
            .named
            .first()
            .map(|frame| judge(name(frame), self.operation))
        {
            _ if self.is_bare_check => true,
            // The one name at the bottom of a thread may be a dispatcher that no list knows.
            _ if self.named.len() == 1 && !self.unnamed.is_empty() => true,
            // With only a test below it, it may have been reached by a tail call from anywhere.
            Some(HelperLikelihood::Certainly) => true,
            Some(HelperLikelihood::Unlikely | HelperLikelihood::Perhaps) => {
                self.is_dispatched || self.lacks_caller && is_on_top
            }
            _ => false,
        }
    }

    /// The names, without repeats and without the test that called them.
    pub fn functions(&self) -> Vec<String> {
        let is_doubtful = |function: &&str| {
            matches!(
                judge(function, self.operation),
                HelperLikelihood::Perhaps | HelperLikelihood::Probably
            )
        };
        let helpers = self.helpers.iter().map(|frame| name(frame));
        // The way through an installed library is the same for all its users.
        let in_library = self.named.iter().position(|frame| !is_installed(frame));
        let callers = self.named.iter().skip(in_library.unwrap_or(0).max(1));
        let named = self.named.iter().take(1).chain(callers);
        let named = named.map(|frame| name(frame)).enumerate();
        let named = named.take_while(|&(depth, function)| depth == 0 || !is_root(function));
        let mut functions: Vec<String> = Vec::new();
        let mut doubtful: Vec<_> =
            (helpers.rev().take_while(is_doubtful).take(MAX_DOUBTFUL)).collect();
        doubtful.reverse();
        for function in doubtful
            .into_iter()
            .chain(named.map(|(_, function)| function))
        {
            if !functions
                .iter()
                .any(|known| is_same_function(known, function))
            {
                functions.push(function.to_owned());
            }
            if functions.len() == MAX_CALLS {
                break;
            }
        }
        functions
    }

    /// How many of `functions` it takes to be fairly sure of a function and a caller.
    pub fn telling(&self, functions: &[String], kind: Kind) -> usize {
        // Wrappers come in chains on the way to the allocator and to `abort`. If none was recognised,
        // the top function is probably one, unless its own class called it.
        let is_wrapped = matches!(self.operation, Operation::Memory | Operation::Dying);
        let is_called_at_home = matches!(functions, [top, caller, ..] if share_class(top, caller));
        let is_top_suspect = is_wrapped && self.helpers.is_empty() && !is_called_at_home;
        // A leak's stack shows where the memory was made, often far above who lost it.
        let extra = u8::from(is_wrapped) + u8::from(kind == Kind::Leak);
        let mut needed = TELLING_WEIGHT + extra;
        let is_enough = |(depth, function): (usize, &String)| {
            needed = needed.saturating_sub(match judge(function, self.operation) {
                HelperLikelihood::Probably | HelperLikelihood::Certainly => 0,
                HelperLikelihood::Perhaps => 1,
                _ if depth == 0 && is_top_suspect => 1,
                HelperLikelihood::Unlikely => 2,
                HelperLikelihood::No => 3,
            });
            needed == 0
        };
        functions
            .iter()
            .enumerate()
            .position(is_enough)
            .map_or(MAX_CALLS, |depth| depth + 1)
    }

    /// The functions that recur, or all if the stack is too short to show any.
    pub fn cycle(&self) -> Calls {
        let names = || self.named.iter().map(|frame| name(frame));
        let recurs = |function: &&str| names().filter(|other| other == function).count() > 2;
        let mut cycle: Vec<String> = names().filter(recurs).map(str::to_owned).collect();
        cycle.sort_unstable();
        cycle.dedup();
        cycle.truncate(MAX_CALLS);
        Calls {
            is_whole: !cycle.is_empty(),
            functions: if cycle.is_empty() {
                self.functions()
            } else {
                cycle
            },
            ..Calls::default()
        }
    }
}

pub fn operation_of(crash: &Crash) -> Operation {
    use Kind::*;
    match crash.kind {
        UndefinedBehavior if crash.subject.as_deref().is_some_and(is_null_pointer) => {
            Operation::Fault
        }
        DoubleFree | InvalidFree | HeapCorruption | Leak => Operation::Memory,
        Abort | Assertion | UncaughtException | Panic | OutOfMemory | IllegalInstruction => {
            Operation::Dying
        }
        Segfault | BusError => Operation::Fault,
        UseAfterFree | BufferOverflow | StackOverflow | Arithmetic => Operation::Access,
        DataRace | Uninitialized | UndefinedBehavior => Operation::Access,
        PureVirtual => Operation::Own,
    }
}

pub fn operation_at(role: StackRole) -> Operation {
    match role {
        StackRole::Freed | StackRole::Allocated => Operation::Memory,
        StackRole::OtherThread => Operation::Access,
        StackRole::Script => Operation::Own,
    }
}

pub fn is_header(file: &str) -> bool {
    let extension = file.rsplit('.').next().unwrap_or_default();
    ["h", "hh", "hpp", "hxx", "inl", "ipp"].contains(&extension)
}

fn is_installed(frame: &Frame) -> bool {
    let is_in_system_folder =
        |module: &str| module.starts_with("/usr/lib") || module.starts_with("/lib");
    frame.module.as_deref().is_some_and(is_in_system_folder)
}
