//! An index for listing signatures, so that a page costs the same however many there are.
//!
//! A signature's [`Card`] is filed at its [`Place`] in every [`Order`], and its id under each of
//! the card's terms. [`RepoTotals`] sums them up. Merged signatures are in none.

mod card;
mod order;
mod search;
mod state;
#[cfg(test)]
mod tests;
mod totals;

use std::collections::BTreeSet;

use alibi_signatures::SignatureId;
use serde::{Deserialize, Serialize};

pub(super) use self::card::Card;
use self::card::Term;
use self::order::Place;
pub use self::order::{List, Order};
pub use self::search::Search;
pub use self::state::SignatureState;
pub use self::totals::RepoTotals;
use super::table::Table;
use super::{Ledger, Result};
use crate::model::Signature;
use crate::store::kv::Scan;

/// Who a list or a total is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Audience {
    Public,
    Maintainers,
}

impl Audience {
    pub fn sees_hidden(self) -> bool {
        self == Self::Maintainers
    }

    pub fn sees(self, signature: &Signature) -> bool {
        self.sees_hidden() || !signature.is_hidden()
    }
}

/// Says that a signature has a term.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Mention;

impl Table for Mention {
    const NAME: &'static str = "listing_terms";
    type Key = (String, SignatureId);
}

impl Ledger {
    /// The signatures whose fix a trunk lacks.
    pub async fn awaiting_backports(&self) -> Result<Vec<SignatureId>> {
        let rows = self.scan::<Mention>((Term::NeedsBackport.text(),), Scan::all());
        Ok(rows.await?.into_iter().map(|((_, id), _)| id).collect())
    }

    /// Changes the index from the signature that is stored under `id` to `new`.
    pub(super) async fn update_listing(
        &mut self,
        id: SignatureId,
        new: Option<&Signature>,
    ) -> Result {
        let old = self.exact_signature(id).await?;
        let is_listed = |signature: &&Signature| signature.merged_into.is_none();
        let (old, new) = (old.as_ref().filter(is_listed), new.filter(is_listed));
        if old == new {
            return Ok(());
        }

        self.update_activity(old, new);
        let (old_card, new_card) = (old.map(Card::of), new.map(Card::of));
        for order in Order::ALL {
            let key = |signature| (List::of(signature), order, order.place(signature));
            if let Some(old) = old {
                self.delete::<Card>(key(old));
            }
            if let Some((new, card)) = new.zip(new_card.as_ref()) {
                self.put(key(new), card);
            }
        }

        let old_terms: BTreeSet<_> = old_card.iter().flat_map(Card::terms).collect();
        let new_terms: BTreeSet<_> = new_card.iter().flat_map(Card::terms).collect();
        for &term in old_terms.difference(&new_terms) {
            self.delete::<Mention>((term.to_owned(), id));
        }
        for &term in new_terms.difference(&old_terms) {
            self.put((term.to_owned(), id), &Mention);
        }

        let mut totals: RepoTotals = self.get(()).await?.unwrap_or_default();
        totals.replace(old, new);
        self.put((), &totals);
        Ok(())
    }
}
