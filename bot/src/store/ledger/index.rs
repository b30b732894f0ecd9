//! Finds the stored fingerprints that a crash may match. The index lives in the store.

use std::collections::BTreeSet;

use alibi_signatures::{
    Evidence, Fingerprint, FingerprintId, IndexKey, Match, POSTINGS_PER_KEY, find_match, nominate,
};
use serde::{Deserialize, Serialize};

use super::table::Table;
use super::{Ledger, Result};
use crate::model::StoredFingerprint;
use crate::rules::Ambiguous;

/// The first fingerprints that had a key, as many as matching looks at. One row is one read.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Postings(Vec<FingerprintId>);

impl Table for Postings {
    const NAME: &'static str = "postings";
    type Key = (IndexKey,);
}

/// The stored fingerprints that a fingerprint is compared with.
type Nominees = Vec<(FingerprintId, StoredFingerprint)>;

impl Ledger {
    /// How a fingerprint relates to the stored ones, and those that it was compared with.
    /// It learns from them which of its functions are helpers.
    pub async fn look_up(&self, fingerprint: &mut Fingerprint) -> Result<(Match, Nominees)> {
        // Most crashes have been seen before. Only a test needs the others, to see if it is ambiguous.
        let id = fingerprint.id();
        let nominees = match self.fingerprint(id).await? {
            Some(equal)
                if equal.fingerprint.id() == id
                    && equal.fingerprint.evidence() == Evidence::Stack =>
            {
                vec![(id, equal)]
            }
            _ => self.nominees(fingerprint).await?,
        };
        let candidates: Vec<_> = nominees.iter().map(|(_, it)| it.candidate()).collect();
        fingerprint.learn_helpers(&candidates);
        Ok((find_match(fingerprint, &candidates), nominees))
    }

    /// The fingerprints among `ids` that rest on a test that has by now met several bugs.
    pub async fn ambiguous_among(&self, ids: BTreeSet<FingerprintId>) -> Result<Ambiguous> {
        let mut ambiguous = BTreeSet::new();
        for id in ids {
            if let Some(StoredFingerprint {
                mut fingerprint, ..
            }) = self.fingerprint(id).await?
                && fingerprint.evidence() == Evidence::Test
                && self.look_up(&mut fingerprint).await?.0.ambiguous
            {
                ambiguous.insert(id);
            }
        }
        Ok(Ambiguous(ambiguous))
    }

    /// Stores a fingerprint, and makes it findable.
    pub(super) async fn index(&mut self, id: FingerprintId, stored: &StoredFingerprint) -> Result {
        self.put((id,), stored);
        for key in stored.fingerprint.keys() {
            let mut ids = self.postings(key).await?;
            if ids.len() < POSTINGS_PER_KEY && !ids.contains(&id) {
                ids.push(id);
                self.put((key,), &Postings(ids));
            }
        }
        Ok(())
    }

    pub(super) async fn unindex(
        &mut self,
        id: FingerprintId,
        stored: &StoredFingerprint,
    ) -> Result {
        for key in stored.fingerprint.keys() {
            let mut ids = self.postings(key).await?;
            ids.retain(|other| *other != id);
            match ids.is_empty() {
                true => self.delete::<Postings>((key,)),
                false => self.put((key,), &Postings(ids)),
            }
        }
        Ok(())
    }

    async fn nominees(&self, fingerprint: &Fingerprint) -> Result<Nominees> {
        let mut postings = Vec::new();
        for key in fingerprint.keys() {
            postings.push(self.postings(key).await?);
        }
        let mut nominees = Vec::new();
        for id in nominate(&postings) {
            nominees.extend(self.fingerprint(id).await?.map(|stored| (id, stored)));
        }
        Ok(nominees)
    }

    async fn postings(&self, key: IndexKey) -> Result<Vec<FingerprintId>> {
        let Postings(ids) = self.get((key,)).await?.unwrap_or_default();
        Ok(ids)
    }
}
