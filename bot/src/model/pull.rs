//! Pull requests: who wrote them, which commits head them, and what they were told.

use std::collections::BTreeSet;

use alibi_signatures::SignatureId;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::{CherryPick, IssueNumber, RepoId, Sha, github};

const MOST_EARLIER_COMMITS: usize = 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pull {
    pub number: IssueNumber,
    pub author: String,
    pub title: String,
    pub base: String,
    /// When the base last changed. A run from before then says nothing about the present one.
    pub retargeted_at: Option<Timestamp>,
    pub head: Sha,
    pub head_repo: Option<RepoId>,
    pub head_branch: String,
    pub open: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub merge: Option<Merge>,
    pub created_at: Timestamp,
    /// GitHub's time for the fields above, by which a late webhook is told from a new one.
    pub updated_at: Timestamp,
    /// When the present head took the place of another.
    pub pushed_at: Timestamp,
    /// The last few earlier heads, oldest first.
    pub earlier_heads: Vec<Sha>,
    pub authorship: Authorship,
    /// The issues that its commit messages close.
    pub closed_by_commits: Vec<IssueNumber>,
    /// Those among its present commits.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cherry_picks: Vec<CherryPick>,
    /// The present head's latest time in the merge queue.
    pub queued: Option<QueueEntry>,
    /// The commits of its last few earlier times there, oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier_queued: Vec<Sha>,
    /// The head that `signatures` speaks of.
    pub judged: Option<Sha>,
    /// The signatures of its current crashes, ignored ones too.
    pub signatures: Vec<SignatureId>,
    /// The signatures that its comment last described without an excuse, current or not.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub suspected: Vec<SignatureId>,
    /// The further signatures that its comment speaks of: lookalikes, crashes that no longer stand,
    /// and those that it says it fixes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub mentioned: Vec<SignatureId>,
    /// Its comment has at some time answered a claim to fix a crash.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_claimed_a_fix: bool,
}

impl Pull {
    pub fn first_seen(seen: &github::Pull) -> Self {
        Self {
            number: seen.number,
            author: seen.user.login.clone(),
            title: seen.title.clone(),
            base: seen.base.branch.clone(),
            head: seen.head.sha.clone(),
            head_repo: seen.head.repo.as_ref().map(|repo| repo.id),
            head_branch: seen.head.branch.clone(),
            open: seen.state == github::State::Open,
            merge: Merge::of(seen),
            created_at: seen.created_at,
            updated_at: seen.updated_at,
            pushed_at: seen.created_at,
            earlier_heads: Vec::new(),
            authorship: Authorship {
                people: [seen.user.login.to_lowercase()].into(),
                ..Authorship::default()
            },
            closed_by_commits: Vec::new(),
            cherry_picks: Vec::new(),
            retargeted_at: None,
            queued: None,
            earlier_queued: Vec::new(),
            judged: None,
            signatures: Vec::new(),
            suspected: Vec::new(),
            mentioned: Vec::new(),
            has_claimed_a_fix: false,
        }
    }

    /// The pull request after a later look at it.
    pub fn updated(mut self, seen: &github::Pull) -> Self {
        if self.head != seen.head.sha {
            let earlier = std::mem::replace(&mut self.head, seen.head.sha.clone());
            self.earlier_heads.retain(|head| *head != seen.head.sha);
            remember(&mut self.earlier_heads, earlier);
            self.pushed_at = seen.updated_at;
            self.set_queued(None);
        }
        if self.base != seen.base.branch {
            self.retargeted_at = Some(seen.updated_at);
            self.authorship.read_at = None;
        }
        Self {
            title: seen.title.clone(),
            base: seen.base.branch.clone(),
            open: seen.state == github::State::Open,
            merge: Merge::of(seen),
            updated_at: seen.updated_at,
            ..self
        }
    }

    pub fn set_queued(&mut self, entry: Option<QueueEntry>) {
        if let Some(earlier) = std::mem::replace(&mut self.queued, entry) {
            remember(&mut self.earlier_queued, earlier.commit);
        }
    }

    pub fn titles(&self) -> impl Iterator<Item = &String> {
        std::iter::once(&self.title).chain(&self.authorship.commit_titles)
    }

    /// Whether the commit is its head, or was.
    pub fn had_head(&self, commit: &Sha) -> bool {
        self.head == *commit || self.earlier_heads.contains(commit)
    }

    /// The commits whose jobs the comment speaks of.
    pub fn tested_commits(&self) -> impl Iterator<Item = &Sha> {
        std::iter::once(&self.head).chain(self.queued.as_ref().map(|entry| &entry.commit))
    }
}

/// The commit that brought a pull request to its base.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Merge {
    pub commit: Sha,
    pub at: Timestamp,
}

impl Merge {
    fn of(seen: &github::Pull) -> Option<Self> {
        let (commit, at) = (seen.merged_as()?.clone(), seen.merged_at?);
        Some(Self { commit, at })
    }
}

fn remember(commits: &mut Vec<Sha>, commit: Sha) {
    commits.retain(|it| *it != commit);
    commits.push(commit);
    if commits.len() > MOST_EARLIER_COMMITS {
        commits.remove(0);
    }
}

/// Who and what is in a pull request. It only grows: a force push does not make two unrelated.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Authorship {
    /// Logins and e-mail addresses, in lower case.
    pub people: BTreeSet<String>,
    pub commit_titles: BTreeSet<String>,
    /// The head whose commits were read last.
    pub read_at: Option<Sha>,
}

impl Authorship {
    pub fn add(&mut self, commits: &[github::Commit]) {
        for commit in commits {
            let people = commit.author_login.iter().chain(&commit.author_email);
            self.people.extend(people.map(|it| it.to_lowercase()));
            self.commit_titles
                .extend(commit.message.lines().next().map(str::to_owned));
        }
    }

    pub fn includes(&self, login: &str) -> bool {
        self.people.contains(&login.to_lowercase())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct QueueEntry {
    pub commit: Sha,
    pub began: Timestamp,
}

/// A commit that heads a pull request, or once did.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Head {
    /// The base's commit when this head was first seen.
    pub base: Sha,
    pub seen_at: Timestamp,
}

/// What an open pull request was told about a signature, so that new evidence finds its comment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PostedVerdict {
    /// None while the signature is ignored, or its crash explains no failure that stands.
    pub verdict: Option<VerdictKind>,
    /// Whether its witness is the base branch, which no later sighting can better.
    pub seen_on_base: bool,
    /// The comment speaks of it without a verdict.
    #[serde(default)]
    pub mentioned: bool,
    /// It crashed more than once here, further runs included, so the trunk's passes may yet speak against an excuse.
    #[serde(default)]
    pub crashed_again: bool,
}

/// A verdict without its grounds. The order is that of the comment: bad news first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum VerdictKind {
    New,
    Returned,
    Unfixed,
    Possible,
    Fixed,
    Known,
}

impl VerdictKind {
    pub fn is_excuse(self) -> bool {
        matches!(self, Self::Known | Self::Fixed)
    }

    pub fn is_bad_news(self) -> bool {
        matches!(self, Self::New | Self::Returned | Self::Unfixed)
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Unfixed => "unfixed",
            Self::Fixed => "fixed",
            Self::Returned => "returned",
            Self::Known => "known",
            Self::Possible => "possible",
            Self::New => "new",
        }
    }
}
