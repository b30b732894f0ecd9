//! Streams one file through the scanner: a log as it is, and JUnit XML test by test.

use std::io::{self, BufReader, Read};

use alibi_signatures::{Attachments, Findings, OutputOf, Rules, Scanner};

use super::archive::Peeked;
use super::junit;

const HEAD_BYTES: usize = 8 * 1024;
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

/// Takes what was found in a file, or in one test's part of it.
pub type OnOutput<'a> = dyn FnMut(Findings, OutputOf) + 'a;

impl<'a> Log<'a> {
    /// Reads a file with no console beside it. `if_whole` is the coverage unless reading fails.
    pub fn scan(name: &'a str, bytes: impl Read, if_whole: Coverage, rules: &Rules) -> Self {
        let (scanner, (head, bytes)) = (Scanner::new(rules), open(bytes));
        let (findings, result) = if junit::is_junit(&head) {
            let mut tests = Attachments::default();
            let result = junit::read(bytes, &scanner, &mut |found, of| tests.add(found, of));
            // A crash often cuts the XML short, and the file has been read all the same.
            (Findings::default().join(tests, rules), result.map(drop))
        } else {
            scan_plain(bytes, scanner)
        };
        Self {
            name,
            findings,
            coverage: result.map_or_else(Coverage::Partial, |()| if_whole),
        }
    }
}

/// A file's first lines, which tell its format, and the whole of it.
pub(super) fn open(bytes: impl Read) -> (String, impl Read) {
    let bytes = Peeked::new(bytes, HEAD_BYTES);
    let head = encoding_rs::UTF_8.decode(bytes.head()).0.into_owned();
    (head, bytes)
}

/// What was found, even if reading failed.
pub(super) fn scan_plain(bytes: impl Read, mut scanner: Scanner) -> (Findings, io::Result<()>) {
    let mut bytes = BufReader::with_capacity(BUFFER_BYTES, bytes);
    let result = io::copy(&mut bytes, &mut scanner).map(drop);
    (scanner.findings(), result)
}
