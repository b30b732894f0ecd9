//! What passing logs have taught: the day's samples, the families that retry, and what they pass with.

use alibi_signatures::FingerprintId;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::job_runs::job_key;
use super::passes::family_key;
use super::table::Table;
use super::{Ledger, Result};
use crate::model::{CiJob, Day, Timing};
use crate::store::kv::Scan;

/// A passing log of the job was read on that day.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Sample;

impl Table for Sample {
    const NAME: &'static str = "samples";
    /// The trunk, the job and the day.
    type Key = (String, String, i64);
}

/// When a family last showed a crash that its runner retried.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct RetriedCrash(pub Timestamp);

impl Table for RetriedCrash {
    const NAME: &'static str = "retried_crashes";
    /// The family.
    type Key = (String,);
}

/// When a family last passed on a trunk with a crash in its log.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct PassedWith(pub Timestamp);

impl Table for PassedWith {
    const NAME: &'static str = "passed_with";
    /// The family.
    type Key = (String, FingerprintId);
}

impl Ledger {
    pub async fn passed_with(&self, job: &CiJob) -> Result<Vec<FingerprintId>> {
        let rows = self.scan::<PassedWith>((family_key(job),), Scan::all());
        Ok(rows.await?.into_iter().map(|((_, id), _)| id).collect())
    }

    pub fn note_passed_with(&mut self, job: &CiJob, id: FingerprintId, at: Timestamp) {
        self.put((family_key(job), id), &PassedWith(at));
    }

    /// Returns whether the job had no sample on that trunk and day. It has one afterwards. The past
    /// has its own, since it opens no issue.
    pub async fn claim_sample(
        &mut self,
        trunk: &str,
        job: &CiJob,
        day: Day,
        timing: Timing,
    ) -> Result<bool> {
        let key = (
            trunk.to_owned(),
            format!("{timing:?} {}", job_key(job)),
            day.0,
        );
        let is_first = self.get::<Sample>(key.clone()).await?.is_none();
        if is_first {
            self.put(key, &Sample);
        }
        Ok(is_first)
    }

    /// For the family of `job`. It is pruned once it no longer matters.
    pub async fn last_retried_crash(&self, job: &CiJob) -> Result<Option<Timestamp>> {
        let row = self.get::<RetriedCrash>((family_key(job),)).await?;
        Ok(row.map(|RetriedCrash(at)| at))
    }

    pub async fn note_retried_crash(&mut self, job: &CiJob, at: Timestamp) -> Result {
        if self.last_retried_crash(job).await? < Some(at) {
            self.put((family_key(job),), &RetriedCrash(at));
        }
        Ok(())
    }
}
