//! The record of what was asked of the stand-in.

use std::fmt;

use axum::http::StatusCode;
use jiff::Timestamp;

use super::{GitHub, InstallationId};

/// A kind of call: its method and its path below the repository, with `N` for each number.
/// A final `*` stands for any rest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Route(pub &'static str);

impl Route {
    pub const ANY: Self = Self("*");
    pub const CREATE_ISSUE: Self = Self("POST /issues");
    pub const EDIT_ISSUE: Self = Self("PATCH /issues/N");
    pub const LIST_ISSUES: Self = Self("GET /issues");
    pub const CREATE_COMMENT: Self = Self("POST /issues/N/comments");
    pub const EDIT_COMMENT: Self = Self("PATCH /issues/comments/N");
    pub const LIST_COMMENTS: Self = Self("GET /issues/N/comments");
    pub const COMPARE: Self = Self("GET /compare/*");
    pub const TREE: Self = Self("GET /git/trees/*");
    pub const PERMISSION: Self = Self("GET /collaborators/*");
    pub const LOG: Self = Self("GET /actions/jobs/N/logs");
    pub const LOG_BLOB: Self = Self("GET /blobs/N");
    pub const LIST_ARTIFACTS: Self = Self("GET /actions/runs/N/artifacts");
    pub const ARTIFACT: Self = Self("GET /actions/artifacts/N/zip");
    pub const ARTIFACT_BLOB: Self = Self("GET /artifacts/N");
    pub const JENKINS_LOG: Self = Self("GET /job/*");
    pub const RERUN: Self = Self("POST /actions/*");
    pub const REDELIVER: Self = Self("POST /app/hook/deliveries/N/attempts");
    pub const NEW_TOKEN: Self = Self("POST /app/installations/N/access_tokens");

    pub fn matches(self, route: &str) -> bool {
        match self.0.strip_suffix('*') {
            Some(start) => route.starts_with(start),
            None => route == self.0,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Call {
    /// In the form that a [`Route`] matches.
    pub route: String,
    pub uri: String,
    pub caller: Caller,
    pub status: StatusCode,
    pub at: Timestamp,
}

impl Call {
    /// Whether it set out to change something in a repository.
    pub fn is_write(&self) -> bool {
        is_write(&self.route) && matches!(self.caller, Caller::Installation(_) | Caller::User)
    }

    /// Whether it counts against an installation's hourly limit.
    pub fn is_charged(&self) -> bool {
        matches!(self.caller, Caller::Installation(_)) && self.status != StatusCode::NOT_MODIFIED
    }
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let method = self.route.split(' ').next().unwrap_or_default();
        write!(f, "{} {method} {}", self.status.as_u16(), self.uri)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Caller {
    Anonymous,
    App,
    Installation(InstallationId),
    User,
}

pub(super) fn is_write(route: &str) -> bool {
    !route.starts_with("GET ") && route != "POST /graphql"
}

impl GitHub {
    /// The calls since the start, or since [`Self::forget_calls`].
    pub fn calls(&self, route: Route) -> Vec<Call> {
        self.calls_where(|call| route.matches(&call.route))
    }

    pub fn writes(&self) -> Vec<Call> {
        self.calls_where(Call::is_write)
    }

    pub fn charged_calls(&self) -> Vec<Call> {
        self.calls_where(Call::is_charged)
    }

    /// Waits until there is such a call.
    pub async fn called(&self, route: Route) {
        let mut answered = self.world().call_answered.subscribe();
        while self.calls(route).is_empty() {
            answered.changed().await.expect("the sender is right here");
        }
    }

    pub fn forget_calls(&self) {
        self.world().calls.clear();
    }

    fn calls_where(&self, is_wanted: impl Fn(&Call) -> bool) -> Vec<Call> {
        let world = self.world();
        let wanted = world.calls.iter().filter(|call| is_wanted(call));
        wanted.cloned().collect()
    }
}
