//! Reads text from one mark to the next in constant memory, however far apart they are.

use std::io::{self, Read};

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};
use regex::bytes::{Regex, RegexBuilder};

const CHUNK_BYTES: u64 = 64 * 1024;
/// No mark is longer.
const MARK_BYTES: usize = 512;

pub struct Pieces<R> {
    source: DecodeReaderBytes<R, Vec<u8>>,
    buffer: Vec<u8>,
    /// How much of the buffer has been handed out.
    start: usize,
    line: u64,
    /// Set once the source has no more. An error waits until the bytes before it are handed out.
    end: Option<io::Result<()>>,
}

pub fn mark(pattern: &str) -> Regex {
    let regex = RegexBuilder::new(pattern).unicode(false).build();
    regex.expect("the pattern is valid")
}

impl<R: Read> Pieces<R> {
    /// Text in UTF-16 comes out as UTF-8, if it has a byte order mark.
    pub fn new(source: R) -> Self {
        let mut decoding = DecodeReaderBytesBuilder::new();
        Self {
            source: decoding.utf8_passthru(true).strip_bom(true).build(source),
            buffer: Vec::new(),
            start: 0,
            line: 1,
            end: None,
        }
    }

    /// Hands the text before the next mark to `take`, and returns the mark. `None` at the end.
    pub fn until(&mut self, mark: &Regex, mut take: impl FnMut(&[u8])) -> Option<Vec<u8>> {
        loop {
            let rest = &self.buffer[self.start..];
            let settled = match self.end {
                Some(_) => rest.len(),
                None => rest.len().saturating_sub(MARK_BYTES),
            };
            let found = mark.find(rest).filter(|it| it.start() < settled);
            let (text, used) = found.map_or((settled, settled), |it| (it.start(), it.end()));
            take(&rest[..text]);
            self.line += count_lines(&rest[..used]);
            self.start += used;
            if found.is_some() || self.end.is_some() {
                return found.map(|it| it.as_bytes().to_vec());
            }
            self.refill();
        }
    }

    /// The line that reading has reached, counted from 1.
    pub fn line(&self) -> u64 {
        self.line
    }

    /// Whether the source ended as it should.
    pub fn finish(self) -> io::Result<()> {
        self.end.unwrap_or(Ok(()))
    }

    fn refill(&mut self) {
        self.buffer.drain(..std::mem::take(&mut self.start));
        let mut chunk = self.source.by_ref().take(CHUNK_BYTES);
        self.end = match chunk.read_to_end(&mut self.buffer) {
            Ok(1..) => None,
            result => Some(result.map(drop)),
        };
    }
}

pub fn count_lines(text: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', text).count() as u64
}
