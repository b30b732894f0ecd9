//! A repository's totals over all its signatures.

use std::collections::BTreeMap;

use alibi_signatures::Kind;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Audience, Ledger, List, Result, Table};
use crate::model::{DAYS_COUNTED, Day, Signature};
use crate::rules;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RepoTotals {
    /// The signatures that CI has shown.
    pub seen: u64,
    /// The signatures that were only pasted in issues.
    pub pasted: u64,
    /// The signatures that a trunk has shown and no issue tracks.
    #[serde(default)]
    pub need_issue: u64,
    pub last_seen: Option<Timestamp>,
    /// How many signatures are of each kind.
    pub kinds: BTreeMap<Kind, u32>,
    /// How many signatures have each label.
    pub labels: BTreeMap<String, u32>,
    /// Sightings on each of the 30 days up to `last_seen`.
    pub days: BTreeMap<Day, u32>,
    /// The totals of the hidden signatures, which are stored apart from the rest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    hidden: Option<Box<Self>>,
}

impl Table for RepoTotals {
    const NAME: &'static str = "censuses";
    type Key = ();
}

impl Ledger {
    pub async fn totals(&self, audience: Audience) -> Result<RepoTotals> {
        let mut totals: RepoTotals = self.get(()).await?.unwrap_or_default();
        totals.hidden.take_if(|_| !audience.sees_hidden());
        if let Some(hidden) = totals.hidden.clone() {
            totals.include(&hidden);
        }
        Ok(totals)
    }
}

impl RepoTotals {
    /// How many of the signatures that these totals count are hidden.
    pub fn hidden(&self) -> u64 {
        self.hidden.as_ref().map_or(0, |it| it.seen + it.pasted)
    }

    /// Counts `new` in place of `old`.
    pub(super) fn replace(&mut self, old: Option<&Signature>, new: Option<&Signature>) {
        let is_hidden = |it: &&Signature| it.is_hidden();
        if old.iter().chain(&new).any(is_hidden) {
            let hidden = self.hidden.get_or_insert_default();
            hidden.exchange(old.filter(is_hidden), new.filter(is_hidden));
        }
        self.exchange(
            old.filter(|it| !is_hidden(it)),
            new.filter(|it| !is_hidden(it)),
        );
    }

    fn include(&mut self, other: &Self) {
        self.seen += other.seen;
        self.pasted += other.pasted;
        self.last_seen = self.last_seen.max(other.last_seen);
        add_all(&mut self.kinds, &other.kinds);
        add_all(&mut self.labels, &other.labels);
        add_all(&mut self.days, &other.days);
    }

    fn exchange(&mut self, old: Option<&Signature>, new: Option<&Signature>) {
        if let Some(old) = old {
            self.count(old, -1);
        }
        if let Some(new) = new {
            self.count(new, 1);
            self.last_seen = self.last_seen.max(new.totals.last_seen);
        }
        if let Some(Day(last)) = self.last_seen.map(Day::of) {
            self.days.retain(|day, _| day.0 > last - DAYS_COUNTED);
        }
    }

    fn count(&mut self, signature: &Signature, sign: i64) {
        let list = match List::of(signature) {
            List::Seen => &mut self.seen,
            List::Pasted => &mut self.pasted,
        };
        *list = list.saturating_add_signed(sign);
        if rules::needs_issue(signature) {
            self.need_issue = self.need_issue.saturating_add_signed(sign);
        }
        add(&mut self.kinds, &signature.kind, sign);
        for label in signature.all_labels() {
            add(&mut self.labels, label, sign);
        }
        for (day, &sightings) in &signature.totals.days {
            add(&mut self.days, day, sign * i64::from(sightings));
        }
    }
}

fn add_all<K: Clone + Ord>(counts: &mut BTreeMap<K, u32>, more: &BTreeMap<K, u32>) {
    for (key, &count) in more {
        add(counts, key, count.into());
    }
}

/// Keeps only counts above zero.
fn add<K: Clone + Ord>(counts: &mut BTreeMap<K, u32>, key: &K, change: i64) {
    let count = i64::from(counts.remove(key).unwrap_or(0)) + change;
    if let Ok(count @ 1..) = u32::try_from(count) {
        counts.insert(key.clone(), count);
    }
}
