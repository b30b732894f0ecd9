//! Keeps the latest lines that may start or end a test, in case a crash follows.
//!
//! A log may have millions, and only the last few before a crash matter. So they are searched for
//! backwards, and only when a crash was found or the bytes are about to be forgotten.

use std::{collections::VecDeque, ops::Range, sync::LazyLock};

use memchr::memchr2;

use super::lines::line_start;
use crate::{
    Rules,
    formats::{self, Urgency},
    literal_search::{LiteralSearch, STRIDE},
};

const MAX_MARKERS: usize = 256;
/// How much of a marker's line is read on either side of it.
pub const MARKER_REACH: usize = 1024;
const BLOCK_BYTES: usize = 4096;

static SEARCHER: LazyLock<LiteralSearch> =
    LazyLock::new(|| LiteralSearch::new(formats::literals(&Rules::default(), Urgency::Later)));

#[derive(Clone, Debug, Default)]
pub struct Markers {
    pub lines: VecDeque<Vec<u8>>,
    /// There were more than are kept.
    pub some_were_lost: bool,
}

impl Markers {
    /// Adds those in a range of the window that follows all earlier ranges.
    pub fn collect(&mut self, window: &[u8], range: Range<usize>) {
        let [first, last] = [range.start, range.end].map(|position| position - position % STRIDE);
        let mut latest_first = Vec::new();
        for block in (first..last).step_by(BLOCK_BYTES).rev() {
            let known = latest_first.len();
            SEARCHER.search(window, block..last.min(block + BLOCK_BYTES), |hit| {
                latest_first.push(hit.start);
                false
            });
            latest_first[known..].reverse();
            if latest_first.len() > MAX_MARKERS {
                break;
            }
        }
        self.some_were_lost |= self.lines.len() + latest_first.len() > MAX_MARKERS;
        for &position in latest_first.iter().take(MAX_MARKERS).rev() {
            if self.lines.len() == MAX_MARKERS {
                self.lines.pop_front();
            }
            self.lines.push_back(line_round(window, position).to_vec());
        }
    }
}

fn line_round(window: &[u8], position: usize) -> &[u8] {
    let start = line_start(window, position.saturating_sub(MARKER_REACH)..position);
    let rest = &window[position..window.len().min(position + MARKER_REACH)];
    &window[start..position + memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())]
}
