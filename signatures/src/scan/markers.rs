//! Keeps the lines that may start or end a test, in case a crash follows.
//!
//! A log may have millions. They are searched for backwards, and only when a crash was found or the
//! bytes are about to be forgotten. A lone writer's latest tests make its earlier ones outdated, so
//! the search stops there. All other markers are kept up to a limit, since the one that matters may
//! lie behind any number of a neighbour's, or of lines that only look like one.

use std::{collections::VecDeque, ops::Range, sync::LazyLock};

use memchr::memchr2;

use super::{lines::line_start, plain::PlainStretches};
use crate::{
    formats::{self, Urgency},
    limits::MAX_TEST_LINE_BYTES,
    literal_search::{Hit, LiteralSearch, STRIDE},
    read::{Skipped, is_lone_marker, names_writer},
};

/// The search goes back so far at least.
const LATEST_MARKERS: usize = 256;
/// So many lines about tests tell which one is running, even if ranks share the stream.
const LATEST_TEST_LINES: usize = 16;
/// One marker in so many is looked at for a writer's label.
const SAMPLE_STEP: usize = 63;
/// How much of a marker's line is read on either side of it.
pub const MARKER_REACH: usize = 1024;
const BLOCK_BYTES: usize = 4096;

static LITERALS: LazyLock<Vec<&str>> = LazyLock::new(|| formats::literals(Urgency::Later));
static SEARCHER: LazyLock<LiteralSearch> = LazyLock::new(|| LiteralSearch::new(LITERALS.clone()));
/// For each literal, whether it can do no more than start or end a case.
static MARKS_CASE: LazyLock<Vec<bool>> = LazyLock::new(|| {
    LITERALS
        .iter()
        .map(|it| formats::only_marks_case(it))
        .collect()
});

#[derive(Clone, Debug, Default)]
pub struct Markers {
    /// Each ends in a line break.
    lines: VecDeque<u8>,
    has_several_writers: bool,
    /// Some came before those that are kept.
    pub skipped: Option<Skipped>,
}

impl Markers {
    /// Adds those in a range of the window that follows all earlier ranges. Returns whether they were few.
    pub fn collect(&mut self, window: &[u8], range: Range<usize>, plain: &PlainStretches) -> bool {
        let [first, last] = [range.start, range.end].map(|position| position - position % STRIDE);
        let mut blocks = (first..last).step_by(BLOCK_BYTES).rev();
        let mut latest_first = Vec::new();
        let search = |block: usize, found: &mut Vec<Hit>| {
            let (known, block) = (found.len(), block..last.min(block + BLOCK_BYTES));
            if plain.hold(&block) {
                return;
            }
            SEARCHER.search(window, block, |hit| {
                found.push(hit);
                false
            });
            found[known..].reverse();
        };
        while latest_first.len() < LATEST_MARKERS
            && let Some(block) = blocks.next()
        {
            search(block, &mut latest_first);
        }
        let mut sample = latest_first.iter().step_by(SAMPLE_STEP);
        self.has_several_writers = self.has_several_writers
            || sample.any(|hit| names_writer(&window[line_round(window, hit.start)]));
        let were_few = latest_first.len() < LATEST_MARKERS;
        if !self.has_several_writers
            && blocks.len() > 0
            && let Some(start) = start_of_latest_tests(window, &latest_first)
        {
            self.lines.clear();
            self.skipped = Some(Skipped::Outdated);
            latest_first.retain(|hit| hit.start >= start || !MARKS_CASE[hit.literal]);
        } else {
            blocks.for_each(|block| search(block, &mut latest_first));
        }
        for line in lines_of(window, latest_first.iter().rev()) {
            self.keep(&window[line]);
        }
        were_few
    }

    pub fn lines(&mut self) -> impl Iterator<Item = &[u8]> {
        let lines = self.lines.make_contiguous().split(|&byte| byte == b'\n');
        lines.filter(|line| !line.is_empty())
    }

    fn keep(&mut self, line: &[u8]) {
        self.make_room(line.len() + 1);
        self.lines.extend(line);
        self.lines.push_back(b'\n');
    }

    fn make_room(&mut self, bytes: usize) {
        while self.lines.len() + bytes > MAX_TEST_LINE_BYTES {
            let end = self.lines.iter().position(|&byte| byte == b'\n');
            self.lines
                .drain(..end.map_or(self.lines.len(), |end| end + 1));
            self.skipped = Some(Skipped::OverLimit);
        }
    }
}

/// Where a lone writer's last few lines about tests start, if the hits reach so many.
fn start_of_latest_tests(window: &[u8], latest_first: &[Hit]) -> Option<usize> {
    let lines = lines_of(window, latest_first.iter());
    let mut about_tests = lines.filter(|line| is_lone_marker(&window[line.clone()]));
    Some(about_tests.nth(LATEST_TEST_LINES - 1)?.start)
}

/// The line of each hit, once for all the hits that it holds. They may come in either direction.
fn lines_of<'a>(
    window: &[u8],
    hits: impl Iterator<Item = &'a Hit>,
) -> impl Iterator<Item = Range<usize>> {
    let mut line = 0..0;
    hits.filter_map(move |hit| {
        if line.contains(&hit.start) {
            return None;
        }
        line = line_round(window, hit.start);
        Some(line.clone())
    })
}

fn line_round(window: &[u8], position: usize) -> Range<usize> {
    let start = line_start(window, position.saturating_sub(MARKER_REACH)..position);
    let rest = &window[position..window.len().min(position + MARKER_REACH)];
    start..position + memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())
}
