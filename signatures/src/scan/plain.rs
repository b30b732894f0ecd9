//! Remembers where the search for announcements has met no marker.
//!
//! A build's output has none, and would be searched in vain a second time. So the first search looks
//! for markers too, until they prove to be many. This changes the speed alone, never the result.

use std::ops::Range;

/// A shorter stretch is not worth skipping.
const MIN_BYTES: usize = 8 * 1024;
/// So many markers since the last long stretch are a test run's.
const MANY_MARKERS: usize = 512;
/// No literal is longer, so the search finds one within so many bytes of its start.
const LITERAL_REACH: usize = 128;

/// All positions are indices into the window.
#[derive(Clone, Debug, Default)]
pub struct PlainStretches {
    /// In order. The last may still grow.
    stretches: Vec<Range<usize>>,
    markers_met: usize,
}

impl PlainStretches {
    pub fn is_wanted(&self) -> bool {
        self.markers_met < MANY_MARKERS
    }

    pub fn try_again(&mut self) {
        self.markers_met = 0;
    }

    /// Takes in a range that was searched, and where its markers start.
    pub fn note(&mut self, searched: Range<usize>, markers: &[usize]) {
        let last = (self.stretches).pop_if(|it| it.end == searched.start || it.len() < MIN_BYTES);
        let grown = last.filter(|it| it.end == searched.start);
        let mut start = grown.map_or(searched.start, |it| it.start);
        for &marker in markers {
            if marker > start + MIN_BYTES {
                self.stretches.push(start..marker - LITERAL_REACH);
                self.markers_met = 0;
            }
            self.markers_met += 1;
            start = start.max(marker + LITERAL_REACH);
        }
        self.stretches.push(start..searched.end);
    }

    pub fn hold(&self, range: &Range<usize>) -> bool {
        (self.stretches.iter()).any(|it| it.start <= range.start && range.end <= it.end)
    }

    /// Follows the window, which has lost its first bytes.
    pub fn slide(&mut self, gone: usize) {
        self.stretches.retain(|it| it.end > gone);
        for stretch in &mut self.stretches {
            *stretch = stretch.start.saturating_sub(gone)..stretch.end - gone;
        }
    }
}
