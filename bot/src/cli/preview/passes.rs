//! The passing runs that a preview has come across, which give its rates.

use std::collections::{BTreeMap, HashSet};

use jiff::Timestamp;

use crate::model::github::{Conclusion, Job, Run, RunEvent};
use crate::model::{
    Claim, DailyPasses, Day, Ending, PassingRun, RunId, Scope, WorkflowId, job_name,
};
use crate::rules::{JobStats, family_name};

#[derive(Default)]
pub struct Passes {
    runs: Vec<ListedRun>,
    /// The passing jobs whose logs were read, by run and name.
    read: HashSet<(RunId, String)>,
}

struct ListedRun {
    id: RunId,
    workflow: WorkflowId,
    scope: Scope,
    run: PassingRun,
    /// Whether each job passed in some attempt. None for a green run whose jobs were not listed.
    jobs: Option<BTreeMap<String, bool>>,
}

impl Passes {
    pub fn note(&mut self, run: &Run, claim: &Claim, jobs: Option<&[(Job, Ending)]>) {
        let scope = match claim {
            _ if jobs.is_none() && run.conclusion != Some(Conclusion::Success) => return,
            Claim::Trunk(branch) => Scope::Trunk(branch.clone()),
            Claim::MergeQueue(_) => Scope::Pulls,
            Claim::Head if run.event == RunEvent::PullRequest => Scope::Pulls,
            Claim::Head | Claim::Unstated | Claim::Nobody => return,
        };
        let by_name = |jobs: &[(Job, Ending)]| {
            let mut passed = BTreeMap::<_, bool>::new();
            for (job, ending) in jobs {
                *passed.entry(job_name(&job.name)).or_default() |= *ending == Ending::Passed;
            }
            passed
        };
        self.runs.push(ListedRun {
            id: run.id,
            workflow: run.workflow_id,
            scope,
            run: PassingRun::new(run.head_sha.clone(), run.created_at),
            jobs: jobs.map(by_name),
        });
    }

    pub fn note_read(&mut self, job: &Job) {
        self.read.insert((job.run_id, job_name(&job.name)));
    }

    /// Gives a family its passes after that time. A green run counts for every job of its workflow.
    pub fn add_to(&self, stats: &mut JobStats, after: Timestamp) {
        let (family, mut days) = (
            family_name(&stats.job.name),
            BTreeMap::<_, DailyPasses>::new(),
        );
        let is_comparable = |it: &&ListedRun| {
            Some(it.workflow) == stats.job.workflow
                && it.scope == stats.scope
                && it.run.began > after
        };
        for listed in self.runs.iter().filter(is_comparable) {
            let jobs = listed.jobs.iter().flatten();
            let jobs = Vec::from_iter(jobs.filter(|(name, _)| family_name(name) == family));
            let has_run = listed.jobs.is_none() || !jobs.is_empty();
            if has_run && jobs.iter().all(|(_, has_passed)| **has_passed) {
                let is_read =
                    |(name, _): &(&String, _)| self.read.contains(&(listed.id, (*name).clone()));
                let run = PassingRun {
                    was_read: !jobs.is_empty() && jobs.iter().all(is_read),
                    ..listed.run.clone()
                };
                days.entry(Day::of(run.began))
                    .or_default()
                    .count(&listed.scope, run);
            }
        }
        stats.set_passes(days.into_iter().collect(), false);
    }
}
