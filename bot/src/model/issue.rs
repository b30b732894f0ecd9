//! Issues that track signatures, and the crashes that people pasted in issues.

use std::collections::BTreeSet;

use alibi_signatures::{Finding, FingerprintId, SignatureId};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::{
    CommentId, Fix, IssueNumber, Recovery, Sha, Signature, SourceLine, Tracker, github,
};

/// An issue that tracks signatures, or once did.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Issue {
    pub number: IssueNumber,
    pub kind: IssueKind,
    pub author: String,
    pub created_at: Timestamp,
    /// As GitHub last showed it.
    pub state: IssueState,
    /// When it was opened, or last found reopened.
    pub open_since: Timestamp,
    pub locked: bool,
    pub assigned: bool,
    /// These two as GitHub last showed them. Format 1 has only `assigned`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub assignees: Vec<String>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub labels: BTreeSet<String>,
    /// False while those two may be missing or out of date: after an upgrade, or an adoption.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub was_read: bool,
    /// Every signature that it was given, also those that it no longer tracks.
    pub signatures: Vec<SignatureId>,
    /// Decided, but not yet carried out on GitHub.
    pub pending: Option<IssueChange>,
    /// Why Alibi last reopened it, which its text explains.
    pub reopened_for: Option<IssueChange>,
    /// Whether its text calls a job broken or undecided, which a passing run would outdate.
    pub awaits_a_pass: bool,
    /// Whether its comment lists a branch that lacks the fix, which a backport would outdate.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub awaits_a_backport: bool,
    /// An earlier release wrote its text, which is to be renewed even if nothing else is news.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub quotes_too_much: bool,
    pub labels_to_add: BTreeSet<String>,
    pub labels_to_remove: BTreeSet<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum IssueKind {
    /// Alibi opened it for one signature.
    Own,
    /// Alibi opened it for a flood.
    Overflow,
    /// A person wrote it.
    Adopted,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum IssueState {
    Open,
    Completed {
        at: Timestamp,
        fix: Option<Fix>,
    },
    NotPlanned,
    Duplicate,
    /// Deleted, or moved to another repository.
    Gone,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum IssueChange {
    /// This commit has the fix and crashed.
    ReopenReturned {
        commit: Sha,
    },
    ReopenSplit,
    CloseDuplicate {
        of: Tracker,
    },
    CloseSilent(Silence),
    CloseRecovered(Recovery),
    /// An overflow issue has no crash left.
    CloseEmpty,
}

/// The numbers that say that a crash is gone.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Silence {
    pub days: i64,
    pub clean_runs: u32,
    pub old_crashes: u32,
    pub old_runs: u32,
    /// The chance of so many clean runs at the old rate.
    pub chance: f64,
}

impl Issue {
    pub fn new(number: IssueNumber, kind: IssueKind, author: &str, created_at: Timestamp) -> Self {
        Self {
            number,
            kind,
            author: author.to_owned(),
            created_at,
            state: IssueState::Open,
            open_since: created_at,
            locked: false,
            assigned: false,
            assignees: Vec::new(),
            labels: BTreeSet::new(),
            was_read: false,
            signatures: Vec::new(),
            pending: None,
            reopened_for: None,
            awaits_a_pass: false,
            awaits_a_backport: false,
            quotes_too_much: false,
            labels_to_add: BTreeSet::new(),
            labels_to_remove: BTreeSet::new(),
        }
    }

    pub fn of(shown: &github::Issue, kind: IssueKind) -> Self {
        let mut issue = Self::new(shown.number, kind, &shown.user.login, shown.created_at);
        issue.take_triage_of(shown);
        issue
    }

    /// Takes over the labels and the assignees.
    pub fn take_triage_of(&mut self, shown: &github::Issue) {
        self.labels = shown.label_names();
        self.assignees = shown.assignee_logins();
        self.assigned = !self.assignees.is_empty();
        self.was_read = true;
    }

    /// Whether somebody closed or deleted it without a fix.
    pub fn is_dismissed(&self) -> bool {
        !matches!(self.state, IssueState::Open | IssueState::Completed { .. })
    }

    pub fn is_open(&self) -> bool {
        self.state == IssueState::Open
    }

    /// The issue as it was, or will be, in that state.
    pub fn in_state(&self, state: &IssueState) -> Self {
        Self {
            state: state.clone(),
            ..self.clone()
        }
    }

    pub fn add_labels<'a>(&mut self, labels: impl IntoIterator<Item = &'a String>) {
        for label in labels {
            self.labels_to_remove.remove(label);
            self.labels_to_add.insert(label.clone());
        }
    }

    pub fn remove_labels<'a>(&mut self, labels: impl IntoIterator<Item = &'a String>) {
        for label in labels {
            self.labels_to_add.remove(label);
            self.labels_to_remove.insert(label.clone());
        }
    }
}

