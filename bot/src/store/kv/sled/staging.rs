//! A new database that is filled beside the current one, for an import or a compaction.

use std::sync::Arc;

use tokio::sync::OwnedMutexGuard;

use super::database::Database;
use super::files;
use super::folder::{Former, failed};
use super::open::Open;
use crate::store::kv::StoreError;
use crate::store::kv::backend::Row;

/// There is one staging folder, so its users take turns.
pub type Turn = OwnedMutexGuard<()>;

pub struct Staged {
    pub open: Open,
    folder: StagingFolder,
}

/// Removes the database that is left over in the end: the unfinished one, or the replaced one.
struct StagingFolder {
    database: Arc<Database>,
    _turn: Turn,
}

impl Staged {
    pub fn beside(database: Arc<Database>, turn: Turn) -> Result<Self, StoreError> {
        database.folder.check_replaceable()?;
        database.folder.tidy()?;
        let path = database.folder.staged();
        let folder = StagingFolder {
            database,
            _turn: turn,
        };
        let open = Open::create(&path)?;
        Ok(Self { open, folder })
    }

    pub fn add(&mut self, rows: Vec<Row>) -> Result<(), StoreError> {
        self.folder.database.folder.check_room(0)?;
        (rows.into_iter()).try_for_each(|row| self.open.set(&row.key, Some(row.value)))
    }

    /// Does the slow part of a switch while the current database still serves.
    pub fn settled(self) -> Result<Self, StoreError> {
        let Self { mut open, folder } = self;
        let path = folder.database.folder.staged();
        open.save_tally()?;
        drop(open);
        files::sync_blobs(&path).map_err(|error| failed(&path, error))?;
        let open = Open::at(&path)?;
        Ok(Self { open, folder })
    }

    /// Takes the place of the current database, which is kept if it is damaged.
    pub fn replace_current(self) -> Result<(), StoreError> {
        let former = match self.folder.database.verify() {
            Ok(()) => Former::Discard,
            Err(StoreError::Damaged { .. }) => Former::Keep,
            Err(error) => return Err(error),
        };
        self.settled()?.switch(former, |_, _| Ok(()))
    }

    /// `catch_up` gets this database and the current one, while all else waits.
    pub fn switch(
        self,
        former: Former,
        catch_up: impl FnOnce(&mut Open, Result<&Open, StoreError>) -> Result<(), StoreError>,
    ) -> Result<(), StoreError> {
        let Self { mut open, folder } = self;
        folder.database.switch(former, move |current| {
            catch_up(&mut open, current)?;
            open.save_tally()
        })
    }
}

impl Drop for StagingFolder {
    fn drop(&mut self) {
        _ = self.database.folder.tidy();
    }
}
