//! The default back end: sled, in a folder that one process has to itself.

mod compaction;
mod damage;
mod database;
mod files;
mod folder;
mod open;
mod snapshot;
mod staging;
mod tally;
#[cfg(test)]
mod tests;
mod upkeep;
mod writer;

use std::path::Path;
use std::sync::{Arc, mpsc};

use async_trait::async_trait;
use futures_util::{StreamExt, TryStreamExt, stream};
use tokio::sync::{Mutex, oneshot};
use tokio::task;

use self::database::Database;
use self::folder::Folder;
pub use self::folder::exists;
use self::snapshot::Snapshot;
use self::staging::{Staged, Turn};
use self::writer::Commit;
use super::StoreError;
use super::backend::{Backend, Batch, PAGE, Pages, Row, Span};

pub struct Sled {
    database: Arc<Database>,
    commits: mpsc::Sender<Commit>,
    staging: Arc<Mutex<()>>,
}

impl Sled {
    pub fn open(data_dir: &Path) -> Result<Self, StoreError> {
        let sled = Self::open_even_if_damaged(data_dir)?;
        sled.database.verify_briefly().map(|()| sled)
    }

    pub fn open_even_if_damaged(data_dir: &Path) -> Result<Self, StoreError> {
        Self::start(Folder::claim(data_dir)?)
    }

    #[cfg(test)]
    pub fn temporary() -> Result<Self, StoreError> {
        Self::start(Folder::temporary()?)
    }

    fn start(folder: Folder) -> Result<Self, StoreError> {
        let database = Database::open(folder)?;
        Ok(Self {
            commits: writer::start(Arc::downgrade(&database)),
            database,
            staging: Arc::default(),
        })
    }

    async fn turn(&self) -> Turn {
        Arc::clone(&self.staging).lock_owned().await
    }
}

// Reads come from the cache or the page cache, and cost less than a hop to another thread would.
#[async_trait]
impl Backend for Sled {
    async fn get(&self, key: &[u8]) -> Result<Option<Vec<u8>>, StoreError> {
        task::consume_budget().await;
        self.database.read(|open| open.get(key))
    }

    async fn scan(&self, span: &Span) -> Result<Vec<Row>, StoreError> {
        task::consume_budget().await;
        let (mut rows, mut rest) = (Vec::new(), span.clone());
        // A page at a time, so that a long scan holds up no commit.
        loop {
            let page = self.database.read(|open| open.scan(&rest.first_page()))?;
            let is_last = page.len() < PAGE;
            rest = rest.beyond(&page);
            rows.extend(page);
            if is_last || rest.is_empty() {
                return Ok(rows);
            }
            task::yield_now().await;
        }
    }

    async fn commit(&self, batch: Batch) -> Result<(), StoreError> {
        let (done, result) = oneshot::channel();
        _ = self.commits.send(Commit { batch, done });
        result.await.map_err(|_| StoreError::closed())?
    }

    async fn snapshot(&self) -> Result<Pages<'static>, StoreError> {
        let pages = stream::try_unfold(Snapshot::of(&self.database)?, |mut snapshot| async {
            task::yield_now().await;
            Ok(snapshot.next_page()?.map(|page| (page, snapshot)))
        });
        Ok(pages.boxed())
    }

    async fn replace(&self, mut pages: Pages<'_>) -> Result<(), StoreError> {
        let (database, turn) = (Arc::clone(&self.database), self.turn().await);
        let mut staged = blocking(move || Staged::beside(database, turn)).await?;
        while let Some(page) = pages.try_next().await? {
            staged = blocking(move || staged.add(page).map(|()| staged)).await?;
        }
        blocking(move || staged.replace_current()).await
    }

    async fn verify(&self) -> Result<(), StoreError> {
        let database = Arc::clone(&self.database);
        blocking(move || database.verify()).await
    }

    async fn keep_up(&self) {
        upkeep::run(self).await;
    }

    fn is_shared(&self) -> bool {
        false
    }

    fn close(&self) {
        self.database.close();
    }
}

impl Drop for Sled {
    fn drop(&mut self) {
        self.close();
    }
}

pub(super) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, StoreError> + Send + 'static,
) -> Result<T, StoreError> {
    task::spawn_blocking(work).await.map_err(unavailable)?
}

fn unavailable(error: impl ToString) -> StoreError {
    StoreError::Unavailable(error.to_string())
}
