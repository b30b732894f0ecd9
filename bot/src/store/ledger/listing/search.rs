//! Finds one page of signatures with a bounded amount of work.
//!
//! If few signatures have one of the terms, those are read and sorted. Otherwise matches are
//! likely to be close together, and the list is walked from the top.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use alibi_signatures::{Kind, SignatureId};
use jiff::Timestamp;

use super::card::{Card, Term};
use super::{Audience, Ledger, List, Mention, Order, Place, Result, SignatureState};
use crate::model::Signature;
use crate::store::kv::Scan;

/// A term is rare if fewer signatures have it.
pub(super) const RARE: usize = 250;
/// A walk stops once it has read so many cards, or as much in signatures.
pub(super) const CARDS_A_WALK: usize = 12_000;
const CARDS_A_SIGNATURE: usize = 50;
const CARDS_A_READ: usize = 500;

#[derive(Clone, Debug)]
pub struct Search {
    pub list: List,
    pub order: Order,
    /// Each of its words must start a word of the title or a label, the id or the issue's number.
    pub text: String,
    pub kind: Option<Kind>,
    pub label: Option<String>,
    pub state: Option<SignatureState>,
    /// Only those that a trunk has shown and no issue tracks.
    pub needs_issue: bool,
    pub only_hidden: bool,
    pub after: Option<Place>,
    pub limit: usize,
}

#[derive(Debug, Default)]
pub struct SearchPage {
    pub signatures: Vec<Signature>,
    /// Where to go on. A page that has this may be short, or even empty, if the walk was long.
    pub next: Option<Place>,
}

impl Ledger {
    pub async fn search(
        &self,
        search: &Search,
        audience: Audience,
        now: Timestamp,
    ) -> Result<SearchPage> {
        let mut terms: Vec<_> = Term::words_of(&search.text).collect();
        terms.extend(search.label.clone().map(Term::Label));
        terms.extend(search.state.and_then(SignatureState::term));
        terms.extend(search.needs_issue.then_some(Term::NeedsIssue));
        terms.extend(search.kind.map(Term::Kind));
        terms.extend(search.only_hidden.then_some(Term::Hidden));
        let (has_terms, is_hidden) = (Card::having(&terms), Card::having(&[Term::Hidden]));
        let fits = |card: &Card| has_terms(card) && (audience.sees_hidden() || !is_hidden(card));

        let mut filler = PageFiller {
            search,
            ledger: self,
            now,
            page: SearchPage::default(),
        };
        match rarest(self, &terms).await? {
            Some(ids) => filler.fill_from(ids, fits).await?,
            None => filler.fill_by_walking(fits).await?,
        }
        Ok(filler.page)
    }
}

struct PageFiller<'a> {
    search: &'a Search,
    ledger: &'a Ledger,
    now: Timestamp,
    page: SearchPage,
}

impl PageFiller<'_> {
    async fn fill_from(
        &mut self,
        ids: BTreeSet<SignatureId>,
        has_terms: impl Fn(&Card) -> bool,
    ) -> Result {
        let &Search {
            list, order, after, ..
        } = self.search;
        let mut signatures = Vec::new();
        for id in ids {
            signatures.extend(self.ledger.exact_signature(id).await?);
        }
        signatures.retain(|signature| {
            List::of(signature) == list
                && after.is_none_or(|after| order.place(signature) < after)
                && has_terms(&Card::of(signature))
        });
        signatures.sort_by_key(|signature| Reverse(order.place(signature)));
        for signature in signatures {
            self.offer(signature).await?;
            if self.page.next.is_some() {
                break;
            }
        }
        Ok(())
    }

    async fn fill_by_walking(&mut self, has_terms: impl Fn(&Card) -> bool) -> Result {
        let &Search {
            list,
            order,
            mut after,
            ..
        } = self.search;
        let ledger = self.ledger;
        let mut work = 0;
        // Without a filter, the first cards fill the page.
        let mut cards_to_read = self.search.limit + 1;
        loop {
            let scan = Scan::last(cards_to_read);
            cards_to_read = CARDS_A_READ;
            let scan = match after {
                Some(place) => scan.after(&ledger.key((list, order, place))),
                None => scan,
            };
            let cards = ledger.scan::<Card>((list, order), scan).await?;
            if cards.is_empty() {
                return Ok(());
            }
            for ((.., place), card) in cards {
                if work >= CARDS_A_WALK {
                    self.page.next = after;
                } else if has_terms(&card)
                    && let Some(signature) = ledger.exact_signature(place.id).await?
                {
                    work += CARDS_A_SIGNATURE;
                    self.offer(signature).await?;
                }
                if self.page.next.is_some() {
                    return Ok(());
                }
                work += 1;
                after = Some(place);
            }
        }
    }

    /// Takes a signature that has the terms. One too many shows that there is a next page.
    async fn offer(&mut self, signature: Signature) -> Result {
        if let Some(wanted) = self.search.state
            && self.ledger.state_of(&signature, self.now).await? != wanted
        {
            return Ok(());
        }
        let SearchPage { signatures, next } = &mut self.page;
        if signatures.len() < self.search.limit {
            signatures.push(signature);
        } else {
            *next = signatures.last().map(|last| self.search.order.place(last));
        }
        Ok(())
    }
}

/// The signatures that have the rarest of the terms, if any is rare.
async fn rarest(ledger: &Ledger, terms: &[Term]) -> Result<Option<BTreeSet<SignatureId>>> {
    let (mut rarest, mut too_many) = (None, RARE);
    for term in terms {
        let key = (term.text(),);
        let mut mentions = ledger
            .scan::<Mention>(key.clone(), Scan::first(too_many))
            .await?;
        if let Term::Word(start) = term {
            let longer = Scan::first(too_many - mentions.len()).after(&ledger.key(key));
            let longer = ledger.scan::<Mention>((), longer).await?.into_iter();
            mentions.extend(longer.take_while(|((word, _), _)| word.starts_with(start)));
        }
        if mentions.len() < too_many {
            too_many = mentions.len();
            rarest = Some(mentions.into_iter().map(|((.., id), _)| id).collect());
        }
    }
    Ok(rarest)
}
