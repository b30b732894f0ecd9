//! Collects the stacks of one report, and picks the one that crashed.

use crate::{
    Frame, Stack, StackRole,
    formats::Section,
    frames::Call,
    limits::{MAX_FRAMES, MAX_OTHER_FRAMES},
    stack::{handler_depth, is_trampoline, is_waiting, names_own_code, shows_death},
};

/// A report shows the crashing thread more than once, but not often.
const MAX_CANDIDATES: usize = 4;

#[derive(Clone, Debug, Default)]
pub struct Stacks {
    /// Each stack that claims to be the crashing thread's.
    candidates: Vec<CandidateStack>,
    others: Vec<Stack>,
    /// Where the next frame goes.
    section: Section,
    /// Whether the section has had a frame.
    has_begun: bool,
    last_index: Option<u32>,
    program_counter: Option<Frame>,
    pub were_cut: bool,
}

#[derive(Clone, Debug, Default)]
struct CandidateStack {
    frames: Vec<Frame>,
    is_from_handler: bool,
    /// Only a signal handler in it suggests that, and not every signal is a crash.
    is_interrupted: bool,
}

/// The stacks of a finished report.
pub struct ChosenStacks {
    pub frames: Vec<Frame>,
    pub is_from_handler: bool,
    pub others: Vec<Stack>,
}

impl Stacks {
    /// The frames of the longest stack so far.
    pub fn depth(&self) -> usize {
        let candidates = self
            .candidates
            .iter()
            .map(|candidate| candidate.frames.len());
        candidates
            .chain(self.others.iter().map(|stack| stack.frames.len()))
            .max()
            .unwrap_or(0)
    }

    /// Whether a heading has announced the crashing thread's stack, and no frame has come yet.
    pub fn is_awaited(&self) -> bool {
        self.section == Section::Crashing && !self.has_begun
    }

    /// Whether a frame with this number would start a stack or go on with one.
    pub fn is_in_sequence(&self, index: u32) -> bool {
        index <= 1
            || self
                .last_index
                .is_none_or(|last| (last..=last.saturating_add(2)).contains(&index))
    }

    pub fn begin(&mut self, section: Section) {
        self.section = match section {
            Section::First if self.candidates.is_empty() => Section::Crashing,
            Section::First | Section::Numbered => Section::Ignored,
            Section::Other(role) if self.other(role).is_some() => Section::Ignored,
            // The plain heading that follows "most recent call last" changes nothing.
            Section::Crashing if self.section == Section::Reversed && !self.has_begun => {
                Section::Reversed
            }
            section => section,
        };
        self.has_begun = false;
        self.last_index = None;
    }

    pub fn push(&mut self, Call { index, frame }: Call, is_from_handler: bool) {
        let starts_again = index.is_some_and(|index| match self.last_index {
            _ if self.section == Section::Reversed => false,
            Some(last) => index < last || index == 0,
            None => index == 0,
        });
        if starts_again && self.has_begun {
            self.begin(self.section);
        }
        // Whatever its heading said, this thread may be dying.
        let is_ignored = self.section == Section::Ignored;
        let is_interrupted = is_ignored && is_trampoline(&frame);
        if is_interrupted || is_ignored && shows_death(std::slice::from_ref(&frame)) {
            self.begin(Section::Crashing);
        }
        self.last_index = index.or(self.last_index);
        let is_first = !std::mem::replace(&mut self.has_begun, true);
        match self.section {
            Section::Other(role) => self.push_other(role, frame),
            Section::Crashing | Section::Reversed if !is_first => self.push_crashing(frame),
            Section::Crashing | Section::Reversed if self.candidates.len() < MAX_CANDIDATES => {
                self.candidates.push(CandidateStack {
                    frames: vec![frame],
                    is_from_handler,
                    is_interrupted,
                });
            }
            _ => self.section = Section::Ignored,
        }
    }

    pub fn push_script(&mut self, frame: Frame) {
        if self.section != Section::Ignored {
            self.push_other(StackRole::Script, frame);
        }
    }

    pub fn script(&self) -> &[Frame] {
        let stack = self.others.iter().find(|it| it.role == StackRole::Script);
        stack.map_or(&[], |it| &it.frames)
    }

    pub fn set_program_counter(&mut self, frame: Frame) {
        self.program_counter = frame.function.is_some().then_some(frame);
    }

    /// The frame that was pushed last, which the next line may complete.
    pub fn last_frame(&mut self) -> Option<&mut Frame> {
        match self.section {
            _ if !self.has_begun => None,
            Section::Crashing => self.candidates.last_mut()?.frames.last_mut(),
            Section::Reversed => self.candidates.last_mut()?.frames.first_mut(),
            Section::Other(role) => self.other(role)?.frames.last_mut(),
            _ => None,
        }
    }

    /// With no announcement to go by, the stack that shows a death is preferred.
    pub fn choose(mut self, is_announced: bool) -> ChosenStacks {
        let is_suspect = |it: &CandidateStack| !it.is_interrupted && !is_waiting(&it.frames);
        if is_announced && self.candidates.iter().any(is_suspect) {
            self.candidates.retain(|it| !it.is_interrupted);
        }
        // A debugger shows the top frame alone before the whole stack.
        let worth = |CandidateStack { frames, .. }: &CandidateStack| {
            let is_proof = !is_announced && shows_death(frames);
            (
                is_proof,
                names_own_code(frames),
                !is_waiting(frames),
                frames.len().min(4),
            )
        };
        self.candidates.reverse();
        let CandidateStack {
            mut frames,
            is_from_handler,
            ..
        } = self
            .candidates
            .into_iter()
            .max_by_key(worth)
            .unwrap_or_default();
        if let Some(top) = self.program_counter
            && frames.iter().all(|frame| frame.function != top.function)
        {
            frames.insert(handler_depth(&frames, is_from_handler), top);
            frames.truncate(MAX_FRAMES);
        }
        ChosenStacks {
            frames,
            is_from_handler,
            others: self.others,
        }
    }

    fn push_crashing(&mut self, frame: Frame) {
        let Some(CandidateStack { frames, .. }) = self.candidates.last_mut() else {
            return;
        };
        let position = if self.section == Section::Reversed {
            0
        } else {
            frames.len()
        };
        frames.insert(position, frame);
        self.were_cut |= frames.len() > MAX_FRAMES;
        frames.truncate(MAX_FRAMES);
    }

    fn push_other(&mut self, role: StackRole, frame: Frame) {
        match self.other(role) {
            Some(stack) if stack.frames.len() < MAX_OTHER_FRAMES => stack.frames.push(frame),
            Some(_) => {}
            None => self.others.push(Stack {
                role,
                frames: vec![frame],
            }),
        }
    }

    fn other(&mut self, role: StackRole) -> Option<&mut Stack> {
        self.others.iter_mut().find(|stack| stack.role == role)
    }
}
