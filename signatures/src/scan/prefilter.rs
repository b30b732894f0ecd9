//! Decides which lines of a log are read at all.
//!
//! Raw bytes go through a [`LiteralSearch`], with no work for each line. A literal that may announce a
//! crash or a failure has its line checked. If it does, the reader gets the latest [`Markers`], the
//! lines just before the hit, and every line after it for as long as it listens.
//!
//! Each decision depends on positions in the log alone, never on where a chunk ended.

use std::{
    ops::Range,
    sync::{Arc, LazyLock},
};

use memchr::memchr_iter;

use super::{
    lines::{line_at, line_start},
    markers::{MARKER_REACH, Markers},
    plain::PlainStretches,
    trail_feed::TrailFeed,
};
use crate::{
    Findings, Limit, Rules,
    formats::{self, Urgency},
    limits::MAX_LINE_BYTES,
    literal_search::{LiteralSearch, STRIDE},
    read::{LinesNeeded, Reader, clue_literals},
};

/// Larger chunks are pushed in pieces, so that the window stays in the processor's cache.
pub const MAX_PUSH_BYTES: usize = 128 * 1024;
const WINDOW_BYTES: usize = 1024 * 1024;
const CONTEXT_LINES: usize = 80;
const CONTEXT_BYTES: usize = 16 * 1024;
/// How far behind the search the window reaches.
const HISTORY_BYTES: usize = 32 * 1024;

static BUILT_IN: LazyLock<Arc<Searchers>> = LazyLock::new(|| Searchers::new(&Rules::default()));

#[derive(Debug)]
struct Searchers {
    /// From `first_clue` on, its literals are those of the clues.
    announcements: LiteralSearch,
    first_clue: usize,
    /// The same literals, and from `first_marker` on those of the markers.
    with_markers: LiteralSearch,
    first_marker: usize,
}

/// All positions are indices into `window`.
#[derive(Clone, Debug)]
pub struct Prefilter {
    searchers: Arc<Searchers>,
    reader: Reader,
    window: Vec<u8>,
    /// Where the search goes on.
    probe: usize,
    /// The end of the last line that the reader got.
    read: usize,
    /// The end of the last line that was checked and announced nothing.
    checked: usize,
    /// A position, and the number of its line.
    counted: usize,
    line_number: u64,
    markers: Markers,
    /// Where the search for markers has reached, unless the reader has gone further.
    marked: usize,
    plain: PlainStretches,
    trail_feed: TrailFeed,
}

impl Prefilter {
    pub fn new(rules: &Rules) -> Self {
        let is_plain = rules.patterns().is_empty();
        Self {
            searchers: if is_plain {
                Arc::clone(&BUILT_IN)
            } else {
                Searchers::new(rules)
            },
            reader: Reader::new(rules),
            window: Vec::new(),
            probe: 0,
            read: 0,
            checked: 0,
            counted: 0,
            line_number: 1,
            markers: Markers::default(),
            marked: 0,
            plain: PlainStretches::default(),
            trail_feed: TrailFeed::default(),
        }
    }

