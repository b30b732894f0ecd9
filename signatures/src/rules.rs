//! A repository's own additions to the built-in rules.

use std::{fmt, sync::Arc};

use globset::GlobMatcher;
use serde::{Deserialize, Deserializer, Serialize, de};

use crate::{Kind, glob};

const MAX_ENTRIES: usize = 100;
const MAX_ENTRY_BYTES: usize = 200;
/// A shorter literal would stop the scanner on nearly every line.
const MIN_LITERAL_BYTES: usize = 7;

/// A repository's own wrapper functions and crash patterns. The default adds nothing.
///
/// Rules are made by deserialising, which checks them. In both lists `*` stands for any text.
///
/// ```toml
/// wrappers = ["acme::Arena::*", "acme_die"]
/// patterns = [{ text = "INVARIANT * broken", kind = "assertion" }]
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rules {
    #[serde(
        deserialize_with = "checked_wrappers",
        skip_serializing_if = "GlobList::is_empty"
    )]
    wrappers: GlobList<String>,
    #[serde(
        deserialize_with = "checked_patterns",
        skip_serializing_if = "GlobList::is_empty"
    )]
    patterns: GlobList<Pattern>,
}

/// A list as it was written, with its compiled globs. Only the entries are compared and stored.
#[derive(Clone, Serialize)]
#[serde(transparent)]
struct GlobList<T> {
    entries: Vec<T>,
    /// One for each entry. A `GlobSet` of many patterns with many stars is far slower.
    #[serde(skip)]
    globs: Arc<[GlobMatcher]>,
}

/// A line that announces a crash in this repository's logs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Pattern {
    pub text: String,
    pub kind: Kind,
}

impl Rules {
    pub(crate) fn is_wrapper(&self, function: &str) -> bool {
        self.wrappers.first_match(function).is_some()
    }

    /// The first pattern that matches some part of a line.
    pub(crate) fn pattern_in(&self, line: &str) -> Option<&Pattern> {
        self.patterns.first_match(line)
    }

    pub(crate) fn patterns(&self) -> &[Pattern] {
        &self.patterns.entries
    }
}

impl Pattern {
    /// The text to search raw logs for.
    pub fn literal(&self) -> &str {
        self.text
            .split('*')
            .max_by_key(|piece| piece.len())
            .unwrap_or_default()
    }
}

impl<T> GlobList<T> {
    fn new(entries: Vec<T>, glob_of: fn(&T) -> String) -> Self {
        let compile = |entry| glob::stars_only(&glob_of(entry)).compile_matcher();
        let globs = entries.iter().map(compile).collect();
        Self { entries, globs }
    }

    fn first_match(&self, text: &str) -> Option<&T> {
        let index = self.globs.iter().position(|glob| glob.is_match(text))?;
        self.entries.get(index)
    }

    fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }
}

impl<T> Default for GlobList<T> {
    fn default() -> Self {
        Self {
            entries: Vec::new(),
            globs: Arc::default(),
        }
    }
}

impl<T: PartialEq> PartialEq for GlobList<T> {
    fn eq(&self, other: &Self) -> bool {
        self.entries == other.entries
    }
}

impl<T: Eq> Eq for GlobList<T> {}

impl<T: fmt::Debug> fmt::Debug for GlobList<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.entries.fmt(f)
    }
}

fn checked_wrappers<'de, D: Deserializer<'de>>(input: D) -> Result<GlobList<String>, D::Error> {
    let wrappers = Vec::<String>::deserialize(input)?;
    check_sizes("wrappers", wrappers.iter()).map_err(de::Error::custom)?;
    for wrapper in &wrappers {
        if !wrapper.contains(char::is_alphanumeric) {
            let problem = "names no function; write a name such as \"acme::Arena::*\"";
            return Err(de::Error::custom(format!("wrapper {wrapper:?} {problem}")));
        }
        if wrapper.contains(['(', '<']) && !wrapper.contains("operator") {
            let problem = "can't match: leave out arguments and template arguments";
            return Err(de::Error::custom(format!("wrapper {wrapper:?} {problem}")));
        }
    }
    Ok(GlobList::new(wrappers, String::clone))
}

fn checked_patterns<'de, D: Deserializer<'de>>(input: D) -> Result<GlobList<Pattern>, D::Error> {
    let patterns = Vec::<Pattern>::deserialize(input)?;
    check_sizes("patterns", patterns.iter().map(|pattern| &pattern.text))
        .map_err(de::Error::custom)?;
    match patterns
        .iter()
        .find(|pattern| pattern.literal().trim().len() < MIN_LITERAL_BYTES)
    {
        None => Ok(GlobList::new(patterns, |pattern| {
            format!("*{}*", pattern.text)
        })),
        Some(Pattern { text, .. }) => Err(de::Error::custom(format!(
            "pattern {text:?} needs at least {MIN_LITERAL_BYTES} characters in a row without `*`"
        ))),
    }
}

