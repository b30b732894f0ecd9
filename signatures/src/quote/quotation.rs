//! Keeps a line's facts and its reporter's wording, and marks where the rest was.

use std::{ops::Range, sync::LazyLock};

use rustc_hash::FxHashSet;

use crate::{
    formats::function_range,
    lazy_regex::{LazyRegex, RegexMatch},
};

const GAP: char = '…';
/// How often one fact is looked for in a line, so that quoting takes linear time.
const MAX_OCCURRENCES: usize = 8;
/// The groups of a row that hold what a crash keeps. `what` is only wording.
const FACTS: [&str; 10] = [
    "subject", "reason", "file", "line", "program", "process", "test", "thread", "bytes", "name",
];

static VOCABULARY: LazyLock<FxHashSet<&str>> = LazyLock::new(|| {
    let lines = include_str!("../../data/wording.txt").lines();
    let lines = lines.filter(|line| !line.starts_with('#'));
    lines.flat_map(str::split_whitespace).collect()
});
/// A count, a duration, an address, or the number of a thread, a mutex or a worker.
static NUMBER: LazyRegex = LazyRegex::new(concat!(
    r"^(?:\d{1,20}(?:m?s)?|0[xX][0-9a-fA-F]{1,16}|(?:[TMFEWI]|gw)\d{1,8}",
    r"|[0-9a-f]{8}|[0-9a-f]{12}|(?:00|ff|FF)[0-9a-fA-F]{14}|0000[0-9A-F]{28})$",
));
/// A place in a source file, in a script or in a module, and the offset that ends a frame.
static PLACE: LazyRegex = LazyRegex::new(concat!(
    r#"(?:(?:^|[\s(\['"])(?:[A-Z]:)?[\w./\\+-]+\.(?:[ch](?:c|h|pp|xx)?|cuh?|mm?|in[cl]|[it]pp|rs|zig|go|py|rb|swift)"#,
    r"[:(] ?\d+(?::\d+)?|\([\w./+-]+\+0x[0-9a-f]+\))(?: in [\w:~]+)?|^[\w./-]+\.sh: |\b[Ll]ine:? \d+|\b\+[0-9a-f]{1,5}$",
));
/// A sanitizer's name for a fault, and the start of a line in glog's format.
static LABEL: LazyRegex =
    LazyRegex::new(r"Sanitizer:? [a-z]+(?:-[a-z]+)+|^[FEWI]\d{4,8} [\d:.]+ +\d+ ");

/// A line, and what is known about its parts.
pub struct Quotation<'a> {
    text: &'a str,
    /// What a row matched. Before and after it, one unknown word shows that the rest is another's.
    wording: Range<usize>,
    facts: Vec<Range<usize>>,
    /// From here on, a number is a value that the program worked with.
    values_from: usize,
}

impl<'a> Quotation<'a> {
    pub fn new(text: &'a str, wording: Range<usize>) -> Self {
        let facts = LABEL.ranges(text).take(2).chain(PLACE.ranges(text));
        Self {
            text,
            wording,
            facts: facts.take(MAX_OCCURRENCES).collect(),
            values_from: text.len(),
        }
    }

    /// A row may end in a wildcard, so its wording is taken to end with its last group.
    pub fn of_row(text: &'a str, found: &RegexMatch) -> Self {
        let groups = FACTS.iter().filter_map(|name| found.group_range(name));
        let facts = Vec::from_iter(groups.chain(function_range(found)));
        let what = found.group_range("what").map(|it| it.start + 1);
        let end = facts.iter().map(|it| it.end).chain(what).max();
        let end = end.unwrap_or(text.len() - found.after().len());
        let mut quotation = Self::new(text, found.before().len()..end);
        quotation.facts.extend(facts);
        quotation
    }

    pub fn keep(&mut self, range: Range<usize>) {
        self.facts.push(range);
    }

    /// Keeps a fact wherever the line has it. It may have been cut short.
    pub fn keep_text(&mut self, fact: &str) {
        let found = self.text.match_indices(fact.trim_end_matches(GAP));
        let ranges = found.map(|(start, it)| start..start + it.len());
        let ranges = ranges.take(MAX_OCCURRENCES).filter(|it| !it.is_empty());
        self.facts.extend(ranges);
    }

