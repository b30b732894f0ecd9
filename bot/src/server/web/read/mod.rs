//! What pages and the API read from the ledger, each in a bounded amount.

mod links;
mod track_record;

use alibi_config::RepoSettings;
use alibi_signatures::{Finding, Fingerprint, FingerprintId, Rules};
use jiff::Timestamp;

pub use self::links::{Links, web_address};
pub use self::track_record::{ShownRecord, ShownVerdict, TrackRecordQuery};

use super::access::Viewer;
use crate::model::{Repo, Signature, StoredFingerprint};
use crate::store::kv::{StoreError, Txn};
use crate::store::ledger::{Audience, Ledger, SignatureState, all_repos};

/// Reads one repository, for someone who may see it.
pub struct Reader {
    pub ledger: Ledger,
    pub repo: Repo,
    pub audience: Audience,
    pub now: Timestamp,
}

/// One of a signature's fingerprints, with the first crash that had it.
pub struct Variant {
    pub id: FingerprintId,
    pub stored: StoredFingerprint,
    pub finding: Finding,
}

impl Variant {
    pub fn fingerprint(&self, rules: &Rules) -> Fingerprint {
        self.stored.by_todays_rules(&self.finding, rules)
    }
}

impl Reader {
    pub fn links(&self) -> Links {
        Links::of(&self.repo)
    }

    /// Only valid settings are stored, but a later version may be stricter.
    pub fn settings(&self) -> RepoSettings {
        RepoSettings::parse(&self.repo.settings).unwrap_or_default()
    }

    pub async fn state(&self, signature: &Signature) -> Result<SignatureState, StoreError> {
        self.ledger.state_of(signature, self.now).await
    }

    /// Those of its issue.
    pub async fn assignees(&self, signature: &Signature) -> Result<Vec<String>, StoreError> {
        let issue = self.ledger.issue_of(signature).await?;
        Ok(issue.map(|it| it.assignees).unwrap_or_default())
    }

    pub async fn variant(&self, id: FingerprintId) -> Result<Option<Variant>, StoreError> {
        let stored = self.ledger.fingerprint(id).await?;
        let both = stored.zip(self.ledger.first_crash(id).await?);
        Ok(both.map(|(stored, finding)| Variant {
            id,
            stored,
            finding,
        }))
    }

    /// The signatures that it resembles, as they are after merges, each with the reason.
    pub async fn candidates<'a>(
        &self,
        signature: &'a Signature,
    ) -> Result<Vec<(Signature, &'a str)>, StoreError> {
        let mut candidates: Vec<(Signature, _)> = Vec::new();
        for (&id, reason) in &signature.near {
            if let Some(other) = self.ledger.signature(id).await?
                && other.id != signature.id
                && self.audience.sees(&other)
                && candidates.iter().all(|(known, _)| known.id != other.id)
            {
                candidates.push((other, reason.as_str()));
            }
        }
        Ok(candidates)
    }
}

/// In the order of their ids.
pub async fn visible_repos(
    txn: &Txn,
    viewer: &Viewer,
) -> Result<Vec<(Repo, Audience)>, StoreError> {
    let with_audience = |repo| viewer.audience_in(&repo).map(|audience| (repo, audience));
    Ok(all_repos(txn)
        .await?
        .into_iter()
        .filter_map(with_audience)
        .collect())
}
