//! Finds the artifacts that a job's log says it uploaded.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::pieces::mark;
use crate::model::ArtifactId;

/// As many as GitHub lets a job upload.
const MOST_IDS: usize = 500;
const WORDS: &str = "Artifact ID is ";
/// Longer than the words, an id and a line's end.
const SEAM_BYTES: usize = 48;

static UPLOAD: LazyLock<Regex> = LazyLock::new(|| mark(&format!(r"{WORDS}\d{{1,19}}\r?\n")));

#[derive(Default)]
pub struct UploadLines {
    ids: BTreeSet<ArtifactId>,
    /// The last bytes so far.
    tail: Vec<u8>,
}

impl UploadLines {
    pub fn feed(&mut self, chunk: &[u8]) {
        let mut seam = std::mem::take(&mut self.tail);
        seam.extend_from_slice(&chunk[..chunk.len().min(SEAM_BYTES)]);
        self.search(&seam);
        self.search(chunk);
        let last = if chunk.len() > SEAM_BYTES {
            chunk
        } else {
            &seam
        };
        self.tail = last[last.len().saturating_sub(SEAM_BYTES)..].to_vec();
    }

    pub fn finish(mut self) -> Vec<ArtifactId> {
        self.feed(b"\n");
        self.ids.into_iter().collect()
    }

    fn search(&mut self, text: &[u8]) {
        for line in UPLOAD.find_iter(text) {
            let digits = String::from_utf8_lossy(&line.as_bytes()[WORDS.len()..]);
            if self.ids.len() < MOST_IDS {
                self.ids.extend(digits.trim_end().parse().map(ArtifactId));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ids(log: &str, chunk_bytes: usize) -> Vec<u64> {
        let mut lines = UploadLines::default();
        (log.as_bytes().chunks(chunk_bytes)).for_each(|chunk| lines.feed(chunk));
        lines.finish().iter().map(|id| id.0).collect()
    }

    #[test]
    fn ids_that_end_a_line_are_found_wherever_the_chunks_are_cut() {
        let log = "Artifact logs has been successfully uploaded! Artifact ID is 4100200300\r\n\
                   echo Artifact ID is 5 or so\nArtifact ID is 123456789012345678901234\n\
                   Artifact ID is 4100200300\nArtifact ID is 77";
        for size in 1..=log.len() {
            assert_eq!(ids(log, size), [77, 4100200300], "{size}");
        }
    }

    #[test]
    fn a_flood_of_ids_is_cut() {
        let log = String::from_iter((0..2000).map(|id| format!("Artifact ID is {id}\n")));
        assert_eq!(ids(&log, 1000).len(), MOST_IDS);
    }
}
