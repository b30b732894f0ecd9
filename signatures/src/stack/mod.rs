//! What a stack shows for certain: which frames are the project's own, and how the program died.
//!
//! A name counts here if it is a library's, or if its place in the stack bears it out. Guesses from
//! English words alone are in [`blame`](crate::blame).

mod lists;
mod own;
mod roles;
mod symptoms;

use std::collections::BTreeSet;

pub use self::{
    own::OwnStack,
    roles::{
        DropReason, Role, assign, in_interpreter, is_entry, is_in_system_module,
        is_known_dispatcher, is_system_file, is_test_code, is_written_script, name, names_own_code,
    },
    symptoms::{handler_depth, is_trampoline, is_waiting, kind_shown_by, shows_death, shows_fault},
};
use crate::{Finding, Frame, Rules};

/// What a repository says about its own frames.
#[derive(Clone, Copy, Debug)]
pub struct Project<'a> {
    rules: &'a Rules,
    /// Empty if there is no list of files.
    own_files: &'a BTreeSet<String>,
}

impl<'a> Project<'a> {
    pub fn new(rules: &'a Rules) -> Self {
        static NONE: BTreeSet<String> = BTreeSet::new();
        Self {
            rules,
            own_files: &NONE,
        }
    }

    pub fn of(finding: &'a Finding, rules: &'a Rules) -> Self {
        Self {
            rules,
            own_files: &finding.own_files,
        }
    }

    /// Whether the frame is a named function in one of the repository's files.
    pub fn has(self, frame: &Frame) -> bool {
        let file = frame.file.as_ref().filter(|_| frame.function.is_some());
        file.is_some_and(|file| self.own_files.contains(file))
    }

    /// Whether the frame is known to be in another file: a dependency's, or a generated one.
    pub fn lacks(self, frame: &Frame) -> bool {
        !self.own_files.is_empty() && frame.file.is_some() && !self.has(frame)
    }

    fn is_wrapper(self, frame: &Frame) -> bool {
        (frame.function.as_deref()).is_some_and(|function| self.rules.is_wrapper(function))
    }
}
