//! The titles of Catch2 and GLib, which have no words to search for.

use crate::{lazy_regex::LazyRegex, limits::clip};

/// Catch2 frames a case's name with rules of this width.
const RULE_WIDTH: usize = 79;

/// GLib names a case by a path. Its output follows in a column, and a failed check after two stars.
static GLIB_CASE: LazyRegex =
    LazyRegex::new(r"^\s*(?<test>(?:/[\w-]+){2,}):(?: +\*\*$| {4,}[^O ])");
static FILE_SYSTEM: LazyRegex =
    LazyRegex::new(r"^/(?:usr|s?bin|lib\d*|opt|home|tmp|var|etc|root)/");

/// How much of a title of Catch2 has been read: a rule, the case, a rule, its place, and dots.
#[derive(Clone, Debug, Default)]
pub enum Catch2Title {
    #[default]
    Outside,
    Opened,
    Named(String),
    Closed(String),
}

impl Catch2Title {
    /// The case, on the title's last line.
    pub fn read(&mut self, text: &str) -> Option<String> {
        let is_rule_of = |mark| text.len() == RULE_WIDTH && text.bytes().all(|byte| byte == mark);
        *self = match std::mem::take(self) {
            Self::Closed(case) if is_rule_of(b'.') => return Some(case),
            Self::Named(case) if is_rule_of(b'-') => Self::Closed(case),
            _ if is_rule_of(b'-') => Self::Opened,
            Self::Opened => Self::Named(clip(text)),
            Self::Named(_) if text.is_empty() => Self::Outside,
            state => state,
        };
        None
    }
}

pub fn glib_case(text: &str) -> Option<String> {
    let case = GLIB_CASE.find(text)?.get("test")?;
    (!FILE_SYSTEM.is_match(case)).then(|| clip(case))
}
