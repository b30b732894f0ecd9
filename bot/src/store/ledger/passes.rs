//! The counts of passes, and the runs of families that they come from.

use std::collections::BTreeMap;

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
        let key = day_key(scope, jobs, &run);
        let mut passes: DailyPasses = self.get(key.clone()).await?.unwrap_or_default();
        passes.count(scope, run);
        if rules::may_have_siblings(&jobs.name) {
            passes.jobs = Some(rules::common_name(&jobs.name, passes.jobs.as_deref()));
        }
        self.put(key, &passes);
        Ok(())
    }

    pub async fn take_back_pass(&mut self, scope: &Scope, job: &CiJob, run: &PassingRun) -> Result {
        let key = day_key(scope, job, run);
        if let Some(mut passes) = self.get::<DailyPasses>(key.clone()).await? {
            passes.take_back(run);
            self.put(key, &passes);
        }
        Ok(())
    }

    /// The last `most` days on which the job's family passed, oldest first.
    pub async fn passes(
        &self,
        scope: &Scope,
        job: &CiJob,
        most: usize,
    ) -> Result<Vec<(Day, DailyPasses)>> {
        // Format 1 counted each job under its own name. Those passes stand in for the family's.
        let mut names = vec![job_key(job), family_key(job)];
        names.dedup();
        let mut days = BTreeMap::<_, DailyPasses>::new();
        for name in names {
            let rows = self.scan::<DailyPasses>((scope_key(scope), name), Scan::last(most));
            for ((.., day), passes) in rows.await? {
                let sum = days.entry(Day(day)).or_default();
                sum.passed += passes.passed;
                sum.greens.extend(passes.greens);
                sum.jobs = passes.jobs;
            }
        }
        Ok(days.into_iter().collect())
    }

    /// The crashes of each family beside its passes, in the order in which they first crashed.
    pub async fn job_stats(&self, sightings: &Sightings) -> Result<Vec<JobStats>> {
        let mut all_stats = JobStats::split(sightings);
        for stats in &mut all_stats {
            stats.passes = self.passes(&stats.scope, &stats.job, usize::MAX).await?;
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
        let PassingRun { commit, began } = &family.run;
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

fn day_key(scope: &Scope, job: &CiJob, run: &PassingRun) -> <DailyPasses as Table>::Key {
    (scope_key(scope), family_key(job), Day::of(run.began).0)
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
