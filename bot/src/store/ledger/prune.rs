//! Forgets what no decision needs any longer, a page at a time, so that the store levels off.

use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::fixes::{AwaitedPass, Backport};
use super::job_runs::AutoRerun;
use super::listing::CrashNames;
use super::passing_logs::{PassedWith, RetriedCrash, Sample};
use super::reports::Report;
use super::sightings::LatestSighting;
use super::signatures::FirstCrash;
use super::table::Table;
use super::{Ledger, Result};
use crate::model::{
    CountedLog, CountedVerdict, DailyPasses, Day, DryRunThread, DryRunWrite, FamilyRun,
    HandledComment, Head, HeldTask, IssueTitle, JobRun, PendingStatus, PostedComment, PruneStep,
    Pull, RecordedJobRun, RepoId, ReportedJobRun, RerunRequest, Revert, Sighting, Signature,
    StoredFingerprint, TrunkCrash, TrunkPush, TrunkTip, WorkflowRun,
};
use crate::rules::Retention;
use crate::store::kv::Scan;

const PAGE: usize = 1000;

impl Ledger {
    /// Prunes from `step` on until a page is full. Returns the next step, or nothing at the end.
    pub async fn prune(&mut self, step: PruneStep, now: Timestamp) -> Result<Option<PruneStep>> {
        let kept = Retention::at(now);
        let Retention {
            history,
            runs,
            passes,
            retries,
            backports,
            verdicts,
        } = kept;
        let mut pruner = Pruner {
            ledger: self,
            resume: step,
            paused: None,
        };

        (pruner.remove(|_, it: &Sighting| it.began < history)).await?;
        (pruner.remove(|_, LatestSighting(it)| !kept.keeps_latest_sighting(it))).await?;
        (pruner.remove::<DailyPasses>(|(.., day), _| Day(*day) < Day::of(history))).await?;
        (pruner.remove(|_, it: &FamilyRun| !kept.keeps_family_run(it))).await?;
        pruner.remove_job_runs(kept).await?;
        pruner.remove(|_, it: &WorkflowRun| it.began < runs).await?;
        (pruner.remove(|_, it: &ReportedJobRun| it.completed_at < passes)).await?;
        pruner
            .remove(|_, it: &PendingStatus| it.last < runs)
            .await?;
        pruner.remove(|_, it: &TrunkPush| it.at < runs).await?;
        pruner.remove(|_, it: &Revert| it.at < runs).await?;
        pruner.remove(|_, it: &Head| it.seen_at < history).await?;
        (pruner.remove(|_, it: &Pull| !it.open && it.updated_at < history)).await?;
        pruner.remove_posted_comments(history).await?;
        pruner.remove_dry_run_threads(runs).await?;
        pruner.remove(|_, it: &DryRunWrite| it.at < runs).await?;
        pruner.remove(|_, it: &HeldTask| it.at < runs).await?;
        pruner.remove(|_, it: &RerunRequest| it.at < passes).await?;
        pruner.remove(|_, AutoRerun(at)| *at < runs).await?;
        pruner.remove(|_, it: &HandledComment| it.at < runs).await?;
        pruner.remove(|_, it: &CountedLog| it.at < runs).await?;
        pruner
            .remove(|_, it: &Report| it.recorded_at < runs)
            .await?;
        pruner
            .remove(|_, it: &TrunkCrash| it.recorded_at < runs)
            .await?;
        (pruner.remove(|_, it: &IssueTitle| it.while_open.is_none() && it.updated_at < runs))
            .await?;
        pruner.remove(|_, AwaitedPass(at)| *at < runs).await?;
        (pruner.remove(|_, it: &Backport| it.at < backports)).await?;
        pruner.remove(|_, it: &TrunkTip| it.at < runs).await?;
        (pruner.remove::<Sample>(|(.., day), _| Day(*day) < Day::of(passes))).await?;
        pruner.remove(|_, RetriedCrash(at)| *at < retries).await?;
        pruner.remove(|_, PassedWith(at)| *at < passes).await?;
        pruner.remove_verdicts(verdicts).await?;
        pruner.remove_signatures(kept).await?;
        Ok(pruner.paused)
    }

    /// Removes a signature whose sightings have all been pruned.
    pub(super) async fn forget_signature(&mut self, signature: &Signature) -> Result {
        for &id in &signature.fingerprints {
            if let Some(stored) = self.fingerprint(id).await? {
                self.unindex(id, &stored).await?;
            }
            for (key, _) in self.scan::<LatestSighting>((id,), Scan::all()).await? {
                self.delete::<LatestSighting>(key);
            }
            self.delete::<StoredFingerprint>((id,));
            self.delete::<FirstCrash>((id,));
            self.delete::<CrashNames>((id,));
        }
        self.update_listing(signature.id, None, false).await?;
        self.delete::<Signature>((signature.id,));
        Ok(())
    }
}

/// Goes through the tables in turn, from where the last step paused until a page is full.
struct Pruner<'a> {
    ledger: &'a mut Ledger,
    resume: PruneStep,
    paused: Option<PruneStep>,
}

