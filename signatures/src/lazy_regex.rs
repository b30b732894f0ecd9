//! Built-in regular expressions, compiled at their first use. Most logs need few of them.

use std::{ops::Range, str::FromStr, sync::OnceLock};

use regex::bytes::{Captures, Regex, RegexBuilder};

/// A regular expression whose classes, such as `\w`, are ASCII.
#[derive(Debug)]
pub struct LazyRegex {
    source: &'static str,
    compiled: OnceLock<Regex>,
}

/// One match of a [`LazyRegex`].
pub struct RegexMatch<'t> {
    text: &'t str,
    captures: Captures<'t>,
}

impl LazyRegex {
    pub const fn new(source: &'static str) -> Self {
        Self {
            source,
            compiled: OnceLock::new(),
        }
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.regex().is_match(text.as_bytes())
    }

    pub fn find<'t>(&self, text: &'t str) -> Option<RegexMatch<'t>> {
        // Most lines don't match, and saying so needs no room for groups.
        if !self.is_match(text) {
            return None;
        }
        let captures = self.regex().captures(text.as_bytes())?;
        Some(RegexMatch { text, captures })
    }

    pub fn ranges<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
        self.regex()
            .find_iter(text.as_bytes())
            .map(|found| found.range())
    }

    pub fn replace_all(&self, text: &str, replacement: &str) -> String {
        let replaced = self
            .regex()
            .replace_all(text.as_bytes(), replacement.as_bytes());
        String::from_utf8_lossy(&replaced).into_owned()
    }

    fn regex(&self) -> &Regex {
        self.compiled.get_or_init(|| {
            let regex = RegexBuilder::new(self.source).unicode(false).build();
            regex.expect("built-in patterns are valid")
        })
    }
}

impl<'t> RegexMatch<'t> {
    /// The text of a named group, unless that is blank.
    pub fn get(&self, group: &str) -> Option<&'t str> {
        let text = self.text.get(self.captures.name(group)?.range())?.trim();
        (!text.is_empty()).then_some(text)
    }

    /// The digits of a named group, whatever stands between them.
    pub fn number<N: FromStr>(&self, group: &str) -> Option<N> {
        let digits: String = self
            .get(group)?
            .chars()
            .filter(char::is_ascii_digit)
            .collect();
        digits.parse().ok()
    }

    pub fn before(&self) -> &'t str {
        self.text.get(..self.range().start).unwrap_or_default()
    }

    pub fn after(&self) -> &'t str {
        self.text.get(self.range().end..).unwrap_or_default()
    }

    /// The match and all that follows it.
    pub fn onwards(&self) -> &'t str {
        self.text.get(self.range().start..).unwrap_or(self.text)
    }

    fn range(&self) -> Range<usize> {
        self.captures.get_match().range()
    }
}
