//! Streams one file through the scanner: a log as it is, and JUnit XML or ctest's own test by test.

use std::io::{self, BufReader, Read};

use alibi_signatures::{Attachments, Findings, OutputOf, Rules, Scanner};

use super::archive::Peeked;
use super::{ctest, junit};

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
        let (head, bytes) = open(bytes);
        let format = Format::of(&head);
        let (mut findings, mut tests) = (Findings::default(), Attachments::default());
        let result = format.read(
            bytes,
            &Scanner::new(rules),
            &mut |found, of| match (format, of) {
                (Format::Plain, _) => findings = found,
                // No console can say which tests failed in the end.
                (Format::Ctest, OutputOf::Test(name, source)) => {
                    tests.add(found, OutputOf::FailedTest(name, source))
                }
                (_, of) => tests.add(found, of),
            },
        );
        if format != Format::Plain {
            findings = findings.join(tests, rules);
        }
        Self {
            name,
            findings,
            // A crash often cuts XML short, and the file has been read all the same.
            coverage: result.map_or_else(Coverage::Partial, |_| if_whole),
        }
    }
}

/// A file's first lines, which tell its format, and the whole of it.
pub(super) fn open(bytes: impl Read) -> (String, impl Read) {
    let bytes = Peeked::new(bytes, HEAD_BYTES);
    let head = encoding_rs::UTF_8.decode(bytes.head()).0.into_owned();
    (head, bytes)
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Format {
    Junit,
    Ctest,
    Plain,
}

impl Format {
    pub fn of(head: &str) -> Self {
        match head {
            _ if junit::is_junit(head) => Self::Junit,
            _ if ctest::is_ctest_log(head) => Self::Ctest,
            _ => Self::Plain,
        }
    }

    /// Hands over what was found, even if reading fails. Returns false for XML that is cut short.
    pub fn read(
        self,
        bytes: impl Read,
        blank: &Scanner,
        on_output: &mut OnOutput,
    ) -> io::Result<bool> {
        match self {
            Self::Junit => junit::read(bytes, blank, on_output),
            Self::Ctest => ctest::read(bytes, blank, on_output).and(Ok(true)),
            Self::Plain => {
                let mut bytes = BufReader::with_capacity(BUFFER_BYTES, bytes);
                let mut scanner = blank.clone();
                let result = io::copy(&mut bytes, &mut scanner);
                on_output(scanner.findings(), OutputOf::Anything);
                result.and(Ok(true))
            }
        }
    }
}
