//! Where a signature stands, in one word.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::card::Term;
use super::{Ledger, Result};
use crate::model::{IssueState, Signature, Tracker};

/// Where a signature and its issue stand. These names are part of the API.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
#[schema(as = State, description = "Where a signature and its issue stand.")]
pub enum SignatureState {
    Untracked,
    Open,
    /// Its issue was closed as completed.
    Fixed,
    /// Its issue was closed in another way, or is gone.
    Closed,
    Upstream,
    Ignored,
}

impl SignatureState {
    pub const ALL: [Self; 6] = [
        Self::Untracked,
        Self::Open,
        Self::Fixed,
        Self::Closed,
        Self::Upstream,
        Self::Ignored,
    ];

    /// What every signature that stands so has. Issues and the time change without the index.
    pub(super) fn term(self) -> Option<Term> {
        match self {
            Self::Untracked => None,
            Self::Open | Self::Fixed | Self::Closed => Some(Term::HasIssue),
            Self::Upstream => Some(Term::HasUpstream),
            Self::Ignored => Some(Term::HasIgnore),
        }
    }
}

impl Ledger {
    pub async fn state_of(&self, signature: &Signature, now: Timestamp) -> Result<SignatureState> {
        use SignatureState::{Closed, Fixed, Ignored, Open, Untracked, Upstream};
        let issue = match signature.tracker {
            _ if signature.is_ignored(now) => return Ok(Ignored),
            None => return Ok(Untracked),
            Some(Tracker::Elsewhere { .. }) => return Ok(Upstream),
            Some(Tracker::Here(number)) => self.issue(number).await?,
        };
        Ok(match issue.map(|issue| issue.state) {
            Some(IssueState::Open) | None => Open,
            Some(IssueState::Completed { .. }) => Fixed,
            Some(IssueState::NotPlanned | IssueState::Duplicate | IssueState::Gone) => Closed,
        })
    }
}
