//! Gives the [`Trail`] its lines from the stretches that the reader skips.
//!
//! The prefilter's one search finds their literals. A shell's commands have none and may be
//! millions, so they are searched for backwards, and only the latest are read.

use std::ops::Range;

use super::{
    lines::{line_at, line_start},
    markers::MARKER_REACH,
};
use crate::read::{Trail, is_prompt, prompts};

const LATEST_COMMANDS: usize = 32;

/// All positions are indices into the window.
#[derive(Clone, Debug, Default)]
pub struct TrailFeed {
    /// Where literals start whose lines the trail has yet to get.
    hits: Vec<usize>,
    /// How far the trail has come, unless the reader has gone further.
    done: usize,
}

impl TrailFeed {
    pub fn note(&mut self, hits: Vec<usize>) {
        self.hits.extend(hits);
    }

    /// Hands over those in a range that follows all earlier ranges.
    pub fn hand_over(&mut self, window: &[u8], range: Range<usize>, trail: &mut Trail) {
        let start_of = |hit: usize| line_start(window, hit.saturating_sub(MARKER_REACH)..hit);
        // A line that the range cuts is left for the next.
        let (from, end) = (self.done.max(range.start), start_of(range.end));
        if from >= end {
            return;
        }
        let commands = prompts(&window[from..end]).map(|index| start_of(from + index));
        let commands = commands.filter(|&start| is_prompt(&window[line_at(window, start).text]));
        let mut starts: Vec<usize> = commands.take(LATEST_COMMANDS).collect();
        let after_skipped = starts.get(LATEST_COMMANDS - 1).copied();
        starts.extend(self.hits.extract_if(.., |hit| *hit < end).map(start_of));
        starts.sort_unstable();

        let (mut starts, mut next) = (starts.into_iter(), from);
        loop {
            let start = match trail.is_listening() {
                true => Some(next).filter(|&it| it < end),
                false => starts.find(|&it| it >= next),
            };
            let skipped = next..start.unwrap_or(end);
            (trail.history).read_cases(window.get(skipped).unwrap_or_default());
            let Some(start) = start else { break };
            if Some(start) == after_skipped {
                trail.skip_commands();
            }
            let line = line_at(window, start);
            trail.read(&window[line.text]);
            next = line.next.max(start + 1);
        }
        self.done = next.max(end);
    }

    /// Follows the window, which has lost its first bytes.
    pub fn slide(&mut self, gone: usize) {
        self.hits.retain(|&hit| hit >= gone);
        self.hits.iter_mut().for_each(|hit| *hit -= gone);
        self.done = self.done.saturating_sub(gone);
    }
}
