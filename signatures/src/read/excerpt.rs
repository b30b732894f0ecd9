//! The lines of a report that were understood, as far as they fit. A mark stands for the others.

use super::line::Line;
use crate::limits::{MAX_EXCERPT_BYTES, clip};

/// After so many lines that say nothing, the rest of a gap is left out.
const MAX_GAP_LINES: u32 = 6;
const CUT_MARK: &str = "[…]\n";

#[derive(Clone, Debug, Default)]
pub struct Excerpt {
    text: String,
    /// The length without the lines that have followed the last telling one.
    kept: usize,
    /// The length before that one.
    kept_before: usize,
    gap: u32,
    is_full: bool,
}

/// Each takes a line with the way to quote it, which is not tried once there is no room.
impl Excerpt {
    /// Adds a line of the report.
    pub fn push(&mut self, line: &Line, quote: impl FnOnce() -> Option<String>) {
        if !self.is_full {
            self.kept_before = self.text.len();
            self.append(line, quote());
        }
        (self.kept, self.gap) = (self.text.len(), 0);
    }

    /// Adds a line that stays only if the report goes on after it.
    pub fn push_filler(&mut self, line: &Line, quote: impl FnOnce() -> Option<String>) {
        if !self.is_full {
            let quoted = (self.gap < MAX_GAP_LINES).then(quote).flatten();
            self.gap += u32::from(quoted.is_some());
            self.append(line, quoted);
        }
    }

    /// Takes out the last line of the report, which was only the start of one.
    pub fn take_back(&mut self) {
        if !self.is_full {
            self.text.truncate(self.kept_before);
        }
    }

    /// Makes one line of a frame whose arguments gdb wrapped, and the place that was just added.
    pub fn join_wrapped_frame(&mut self) {
        let Some((before, place)) = self.text.split_at_checked(self.kept_before) else {
            return;
        };
        let frame = before.strip_suffix(CUT_MARK).unwrap_or(before);
        let call = (frame.strip_suffix(" (\n")).or_else(|| frame.strip_suffix(" (…,\n"));
        if let Some(call) = call.filter(|_| !self.is_full && place.starts_with([' ', '\t'])) {
            self.text = format!("{call} (…) {}", place.trim_start());
            (self.kept, self.kept_before) = (self.text.len(), self.text.len());
        }
    }

    pub fn finish(mut self) -> String {
        self.text.truncate(self.kept);
        self.text
    }

    fn append(&mut self, line: &Line, quoted: Option<String>) {
        let follows_mark = self.text.ends_with(CUT_MARK);
        let quoted = match quoted {
            Some(text) if follows_mark && !text.contains(char::is_alphanumeric) => return,
            Some(text) => Some(clip([line.label, &text].concat().trim_end()) + "\n"),
            None => None,
        };
        let room = MAX_EXCERPT_BYTES.saturating_sub(self.text.len() + CUT_MARK.len());
        self.is_full = quoted.as_ref().is_some_and(|it| it.len() > room);
        match quoted {
            Some(text) if !self.is_full => self.text.push_str(&text),
            _ if follows_mark => {}
            _ => self.text.push_str(CUT_MARK),
        }
    }
}
