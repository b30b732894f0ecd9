//! The ways in which a call to GitHub fails. Each failure names its call.

use std::fmt;

use http::Method;
use jiff::Timestamp;

use super::IssueRef;

/// Only after [`Unavailable`](Self::Unavailable) may a write have taken effect.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum GitHubError {
    /// GitHub's limit, or Alibi's own pace. Nothing is wrong: try again at `until`.
    #[error("rate limited until {until:.0}")]
    RateLimited { until: Timestamp },
    /// It doesn't exist, or this installation may not see it.
    #[error("{0}: not found on GitHub")]
    NotFound(Call),
    /// A deleted issue, an expired log, or a repository with issues turned off.
    #[error("{0}: gone from GitHub")]
    Gone(Call),
    /// The issue was transferred to another repository.
    #[error("{call}: moved to another repository")]
    Moved { call: Call, to: Option<IssueRef> },
    /// Any other 4xx: the same call would get the same answer.
    #[error("{call}: GitHub refused ({status}): {message}")]
    Refused {
        call: Call,
        status: u16,
        message: String,
    },
    #[error("{0}: the installation is suspended or removed")]
    NoAccess(Call),
    /// A 5xx, a timeout, a dropped connection or an unreadable answer: see [`Call::unavailable`].
    #[error("{0}")]
    Unavailable(String),
}

/// A call's method and path, such as `POST /repositories/7/issues`. It is safe to show and to log.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call(String);

impl Call {
    /// `path` is below the host's root, and must hold no secret. Its query is left out.
    pub(super) fn new(method: &Method, path: &str) -> Self {
        let path = path.split_once('?').map_or(path, |(path, _)| path);
        Self(format!("{method} /{path}"))
    }

    /// Stands for a call that a dry run answers itself, and never sends.
    pub fn imagined() -> Self {
        Self("a call that dry_run imagined".to_owned())
    }

    pub(super) fn unavailable(&self, why: impl fmt::Display) -> GitHubError {
        GitHubError::Unavailable(format!("{self}: GitHub is unavailable: {why}"))
    }

    pub(super) fn unreadable(&self, why: impl fmt::Display) -> GitHubError {
        self.unavailable(format_args!("unreadable answer: {why}"))
    }
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Turns "it isn't there" into `None`.
pub(super) fn optional<T>(result: Result<T, GitHubError>) -> Result<Option<T>, GitHubError> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(GitHubError::NotFound(_)) => Ok(None),
        Err(error) => Err(error),
    }
}
