//! The bounds that keep the scanner's memory constant and a stored crash small.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::redact;

pub const MAX_LINE_BYTES: usize = 32 * 1024;
pub const MAX_FRAMES: usize = 128;
/// For the stacks beside the crashing one.
pub const MAX_OTHER_FRAMES: usize = 32;
/// The kinds share them evenly.
pub const MAX_CRASHES: usize = 400;
pub const MAX_FAILED_TESTS: usize = 100;
/// For writers that interleave their lines, such as MPI ranks.
pub const MAX_WRITERS: usize = 1024;
/// For the lines that start and end tests between two reports.
pub const MAX_TEST_LINE_BYTES: usize = 8 << 20;
/// For a name, a path, a message and a line of an excerpt.
pub const MAX_TEXT_BYTES: usize = 300;
pub const MAX_EXCERPT_BYTES: usize = 6000;

/// A bound on what the scanner keeps. Displays as a sentence for the reader of a report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Limit {
    /// A line in or near a crash report was too long to be read in one piece.
    LineLength,
    /// A stack had more frames than are kept.
    Frames,
    /// The log had more crashes of one kind than are kept.
    Crashes,
    /// The log had more failed tests than are kept.
    FailedTests,
    /// More writers interleaved their lines than are told apart.
    Writers,
    /// More lines that may start or end a test came before a crash than are remembered.
    TestLines,
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Limit::LineLength => {
                write!(
                    f,
                    "A line of more than {MAX_LINE_BYTES} bytes was read in pieces."
                )
            }
            Limit::Frames => write!(f, "A stack was cut after {MAX_FRAMES} frames."),
            Limit::Crashes => write!(
                f,
                "Only {MAX_CRASHES} distinct crashes were kept, shared evenly among their kinds."
            ),
            Limit::FailedTests => {
                write!(
                    f,
                    "Only the first {MAX_FAILED_TESTS} failed tests were kept."
                )
            }
            Limit::Writers => write!(
                f,
                "More than {MAX_WRITERS} writers were interleaved, so a crash may lack its test or its stack."
            ),
            Limit::TestLines => write!(
                f,
                "Only the last {} MiB of lines about tests were kept before a crash, so it may lack its test.",
                MAX_TEST_LINE_BYTES >> 20
            ),
        }
    }
}

/// A copy of at most [`MAX_TEXT_BYTES`]. Secrets go before the cut, which could disguise them.
pub fn clip(text: &str) -> String {
    if text.len() <= MAX_TEXT_BYTES {
        return text.to_owned();
    }
    let text = redact(text);
    if text.len() <= MAX_TEXT_BYTES {
        return text.into_owned();
    }
    let end = text.floor_char_boundary(MAX_TEXT_BYTES - '…'.len_utf8());
    format!("{}…", &text[..end])
}
