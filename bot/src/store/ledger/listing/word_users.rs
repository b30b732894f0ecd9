//! Which signatures have a word. One row a word, so rows grow with the vocabulary, not with
//! signatures times words.

use std::collections::BTreeSet;

use alibi_signatures::SignatureId;
use serde::{Deserialize, Serialize};

use super::search::RARE;
use super::words::{SearchText, Word};
use super::{Ledger, Result, Table};
use crate::store::kv::Scan;

/// A search reads the words with one start in steps of this many rows.
const ROWS_A_READ: usize = 32;

/// None once the word has been common: searches then walk the list, and the row stays as it is.
#[derive(Clone, Serialize, Deserialize)]
pub(in crate::store::ledger) struct WordUsers(Option<BTreeSet<SignatureId>>);

impl Table for WordUsers {
    const NAME: &'static str = "search_words";
    type Key = (String,);
}

impl Ledger {
    /// Changes a signature's text, and the rows of the words that come and go with that.
    pub(super) async fn set_search_text(
        &mut self,
        id: SignatureId,
        new: Option<&SearchText>,
    ) -> Result {
        let old = self.get::<SearchText>((id,)).await?;
        if old.as_ref() == new {
            return Ok(());
        }
        let old_words = old.as_ref().map(SearchText::words).unwrap_or_default();
        let new_words = new.map(SearchText::words).unwrap_or_default();
        for &word in old_words.symmetric_difference(&new_words) {
            let key = (word.to_owned(),);
            let mut ids = match self.get(key.clone()).await? {
                Some(WordUsers(None)) => continue,
                Some(WordUsers(Some(ids))) => ids,
                None => BTreeSet::new(),
            };
            match new_words.contains(word) {
                true => ids.insert(id),
                false => ids.remove(&id),
            };
            match ids.len() {
                0 => self.delete::<WordUsers>(key),
                RARE.. => self.put(key, &WordUsers(None)),
                _ => self.put(key, &WordUsers(Some(ids))),
            }
        }
        match new {
            Some(text) => self.put((id,), text),
            None => self.delete::<SearchText>((id,)),
        }
        Ok(())
    }

    /// The signatures that have the word, if those are few.
    pub(super) async fn users_of(&self, word: &Word) -> Result<Option<BTreeSet<SignatureId>>> {
        let (mut users, mut rows_read) = (BTreeSet::new(), 0);
        for pattern in &word.0 {
            let key = (pattern.text.clone(),);
            let mut rows = self.scan_from::<WordUsers>((), key, ROWS_A_READ).await?;
            loop {
                let more = rows.last().filter(|((it,), _)| pattern.fits(it));
                let more = more.map(|(key, _)| self.key(key.clone()));
                for (_, WordUsers(ids)) in rows.iter().filter(|((it,), _)| pattern.fits(it)) {
                    rows_read += 1;
                    users.extend(ids.iter().flatten().copied());
                    if ids.is_none() || users.len() >= RARE || rows_read >= RARE {
                        return Ok(None);
                    }
                }
                let Some(last) = more else { break };
                rows = self.scan((), Scan::first(ROWS_A_READ).after(&last)).await?;
            }
        }
        Ok(Some(users))
    }
}
