//! A stack, with what the rules made of each frame.

use alibi_signatures::{Frame, Role, Rules};
use askama::Template;

use crate::server::web::read::Variant;

/// A longer run of dropped frames is folded away.
const MOST_DROPPED_SHOWN: usize = 2;
const MOST_COMPARED: usize = 8;

#[derive(Template)]
#[template(path = "parts/stack.html")]
pub struct StackView {
    lines: Vec<Line>,
}

struct Line {
    depth: usize,
    function: String,
    place: String,
    role: Role,
    /// Whether the stack that it is compared with lacks it.
    differs: bool,
}

impl StackView {
    pub fn of(variant: &Variant, rules: &Rules) -> Self {
        let notes = variant.finding.explain(&variant.fingerprint(rules), rules);
        let lines = notes
            .into_iter()
            .enumerate()
            .map(|(depth, note)| Line::new(depth, &note.frame, note.role));
        Self {
            lines: lines.collect(),
        }
    }

    pub fn plain(frames: &[Frame]) -> Self {
        let frames = frames.iter().enumerate();
        let lines = frames.map(|(depth, frame)| Line::new(depth, frame, Role::Kept));
        Self {
            lines: lines.collect(),
        }
    }

    /// The innermost of the project's own frames, with those marked that `other` lacks.
    pub fn compared(variant: &Variant, other: &Variant, rules: &Rules) -> Self {
        let theirs = Self::of(other, rules).lines;
        let mut lines = Self::of(variant, rules).lines;
        lines.retain(|line| !line.is_dropped());
        lines.truncate(MOST_COMPARED);
        for line in &mut lines {
            line.differs = theirs.iter().all(|their| their.function != line.function);
        }
        Self { lines }
    }

    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    fn runs(&self) -> impl Iterator<Item = &[Line]> {
        self.lines
            .chunk_by(|one, next| one.is_dropped() && next.is_dropped())
    }

    fn is_folded(&self, run: &[Line]) -> bool {
        run.len() > MOST_DROPPED_SHOWN && run.len() < self.lines.len()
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
        }
    }

    fn is_dropped(&self) -> bool {
        matches!(self.role, Role::Dropped(_))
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
