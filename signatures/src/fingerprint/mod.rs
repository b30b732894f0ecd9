//! A crash without what varies between runs and builds.

mod basis;
mod constructors;
mod helpers;
mod identity;
mod lists;
mod names;
mod normalize;
mod own;
mod roles;
mod symptoms;

use serde::{Deserialize, Serialize};

use self::own::OwnFrames;
pub use self::roles::{DropReason, Role};
pub(crate) use self::{
    basis::{Basis, Calls, Step, is_same_function},
    identity::MAX_INLINED,
    normalize::{is_common_condition, is_null_pointer},
    roles::{is_entry, names_own_code},
    symptoms::{handler_depth, is_trampoline, is_waiting, kind_shown_by, shows_death, shows_fault},
};
use crate::{Crash, Frame, Kind, Rules, Stack, StackRole, crash::file_name, test_names};

/// The version of the built-in rules. When it rises, fingerprint the stored crashes again.
pub const RULES_VERSION: u32 = 1;

/// What a fingerprint rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Evidence {
    /// The project's own frames, or the place that a failed assertion names.
    Stack,
    /// The kind of abort and the running test.
    Test,
    /// Only the message, and the program if the log names it. Identifies no bug.
    Message,
}

impl Evidence {
    /// The name in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Evidence::Stack => "stack",
            Evidence::Test => "test",
            Evidence::Message => "message",
        }
    }
}

/// A crash without addresses, process ids, folders, line numbers and compilers' spellings.
///
/// One bug has several fingerprints: one for each test, tool and path that it was seen by.
/// [`find_match`](crate::find_match) tells which belong together.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint {
    version: u32,
    kind: Kind,
    pub(crate) basis: Basis,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    culprit: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    test: Option<String>,
    /// The crate, package or suite of the test.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) scope: Option<String>,
    /// The name of the culprit's source file, or of the one that a failed check names.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) file: Option<String>,
    /// Kept only where nothing else tells two places in a file apart.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) line: Option<u32>,
    /// The failed condition, the exception's type, or the kind of undefined behaviour.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) subject: Option<String>,
    /// The exception's text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) reason: Option<String>,
}

impl Fingerprint {
    /// Fingerprints a crash by the built-in rules and the repository's own.
    pub fn of(crash: &Crash, rules: &Rules) -> Self {
        let own = OwnFrames::of(crash, rules);
        let basis = Basis::of(crash, &own, rules);
        let blamed = own.named.first().copied();
        let is_written = |frame: &&Frame| match &frame.file {
            Some(file) => !file.starts_with("<frozen "),
            None => !lists::FRAMES.runtime.has(roles::name(frame)),
        };
        let culprit = match &basis {
            Basis::Calls(cycle) if crash.kind == Kind::StackOverflow => {
                cycle.functions.first().cloned()
            }
            _ => blamed
                .or_else(|| crash.stack(StackRole::Script).iter().find(is_written))
                .or_else(|| roles::interpreter_frame(crash))
                .and_then(|frame| frame.function.clone()),
        };
        let place = blamed
            .filter(|_| crash.kind != Kind::StackOverflow && basis != Basis::Place)
            .or(crash.place.as_ref());
        let needs_line = basis == Basis::Place;
        Self {
            version: RULES_VERSION,
            kind: crash.kind,
            culprit,
            test: crash.test.clone(),
            scope: test_names::scope(crash),
            file: place
                .and_then(|place| place.file.as_deref())
                .map(|file| file_name(file).to_owned()),
            line: place.and_then(|place| place.line).filter(|_| needs_line),
            subject: normalize::subject(crash),
            reason: crash.reason.as_deref().map(normalize::stable),
            basis,
        }
    }

    /// The [`RULES_VERSION`] that made it.
    pub fn version(&self) -> u32 {
        self.version
    }

    /// What went wrong.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// What it rests on.
    pub fn evidence(&self) -> Evidence {
        match self.basis {
            Basis::Calls(_) | Basis::Place | Basis::Offsets(_) | Basis::Script(_) => {
                Evidence::Stack
            }
            Basis::Test => Evidence::Test,
            Basis::Message { .. } => Evidence::Message,
        }
    }

    /// The innermost named function of the project's own that is no mere helper. Without native
    /// frames, that of the running script, or else of its interpreter.
    pub fn culprit(&self) -> Option<&str> {
        self.culprit.as_deref()
    }

    /// The test that was running.
    pub fn test(&self) -> Option<&str> {
        self.test.as_deref()
    }

    /// A title for an issue, such as "Double free in `shop::Cart::Clear` (CartTest.Empties)".
    /// The names in it come from a log, and are not escaped.
    pub fn title(&self) -> String {
        let kind = self.kind.name();
        // The stack of a corrupted heap shows the victim.
        let within = if self.kind == Kind::HeapCorruption {
            "detected in"
        } else {
            "in"
        };
        let unnamed = match &self.basis {
            Basis::Offsets(steps) => steps.first().map(|step| step.module.as_str()),
            Basis::Message { program, .. } => program.as_deref(),
            _ => None,
        };
        let file = self.file.as_deref().filter(|_| self.basis == Basis::Place);
        match (self.culprit().or(file).or(unnamed), self.test()) {
            (Some(place), Some(test)) => format!("{kind} {within} `{place}` ({test})"),
            (Some(place), None) => format!("{kind} {within} `{place}`"),
            (None, Some(test)) => format!("{kind} {within} {test}"),
            (None, None) => kind.to_owned(),
        }
    }
}

/// What the rules made of one frame.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FrameNote {
    /// The frame.
    pub frame: Frame,
    /// Its part in the fingerprint.
    pub role: Role,
}

impl Stack {
    /// One note for each frame. The blamed one is where the memory was freed, and so on.
    pub fn explain(&self, rules: &Rules) -> Vec<FrameNote> {
        let roles = roles::assign(&self.frames, false, own::operation_at(self.role), rules);
        let with_roles = self.frames.iter().cloned().zip(roles);
        with_roles
            .map(|(frame, role)| FrameNote { frame, role })
            .collect()
    }
}

/// One note for each frame of the crash's main stack.
pub fn explain(crash: &Crash, rules: &Rules) -> Vec<FrameNote> {
    let roles = roles::assign(
        &crash.frames,
        crash.from_handler,
        own::operation_of(crash),
        rules,
    );
    let notes = crash
        .frames
        .iter()
        .cloned()
        .zip(roles)
        .map(|(frame, role)| FrameNote { frame, role });
    let mut notes: Vec<FrameNote> = notes.collect();
    // A failed check or a cycle may move the blame away from the first own frame.
    let culprit = Fingerprint::of(crash, rules).culprit;
    let mut own: Vec<_> = notes
        .iter_mut()
        .filter(|note| !matches!(note.role, Role::Dropped(_)))
        .collect();
    let blamed = own.iter().position(|note| note.frame.function == culprit);
    for (rank, note) in own.iter_mut().enumerate() {
        note.role = match blamed {
            Some(blamed) if rank == blamed => Role::Blamed,
            Some(blamed) if rank < blamed && crash.kind != Kind::StackOverflow => {
                Role::Dropped(DropReason::Wrapper)
            }
            _ => Role::Kept,
        };
    }
    notes
}

#[cfg(test)]
mod tests;
