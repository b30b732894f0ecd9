//! Decides which frames of a stack are the project's own, and why the others are not.

use std::fmt;

use super::{Project, lists::FRAMES, symptoms::handler_depth};
use crate::{Frame, crash::file_name};

/// A stripped library shows its nearest exported symbol. So far away, that is another function.
const MAX_FUNCTION_BYTES: u64 = 0x1_0000;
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
    /// A helper that many bugs pass through. It passes the blame on, but still tells stacks apart.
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

/// One role for each frame. None is blamed yet.
pub fn assign(frames: &[Frame], is_from_handler: bool, project: Project) -> Vec<Role> {
    let handler = handler_depth(frames, is_from_handler);
    let harness = frames
        .iter()
        .skip(handler)
        .position(is_harness)
        .map_or(frames.len(), |depth| handler + depth);
    // Whatever `malloc` or `free` calls is the allocator's.
    let allocator = frames[..harness.min(TOP_FRAMES)]
        .iter()
        .rposition(|frame| FRAMES.allocator_entry.has(name(frame)) && !project.has(frame))
        .map_or(0, |depth| depth + 1);
    let role = |(depth, frame): (usize, &Frame)| match depth {
        _ if depth < handler => Role::Dropped(DropReason::Handler),
        _ if depth < allocator => Role::Dropped(DropReason::Allocator),
        _ if depth >= harness => Role::Dropped(DropReason::Harness),
        _ if is_past_the_end(frames, depth) => Role::Dropped(DropReason::Unnamed),
        _ if project.is_wrapper(frame) => Role::Dropped(DropReason::ListedWrapper),
        _ if project.has(frame) || is_private_function(frames, depth) => Role::Kept,
        _ => reason_to_drop(frame).map_or(Role::Kept, Role::Dropped),
    };
    frames.iter().enumerate().map(role).collect()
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

/// The frames inside an interpreter or a system's large library, if the stack starts there.
pub fn in_interpreter(frames: &[Frame], is_from_handler: bool) -> impl Iterator<Item = &Frame> {
    let is_passed = |frame: &&Frame| name(frame).is_empty() || FRAMES.runtime.has(name(frame));
    let is_inside = |frame: &&Frame| {
        let is_library =
            name(frame).contains("::") || FRAMES.interpreter_modules.has(module_name(frame));
        is_library && !is_harness(frame) || FRAMES.interpreter.has(name(frame))
    };
    let below_handler = frames.iter().skip(handler_depth(frames, is_from_handler));
    (below_handler.filter(move |frame| !is_passed(frame))).take_while(is_inside)
}

/// Whether a script's frame is in code that somebody wrote for it.
pub fn is_written_script(frame: &Frame) -> bool {
    match &frame.file {
        Some(file) => !file.starts_with("<frozen "),
        None => !FRAMES.runtime.has(name(frame)),
    }
}

/// Whether any frame names a function of the project's.
pub fn names_own_code(frames: &[Frame]) -> bool {
    let below_handler = frames.iter().skip(handler_depth(frames, false));
    below_handler
        .take_while(|frame| !is_harness(frame))
        .any(|frame| reason_to_drop(frame).is_none() && !FRAMES.handler_names.has(name(frame)))
}

/// Whether every program or every test has a function like this.
pub fn is_entry(function: &str) -> bool {
    FRAMES.entry.has(function)
}

/// Whether a frame is of a test or of `main`. They call anything, so being called by them says nothing.
pub fn is_test_code(frame: &Frame) -> bool {
    let is_test_file = |file: &str| {
        let mut parts = file.rsplit(['/', '\\']);
        let (name, folder) = (parts.next().unwrap_or_default(), parts.next());
        FRAMES.test_files.has(name) || matches!(folder, Some("test" | "tests"))
    };
    is_entry(name(frame)) || frame.file.as_deref().is_some_and(is_test_file)
}

/// Whether a function is named as tests often are. So are `test_bit` and `hit_test`.
pub fn has_test_name(frame: &Frame) -> bool {
    FRAMES.test_names.has(name(frame))
}

/// Whether a function is a well-known library's loop or pool, which runs tasks for anyone.
pub fn is_known_dispatcher(function: &str) -> bool {
    FRAMES.dispatcher.has(function)
}

pub fn is_harness(frame: &Frame) -> bool {
    FRAMES.harness.has(name(frame))
}

pub fn is_system_file(file: &str) -> bool {
    FRAMES.system_files.has(file) || FRAMES.system_files.has(file_name(file))
}

pub fn is_in_system_module(frame: &Frame) -> bool {
    let module = module_name(frame);
    FRAMES.system_modules.has(module) || FRAMES.interpreter_modules.has(module)
}

pub fn module_name(frame: &Frame) -> &str {
    frame.module.as_deref().map_or("", file_name)
}

pub fn name(frame: &Frame) -> &str {
    frame.function.as_deref().unwrap_or_default()
}
