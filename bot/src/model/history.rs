//! What has been done to a signature, and by whom.

use alibi_signatures::{FingerprintId, SignatureId};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::{Fix, IssueNumber, Sha, Tracker};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HistoryEntry {
    pub at: Timestamp,
    /// A login, or nobody when Alibi acted by itself.
    pub by: Option<String>,
    /// The English of an entry that has no `change`. Otherwise empty: format 1 requires the field.
    pub what: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub change: Option<SignatureChange>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SignatureChange {
    Opened(IssueNumber),
    ListedInOverflow(IssueNumber),
    ListedAsGuest(IssueNumber),
    /// The issue that it was a guest in has ended.
    LeftAsGuest(IssueNumber),
    /// It joined the incident that this issue tracks.
    JoinedIncident(IssueNumber),
    LeftIncident(IssueNumber),
    /// Its breakage ended with this fix.
    Recovered(Fix),
    /// It crashed at this commit, in code that had its fix.
    Returned(Sha),
    /// Its issue, which had been closed as completed, is open again.
    Reopened(IssueNumber),
    /// A person's issue became its tracker, since the crash is pasted there.
    Adopted(IssueNumber),
    NoLongerPasted(IssueNumber),
    /// Its author, who is no maintainer, dismissed the issue.
    Withdrawn(IssueNumber),
    /// Its issue was transferred, or closed as a duplicate.
    Followed {
        from: IssueNumber,
        to: Tracker,
    },
    Linked(Tracker),
    AskedForIssue,
    AskedOnDashboard,
    Labelled(Vec<String>),
    Unlabelled(Vec<String>),
    Ignored {
        until: Option<Timestamp>,
    },
    Unignored,
    Hidden,
    Unhidden,
    NamedFix(Sha),
    MergedInto(SignatureId),
    /// Another signature was merged into it.
    Absorbed(SignatureId),
    SplitFrom(SignatureId),
    /// A signature that had been merged into it was split off again.
    SplitOff(SignatureId),
    FingerprintSplitOff {
        fingerprint: FingerprintId,
        into: SignatureId,
    },
}
