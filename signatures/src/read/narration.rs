//! Finds the names of tests in lines that have no words to search for, by their shape.

use crate::{
    TestSource,
    formats::Banner,
    lazy_regex::LazyRegex,
    limits::{MAX_TEXT_BYTES, clip},
    test_names::Test,
};

/// Catch2 frames a case's name with rules of this width.
const RULE_WIDTH: usize = 79;
/// A test that prints more names than this before its result teaches nothing.
const MAX_OPENINGS: usize = 4;

/// GLib names a case by a path. Its output follows in a column, and a failed check after two stars.
static GLIB_CASE: LazyRegex =
    LazyRegex::new(r"^\s*(?<test>(?:/[\w-]+){2,}):(?: +\*\*$| {4,}[^O ])");
static FILE_SYSTEM: LazyRegex =
    LazyRegex::new(r"^/(?:usr|s?bin|lib\d*|opt|home|tmp|var|etc|root)/");
/// A few words, and then a name: quoted, or joined as no English word is.
static OPENING: LazyRegex = LazyRegex::new(concat!(
    r#"^(?<lead>(?:[^A-Za-z"'_]*[A-Za-z]+\b){0,3}?[^A-Za-z"'_]*)"#,
    r#"(?:["'](?<quoted>[^"']+)["']|\b(?<joined>[A-Za-z][A-Za-z\d]*(?:(?:_+|::|[./-])[A-Za-z\d]+|[a-z][A-Z][A-Za-z\d]*)+))"#,
));
/// A word of success where a result would stand: at either end of the line, beside any figures.
static PASS: LazyRegex = LazyRegex::new(concat!(
    r"^[\W\d]*(?i:ok|pass(?:ed)?)(?:\s|[\]:]|$)|^\s*\xE2\x9C[\x93\x94]",
    r"|\b(?i:ok|pass(?:ed)?|success|succeeded)\b(?:\W*(?:in )?[\d.]+ ?[mun]?s(?:ec\w*)?)?\W*$",
));
/// A word with which a test may end in other ways.
static END: LazyRegex =
    LazyRegex::new(r"\b(?i:done|finished|end(?:ed)?|complete[d]?|skip(?:ped)?|fail(?:ed)?)\b");
/// Builds and downloads also say `ok`, so one of the two lines has to speak of testing.
static TESTING: LazyRegex = LazyRegex::new(r"(?i:test|case|spec\b|\brun|\bpass)");

#[derive(Clone, Debug, Default)]
pub struct Narration {
    catch2: Catch2Title,
    /// The latest lines that began with a name.
    openings: Vec<Opening>,
    /// How the last test that passed had started.
    habit: Option<Habit>,
}

/// How much of a title of Catch2 has been read: a rule, the case, a rule, its place, and dots.
#[derive(Clone, Debug, Default)]
enum Catch2Title {
    #[default]
    Outside,
    Opened,
    Named(String),
    Closed(String),
}

#[derive(Clone, Debug)]
struct Opening {
    name: String,
    habit: Habit,
    speaks_of_testing: bool,
}

/// The text round the name in a line that starts a test, without figures and padding.
#[derive(Clone, Debug)]
struct Habit {
    before: String,
    after: String,
}

impl Narration {
    /// The test that a line starts.
    pub fn read(&mut self, text: &str, banner: Option<&Banner>) -> Option<Test> {
        let known = self.catch2.read(text).or_else(|| glib_case(text));
        if let Some(name) = known {
            return Some(Test::new(name, TestSource::Case));
        }
        // A crash's first words may follow on the line that the runner left unfinished.
        let text = banner.map_or(text, |banner| &banner.margin);
        let name = self.follow_habit(text)?;
        Some(Test::new(name, TestSource::Guess))
    }

    /// Whether a line gives the result of a test.
    pub fn ends(test: &Test, text: &str) -> bool {
        PASS.is_match(text) || text.contains(&test.name) && END.is_match(text)
    }

    /// Learns from a test that passes how its runner starts one, and knows the next start by that.
    fn follow_habit(&mut self, text: &str) -> Option<String> {
        if text.len() > MAX_TEXT_BYTES {
            return None;
        }
        let opening = Opening::parse(text);
        if PASS.is_match(text) {
            self.learn(opening, text);
            return None;
        }
        let opening = opening?;
        let is_start = self.habit.as_ref().is_some_and(|it| it.fits(&opening));
        let name = is_start.then(|| opening.name.clone());
        if self.openings.len() == MAX_OPENINGS {
            self.openings.remove(0);
        }
        self.openings.push(opening);
        name
    }

    /// A result is that of the earlier line with its name, or else of its own, or else of the last.
    fn learn(&mut self, own: Option<Opening>, result: &str) {
        let mut earlier = std::mem::take(&mut self.openings);
        let start = match own {
            Some(own) => (earlier.into_iter().find(|it| it.name == own.name)).or(Some(own)),
            None => earlier.pop(),
        };
        if let Some(start) = start.filter(|it| it.speaks_of_testing || TESTING.is_match(result)) {
            self.habit = Some(start.habit);
        }
    }
}

impl Opening {
    fn parse(text: &str) -> Option<Self> {
        let found = OPENING.find(text)?;
        let name = found.get("quoted").or(found.get("joined"))?;
        Some(Self {
            name: name.to_owned(),
            habit: Habit {
                before: skeleton(found.get("lead").unwrap_or_default()),
                after: skeleton(found.after()),
            },
            speaks_of_testing: TESTING.is_match(text),
        })
    }
}

impl Habit {
    /// Whether a line starts this way. A result that shares the line is still missing from it.
    fn fits(&self, Opening { habit, .. }: &Opening) -> bool {
        let is_marked = !habit.before.is_empty() || !habit.after.is_empty();
        is_marked && habit.before == self.before && self.after.starts_with(&habit.after)
    }
}

/// Text without its digits and blanks, and with one of each run of a mark.
fn skeleton(text: &str) -> String {
    let is_kept = |c: &char| !c.is_ascii_digit() && !c.is_whitespace();
    let mut kept: Vec<char> = text.chars().filter(is_kept).collect();
    kept.dedup();
    kept.into_iter().collect()
}

impl Catch2Title {
    /// The case, on the title's last line.
    fn read(&mut self, text: &str) -> Option<String> {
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

fn glib_case(text: &str) -> Option<String> {
    let case = GLIB_CASE.find(text)?.get("test")?;
    (!FILE_SYSTEM.is_match(case)).then(|| clip(case))
}
