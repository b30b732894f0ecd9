//! What a database should hold. sled takes damage for the end of its log, and opens with less.

use std::path::Path;
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::files::sync_file;

const SEAL_FILE: &str = "seal";
const UNFINISHED_SEAL_FILE: &str = "seal.new";

/// A row that every commit keeps true.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Tally {
    pub commits: u64,
    /// Of all keys and values. It is unknown once a release that keeps no tally has written.
    pub bytes: Option<u64>,
    /// By how many bytes the last compaction's file was larger than hoped.
    pub overhead: u64,
}

impl Tally {
    /// It lies beyond every table, so no scan or export sees it.
    pub const KEY: &[u8] = b"\xfftally";

    /// Counts a change to `key`, given the lengths of its values.
    pub fn count(&mut self, key: &[u8], before: Option<usize>, after: Option<usize>) {
        let size = |value: Option<usize>| value.map_or(0, |value| (key.len() + value) as u64);
        self.bytes = (self.bytes).map(|bytes| (bytes + size(after)).saturating_sub(size(before)));
    }

    pub fn to_bytes(self) -> Vec<u8> {
        serde_json::to_vec(&self).expect("numbers can be written")
    }
}

/// A file beside the database that says how far that is known to be on disk.
#[derive(Serialize, Deserialize)]
pub struct Seal {
    pub commits: u64,
    /// sled's latest index. Another one shows that the database was opened without a new seal.
    pub index: Option<String>,
}

impl Seal {
    /// A garbled seal counts as none.
    pub fn read(database: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(database.join(SEAL_FILE)).ok()?).ok()
    }

    pub fn write(&self, database: &Path) -> io::Result<()> {
        let unfinished = database.join(UNFINISHED_SEAL_FILE);
        fs::write(&unfinished, serde_json::to_vec(self)?)?;
        sync_file(&unfinished)?;
        fs::rename(unfinished, database.join(SEAL_FILE))
    }
}
