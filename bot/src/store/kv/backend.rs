//! What a database must offer: get, ordered scans, and atomic batches with preconditions.

use std::collections::BTreeMap;
use std::ops::Bound;

use async_trait::async_trait;
use futures_util::stream::BoxStream;

use super::StoreError;

/// How many rows are handled at a time.
pub const PAGE: usize = 1000;

pub type Pages<'a> = BoxStream<'a, Result<Vec<Row>, StoreError>>;

#[async_trait]
pub trait Backend: Send + Sync {
    async fn get(&self, key: &[u8]) -> Result<Option<Vec<u8>>, StoreError>;

    /// A scan of up to [`PAGE`] rows sees all of a batch or none of it.
    async fn scan(&self, span: &Span) -> Result<Vec<Row>, StoreError>;

    /// Applies every write, or none: [`StoreError::Conflict`] if a precondition does not hold.
    async fn commit(&self, batch: Batch) -> Result<(), StoreError>;

    /// Every row as it is at this moment, in key order.
    async fn snapshot(&self) -> Result<Pages<'static>, StoreError>;

    /// Swaps all rows for these at once, or changes nothing if the stream fails.
    async fn replace(&self, pages: Pages<'_>) -> Result<(), StoreError>;

    /// Looks for damage, where no database server does that.
    async fn verify(&self) -> Result<(), StoreError> {
        Ok(())
    }

    /// Looks after the files for as long as it is polled, where no database server does that.
    async fn keep_up(&self) {}

    fn is_shared(&self) -> bool;

    fn close(&self);
}

#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    pub key: Vec<u8>,
    pub value: Vec<u8>,
}

impl Row {
    pub fn size(&self) -> u64 {
        (self.key.len() + self.value.len()) as u64
    }
}

/// Keys and their values, where `None` stands for no row.
pub type Values = BTreeMap<Vec<u8>, Option<Vec<u8>>>;

#[derive(Clone, Debug, Default)]
pub struct Batch {
    pub preconditions: Values,
    pub writes: Values,
    /// Whether the commit waits until it, and every commit before it, is on disk.
    pub durable: bool,
}

/// The keys in `from..to`, walked in one direction up to a limit.
#[derive(Clone, Debug)]
pub struct Span {
    pub from: Vec<u8>,
    pub to: Vec<u8>,
    pub direction: Direction,
    pub limit: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Direction {
    Ascending,
    Descending,
}

impl Span {
    pub fn everything() -> Self {
        Self {
            from: Vec::new(),
            to: past(Vec::new()),
            direction: Direction::Ascending,
            limit: usize::MAX,
        }
    }

    pub fn first_page(&self) -> Self {
        Self {
            limit: self.limit.min(PAGE),
            ..self.clone()
        }
    }

    /// What is left of the span once its first `rows` have been read.
    pub fn beyond(mut self, rows: &[Row]) -> Self {
        self.limit = self.limit.saturating_sub(rows.len());
        match (rows.last(), self.direction) {
            (Some(last), Direction::Ascending) => self.from = [&last.key[..], &[0]].concat(),
            (Some(last), Direction::Descending) => self.to.clone_from(&last.key),
            (None, _) => {}
        }
        self
    }

    pub fn is_empty(&self) -> bool {
        self.from >= self.to || self.limit == 0
    }

    pub fn bounds(&self) -> (Bound<&[u8]>, Bound<&[u8]>) {
        (Bound::Included(&self.from), Bound::Excluded(&self.to))
    }

    /// How many more rows to fetch, so that [`Self::overlay`] still fills the limit.
    pub fn widened_for(&self, changes: &Values) -> Self {
        let changed = changes.range::<[u8], _>(self.bounds());
        let deletions = changed.filter(|(_, value)| value.is_none()).count();
        Self {
            limit: self.limit.saturating_add(deletions),
            ..self.clone()
        }
    }

    /// The span's rows as they would be with `changes` applied to `stored`.
    pub fn overlay(&self, stored: Vec<Row>, changes: &Values) -> Vec<Row> {
        let mut changed = changes.range::<[u8], _>(self.bounds()).peekable();
        if changed.peek().is_none() {
            return stored;
        }
        let mut merged: Values = stored
            .into_iter()
            .map(|row| (row.key, Some(row.value)))
            .collect();
        merged.extend(changed.map(|(key, value)| (key.clone(), value.clone())));
        let rows = merged
            .into_iter()
            .filter_map(|(key, value)| Some(Row { key, value: value? }));
        match self.direction {
            Direction::Ascending => rows.take(self.limit).collect(),
            Direction::Descending => rows.rev().take(self.limit).collect(),
        }
    }
}

/// The first key after all those that start with `prefix`.
///
/// Keys start with a table's name, which is UTF-8 and so has no byte 0xff.
pub fn past(mut prefix: Vec<u8>) -> Vec<u8> {
    while let Some(last) = prefix.pop() {
        if let Some(next) = last.checked_add(1) {
            prefix.push(next);
            return prefix;
        }
    }
    vec![u8::MAX]
}
