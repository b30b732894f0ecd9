//! The track record's counts and lists, which cost the same to read however many verdicts there are.
//!
//! The rows of hidden crashes are kept apart, so that the public's reads never meet one.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::table::Table;
use super::{Audience, Ledger, Result};
use crate::model::{Bearing, CountedVerdict, Day, IssueNumber, Outcome, RecordedVerdict};
use crate::store::kv::Scan;

/// How many verdicts had each outcome. A row counts those that were given on one day.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct OutcomeCounts {
    outcomes: BTreeMap<Outcome, u64>,
    /// How many of them were only given under `dry_run`.
    pub dry_run: u64,
}

impl Table for OutcomeCounts {
    const NAME: &'static str = "outcome_counts";
    /// Whether they are hidden, and the day.
    type Key = (bool, i64);
}

impl OutcomeCounts {
    pub fn of(&self, outcome: Outcome) -> u64 {
        self.outcomes.get(&outcome).copied().unwrap_or_default()
    }
}

/// The counts of a whole period.
#[derive(Default)]
pub struct TrackRecord {
    pub counts: OutcomeCounts,
    /// The day of the oldest verdict among them.
    pub first_day: Option<Day>,
    /// How many of them are about hidden crashes.
    pub hidden: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum VerdictList {
    All,
    Doubtful,
    With(Outcome),
}

impl VerdictList {
    fn name(self) -> String {
        match self {
            Self::All => "all".to_owned(),
            Self::Doubtful => "doubtful".to_owned(),
            Self::With(outcome) => outcome.name(),
        }
    }
}

/// Says that a verdict is in a list.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct ListedVerdict;

impl Table for ListedVerdict {
    const NAME: &'static str = "verdict_lists";
    /// Whether it is hidden, the list, and its place.
    type Key = (bool, String, Timestamp, IssueNumber, u32);
}

/// A place in a list, which starts with the newest. As text it is a cursor for paging.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct VerdictPlace {
    told_at: Timestamp,
    pull: IssueNumber,
    ordinal: u32,
}

/// One page of one list.
pub struct VerdictSearch {
    pub list: VerdictList,
    pub audience: Audience,
    /// The first day of the period.
    pub since: Day,
    pub after: Option<VerdictPlace>,
    pub limit: usize,
}

pub struct VerdictPage {
    pub verdicts: Vec<CountedVerdict>,
    pub next: Option<VerdictPlace>,
    /// The `after` of the page before, unless that is the first.
    pub previous: Option<VerdictPlace>,
}

impl Ledger {
    pub async fn track_record(&self, audience: Audience, since: Day) -> Result<TrackRecord> {
        let mut record = TrackRecord::default();
        for is_hidden in shelves(audience) {
            let scan = Scan::all().after(&self.key((is_hidden, since.0 - 1)));
            for ((_, day), counts) in self.scan::<OutcomeCounts>((is_hidden,), scan).await? {
                record.first_day = Some(record.first_day.map_or(Day(day), |it| it.min(Day(day))));
                record.counts.dry_run += counts.dry_run;
                for (outcome, count) in counts.outcomes {
                    *record.counts.outcomes.entry(outcome).or_default() += count;
                    record.hidden += if is_hidden { count } else { 0 };
                }
            }
        }
        Ok(record)
    }

    pub async fn verdict_page(&self, search: &VerdictSearch) -> Result<VerdictPage> {
        let limit = search.limit;
        let mut older = self.places(search, Scan::last(limit + 1)).await?;
        older.reverse();
        let newer = match search.after {
            Some(_) => self.places(search, Scan::first(limit)).await?,
            None => Vec::new(),
        };
        let mut verdicts = Vec::new();
        for place in older.iter().take(limit) {
            verdicts.extend((self.get::<CountedVerdict>((place.pull, place.ordinal))).await?);
        }
        let last = limit.saturating_sub(1);
        Ok(VerdictPage {
            verdicts,
            next: older.get(last).filter(|_| older.len() > limit).copied(),
            previous: newer.get(last).copied(),
        })
    }

