//! The repository's own row, the tasks that wait for its settings, and what landed on its trunks.

use std::collections::BTreeSet;

use super::doubts::add_doubts;
use super::table::{Row, Table};
use super::{Ledger, Result};
use crate::model::{HeldTask, Repo, Revert, Sha, TrunkPush, TrunkTip};
use crate::store::kv::{Scan, Txn};

impl Table for Repo {
    const NAME: &'static str = "repos";
    type Key = ();
}

impl Table for HeldTask {
    const NAME: &'static str = "held_tasks";
    /// The task's key in the queue.
    type Key = (String,);
}

impl Table for TrunkPush {
    const NAME: &'static str = "trunk_pushes";
    type Key = (Sha,);
}

impl Table for TrunkTip {
    const NAME: &'static str = "trunk_tips";
    /// The branch.
    type Key = (String,);
}

impl Table for Revert {
    const NAME: &'static str = "reverts";
    type Key = (Sha,);
}

/// Every repository that has a ledger, in the order of their ids.
pub async fn all_repos(txn: &Txn) -> Result<Vec<Repo>> {
    let rows = txn.scan::<Row<'static, Repo>>(&(), Scan::all()).await?;
    let mut repos = Vec::from_iter(rows.into_iter().map(|(_, Row(repo))| repo.into_owned()));
    add_doubts(txn, &mut repos).await?;
    Ok(repos)
}

impl Ledger {
    pub async fn repo(&self) -> Result<Option<Repo>> {
        let Some(repo) = self.get::<Repo>(()).await? else {
            return Ok(None);
        };
        let doubts = self.doubts(repo.installation).await?;
        Ok(Some(Repo { doubts, ..repo }))
    }

    pub fn save_repo(&mut self, repo: &Repo) {
        self.put((), repo);
    }

    /// Whether the App knows a repository of that name that is private, or may be. No other query
    /// looks at another repository.
    pub async fn is_private_repo(&self, full_name: &str) -> Result<bool> {
        let is_it = |repo: &Repo| {
            (repo.private || repo.is_in_doubt()) && repo.full_name.eq_ignore_ascii_case(full_name)
        };
        Ok(all_repos(&self.txn).await?.iter().any(is_it))
    }

    pub fn hold_task(&mut self, key: String, held: &HeldTask) {
        self.put((key,), held);
    }

    /// Removes the held tasks and returns them, oldest first.
    pub async fn take_held_tasks(&mut self) -> Result<Vec<HeldTask>> {
        let mut tasks = Vec::new();
        for (key, held) in self.scan::<HeldTask>((), Scan::all()).await? {
            self.delete::<HeldTask>(key);
            tasks.push(held);
        }
        tasks.sort_by_key(|held| held.at);
        Ok(tasks)
    }

    pub async fn trunk_push(&self, commit: &Sha) -> Result<Option<TrunkPush>> {
        self.get((commit.clone(),)).await
    }

    /// The trunks that have been pushed to lately.
    pub async fn active_trunks(&self) -> Result<BTreeSet<String>> {
        let pushes: Vec<TrunkPush> = self.all(()).await?;
        Ok(pushes.into_iter().flat_map(|it| it.branches).collect())
    }

    pub fn save_trunk_push(&mut self, commit: Sha, push: &TrunkPush) {
        self.put((commit,), push);
    }

    pub async fn trunk_tip(&self, branch: &str) -> Result<Option<TrunkTip>> {
        self.get((branch.to_owned(),)).await
    }

    pub fn save_trunk_tip(&mut self, branch: &str, tip: &TrunkTip) {
        self.put((branch.to_owned(),), tip);
    }

    pub async fn reverts(&self) -> Result<Vec<Revert>> {
        self.all(()).await
    }

    pub fn save_revert(&mut self, commit: Sha, revert: &Revert) {
        self.put((commit,), revert);
    }
}
