//! The data folder's database over its life: made, opened anew, replaced and closed.

use std::sync::{Arc, PoisonError, RwLock, RwLockWriteGuard};
use std::time::{Duration, Instant};

use super::folder::{Folder, Former};
use super::open::Open;
use super::snapshot::Snapshot;
use crate::store::kv::StoreError;
use crate::store::kv::backend::Batch;

const PAUSE_BEFORE_REOPENING: Duration = Duration::from_secs(1);
/// A file up to this size is read whole at a start. A larger one would delay it.
const MOST_BYTES_VERIFIED_AT_START: u64 = 16 << 20;

pub struct Database {
    state: RwLock<State>,
    pub folder: Folder,
}

enum State {
    Open(Open),
    /// After one failed write, sled refuses everything until it is opened again.
    Broken {
        error: StoreError,
        since: Instant,
    },
    /// It did not open, and can only be replaced.
    Damaged(StoreError),
    Closed,
}

impl Database {
    /// Opens the folder's database, or makes its first. A damaged one refuses every call.
    pub fn open(folder: Folder) -> Result<Arc<Self>, StoreError> {
        let state = match open_or_make(&folder) {
            Err(error @ StoreError::Damaged { .. }) => State::Damaged(error),
            open => State::Open(open?),
        };
        let state = RwLock::new(state);
        Ok(Arc::new(Self { state, folder }))
    }

    /// Finds the damage that a start has time to find.
    pub fn verify_briefly(self: &Arc<Self>) -> Result<(), StoreError> {
        match self.read(|open| Ok(open.file_size()))? {
            ..=MOST_BYTES_VERIFIED_AT_START => self.verify(),
            _ => Ok(()),
        }
    }

    /// Reads every row.
    pub fn verify(self: &Arc<Self>) -> Result<(), StoreError> {
        let mut snapshot = Snapshot::of(self)?;
        while snapshot.next_page()?.is_some() {}
        Ok(())
    }

    pub fn prepare_to_write(&self) -> Result<(), StoreError> {
        self.folder.check_room(0)?;
        let mut state = self.exclusive();
        let is_due = match &*state {
            State::Open(open) => open.has_much_to_replay() && open.flush().is_ok(),
            State::Broken { since, .. } => since.elapsed() > PAUSE_BEFORE_REOPENING,
            State::Damaged(_) | State::Closed => false,
        };
        if is_due {
            *state = State::Closed;
            *state = self.reopened();
        }
        Ok(())
    }

    pub fn apply(&self, batch: Batch) -> Result<(), StoreError> {
        self.note_failure(self.write(|open| open.apply(batch)))
    }

    pub fn flush(&self) -> Result<(), StoreError> {
        self.note_failure(self.read(Open::flush))
    }

    /// Puts the staged database in this one's place. `finish` completes and closes it while
    /// nothing else reads or writes, and is given this one if it is open.
    pub fn switch(
        &self,
        former: Former,
        finish: impl FnOnce(Result<&Open, StoreError>) -> Result<(), StoreError>,
    ) -> Result<(), StoreError> {
        let mut state = self.exclusive();
        if matches!(*state, State::Closed) {
            return Err(StoreError::closed());
        }
        finish(state.open())?;
        *state = State::Closed;
        let promoted = self.folder.promote_staged(former);
        *state = self.reopened();
        promoted.and(state.open().map(drop))
    }

    pub fn close(&self) {
        let mut state = self.exclusive();
        _ = state.open().and_then(Open::seal);
        *state = State::Closed;
        self.folder.release();
    }

    pub fn read<T>(
        &self,
        read: impl FnOnce(&Open) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        let state = self.state.read().unwrap_or_else(PoisonError::into_inner);
        read(state.open()?)
    }

    pub fn write<T>(
        &self,
        write: impl FnOnce(&mut Open) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        write(self.exclusive().open_mut()?)
    }

    fn reopened(&self) -> State {
        Open::at(&self.folder.current()).map_or_else(State::broken, State::Open)
    }

    fn note_failure(&self, result: Result<(), StoreError>) -> Result<(), StoreError> {
        if let Err(error @ (StoreError::Unavailable(_) | StoreError::Damaged { .. })) = &result {
            let mut state = self.exclusive();
            if matches!(*state, State::Open(_)) {
                *state = State::broken(error.clone());
            }
        }
        result
    }

    fn exclusive(&self) -> RwLockWriteGuard<'_, State> {
        self.state.write().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The first database is staged like any other, so that a killed start leaves all of it or none.
/// Only behind a link or a mount point is it made in place.
fn open_or_make(folder: &Folder) -> Result<Open, StoreError> {
    if folder.is_unused() {
        folder.check_room(0)?;
        if folder.check_replaceable().is_ok() {
            Open::create(&folder.staged())?.save_tally()?;
            folder.promote_staged(Former::Discard)?;
        } else {
            Open::create(&folder.current())?.save_tally()?;
        }
    }
    folder.confirm_format()?;
    Open::at(&folder.current())
}

impl State {
    fn broken(error: StoreError) -> Self {
        let since = Instant::now();
        Self::Broken { error, since }
    }

    fn open(&self) -> Result<&Open, StoreError> {
        match self {
            Self::Open(open) => Ok(open),
            Self::Broken { error, .. } | Self::Damaged(error) => Err(error.clone()),
            Self::Closed => Err(StoreError::closed()),
        }
    }

    fn open_mut(&mut self) -> Result<&mut Open, StoreError> {
        match self {
            Self::Open(open) => Ok(open),
            Self::Broken { error, .. } | Self::Damaged(error) => Err(error.clone()),
            Self::Closed => Err(StoreError::closed()),
        }
    }
}
