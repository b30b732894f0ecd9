//! Works out, a batch at a time, what an earlier release did not store for the dashboard.

use alibi_signatures::{Finding, Rules};
use serde::{Deserialize, Serialize};

use super::table::{After, Table};
use super::{Ledger, Result};
use crate::model::{IssueNumber, Paste, RecordedJobRun, Sighting, Signature};
use crate::store::kv::Scan;

const BATCH: usize = 100;

/// The table that is being read, and how far. Each rests on those before it.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Reindexing {
    Pastes(Option<IssueNumber>),
    JobRuns(After<RecordedJobRun>),
    Signatures(After<Signature>),
}

impl Table for Reindexing {
    const NAME: &'static str = "reindexing";
    type Key = ();
}

impl Ledger {
    /// Returns whether more is left to do. `trunk` is the default branch.
    pub async fn reindex_batch(&mut self, rules: &Rules, trunk: &str) -> Result<bool> {
        use Reindexing::{JobRuns, Pastes, Signatures};
        let next = match self.get(()).await?.unwrap_or(Pastes(None)) {
            Pastes(after) => {
                let last = self.reindex_pastes(after, rules).await?;
                Some(last.map_or(JobRuns(None), |issue| Pastes(Some(issue))))
            }
            JobRuns(after) => {
                let (rows, more) = self.page_after::<RecordedJobRun>(after, BATCH).await?;
                for (_, recorded) in rows {
                    self.reindex_job_run(&recorded, rules).await?;
                }
                Some(more.map_or(Signatures(None), |key| JobRuns(Some(key))))
            }
            Signatures(after) => {
                let (rows, more) = self.page_after::<Signature>(after, BATCH).await?;
                for (_, signature) in rows {
                    self.reindex_signature(signature, rules, trunk).await?;
                }
                more.map(|key| Signatures(Some(key)))
            }
        };
        match &next {
            Some(next) => self.put((), next),
            None => self.delete::<Reindexing>(()),
        }
        Ok(next.is_some())
    }

    /// Reads the pastes of some issues. Returns the last of those, or nothing at the end.
    async fn reindex_pastes(
        &mut self,
        mut last: Option<IssueNumber>,
        rules: &Rules,
    ) -> Result<Option<IssueNumber>> {
        for _ in 0..BATCH {
            let scan = last.map_or(Scan::first(1), |it| Scan::first(1).after(&self.key(it)));
            let Some(((issue, _), _)) = self.scan::<Paste>((), scan).await?.pop() else {
                return Ok(None);
            };
            if self.is_deleted(issue).await? {
                self.forget_pastes_in(issue, rules).await?;
            }
            for ((_, text), _) in self.scan::<Paste>((issue,), Scan::all()).await? {
                let places = self.pasted_in(issue, text).await?;
                self.set_pasted(issue, text, &places, rules).await?;
            }
            last = Some(issue);
        }
        Ok(last)
    }

    /// A job run tells of the tests that a fingerprint's first crash did not run, and of its own length.
    async fn reindex_job_run(&mut self, recorded: &RecordedJobRun, rules: &Rules) -> Result {
        let job_run = &recorded.job_run;
        for seen in recorded.crashes() {
            let key = (seen.fingerprint, job_run.began, job_run.id.clone());
            if let Some(mut sighting) = self.get::<Sighting>(key.clone()).await? {
                sighting.job_seconds = job_run.seconds();
                self.put(key, &sighting);
            }
            let Some(first) = self.first_crash(seen.fingerprint).await? else {
                continue;
            };
            let report = match &seen.report {
                Some(id) => self.report(&job_run.commit, id).await?,
                None => None,
            };
            let mut finding: Finding = report.unwrap_or(first);
            finding.other_tests.extend(seen.test.clone());
            self.add_names(seen.fingerprint, &finding, rules).await?;
        }
        Ok(())
    }

    async fn reindex_signature(
        &mut self,
        mut signature: Signature,
        rules: &Rules,
        trunk: &str,
    ) -> Result {
        if signature.merged_into.is_some() {
            self.update_aliases(None, Some(&signature));
            return match self.signature(signature.id).await? {
                Some(holder) => self.save_with_new_names(&holder).await,
                None => Ok(()),
            };
        }
        for id in signature.fingerprints.clone() {
            if let Some(first) = self.first_crash(id).await? {
                self.add_names(id, &first, rules).await?;
            }
        }
        self.upgrade_totals(&mut signature).await?;
        self.check_pasted(&mut signature).await?;
        self.find_return(&mut signature, trunk).await?;
        self.save_with_new_names(&signature).await
    }

    /// If it was open again after a fix, the default branch's first crash since then was its return.
    async fn find_return(&self, signature: &mut Signature, trunk: &str) -> Result {
        let (Some(fixed_at), None) = (signature.fixed_at, signature.returned_at) else {
            return Ok(());
        };
        let sightings = self.recent_sightings(signature).await?.list;
        let mut later = sightings.iter().filter(|it| it.began >= fixed_at);
        if let Some(first) = later.find(|it| it.origin.trunk().is_some_and(|it| it == trunk)) {
            signature.note_return(first);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use alibi_signatures::{FingerprintId, SignatureId};

    use super::*;
    use crate::model::RepoId;
    use crate::rules::examples::{days_ago, sighting, signature, trunk};
    use crate::store::kv::Store;
    use crate::store::ledger::Audience;

    #[tokio::test]
    async fn batches_mend_double_counts_find_returns_and_drop_removed_pastes() {
        let mut ledger = Ledger::new(Store::temporary().txn(), RepoId(7));
        let (mut merged, seen) = (signature(1), sighting(trunk("master"), 3));
        merged.fingerprints.push(FingerprintId(1000));
        merged.fixed_at = Some(days_ago(5));
        for id in merged.fingerprints.clone() {
            ledger.save_sighting(id, "job 1", &seen).await.unwrap();
            merged.totals.count(&seen);
        }
        ledger.save_signature(&merged).await.unwrap();
        for id in 2..BATCH + 10 {
            let unpasted = signature(id.try_into().unwrap());
            ledger.save_signature(&unpasted).await.unwrap();
        }

        let rules = Rules::default();
        while ledger.reindex_batch(&rules, "master").await.unwrap() {}

        let mended = ledger.signature(SignatureId(1)).await.unwrap().unwrap();
        assert_eq!(mended.totals.sightings, 1);
        assert_eq!(mended.returned_at, Some(seen.began));
        let totals = ledger.totals(Audience::Public).await.unwrap();
        assert_eq!((totals.seen, totals.pasted), (1, 0));
        assert_eq!(totals.days.values().sum::<u32>(), 1);
    }
}
