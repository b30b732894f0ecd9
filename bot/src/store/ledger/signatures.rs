//! Signatures, their fingerprints and the first crash of each.

use alibi_signatures::{Finding, FingerprintId, SignatureId};
use serde::{Deserialize, Serialize};

use super::table::Table;
use super::{Ledger, Result};
use crate::model::{Deferred, FromIssue, ReportSource, Signature, StoredFingerprint};
use crate::store::kv::Scan;

impl Table for Signature {
    const NAME: &'static str = "signatures";
    type Key = (SignatureId,);
}

impl Table for StoredFingerprint {
    const NAME: &'static str = "fingerprints";
    type Key = (FingerprintId,);
}

/// The first crash that had a fingerprint, or the first on a trunk. It has a table of its own, so that matching reads little.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct FirstCrash {
    #[serde(flatten)]
    pub finding: Finding,
    /// None for a paste, and for a crash that an earlier release stored.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<ReportSource>,
    /// Only pastes showed it, and they have been removed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_removed: bool,
}

impl FirstCrash {
    pub fn of(finding: &Finding) -> Self {
        Self {
            finding: finding.clone(),
            source: None,
            is_removed: false,
        }
    }
}

impl Table for FirstCrash {
    const NAME: &'static str = "specimens";
    type Key = (FingerprintId,);
}

impl Table for Deferred {
    const NAME: &'static str = "deferred";
    type Key = (SignatureId,);
}

impl Ledger {
    /// The signature that `id` stands for today, following merges.
    pub async fn signature(&self, id: SignatureId) -> Result<Option<Signature>> {
        let mut found = self.exact_signature(id).await?;
        while let Some(next) = found.as_ref().and_then(|signature| signature.merged_into) {
            found = self.exact_signature(next).await?;
        }
        Ok(found)
    }

    /// The signature with this id, even if it has been merged into another.
    pub async fn exact_signature(&self, id: SignatureId) -> Result<Option<Signature>> {
        self.get((id,)).await
    }

    /// The signatures that several ids stand for today, each once.
    pub async fn signatures(
        &self,
        ids: impl IntoIterator<Item = &SignatureId>,
    ) -> Result<Vec<Signature>> {
        let mut resolved: Vec<Signature> = Vec::new();
        for &id in ids {
            let found = self.signature(id).await?;
            resolved.extend(found.filter(|new| resolved.iter().all(|old| old.id != new.id)));
        }
        Ok(resolved)
    }

    /// One page of the signatures that are not merged into others, and where the next starts.
    pub async fn signature_page(
        &self,
        after: Option<SignatureId>,
    ) -> Result<(Vec<Signature>, Option<SignatureId>)> {
        let after = after.map(|id| (id,));
        let (rows, next) = self.page_after::<Signature>(after, 500).await?;
        let next = next.map(|(id,)| id);
        let page = rows.into_iter().map(|(_, it)| it);
        Ok((page.filter(|it| it.merged_into.is_none()).collect(), next))
    }

    /// Those of the ids that stand for a hidden signature today.
    pub async fn hidden_among(
        &self,
        ids: impl IntoIterator<Item = SignatureId>,
    ) -> Result<Vec<SignatureId>> {
        let mut hidden = Vec::new();
        for id in ids {
            let signature = self.signature(id).await?;
            hidden.extend(signature.filter(Signature::is_hidden).map(|_| id));
        }
        Ok(hidden)
    }

    /// The signature that a stored fingerprint belongs to.
    pub async fn signature_of(&self, id: FingerprintId) -> Result<Option<Signature>> {
        match self.fingerprint(id).await? {
            Some(stored) => self.exact_signature(stored.signature).await,
            None => Ok(None),
        }
    }

    /// Stores a signature, and keeps the dashboard's index in step.
    pub async fn save_signature(&mut self, signature: &Signature) -> Result {
        self.save(signature, false).await
    }

    /// Stores a signature whose crashes have new names, or into which another is now known to be merged.
    pub(super) async fn save_with_new_names(&mut self, signature: &Signature) -> Result {
        self.save(signature, true).await
    }

    async fn save(&mut self, signature: &Signature, has_new_names: bool) -> Result {
        let of_issue = self.issue_of(signature).await?.map(FromIssue::of);
        let signature = &Signature {
            of_issue: of_issue.unwrap_or_default(),
            ..signature.clone()
        };
        self.update_listing(signature.id, Some(signature), has_new_names)
            .await?;
        self.update_hiding_of_verdicts(signature).await?;
        self.put((signature.id,), signature);
        Ok(())
    }

    pub async fn fingerprint(&self, id: FingerprintId) -> Result<Option<StoredFingerprint>> {
        self.get((id,)).await
    }

    pub async fn first_crash(&self, id: FingerprintId) -> Result<Option<Finding>> {
        Ok(self.get::<FirstCrash>((id,)).await?.map(|it| it.finding))
    }

    /// Whether only pastes showed the fingerprint, and they have been removed.
    pub async fn is_removed_paste(&self, id: FingerprintId) -> Result<bool> {
        let first = self.get::<FirstCrash>((id,)).await?;
        Ok(first.is_some_and(|it| it.is_removed))
    }

    /// The job run that showed the fingerprint's first crash.
    pub async fn source_of_first_crash(&self, id: FingerprintId) -> Result<Option<ReportSource>> {
        Ok(self
            .get::<FirstCrash>((id,))
            .await?
            .and_then(|it| it.source))
    }

    /// The signatures whose publishing is put off.
    pub async fn deferred(&self) -> Result<Vec<(SignatureId, Deferred)>> {
        let rows = self.scan::<Deferred>((), Scan::all()).await?;
        Ok(rows.into_iter().map(|((id,), it)| (id, it)).collect())
    }

    pub fn save_deferred(&mut self, id: SignatureId, deferred: Deferred) {
        self.put((id,), &deferred);
    }

    pub fn delete_deferred(&mut self, id: SignatureId) {
        self.delete::<Deferred>((id,));
    }
}
