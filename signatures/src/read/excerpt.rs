//! The lines of a report, as far as they fit.

use crate::limits::{MAX_EXCERPT_BYTES, clip};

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
}

impl Excerpt {
    /// Adds a line of the report.
    pub fn push(&mut self, line: &str) {
        if self.gap > MAX_GAP_LINES {
            self.append(CUT_MARK.trim_end());
        }
        self.append(line);
        self.kept = self.text.len();
        self.gap = 0;
    }

    /// Adds a line that stays only if the report goes on after it.
    pub fn push_filler(&mut self, line: &str) {
        self.gap = self.gap.saturating_add(1);
        if self.gap <= MAX_GAP_LINES {
            self.append(line);
        }
    }

    pub fn finish(mut self) -> String {
        self.text.truncate(self.kept);
        self.text
    }

    fn append(&mut self, line: &str) {
        if self.is_full {
            return;
        }
        let line = clip(line) + "\n";
        self.is_full = self.text.len() + line.len() + CUT_MARK.len() > MAX_EXCERPT_BYTES;
        self.text
            .push_str(if self.is_full { CUT_MARK } else { &line });
    }
}
