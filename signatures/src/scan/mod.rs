//! Streams a log: decodes it, searches it for literals, and hands the lines round a hit to the reader.

mod encoding;
mod lines;
mod markdown;
mod markers;
mod plain;
mod prefilter;
mod trail_feed;

use self::{encoding::Decoder, prefilter::Prefilter};
use crate::{Findings, Report, Rules};

/// Reads a log of any size in constant memory and linear time.
///
/// The log is read as UTF-8, or as UTF-16 if it starts with that byte order mark, and may hold any
/// bytes. A scanner is also an [`io::Write`](std::io::Write) that never fails, so
/// [`io::copy`](std::io::copy) can feed it.
#[derive(Clone, Debug)]
pub struct Scanner {
    decoder: Decoder,
    prefilter: Prefilter,
}

impl Scanner {
    /// A scanner for one log. Cheap to make.
    pub fn new(rules: &Rules) -> Self {
        Self {
            decoder: Decoder::new(),
            prefilter: Prefilter::new(rules),
        }
    }

    /// Reads the next bytes. Where the chunks are cut makes no difference.
    pub fn feed(&mut self, chunk: &[u8]) {
        for piece in chunk.chunks(prefilter::MAX_PUSH_BYTES) {
            self.prefilter.push(&self.decoder.decode(piece));
        }
    }

    /// Ends the log.
    pub fn finish(self) -> Report {
        self.findings().into()
    }

    /// Ends the log, and also tells what it says about each crash's tests.
    pub fn findings(self) -> Findings {
        self.prefilter.finish()
    }
}

impl std::io::Write for Scanner {
    fn write(&mut self, chunk: &[u8]) -> std::io::Result<usize> {
        self.feed(chunk);
        Ok(chunk.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

/// Scans text that a person pasted in Markdown, where it may have gained escapes and lost its
/// line breaks.
pub fn scan_text(text: &str, rules: &Rules) -> Report {
    Findings::in_text(text, rules).into()
}

impl Findings {
    /// Scans pasted text as [`scan_text`] does.
    pub fn in_text(text: &str, rules: &Rules) -> Self {
        let mut scanner = Scanner::new(rules);
        scanner.feed(markdown::to_plain(text).as_bytes());
        scanner.findings()
    }
}