    /// Keeps the condition of a failed check, but not the values that follow it.
    pub fn keep_condition(&mut self, condition: &str) {
        if let Some(start) = self.text.find(condition.trim_end_matches(GAP)) {
            // A row's group may have taken them in.
            let with_values = format!("{condition} (");
            let text = self.text;
            self.facts.retain(|it| {
                !text
                    .get(it.clone())
                    .is_some_and(|it| it.starts_with(&with_values))
            });
            self.keep_text(condition);
            self.values_from = start;
            self.wording.end = self.wording.end.min(start);
        }
    }

    /// For a line that no one row describes: its wording runs up to its last fact.
    pub fn extend_wording(&mut self) {
        self.wording.end = self.facts.iter().map(|it| it.end).max().unwrap_or(0);
    }

    pub fn show(&self) -> String {
        let mut shown = String::with_capacity(self.text.len());
        // The end of the last word, whether it was kept or not.
        let (mut end, mut is_in_gap) = (0, false);
        for word in self.words() {
            let between = &self.text[end..word.start];
            let is_kept = self.keeps(&word, is_in_gap);
            // Within the wording, quotes and brackets are the reporter's.
            let is_within = self.wording.start <= end && word.start < self.wording.end;
            let blank = between.rfind([' ', '\t']);
            match (is_in_gap, is_kept) {
                (true, false) => {}
                (false, false) => {
                    let kept = blank.filter(|_| !is_within).map(|at| &between[..=at]);
                    shown.push_str(kept.unwrap_or(between).trim_end_matches(GAP));
                    if !shown.trim_end().ends_with(GAP) {
                        shown.push(GAP);
                    }
                }
                (true, true) if !is_within => {
                    let from = match (end..=word.start).contains(&self.wording.start) {
                        true => self.wording.start,
                        false => end + blank.unwrap_or(0),
                    };
                    shown.push(' ');
                    shown.push_str(self.text[from..word.end].trim_start());
                }
                (_, true) => shown.push_str(&self.text[end..word.end]),
            }
            (end, is_in_gap) = (word.end, !is_kept);
        }
        if !is_in_gap {
            shown.push_str(&self.text[end..]);
        } else if shown.matches('(').count() > shown.matches(')').count() {
            shown.push(')');
        }
        shown.trim_end().to_owned()
    }

    fn keeps(&self, word: &Range<usize>, is_in_gap: bool) -> bool {
        let text = &self.text[word.clone()];
        let is_in = |fact: &Range<usize>| fact.start <= word.start && word.end <= fact.end;
        let is_wording = self.wording.contains(&word.start);
        if self.facts.iter().any(is_in) {
            true
        } else if NUMBER.is_match(text) {
            let opens_wording =
                || !self.text[self.wording.start..word.start].contains(char::is_alphanumeric);
            let is_reporters = match is_wording {
                true => !is_in_gap || opens_wording(),
                false => !is_in_gap && !self.is_stray(word),
            };
            word.start < self.values_from && is_reporters
        } else {
            (!is_in_gap || is_wording) && VOCABULARY.contains(text.to_lowercase().as_str())
        }
    }

    /// Whether a number that is no address stands alone, with no word before it to say what it is.
    fn is_stray(&self, number: &Range<usize>) -> bool {
        let (before, after) = (&self.text[..number.start], &self.text[number.end..]);
        let is_alone = !before.ends_with(|c| c != ' ') && !after.starts_with(|c| c != ' ');
        let mut words = before.trim_end().rsplit(|c: char| !c.is_alphanumeric());
        let is_unnamed =
            before.trim().is_empty() || words.next().is_some_and(|it| NUMBER.is_match(it));
        is_alone && is_unnamed && !self.text[number.clone()].starts_with("0x")
    }

    /// The runs of letters and digits. Another writer's last word may touch the wording's first.
    fn words(&self) -> Vec<Range<usize>> {
        let mut words: Vec<Range<usize>> = Vec::new();
        let letters = self.text.char_indices();
        for (at, letter) in letters.filter(|(_, it)| it.is_alphanumeric()) {
            let end = at + letter.len_utf8();
            match words.last_mut() {
                Some(word) if word.end == at && at != self.wording.start => word.end = end,
                _ => words.push(at..end),
            }
        }
        words
    }
}