fn check_sizes<'a>(
    list: &str,
    mut entries: impl ExactSizeIterator<Item = &'a String>,
) -> Result<(), String> {
    if entries.len() > MAX_ENTRIES {
        return Err(format!(
            "`{list}` has {} entries; the limit is {MAX_ENTRIES}",
            entries.len()
        ));
    }
    match entries.position(|entry| entry.len() > MAX_ENTRY_BYTES || entry.contains(['\n', '\r'])) {
        None => Ok(()),
        Some(index) => Err(format!(
            "entry {} of `{list}` must be one line of at most {MAX_ENTRY_BYTES} bytes",
            index + 1
        )),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_value, json};

    use super::*;
    use crate::formats::parse_banner;

    fn error(rules: Value) -> String {
        from_value::<Rules>(rules).unwrap_err().to_string()
    }

    #[test]
    fn mistakes_are_named() {
        assert!(error(json!({"wrappers": ["*"]})).contains("names no function"));
        assert!(error(json!({"wrappers": ["grab(int)"]})).contains("leave out arguments"));
        assert!(error(json!({"wrappers": vec!["a"; 101]})).contains("the limit is 100"));
        assert!(error(json!({"wrappers": ["a\nb"]})).contains("must be one line"));
        assert!(error(json!({"wrapper": []})).contains("unknown field `wrapper`"));
        let short = json!({"patterns": [{"text": "a*b", "kind": "abort"}]});
        assert!(error(short).contains("at least 7 characters"));
    }

    #[test]
    fn only_a_star_is_special_in_a_wrapper() {
        for (wrapper, function, expected) in [
            ("pool::*", "pool::grab", true),
            ("pool::*", "pool::", true),
            ("pool::*", "my::pool::grab", false),
            ("pool::grab", "pool::grab_all", false),
            ("pool::grab", "Pool::grab", false),
            ("*::alloc_*_raw", "mem::alloc_big_raw", true),
            ("ab*ba", "aba", false),
            ("*::operator[]", "Span::operator[]", true),
            ("get[ab]", "geta", false),
            ("get[!a", "get[!a", true),
            ("?grab*", "?grab@@YAXXZ", true),
            ("?grab*", "_grab", false),
            ("run::{closure#0}", "run::{closure#0}", true),
            ("{get,put}", "get", false),
            (r"a\*", r"a\b", true),
            (r"a\*", "a*", false),
            (r"a\", r"a\", true),
            ("*.grab", "example.org/pool.grab", true),
            ("**/grab", "grab", false),
            ("a/**/b", "a/b", false),
            ("a**b", "a/x/b", true),
            ("größe*", "größe_ändern", true),
        ] {
            let rules: Rules = from_value(json!({"wrappers": [wrapper]})).unwrap();
            assert_eq!(rules.is_wrapper(function), expected, "{wrapper} {function}");
        }
    }

    #[test]
    fn a_pattern_matches_anywhere_in_a_line_and_only_a_star_is_special() {
        for (text, line, expected) in [
            ("INVARIANT * broken", "E1 INVARIANT a/b broken!", true),
            ("INVARIANT * broken", "broken INVARIANT x", false),
            ("*INVARIANT**broken*", "INVARIANTbroken", true),
            ("[DOOMED] what?", "x [DOOMED] what? y", true),
            ("[DOOMED] what?", "D what?", false),
            ("[DOOMED] what?", "[DOOMED] whats", false),
            ("DOOMED {a,b}", "DOOMED {a,b}", true),
            ("DOOMED {a,b}", "DOOMED a", false),
            (r"DOOMED C:\*\x", r"DOOMED C:\src\x.cc", true),
            ("/DOOMED/", "DOOMED/", false),
            ("/DOOMED/", "a/DOOMED/b", true),
        ] {
            let rules = json!({"patterns": [{"text": text, "kind": "abort"}]});
            let banner = parse_banner(line, &from_value(rules).unwrap());
            assert_eq!(banner.is_some(), expected, "{text} {line}");
        }
    }

    #[test]
    fn the_first_pattern_that_matches_gives_the_kind() {
        let rules = json!({"patterns": [
            {"text": "DOOMED: * lost", "kind": "leak"},
            {"text": "DOOMED:", "kind": "abort"},
        ]});
        let rules = from_value(rules).unwrap();
        let kind = |line| parse_banner(line, &rules).unwrap().kind;
        assert_eq!(kind("DOOMED: 8 bytes lost"), Some(Kind::Leak));
        assert_eq!(kind("DOOMED: no reason"), Some(Kind::Abort));
    }

    #[test]
    fn rules_are_written_as_they_were_read() {
        let full = json!({
            "wrappers": ["b::**", "a[]"],
            "patterns": [{"text": "DOOMED: * {lost}", "kind": "leak"}],
        });
        for written in [json!({}), full] {
            assert_eq!(
                json!(from_value::<Rules>(written.clone()).unwrap()),
                written
            );
        }
    }

    #[test]
    fn the_largest_rules_are_accepted() {
        let texts = (0..MAX_ENTRIES).map(|n| format!("DOOMED{n:02}{}", "*[".repeat(96)));
        let texts: Vec<String> = texts.collect();
        let pattern = |text| json!({"text": text, "kind": "abort"});
        let patterns: Vec<Value> = texts.iter().map(pattern).collect();
        let rules: Rules = from_value(json!({"wrappers": texts, "patterns": patterns})).unwrap();
        let line = format!("DOOMED99{}", "x[".repeat(96));
        assert!(rules.is_wrapper(&line) && parse_banner(&line, &rules).is_some());
    }
}
