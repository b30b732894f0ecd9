//! Where a signature stands, in one word.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::card::Term;
use super::{Ledger, Result};
use crate::model::{Fixes, Issue, Signature, Tracker};
use crate::rules;

/// Where a signature and its issue stand. These names are part of the API.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
#[schema(as = State, description = "Where a signature and its issue stand.")]
pub enum SignatureState {
    Untracked,
    Open,
    /// Its issue was closed as completed, or its breakage has ended.
    Fixed,
    /// It is fixed, but not on every trunk that has crashed.
    Backport,
    /// Its issue was closed in another way, or is gone.
    Closed,
    Upstream,
    Ignored,
}

impl SignatureState {
    pub const ALL: [Self; 7] = [
        Self::Untracked,
        Self::Open,
        Self::Fixed,
        Self::Backport,
        Self::Closed,
        Self::Upstream,
        Self::Ignored,
    ];

    /// What every signature that stands so has. Issues and the time change without the index.
    pub(super) fn term(self) -> Option<Term> {
        match self {
            Self::Untracked => None,
            Self::Open | Self::Fixed | Self::Closed => Some(Term::HasIssue),
            Self::Backport => Some(Term::NeedsBackport),
            Self::Upstream => Some(Term::HasUpstream),
            Self::Ignored => Some(Term::HasIgnore),
        }
    }
}

impl Ledger {
    pub async fn state_of(&self, signature: &Signature, now: Timestamp) -> Result<SignatureState> {
        use SignatureState::{Backport, Closed, Fixed, Ignored, Open, Untracked, Upstream};
        let issue = self.issue_of(signature).await?;
        let is_fixed = Fixes::present(signature, issue.as_ref()).is_some();
        let is_open = issue.as_ref().is_none_or(Issue::is_open);
        let is_listed_only = issue.is_none_or(|it| rules::is_stopgap(signature, &it));
        Ok(match signature.tracker {
            _ if signature.is_ignored(now) => Ignored,
            Some(Tracker::Elsewhere { .. }) => Upstream,
            _ if is_fixed && (!is_open || is_listed_only) => {
                match rules::awaiting_backport(signature, now).is_empty() {
                    true => Fixed,
                    false => Backport,
                }
            }
            None => Untracked,
            Some(Tracker::Here(_)) if is_open => Open,
            Some(Tracker::Here(_)) => Closed,
        })
    }
}