    pub fn push(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            // The window slides only when it is quite full, so at the same places for any chunks.
            if self.window.len() == WINDOW_BYTES {
                self.slide();
            }
            let (piece, rest) = bytes.split_at(bytes.len().min(WINDOW_BYTES - self.window.len()));
            self.window.extend_from_slice(piece);
            // Staying a whole line behind means that no line is ever seen unfinished.
            self.advance(self.window.len().saturating_sub(MAX_LINE_BYTES + STRIDE));
            // Counting is quickest while the bytes are still in the processor's cache.
            self.count_lines(self.probe.max(self.read));
            bytes = rest;
        }
    }

    pub fn finish(mut self) -> Findings {
        self.window.extend_from_slice(&[b'\n'; 2 * STRIDE]);
        self.advance(self.window.len());
        if self.reader.has_open_reports() {
            self.read_markers(self.window.len());
        }
        let rest = self.read..self.window.len();
        (self.trail_feed).hand_over(&self.window, rest, &mut self.reader.trail);
        self.reader.finish()
    }

    fn advance(&mut self, end: usize) {
        let end = end - end % STRIDE;
        loop {
            while self.reader.is_listening() {
                if self.read >= end {
                    return;
                }
                self.read_line();
            }
            let Some((hit, need)) = self.next_announcement(end) else {
                return;
            };
            self.catch_up(hit, need);
        }
    }

    /// The position of the next literal whose line announces a crash or a failure.
    fn next_announcement(&mut self, end: usize) -> Option<(usize, LinesNeeded)> {
        self.probe = self.probe.max(self.read - self.read % STRIDE);
        let (mut checked, mut announcing) = (self.checked.max(self.read), None);
        let (looks_for_markers, mut markers) = (self.plain.is_wanted(), Vec::new());
        let mut clues = Vec::new();
        let searcher = match looks_for_markers {
            true => &self.searchers.with_markers,
            false => &self.searchers.announcements,
        };
        let probe = searcher.search(&self.window, self.probe..end, |hit| {
            if hit.literal >= self.searchers.first_marker {
                markers.push(hit.start);
            } else if hit.literal >= self.searchers.first_clue {
                clues.push(hit.start);
            } else if hit.start >= checked {
                let start = line_start(&self.window, self.context_of(hit.start));
                let line = line_at(&self.window, start);
                checked = line.next;
                let need = self.reader.lines_needed(&self.window[line.text]);
                announcing = need.map(|need| (hit.start, need));
            }
            announcing.is_some()
        });
        let searched = self.probe..probe.unwrap_or(self.probe.max(end));
        (self.checked, self.probe) = (checked, searched.end);
        self.trail_feed.note(clues);
        if looks_for_markers {
            self.plain.note(searched, &markers);
        }
        announcing
    }

    /// Reads what led up to a hit, and the hit's own line.
    fn catch_up(&mut self, hit: usize, need: LinesNeeded) {
        let context = self.context_of(hit);
        let breaks = memchr_iter(b'\n', &self.window[context.clone()]).rev();
        let start = match need {
            LinesNeeded::None => {
                let line = self.count_lines(hit);
                return self.reader.count_step(line);
            }
            LinesNeeded::Line => line_start(&self.window, context),
            LinesNeeded::Context if context.start == self.read => self.read,
            LinesNeeded::Context => (breaks.take(CONTEXT_LINES + 1).last())
                .map_or(context.start, |index| context.start + index + 1),
        };
        self.read_markers(start);
        self.read = start;
        while self.read <= hit {
            self.read_line();
        }
    }

    /// The unread bytes just before a hit.
    fn context_of(&self, hit: usize) -> Range<usize> {
        hit.saturating_sub(CONTEXT_BYTES).max(self.read)..hit
    }

    fn read_markers(&mut self, end: usize) {
        self.collect_markers(end);
        let mut markers = std::mem::take(&mut self.markers);
        if let Some(skipped) = markers.skipped {
            self.reader.skip_markers(skipped);
        }
        for line in markers.lines() {
            self.reader.read_marker(line);
        }
    }

    fn collect_markers(&mut self, end: usize) {
        (self.trail_feed).hand_over(&self.window, self.read..end, &mut self.reader.trail);
        let start = self.marked.max(self.read);
        if self.markers.collect(&self.window, start..end, &self.plain) {
            self.plain.try_again();
        }
        self.marked = start.max(end);
    }

    fn read_line(&mut self) {
        let line = line_at(&self.window, self.read);
        let number = self.count_lines(self.read);
        self.reader.read(&self.window[line.text], number);
        if line.is_cut {
            self.reader.note_limit(Limit::LineLength);
        }
        self.read = line.next;
    }

    /// The number of the line at a position.
    fn count_lines(&mut self, position: usize) -> u64 {
        let between = self.counted.min(position)..self.counted.max(position);
        let breaks = memchr_iter(b'\n', &self.window[between]).count() as u64;
        match position < self.counted {
            true => self.line_number -= breaks,
            false => self.line_number += breaks,
        }
        self.counted = position;
        self.line_number
    }

    /// Forgets the bytes that can no longer be asked for. Their lines have been counted.
    fn slide(&mut self) {
        self.probe = self.probe.max(self.read - self.read % STRIDE);
        let gone = self.probe.saturating_sub(HISTORY_BYTES);
        self.collect_markers(gone + MARKER_REACH.min(gone));
        self.window.drain(..gone);
        self.plain.slide(gone);
        self.trail_feed.slide(gone);
        let own = [
            &mut self.probe,
            &mut self.read,
            &mut self.checked,
            &mut self.counted,
            &mut self.marked,
        ];
        for position in own {
            *position = position.saturating_sub(gone);
        }
    }
}

impl Searchers {
    fn new(rules: &Rules) -> Arc<Self> {
        let [mut now, later]: [Vec<&str>; 2] =
            [Urgency::Now, Urgency::Later].map(formats::literals);
        now.extend(rules.patterns().iter().map(|pattern| pattern.literal()));
        let first_clue = now.len();
        now.extend(clue_literals().map(|literal| -> &str { literal }));
        Arc::new(Self {
            first_clue,
            with_markers: LiteralSearch::new(now.iter().chain(&later).copied()),
            first_marker: now.len(),
            announcements: LiteralSearch::new(now),
        })
    }
}
