//! Streams one log through the scanner.

use std::io::{self, BufRead, BufReader, Read};

use alibi_signatures::{Findings, Rules, Scanner};

const BUFFER_BYTES: usize = 64 * 1024;

pub struct Log<'a> {
    /// The file, and the entries within it if it is an archive.
    pub name: &'a str,
    pub findings: Findings,
    pub coverage: Coverage,
}

/// How far the findings speak for the file. Only whole text can be said to have no crash.
pub enum Coverage {
    WholeText,
    /// It may hold a log in a format that Alibi does not know.
    Binary,
    /// Reading ended early. A download that broke off still has its crash.
    Partial(io::Error),
}

impl<'a> Log<'a> {
    /// `if_whole` is the coverage unless reading fails.
    pub fn scan(name: &'a str, bytes: impl Read, if_whole: Coverage, rules: &Rules) -> Self {
        let mut scanner = Scanner::new(rules);
        let mut bytes = BufReader::with_capacity(BUFFER_BYTES, bytes);
        let coverage = loop {
            match bytes.fill_buf() {
                Ok([]) => break if_whole,
                Ok(chunk) => scanner.feed(chunk),
                Err(cause) => break Coverage::Partial(cause),
            }
            bytes.consume(bytes.buffer().len());
        };
        Self {
            name,
            findings: scanner.findings(),
            coverage,
        }
    }
}
