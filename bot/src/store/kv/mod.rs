//! Typed records over a narrow, ordered key-value back end.
//!
//! A row's key is its table's name, a zero byte and the record's [`Key`]; its value is JSON.

mod archive;
mod backend;
mod key;
mod postgres;
pub mod schema;
mod sled;
#[cfg(test)]
pub mod tests;
mod txn;
mod unpack;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use alibi_config::ServerSettings;
use secrecy::SecretString;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::archive::{Existing, Total};
use self::backend::Backend;
pub use self::key::{Key, Prefix};
pub use self::txn::{Scan, Txn};

/// The layout of keys and records that this version reads and writes.
pub const FORMAT: u32 = 1;

/// The longest key, in bytes. PostgreSQL cannot index much more, and the back ends must agree.
pub const LONGEST_KEY: usize = 2048;

/// A value that is kept in a table of its own.
pub trait Record: Serialize + DeserializeOwned {
    /// Part of the store's format. Tables named `runtime.*` are left out of exports.
    const TABLE: &'static str;
    type Key: Key;
}

/// A handle on the database, cheap to clone.
#[derive(Clone)]
pub struct Store {
    backend: Arc<dyn Backend>,
}

impl Store {
    /// Opens the store that the settings name, setting it up if there is none.
    pub async fn open(settings: &ServerSettings) -> Result<Self, StoreError> {
        match &settings.database_url {
            Some(url) => Self::connect(url).await,
            None => {
                let data_dir = settings.data_dir.clone();
                sled::blocking(move || Self::open_sled(&data_dir)).await
            }
        }
    }

    /// Like [`Self::open`], but a damaged store opens too: for nothing but an import that replaces it.
    pub async fn open_to_replace(settings: &ServerSettings) -> Result<Self, StoreError> {
        if settings.database_url.is_some() {
            return Self::open(settings).await;
        }
        let data_dir = settings.data_dir.clone();
        sled::blocking(move || sled::Sled::open_even_if_damaged(&data_dir).map(Self::new)).await
    }

    /// Whether [`Self::open`] would make a new sled store.
    pub fn is_missing(settings: &ServerSettings) -> bool {
        settings.database_url.is_none() && !sled::exists(&settings.data_dir)
    }

    /// An empty store that is deleted when it is dropped.
    #[cfg(test)]
    pub fn temporary() -> Self {
        Self::new(sled::Sled::temporary().unwrap())
    }

    fn open_sled(data_dir: &Path) -> Result<Self, StoreError> {
        sled::Sled::open(data_dir).map(Self::new)
    }

    async fn connect(url: &SecretString) -> Result<Self, StoreError> {
        postgres::Postgres::connect(url).await.map(Self::new)
    }

    fn new(backend: impl Backend + 'static) -> Self {
        Self {
            backend: Arc::new(backend),
        }
    }

    pub fn txn(&self) -> Txn {
        Txn::new(Arc::clone(&self.backend))
    }

    /// Whether a commit would get through now.
    pub async fn check(&self) -> Result<(), StoreError> {
        self.txn().commit().await
    }

    /// Like [`Self::check`], and on sled it reads every record to find damage.
    pub async fn verify(&self) -> Result<(), StoreError> {
        self.backend.verify().await?;
        self.check().await
    }

    /// Keeps sled's files small, for as long as it is polled.
    pub async fn keep_up(&self) {
        self.backend.keep_up().await;
    }

    /// Whether other processes may be using the same data.
    pub fn is_shared(&self) -> bool {
        self.backend.is_shared()
    }

    /// Lets go of the database at once, whoever still holds a clone.
    pub fn close(&self) {
        self.backend.close();
    }
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum StoreError {
    #[error("another writer changed the same record first")]
    Conflict,
    #[error("the right to write has passed to another replica")]
    LeaseLost,
    #[error("the store is unavailable: {0}")]
    Unavailable(String),
    #[error(
        "the store in {} is damaged: {problem}. To restore it, stop the server and run \
         `alibi import --replace BACKUP` with the server's settings, which keeps the damaged files. \
         To start empty instead, move `format` and `store` out of that folder",
        folder.display()
    )]
    Damaged { folder: PathBuf, problem: String },
    #[error("the store in {} is in use by another process", .0.display())]
    InUse(PathBuf),
    #[error(
        "the store has format {0}, and this version of Alibi reads only format {FORMAT}: \
         upgrade Alibi. The store was not changed"
    )]
    NewerFormat(u32),
    #[error("ALIBI_DATABASE_URL: {0}")]
    BadUrl(String),
    #[error(
        "ALIBI_DATABASE_URL leads to a pooler in transaction or statement mode, which does not keep \
         a connection's settings and prepared statements. Connect to PostgreSQL directly, or put \
         the pooler in session mode (`pool_mode = session` in PgBouncer)"
    )]
    Pooler,
    #[error("line {line}: {problem}. Nothing was imported")]
    BadExport { line: u64, problem: String },
    #[error("the store already has records. Import with --replace to discard them")]
    NotEmpty,
    #[error("a record in `{table}` is not valid: {problem}")]
    BadRecord {
        table: &'static str,
        problem: String,
    },
}

impl StoreError {
    pub fn closed() -> Self {
        Self::Unavailable("it has been closed".to_owned())
    }

    pub fn bad_record<R: Record>(problem: impl ToString) -> Self {
        Self::BadRecord {
            table: R::TABLE,
            problem: problem.to_string(),
        }
    }
}
