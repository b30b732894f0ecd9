//! Pull requests, the commits that head them, and the signatures that they watch.

use alibi_signatures::SignatureId;

use super::table::Table;
use super::{Ledger, Result};
use crate::model::{Head, IssueNumber, PostedVerdict, Pull, Sha};
use crate::store::kv::Scan;

impl Table for Pull {
    const NAME: &'static str = "pulls";
    type Key = (IssueNumber,);
}

impl Table for Head {
    const NAME: &'static str = "heads";
    type Key = (Sha, IssueNumber);
}

impl Table for PostedVerdict {
    const NAME: &'static str = "watchers";
    type Key = (SignatureId, IssueNumber);
}

impl Ledger {
    pub async fn pull(&self, number: IssueNumber) -> Result<Option<Pull>> {
        self.get((number,)).await
    }

    /// The pull requests that `commit` heads or headed, oldest first.
    pub async fn pulls_headed_by(&self, commit: &Sha) -> Result<Vec<Pull>> {
        let mut pulls = Vec::new();
        for ((_, number), _) in self.scan::<Head>((commit.clone(),), Scan::all()).await? {
            pulls.extend(self.pull(number).await?);
        }
        Ok(pulls)
    }

    pub fn save_pull(&mut self, pull: &Pull) {
        self.put((pull.number,), pull);
    }

    pub async fn head(&self, commit: &Sha, pull: IssueNumber) -> Result<Option<Head>> {
        self.get((commit.clone(), pull)).await
    }

    pub fn save_head(&mut self, commit: &Sha, pull: IssueNumber, head: &Head) {
        self.put((commit.clone(), pull), head);
    }

    pub async fn posted_verdict(
        &self,
        id: SignatureId,
        pull: IssueNumber,
    ) -> Result<Option<PostedVerdict>> {
        self.get((id, pull)).await
    }

    /// The open pull requests that have this signature, with what each was told.
    pub async fn posted_verdicts_on(
        &self,
        id: SignatureId,
    ) -> Result<Vec<(IssueNumber, PostedVerdict)>> {
        let rows = self.scan::<PostedVerdict>((id,), Scan::all()).await?;
        Ok(rows.into_iter().map(|((_, pull), it)| (pull, it)).collect())
    }

    /// What each open pull request was told about each of its signatures.
    pub async fn all_posted_verdicts(
        &self,
    ) -> Result<Vec<((SignatureId, IssueNumber), PostedVerdict)>> {
        self.scan((), Scan::all()).await
    }

    pub fn save_posted_verdict(
        &mut self,
        id: SignatureId,
        pull: IssueNumber,
        posted: &PostedVerdict,
    ) {
        self.put((id, pull), posted);
    }

    pub fn delete_posted_verdict(&mut self, id: SignatureId, pull: IssueNumber) {
        self.delete::<PostedVerdict>((id, pull));
    }
}
