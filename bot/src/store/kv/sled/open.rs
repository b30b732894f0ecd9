//! One opening of a sled database: its checks, reads and writes.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};
use std::{fs, thread};

use super::damage::{self, contain, damaged};
use super::files;
use super::folder::{create_private, failed};
use super::snapshot::Undos;
use super::tally::{Seal, Tally};
use crate::store::kv::StoreError;
use crate::store::kv::backend::{Batch, Direction, Row, Span};

const CACHE_BYTES: u64 = 16 << 20;
/// Rows arrive in order, and the current database still has its own cache.
const CACHE_BYTES_WHILE_FILLING: u64 = 1 << 20;
/// sled notes where its pages are only when it opens, and replays all that was written since. So it
/// is opened anew after this much, or a start would take longer the longer the last run was.
pub const MOST_BYTES_TO_REPLAY: usize = 48 << 20;

/// At each tick, sled syncs its file and frees at most one of its segments.
const TICK: Duration = Duration::from_millis(500);
pub const TICK_WHILE_FILLING: Duration = Duration::from_millis(5);

pub struct Open {
    db: sled::Db,
    path: PathBuf,
    pub tally: Tally,
    pub undos: Undos,
    pub bytes_written: usize,
    sealed_commits: AtomicU64,
}

impl Open {
    /// Makes an empty database, to be filled with [`Self::set`].
    pub fn create(path: &Path) -> Result<Self, StoreError> {
        create_private(path).map_err(|error| failed(path, error))?;
        let mut open = Self::unchecked(path, TICK_WHILE_FILLING, CACHE_BYTES_WHILE_FILLING)?;
        open.tally.bytes = Some(0);
        Ok(open)
    }

    /// Opens a database that must exist. The caller holds the data folder's lock.
    pub fn at(path: &Path) -> Result<Self, StoreError> {
        let io = |error| failed(path, error);
        files::remove_unfinished_indexes(path).map_err(io)?;
        damage::check_files(path)?;
        let (seal, index) = (Seal::read(path), files::latest_index(path).map_err(io)?);
        let mut open = Self::unchecked(path, TICK, CACHE_BYTES)
            .inspect_err(|_| _ = files::remove_unfinished_indexes(path))?;
        open.tally = open.stored_tally()?;
        match seal {
            Some(seal) if open.tally.commits < seal.commits => {
                let (left, all) = (open.tally.commits, seal.commits);
                let problem = format!("`store/db` holds only the first {left} of {all} commits");
                return Err(damaged(path, problem));
            }
            Some(seal) if index.is_none() || index == seal.index => {}
            _ => open.tally.bytes = None,
        }
        // After this write, whoever opens the database next makes another index.
        open.save_tally()?;
        Ok(open)
    }

    fn unchecked(path: &Path, tick: Duration, cache_bytes: u64) -> Result<Self, StoreError> {
        // sled's own threads keep its file locked for a moment after it has been dropped.
        let deadline = Instant::now() + Duration::from_secs(5);
        let is_locked = |error: &sled::Error| error.to_string().contains("could not acquire lock");
        let open = || loop {
            let config = sled::Config::new().path(path).cache_capacity(cache_bytes);
            match config.flush_every_ms(Some(tick.as_millis() as u64)).open() {
                Err(error) if is_locked(&error) && Instant::now() < deadline => {
                    thread::sleep(Duration::from_millis(10));
                }
                result => return result,
            }
        };
        Ok(Self {
            db: contain(path, open)?,
            path: path.to_owned(),
            tally: Tally::default(),
            undos: Undos::default(),
            bytes_written: 0,
            sealed_commits: AtomicU64::new(0),
        })
    }

    /// An earlier release left no tally, but its server always left periodic jobs or its setup's token.
    fn stored_tally(&self) -> Result<Tally, StoreError> {
        match self.get(Tally::KEY)? {
            Some(tally) => Ok(serde_json::from_slice(&tally).unwrap_or_default()),
            None if self.call(|db| db.first())?.is_some() => Ok(Tally::default()),
            None => Err(damaged(&self.path, "`store/db` holds no records")),
        }
    }

