//! Finds the jobs whose logs a preview reads: those that the server would, as far as a list tells.

use std::collections::HashSet;

use alibi_config::RepoConfig;
use jiff::Timestamp;

use super::passes::Passes;
use super::results::ListedJob;
use super::survey::{Result, progress, unless_gone};
use crate::clients::github::RepoClient;
use crate::model::github::{Conclusion, Job, Repository, Run};
use crate::model::{Claim, Day, Ending, WorkflowRun};
use crate::rules::{self, Worth};

/// GitHub lists no more.
const MOST_RUNS: usize = 1000;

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
    pub passes: Passes,
    /// The start of the last run that GitHub listed, if it may have left out older ones.
    pub cut_at: Option<Timestamp>,
}

impl Listing<'_> {
    /// Those of the newest runs, until there are `enough` that failed.
    pub async fn jobs(&self, since: Timestamp, enough: usize) -> Result<Listed> {
        let bar = progress("Finding failed jobs", enough);
        let (mut listed, mut sampled, mut runs) = (Listed::default(), HashSet::new(), 0);
        let mut page = self.client.runs(None, since).await?;
        loop {
            for shown in &page.items {
                runs += 1;
                listed.cut_at = (runs >= MOST_RUNS).then_some(shown.created_at);
                let run = WorkflowRun::from(shown);
                let claim = self.claim_of(&run);
                let is_sample = match &claim {
                    Claim::Trunk(trunk) => {
                        shown.conclusion == Some(Conclusion::Success)
                            && listed.passed.len() < enough
                            && sampled.insert((trunk.clone(), run.workflow, Day::of(run.began).0))
                    }
                    _ => false,
                };
                if !is_sample && !may_have_failed_jobs(shown) {
                    listed.passes.note(shown, &claim, None);
                    continue;
                }
                let jobs = self.jobs_of(shown).await?;
                listed.passes.note(shown, &claim, Some(&jobs));
                for (job, ending) in jobs {
                    let (run, claim) = (run.clone(), claim.clone());
                    let job = ListedJob {
                        job,
                        ending,
                        run,
                        claim,
                    };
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

    fn claim_of(&self, run: &WorkflowRun) -> Claim {
        let is_trunk =
            |it: &str| it == self.repo.default_branch || self.settings.trunks.matches(it);
        rules::claim_of_run(run, self.repo.id, is_trunk)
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
