//! A signature's fixes with their backports, and the breakages that wait for a pass.

use alibi_signatures::SignatureId;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::passes::family_key;
use super::table::Table;
use super::{Ledger, Result};
use crate::model::{CherryPick, CiJob, Fixes, Sha, Signature};
use crate::rules;
use crate::store::kv::Scan;

/// A cherry-pick that has landed on a trunk, or was merged.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Backport {
    pick: CherryPick,
    pub at: Timestamp,
}

impl Table for Backport {
    const NAME: &'static str = "backports";
    /// The original's short hash, since a message may give no more, and the commit.
    type Key = (String, Sha);
}

/// Since when a signature has waited for a family to pass on a trunk.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct AwaitedPass(pub Timestamp);

impl Table for AwaitedPass {
    const NAME: &'static str = "awaited_passes";
    /// The branch and the family.
    type Key = (String, String, SignatureId);
}

impl Ledger {
    /// The signature's fixes that stand.
    pub async fn fixes_of(&self, signature: &Signature) -> Result<Option<Fixes>> {
        let issue = self.issue_of(signature).await?;
        let Some(mut fixes) = Fixes::present(signature, issue.as_ref()) else {
            return Ok(None);
        };
        self.add_backports(&mut fixes).await?;
        Ok(Some(fixes))
    }

    /// Its last few fixes, newest first, whether or not they stand. They lack their backports.
    pub async fn own_fixes(&self, signature: &Signature) -> Result<Vec<Fixes>> {
        let issue = self.issue_of(signature).await?;
        let present = Fixes::present(signature, issue.as_ref());
        Ok(rules::own_fixes(signature, present))
    }

    pub async fn add_backports(&self, fixes: &mut Fixes) -> Result {
        // The list grows as it is read, since a backport may be picked in its turn.
        for position in 0.. {
            let Some(fix) = fixes
                .stand_in()
                .into_iter()
                .chain(fixes.real())
                .nth(position)
                .cloned()
            else {
                break;
            };
            fixes.add_backports(&self.backports_of(&fix).await?);
        }
        Ok(())
    }

    pub async fn backports_of(&self, original: &Sha) -> Result<Vec<CherryPick>> {
        let landed: Vec<Backport> = self.all((original.short().to_owned(),)).await?;
        Ok(landed.into_iter().map(|it| it.pick).collect())
    }

    /// Adds, for the pick of a merged pull request's last commit, one of its merge. The merge is
    /// what counts as the fix, but people pick the commit that they wrote.
    pub async fn with_merges(&self, mut picks: Vec<CherryPick>) -> Result<Vec<CherryPick>> {
        for CherryPick { original, commit } in picks.clone() {
            let pulls = self.pulls_headed_by(&original).await?.into_iter();
            picks.extend(pulls.filter_map(|it| it.merge).map(|merge| CherryPick {
                original: merge.commit,
                commit: commit.clone(),
            }));
        }
        Ok(picks)
    }

    pub fn save_backport(&mut self, pick: CherryPick, at: Timestamp) {
        let key = (pick.original.short().to_owned(), pick.commit.clone());
        self.put(key, &Backport { pick, at });
    }

    pub fn await_pass(&mut self, branch: &str, job: &CiJob, id: SignatureId, now: Timestamp) {
        self.put((branch.to_owned(), family_key(job), id), &AwaitedPass(now));
    }

    pub async fn is_pass_awaited(&self, branch: &str, job: &CiJob) -> Result<bool> {
        let prefix = (branch.to_owned(), family_key(job));
        Ok(!self
            .scan::<AwaitedPass>(prefix, Scan::first(1))
            .await?
            .is_empty())
    }

    /// Removes and returns the signatures that waited for the job's family.
    pub async fn take_awaiting(&mut self, branch: &str, job: &CiJob) -> Result<Vec<SignatureId>> {
        let prefix = (branch.to_owned(), family_key(job));
        let mut ids = Vec::new();
        for (key, _) in self.scan::<AwaitedPass>(prefix, Scan::all()).await? {
            ids.push(key.2);
            self.delete::<AwaitedPass>(key);
        }
        Ok(ids)
    }
}
