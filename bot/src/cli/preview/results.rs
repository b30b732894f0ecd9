//! What a preview has found so far, grouped by the server's own matcher.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use alibi_config::RepoConfig;
use alibi_signatures::{Catalog, Finding, Fingerprint, SignatureId};
use jiff::Timestamp;

use super::passes::Passes;
use crate::model::github::{Issue, Job, State, StateReason};
use crate::model::{
    CiJob, Claim, Ending, IssueNumber, JobId, Mask, Origin, Sighting, Tested, WorkflowRun, job_name,
};
use crate::rules;

#[derive(Default)]
pub struct Results {
    catalog: Catalog,
    bugs: BTreeMap<SignatureId, Bug>,
    pub issues: usize,
    /// The issues whose comments were not read.
    pub threads_left: usize,
    /// Those that were read, by how they ended.
    pub failed_jobs: usize,
    pub passed_jobs: usize,
    pub cancelled_jobs: usize,
    pub crashed_jobs: usize,
    pub unread_logs: usize,
    pub unread_artifacts: usize,
    pub has_more_jobs: bool,
    pub passes: Passes,
    /// For each reopened issue, when it was last closed as completed.
    pub reopened_after: BTreeMap<IssueNumber, Timestamp>,
    /// Once all logs are read: the failed jobs of every run that began after this time were.
    pub read_back_to: Option<Timestamp>,
}

/// One signature.
pub struct Bug {
    /// Its fingerprint with the best evidence.
    pub lead: Fingerprint,
    pub near: BTreeSet<SignatureId>,
    /// Whether one of its crashes is of a kind in `hide_kinds`.
    pub is_hidden: bool,
    /// The open issues in which it was pasted.
    pub issues: BTreeMap<IssueNumber, Issue>,
    pub closed_issues: BTreeMap<IssueNumber, Issue>,
    pub first_pasted_at: Option<Timestamp>,
    /// The jobs that it crashed. The last is the newest.
    pub jobs: BTreeMap<JobId, Sighting>,
}

pub struct ListedJob {
    pub job: Job,
    pub ending: Ending,
    pub run: WorkflowRun,
    pub claim: Claim,
}

impl ListedJob {
    fn sighting(&self, crash: &Finding, origin: Origin, specific: bool) -> Sighting {
        let Self { job, run, .. } = self;
        let ran = job.completed_at.zip(job.started_at);
        let seconds = ran.map_or(0, |(end, start)| end.duration_since(start).as_secs());
        Sighting {
            origin,
            commit: job.head_sha.clone(),
            tested: Tested::Commit,
            job: CiJob {
                workflow: Some(run.workflow),
                name: job_name(&job.name),
            },
            url: Some(job.html_url.clone()),
            began: run.began,
            recorded_at: run.began,
            specific,
            historical: true,
            leaked_bytes: None,
            lines: Vec::new(),
            branch: None,
            mask: Mask::of(crash.passed_on_retry, self.ending == Ending::Passed),
            job_seconds: seconds.try_into().unwrap_or_default(),
        }
    }
}

impl Results {
    /// Takes a text of the issue, and the time when it was written.
    pub fn add_paste(&mut self, issue: &Issue, text: &str, at: Timestamp, settings: &RepoConfig) {
        for crash in &rules::pasted_crashes(text, settings) {
            if let (bug, true) = self.file(crash, settings) {
                bug.first_pasted_at = bug.first_pasted_at.into_iter().chain([at]).min();
                let issues = match issue.state {
                    State::Open => &mut bug.issues,
                    State::Closed => &mut bug.closed_issues,
                };
                issues.insert(issue.number, issue.clone());
            }
        }
    }

    pub fn add_job(
        &mut self,
        listed: &ListedJob,
        origin: &Origin,
        crashes: &[Finding],
        settings: &RepoConfig,
    ) {
        *match listed.ending {
            Ending::Failed => &mut self.failed_jobs,
            Ending::Passed => &mut self.passed_jobs,
            Ending::Cancelled => &mut self.cancelled_jobs,
        } += 1;
        if listed.ending == Ending::Passed {
            self.passes.note_read(&listed.job);
        }
        self.crashed_jobs += usize::from(!crashes.is_empty());
        for crash in crashes {
            let (bug, is_specific) = self.file(crash, settings);
            // A crash that failed the job outweighs one that did not.
            if bug
                .jobs
                .get(&listed.job.id)
                .is_none_or(|it| it.mask.is_some())
            {
                let sighting = listed.sighting(crash, origin.clone(), is_specific);
                bug.jobs.insert(listed.job.id, sighting);
            }
        }
    }

    /// The signatures that CI has shown, the most frequent first.
    pub fn seen(&self) -> Vec<(SignatureId, &Bug)> {
        let bugs = self.bugs.iter().map(|(&id, bug)| (id, bug));
        let mut seen: Vec<_> = bugs.filter(|(_, bug)| !bug.jobs.is_empty()).collect();
        seen.sort_by_key(|(_, bug)| Reverse((bug.jobs.len(), bug.commits())));
        seen
    }

    /// Those that hold a crash which CI has shown, and that have changed since then.
    pub fn reopened_issues(&self, since: Timestamp) -> BTreeSet<IssueNumber> {
        let issues = self
            .seen()
            .into_iter()
            .flat_map(|(_, bug)| bug.issues.values());
        let is_reopened =
            |it: &&Issue| it.state_reason == Some(StateReason::Reopened) && it.updated_at >= since;
        issues.filter(is_reopened).map(|it| it.number).collect()
    }

    pub fn only_pasted(&self) -> usize {
        self.bugs.values().filter(|bug| bug.jobs.is_empty()).count()
    }

    /// The issues that hold a lookalike of it.
    pub fn similar_issues<'a>(&'a self, bug: &Bug) -> BTreeMap<&'a IssueNumber, &'a Issue> {
        let lookalikes = bug.near.iter().filter_map(|id| self.bugs.get(id));
        let issues = lookalikes.flat_map(|other| &other.issues);
        issues
            .filter(|(number, _)| !bug.issues.contains_key(number))
            .collect()
    }

    /// Gives the crash its bug, and says whether the crash is specific.
    fn file(&mut self, crash: &Finding, settings: &RepoConfig) -> (&mut Bug, bool) {
        let mut fingerprint = crash.fingerprint(&settings.rules);
        self.catalog.learn_helpers(&mut fingerprint);
        let filed = self.catalog.file(fingerprint.clone());
        let is_specific = rules::is_specific(&fingerprint, filed.matched.ambiguous);
        let bug = self.bugs.entry(filed.signature).or_insert_with(|| Bug {
            lead: fingerprint.clone(),
            near: BTreeSet::new(),
            is_hidden: false,
            issues: BTreeMap::new(),
            closed_issues: BTreeMap::new(),
            first_pasted_at: None,
            jobs: BTreeMap::new(),
        });
        bug.is_hidden |= settings.hide_kinds.contains(&crash.crash.kind);
        if fingerprint.evidence() < bug.lead.evidence() {
            bug.lead = fingerprint;
        }
        bug.near
            .extend(filed.matched.near.iter().map(|near| near.signature));
        (bug, is_specific)
    }
}

impl Bug {
    /// How many it crashed on.
    pub fn commits(&self) -> usize {
        BTreeSet::from_iter(self.jobs.values().map(|it| it.commit.as_str())).len()
    }
}
