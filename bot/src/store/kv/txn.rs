//! Reads, and writes that are held back until they are committed together.

use std::sync::Arc;

use super::backend::{Backend, Batch, Direction, Span, past};
use super::key::{Key, Prefix};
use super::{LONGEST_KEY, Record, StoreError};

/// A unit of work that reads through its own pending writes. Dropping it discards them.
///
/// It is no snapshot and takes no lock: each read sees the latest commit. A writer either has its
/// records to itself (as a job in an exclusive lane has) or reads them with [`Self::watch`].
#[derive(Clone)]
pub struct Txn {
    backend: Arc<dyn Backend>,
    batch: Batch,
    /// The first write that cannot be stored, which fails the commit.
    bad_write: Option<BadWrite>,
}

#[derive(Clone)]
struct BadWrite {
    table: &'static str,
    problem: String,
}

impl Txn {
    pub(super) fn new(backend: Arc<dyn Backend>) -> Self {
        Self {
            backend,
            batch: Batch::default(),
            bad_write: None,
        }
    }

    pub async fn get<R: Record>(&self, key: &R::Key) -> Result<Option<R>, StoreError> {
        let key = row_key::<R>(key);
        match self.batch.writes.get(&key) {
            Some(pending) => pending.as_deref().map(parse).transpose(),
            None => (self.backend.get(&key).await?.as_deref().map(parse)).transpose(),
        }
    }

    /// Like [`Self::get`], and the commit is a conflict if someone changes the record meanwhile.
    pub async fn watch<R: Record>(&mut self, key: &R::Key) -> Result<Option<R>, StoreError> {
        let key = row_key::<R>(key);
        let known = self.batch.writes.get(&key);
        if let Some(value) = known.or_else(|| self.batch.preconditions.get(&key)) {
            return value.as_deref().map(parse).transpose();
        }
        let stored = self.backend.get(&key).await?;
        let record = stored.as_deref().map(parse).transpose();
        self.batch.preconditions.insert(key, stored);
        record
    }

    /// The records whose keys start with `prefix`.
    pub async fn scan<R: Record>(
        &self,
        prefix: &impl Prefix<R::Key>,
        scan: Scan,
    ) -> Result<Vec<(R::Key, R)>, StoreError> {
        let span = scan.span::<R>(prefix);
        if span.is_empty() {
            return Ok(Vec::new());
        }
        let pending = &self.batch.writes;
        let stored = self.backend.scan(&span.widened_for(pending)).await?;
        let rows = span.overlay(stored, pending);
        rows.iter()
            .map(|row| Ok((parse_key::<R>(&row.key)?, parse(&row.value)?)))
            .collect()
    }

    pub fn put<R: Record>(&mut self, key: &R::Key, record: &R) {
        let (key, value) = (row_key::<R>(key), self.serialize(record));
        if key.len() > LONGEST_KEY {
            self.spoil::<R>(format!("its key is longer than {LONGEST_KEY} bytes"));
        }
        self.batch.writes.insert(key, value);
    }

    pub fn delete<R: Record>(&mut self, key: &R::Key) {
        self.batch.writes.insert(row_key::<R>(key), None);
    }

    /// Makes the commit a conflict unless the store then holds exactly `record`.
    pub fn require<R: Record>(&mut self, key: &R::Key, record: &R) {
        let value = self.serialize(record);
        self.batch.preconditions.insert(row_key::<R>(key), value);
    }

    /// Moves the pending writes into a transaction of their own, and leaves this one empty.
    pub fn take(&mut self) -> Self {
        std::mem::replace(self, Self::new(Arc::clone(&self.backend)))
    }

    /// Applies all the writes or none. A crash may undo the latest commits, newest first.
    pub async fn commit(self) -> Result<(), StoreError> {
        match self.bad_write {
            Some(BadWrite { table, problem }) => Err(StoreError::BadRecord { table, problem }),
            None => self.backend.commit(self.batch).await,
        }
    }

    /// Commits, and returns once this and all earlier commits are on disk.
    pub async fn commit_durably(mut self) -> Result<(), StoreError> {
        self.batch.durable = true;
        self.commit().await
    }

    fn serialize<R: Record>(&mut self, record: &R) -> Option<Vec<u8>> {
        serde_json::to_vec(record)
            .map_err(|error| self.spoil::<R>(error.to_string()))
            .ok()
    }

    fn spoil<R: Record>(&mut self, problem: String) {
        let table = R::TABLE;
        self.bad_write.get_or_insert(BadWrite { table, problem });
    }
}

/// Which of a prefix's records to read, and in what order.
#[derive(Clone, Debug)]
pub struct Scan {
    direction: Direction,
    limit: usize,
    after: Option<Vec<u8>>,
}

impl Scan {
    pub fn all() -> Self {
        Self::first(usize::MAX)
    }

    /// The lowest keys, in ascending order.
    pub fn first(limit: usize) -> Self {
        Self {
            direction: Direction::Ascending,
            limit,
            after: None,
        }
    }

    /// The highest keys, in descending order.
    pub fn last(limit: usize) -> Self {
        Self {
            direction: Direction::Descending,
            ..Self::first(limit)
        }
    }

    /// Starts beyond `key`, in the scan's direction. Given only a key's leading fields, it starts
    /// beyond every key that has them.
    pub fn after(mut self, key: &impl Key) -> Self {
        key.encode(self.after.insert(Vec::new()));
        self
    }

    fn span<R: Record>(self, prefix: &impl Key) -> Span {
        let mut from = row_key::<R>(prefix);
        let mut to = past(from.clone());
        if let Some(after) = self.after {
            let after = [row_key::<R>(&()), after].concat();
            match self.direction {
                Direction::Ascending => from = from.max(past(after)),
                Direction::Descending => to = to.min(after),
            }
        }
        Span {
            from,
            to,
            direction: self.direction,
            limit: self.limit,
        }
    }
}

fn row_key<R: Record>(key: &impl Key) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(64);
    bytes.extend(R::TABLE.bytes().chain([0]));
    key.encode(&mut bytes);
    bytes
}

fn parse_key<R: Record>(row_key: &[u8]) -> Result<R::Key, StoreError> {
    let mut bytes = row_key.get(R::TABLE.len() + 1..).unwrap_or_default();
    R::Key::decode(&mut bytes).ok_or_else(|| StoreError::bad_record::<R>("its key is malformed"))
}

fn parse<R: Record>(value: &[u8]) -> Result<R, StoreError> {
    serde_json::from_slice(value).map_err(StoreError::bad_record::<R>)
}
