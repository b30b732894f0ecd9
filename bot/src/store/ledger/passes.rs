//! The counts of passes, and the runs of families that they come from.

use std::collections::BTreeMap;
use std::mem::take;

use jiff::Timestamp;

use super::job_runs::job_key;
use super::table::Table;
use super::{Ledger, Result};
use crate::model::{
    CiJob, DailyPasses, Day, FamilyRun, PassingRun, Scope, Sha, Sightings, WorkflowRun,
};
use crate::rules::{self, JobStats};
use crate::store::kv::Scan;

impl Table for DailyPasses {
    const NAME: &'static str = "totals";
    /// The scope, the family and the day.
    type Key = (String, String, i64);
}

impl Table for FamilyRun {
    const NAME: &'static str = "family_runs";
    /// The commit, the run's start and the family.
    type Key = (Sha, Option<Timestamp>, String);
}

impl Ledger {
    /// Counts a pass of the family of `jobs`, which has their common name.
    pub async fn count_pass(&mut self, scope: &Scope, jobs: &CiJob, run: PassingRun) -> Result {
        (self.change_day(scope, jobs, run.began, |day| day.count(scope, run))).await
    }

    pub async fn take_back_pass(
        &mut self,
        scope: &Scope,
        jobs: &CiJob,
        run: &PassingRun,
    ) -> Result {
        (self.change_day(scope, jobs, run.began, |day| day.take_back(run))).await
    }

    pub async fn note_partial_pass(
        &mut self,
        scope: &Scope,
        jobs: &CiJob,
        run: PassingRun,
    ) -> Result {
        (self.change_day(scope, jobs, run.began, |day| day.note_partial(scope, run))).await
    }

    async fn change_day(
        &mut self,
        scope: &Scope,
        jobs: &CiJob,
        began: Timestamp,
        change: impl FnOnce(&mut DailyPasses),
    ) -> Result {
        let key = (scope_key(scope), family_key(jobs), Day::of(began).0);
        let mut passes: DailyPasses = self.get(key.clone()).await?.unwrap_or_default();
        change(&mut passes);
        if rules::may_have_siblings(&jobs.name) {
            passes.jobs = Some(rules::common_name(&jobs.name, passes.jobs.as_deref()));
        }
        self.put(key, &passes);
        Ok(())
    }

    /// Gives a family the last `most` days on which it passed.
    pub async fn add_passes(&self, stats: &mut JobStats, most: usize) -> Result {
        let (scope, job) = (&stats.scope, &stats.job);
        // Format 1 counted each job under its own name. Those passes stand in for the family's.
        let mut names = vec![job_key(job), family_key(job)];
        names.dedup();
        let mut days = BTreeMap::<_, DailyPasses>::new();
        for name in names {
            let rows = self.scan::<DailyPasses>((scope_key(scope), name), Scan::last(most));
            for ((.., day), mut passes) in rows.await? {
                let sum = days.entry(Day(day)).or_default();
                (sum.partial, sum.jobs) = (take(&mut passes.partial), passes.jobs.take());
                sum.add(passes);
            }
        }
        let retries_mask = self.last_retried_crash(job).await?.is_some();
        stats.set_passes(days.into_iter().collect(), retries_mask);
        Ok(())
    }

    /// The crashes of each family beside its passes, in the order in which they first crashed.
    pub async fn job_stats(&self, sightings: &Sightings) -> Result<Vec<JobStats>> {
        let mut all_stats = JobStats::split(sightings);
        for stats in &mut all_stats {
            self.add_passes(stats, usize::MAX).await?;
        }
        Ok(all_stats)
    }

    pub async fn family_run(
        &self,
        job: &CiJob,
        commit: &Sha,
        began: Timestamp,
    ) -> Result<Option<FamilyRun>> {
        self.get(run_key(job, commit, began)).await
    }

    pub async fn family_runs_in(&self, commit: &Sha, run: &WorkflowRun) -> Result<Vec<FamilyRun>> {
        let mut families: Vec<FamilyRun> = self.all((commit.clone(), Some(run.began))).await?;
        families.retain(|it| it.job.workflow == Some(run.workflow));
        Ok(families)
    }

    pub fn save_family_run(&mut self, family: &FamilyRun) {
        let PassingRun { commit, began, .. } = &family.run;
        self.put(run_key(&family.job, commit, *began), family);
    }
}

fn run_key(job: &CiJob, commit: &Sha, began: Timestamp) -> <FamilyRun as Table>::Key {
    (
        commit.clone(),
        rules::shared_start(job, began),
        family_key(job),
    )
}

pub(super) fn family_key(job: &CiJob) -> String {
    job_key(&rules::family_of(job))
}

fn scope_key(scope: &Scope) -> String {
    match scope {
        Scope::Trunk(branch) => branch.clone(),
        Scope::Pulls => String::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::RepoId;
    use crate::rules::examples::{days_ago, now, sha};
    use crate::store::kv::Store;

    #[tokio::test]
    async fn passes_that_format_1_counted_for_one_job_stand_in_for_its_family() {
        let mut ledger = Ledger::new(Store::temporary().txn(), RepoId(1));
        let (scope, name) = (Scope::Trunk("master".to_owned()), "ubuntu-22.04".to_owned());
        let job = CiJob {
            workflow: None,
            name,
        };
        let released = serde_json::json!({"passed": 7, "greens": []});
        let key = (scope_key(&scope), job_key(&job), Day::of(days_ago(1)).0);
        ledger.put::<DailyPasses>(key, &serde_json::from_value(released).unwrap());
        let run = PassingRun::new(sha(1), days_ago(1));
        ledger.count_pass(&scope, &job, run).await.unwrap();

        let mut stats = JobStats::new(scope, job);
        ledger.add_passes(&mut stats, usize::MAX).await.unwrap();

        assert_eq!(stats.tally(now()).runs, 8);
    }
}
