//! Decides which frames of a stack are the project's own, and which of them is to blame.

use std::fmt;

use super::{
    constructors::count_constructors,
    helpers::{HelperLikelihood, Operation, is_allocator, is_dispatcher, judge, serves},
    lists::FRAMES,
    symptoms::handler_depth,
};
use crate::{Crash, Frame, Kind, Rules, crash::file_name};

/// A stripped library shows its nearest exported symbol. So far away, that is another function.
const MAX_FUNCTION_BYTES: u64 = 0x1_0000;
/// How many frames a project's own allocator may have.
const MAX_ALLOCATOR_FRAMES: usize = 4;
/// How deep in a stack the signs of a handler or of a kind are looked for.
pub const TOP_FRAMES: usize = 24;

/// A frame's part in a fingerprint.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The culprit.
    Blamed,
    /// The project's own code.
    Kept,
    /// Says nothing about which bug this is.
    Dropped(DropReason),
}

/// Why a frame was dropped. Displays as a few words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DropReason {
    /// On the way from the fault to its report.
    Handler,
    /// Inside the allocator.
    Allocator,
    /// In a system library, a standard library or an interpreter.
    Runtime,
    /// A helper that many bugs pass through, by its name.
    Wrapper,
    /// A helper by the repository's rules.
    ListedWrapper,
    /// The test runner, or what starts a program or a thread.
    Harness,
    /// Has no name that can be trusted.
    Unnamed,
}

impl fmt::Display for DropReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            DropReason::Handler => "crash handling",
            DropReason::Allocator => "allocator",
            DropReason::Runtime => "runtime",
            DropReason::Wrapper => "helper",
            DropReason::ListedWrapper => "listed wrapper",
            DropReason::Harness => "harness",
            DropReason::Unnamed => "no symbol",
        })
    }
}

/// One role for each frame. `operation` is what the top of the stack does if no allocator shows there.
pub fn assign(
    frames: &[Frame],
    is_from_handler: bool,
    operation: Operation,
    rules: &Rules,
) -> Vec<Role> {
    let handler = handler_depth(frames, is_from_handler);
    let harness = frames
        .iter()
        .skip(handler)
        .position(is_harness)
        .map_or(frames.len(), |depth| handler + depth);
    // Whatever `malloc` or `free` calls is the allocator's.
    let allocator = frames[..harness.min(TOP_FRAMES)]
        .iter()
        .rposition(|frame| FRAMES.allocator_entry.has(name(frame)))
        .map_or(0, |depth| depth + 1);
    let role = |(depth, frame): (usize, &Frame)| match depth {
        _ if depth < handler => Role::Dropped(DropReason::Handler),
        _ if depth < allocator => Role::Dropped(DropReason::Allocator),
        _ if depth >= harness => Role::Dropped(DropReason::Harness),
        _ if is_past_the_end(frames, depth) => Role::Dropped(DropReason::Unnamed),
        _ => match reason_to_drop(frame).filter(|_| !is_private_function(frames, depth)) {
            Some(reason) => Role::Dropped(reason),
            None if rules.is_wrapper(name(frame)) => Role::Dropped(DropReason::ListedWrapper),
            None => Role::Kept,
        },
    };
    let mut roles: Vec<Role> = frames.iter().enumerate().map(role).collect();
    blame(frames, &mut roles, operation);
    roles
}

/// Blames the first own frame that is no helper, or the last helper if there is nothing else.
fn blame(frames: &[Frame], roles: &mut [Role], operation: Operation) {
    let operation = operation_of(roles, operation);
    let own: Vec<usize> = (0..roles.len())
        .filter(|&depth| roles[depth] == Role::Kept)
        .collect();
    let functions: Vec<&str> = own.iter().map(|&depth| name(&frames[depth])).collect();
    let helpers = count_helpers(&functions, operation);
    // A helper that a test calls directly is what is being tested. One that only dies never is.
    let is_under_test = functions.get(helpers).is_none_or(|caller| is_root(caller));
    let blamed = if is_under_test && operation != Operation::Dying {
        helpers.saturating_sub(1)
    } else {
        helpers
    };
    for (rank, &depth) in own.iter().enumerate().take(blamed + 1) {
        roles[depth] = if rank == blamed {
            Role::Blamed
        } else {
            Role::Dropped(DropReason::Wrapper)
        };
    }
}

