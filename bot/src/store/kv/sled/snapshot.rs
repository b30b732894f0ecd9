//! The database as it was at one moment, while writes go on.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use super::damage::damaged;
use super::database::Database;
use super::open::Open;
use super::unavailable;
use crate::store::kv::StoreError;
use crate::store::kv::backend::{Row, Span, Values};

/// What the keys that were written since a snapshot began held before.
type Undo = Mutex<Values>;

/// One for each snapshot of an open database.
#[derive(Default)]
pub struct Undos(Vec<Weak<Undo>>);

impl Undos {
    pub fn remember(&self, key: &[u8], before: Option<&[u8]>) {
        for undo in self.0.iter().filter_map(Weak::upgrade) {
            (lock(&undo).entry(key.to_vec())).or_insert_with(|| before.map(<[u8]>::to_vec));
        }
    }

    pub fn in_use(&self) -> usize {
        self.0.iter().filter(|it| it.strong_count() > 0).count()
    }

    fn add(&mut self) -> Arc<Undo> {
        let undo = Arc::default();
        self.0.retain(|it| it.strong_count() > 0);
        self.0.push(Arc::downgrade(&undo));
        undo
    }
}

pub struct Snapshot {
    database: Arc<Database>,
    undo: Arc<Undo>,
    unread: Span,
    bytes_read: u64,
    bytes_stored: Option<u64>,
}

impl Snapshot {
    pub fn of(database: &Arc<Database>) -> Result<Self, StoreError> {
        database.write(|open| {
            Ok(Self {
                database: Arc::clone(database),
                undo: open.undos.add(),
                unread: Span::everything(),
                bytes_read: 0,
                bytes_stored: open.tally.bytes,
            })
        })
    }

    /// The next rows in key order. It ends only if they all add up to what was stored.
    pub fn next_page(&mut self) -> Result<Option<Vec<Row>>, StoreError> {
        let span = self.unread.first_page();
        let page = self.database.read(|open| {
            let undo = self.undo_in(open)?;
            Ok(span.overlay(open.scan(&span.widened_for(&undo))?, &undo))
        })?;
        self.unread = self.unread.clone().beyond(&page);
        self.bytes_read += page.iter().map(Row::size).sum::<u64>();
        match (self.bytes_read, self.bytes_stored) {
            _ if !page.is_empty() => Ok(Some(page)),
            (read, Some(stored)) if read != stored => Err(damaged(
                &self.database.folder.current(),
                format!("it holds {read} bytes of records, but {stored} were stored"),
            )),
            _ => Ok(None),
        }
    }

    /// The keys that have been written since the snapshot began.
    pub fn changed_keys(&self, open: &Open) -> Result<Vec<Vec<u8>>, StoreError> {
        Ok(self.undo_in(open)?.keys().cloned().collect())
    }

    fn undo_in(&self, open: &Open) -> Result<MutexGuard<'_, Values>, StoreError> {
        let own = Arc::downgrade(&self.undo);
        match open.undos.0.iter().any(|it| it.ptr_eq(&own)) {
            true => Ok(lock(&self.undo)),
            false => Err(unavailable("it was opened anew while it was being read")),
        }
    }
}

fn lock(undo: &Undo) -> MutexGuard<'_, Values> {
    undo.lock().unwrap_or_else(PoisonError::into_inner)
}
