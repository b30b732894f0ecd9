//! Picks the matches of a search from one list: among a few candidates, or by walking its cards.

use jiff::Timestamp;

use super::card::{Card, Term};
use super::names::own_names;
use super::words::{Query, SearchText};
use super::{Audience, Ledger, List, Place, Result, Search};
use crate::model::Signature;
use crate::store::kv::Scan;
use crate::store::ledger::Start;

/// Reading one record by its key costs about as much as walking so many cards.
const CARDS_A_RECORD: usize = 50;
const CARDS_A_READ: usize = 500;

pub(super) struct Finder<'a> {
    pub ledger: &'a Ledger,
    pub search: &'a Search,
    pub query: Query,
    pub terms: Vec<Term>,
    pub audience: Audience,
    pub now: Timestamp,
    /// All the signatures that can match, if they are few.
    pub few: Option<Vec<Signature>>,
}

/// Where a search stopped before the end of its list. Neither place is a hidden signature's,
/// unless the audience sees those.
#[derive(Clone, Copy)]
pub(super) struct Stop {
    pub last_read: Place,
    pub first_left: Place,
}

/// The matches in the order in which they were found, and where more may be.
type Found = (Vec<Signature>, Option<Stop>);

impl Finder<'_> {
    pub async fn find(
        &self,
        list: List,
        start: Start<Place>,
        limit: usize,
        work: usize,
    ) -> Result<Found> {
        match &self.few {
            Some(few) => self.sort(few, list, start, limit).await,
            None => self.walk(list, start, limit, work).await,
        }
    }

    async fn sort(
        &self,
        few: &[Signature],
        list: List,
        start: Start<Place>,
        limit: usize,
    ) -> Result<Found> {
        let (order, has_terms) = (self.search.order, Card::having(&self.terms));
        let mut placed = Vec::from_iter(few.iter().map(|it| (order.place(it), it)));
        placed.retain(|&(place, it)| {
            let is_ahead = match start {
                Start::Top => true,
                Start::After(after) => place < after,
                Start::UpTo(last) => place >= last,
            };
            is_ahead && List::of(it) == list && has_terms(&Card::of(it, ""))
        });
        placed.sort_by_key(|(place, _)| *place);
        if !matches!(start, Start::UpTo(_)) {
            placed.reverse();
        }

        let mut found: Vec<Signature> = Vec::new();
        for (first_left, signature) in placed {
            if !self.audience.sees(signature) || !self.matches(signature).await? {
                continue;
            }
            if let Some(last) = found.get(limit - 1) {
                let last_read = order.place(last);
                return Ok((
                    found,
                    Some(Stop {
                        last_read,
                        first_left,
                    }),
                ));
            }
            found.push(signature.clone());
        }
        Ok((found, None))
    }

    async fn walk(
        &self,
        list: List,
        start: Start<Place>,
        limit: usize,
        most_work: usize,
    ) -> Result<Found> {
        let (has_terms, is_promising) = (Card::having(&self.terms), Card::promising(&self.query));
        let is_hidden = Card::having(&[Term::Hidden]);
        let records_a_check = if self.query.is_empty() { 1 } else { 2 };
        let (mut found, mut work) = (Vec::<Signature>::new(), 0);
        let (mut last_scanned, mut last_seen) = (None, None);
        loop {
            // Without a filter, the first cards fill the page.
            let count = last_scanned.map_or(limit + 1, |_| CARDS_A_READ);
            let cards = self.cards(list, start, last_scanned, count).await?;
            if cards.is_empty() {
                return Ok((found, None));
            }
            for (place, card) in cards {
                (last_scanned, work) = (Some(place), work + 1);
                if !self.audience.sees_hidden() && is_hidden(&card) {
                    continue;
                }
                let stop_after = |last_read| Stop {
                    last_read,
                    first_left: place,
                };
                if work > most_work && last_seen.is_some() {
                    return Ok((found, last_seen.map(stop_after)));
                }
                last_seen = Some(place);
                if !has_terms(&card) || !is_promising(&card) {
                    continue;
                }
                work += records_a_check * CARDS_A_RECORD;
                // It may have been hidden since its card was read.
                if let Some(signature) = self.ledger.exact_signature(place.id).await?
                    && self.audience.sees(&signature)
                    && self.matches(&signature).await?
                {
                    // One too many shows that there is a further page.
                    if let Some(last) = found.get(limit - 1) {
                        let stop = stop_after(self.search.order.place(last));
                        return Ok((found, Some(stop)));
                    }
                    found.push(signature);
                }
            }
        }
    }

    /// The next cards of a walk from `start` that has come as far as `last`.
    async fn cards(
        &self,
        list: List,
        start: Start<Place>,
        last: Option<Place>,
        count: usize,
    ) -> Result<Vec<(Place, Card)>> {
        let (ledger, order) = (self.ledger, self.search.order);
        let (prefix, key) = ((list, order), |place| (list, order, place));
        let beyond = |scan: Scan, place| scan.after(&ledger.key(key(place)));
        let rows: Vec<(_, Card)> = match (start, last) {
            (Start::UpTo(place), None) => ledger.scan_from(prefix, key(place), count).await?,
            (Start::UpTo(_), Some(place)) => {
                (ledger.scan(prefix, beyond(Scan::first(count), place))).await?
            }
            (Start::Top, None) => ledger.scan(prefix, Scan::last(count)).await?,
            (Start::After(place), None) | (_, Some(place)) => {
                (ledger.scan(prefix, beyond(Scan::last(count), place))).await?
            }
        };
        Ok((rows.into_iter().map(|((.., place), card)| (place, card))).collect())
    }

    /// What its card cannot tell.
    async fn matches(&self, signature: &Signature) -> Result<bool> {
        if !self.query.is_empty() {
            let text = self.ledger.get::<SearchText>((signature.id,)).await?;
            let text = text.unwrap_or_else(|| SearchText::of(own_names(signature)));
            if !text.matches(&self.query) {
                return Ok(false);
            }
        }
        Ok(match self.search.state {
            Some(wanted) => self.ledger.state_of(signature, self.now).await? == wanted,
            None => true,
        })
    }
}
