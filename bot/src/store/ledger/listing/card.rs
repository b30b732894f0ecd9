//! The terms by which a signature is found.

use std::collections::BTreeSet;

use alibi_signatures::Kind;
use serde::{Deserialize, Serialize};

use super::{List, Order, Place, Table};
use crate::model::{Signature, Tracker};
use crate::rules;

/// Longer words are cut, in titles and in searches alike.
const LONGEST_WORD: usize = 40;

/// A signature's terms, each between line breaks. One short string is quick to read and search.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(in crate::store::ledger) struct Card(String);

impl Table for Card {
    const NAME: &'static str = "listing";
    type Key = (List, Order, Place);
}

/// Something that a search asks of a signature.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Term {
    /// It has a word that starts so.
    Word(String),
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
    pub fn of(signature: &Signature) -> Self {
        let mut text = format!("{} {}", signature.title, signature.id);
        let mut facets = vec![Term::Kind(signature.kind)];
        for label in &signature.labels {
            text += &format!(" {label}");
            facets.push(Term::Label(label.clone()));
        }
        match &signature.tracker {
            Some(Tracker::Here(number)) => {
                text += &format!(" {number}");
                facets.push(Term::HasIssue);
            }
            Some(Tracker::Elsewhere { .. }) => facets.push(Term::HasUpstream),
            None => {}
        }
        facets.extend(signature.recovery.as_ref().map(|_| Term::HasIssue));
        facets.extend(signature.ignore.map(|_| Term::HasIgnore));
        facets.extend(rules::needs_issue(signature).then_some(Term::NeedsIssue));
        facets.extend((!signature.unfixed_on.is_empty()).then_some(Term::NeedsBackport));
        facets.extend(signature.is_hidden().then_some(Term::Hidden));

        let words = words(&text).flat_map(tails).map(Term::word);
        let terms: BTreeSet<_> = words.chain(facets).map(|term| term.text()).collect();
        Self(format!("\n{}\n", Vec::from_iter(terms).join("\n")))
    }

    pub fn terms(&self) -> impl Iterator<Item = &str> {
        self.0.lines().filter(|term| !term.is_empty())
    }

    /// Makes the test of whether a card has all these terms.
    pub(super) fn having(terms: &[Term]) -> impl Fn(&Self) -> bool + use<> {
        let needle = |term: &Term| match term {
            Term::Word(start) => format!("\n{start}"),
            facet => format!("\n{}\n", facet.text()),
        };
        let needles: Vec<_> = terms.iter().map(needle).collect();
        move |card| needles.iter().all(|needle| card.0.contains(needle))
    }
}

impl Term {
    /// What a search box asks for.
    pub fn words_of(text: &str) -> impl Iterator<Item = Self> {
        words(text).map(Self::word)
    }

    /// A facet starts with a character that no word has.
    pub fn text(&self) -> String {
        match self {
            Self::Word(word) => word.clone(),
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

    fn word(word: &str) -> Self {
        let letters = word.chars().flat_map(char::to_lowercase);
        Self::Word(letters.take(LONGEST_WORD).collect())
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|letter: char| !letter.is_alphanumeric());
    words.filter(|word| !word.is_empty())
}

/// `ReadHTTPBody`, `HTTPBody` and `Body`, so that a search may start at any hump.
fn tails(word: &str) -> impl Iterator<Item = &str> {
    let tails = word.char_indices().map(|(at, _)| word.split_at(at));
    let starts_hump = |&(head, tail): &(&str, &str)| {
        let mut letters = tail.chars();
        let is_capital = letters.next().is_some_and(char::is_uppercase);
        let ends_acronym = letters.next().is_some_and(char::is_lowercase);
        head.is_empty() || is_capital && (ends_acronym || !head.ends_with(char::is_uppercase))
    };
    tails.filter(starts_hump).map(|(_, tail)| tail)
}