/// What a signature repeats of its issue, so that the dashboard's indexes can hold it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FromIssue {
    pub labels: BTreeSet<String>,
    pub completed_at: Option<Timestamp>,
}

impl FromIssue {
    pub fn of(issue: Issue) -> Self {
        let (labels, completed_at) = match issue.state {
            IssueState::Gone => return Self::default(),
            // Closing an overflow issue fixes none of its signatures.
            IssueState::Completed { at, .. } if issue.kind != IssueKind::Overflow => {
                (issue.labels, Some(at))
            }
            _ => (issue.labels, None),
        };
        Self {
            labels,
            completed_at,
        }
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// The title of a person's issue.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct IssueTitle {
    /// The row outlives the issue for a while, so that a late webhook cannot bring it back.
    pub while_open: Option<String>,
    pub updated_at: Timestamp,
}

/// A text with only a crash's message, or only its stack. The same person may give the rest in another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PastedHalf {
    pub half: Half,
    pub author: github::User,
    pub url: String,
    pub written_at: Timestamp,
    pub updated_at: Timestamp,
}

/// The lines of each.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Half {
    Message(String),
    Stack(String),
}

/// One crash in one text, whoever wrote it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PastePlace {
    pub url: String,
    /// Since when the text has held it. None if it is too vague to identify a bug.
    pub since: Option<Timestamp>,
    /// As this text has it, so that it can be shown when another text is removed. Format 1 has none.
    pub crash: Option<Finding>,
}

/// The crashes in an issue's body or in one of its comments.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Paste {
    pub author: String,
    pub url: String,
    pub updated_at: Timestamp,
    pub crashes: Vec<Pasted>,
}

impl Paste {
    /// Since when it has held one of the signature's crashes.
    pub fn first_of(&self, signature: &Signature) -> Option<Timestamp> {
        let is_its = |it: &&Pasted| signature.fingerprints.contains(&it.fingerprint);
        self.crashes.iter().filter(is_its).map(|it| it.since).min()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pasted {
    pub fingerprint: FingerprintId,
    /// An edit cannot make a crash older than it is.
    pub since: Timestamp,
    /// These two as on a sighting.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lines: Vec<SourceLine>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub leaked_bytes: Option<u64>,
}

/// The text of an issue that holds a paste.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum PastedIn {
    Body,
    Comment(CommentId),
}

/// As much of a person's open issue as adopting it takes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Thread {
    pub number: IssueNumber,
    author: String,
    created_at: Timestamp,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    assignees: Vec<String>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    labels: BTreeSet<String>,
}

impl Thread {
    pub fn of(issue: &github::Issue) -> Self {
        Self {
            number: issue.number,
            author: issue.user.login.clone(),
            created_at: issue.created_at,
            assignees: issue.assignee_logins(),
            labels: issue.label_names(),
        }
    }

    pub fn as_issue(&self) -> Issue {
        Issue {
            assigned: !self.assignees.is_empty(),
            assignees: self.assignees.clone(),
            labels: self.labels.clone(),
            ..Issue::new(
                self.number,
                IssueKind::Adopted,
                &self.author,
                self.created_at,
            )
        }
    }
}
