//! Crashes as one commit showed them, and the crashes that each trunk has shown lately.

use alibi_signatures::{Finding, FingerprintId};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::table::Table;
use super::{Ledger, Result};
use crate::model::{ReportId, Sha, TrunkCrash};
use crate::store::kv::Scan;

/// How many of a trunk's crashes are searched for a likeness.
const MOST_TRUNK_CRASHES: usize = 1000;

/// A crash as one commit showed it, with its own lines and size and without its excerpt.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Report {
    pub finding: Finding,
    pub recorded_at: Timestamp,
}

impl Table for Report {
    const NAME: &'static str = "reports";
    /// The text is the report's id.
    type Key = (Sha, String);
}

impl Table for TrunkCrash {
    const NAME: &'static str = "trunk_crashes";
    /// The text is the branch.
    type Key = (String, FingerprintId);
}

impl Ledger {
    pub async fn report(&self, commit: &Sha, id: &ReportId) -> Result<Option<Finding>> {
        let report = self.get::<Report>((commit.clone(), id.0.clone())).await?;
        Ok(report.map(|it| it.finding))
    }

    /// Keeps the first under an id, so that addresses in later ones do not change a comment.
    pub async fn save_report(
        &mut self,
        commit: &Sha,
        id: &ReportId,
        finding: &Finding,
        recorded_at: Timestamp,
    ) -> Result {
        let earlier = self.report(commit, id).await?;
        let mut finding = earlier.unwrap_or_else(|| finding.clone());
        finding.crash.excerpt.clear();
        let report = Report {
            finding,
            recorded_at,
        };
        self.put((commit.clone(), id.0.clone()), &report);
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
