//! How a ledger reads and writes a table: always below its repository's id.

use std::borrow::Cow;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::schema::Listed;
use super::{Ledger, Result};
use crate::model::RepoId;
use crate::store::kv::{Key, Prefix, Record, Scan};

/// A kind of record that each repository has its own rows of.
pub(super) trait Table: Listed + Clone + Serialize + DeserializeOwned + 'static {
    /// Part of the store's format.
    const NAME: &'static str;
    /// What follows the repository's id.
    type Key: Key;
}

/// A table's record as the key-value store sees it.
#[derive(Serialize, Deserialize)]
#[serde(transparent, bound = "")]
pub(super) struct Row<'a, T: Table>(pub Cow<'a, T>);

impl<T: Table> Record for Row<'_, T> {
    const TABLE: &'static str = T::NAME;
    type Key = RepoKey<T::Key>;
}

/// The last key that is done in a walk over a table, or none at its start.
pub(super) type After<T> = Option<<T as Table>::Key>;

/// A key, or its leading fields, within one repository.
pub(super) struct RepoKey<K>(RepoId, K);

impl<K: Key> Key for RepoKey<K> {
    fn encode(&self, bytes: &mut Vec<u8>) {
        self.0.encode(bytes);
        self.1.encode(bytes);
    }

    fn decode(bytes: &mut &[u8]) -> Option<Self> {
        Some(Self(Key::decode(bytes)?, Key::decode(bytes)?))
    }
}

impl<K, P: Prefix<K>> Prefix<RepoKey<K>> for RepoKey<P> {}

impl Ledger {
    pub(super) async fn get<T: Table>(&self, key: T::Key) -> Result<Option<T>> {
        let row = self.txn.get::<Row<'static, T>>(&self.key(key)).await?;
        Ok(row.map(|Row(record)| record.into_owned()))
    }

    pub(super) fn put<T: Table>(&mut self, key: T::Key, record: &T) {
        self.txn.put(&self.key(key), &Row(Cow::Borrowed(record)));
    }

    pub(super) fn delete<T: Table>(&mut self, key: T::Key) {
        self.txn.delete::<Row<T>>(&self.key(key));
    }

    /// The rows whose keys start with `prefix`. A scan that starts `after` a key takes [`Self::key`].
    pub(super) async fn scan<T: Table>(
        &self,
        prefix: impl Prefix<T::Key>,
        scan: Scan,
    ) -> Result<Vec<(T::Key, T)>> {
        let rows = self
            .txn
            .scan::<Row<'static, T>>(&self.key(prefix), scan)
            .await?;
        let bare = |(RepoKey(_, key), Row(record)): (_, Row<T>)| (key, record.into_owned());
        Ok(rows.into_iter().map(bare).collect())
    }

    /// Up to `size` rows of the whole table, and their last key if there may be more.
    pub(super) async fn page_after<T: Table<Key: Clone>>(
        &self,
        after: After<T>,
        size: usize,
    ) -> Result<(Vec<(T::Key, T)>, After<T>)> {
        let scan = match after {
            Some(key) => Scan::first(size).after(&self.key(key)),
            None => Scan::first(size),
        };
        let rows = self.scan::<T>((), scan).await?;
        let last = rows.get(size - 1).map(|(key, _)| key.clone());
        Ok((rows, last))
    }

    /// The row at `key` if there is one, and up to `limit` higher ones that start with `prefix`.
    pub(super) async fn scan_from<T: Table<Key: Clone>>(
        &self,
        prefix: impl Prefix<T::Key>,
        key: T::Key,
        limit: usize,
    ) -> Result<Vec<(T::Key, T)>> {
        let scan = Scan::first(limit).after(&self.key(key.clone()));
        let mut rows = self.scan::<T>(prefix, scan).await?;
        if let Some(record) = self.get::<T>(key.clone()).await? {
            rows.insert(0, (key, record));
        }
        Ok(rows)
    }

    /// All the records whose keys start with `prefix`, in the order of their keys.
    pub(super) async fn all<T: Table>(&self, prefix: impl Prefix<T::Key>) -> Result<Vec<T>> {
        let rows = self.scan::<T>(prefix, Scan::all()).await?;
        Ok(rows.into_iter().map(|(_, record)| record).collect())
    }

    pub(super) fn key<K>(&self, key: K) -> RepoKey<K> {
        RepoKey(self.repo, key)
    }
}
