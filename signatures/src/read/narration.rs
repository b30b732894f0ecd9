//! Guesses the running test of a runner that no row knows.
//!
//! A test that passes shows how its runner starts one. So do two lines in one form that each name a
//! test. If the last line in that form has no result, its test is still running.

use std::collections::VecDeque;

use crate::{
    TestSource,
    lazy_regex::LazyRegex,
    limits::MAX_TEXT_BYTES,
    test_names::{HAS_EXTENSION, Test},
};

/// No more than are read before any report, so that none between them was skipped.
const MAX_LINES: usize = 64;
/// After a test's name, its start has at most a word such as `started`.
const MAX_TRAILING_LETTERS: usize = 8;

/// A few words, and then a name: quoted, or joined as no English word is.
static OPENING: LazyRegex = LazyRegex::new(concat!(
    r#"^(?<lead>(?:[^A-Za-z"'_]*[A-Za-z]+\b){0,3}?[^A-Za-z"'_]*)"#,
    r#"(?:["'](?<quoted>[^"']+)["']|\b(?<name>[A-Za-z][A-Za-z\d]*(?:(?:_+|::|[./-])[A-Za-z\d]+|[a-z][A-Z][A-Za-z\d]*)+))"#,
));
/// After the word `test`, any word that stands alone is a name.
static PLAIN_OPENING: LazyRegex = LazyRegex::new(
    r"^(?<lead>[\W\d]*(?i:test(?:ing| case)?)\W+)(?<name>[A-Za-z]\w*)\b(?: *$| ?[.:])",
);
/// A word of success where a result would stand: at either end of the line, beside any figures.
static PASS: LazyRegex = LazyRegex::new(concat!(
    r"^[\W\d]*(?i:ok|pass(?:ed)?)(?:\s|[\]:]|$)|^\s*\xE2\x9C[\x93\x94]|\[ *(?:OK|PASS(?:ED)?) *\]",
    r"|\b(?i:ok|pass(?:ed)?|success|succeeded)\b(?:\W*(?:in )?[\d.]+ ?[mun]?s(?:ec\w*)?)?\W*$",
));
/// A word with which a test may end in other ways.
static END: LazyRegex =
    LazyRegex::new(r"\b(?i:done|finished|end(?:ed)?|completed?|skip(?:ped)?|fail(?:ed)?)\b");
static TEST: LazyRegex = LazyRegex::new(r"(?i:\btest|_test\b)|[a-z]Test");
static TESTING: LazyRegex = LazyRegex::new(r"(?i:test|case|spec\b|\brun|\bpass)");

/// The latest lines of a stream in which no known runner has a test running.
#[derive(Clone, Debug, Default)]
pub struct Narration(VecDeque<String>);

/// A line that begins with a name, or with a few words and a name.
struct Opening<'a> {
    text: &'a str,
    name: &'a str,
    habit: Habit,
}

/// The text round the name in a line that starts a test, without figures and padding.
#[derive(PartialEq)]
struct Habit {
    before: String,
    after: String,
}

impl Narration {
    pub fn push(&mut self, text: &str) {
        let is_full = self.0.len() == MAX_LINES;
        let oldest = is_full.then(|| self.0.pop_front()).flatten();
        let mut line = oldest.unwrap_or_default();
        line.clear();
        if text.len() <= MAX_TEXT_BYTES {
            line.push_str(text);
        }
        self.0.push_back(line);
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// The test that has started and not ended.
    pub fn guess(&self) -> Option<Test> {
        let last_pass = self.0.iter().rposition(|text| PASS.is_match(text));
        let habit = last_pass.and_then(|index| self.habit_shown_at(index));
        let habit = habit.or_else(|| self.repeated_habit())?;
        let mut running = None;
        for text in self.0.range(last_pass.map_or(0, |index| index + 1)..) {
            if running.is_some_and(|name| ends(name, text)) {
                running = None;
            } else if let Some(start) = Opening::parse(text).filter(|it| habit.fits(it)) {
                running = Some(start.name);
            }
        }
        running.map(|name| Test::new(name.to_owned(), TestSource::Guess))
    }

    /// The form of the last line that names a test, if an earlier one in that form names another.
    fn repeated_habit(&self) -> Option<Habit> {
        let lines = self.0.iter().rev().filter(|text| TEST.is_match(text));
        let mut openings = lines
            .filter_map(|text| Opening::parse(text))
            .filter(|it| !it.names_file());
        let last = openings.next()?;
        let is_repeated = openings.any(|it| it.name != last.name && it.habit == last.habit);
        is_repeated.then_some(last.habit)
    }

    /// How the test that passes on a line had started: on an earlier line with its name, or on that
    /// same line, or on the last line with any name.
    fn habit_shown_at(&self, index: usize) -> Option<Habit> {
        let result = self.0.get(index)?;
        let before = self.0.range(..index).rev();
        let since_last_pass = before.take_while(|text| !PASS.is_match(text));
        let mut earlier = since_last_pass.filter_map(|text| Opening::parse(text));
        let start = match Opening::parse(result) {
            Some(own) => match earlier.filter(|it| it.name == own.name).last() {
                // A name on one line and again on its result's is a test's, unless it is a file's.
                Some(start) if !start.names_file() => return Some(start.habit),
                start => start.or(Some(own)),
            },
            None => earlier.find(|it| it.may_be_test()),
        }?;
        (start.may_be_test() || TESTING.is_match(result)).then_some(start.habit)
    }
}

/// Whether a line gives the result of a test.
pub fn ends(test: &str, text: &str) -> bool {
    PASS.is_match(text) || text.contains(test) && END.is_match(text)
}

impl<'a> Opening<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let found = OPENING.find(text).or_else(|| PLAIN_OPENING.find(text))?;
        Some(Self {
            text,
            name: found.get("quoted").or(found.get("name"))?,
            habit: Habit {
                before: skeleton(found.get("lead").unwrap_or_default()),
                after: skeleton(found.after()),
            },
        })
    }

    fn names_file(&self) -> bool {
        HAS_EXTENSION.is_match(self.name)
    }

    /// Builds and downloads also say `ok`, but after a verb or a file's name.
    fn may_be_test(&self) -> bool {
        let has_verb = self.habit.before.contains(char::is_alphabetic);
        TESTING.is_match(self.text) || !has_verb && !self.names_file()
    }
}

impl Habit {
    /// Whether a line starts this way. A result that shares the line is still missing from it.
    fn fits(&self, Opening { habit, .. }: &Opening) -> bool {
        let is_marked = !habit.before.is_empty() || !habit.after.is_empty();
        let letters = habit.after.chars().filter(|c| c.is_alphabetic()).count();
        is_marked
            && letters <= MAX_TRAILING_LETTERS
            && habit.before == self.before
            && self.after.starts_with(&habit.after)
    }
}

/// Text without its digits and blanks, and with one of each run of a mark.
fn skeleton(text: &str) -> String {
    let is_kept = |c: &char| !c.is_ascii_digit() && !c.is_whitespace();
    let mut kept: Vec<char> = text.chars().filter(is_kept).collect();
    kept.dedup();
    kept.into_iter().collect()
}
