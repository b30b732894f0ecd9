//! What `alibi-run` prints: a banner above each stack, and later its notes on the process that died.
//!
//! Jobs and servers are upgraded apart, so every line that a release printed must stay readable.

use super::{
    banner::{BannerRows, Stage::Debugger, banner},
    event::{Event, EventRows, event},
};
use crate::{
    FurtherRuns, Kind, LaterTests, lazy_regex::LazyRegex, limits::clip, reporter::Reporter,
};

#[rustfmt::skip]
pub(super) const BANNERS: BannerRows = &[
    banner(Debugger, Reporter::AlibiRun, Some(Kind::Abort), &["alibi-run: process "],
        r"alibi-run: process (?<process>\d+) \((?<program>.*?)\) died of (?<what>(?:a stack overflow, with )?SIG[A-Z]+).*?(?:, in (?<test>.+))?$"),
];

#[rustfmt::skip]
pub(super) const EVENTS: EventRows = &[
    event(Event::Note, &["alibi-run: process "], r"alibi-run: process (?<process>\d+): (?<note>.+)"),
];

static FURTHER_RUNS: LazyRegex =
    LazyRegex::new(r" crashed in (?<crashes>\d+) of (?<runs>\d+) further runs?(?:;[^;]*)?$");
static LATER_TESTS: LazyRegex = LazyRegex::new(concat!(
    r"^of (?:the \d+ tests? after the crash|(?<whole>\d+) tests? of the program), (?<passed>\d+) passed, ",
    r"(?<skipped>\d+) skipped, (?<failed>\d+) failed, (?<not_run>\d+) not run",
));

/// What a note says of a process.
#[derive(Clone, Debug, PartialEq)]
pub enum Note {
    /// A program above it passed.
    Survived,
    /// The running case started it.
    ChildOfCase,
    FurtherRuns(FurtherRuns),
    LaterTestFailed(String),
    LaterTests(LaterTests),
    /// Words for people alone.
    Other,
}

impl Note {
    /// Whether it comes while the command is still running.
    pub fn is_live(&self) -> bool {
        matches!(self, Self::Survived | Self::ChildOfCase)
    }

    pub fn parse(text: &str) -> Self {
        if text.ends_with(" passed in spite of this death") {
            return Self::Survived;
        }
        if text.starts_with("it was a child of the running test") {
            return Self::ChildOfCase;
        }
        if let Some(test) = text.strip_suffix(" failed after the crash") {
            return Self::LaterTestFailed(clip(test));
        }
        let counts = later_tests(text).map(Self::LaterTests);
        (counts.or_else(|| further_runs(text).map(Self::FurtherRuns))).unwrap_or(Self::Other)
    }
}

fn further_runs(text: &str) -> Option<FurtherRuns> {
    let found = FURTHER_RUNS.find(text)?;
    FurtherRuns::new(found.number("crashes")?, found.number("runs")?)
}

fn later_tests(text: &str) -> Option<LaterTests> {
    let found = LATER_TESTS.find(text)?;
    Some(LaterTests {
        passed: found.number("passed")?,
        skipped: found.number("skipped")?,
        failed: found.number("failed")?,
        not_run: found.number("not_run")?,
        failed_names: Vec::new(),
        is_whole_program: found.get("whole").is_some(),
    })
}