    pub fn get(&self, key: &[u8]) -> Result<Option<Vec<u8>>, StoreError> {
        Ok(self.call(|db| db.get(key))?.map(|value| value.to_vec()))
    }

    pub fn scan(&self, span: &Span) -> Result<Vec<Row>, StoreError> {
        self.call(|db| {
            let rows = db.range::<&[u8], _>(span.bounds()).map(|row| {
                row.map(|(key, value)| Row {
                    key: key.to_vec(),
                    value: value.to_vec(),
                })
            });
            match span.direction {
                Direction::Ascending => rows.take(span.limit).collect(),
                Direction::Descending => rows.rev().take(span.limit).collect(),
            }
        })
    }

    pub fn apply(&mut self, batch: Batch) -> Result<(), StoreError> {
        for (key, expected) in &batch.preconditions {
            if self.get(key)? != *expected {
                return Err(StoreError::Conflict);
            }
        }
        if batch.writes.is_empty() {
            return Ok(());
        }
        let (mut writes, mut tally) = (sled::Batch::default(), self.tally);
        for (key, value) in batch.writes {
            let before = self.call(|db| db.get(&key))?;
            let (before, length) = (before.as_deref(), value.as_ref().map(Vec::len));
            self.undos.remember(&key, before);
            tally.count(&key, before.map(<[u8]>::len), length);
            self.bytes_written += key.len() + length.unwrap_or(0);
            match value {
                Some(value) => writes.insert(key, value),
                None => writes.remove(key),
            }
        }
        tally.commits += 1;
        writes.insert(Tally::KEY, tally.to_bytes());
        self.call(|db| db.apply_batch(writes))?;
        self.tally = tally;
        Ok(())
    }

    /// Writes to a database that nobody reads yet. [`Self::save_tally`] must follow.
    pub fn set(&mut self, key: &[u8], value: Option<Vec<u8>>) -> Result<(), StoreError> {
        let length = value.as_ref().map(Vec::len);
        let before = self.call(|db| match value {
            Some(value) => db.insert(key, value),
            None => db.remove(key),
        })?;
        self.tally.count(key, before.map(|it| it.len()), length);
        Ok(())
    }

    pub fn save_tally(&mut self) -> Result<(), StoreError> {
        self.tally.commits += 1;
        self.call(|db| db.insert(Tally::KEY, self.tally.to_bytes()))?;
        self.seal().map(drop)
    }

    /// Empties sled's buffers. It leaves the disk's cache and the file's length to its next tick.
    pub fn write_out(&self) -> Result<(), StoreError> {
        self.call(|db| db.flush()).map(drop)
    }

    pub fn flush(&self) -> Result<(), StoreError> {
        self.write_out()?;
        files::sync_file(&self.path.join(files::DB)).map_err(|error| failed(&self.path, error))
    }

    /// Puts all commits on disk, and notes that they are. Returns how many were new to the seal.
    pub fn seal(&self) -> Result<u64, StoreError> {
        let (path, commits) = (&self.path, self.tally.commits);
        let unsealed = commits - self.sealed_commits.load(Ordering::Relaxed);
        if unsealed > 0 {
            self.flush()?;
            files::latest_index(path)
                .and_then(|index| Seal { commits, index }.write(path))
                .map_err(|error| failed(path, error))?;
            self.sealed_commits.store(commits, Ordering::Relaxed);
        }
        Ok(unsealed)
    }

    /// The size of sled's log, where all its waste is.
    pub fn file_size(&self) -> u64 {
        fs::metadata(self.path.join(files::DB)).map_or(0, |file| file.len())
    }

    /// An export that is under way would not survive a reopening, so that waits for it.
    pub fn has_much_to_replay(&self) -> bool {
        self.bytes_written > MOST_BYTES_TO_REPLAY && self.undos.in_use() == 0
    }

    fn call<T>(&self, call: impl FnOnce(&sled::Db) -> sled::Result<T>) -> Result<T, StoreError> {
        contain(&self.path, || call(&self.db))
    }
}