impl Pruner<'_> {
    async fn remove_job_runs(&mut self, kept: Retention) -> Result {
        for (key, recorded) in self.page::<RecordedJobRun>().await? {
            if recorded.recorded_at >= kept.passes {
                continue;
            }
            let JobRun { job, commit, .. } = &recorded.job_run;
            if !kept.keeps_runs_of_job(&self.ledger.runs_of_job(job, commit).await?) {
                self.ledger.delete::<RecordedJobRun>(key);
            }
        }
        Ok(())
    }

    /// The comment of a pull request that is still known stays, so that it can be corrected.
    async fn remove_posted_comments(&mut self, history: Timestamp) -> Result {
        for (key, posted) in self.page::<PostedComment>().await? {
            if posted.at < history && self.ledger.pull(key.0).await?.is_none() {
                self.ledger.delete::<PostedComment>(key);
            }
        }
        Ok(())
    }

    /// Tracking issues and open pull requests stay, since publishing reads them back.
    async fn remove_dry_run_threads(&mut self, runs: Timestamp) -> Result {
        for ((number,), thread) in self.page::<DryRunThread>().await? {
            if thread.written_at < runs
                && self.ledger.issue(number).await?.is_none()
                && self.ledger.pull(number).await?.is_none_or(|it| !it.open)
            {
                self.ledger.forget_dry_run_thread(&thread).await?;
            }
        }
        Ok(())
    }

    async fn remove_verdicts(&mut self, first_kept: Day) -> Result {
        for (_, verdict) in self.page::<CountedVerdict>().await? {
            if Day::of(verdict.recorded.told_at) < first_kept {
                self.ledger.forget_verdict(&verdict).await?;
            }
        }
        Ok(())
    }

    async fn remove_signatures(&mut self, kept: Retention) -> Result {
        for (_, signature) in self.page::<Signature>().await? {
            if !kept.keeps_signature(&signature) {
                self.ledger.forget_signature(&signature).await?;
            } else if signature.tracker.is_none() && !signature.totals.live {
                // This daily walk is the only one over all signatures.
                self.ledger.complete_totals(signature).await?;
            }
        }
        Ok(())
    }

    async fn remove<T>(&mut self, is_old: impl Fn(&T::Key, &T) -> bool) -> Result
    where
        T: Table<Key: Serialize + DeserializeOwned>,
    {
        for (key, row) in self.page::<T>().await? {
            if is_old(&key, &row) {
                self.ledger.delete::<T>(key);
            }
        }
        Ok(())
    }

    /// The table's next page: empty if an earlier step has done the table, or a later one will.
    async fn page<T>(&mut self) -> Result<Vec<(T::Key, T)>>
    where
        T: Table<Key: Serialize + DeserializeOwned>,
    {
        let scan = match &self.resume {
            PruneStep::First if self.paused.is_none() => Scan::first(PAGE),
            PruneStep::After { table, key } if table == T::NAME => match read_key::<T::Key>(key) {
                Some(key) => Scan::first(PAGE).after(&self.ledger.key(key)),
                None => Scan::first(PAGE),
            },
            _ => return Ok(Vec::new()),
        };
        let rows = self.ledger.scan::<T>((), scan).await?;
        self.resume = PruneStep::First;
        self.paused = rows.get(PAGE - 1).and_then(|(key, _)| {
            let (table, key) = (T::NAME.to_owned(), write_key(self.ledger.repo, key)?);
            Some(PruneStep::After { table, key })
        });
        Ok(rows)
    }
}

/// A key as a queued step holds it: a list that starts with the repository's id.
fn write_key(repo: RepoId, key: &impl Serialize) -> Option<Value> {
    let mut list = serde_json::to_value(key).ok()?;
    list.as_array_mut()?.insert(0, repo.0.into());
    Some(list)
}

fn read_key<K: DeserializeOwned>(list: &Value) -> Option<K> {
    let (_repo, fields) = list.as_array()?.split_first()?;
    K::deserialize(Value::from(fields)).ok()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::model::CommentId;
    use crate::rules::examples::{days_ago, now, sighting, signature, trunk};
    use crate::store::kv::Store;
    use crate::store::ledger::Audience;

    #[tokio::test]
    async fn a_round_finds_the_trunks_crashes_that_format_1_did_not_count() {
        let mut ledger = Ledger::new(Store::temporary().txn(), RepoId(7));
        let (signature, seen) = (signature(1), sighting(trunk("master"), 3));
        ledger
            .save_sighting(signature.lead, "job 1", &seen)
            .await
            .unwrap();
        ledger.save_signature(&signature).await.unwrap();
        assert_eq!(ledger.totals(Audience::Public).await.unwrap().need_issue, 0);

        ledger.prune(PruneStep::First, now()).await.unwrap();

        assert_eq!(ledger.totals(Audience::Public).await.unwrap().need_issue, 1);
    }

    #[tokio::test]
    async fn a_round_pauses_after_a_page_and_keeps_to_its_repository() {
        let store = Store::temporary();
        let (at, by) = (days_ago(36), "author-a".to_owned());
        let old = HandledComment { at, by };
        let commit = async |ledger: &mut Ledger| ledger.txn.take().commit().await.unwrap();
        for repo in [7, 8] {
            let mut ledger = Ledger::new(store.txn(), RepoId(repo));
            (1..=1001).for_each(|id| ledger.save_handled_comment(CommentId(id), &old));
            commit(&mut ledger).await;
        }

        let mut ledger = Ledger::new(store.txn(), RepoId(7));
        let next = ledger
            .prune(PruneStep::First, now())
            .await
            .unwrap()
            .unwrap();
        assert_eq!(
            json!(next),
            json!({"after": {"table": "obeyed", "key": [7, 1000]}})
        );
        // Only a step that started again from the top would remove this one.
        ledger.save_handled_comment(CommentId(1), &old);
        assert!(ledger.prune(next, now()).await.unwrap().is_none());
        assert!(ledger.is_handled(CommentId(1)).await.unwrap());
        assert!(!ledger.is_handled(CommentId(1001)).await.unwrap());
        commit(&mut ledger).await;

        let other = Ledger::new(store.txn(), RepoId(8));
        assert_eq!(
            other.latest_handled_comments(2000).await.unwrap().len(),
            1001
        );
    }
}
