//! The lines of a report, as far as they fit, with their commands abridged.

use crate::{
    limits::{MAX_EXCERPT_BYTES, clip},
    reproduce::{abridged, is_unfinished_command},
};

/// After so many lines that say nothing, the rest of a gap is left out.
const MAX_GAP_LINES: u32 = 6;
const CUT_MARK: &str = "[…]\n";

#[derive(Clone, Debug, Default)]
pub struct Excerpt {
    text: String,
    /// The length without the lines that have followed the last telling one.
    kept: usize,
    gap: u32,
    is_full: bool,
    /// The rest of this gap may be part of a command.
    hides_gap: bool,
}

impl Excerpt {
    /// Adds a line of the report.
    pub fn push(&mut self, line: &str) {
        if self.gap > MAX_GAP_LINES || self.hides_gap && self.gap > 0 {
            self.append(CUT_MARK.trim_end());
        }
        self.append(line);
        self.kept = self.text.len();
        self.gap = 0;
        self.hides_gap = !self.is_full && is_unfinished_command(line);
    }

    /// Adds a line that stays only if the report goes on after it.
    pub fn push_filler(&mut self, line: &str) {
        self.gap = self.gap.saturating_add(1);
        if self.gap <= MAX_GAP_LINES && !self.hides_gap && !self.is_full {
            self.append(line);
            self.hides_gap = is_unfinished_command(line);
        }
    }

    /// Leaves out the lines before the next telling one.
    pub fn hide_gap(&mut self) {
        self.hides_gap = true;
    }

    pub fn finish(mut self) -> String {
        self.text.truncate(self.kept);
        self.text
    }

    fn append(&mut self, line: &str) {
        if self.is_full {
            return;
        }
        let line = clip(&abridged(line)) + "\n";
        self.is_full = self.text.len() + line.len() + CUT_MARK.len() > MAX_EXCERPT_BYTES;
        self.text
            .push_str(if self.is_full { CUT_MARK } else { &line });
    }
}
