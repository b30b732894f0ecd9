//! One bug: its fingerprints, its tracking issue and what maintainers said about it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use alibi_signatures::{Evidence, Fingerprint, FingerprintId, Kind, SignatureId};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::{
    CommentId, DailyCosts, Day, FirstSuspect, Fixes, FromIssue, HistoryEntry, IssueNumber, Origin,
    Recovery, Sha, Sighting, SignatureChange, Suspects, Visibility,
};

const MAX_HISTORY: usize = 200;
const MAX_PAST_FIXES: usize = 5;
const MAX_NEAR: usize = 8;
const MAX_PULLS_COUNTED: usize = 2000;
pub const DAYS_COUNTED: i64 = 30;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Signature {
    pub id: SignatureId,
    /// The first is the founder. A merged signature keeps the list, so that it can be restored.
    pub fingerprints: Vec<FingerprintId>,
    /// The fingerprint that its issue shows, which the next three fields describe.
    pub lead: FingerprintId,
    pub title: String,
    pub kind: Kind,
    pub evidence: Evidence,
    pub created_at: Timestamp,
    #[serde(rename = "tally")]
    pub totals: SignatureTotals,
    pub merged_into: Option<SignatureId>,
    /// Candidates for merging, each with the reason. An id here may have been merged since.
    pub near: BTreeMap<SignatureId, String>,
    /// The signatures that a maintainer split from this one.
    pub apart: BTreeSet<SignatureId>,
    pub tracker: Option<Tracker>,
    /// Its issue is about another signature, and only lists this one as perhaps the same bug.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_guest: bool,
    /// It is one of several signs of one damage to the heap, and another leads its issue.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_bystander: bool,
    /// The maintainer who chose the tracker.
    pub linked_by: Option<String>,
    /// Set by `/alibi open`, or when a locked issue needs a successor.
    pub wants_own_issue: bool,
    /// The issue that tracked it before, if that could not be reopened.
    pub predecessor: Option<IssueNumber>,
    pub labels: BTreeSet<String>,
    /// The ledger fills it in whenever it stores the signature.
    #[serde(default, skip_serializing_if = "FromIssue::is_empty")]
    pub of_issue: FromIssue,
    pub ignore: Option<Ignore>,
    #[serde(default, skip_serializing_if = "Visibility::is_default")]
    pub visibility: Visibility,
    /// Every paste of it has been removed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_unpasted: bool,
    /// When the oldest of its pastes was written, which may be long before Alibi read it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first_pasted_at: Option<Timestamp>,
    /// The commits that `/alibi fixed-by` named.
    pub fixes: Vec<Sha>,
    /// Set from the end of its breakage until it comes back.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recovery: Option<Recovery>,
    /// While it is fixed: the trunks that have crashed and lack the fix, each with its last crash.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub unfixed_on: BTreeMap<String, Timestamp>,
    pub suspects: Option<Suspects>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first_suspect: Option<FirstSuspect>,
    /// If it came back after a fix, the time of that fix. Older crashes name no suspects.
    pub fixed_at: Option<Timestamp>,
    /// When it last came back after a fix: the start of the run that showed that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub returned_at: Option<Timestamp>,
    /// The last few closings as completed, newest first. What was seen before a fix is no witness
    /// for code that has it, whatever has become of the issue since.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub past_fixes: Vec<Fixes>,
    /// The times of the past fixes that came with a merge which has been undone. They still rule
    /// out witnesses, but are not shown as its own.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub disowned_fixes: BTreeSet<Timestamp>,
    /// The crashes that a maintainer had in view when merging or linking it. They count as one bug.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub declared: BTreeSet<FingerprintId>,
    /// For each label, for ignoring and for hiding, the comment that had the last word.
    pub last_commands: BTreeMap<String, CommentId>,
    pub history: Vec<HistoryEntry>,
}

/// A signature whose publishing is put off: `until` it is no longer ignored, or else until issues
/// may open.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Deferred {
    pub until: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tracker {
    Here(IssueNumber),
    /// In another repository: only ever linked.
    Elsewhere {
        repo: String,
        number: IssueNumber,
    },
}

impl Tracker {
    /// Whether it is on GitHub, and not only in a dry run.
    pub fn is_real(&self) -> bool {
        !matches!(self, Self::Here(number) if number.is_imagined())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ignore {
    pub until: Option<Timestamp>,
}

/// Running totals, so that a list of signatures needs no sighting.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SignatureTotals {
    pub sightings: u64,
    pub last_seen: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_on_trunk: Option<Timestamp>,
    /// Whether CI has shown it since the installation. If not, Alibi says nothing about it.
    pub live: bool,
    pub pulls: BTreeSet<IssueNumber>,
    /// Sightings on each of the 30 days up to `last_seen`.
    pub days: BTreeMap<Day, u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first_seen: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "DailyCosts::is_empty")]
    pub costs: DailyCosts,
}

impl Signature {
    pub fn new(
        id: SignatureId,
        founder: FingerprintId,
        fingerprint: &Fingerprint,
        now: Timestamp,
    ) -> Self {
        Self {
            id,
            fingerprints: vec![founder],
            lead: founder,
            title: fingerprint.title(),
            kind: fingerprint.kind(),
            evidence: fingerprint.evidence(),
            created_at: now,
            totals: SignatureTotals::default(),
            merged_into: None,
            near: BTreeMap::new(),
            apart: BTreeSet::new(),
            tracker: None,
            is_guest: false,
            is_bystander: false,
            linked_by: None,
            wants_own_issue: false,
            predecessor: None,
            labels: BTreeSet::new(),
            of_issue: FromIssue::default(),
            ignore: None,
            visibility: Visibility::default(),
            is_unpasted: false,
            first_pasted_at: None,
            fixes: Vec::new(),
            recovery: None,
            unfixed_on: BTreeMap::new(),
            suspects: None,
            first_suspect: None,
            fixed_at: None,
            returned_at: None,
            past_fixes: Vec::new(),
            disowned_fixes: BTreeSet::new(),
            declared: BTreeSet::new(),
            last_commands: BTreeMap::new(),
            history: Vec::new(),
        }
    }

