//! A repository: its name, its people and its branches.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{
    Change, Check, Closer, Comment, Git, InstallationId, Number, RepoId, Run, RunId, Sha, Site,
    Status, Thread,
};
use crate::github::http::ListLimits;

/// Every repository's default branch.
pub const TRUNK: &str = "master";

pub struct Repo {
    pub site: Arc<Site>,
    pub id: RepoId,
    pub owner: String,
    pub name: String,
    /// Each `owner/name` that it had before, which GitHub redirects.
    pub former_names: Vec<String>,
    pub private: bool,
    pub updated_at: Timestamp,
    pub has_issues: bool,
    pub list_limits: ListLimits,
    pub installation: Option<InstallationId>,
    pub suspended: bool,
    pub roles: BTreeMap<String, Role>,
    pub labels: BTreeSet<String>,
    pub git: Git,
    pub threads: BTreeMap<Number, Thread>,
    pub deleted_comments: Vec<(Number, Comment)>,
    pub runs: BTreeMap<RunId, Run>,
    pub checks: Vec<Check>,
    pub statuses: Vec<Status>,
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Role {
    Read,
    Triage,
    Write,
    Maintain,
    Admin,
}

impl Repo {
    pub(super) fn new(site: Arc<Site>, full_name: &str) -> Self {
        let (owner, name) = full_name.split_once('/').expect("not owner/name");
        let mut git = Git::default();
        let first = git.commit(&site, &[], Change::new(owner, "Initial commit"));
        git.branches.insert(TRUNK.into(), first);
        Self {
            id: RepoId(site.next_id()),
            updated_at: site.now(),
            site,
            owner: owner.into(),
            name: name.into(),
            former_names: Vec::new(),
            private: false,
            has_issues: true,
            list_limits: ListLimits::default(),
            installation: None,
            suspended: false,
            roles: BTreeMap::new(),
            labels: BTreeSet::new(),
            git,
            threads: BTreeMap::new(),
            deleted_comments: Vec::new(),
            runs: BTreeMap::new(),
            checks: Vec::new(),
            statuses: Vec::new(),
        }
    }

    pub fn full_name(&self) -> String {
        format!("{}/{}", self.owner, self.name)
    }

    pub fn tip(&self, branch: &str) -> Sha {
        self.git.branches[branch].clone()
    }

    /// Starts a branch at the default branch's tip.
    pub fn create_branch(&mut self, branch: &str) {
        self.git.branches.insert(branch.into(), self.tip(TRUNK));
    }

    /// Commits to a branch. On the default branch, "Fixes #12" closes that issue.
    pub fn push(&mut self, branch: &str, change: Change) -> Sha {
        let (author, message) = (change.author.clone(), change.message.clone());
        let sha = self.advance(branch, change);
        if branch == TRUNK {
            self.close_fixed_issues(&message, &author, &Closer::Commit(sha.clone()));
        }
        sha
    }

    pub fn rename(&mut self, name: &str) {
        self.former_names.push(self.full_name());
        let old = std::mem::replace(&mut self.name, name.into());
        let changes = json!({"repository": {"name": {"from": old}}});
        let change = json!({"action": "renamed", "changes": changes});
        self.announce("repository", &self.owner, change);
    }

    pub fn make_private(&mut self) {
        (self.private, self.updated_at) = (true, self.site.now());
        self.announce("repository", &self.owner, json!({"action": "privatized"}));
    }

    /// Gives the former owner.
    pub(super) fn change_owner(&mut self, owner: &str) -> String {
        self.former_names.push(self.full_name());
        std::mem::replace(&mut self.owner, owner.into())
    }

    pub(super) fn advance(&mut self, branch: &str, change: Change) -> Sha {
        let before = self.tip(branch);
        let after = (self.git).commit(&self.site, std::slice::from_ref(&before), change);
        self.git.branches.insert(branch.into(), after.clone());
        let commit = self.git.get(&after);
        let pushed = self.pushed_commit_json(commit);
        let push = json!({
            "ref": format!("refs/heads/{branch}"),
            "before": before,
            "after": after,
            "created": false,
            "deleted": false,
            "forced": false,
            "pusher": {"name": commit.change.author},
            "commits": [pushed],
            "head_commit": pushed,
        });
        self.announce("push", &commit.change.author, push);
        after
    }

    /// Sends a webhook, if the App is there to hear it.
    pub(super) fn announce(&self, event: &'static str, sender: &str, mut payload: Value) {
        let Some(installation) = self.installation.filter(|_| !self.suspended) else {
            return;
        };
        payload["repository"] = self.json();
        payload["sender"] = self.site.user_json(sender);
        payload["installation"] = json!({"id": installation});
        self.site.outbox.lock().post(event, payload);
    }
}
