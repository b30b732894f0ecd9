//! What a stack shows by itself: where a signal came in, and whether and how the program died.

use super::{
    lists::FRAMES,
    roles::{TOP_FRAMES, is_harness, module_name, name, names_own_code},
};
use crate::{Frame, Kind};

/// How many frames a handler may have above the signal's trampoline.
const MAX_HANDLER_FRAMES: usize = 6;
/// A trampoline is entered at its start, which is aligned. Few return addresses are.
const FUNCTION_ALIGNMENT: u64 = 16;
/// So many frames of the same few functions are a stack overflow.
const RECURSION_FRAMES: usize = 20;

/// How many frames at the top lead from the fault to its report.
pub fn handler_depth(frames: &[Frame], is_from_handler: bool) -> usize {
    let top = frames
        .iter()
        .take(TOP_FRAMES)
        .take_while(|frame| !is_harness(frame))
        .count();
    let lacks_trampoline = named_trampoline(frames).is_none();
    // The system calls a handler, from a frame that often has no name.
    let may_be_called = |depth: usize| {
        is_from_handler || frames.get(depth + 1).is_some_and(|it| name(it).is_empty())
    };
    let named = (0..top).rfind(|&depth| {
        let function = name(&frames[depth]);
        is_trampoline(&frames[depth])
            || FRAMES.handler.has(function)
            || lacks_trampoline && may_be_called(depth) && FRAMES.handler_names.has(function)
    });
    let trampoline = unnamed_trampoline(frames).filter(|_| is_from_handler);
    named.max(trampoline).map_or(0, |depth| depth + 1)
}

/// Whether a stack shows a program on its way to `abort`. One that throws may be caught.
pub fn shows_death(frames: &[Frame]) -> bool {
    let mut top = frames.iter().take(TOP_FRAMES);
    top.any(|frame| FRAMES.fatal.has(name(frame)))
}

/// Whether a stack shows that a signal interrupted it at work, as a fault does.
pub fn shows_fault(frames: &[Frame]) -> bool {
    let is_aligned = |&depth: &usize| {
        let offset = frames[depth].offset;
        depth > 0 && offset.is_some_and(|offset| offset % FUNCTION_ALIGNMENT == 0)
    };
    let trampoline = named_trampoline(frames).or(unnamed_trampoline(frames).filter(is_aligned));
    trampoline.is_some_and(|depth| {
        let below = &frames[depth + 1..];
        let in_libc = below.iter().take_while(|frame| is_in_libc(frame)).count();
        // Without a name, libc's frames may be a wait's too.
        let is_unknown = in_libc > 0 && below[..in_libc].iter().all(|frame| name(frame).is_empty());
        // A handler that waits has parked its thread, unless it waits for a debugger to end.
        let is_parked = |top: &&Frame| !FRAMES.waits_for_child.has(name(top));
        let mut top = below
            .iter()
            .take(in_libc.max(1))
            .chain(frames.first().filter(is_parked));
        !is_unknown && !top.any(|frame| FRAMES.waits.has(name(frame)))
    })
}

/// Whether a thread is in a system call that never faults, and no handler or `abort` led there.
pub fn is_waiting(frames: &[Frame]) -> bool {
    let is_wait = |top: &Frame| FRAMES.waits.has(name(top)) && !names_own_code(&frames[..1]);
    let is_handler = |frame: &Frame| FRAMES.handler_names.has(name(frame));
    frames.first().is_some_and(is_wait)
        && handler_depth(frames, false) == 0
        && !frames.iter().take(TOP_FRAMES).any(is_handler)
}

pub fn is_trampoline(frame: &Frame) -> bool {
    FRAMES.trampoline.has(name(frame))
}

fn named_trampoline(frames: &[Frame]) -> Option<usize> {
    frames.iter().take(TOP_FRAMES).rposition(is_trampoline)
}

/// `backtrace_symbols` shows the signal's trampoline as the first frame in libc, without a name.
fn unnamed_trampoline(frames: &[Frame]) -> Option<usize> {
    let depth = frames
        .iter()
        .take(MAX_HANDLER_FRAMES)
        .position(is_in_libc)?;
    let below = &frames[depth + 1..];
    // A thread's first frames look the same, but have nothing of the program below them.
    let is_bottom = (depth > 1 || !below.is_empty())
        && below
            .iter()
            .take_while(|frame| !is_harness(frame))
            .all(is_in_libc);
    (frames[depth].function.is_none() && !is_bottom).then_some(depth)
}

fn is_in_libc(frame: &Frame) -> bool {
    ["libc.", "libc-", "libpthread", "linux-vdso"]
        .iter()
        .any(|libc| module_name(frame).starts_with(libc))
}

/// The kind of crash that a stack shows by itself.
pub fn kind_shown_by(frames: &[Frame]) -> Option<Kind> {
    // What a handler does in turn, such as calling `abort`, is not the crash.
    let frames = &frames[named_trampoline(frames).unwrap_or(0)..];
    let top = || frames.iter().take(TOP_FRAMES).map(name);
    let listed = FRAMES
        .kinds
        .iter()
        .find(|(_, list)| top().any(|function| list.has(function)));
    listed
        .map(|&(kind, _)| kind)
        .or_else(|| recurses_to_the_end(frames).then_some(Kind::StackOverflow))
}

fn recurses_to_the_end(frames: &[Frame]) -> bool {
    let Some(end) = frames.last_chunk::<RECURSION_FRAMES>() else {
        return false;
    };
    let repeats = |frame: &Frame| {
        end.iter()
            .filter(|other| other.function == frame.function)
            .count()
            >= 3
    };
    end.iter()
        .all(|frame| frame.function.is_some() && repeats(frame))
}
