//! Tells apart the branches of a parallel build, which Jenkins labels as in `[linux] text`.
//!
//! Loggers write such labels too, so one counts only once a test has started under it.

use super::line::Line;
use crate::{
    formats::{EVENTS, Event},
    lazy_regex::LazyRegex,
};

const MAX_BRANCHES: usize = 64;

static LABEL: LazyRegex = LazyRegex::new(r"^\[(?<label>[A-Za-z][\w .,:=+/-]{0,60})\] ");
/// What one writer puts on some of its lines.
static LEVEL: LazyRegex = LazyRegex::new(
    r"(?i)^(?:trace|debug|info|warn(?:ing)?|(?:std)?(?:out|err)|error|fatal)\b|\d:\d",
);

#[derive(Clone, Debug, Default)]
pub struct Branches(Vec<String>);

impl Branches {
    /// The line without its label, in its branch's stream.
    pub fn sort<'a>(&mut self, mut line: Line<'a>) -> Line<'a> {
        let found = LABEL.find(line.text);
        let Some((label, text)) =
            found.and_then(|found| Some((found.get("label")?, found.after())))
        else {
            return line;
        };
        let index = match self.0.iter().position(|known| known == label) {
            Some(index) => index,
            None if self.0.len() < MAX_BRANCHES && starts_case(text) && !LEVEL.is_match(label) => {
                self.0.push(label.to_owned());
                self.0.len() - 1
            }
            None => return line,
        };
        // The first may be the only one, and then the lines without a label are about it too.
        if index > 0 {
            line.stream = line.stream.child(label);
        }
        (line.text, line.shown) = (text, text);
        line
    }
}

fn starts_case(text: &str) -> bool {
    matches!(
        EVENTS.matches(text).next(),
        Some((Event::CaseStarted | Event::CasePassed, _))
    )
}
