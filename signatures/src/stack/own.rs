//! The project's own frames in one stack, in order.

use super::{
    DropReason, Project, Role,
    lists::FRAMES,
    roles::{assign, has_test_name, is_entry, is_test_code, name},
};
use crate::{Crash, Frame, StackRole, crash::file_name};

/// How deep in a stack the place of its failed check is looked for.
const MAX_REPORTING_FRAMES: usize = 5;

/// A stack less all that is certainly not the project's.
#[derive(Debug, Default)]
pub struct OwnStack<'a> {
    /// Innermost first, each function once, down to the test.
    pub frames: Vec<&'a Frame>,
    /// The test or `main` that called them.
    pub test: Option<&'a Frame>,
    /// The last of the frames has no unknown caller.
    pub is_whole: bool,
    /// The program's frames without a name that lie above them.
    pub unnamed: Vec<&'a Frame>,
    /// The first of the frames called the allocator.
    pub calls_allocator: bool,
    /// The first of the frames called a function object, or jumped to nowhere.
    pub calls_blindly: bool,
}

impl<'a> OwnStack<'a> {
    /// The stack that crashed. It may start in a test's own code.
    pub fn crashed(crash: &'a Crash, project: Project) -> Self {
        let mut own = Self::new(&crash.frames, crash.may_show_handler(), project);
        if let Some(place) = &crash.place {
            own.start_at(place, crash, project);
        }
        // Without a line, anything may have been inlined into a test.
        let shows_place = |test: &mut &Frame| {
            test.file.is_some() && (own.unnamed.is_empty() || !is_entry(name(test)))
        };
        if own.frames.is_empty() {
            own.frames.extend(own.test.take_if(shows_place));
        }
        own
    }

    /// A further stack of a checker's report.
    pub fn other(crash: &'a Crash, role: StackRole, project: Project) -> Self {
        Self::new(crash.stack(role), false, project)
    }

    pub fn new(frames: &'a [Frame], is_from_handler: bool, project: Project) -> Self {
        let mut own = Self::default();
        let roles = assign(frames, is_from_handler, project);
        let test_depth = test_depth(frames, &roles);
        for (depth, (frame, role)) in frames.iter().zip(roles).enumerate() {
            let is_above = own.frames.is_empty();
            match role {
                Role::Dropped(DropReason::Harness) => return own.ended(),
                Role::Dropped(DropReason::Unnamed) if is_above => match frame.module {
                    Some(_) => own.unnamed.push(frame),
                    None => own.calls_blindly = true,
                },
                Role::Dropped(DropReason::Unnamed) => own.is_whole = false,
                Role::Dropped(DropReason::Allocator) => own.calls_allocator |= is_above,
                Role::Dropped(_) => {
                    own.calls_blindly |= is_above && FRAMES.indirect.has(name(frame))
                }
                _ if Some(depth) == test_depth => {
                    own.test = Some(frame);
                    return own.ended();
                }
                _ => own.push(frame),
            }
        }
        own.is_whole = false;
        own
    }

    fn push(&mut self, frame: &'a Frame) {
        self.is_whole = true;
        let recurs = self.frames.iter().any(|it| it.function == frame.function);
        // The way through an installed library is the same for all its users.
        let is_in_library =
            !self.frames.is_empty() && self.frames.iter().all(|it| is_installed(it));
        if !(recurs || is_in_library && is_installed(frame)) {
            self.frames.push(frame);
        }
    }

    fn ended(mut self) -> Self {
        self.is_whole |= self.frames.is_empty();
        self
    }

    /// What lies above the place that a failed check names only reports the failure.
    fn start_at(&mut self, place: &'a Frame, crash: &Crash, project: Project) {
        let file = |frame: &'a Frame| frame.file.as_deref().map(file_name);
        let is_there = |frame: &&'a Frame| {
            place.line.is_some() && frame.line == place.line && file(frame) == file(place)
                || frame.is_same_function(place)
        };
        let mut top = self.frames.iter().take(MAX_REPORTING_FRAMES);
        if let Some(depth) = top.position(is_there) {
            self.frames.drain(..depth);
            return;
        }
        // The function was inlined, or the stack is missing.
        let is_shown = crash.frames.iter().any(|it| it.is_same_function(place));
        let is_own = assign(std::slice::from_ref(place), false, project) == [Role::Kept];
        if is_own && !is_shown && (crash.subject.is_none() || !self.frames.is_empty()) {
            self.frames.insert(0, place);
            self.unnamed.clear();
            self.calls_blindly = false;
        }
    }
}

/// Where the tests' own code begins.
fn test_depth(frames: &[Frame], roles: &[Role]) -> Option<usize> {
    let own = (0..frames.len()).filter(|&depth| roles[depth] == Role::Kept);
    let certain = own.clone().find(|&depth| is_test_code(&frames[depth]));
    let above = own
        .rev()
        .filter(|&depth| certain.is_none_or(|it| depth < it));
    // A source file would have shown that it is a test's.
    let is_named_so =
        |&depth: &usize| frames[depth].file.is_none() && has_test_name(&frames[depth]);
    above.take_while(is_named_so).last().or(certain)
}

fn is_installed(frame: &Frame) -> bool {
    let is_in_system_folder =
        |module: &str| module.starts_with("/usr/lib") || module.starts_with("/lib");
    frame.module.as_deref().is_some_and(is_in_system_folder)
}
