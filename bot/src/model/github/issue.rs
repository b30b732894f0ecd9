//! Issues and their comments.

use std::collections::BTreeSet;
use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::User;
use super::lenient::{number_or_url, or_default, without_nulls};
use crate::model::ids::{CommentId, IssueId, IssueNumber};

/// An issue, or a pull request as the issue API shows it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Issue {
    pub id: IssueId,
    pub number: IssueNumber,
    pub title: String,
    #[serde(default, deserialize_with = "or_default")]
    pub body: String,
    #[serde(default, deserialize_with = "or_default")]
    pub user: User,
    #[serde(default)]
    pub state: State,
    pub state_reason: Option<StateReason>,
    #[serde(default)]
    pub locked: bool,
    #[serde(default, deserialize_with = "without_nulls")]
    pub labels: Vec<Label>,
    #[serde(default, deserialize_with = "without_nulls")]
    pub assignees: Vec<User>,
    #[serde(default)]
    pub comments: u32,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    pub closed_at: Option<Timestamp>,
    pub closed_by: Option<User>,
    pub html_url: String,
    pull_request: Option<Present>,
}

impl Issue {
    /// An open issue with no text yet, which exists only in a dry run.
    pub fn imagined(number: IssueNumber, user: User, now: Timestamp) -> Self {
        Self {
            id: IssueId(number.0),
            number,
            title: String::new(),
            body: String::new(),
            user,
            state: State::Open,
            state_reason: None,
            locked: false,
            labels: Vec::new(),
            assignees: Vec::new(),
            comments: 0,
            created_at: now,
            updated_at: now,
            closed_at: None,
            closed_by: None,
            html_url: String::new(),
            pull_request: None,
        }
    }

    pub fn is_pull_request(&self) -> bool {
        self.pull_request.is_some()
    }

    pub fn label_names(&self) -> BTreeSet<String> {
        self.labels.iter().map(|it| it.name.clone()).collect()
    }

    pub fn assignee_logins(&self) -> Vec<String> {
        self.assignees.iter().map(|it| it.login.clone()).collect()
    }
}

/// An object of which only the presence matters.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Present {}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Closed,
    #[default]
    #[serde(other)]
    Open,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StateReason {
    Completed,
    NotPlanned,
    Duplicate,
    Reopened,
    #[serde(other)]
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Label {
    pub name: String,
}

/// Somebody added a label to an issue.
pub struct Labelling {
    pub actor: User,
    pub label: Label,
}

/// An issue in any repository.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct IssueRef {
    /// `owner/name`.
    pub repository: String,
    pub number: IssueNumber,
}

impl IssueRef {
    /// Reads `…/owner/name/issues/12`, which pages and the API have in common.
    pub fn from_url(url: &str) -> Option<Self> {
        let segments: Vec<_> = url.split(['?', '#']).next()?.split('/').collect();
        segments.windows(4).rev().find_map(|window| match window {
            [owner, name, "issues", number] => Some(Self {
                repository: format!("{owner}/{name}"),
                number: IssueNumber(number.parse().ok()?),
            }),
            _ => None,
        })
    }
}

impl fmt::Display for IssueRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}#{}", self.repository, self.number)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Comment {
    pub id: CommentId,
    #[serde(default, deserialize_with = "or_default")]
    pub body: String,
    #[serde(default, deserialize_with = "or_default")]
    pub user: User,
    #[serde(alias = "issue_url", deserialize_with = "number_or_url")]
    pub issue: IssueNumber,
    pub html_url: String,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}
