//! What sled itself lacks: preconditions, whole batches in scans, snapshots, and a way back from
//! a failed write.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError, RwLock, RwLockWriteGuard};
use std::time::{Duration, Instant};
use std::{fs, thread};

use super::folder::{Folder, create_private, failed};
use super::unavailable;
use crate::store::kv::StoreError;
use crate::store::kv::backend::{Batch, Direction, Row, Span, Values};

const CACHE_BYTES: u64 = 16 << 20;
/// sled notes where its pages are only when it opens, and replays all that was written since. So it
/// is opened anew after this much, or a start would take longer the longer the last run was.
const MOST_BYTES_TO_REPLAY: usize = 48 << 20;
const PAUSE_BEFORE_REOPENING: Duration = Duration::from_secs(1);

pub struct Database {
    state: RwLock<State>,
    folder: Folder,
}

enum State {
    Open(Open),
    /// After one failed write, sled refuses everything until it is opened again.
    Broken {
        error: StoreError,
        since: Instant,
    },
    Closed,
}

struct Open {
    db: sled::Db,
    snapshots: Vec<Arc<Undo>>,
    bytes_written: usize,
}

/// What the keys that were written since a snapshot began held before.
type Undo = Mutex<Values>;

impl Database {
    pub fn open(folder: Folder) -> Result<Self, StoreError> {
        let state = RwLock::new(State::Open(Open::at(&folder.current())?));
        Ok(Self { state, folder })
    }

    pub fn get(&self, key: &[u8]) -> Result<Option<Vec<u8>>, StoreError> {
        self.read(|open| Ok(open.db.get(key)?.map(|value| value.to_vec())))
    }

    pub fn scan(&self, span: &Span) -> Result<Vec<Row>, StoreError> {
        self.read(|open| Ok(open.scan(span)?))
    }

    pub fn prepare_to_write(&self) -> Result<(), StoreError> {
        self.folder.check_room()?;
        let mut state = self.exclusive();
        let is_due = match &*state {
            State::Open(open) => open.has_much_to_replay() && open.db.flush().is_ok(),
            State::Broken { since, .. } => since.elapsed() > PAUSE_BEFORE_REOPENING,
            State::Closed => false,
        };
        if is_due {
            *state = State::Closed;
            *state = self.reopened();
        }
        Ok(())
    }

    pub fn apply(&self, batch: Batch) -> Result<(), StoreError> {
        let result = self.exclusive().open_mut().and_then(|it| it.apply(batch));
        self.note_failure(result)
    }

    pub fn flush(&self) -> Result<(), StoreError> {
        self.note_failure(self.read(|open| Ok(open.db.flush().map(drop)?)))
    }

    pub fn snapshot(self: &Arc<Self>) -> Result<Snapshot, StoreError> {
        let undo = Arc::default();
        let mut state = self.exclusive();
        state.open_mut()?.snapshots.push(Arc::clone(&undo));
        let database = Arc::clone(self);
        Ok(Snapshot { database, undo })
    }

    pub fn stage(self: &Arc<Self>) -> Result<Staged, StoreError> {
        self.folder.tidy()?;
        let path = self.folder.staged();
        Ok(Staged {
            open: Open::at(&path)?,
            database: Arc::clone(self),
            folder: ImportFolder(path),
        })
    }

    pub fn switch_to(&self, staged: Staged) -> Result<(), StoreError> {
        let Staged { open, folder, .. } = staged;
        open.db.flush()?;
        drop(open);
        let mut state = self.exclusive();
        state.open()?;
        *state = State::Closed;
        let promoted = self.folder.promote_staged();
        drop(folder);
        *state = self.reopened();
        promoted.and(state.open().map(drop))
    }

    pub fn close(&self) {
        *self.exclusive() = State::Closed;
        self.folder.unlock();
    }

    fn reopened(&self) -> State {
        Open::at(&self.folder.current()).map_or_else(State::broken, State::Open)
    }

    fn note_failure(&self, result: Result<(), StoreError>) -> Result<(), StoreError> {
        if let Err(error @ StoreError::Unavailable(_)) = &result {
            let mut state = self.exclusive();
            if matches!(*state, State::Open(_)) {
                *state = State::broken(error.clone());
            }
        }
        result
    }

    fn read<T>(&self, read: impl FnOnce(&Open) -> Result<T, StoreError>) -> Result<T, StoreError> {
        let state = self.state.read().unwrap_or_else(PoisonError::into_inner);
        read(state.open()?)
    }

    fn exclusive(&self) -> RwLockWriteGuard<'_, State> {
        self.state.write().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn broken(error: StoreError) -> Self {
        let since = Instant::now();
        Self::Broken { error, since }
    }

    fn open(&self) -> Result<&Open, StoreError> {
        match self {
            Self::Open(open) => Ok(open),
            Self::Broken { error, .. } => Err(error.clone()),
            Self::Closed => Err(StoreError::closed()),
        }
    }

    fn open_mut(&mut self) -> Result<&mut Open, StoreError> {
        match self {
            Self::Open(open) => Ok(open),
            Self::Broken { error, .. } => Err(error.clone()),
            Self::Closed => Err(StoreError::closed()),
        }
    }
}