    /// Those that the scan finds beyond the search's cursor, oldest first.
    async fn places(&self, search: &VerdictSearch, scan: Scan) -> Result<Vec<VerdictPlace>> {
        let mut places = Vec::new();
        for is_hidden in shelves(search.audience) {
            let scan = match search.after {
                Some(after) => (scan.clone()).after(&self.key(after.key(is_hidden, search.list))),
                None => scan.clone(),
            };
            let rows = self.scan::<ListedVerdict>((is_hidden, search.list.name()), scan);
            for ((.., told_at, pull, ordinal), _) in rows.await? {
                places.push(VerdictPlace {
                    told_at,
                    pull,
                    ordinal,
                });
            }
        }
        places.retain(|it| Day::of(it.told_at) >= search.since);
        places.sort_unstable();
        Ok(places)
    }

    pub(super) async fn add_to_track_record(&mut self, verdict: &CountedVerdict) -> Result {
        for key in list_keys(verdict) {
            self.put(key, &ListedVerdict);
        }
        self.count_outcome(verdict, 1).await
    }

    pub(super) async fn take_from_track_record(&mut self, verdict: &CountedVerdict) -> Result {
        for key in list_keys(verdict) {
            self.delete::<ListedVerdict>(key);
        }
        self.count_outcome(verdict, -1).await
    }

    async fn count_outcome(&mut self, verdict: &CountedVerdict, change: i64) -> Result {
        let CountedVerdict { recorded, outcome } = verdict;
        let key = (recorded.is_hidden, Day::of(recorded.told_at).0);
        let mut counts: OutcomeCounts = self.get(key).await?.unwrap_or_default();
        let count = counts.of(*outcome).saturating_add_signed(change);
        counts.outcomes.insert(*outcome, count);
        counts.outcomes.retain(|_, count| *count > 0);
        if recorded.is_dry_run {
            counts.dry_run = counts.dry_run.saturating_add_signed(change);
        }
        match counts.outcomes.is_empty() {
            true => self.delete::<OutcomeCounts>(key),
            false => self.put(key, &counts),
        }
        Ok(())
    }
}

/// The values of a key's `is_hidden` that the audience may read.
fn shelves(audience: Audience) -> impl Iterator<Item = bool> {
    std::iter::once(false).chain(audience.sees_hidden().then_some(true))
}

fn list_keys(verdict: &CountedVerdict) -> Vec<<ListedVerdict as Table>::Key> {
    let CountedVerdict { recorded, outcome } = verdict;
    let doubtful = (outcome.bearing() == Bearing::Doubtful).then_some(VerdictList::Doubtful);
    let lists = [VerdictList::All, VerdictList::With(*outcome)];
    let key = |list| VerdictPlace::of(recorded).key(recorded.is_hidden, list);
    lists.into_iter().chain(doubtful).map(key).collect()
}

impl VerdictPlace {
    fn of(recorded: &RecordedVerdict) -> Self {
        Self {
            told_at: recorded.told_at,
            pull: recorded.pull,
            ordinal: recorded.ordinal,
        }
    }

    fn key(self, is_hidden: bool, list: VerdictList) -> <ListedVerdict as Table>::Key {
        let list = list.name();
        (is_hidden, list, self.told_at, self.pull, self.ordinal)
    }
}

impl fmt::Display for VerdictPlace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let told_at = self.told_at.as_nanosecond();
        write!(f, "{told_at}_{}_{}", self.pull, self.ordinal)
    }
}

impl FromStr for VerdictPlace {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        let (told_at, rest) = text.split_once('_').unwrap_or_default();
        let (pull, ordinal) = rest.split_once('_').unwrap_or_default();
        Ok(Self {
            told_at: Timestamp::from_nanosecond(told_at.parse()?)?,
            pull: IssueNumber(pull.parse()?),
            ordinal: ordinal.parse()?,
        })
    }
}
