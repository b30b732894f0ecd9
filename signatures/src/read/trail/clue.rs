//! The lines that say what is being run, and how.

use std::sync::LazyLock;

use memchr::{memchr2_iter, memrchr2};

use self::Clue::*;
use crate::{
    formats::{Row, Table, row},
    lazy_regex::RegexMatch,
    literal_search::LiteralSearch,
};

/// No timestamp and label before a shell's prompt are longer.
const MAX_MARGIN_BYTES: usize = 100;

/// Each pattern's group `it` holds what the line tells.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Clue {
    ActionsStep,
    Step,
    System,
    Image,
    Ctest,
    CtestCommand,
    CtestVariables,
    CtestEnded,
    /// Whatever ran in this stream has ended.
    Boundary,
    Valgrind,
    Filter,
    Seed,
    Shard,
    Repeat,
    GoogleTest,
    Catch2,
    Pytest,
    PytestFlag,
    PytestPlatform,
    Cargo,
    RunEnded,
}

#[rustfmt::skip]
const ROWS: &[Row<Clue>] = &[
    row(ActionsStep, &["##[group]Run "], r"^##\[group\]Run (?<it>.*)"),
    row(Step, &["##[section]", "[Pipeline] sh", "[Pipeline] bat", "section_start:"],
        r"^(?:##\[section\]Starting|\[Pipeline\] (?:sh|bat)$|section_start:)"),
    row(System, &["]Operating System", "]Runner Image"], r"^##\[group\](?:Operating System|Runner Image)$"),
    row(Image, &["executor with image "], r"^Using \w+ executor with image (?:\S+/)?(?<it>[\w.:-]{1,60}) "),
    row(Ctest, &["Test project "], r"^Test project (?<it>.{1,300})$"),
    row(CtestCommand, &["Test command: "], r"^Test command: (?<it>.+)"),
    row(CtestVariables, &["Environment variables:"], r"^Environment variables:$"),
    row(CtestEnded, &["% tests passed"], r"\d% tests passed"),
    row(Boundary, &["Test output for ", "Executing tests from"], r"= Test output for |^Executing tests from"),
    row(Valgrind, &["Command: "], r"^Command: (?<it>.+)"),
    row(Filter, &["Google Test filter"], r"^Note: Google Test filter = (?<it>.+)"),
    row(Seed, &["Note: Randomizing"], r"^Note: Randomizing tests' orders with a seed of (?<it>\d{1,10}) "),
    row(Shard, &["This is test shard"], r"^Note: This is test shard (?<it>\d{1,5}) of (?<of>\d{1,5})\."),
    row(Repeat, &["Repeating all tests"], r"^Repeating all tests \(iteration (?<it>\d+)"),
    row(GoogleTest, &["[==========]"], r"\[=+\] Running \d"),
    row(RunEnded, &["[==========]", "All tests passed (", "test cases: ", "test result: "],
        r"\[=+\] .* ran\b|^All tests passed \(|^test cases: |^test result: "),
    row(Catch2, &["Randomness seeded"], r"^Randomness seeded to: (?<it>\d{1,10})$"),
    row(Pytest, &["test session starts"], r"= test session starts ="),
    row(PytestFlag, &["Using --random"], r"^Using (?<it>--random[\w-]{1,20}=\w{1,10})$"),
    row(PytestPlatform, &[" -- Python "], r"^platform (?<it>[a-z\d]{1,12}) -- (?<of>Python \d[\w.]{1,10}),"),
    row(Cargo, &["Running unittests ", ".rs (target"], r"^\s*Running (?:unittests )?\S+\.rs \((?<it>\S+)\)$"),
];
/// Traced lines with these are read even if many commands follow them.
const SETTINGS: [&str; 2] = ["+ export ", "+ unset "];

static TABLE: LazyLock<Table<Clue>> = LazyLock::new(|| Table::new(&[ROWS]));
static SEARCHER: LazyLock<LiteralSearch> = LazyLock::new(|| LiteralSearch::new(clue_literals()));

pub fn clue_literals() -> impl Iterator<Item = &'static str> {
    TABLE.literals().map(|(literal, _)| literal).chain(SETTINGS)
}

pub fn parse(text: &str) -> Option<(Clue, RegexMatch<'_>)> {
    TABLE.matches(text).next()
}

pub fn may_be_clue(raw: &[u8]) -> bool {
    prompts(raw).next().is_some() || SEARCHER.hits(raw).next().is_some()
}

/// Where a `+ ` or a `$ ` may start a command, last first. They are too short for the literal search.
pub fn prompts(bytes: &[u8]) -> impl Iterator<Item = usize> {
    memchr2_iter(b'+', b'$', bytes).rev().filter(|&index| {
        if !matches!(bytes.get(index + 1), Some(b' ' | b'\x1b')) {
            return false;
        }
        let margin = &bytes[index.saturating_sub(MAX_MARGIN_BYTES)..index];
        let start = memrchr2(b'\n', b'\r', margin);
        let mut own = &margin[start.map_or(0, |it| it + 1)..];
        while let [rest @ .., b'+'] = own {
            own = rest;
        }
        let follows_dressing = matches!(
            own,
            [] | [.., b'\x07']
                | [.., b'0'..=b'9', b'm']
                | [.., b'Z' | b']' | b'|' | b':' | b'0'..=b'9', b' ']
        );
        follows_dressing && (start.is_some() || index < MAX_MARGIN_BYTES)
    })
}
