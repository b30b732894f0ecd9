//! What a search box asks for, and the text of a signature that it is matched against.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use alibi_signatures::SignatureId;
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::Table;
use crate::model::Tracker;

/// Longer words are cut, in names and in searches alike.
const LONGEST_WORD: usize = 40;
/// The names beyond so many bytes of text are left out.
const LONGEST_TEXT: usize = 32 << 10;
/// A shorter number must match a whole word, or `1` would find every id that starts so.
const SHORTEST_ID_START: usize = 4;
/// How much of a path is asked for. The rest may be one machine's folders.
const PATH_PARTS: usize = 3;

/// Something by which a signature is found.
pub(super) enum Name {
    Text(String),
    Issue(Tracker),
}

/// A line for each of a signature's names, with each of its words and humps between spaces.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(in crate::store::ledger) struct SearchText(String);

impl Table for SearchText {
    const NAME: &'static str = "search_texts";
    type Key = (SignatureId,);
}

impl SearchText {
    /// The names that matter most come first.
    pub(super) fn of(names: impl IntoIterator<Item = Name>) -> Self {
        let (mut text, mut lines) = (String::new(), BTreeSet::new());
        for name in names {
            let (name, number) = match name {
                Name::Text(name) => (name, None),
                Name::Issue(Tracker::Here(number)) => (String::new(), Some(number)),
                Name::Issue(Tracker::Elsewhere { repo, number }) => (repo, Some(number)),
            };
            let words = words(&name).flat_map(tails).map(folded);
            let words = Vec::from_iter(words.chain(number.map(|it| format!("#{it}"))));
            let line = format!(" {} \n", words.join(" "));
            if text.len() + line.len() <= LONGEST_TEXT && !lines.contains(&line) {
                text += &line;
                lines.insert(line);
            }
        }
        Self(text)
    }

    pub(super) fn words(&self) -> BTreeSet<&str> {
        self.0.split_ascii_whitespace().collect()
    }

    /// Whether each of the query's phrases has all its words in one name.
    pub(super) fn matches(&self, query: &Query) -> bool {
        let has = |line: &str, word: &Word| word.0.iter().any(|it| it.is_in(line));
        (query.0.iter()).all(|phrase| {
            let mut lines = self.0.lines();
            lines.any(|line| phrase.iter().all(|word| has(line, word)))
        })
    }
}

/// The phrases that spaces part, each as its words.
pub(super) struct Query(Vec<Vec<Word>>);

/// One word of a query, as the patterns of which any may match.
pub(super) struct Word(pub Vec<Pattern>);

pub(super) struct Pattern {
    pub text: String,
    /// Otherwise it may be only the start of a word.
    pub is_whole: bool,
}

impl Query {
    pub fn parse(text: &str) -> Self {
        let text = without_arguments(text);
        let phrases = text.split_whitespace().map(phrase);
        Self(phrases.filter(|it| !it.is_empty()).collect())
    }

    pub fn words(&self) -> impl Iterator<Item = &Word> {
        self.0.iter().flatten()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// `Cache<int, Key>::Get(int, bool) const` as `Cache::Get`, since stored names have no arguments.
fn without_arguments(text: &str) -> String {
    /// Unlike a title's brackets, gdb's hold values: `Get (this=0x0)`.
    static VALUES: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r" (\(\w+=)").expect("a valid pattern"));
    let text = VALUES.replace_all(text, "$1").replace(") const", ")");
    let is_in_name = |letter: char| letter.is_alphanumeric() || letter == ':';
    let (mut kept, mut depth) = (String::new(), 0);
    for letter in text.chars() {
        match letter {
            '(' | '<' if depth > 0 || kept.ends_with(is_in_name) => depth += 1,
            ')' | '>' if depth > 0 => depth -= 1,
            _ if depth == 0 => kept.push(letter),
            _ => {}
        }
    }
    kept
}

/// Takes what people copy: `#7`, `owner/repo#7`, an issue's address, `/src/cart.cc:21`.
fn phrase(text: &str) -> Vec<Word> {
    static ISSUE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(?:\W*([\w.-]+/[\w.-]+)?#|https?://.*/issues/)([0-9]+)(?:\W*$|[#?])")
            .expect("a valid pattern")
    });
    static LINE_NUMBER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\b(?::[0-9]+)+\W*$").expect("a valid pattern"));
    if let Some(issue) = ISSUE.captures(text) {
        let repo = words(issue.get(1).map_or("", |it| it.as_str())).map(Word::of);
        return repo
            .chain([Word(vec![Pattern::issue(&issue[2])])])
            .collect();
    }
    let text = LINE_NUMBER.replace(text, "");
    let parts = text.rsplit(['/', '\\']).take(PATH_PARTS);
    parts.flat_map(words).map(Word::of).collect()
}

impl Word {
    fn of(word: &str) -> Self {
        let is_number = word.bytes().all(|it| it.is_ascii_digit());
        let mut patterns = vec![Pattern {
            text: folded(word),
            is_whole: is_number && word.len() < SHORTEST_ID_START,
        }];
        patterns.extend(is_number.then(|| Pattern::issue(word)));
        Self(patterns)
    }
}

impl Pattern {
    fn issue(number: &str) -> Self {
        Self {
            text: format!("#{number}"),
            is_whole: true,
        }
    }

    pub fn fits(&self, word: &str) -> bool {
        match self.is_whole {
            true => word == self.text,
            false => word.starts_with(&self.text),
        }
    }

    fn is_in(&self, line: &str) -> bool {
        line.split(' ').any(|word| self.fits(word))
    }
}

fn folded(word: &str) -> String {
    let letters = word.chars().flat_map(char::to_lowercase);
    letters.take(LONGEST_WORD).collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|letter: char| !letter.is_alphanumeric());
    words.filter(|word| !word.is_empty())
}

/// `ReadHTTPBody`, `HTTPBody` and `Body`, so that a search may start at any hump.
fn tails(word: &str) -> impl Iterator<Item = &str> {
    let tails = word.char_indices().map(|(at, _)| word.split_at(at));
    let starts_hump = |&(head, tail): &(&str, &str)| {
        let mut letters = tail.chars();
        let is_capital = letters.next().is_some_and(char::is_uppercase);
        let ends_acronym = letters.next().is_some_and(char::is_lowercase);
        head.is_empty() || is_capital && (ends_acronym || !head.ends_with(char::is_uppercase))
    };
    tails.filter(starts_hump).map(|(_, tail)| tail)
}
