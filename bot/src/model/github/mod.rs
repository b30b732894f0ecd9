//! What Alibi reads of GitHub's objects, in answers and in webhooks alike.
//!
//! They are tolerant: unknown fields and values pass, and so does null wherever GitHub sends it.
//! Those that webhooks carry read back what they write, so that they can wait in the queue.

mod artifact;
mod commit;
mod issue;
mod lenient;
mod pull;
mod run;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use artifact::*;
pub use commit::*;
pub use issue::*;
pub use lenient::time_if_text;
pub use pull::*;
pub use run::*;

use crate::model::ids::RepoId;
use lenient::or_default;

/// A person, a bot or an organisation. A deleted account has an empty login.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct User {
    pub login: String,
    #[serde(rename = "type")]
    kind: String,
}

impl User {
    pub fn named(login: &str) -> Self {
        Self {
            login: login.to_owned(),
            kind: String::new(),
        }
    }

    pub fn is_organization(&self) -> bool {
        self.kind == "Organization"
    }

    pub fn is_bot(&self) -> bool {
        self.kind == "Bot" || self.login.ends_with("[bot]")
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Repository {
    pub id: RepoId,
    pub full_name: String,
    pub html_url: String,
    pub default_branch: String,
    #[serde(default = "yes")]
    private: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    visibility: Option<String>,
    #[serde(default = "yes")]
    pub has_issues: bool,
    #[serde(default)]
    pub archived: bool,
    #[serde(default, deserialize_with = "time_if_text")]
    pub updated_at: Option<Timestamp>,
}

impl Repository {
    pub fn is_private(&self) -> bool {
        is_private(self.private, self.visibility.as_deref())
    }
}

/// Whether a repository with these fields is closed to the public, as an `internal` one is too.
pub fn is_private(private: bool, visibility: Option<&str>) -> bool {
    private || visibility.is_some_and(|it| it != "public")
}

/// A repository as another object mentions it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RepoRef {
    pub id: RepoId,
    /// Has an empty login in a run's `pull_requests`.
    #[serde(default, deserialize_with = "or_default")]
    pub owner: User,
}

/// What someone may do in a repository. Everyone may read a public one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    None,
    Read,
    Triage,
    Write,
    Admin,
}

/// Where a listing goes on. It is a path below the API's root, so it can't name another host.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PageLink(pub String);

fn yes() -> bool {
    true
}
