//! Commits, and how two of them are related.

use jiff::Timestamp;
use serde::Deserialize;

use super::User;
use super::lenient::or_default;
use crate::model::ids::Sha;

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(from = "Listed")]
pub struct Commit {
    pub sha: Sha,
    pub first_parent: Option<Sha>,
    pub message: String,
    /// `None` when the address belongs to no account.
    pub author_login: Option<String>,
    pub author_email: Option<String>,
    /// When it was committed, which a rebase renews.
    pub date: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Comparison {
    pub status: CompareStatus,
    /// In the head but not in the base, oldest first, 250 at most.
    pub commits: Vec<Commit>,
    pub total_commits: u32,
}

/// A file that a commit or a pull request changes.
#[derive(Deserialize)]
pub struct ChangedFile {
    filename: String,
    previous_filename: Option<String>,
}

impl ChangedFile {
    /// A renamed file has two.
    pub fn paths(self) -> impl Iterator<Item = String> {
        std::iter::once(self.filename).chain(self.previous_filename)
    }
}

/// How the head stands to the base.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CompareStatus {
    Ahead,
    Behind,
    Identical,
    Diverged,
    #[serde(other)]
    Unknown,
}

/// A commit as GitHub nests it: the account outside, git's own record inside.
#[derive(Deserialize)]
struct Listed {
    sha: Sha,
    #[serde(default, deserialize_with = "or_default")]
    author: User,
    commit: GitCommit,
    #[serde(default)]
    parents: Vec<Parent>,
}

#[derive(Deserialize)]
struct Parent {
    sha: Sha,
}

#[derive(Deserialize)]
struct GitCommit {
    message: String,
    author: Option<GitPerson>,
    committer: Option<GitPerson>,
}

#[derive(Deserialize)]
struct GitPerson {
    email: Option<String>,
    /// Git accepts dates that no calendar has.
    date: Option<String>,
}

impl From<Listed> for Commit {
    fn from(
        Listed {
            sha,
            author,
            commit,
            parents,
        }: Listed,
    ) -> Self {
        Self {
            sha,
            first_parent: parents.into_iter().next().map(|it| it.sha),
            message: commit.message,
            author_login: Some(author.login).filter(|login| !login.is_empty()),
            author_email: (commit.author.and_then(|it| it.email)).filter(|it| !it.is_empty()),
            date: commit.committer.and_then(|it| it.date?.parse().ok()),
        }
    }
}
