//! What the rules made of each frame, for people to read.

use crate::{
    Crash, DropReason, Finding, Fingerprint, Frame, Kind, Role, Rules, Stack,
    blame::{self, Operation},
    stack::{self, OwnStack, Project, name},
};

/// What the rules made of one frame.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FrameNote {
    /// The frame.
    pub frame: Frame,
    /// Its part in the fingerprint.
    pub role: Role,
}

/// One note for each frame of the crash's main stack.
pub fn explain(crash: &Crash, rules: &Rules) -> Vec<FrameNote> {
    let culprit = Fingerprint::of(crash, rules).culprit;
    explain_crash(crash, culprit.as_deref(), Project::new(rules))
}

impl Finding {
    /// One note for each frame of the main stack. The blame goes where its fingerprint puts it.
    pub fn explain(&self, fingerprint: &Fingerprint, rules: &Rules) -> Vec<FrameNote> {
        explain_crash(&self.crash, fingerprint.culprit(), Project::of(self, rules))
    }
}

impl Stack {
    /// One note for each frame. The blamed one is where the memory was freed, and so on.
    pub fn explain(&self, rules: &Rules) -> Vec<FrameNote> {
        let project = Project::new(rules);
        let own = OwnStack::new(&self.frames, false, project);
        let helpers = blame::count_helpers(&own, Operation::at(self.role), project);
        let blamed = own.frames.get(helpers).copied().or(own.test);
        let roles = stack::assign(&self.frames, false, project);
        notes(&self.frames, roles, blamed.map(name), HELPER)
    }
}

const HELPER: Role = Role::Dropped(DropReason::Wrapper);

fn explain_crash(crash: &Crash, culprit: Option<&str>, project: Project) -> Vec<FrameNote> {
    let roles = stack::assign(&crash.frames, crash.may_show_handler(), project);
    // In a cycle, no function is above another.
    let above = match crash.kind {
        Kind::StackOverflow => Role::Kept,
        _ => HELPER,
    };
    notes(&crash.frames, roles, culprit, above)
}

/// Blames the first own frame with the culprit's name. The own ones over it get the role `above`.
fn notes(frames: &[Frame], roles: Vec<Role>, culprit: Option<&str>, above: Role) -> Vec<FrameNote> {
    let with_roles = frames.iter().cloned().zip(roles);
    let mut notes: Vec<_> = (with_roles.map(|(frame, role)| FrameNote { frame, role })).collect();
    let mut own: Vec<_> = (notes.iter_mut().filter(|note| note.role == Role::Kept)).collect();
    if let Some(blamed) = own.iter().position(|it| Some(name(&it.frame)) == culprit) {
        own[..blamed].iter_mut().for_each(|note| note.role = above);
        own[blamed].role = Role::Blamed;
    }
    notes
}
