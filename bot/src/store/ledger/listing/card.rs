//! What a walk down a list reads of each signature.

use std::collections::BTreeSet;

use alibi_signatures::Kind;
use serde::{Deserialize, Serialize};

use super::sketch::may_match;
use super::words::Query;
use super::{List, Order, Place, Table};
use crate::model::{Signature, Tracker};
use crate::rules;

/// A signature's terms, each between line breaks, and then the sketch of its words. One short
/// string is quick to read and search. In format 1 it has no sketch, and words among its terms.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(in crate::store::ledger) struct Card(String);

impl Table for Card {
    const NAME: &'static str = "listing";
    type Key = (List, Order, Place);
}

/// Something that a filter asks of a signature.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Term {
    Kind(Kind),
    Label(String),
    /// It has an issue here, or its breakage has ended without one.
    HasIssue,
    HasUpstream,
    /// It was ignored, though perhaps only until a time that has passed.
    HasIgnore,
    NeedsIssue,
    /// A trunk lacks its fix, though perhaps with no crash for a long time.
    NeedsBackport,
    Hidden,
}

impl Card {
    pub(super) fn of(signature: &Signature, sketch: &str) -> Self {
        let mut facets = vec![Term::Kind(signature.kind)];
        facets.extend(signature.all_labels().into_iter().cloned().map(Term::Label));
        facets.extend(signature.tracker.as_ref().map(|tracker| match tracker {
            Tracker::Here(_) => Term::HasIssue,
            Tracker::Elsewhere { .. } => Term::HasUpstream,
        }));
        facets.extend(signature.recovery.as_ref().map(|_| Term::HasIssue));
        facets.extend(signature.ignore.map(|_| Term::HasIgnore));
        facets.extend(rules::needs_issue(signature).then_some(Term::NeedsIssue));
        facets.extend((!signature.unfixed_on.is_empty()).then_some(Term::NeedsBackport));
        facets.extend(signature.is_hidden().then_some(Term::Hidden));

        let terms: BTreeSet<_> = facets.iter().map(Term::text).collect();
        Self(format!("\n{}\n{sketch}", Vec::from_iter(terms).join("\n")))
    }

    pub(super) fn terms(&self) -> impl Iterator<Item = &str> {
        let (terms, _) = self.0.rsplit_once('\n').unwrap_or_default();
        terms.lines().filter(|term| !term.is_empty())
    }

    pub(super) fn sketch(&self) -> &str {
        self.0.rsplit_once('\n').unwrap_or_default().1
    }

    /// Makes the test of whether a card has all these terms.
    pub(super) fn having(terms: &[Term]) -> impl Fn(&Self) -> bool + use<> {
        let needles = Vec::from_iter(terms.iter().map(|it| format!("\n{}\n", it.text())));
        move |card| needles.iter().all(|needle| card.0.contains(needle))
    }

    /// Makes the test of whether a card's signature may match the query.
    pub(super) fn promising(query: &Query) -> impl Fn(&Self) -> bool + use<> {
        let may_match = may_match(query);
        move |card| may_match(card.sketch())
    }
}

impl Term {
    pub fn text(&self) -> String {
        match self {
            Self::Kind(kind) => format!("={kind}"),
            Self::Label(label) => format!("@{}", label.escape_debug()),
            Self::HasIssue => "+issue".to_owned(),
            Self::HasUpstream => "+upstream".to_owned(),
            Self::HasIgnore => "+ignore".to_owned(),
            Self::NeedsIssue => "+needs issue".to_owned(),
            Self::NeedsBackport => "+needs backport".to_owned(),
            Self::Hidden => "+hidden".to_owned(),
        }
    }
}
