//! A commit graph with branches. A repository and its forks share one.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use aws_lc_rs::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use jiff::Timestamp;
use serde::Serialize;

use super::Site;

#[derive(Default)]
pub struct Git {
    commits: BTreeMap<Sha, Commit>,
    pub branches: BTreeMap<String, Sha>,
}

impl Git {
    /// Adds a commit without moving any branch.
    pub fn commit(&mut self, site: &Site, parents: &[Sha], change: Change) -> Sha {
        let serial = site.next_id();
        let hash = digest(&SHA1_FOR_LEGACY_USE_ONLY, &serial.to_be_bytes());
        let sha = Sha(hex::encode(hash));
        let commit = Commit {
            sha: sha.clone(),
            parents: parents.to_vec(),
            change,
            time: site.now(),
            serial,
        };
        self.commits.insert(sha.clone(), commit);
        sha
    }

    pub fn get(&self, sha: &Sha) -> &Commit {
        &self.commits[sha]
    }

    /// Finds what a branch's name or the start of a hash stands for.
    pub fn resolve(&self, name: &str) -> Option<&Sha> {
        let branch = ["refs/heads/", "heads/"]
            .iter()
            .find_map(|prefix| name.strip_prefix(prefix));
        let by_hash = || (self.commits.keys()).find(|it| name.len() >= 7 && it.0.starts_with(name));
        self.branches.get(branch.unwrap_or(name)).or_else(by_hash)
    }

    /// `head` and all its ancestors, oldest first.
    pub fn history(&self, head: &Sha) -> Vec<&Commit> {
        let mut history: Vec<_> = self.reach(head).iter().map(|it| self.get(it)).collect();
        history.sort_by_key(|commit| commit.serial);
        history
    }

    /// What `git log base..head` lists, oldest first.
    pub fn between(&self, base: &Sha, head: &Sha) -> Vec<&Commit> {
        let old = self.reach(base);
        let mut commits = self.history(head);
        commits.retain(|commit| !old.contains(&commit.sha));
        commits
    }

    pub fn contains(&self, head: &Sha, ancestor: &Sha) -> bool {
        self.reach(head).contains(ancestor)
    }

    pub fn merge_base(&self, one: &Sha, other: &Sha) -> &Commit {
        let shared = self.reach(other);
        (self.history(one).into_iter())
            .rfind(|commit| shared.contains(&commit.sha))
            .expect("all commits descend from the first")
    }

    /// The files that `head` changes since it left `base`, with their last content.
    pub fn changed_files(&self, base: &Sha, head: &Sha) -> BTreeMap<String, Option<String>> {
        (self.between(base, head).into_iter())
            .flat_map(|commit| commit.change.files.clone())
            .collect()
    }

    pub fn read(&self, head: &Sha, path: &str) -> Option<&str> {
        (self.history(head).into_iter().rev())
            .find_map(|commit| commit.change.files.get(path))?
            .as_deref()
    }

    pub fn paths(&self, head: &Sha) -> BTreeSet<&str> {
        let history = self.history(head).into_iter();
        let touched = history.flat_map(|commit| commit.change.files.keys());
        (touched.map(String::as_str))
            .filter(|path| self.read(head, path).is_some())
            .collect()
    }

    fn reach(&self, head: &Sha) -> BTreeSet<&Sha> {
        let mut reached = BTreeSet::new();
        let mut frontier = vec![&self.get(head).sha];
        while let Some(sha) = frontier.pop() {
            if reached.insert(sha) {
                frontier.extend(&self.get(sha).parents);
            }
        }
        reached
    }
}

pub struct Commit {
    pub sha: Sha,
    pub parents: Vec<Sha>,
    pub change: Change,
    pub time: Timestamp,
    serial: u64,
}

/// What a person commits.
#[derive(Clone, Debug)]
pub struct Change {
    pub author: String,
    pub message: String,
    /// New content by path; `None` deletes.
    pub files: BTreeMap<String, Option<String>>,
}

impl Change {
    pub fn new(author: &str, message: impl Into<String>) -> Self {
        Self {
            author: author.into(),
            message: message.into(),
            files: BTreeMap::new(),
        }
    }

    pub fn writing(mut self, path: &str, content: &str) -> Self {
        self.files.insert(path.into(), Some(content.into()));
        self
    }

    pub fn deleting(mut self, path: &str) -> Self {
        self.files.insert(path.into(), None);
        self
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Sha(String);

impl Sha {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn short(&self) -> &str {
        &self.0[..7]
    }
}

impl fmt::Display for Sha {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
