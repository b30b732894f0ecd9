//! What a preview has found so far, grouped by the server's own matcher.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use alibi_signatures::{Catalog, Finding, Fingerprint, Rules, SignatureId};

use crate::model::github::{Issue, Job};
use crate::model::{Ending, IssueNumber, JobId, Sha};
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
}

/// One signature.
pub struct Bug {
    /// Its fingerprint with the best evidence.
    pub lead: Fingerprint,
    pub near: BTreeSet<SignatureId>,
    /// The open issues in which it was pasted, with their titles.
    pub issues: BTreeMap<IssueNumber, String>,
    /// The jobs that it crashed, with their addresses. The last is the newest.
    pub jobs: BTreeMap<JobId, String>,
    /// Those of them that passed all the same.
    pub passed: BTreeSet<JobId>,
    pub commits: BTreeSet<Sha>,
    pub trunks: BTreeSet<String>,
}

pub struct ListedJob {
    pub job: Job,
    pub ending: Ending,
    /// The trunk that it tested, if any.
    pub trunk: Option<String>,
}

impl Results {
    pub fn add_paste(&mut self, issue: &Issue, crashes: &[Finding], rules: &Rules) {
        for crash in crashes {
            if let (bug, true) = self.file(crash, rules) {
                bug.issues.insert(issue.number, issue.title.clone());
            }
        }
    }

    pub fn add_job(&mut self, listed: &ListedJob, crashes: &[Finding], rules: &Rules) {
        let ListedJob { job, ending, trunk } = listed;
        *match ending {
            Ending::Failed => &mut self.failed_jobs,
            Ending::Passed => &mut self.passed_jobs,
            Ending::Cancelled => &mut self.cancelled_jobs,
        } += 1;
        self.crashed_jobs += usize::from(!crashes.is_empty());
        for crash in crashes {
            let (bug, _) = self.file(crash, rules);
            bug.jobs.insert(job.id, job.html_url.clone());
            bug.passed
                .extend((*ending == Ending::Passed).then_some(job.id));
            bug.commits.insert(job.head_sha.clone());
            bug.trunks.extend(trunk.clone());
        }
    }

    /// The signatures that CI has shown, the most frequent first.
    pub fn seen(&self) -> Vec<(SignatureId, &Bug)> {
        let bugs = self.bugs.iter().map(|(&id, bug)| (id, bug));
        let mut seen: Vec<_> = bugs.filter(|(_, bug)| !bug.jobs.is_empty()).collect();
        seen.sort_by_key(|(_, bug)| Reverse((bug.jobs.len(), bug.commits.len())));
        seen
    }

    pub fn only_pasted(&self) -> usize {
        self.bugs.values().filter(|bug| bug.jobs.is_empty()).count()
    }

    /// The issues that hold a lookalike of it.
    pub fn similar_issues<'a>(&'a self, bug: &Bug) -> BTreeMap<&'a IssueNumber, &'a String> {
        let lookalikes = bug.near.iter().filter_map(|id| self.bugs.get(id));
        let issues = lookalikes.flat_map(|other| &other.issues);
        issues
            .filter(|(number, _)| !bug.issues.contains_key(number))
            .collect()
    }

    /// Gives the crash its bug, and says whether the crash is specific.
    fn file(&mut self, crash: &Finding, rules: &Rules) -> (&mut Bug, bool) {
        let mut fingerprint = crash.fingerprint(rules);
        self.catalog.learn_helpers(&mut fingerprint);
        let filed = self.catalog.file(fingerprint.clone());
        let is_specific = rules::is_specific(&fingerprint, filed.matched.ambiguous);
        let bug = self.bugs.entry(filed.signature).or_insert_with(|| Bug {
            lead: fingerprint.clone(),
            near: BTreeSet::new(),
            issues: BTreeMap::new(),
            jobs: BTreeMap::new(),
            passed: BTreeSet::new(),
            commits: BTreeSet::new(),
            trunks: BTreeSet::new(),
        });
        if fingerprint.evidence() < bug.lead.evidence() {
            bug.lead = fingerprint;
        }
        bug.near
            .extend(filed.matched.near.iter().map(|near| near.signature));
        (bug, is_specific)
    }
}
