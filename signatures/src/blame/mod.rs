//! Guesses from English words which functions are mere helpers.
//!
//! A guess chooses the culprit, and so the title, and may weaken a match. It takes no frame out of
//! a fingerprint, so it never makes one.

mod checks;
mod constructors;
mod helpers;
mod names;
mod words;

pub use self::{
    checks::{is_common_condition, is_common_file},
    helpers::{Operation, is_dispatcher},
};
use self::{
    constructors::count_constructors,
    helpers::{HelperLikelihood, is_allocator, is_reporting, judge, serves},
};
use crate::{
    Crash, Frame, Kind, StackRole,
    stack::{self, OwnStack, Project, name},
};

/// How many frames a project's own allocator, or its way to `abort`, may have.
const MAX_WRAPPER_FRAMES: usize = 4;

/// How many frames, from the top, only work for their callers. The next one is to blame.
/// `operation` is what the top one does unless it calls the allocator.
pub fn count_helpers(own: &OwnStack, operation: Operation, project: Project) -> usize {
    let operation = match own.calls_allocator {
        true => Operation::Memory,
        false => operation,
    };
    let functions: Vec<&str> = own.frames.iter().map(|frame| name(frame)).collect();
    let foreign = own.frames.iter().position(|frame| !project.lacks(frame));
    let mut count = foreign.unwrap_or(0);
    // Whatever an allocator or a function that reports a failure calls is part of it.
    let wraps = |function: &&str| match operation {
        Operation::Memory => is_allocator(function),
        Operation::Dying => is_reporting(function),
        _ => false,
    };
    let wrapper = functions.iter().take(MAX_WRAPPER_FRAMES).rposition(wraps);
    count = count.max(wrapper.map_or(0, |depth| depth + 1));
    if operation == Operation::Memory {
        count += count_constructors(&functions[count..]);
    }
    // A function that has others do its routine steps is more than one itself.
    let mut was_served = false;
    let is_helper = |&depth: &usize| {
        let caller = functions.get(depth + 1).filter(|it| !is_dispatcher(it));
        judge(functions[depth], operation) >= HelperLikelihood::Probably
            || caller.is_some_and(|caller| serves(functions[depth], caller, operation))
                && !std::mem::replace(&mut was_served, true)
    };
    count += (count..functions.len()).take_while(is_helper).count();

    // A helper that a test or a task calls directly is what is being tested.
    let has_caller = functions.get(count).is_some_and(|it| !is_dispatcher(it));
    let may_be_tested = |last: &&str| {
        operation != Operation::Dying && judge(last, operation) < HelperLikelihood::Certainly
    };
    count - usize::from(!has_caller && functions[..count].last().is_some_and(may_be_tested))
}

/// Whether a function with a failed check in it sounds like one that many bugs pass through.
pub fn checks_for_others(function: &str) -> bool {
    let operations = [Operation::Dying, Operation::Fault];
    (operations.iter()).any(|&it| judge(function, it) >= HelperLikelihood::Probably)
}

/// Whether a function's name says only what any container does.
pub fn is_general(function: &str) -> bool {
    judge(function, Operation::Access) > HelperLikelihood::No
}

/// Whom to name where the project has no frame: the running script, or else its interpreter.
pub fn outside_project(crash: &Crash) -> Option<&Frame> {
    let script = crash.stack(StackRole::Script).iter();
    let interpreter = stack::in_interpreter(&crash.frames, crash.may_show_handler())
        .filter(|frame| judge(name(frame), Operation::Dying) < HelperLikelihood::Certainly)
        .filter(|_| crash.kind != Kind::OutOfMemory);
    (script.filter(|frame| stack::is_written_script(frame)))
        .chain(interpreter)
        .next()
}

impl Operation {
    /// What the top of the stack that crashed was doing.
    pub fn of(crash: &Crash) -> Self {
        use Kind::*;
        match crash.kind {
            _ if crash.is_null_pointer() => Self::Fault,
            DoubleFree | InvalidFree | HeapCorruption | Leak => Self::Memory,
            Abort | Assertion | UncaughtException | Panic | OutOfMemory | IllegalInstruction => {
                Self::Dying
            }
            Segfault | BusError => Self::Fault,
            UseAfterFree | BufferOverflow | StackOverflow | Arithmetic => Self::Access,
            DataRace | Uninitialized | UndefinedBehavior => Self::Access,
            PureVirtual => Self::Own,
        }
    }

    /// What the top of a further stack was doing.
    pub fn at(role: StackRole) -> Self {
        match role {
            StackRole::Freed | StackRole::Allocated => Self::Memory,
            StackRole::OtherThread => Self::Access,
            StackRole::Script => Self::Own,
        }
    }
}