    /// The tracking issue, if it is in this repository.
    pub fn issue(&self) -> Option<IssueNumber> {
        match self.tracker {
            Some(Tracker::Here(number)) => Some(number),
            Some(Tracker::Elsewhere { .. }) | None => None,
        }
    }

    pub fn is_ignored(&self, now: Timestamp) -> bool {
        self.ignore
            .is_some_and(|ignore| ignore.until.is_none_or(|until| now < until))
    }

    /// When CI first showed it, or when it was first pasted in an issue if that was earlier.
    pub fn first_seen(&self) -> Timestamp {
        let known = [self.totals.first_seen, self.first_pasted_at];
        known.into_iter().flatten().fold(self.created_at, Ord::min)
    }

    /// Its own labels, and those that its issue has on GitHub, where case does not matter.
    pub fn all_labels(&self) -> BTreeSet<&String> {
        let theirs = &self.of_issue.labels;
        let is_further = |it: &&String| !theirs.iter().any(|other| other.eq_ignore_ascii_case(it));
        self.labels
            .iter()
            .filter(is_further)
            .chain(theirs)
            .collect()
    }

    pub fn is_hidden(&self) -> bool {
        self.visibility.is_hidden()
    }

    /// Whether nothing is left of it: CI never showed it, and its pastes were removed. It is shown
    /// nowhere, but what maintainers said about it holds if it is seen again.
    pub fn is_retracted(&self) -> bool {
        self.is_unpasted && self.totals.sightings == 0
    }

    /// Adds a line to its history.
    pub fn note(&mut self, at: Timestamp, by: Option<&str>, change: SignatureChange) {
        if self.history.len() == MAX_HISTORY {
            self.history.remove(0);
        }
        self.history.push(HistoryEntry {
            at,
            by: by.map(str::to_owned),
            what: String::new(),
            change: Some(change),
        });
    }

    /// Notes a command on a topic, and returns whether it is the latest. Webhooks come in any order.
    pub fn note_command(&mut self, topic: &str, comment: CommentId) -> bool {
        let last = self
            .last_commands
            .entry(topic.to_lowercase())
            .or_insert(comment);
        *last = comment.max(*last);
        *last == comment
    }

    /// The crash is back after these fixes, so it needs another.
    pub fn start_afresh(&mut self, fixes: Fixes) {
        self.fixed_at = Some(fixes.closed_at);
        self.remember_fixes([fixes]);
        self.fixes.clear();
        self.recovery = None;
        self.unfixed_on.clear();
        self.forget_suspects();
    }

    /// Notes the sighting which shows that a fix has not held.
    pub fn note_return(&mut self, sighting: &Sighting) {
        self.returned_at = Some(sighting.began);
        let change = SignatureChange::Returned(sighting.commit.clone());
        self.note(sighting.began, None, change);
    }

    pub fn forget_suspects(&mut self) {
        (self.suspects, self.first_suspect) = (None, None);
    }

    /// When it was last fixed, if it has come back or lost that issue since.
    pub fn last_fixed_at(&self) -> Option<Timestamp> {
        let listed = self.past_fixes.first().map(|it| it.closed_at);
        listed.max(self.fixed_at)
    }

    /// Whether its issue is about it, and does not only list it.
    pub fn leads_its_issue(&self) -> bool {
        !self.is_guest && !self.is_bystander
    }

    pub fn remember_fixes(&mut self, fixes: impl IntoIterator<Item = Fixes>) {
        self.past_fixes.extend(fixes);
        self.past_fixes
            .sort_by_key(|it| (Reverse(it.closed_at), it.closing.is_none()));
        self.past_fixes.dedup_by_key(|it| it.closed_at);
        self.past_fixes.truncate(MAX_PAST_FIXES);
    }

    pub fn lead_with(&mut self, id: FingerprintId, fingerprint: &Fingerprint) {
        self.lead = id;
        self.title = fingerprint.title();
        self.kind = fingerprint.kind();
        self.evidence = fingerprint.evidence();
    }

    /// Returns whether that is news.
    pub fn add_near(&mut self, other: SignatureId, reason: &str) -> bool {
        let has_room = self.near.len() < MAX_NEAR;
        let is_candidate = other != self.id && !self.apart.contains(&other);
        has_room && is_candidate && self.near.insert(other, reason.to_owned()).is_none()
    }
}

impl SignatureTotals {
    pub fn count(&mut self, sighting: &Sighting) {
        let last_seen = self
            .last_seen
            .map_or(sighting.began, |at| at.max(sighting.began));
        self.last_seen = Some(last_seen);
        self.last_on_trunk =
            (self.last_on_trunk).max(sighting.origin.trunk().map(|_| sighting.began));
        self.first_seen = self.first_seen.into_iter().chain([sighting.began]).min();
        self.costs.count(sighting);
        self.sightings += 1;
        self.live |= !sighting.historical;
        if let Origin::Pull { number, .. } | Origin::MergeQueue { number, .. } = sighting.origin
            && self.pulls.len() < MAX_PULLS_COUNTED
        {
            self.pulls.insert(number);
        }
        *self.days.entry(Day::of(sighting.began)).or_default() += 1;
        self.days
            .retain(|day, _| day.0 > Day::of(last_seen).0 - DAYS_COUNTED);
    }
}
