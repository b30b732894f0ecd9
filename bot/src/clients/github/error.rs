//! The ways in which a call to GitHub fails.

use jiff::Timestamp;

use super::IssueRef;

/// Only after [`Unavailable`](Self::Unavailable) may a write have taken effect.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum GitHubError {
    /// GitHub's limit, or Alibi's own pace. Nothing is wrong: try again at `until`.
    #[error("rate limited until {until:.0}")]
    RateLimited { until: Timestamp },
    /// It doesn't exist, or this installation may not see it.
    #[error("not found on GitHub")]
    NotFound,
    /// A deleted issue, an expired log, or a repository with issues turned off.
    #[error("gone from GitHub")]
    Gone,
    /// The issue was transferred to another repository.
    #[error("moved to another repository")]
    Moved { to: Option<IssueRef> },
    /// Any other 4xx: the same call would get the same answer.
    #[error("GitHub refused ({status}): {message}")]
    Refused { status: u16, message: String },
    #[error("the installation is suspended or removed")]
    NoAccess,
    /// A 5xx, a timeout, a dropped connection or an unreadable answer.
    #[error("GitHub is unavailable: {0}")]
    Unavailable(String),
}

/// Turns "it isn't there" into `None`.
pub(super) fn optional<T>(result: Result<T, GitHubError>) -> Result<Option<T>, GitHubError> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(GitHubError::NotFound) => Ok(None),
        Err(error) => Err(error),
    }
}
