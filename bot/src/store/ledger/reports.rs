//! Crashes as one commit showed them, and the crashes that each trunk has shown lately.

use alibi_signatures::{Finding, FingerprintId};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::table::Table;
use super::{Ledger, Result};
use crate::model::{Sha, TrunkCrash};
use crate::store::kv::Scan;

/// How many of a trunk's crashes are searched for a likeness.
const MOST_TRUNK_CRASHES: usize = 1000;

/// A fingerprint's crash on one commit, with that commit's lines and sizes and without its excerpt.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Report {
    finding: Finding,
    pub recorded_at: Timestamp,
}

impl Table for Report {
    const NAME: &'static str = "reports";
    type Key = (Sha, FingerprintId);
}

impl Table for TrunkCrash {
    const NAME: &'static str = "trunk_crashes";
    /// The text is the branch.
    type Key = (String, FingerprintId);
}

impl Ledger {
    pub async fn report(&self, commit: &Sha, id: FingerprintId) -> Result<Option<Finding>> {
        let report = self.get::<Report>((commit.clone(), id)).await?;
        Ok(report.map(|it| it.finding))
    }

    /// Keeps a commit's first report of a fingerprint, or of a leak its largest.
    pub async fn save_report(
        &mut self,
        commit: &Sha,
        id: FingerprintId,
        finding: &Finding,
        recorded_at: Timestamp,
    ) -> Result {
        let earlier = self.report(commit, id).await?;
        let mut finding = earlier
            .filter(|it| it.crash.leaked_bytes >= finding.crash.leaked_bytes)
            .unwrap_or_else(|| finding.clone());
        finding.crash.excerpt.clear();
        let report = Report {
            finding,
            recorded_at,
        };
        self.put((commit.clone(), id), &report);
        Ok(())
    }

    pub async fn trunk_crashes(&self, branch: &str) -> Result<Vec<(FingerprintId, TrunkCrash)>> {
        let scan = Scan::first(MOST_TRUNK_CRASHES);
        let rows = self.scan::<TrunkCrash>((branch.to_owned(),), scan).await?;
        Ok(rows.into_iter().map(|((_, id), it)| (id, it)).collect())
    }

    /// Returns whether it is new there.
    pub async fn save_trunk_crash(
        &mut self,
        branch: &str,
        id: FingerprintId,
        crash: &TrunkCrash,
    ) -> Result<bool> {
        let key = (branch.to_owned(), id);
        let is_new = self.get::<TrunkCrash>(key.clone()).await?.is_none();
        self.put(key, crash);
        Ok(is_new)
    }
}
