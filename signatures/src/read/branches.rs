//! Tells apart the branches of a parallel build, which Jenkins labels as in `[linux] text`.
//!
//! Loggers write such labels too, so one counts only once a test has started under it.

use super::line::Line;
use crate::{
    formats::{Event, parse_event},
    lazy_regex::LazyRegex,
    limits::MAX_WRITERS,
};

static LABEL: LazyRegex = LazyRegex::new(r"^\[(?<label>[A-Za-z][\w .,:=+/-]{0,60})\] ");
/// What one writer puts on some of its lines.
static LEVEL: LazyRegex = LazyRegex::new(
    r"(?i)^(?:trace|debug|info|warn(?:ing)?|(?:std)?(?:out|err)|error|fatal)\b|\d:\d",
);

#[derive(Clone, Debug, Default)]
pub struct Branches {
    labels: Vec<String>,
    pub has_overflowed: bool,
}

impl Branches {
    /// The line without its label, in its branch's stream.
    pub fn sort<'a>(&mut self, mut line: Line<'a>) -> Line<'a> {
        let found = LABEL.find(line.text);
        let Some((label, text)) =
            found.and_then(|found| Some((found.get("label")?, found.after())))
        else {
            return line;
        };
        let index = match self.labels.iter().position(|known| known == label) {
            Some(index) => index,
            None if !starts_case(text) || LEVEL.is_match(label) => return line,
            None if self.labels.len() == MAX_WRITERS => {
                self.has_overflowed = true;
                return line;
            }
            None => {
                self.labels.push(label.to_owned());
                self.labels.len() - 1
            }
        };
        // The first may be the only one, and then the lines without a label are about it too.
        if index > 0 {
            line.stream = line.stream.child(label);
        }
        (line.text, line.label) = (text, "");
        line
    }
}

/// Whether a line starts with what may be a branch's label.
pub fn has_label(text: &str) -> bool {
    let label = LABEL.find(text).and_then(|found| found.get("label"));
    label.is_some_and(|label| !LEVEL.is_match(label))
}

fn starts_case(text: &str) -> bool {
    parse_event(text).is_some_and(|it| matches!(it.event, Event::CaseStarted | Event::CasePassed))
}
