//! A stack, with what the rules made of each frame.

use alibi_signatures::{DropReason, Frame, FrameNote, Role, Rules, StackRole};
use askama::Template;

use super::counted;
use crate::server::web::read::Variant;

/// A longer run of dropped frames is folded away.
const MOST_DROPPED_SHOWN: usize = 2;
const USUALLY_COMPARED: usize = 8;

#[derive(Template)]
#[template(path = "parts/stack.html")]
pub struct StackView {
    lines: Vec<Line>,
    /// How many outer frames are cut off.
    left_out: usize,
}

struct Line {
    depth: usize,
    function: String,
    place: String,
    role: Role,
    /// Whether the stack that it is compared with lacks it.
    differs: bool,
    /// Whether that stack has its function at another line or in another file.
    has_moved: bool,
}

impl StackView {
    pub fn of(variant: &Variant, rules: &Rules) -> Self {
        Self::explained(variant.finding.explain(&variant.fingerprint(rules), rules))
    }

    fn explained(notes: Vec<FrameNote>) -> Self {
        let notes = notes.iter().enumerate();
        let lines = notes.map(|(depth, note)| Line::new(depth, &note.frame, note.role));
        Self {
            lines: lines.collect(),
            left_out: 0,
        }
    }

    pub fn plain(frames: &[Frame]) -> Self {
        let frames = frames.iter().enumerate();
        let lines = frames.map(|(depth, frame)| Line::new(depth, frame, Role::Kept));
        Self {
            lines: lines.collect(),
            left_out: 0,
        }
    }

    /// The project's own frames in the stack with that role, or else in the one that crashed.
    pub(super) fn own(variant: &Variant, role: Option<StackRole>, rules: &Rules) -> Self {
        let mut view = match role {
            None => Self::of(variant, rules),
            Some(role) => {
                let mut stacks = variant.finding.crash.other_stacks.iter();
                let stack = stacks.find(|it| it.role == role);
                Self::explained(stack.map(|it| it.explain(rules)).unwrap_or_default())
            }
        };
        // A stack that is all in libraries is better than none.
        if view.lines.iter().any(Line::is_own) {
            view.lines.retain(Line::is_own);
        }
        view
    }

    /// Marks what tells two stacks apart, and cuts both short below the first such frame.
    pub(super) fn compare(one: &mut Self, other: &mut Self) {
        one.mark_against(&other.lines);
        other.mark_against(&one.lines);
        if !one.lines.iter().chain(&other.lines).any(|it| it.differs) {
            // The same functions, perhaps in another order.
            for (ours, theirs) in one.lines.iter_mut().zip(&mut other.lines) {
                ours.differs = ours.function != theirs.function;
                theirs.differs = ours.differs;
            }
        }
        let first_difference = |it: &Self| it.lines.iter().position(Line::is_marked);
        let deepest = first_difference(one).max(first_difference(other));
        let shown = deepest.map_or(0, |it| it + 2).max(USUALLY_COMPARED);
        for view in [one, other] {
            view.left_out = view.lines.len().saturating_sub(shown);
            view.lines.truncate(shown);
        }
    }

    fn mark_against(&mut self, theirs: &[Line]) {
        for line in &mut self.lines {
            let namesakes = || theirs.iter().filter(|it| it.function == line.function);
            let is_there = namesakes().next().is_some();
            let is_in_place = namesakes().any(|it| it.file_and_line() == line.file_and_line());
            (line.differs, line.has_moved) = (!is_there, is_there && !is_in_place);
        }
    }

    pub(super) fn has_marks(&self) -> bool {
        self.lines.iter().any(Line::is_marked)
    }

    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    fn runs(&self) -> impl Iterator<Item = &[Line]> {
        self.lines
            .chunk_by(|one, next| one.is_dropped() && next.is_dropped())
    }

    fn is_folded(&self, run: &[Line]) -> bool {
        run.len() > MOST_DROPPED_SHOWN
            && run.len() < self.lines.len()
            && !run.iter().any(Line::is_marked)
    }
}

impl Line {
    fn new(depth: usize, frame: &Frame, role: Role) -> Self {
        let place = match (&frame.file, frame.line) {
            (Some(file), Some(line)) => format!("{file}:{line}"),
            (Some(file), None) => file.clone(),
            (None, _) => frame.module.clone().unwrap_or_default(),
        };
        Self {
            depth,
            function: frame.function.as_deref().unwrap_or("??").to_owned(),
            place,
            role,
            differs: false,
            has_moved: false,
        }
    }

    fn is_dropped(&self) -> bool {
        matches!(self.role, Role::Dropped(_))
    }

    fn is_own(&self) -> bool {
        use DropReason::{ListedWrapper, Wrapper};
        !self.is_dropped() || matches!(self.role, Role::Dropped(Wrapper | ListedWrapper))
    }

    fn is_marked(&self) -> bool {
        self.differs || self.has_moved
    }

    fn file_and_line(&self) -> &str {
        self.place.rsplit(['/', '\\']).next().unwrap_or_default()
    }

    fn class(&self) -> &'static str {
        match self.role {
            Role::Blamed => "blamed",
            Role::Kept => "kept",
            Role::Dropped(_) => "dropped",
        }
    }

    /// The last two parts of the path. The rest is mostly the build machine's folders.
    fn short_place(&self) -> &str {
        let cut = self.place.rmatch_indices(['/', '\\']).nth(1);
        cut.map_or(&self.place, |(at, _)| &self.place[at + 1..])
    }
}
