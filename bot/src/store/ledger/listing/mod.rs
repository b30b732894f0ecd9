//! An index for listing signatures, so that a page costs the same however many there are.
//!
//! A signature's [`Card`] is filed at its [`Place`] in every [`Order`], and its id under each of
//! the card's terms and each word of its [`SearchText`]. [`RepoTotals`] sums them up. Merged and
//! retracted signatures are in none.

mod card;
mod finder;
mod names;
mod order;
mod search;
mod sketch;
mod state;
#[cfg(test)]
mod tests;
mod totals;
mod word_users;
mod words;

use std::collections::BTreeSet;

use alibi_signatures::SignatureId;
use serde::{Deserialize, Serialize};

pub(super) use self::card::Card;
use self::card::Term;
pub(super) use self::names::{Alias, CrashNames};
pub use self::order::{List, Order, Place};
pub use self::search::Search;
use self::sketch::sketch;
pub use self::state::SignatureState;
pub use self::totals::RepoTotals;
pub(super) use self::word_users::WordUsers;
pub(super) use self::words::SearchText;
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
        (self.sees_hidden() || !signature.is_hidden()) && !signature.is_retracted()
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

    /// Changes the index from the signature that is stored under `id` to `new`. With
    /// `has_new_names`, its names are gathered again even if its own record shows no need.
    pub(super) async fn update_listing(
        &mut self,
        id: SignatureId,
        new: Option<&Signature>,
        has_new_names: bool,
    ) -> Result {
        let old = self.exact_signature(id).await?;
        self.update_aliases(old.as_ref(), new);
        let is_listed = |it: &&Signature| it.merged_into.is_none() && !it.is_retracted();
        let (old, new) = (old.as_ref().filter(is_listed), new.filter(is_listed));
        if old == new && !has_new_names {
            return Ok(());
        }

        self.update_activity(old, new);
        let key = |order: Order, it: &Signature| (List::of(it), order, order.place(it));
        let old_card = match old {
            Some(old) => self.get::<Card>(key(Order::Pulls, old)).await?,
            None => None,
        };
        let new_card = match (new, old.zip(old_card.as_ref())) {
            (Some(new), Some((old, card))) if !has_new_names && !names::may_differ(old, new) => {
                Some(Card::of(new, card.sketch()))
            }
            (Some(new), _) => {
                let text = self.gather_names(new).await?;
                self.set_search_text(id, Some(&text)).await?;
                Some(Card::of(new, &sketch(&text)))
            }
            (None, _) => {
                self.set_search_text(id, None).await?;
                None
            }
        };
        for order in Order::ALL {
            if let Some(old) = old {
                self.delete::<Card>(key(order, old));
            }
            if let Some((new, card)) = new.zip(new_card.as_ref()) {
                self.put(key(order, new), card);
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