impl Open {
    fn at(path: &Path) -> Result<Self, StoreError> {
        create_private(path).map_err(|error| failed(path, error))?;
        // sled's own threads keep its file locked for a moment after it has been dropped.
        let deadline = Instant::now() + Duration::from_secs(5);
        let is_locked = |error: &sled::Error| error.to_string().contains("could not acquire lock");
        loop {
            let config = sled::Config::new().path(path).cache_capacity(CACHE_BYTES);
            match config.open() {
                Err(error) if is_locked(&error) && Instant::now() < deadline => {
                    thread::sleep(Duration::from_millis(10));
                }
                Err(error) => return Err(failed(path, error)),
                Ok(db) => {
                    return Ok(Self {
                        db,
                        snapshots: Vec::new(),
                        bytes_written: 0,
                    });
                }
            }
        }
    }

    /// An export that is under way would not survive a reopening, so that waits for it.
    fn has_much_to_replay(&self) -> bool {
        let is_exporting = self.snapshots.iter().any(|it| Arc::strong_count(it) > 1);
        self.bytes_written > MOST_BYTES_TO_REPLAY && !is_exporting
    }

    fn scan(&self, span: &Span) -> sled::Result<Vec<Row>> {
        let rows = self.db.range::<&[u8], _>(span.bounds()).map(|row| {
            row.map(|(key, value)| Row {
                key: key.to_vec(),
                value: value.to_vec(),
            })
        });
        match span.direction {
            Direction::Ascending => rows.take(span.limit).collect(),
            Direction::Descending => rows.rev().take(span.limit).collect(),
        }
    }

    fn apply(&mut self, batch: Batch) -> Result<(), StoreError> {
        for (key, expected) in &batch.preconditions {
            if self.db.get(key)?.as_deref() != expected.as_deref() {
                return Err(StoreError::Conflict);
            }
        }
        if batch.writes.is_empty() {
            return Ok(());
        }
        self.snapshots.retain(|undo| Arc::strong_count(undo) > 1);
        let mut writes = sled::Batch::default();
        for (key, value) in batch.writes {
            self.remember(&key)?;
            self.bytes_written += key.len() + value.as_ref().map_or(0, Vec::len);
            match value {
                Some(value) => writes.insert(key, value),
                None => writes.remove(key),
            }
        }
        Ok(self.db.apply_batch(writes)?)
    }

    fn remember(&self, key: &[u8]) -> sled::Result<()> {
        for undo in &self.snapshots {
            let before = self.db.get(key)?.map(|value| value.to_vec());
            let mut undo = undo.lock().unwrap_or_else(PoisonError::into_inner);
            undo.entry(key.to_vec()).or_insert(before);
        }
        Ok(())
    }
}

/// The database as it was at one moment, while writes go on.
pub struct Snapshot {
    database: Arc<Database>,
    undo: Arc<Undo>,
}

impl Snapshot {
    pub fn scan(&self, span: &Span) -> Result<Vec<Row>, StoreError> {
        self.database.read(|open| {
            if !open.snapshots.iter().any(|it| Arc::ptr_eq(it, &self.undo)) {
                return Err(unavailable("it was opened anew during the export"));
            }
            let undo = self.undo.lock().unwrap_or_else(PoisonError::into_inner);
            Ok(span.overlay(open.scan(&span.widened_for(&undo))?, &undo))
        })
    }
}

/// A new database that is filled beside the current one.
pub struct Staged {
    open: Open,
    database: Arc<Database>,
    folder: ImportFolder,
}

impl Staged {
    pub fn add(&mut self, rows: Vec<Row>) -> Result<(), StoreError> {
        self.database.folder.check_room()?;
        for Row { key, value } in rows {
            self.open.db.insert(key, value)?;
        }
        Ok(())
    }
}

/// Removes the folder of an import that did not complete.
struct ImportFolder(PathBuf);

impl Drop for ImportFolder {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(&self.0);
    }
}

impl From<sled::Error> for StoreError {
    fn from(error: sled::Error) -> Self {
        unavailable(error)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reopening_after_many_writes_loses_none_and_waits_for_an_export() {
        let database = Arc::new(Database::open(Folder::temporary().unwrap()).unwrap());
        let bytes_written = || database.read(|open| Ok(open.bytes_written)).unwrap();
        let export = database.snapshot().unwrap();
        let rows = (MOST_BYTES_TO_REPLAY >> 20) + 2;
        for key in 0..rows {
            let writes = [(vec![key as u8], Some(vec![1; 1 << 20]))].into();
            let batch = Batch {
                writes,
                ..Batch::default()
            };
            database.prepare_to_write().unwrap();
            database.apply(batch).unwrap();
        }
        assert_eq!(export.scan(&Span::everything()).unwrap(), []);

        drop(export);
        database.prepare_to_write().unwrap();

        assert_eq!(bytes_written(), 0);
        assert_eq!(database.scan(&Span::everything()).unwrap().len(), rows);
    }
}
