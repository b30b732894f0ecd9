//! Finds the jobs whose logs a preview reads: those that the server would, as far as a list tells.

use std::collections::HashSet;

use alibi_config::RepoConfig;
use jiff::Timestamp;

use super::results::ListedJob;
use super::survey::{Result, progress, unless_gone};
use crate::clients::github::RepoClient;
use crate::model::github::{Conclusion, Job, Repository, Run};
use crate::model::{Claim, Day, Ending, WorkflowRun};
use crate::rules::{self, Worth};

pub struct Listing<'a> {
    pub client: &'a RepoClient,
    pub repo: &'a Repository,
    pub settings: &'a RepoConfig,
}

#[derive(Default)]
pub struct Listed {
    /// The cancelled ones too.
    pub failed: Vec<ListedJob>,
    /// Those of each trunk's last green run of a day, for each workflow.
    pub passed: Vec<ListedJob>,
}

impl Listing<'_> {
    /// Those of the newest runs, until there are `enough` that failed.
    pub async fn jobs(&self, since: Timestamp, enough: usize) -> Result<Listed> {
        let bar = progress("Finding failed jobs", enough);
        let (mut listed, mut sampled) = (Listed::default(), HashSet::new());
        let mut page = self.client.runs(None, since).await?;
        loop {
            for run in &page.items {
                let trunk = self.trunk_of(run);
                let is_sample = trunk.is_some()
                    && run.conclusion == Some(Conclusion::Success)
                    && listed.passed.len() < enough
                    && sampled.insert((trunk.clone(), run.workflow_id, Day::of(run.created_at).0));
                if !is_sample && !may_have_failed_jobs(run) {
                    continue;
                }
                for (job, ending) in self.jobs_of(run).await? {
                    let trunk = trunk.clone();
                    let job = ListedJob { job, ending, trunk };
                    match ending {
                        Ending::Passed => listed.passed.extend(is_sample.then_some(job)),
                        Ending::Failed | Ending::Cancelled => listed.failed.push(job),
                    }
                }
                bar.set_position(listed.failed.len() as u64);
                if listed.failed.len() >= enough {
                    return Ok(listed);
                }
            }
            match &page.next {
                Some(link) => page = self.client.next_page(link).await?,
                None => return Ok(listed),
            }
        }
    }

    async fn jobs_of(&self, run: &Run) -> Result<Vec<(Job, Ending)>> {
        let mut jobs = unless_gone(self.client.all_jobs(run.id).await)?.unwrap_or_default();
        let was_superseded = rules::was_superseded(&jobs);
        // A job that was not re-run is listed again with each later attempt.
        let mut seen = HashSet::new();
        jobs.retain(|job| {
            !self.settings.ignore_jobs.matches(&job.name)
                && seen.insert((job.name.clone(), job.started_at))
        });
        let with_ending = |job: Job| {
            let ending = match job.conclusion? {
                Conclusion::Success => Ending::Passed,
                Conclusion::Cancelled => {
                    let ran_for = job.completed_at?.duration_since(job.started_at?);
                    let worth = rules::worth_of_cancelled(ran_for, was_superseded);
                    (worth == Worth::Reading).then_some(Ending::Cancelled)?
                }
                other => other.is_failure().then_some(Ending::Failed)?,
            };
            Some((job, ending))
        };
        Ok(jobs.into_iter().filter_map(with_ending).collect())
    }

    fn trunk_of(&self, run: &Run) -> Option<String> {
        let is_trunk =
            |it: &str| it == self.repo.default_branch || self.settings.trunks.matches(it);
        match rules::claim_of_run(&WorkflowRun::from(run), self.repo.id, is_trunk) {
            Claim::Trunk(branch) => Some(branch),
            Claim::MergeQueue(_) | Claim::Head | Claim::Unstated | Claim::Nobody => None,
        }
    }
}

/// A run that passed on a second attempt is where flaky crashes hide.
fn may_have_failed_jobs(run: &Run) -> bool {
    run.run_attempt > 1
        || !matches!(
            run.conclusion,
            Some(Conclusion::Success | Conclusion::Skipped)
        )
}
