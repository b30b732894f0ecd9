//! What would stand on GitHub had Alibi been live. It is kept while `dry_run` is on.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::{CommentId, IssueNumber, github};

/// A repository's dry run, from its start until all that it imagined is forgotten.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DryRun {
    pub since: Timestamp,
    /// How many of each it has counted. The next takes the next number.
    pub issues: u32,
    pub comments: u32,
    pub threads: u32,
    /// When it would have closed an issue whose crash had gone silent. Each counts as a fix, but
    /// unlike the end of a breakage only because of that closing.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub silent_closings: BTreeSet<Timestamp>,
}

/// An issue that Alibi would have opened, or a real issue or pull request that it would have written to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DryRunThread {
    /// Its place among the threads, in the order of their first writes.
    pub position: u32,
    /// As GitHub showed it at the last write, without its body. None if it is imagined.
    pub real: Option<github::Issue>,
    /// As it would stand. The body is empty unless Alibi would have written it.
    pub shown: github::Issue,
    pub posts: Vec<DryRunPost>,
    pub written_at: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DryRunPost {
    Comment(CommentId),
    Reaction { to: CommentId, emoji: String },
}

/// A comment that Alibi would have made, or a real one of its own that it would have changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DryRunComment {
    pub shown: github::Comment,
    pub is_deleted: bool,
}

/// The latest write of one name that leaves no trace in a thread, such as a re-run. Release 0.1.0
/// kept every write so.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DryRunWrite {
    pub text: String,
    pub at: Timestamp,
}

impl DryRun {
    pub fn starting(since: Timestamp) -> Self {
        Self {
            since,
            issues: 0,
            comments: 0,
            threads: 0,
            silent_closings: BTreeSet::new(),
        }
    }

    pub fn next_issue(&mut self) -> IssueNumber {
        self.issues += 1;
        IssueNumber::imagined(self.issues)
    }

    pub fn next_comment(&mut self) -> CommentId {
        self.comments += 1;
        CommentId::imagined(self.comments)
    }

    pub fn next_position(&mut self) -> u32 {
        self.threads += 1;
        self.threads
    }
}

impl DryRunThread {
    pub fn comment_ids(&self) -> impl Iterator<Item = CommentId> {
        self.posts.iter().filter_map(|post| match post {
            DryRunPost::Comment(id) => Some(*id),
            DryRunPost::Reaction { .. } => None,
        })
    }

    pub fn add(&mut self, post: DryRunPost) {
        if !self.posts.contains(&post) {
            self.posts.push(post);
        }
    }
}