/// How many of these functions, from the top, only work for their callers.
fn count_helpers(functions: &[&str], operation: Operation) -> usize {
    let mut known = 0;
    if operation == Operation::Memory {
        let top = &functions[..functions.len().min(MAX_ALLOCATOR_FRAMES)];
        let allocator = top.iter().rposition(|function| is_allocator(function));
        known = allocator.map_or(0, |depth| depth + 1);
        known += count_constructors(&functions[known..]);
    }
    // A function that has others do its routine steps is more than one itself.
    let mut was_served = false;
    let is_helper = |&rank: &usize| {
        let caller = functions.get(rank + 1).filter(|caller| !is_root(caller));
        judge(functions[rank], operation) >= HelperLikelihood::Probably
            || caller.is_some_and(|caller| serves(functions[rank], caller, operation))
                && !std::mem::replace(&mut was_served, true)
    };
    known + (known..functions.len()).take_while(is_helper).count()
}

/// What the first own frame was doing.
pub fn operation_of(roles: &[Role], otherwise: Operation) -> Operation {
    let mut above = roles
        .iter()
        .take_while(|role| matches!(role, Role::Dropped(_)));
    let calls_allocator = above.any(|&role| role == Role::Dropped(DropReason::Allocator));
    if calls_allocator {
        Operation::Memory
    } else {
        otherwise
    }
}

/// A call that never returns may be a function's last instruction, and is shown as the next one's first.
fn is_past_the_end(frames: &[Frame], depth: usize) -> bool {
    let never_returns =
        |callee: &Frame| FRAMES.kinds.iter().any(|(_, list)| list.has(name(callee)));
    let frame = &frames[depth];
    frame.offset == Some(0) && frames[..depth].last().is_some_and(never_returns)
}

/// Some projects also start their static functions with two underscores.
fn is_private_function(frames: &[Frame], depth: usize) -> bool {
    let (frame, caller) = (&frames[depth], frames.get(depth + 1));
    name(frame).starts_with("__")
        && frame.file.is_some()
        && caller
            .is_some_and(|caller| caller.file == frame.file && reason_to_drop(caller).is_none())
}

fn reason_to_drop(frame: &Frame) -> Option<DropReason> {
    let function = name(frame);
    if FRAMES.allocator.has(function) {
        Some(DropReason::Allocator)
    } else if is_in_system_module(frame)
        || FRAMES.runtime.has(function) && !FRAMES.own.has(function)
        || FRAMES.interpreter.has(function)
        || frame.file.as_deref().is_some_and(|file| {
            // Rust's library also defines methods of `usize` and the like.
            (!function.contains("::") || file.ends_with(".rs")) && is_system_file(file)
        })
    {
        Some(DropReason::Runtime)
    } else if function.is_empty()
        || frame
            .offset
            .is_some_and(|offset| offset > MAX_FUNCTION_BYTES)
    {
        Some(DropReason::Unnamed)
    } else {
        None
    }
}

/// Where a crash is that lies wholly in an interpreter or in a system's large library.
pub fn interpreter_frame(crash: &Crash) -> Option<&Frame> {
    let below_handler = &crash.frames[handler_depth(&crash.frames, crash.from_handler)..];
    let is_passed = |frame: &&Frame| {
        frame.function.is_none() && is_in_system_module(frame)
            || FRAMES.runtime.has(name(frame))
            || judge(name(frame), Operation::Dying) == HelperLikelihood::Certainly
    };
    let top = below_handler.iter().find(|frame| !is_passed(frame))?;
    let is_library = name(top).contains("::") || FRAMES.interpreter_modules.has(module_name(top));
    let is_inside = is_library && !is_harness(top) || FRAMES.interpreter.has(name(top));
    (is_inside && crash.kind != Kind::OutOfMemory).then_some(top)
}

/// Whether any frame names a function of the project's.
pub fn names_own_code(frames: &[Frame]) -> bool {
    let below_handler = frames.iter().skip(handler_depth(frames, false));
    below_handler
        .take_while(|frame| !is_harness(frame))
        .any(|frame| reason_to_drop(frame).is_none())
}

/// Whether every program or every test has a function like this.
pub fn is_entry(function: &str) -> bool {
    FRAMES.entry.has(function)
}

/// Whether a function calls anything at all, so that being called by it says nothing.
pub fn is_root(function: &str) -> bool {
    is_entry(function) || is_dispatcher(function)
}

pub fn is_harness(frame: &Frame) -> bool {
    FRAMES.harness.has(name(frame))
}

pub fn is_system_file(file: &str) -> bool {
    FRAMES.system_files.has(file) || FRAMES.system_files.has(file_name(file))
}

fn is_in_system_module(frame: &Frame) -> bool {
    let module = module_name(frame);
    FRAMES.system_modules.has(module) || FRAMES.interpreter_modules.has(module)
}

pub fn module_name(frame: &Frame) -> &str {
    frame.module.as_deref().map_or("", file_name)
}

pub fn name(frame: &Frame) -> &str {
    frame.function.as_deref().unwrap_or_default()
}
