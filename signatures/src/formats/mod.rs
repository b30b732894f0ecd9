//! What crash reports and test runners look like, as tables.
//!
//! A row has literals, which the scanner searches raw bytes for, and a pattern, which a cleaned
//! line that holds one of them must match. No colour code may fall inside a literal. The first row
//! that matches wins. To add a format, add a row, and a sample in `tests/fixtures/`.

mod alibi_run;
mod allocators;
mod assertions;
mod banner;
mod checkers;
mod checks;
mod commands;
mod condition;
mod debuggers;
mod details;
mod event;
mod exits;
mod handlers;
mod remarks;
mod runners;
mod runtimes;
mod traces;
mod values;
mod words;

use std::sync::LazyLock;

pub use self::{
    alibi_run::Note,
    banner::{Banner, Confidence, Stage, function_range, match_banner, parse_banner, place},
    checks::Check,
    commands::command_line_in,
    condition::before_values,
    details::{Detail, Section},
    event::{Event, RunnerLine, only_marks_case, parse_event},
    values::{opens_value, opens_variable, without_strings},
    words::{kind_named, signal_of},
};
use crate::{
    lazy_regex::{LazyRegex, RegexMatch},
    literal_search::LiteralSearch,
};

static BANNERS: LazyLock<Table<banner::BannerFormat>> = LazyLock::new(|| {
    Table::new(&[
        alibi_run::BANNERS,
        checkers::BANNERS,
        allocators::BANNERS,
        runtimes::BANNERS,
        assertions::BANNERS,
        debuggers::BANNERS,
        handlers::BANNERS,
        exits::BANNERS,
        traces::BANNERS,
    ])
});
pub static DETAILS: LazyLock<Table<Detail>> = LazyLock::new(|| Table::new(&[details::ROWS]));
pub static REMARKS: LazyLock<Table<()>> = LazyLock::new(|| Table::new(&[remarks::ROWS]));
static EVENTS: LazyLock<Table<event::EventFormat>> =
    LazyLock::new(|| Table::new(&[alibi_run::EVENTS, runners::ROWS]));

/// When the line round a literal is looked at.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Urgency {
    Now,
    /// Only if a crash follows.
    Later,
}

/// What is searched for in raw bytes, beside a repository's own patterns.
pub fn literals(urgency: Urgency) -> Vec<&'static str> {
    let events = EVENTS.literals();
    let mut literals: Vec<&str> = events
        .filter(|(_, format)| format.event.has(urgency))
        .map(|(literal, _)| literal)
        .collect();
    if urgency == Urgency::Now {
        literals.extend(BANNERS.literals().map(|(literal, _)| literal));
    }
    literals.sort_unstable();
    literals.dedup();
    literals
}

pub struct Row<T> {
    meaning: T,
    literals: &'static [&'static str],
    pattern: &'static str,
}

pub const fn row<T>(
    meaning: T,
    literals: &'static [&'static str],
    pattern: &'static str,
) -> Row<T> {
    Row {
        meaning,
        literals,
        pattern,
    }
}

pub struct Table<T: 'static> {
    rows: Vec<(&'static Row<T>, LazyRegex)>,
    searcher: LiteralSearch,
    row_of_literal: Vec<usize>,
}

impl<T: Copy> Table<T> {
    pub fn new(groups: &[&'static [Row<T>]]) -> Self {
        let rows = || groups.iter().copied().flatten();
        let owners = rows()
            .enumerate()
            .flat_map(|(index, row)| vec![index; row.literals.len()]);
        Self {
            rows: rows()
                .map(|row| (row, LazyRegex::new(row.pattern)))
                .collect(),
            searcher: LiteralSearch::new(rows().flat_map(|row| row.literals.iter().copied())),
            row_of_literal: owners.collect(),
        }
    }

    /// The rows that a line matches, in the table's order.
    pub fn matches<'t>(&self, text: &'t str) -> impl Iterator<Item = (T, RegexMatch<'t>)> {
        let hits = self.searcher.hits(text.as_bytes());
        let mut indices: Vec<usize> = hits.map(|hit| self.row_of_literal[hit.literal]).collect();
        indices.sort_unstable();
        indices.dedup();
        indices.into_iter().filter_map(move |index| {
            let (row, pattern) = &self.rows[index];
            Some((row.meaning, pattern.find(text)?))
        })
    }

    pub fn literals<'a>(&'a self) -> impl Iterator<Item = (&'a str, T)> {
        let of_row = |row: &'a Row<T>| row.literals.iter().map(|&literal| (literal, row.meaning));
        self.rows.iter().flat_map(move |(row, _)| of_row(row))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pattern_compiles_and_asks_for_something() {
        fn check<T>(table: &Table<T>) {
            for (row, pattern) in &table.rows {
                assert!(!pattern.is_match(""), "{}", row.pattern);
            }
        }
        check(&BANNERS);
        check(&DETAILS);
        check(&REMARKS);
        check(&EVENTS);
    }
}
