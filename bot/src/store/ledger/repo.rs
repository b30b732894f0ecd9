//! The repository's own row, and what landed on its trunks.

use std::collections::BTreeSet;

use super::table::{Row, Table};
use super::{Ledger, Result};
use crate::model::{Repo, Revert, Sha, TrunkPush, TrunkTip};
use crate::store::kv::{Scan, Txn};

impl Table for Repo {
    const NAME: &'static str = "repos";
    type Key = ();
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
    Ok(rows
        .into_iter()
        .map(|(_, Row(repo))| repo.into_owned())
        .collect())
}

impl Ledger {
    pub async fn repo(&self) -> Result<Option<Repo>> {
        self.get(()).await
    }

    pub fn save_repo(&mut self, repo: &Repo) {
        self.put((), repo);
    }

    /// Whether the App knows a private repository of that name. No other query looks beyond this
    /// repository.
    pub async fn is_private_repo(&self, full_name: &str) -> Result<bool> {
        let is_it = |repo: &Repo| repo.private && repo.full_name.eq_ignore_ascii_case(full_name);
        Ok(all_repos(&self.txn).await?.iter().any(is_it))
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
