//! Finds one page of signatures with a bounded amount of work.
//!
//! If few signatures have one of the words or terms, those are read and sorted. Otherwise matches
//! are likely to be close together, and the list is walked.

use std::collections::BTreeSet;

use alibi_signatures::{Kind, SignatureId};
use jiff::Timestamp;

use super::card::Term;
use super::finder::Finder;
use super::words::Query;
use super::{Audience, Ledger, List, Mention, Order, Place, Result, SignatureState};
use crate::model::Signature;
use crate::store::kv::Scan;
use crate::store::ledger::Start;

/// A word or a term is rare if fewer signatures have it.
pub(super) const RARE: usize = 200;
/// A walk stops once it has read so many cards, or as much in signatures and their texts.
pub(super) const CARDS_A_WALK: usize = 12_000;
/// The same for the look at the other list.
const CARDS_A_GLANCE: usize = 3000;
/// So many of a query's words are looked up, the longest first. All must match.
const MOST_LOOKED_UP: usize = 6;

#[derive(Clone, Debug)]
pub struct Search {
    pub list: List,
    pub order: Order,
    /// What was typed into the search box.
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
    /// The page before runs up to this.
    pub previous: Option<Place>,
    /// The other list, if a match was found there too.
    pub also_in: Option<List>,
}

impl Ledger {
    pub async fn search(
        &self,
        search: &Search,
        audience: Audience,
        now: Timestamp,
    ) -> Result<SearchPage> {
        let start = search.after.map_or(Start::Top, Start::After);
        self.search_from(search, start, audience, now).await
    }

    /// Like [`Self::search`], in either direction. `start` takes the place of the search's `after`.
    pub async fn search_from(
        &self,
        search: &Search,
        start: Start<Place>,
        audience: Audience,
        now: Timestamp,
    ) -> Result<SearchPage> {
        let mut terms = Vec::from_iter(search.label.clone().map(Term::Label));
        terms.extend(search.state.and_then(SignatureState::term));
        terms.extend(search.needs_issue.then_some(Term::NeedsIssue));
        terms.extend(search.kind.map(Term::Kind));
        terms.extend(search.only_hidden.then_some(Term::Hidden));
        let query = Query::parse(&search.text);
        let finder = Finder {
            few: self.few_candidates(&query, &terms).await?,
            ledger: self,
            search,
            query,
            terms,
            audience,
            now,
        };

        let found = finder.find(search.list, start, search.limit, CARDS_A_WALK);
        let (mut signatures, more) = found.await?;
        let (previous, next) = match start {
            Start::Top => (None, more.map(|it| it.last_read)),
            Start::After(place) => (Some(place), more.map(|it| it.last_read)),
            Start::UpTo(place) => {
                signatures.reverse();
                (more.map(|it| it.first_left), Some(place))
            }
        };
        let mut also_in = None;
        if !finder.query.is_empty() || !finder.terms.is_empty() {
            let other = search.list.other();
            let (found, _) = finder.find(other, Start::Top, 1, CARDS_A_GLANCE).await?;
            also_in = found.first().map(|_| other);
        }
        Ok(SearchPage {
            signatures,
            next,
            previous,
            also_in,
        })
    }

    /// The signatures that have all the rare words and terms, if any is rare.
    async fn few_candidates(
        &self,
        query: &Query,
        terms: &[Term],
    ) -> Result<Option<Vec<Signature>>> {
        let mut sets: Vec<BTreeSet<SignatureId>> = Vec::new();
        for term in terms {
            let rows = self.scan::<Mention>((term.text(),), Scan::first(RARE));
            let ids = BTreeSet::from_iter(rows.await?.into_iter().map(|((_, id), _)| id));
            sets.extend((ids.len() < RARE).then_some(ids));
        }
        // Until an earlier release's signatures are indexed, the rows of words lack them.
        if !query.is_empty() && self.repo().await?.is_none_or(|it| it.is_indexed) {
            let mut words = Vec::from_iter(query.words());
            words.sort_by_key(|word| word.0.first().map(|it| it.text.len()));
            for word in words.into_iter().rev().take(MOST_LOOKED_UP) {
                sets.extend(self.users_of(word).await?);
            }
        }
        let Some(ids) = sets.into_iter().reduce(|one, other| &one & &other) else {
            return Ok(None);
        };
        let mut signatures = Vec::new();
        for id in ids {
            signatures.extend(self.exact_signature(id).await?);
        }
        Ok(Some(signatures))
    }
}
