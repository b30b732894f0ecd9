//! Actions runs with their attempts and jobs, other Apps' check runs, and commit statuses.

use std::sync::Arc;

use bytes::Bytes;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{Artifact, Number, Repo, RunId, Sha, Site};

/// What sets off a run.
#[derive(Clone, Debug, PartialEq)]
pub enum Trigger {
    /// A push to a branch of the repository itself.
    Push(String),
    /// Another event, such as `schedule`, that names a branch of the repository itself.
    Event {
        event: &'static str,
        branch: String,
    },
    /// A schedule or a dispatch on the default branch whose jobs check out what `tests` names.
    /// GitHub reports the default branch and its commit all the same.
    Detour {
        event: &'static str,
        tests: Box<Trigger>,
    },
    /// A tag, on a commit of no branch. GitHub passes its name off as a branch's.
    Tag(String),
    Pull(Number),
    MergeQueue(Number),
    /// An entry of the merge queue that has another pull request `ahead` of it.
    QueuedBehind {
        pull: Number,
        ahead: Number,
    },
}

impl From<&str> for Trigger {
    fn from(branch: &str) -> Self {
        Self::Push(branch.into())
    }
}

impl From<Number> for Trigger {
    fn from(pull: Number) -> Self {
        Self::Pull(pull)
    }
}

#[derive(Clone, Debug)]
pub struct Run {
    pub id: RunId,
    pub suite_id: u64,
    pub trigger: Trigger,
    pub head: Sha,
    pub branch: String,
    pub fork: Option<String>,
    pub checkout: Checkout,
    /// What the run before it left in the runner's workspace.
    pub left_over: Option<Checkout>,
    pub attempts: Vec<Attempt>,
    pub artifacts: Vec<Artifact>,
}

/// The code that a run's jobs test.
#[derive(Clone, Debug)]
pub struct Checkout {
    pub commit: Sha,
    /// For a pull request, the base's tip that `commit` is merged with.
    pub merged_with: Option<Sha>,
}

impl Run {
    pub fn event(&self) -> &'static str {
        match self.trigger {
            Trigger::Push(_) | Trigger::Tag(_) => "push",
            Trigger::Event { event, .. } | Trigger::Detour { event, .. } => event,
            Trigger::Pull(_) => "pull_request",
            Trigger::MergeQueue(_) | Trigger::QueuedBehind { .. } => "merge_group",
        }
    }

    pub fn latest(&self) -> &Attempt {
        self.attempts.last().expect("a run has an attempt")
    }

    pub fn created_at(&self) -> Timestamp {
        self.attempts[0].started_at
    }
}

#[derive(Clone, Debug)]
pub struct Attempt {
    pub number: usize,
    pub started_at: Timestamp,
    pub jobs: Vec<Job>,
}

impl Attempt {
    /// `None` while a job is running.
    pub fn conclusion(&self) -> Option<&'static str> {
        let ends: Option<Vec<_>> = self.jobs.iter().map(Job::conclusion).collect();
        let ends = ends?;
        Some(
            if ends.contains(&"failure") || ends.contains(&"timed_out") {
                "failure"
            } else if ends.contains(&"cancelled") {
                "cancelled"
            } else {
                "success"
            },
        )
    }

    pub fn running_jobs(&self) -> Vec<String> {
        let running = self.jobs.iter().filter(|job| job.outcome.is_none());
        running.map(|job| job.name.clone()).collect()
    }
}

#[derive(Clone, Debug)]
pub struct Job {
    pub id: u64,
    /// Usually the job's own id on GitHub, but nothing promises that.
    pub check_id: u64,
    pub name: String,
    pub started_at: Timestamp,
    pub completed_at: Option<Timestamp>,
    pub outcome: Option<Outcome>,
    /// What its steps printed as they uploaded artifacts.
    pub upload_lines: String,
}

impl Job {
    fn start(site: &Site, name: &str) -> Self {
        Self {
            id: site.next_id(),
            check_id: site.next_id(),
            name: name.into(),
            started_at: site.now(),
            completed_at: None,
            outcome: None,
            upload_lines: String::new(),
        }
    }

    pub fn conclusion(&self) -> Option<&'static str> {
        self.outcome.as_ref().map(|outcome| match outcome {
            Outcome::Passed | Outcome::PassedWith(_) => "success",
            Outcome::Failed(_) => "failure",
            Outcome::TimedOut(_) => "timed_out",
            Outcome::Cancelled | Outcome::Stopped(..) => "cancelled",
        })
    }

    pub fn has_failed(&self) -> bool {
        (self.outcome.as_ref())
            .is_some_and(|it| !matches!(it, Outcome::Passed | Outcome::PassedWith(_)))
    }
}

/// How a job ends. A text converts to a failure that printed it.
#[derive(Clone, Debug)]
pub enum Outcome {
    Passed,
    /// It printed this.
    PassedWith(Arc<[u8]>),
    Failed(Log),
    TimedOut(Log),
    /// With no log.
    Cancelled,
    /// Cancelled after printing this.
    Stopped(Arc<[u8]>, Stop),
}

/// Why a job was cancelled. Only its check's annotation tells.
#[derive(Clone, Copy, Debug)]
pub enum Stop {
    Timeout,
    Matrix,
    Superseded,
}

impl Outcome {
    pub fn passing(output: impl ToString) -> Self {
        Self::PassedWith(output.to_string().as_bytes().into())
    }

    pub fn cancelled(output: impl ToString, stop: Stop) -> Self {
        Self::Stopped(output.to_string().as_bytes().into(), stop)
    }
}

impl<T: AsRef<str> + ?Sized> From<&T> for Outcome {
    fn from(output: &T) -> Self {
        Self::Failed(Log::Printed(output.as_ref().as_bytes().into()))
    }
}

#[derive(Clone, Debug)]
pub enum Log {
    /// What the test step printed. The runner's dressing is added on download.
    Printed(Arc<[u8]>),
    /// The whole log, which costs the stand-in nothing to serve.
    Verbatim(Bytes),
    Expired,
    /// Never uploaded, as when the runner was lost.
    Missing,
}

/// A failed check run of an App other than Actions.
#[derive(Clone, Debug)]
pub struct Check {
    pub id: u64,
    pub name: String,
    pub head: Sha,
    pub branch: Option<String>,
    pub details_url: String,
    /// Its title, summary, text and annotations, as its App sent them.
    pub output: Value,
    pub is_by_bot: bool,
    pub at: Timestamp,
}

#[derive(Clone, Debug)]
pub struct Status {
    pub id: u64,
    pub context: String,
    pub sha: Sha,
    pub state: &'static str,
    pub target_url: Option<String>,
    pub at: Timestamp,
}

impl Repo {
    pub fn start_run(&mut self, trigger: Trigger, jobs: &[&str]) -> RunId {
        let (head, branch) = self.check_out(&trigger);
        let (commit, tested) = match &trigger {
            Trigger::Detour { tests, .. } => (self.check_out(tests).0, &**tests),
            trigger => (head.clone(), trigger),
        };
        let pull = |trigger: &Trigger| match trigger {
            Trigger::Pull(number) => Some(self.pull(*number)),
            _ => None,
        };
        let run = Run {
            id: RunId(self.site.next_id()),
            suite_id: self.site.next_id(),
            head,
            branch,
            fork: pull(&trigger).and_then(|pull| pull.fork.clone()),
            checkout: Checkout {
                commit,
                merged_with: pull(tested).map(|pull| self.tip(&pull.base)),
            },
            left_over: self.runs.values().next_back().map(|it| it.checkout.clone()),
            trigger,
            attempts: Vec::new(),
            artifacts: Vec::new(),
        };
        let id = run.id;
        self.runs.insert(id, run);
        let jobs = jobs.iter().map(|name| Job::start(&self.site, name));
        self.start_attempt(id, jobs.collect());
        id
    }

    /// Ends a running job, and with the last one the run.
    pub fn finish_job(&mut self, id: RunId, name: &str, outcome: Outcome) {
        let now = self.site.now();
        let attempt = self.run_mut(id).attempts.last_mut().expect("no attempt");
        let job = (attempt.jobs.iter_mut())
            .find(|job| job.name == name && job.outcome.is_none())
            .expect("no such job is running");
        job.outcome = Some(outcome);
        job.completed_at = Some(now);

        let (job, run) = (job.clone(), &self.runs[&id]);
        let change = json!({"action": "completed", "check_run": self.job_check_json(run, &job)});
        self.announce("check_run", &self.owner, change);
        if run.latest().conclusion().is_some() {
            self.announce_run(run, "completed");
        }
    }

    /// Starts another attempt. Jobs that aren't chosen reappear in it, under new ids.
    pub fn rerun(&mut self, id: RunId, chosen: impl Fn(&Job) -> bool) {
        let jobs = self.runs[&id].latest().jobs.iter().map(|job| {
            let fresh = Job::start(&self.site, &job.name);
            if chosen(job) {
                return fresh;
            }
            Job {
                id: fresh.id,
                check_id: fresh.check_id,
                ..job.clone()
            }
        });
        self.start_attempt(id, jobs.collect());
    }

    pub fn find_job(&self, is_wanted: impl Fn(&Job) -> bool) -> Option<(&Run, &Attempt, &Job)> {
        self.runs.values().find_map(|run| {
            run.attempts.iter().find_map(|attempt| {
                let job = attempt.jobs.iter().find(|job| is_wanted(job))?;
                Some((run, attempt, job))
            })
        })
    }

    /// Another App reports a failure, with `text` as the check run's own output.
    pub fn fail_check(&mut self, on: &Trigger, name: &str, details_url: &str, text: &str) {
        let (head, branch) = self.check_out(on);
        let from_fork = matches!(on, Trigger::Pull(number) if self.pull(*number).fork.is_some());
        let check = Check {
            id: self.site.next_id(),
            name: name.into(),
            head,
            branch: (!from_fork).then_some(branch),
            details_url: details_url.into(),
            output: json!({"title": "Failed", "summary": "The build failed.", "text": text}),
            is_by_bot: false,
            at: self.site.now(),
        };
        self.add_check(check);
    }

    pub fn add_check(&mut self, check: Check) {
        let change = json!({"action": "completed", "check_run": self.check_json(&check)});
        self.announce("check_run", &self.owner, change);
        self.checks.push(check);
    }

    pub fn set_status(
        &mut self,
        on: &Trigger,
        context: &str,
        state: &'static str,
        target_url: Option<&str>,
    ) {
        let status = Status {
            id: self.site.next_id(),
            context: context.into(),
            sha: self.check_out(on).0,
            state,
            target_url: target_url.map(String::from),
            at: self.site.now(),
        };
        self.announce("status", &self.owner, self.status_event_json(&status));
        self.statuses.push(status);
    }

    /// The commit and the branch that GitHub reports for a trigger.
    fn check_out(&mut self, trigger: &Trigger) -> (Sha, String) {
        match trigger {
            Trigger::Push(branch) | Trigger::Event { branch, .. } => {
                (self.tip(branch), branch.clone())
            }
            Trigger::Detour { .. } => (self.tip(super::TRUNK), super::TRUNK.into()),
            Trigger::Tag(name) => {
                let change = super::Change::new(&self.owner, format!("Tag {name}"));
                let parent = self.tip(super::TRUNK);
                (self.git.commit(&self.site, &[parent], change), name.clone())
            }
            Trigger::Pull(number) => {
                let pull = self.pull(*number);
                (pull.head.clone(), pull.branch.clone())
            }
            &Trigger::MergeQueue(pull) => self.enqueue(pull, self.tip(&self.pull(pull).base)),
            &Trigger::QueuedBehind { pull, ahead } => {
                let (parent, _) = self.check_out(&Trigger::MergeQueue(ahead));
                self.enqueue(pull, parent)
            }
        }
    }

    fn enqueue(&mut self, number: Number, parent: Sha) -> (Sha, String) {
        let (base, change) = (&self.pull(number).base, self.squashed(number));
        let branch = format!("gh-readonly-queue/{base}/pr-{}-{parent}", number.0);
        let head = self.git.commit(&self.site, &[parent], change);
        self.git.branches.insert(branch.clone(), head.clone());
        (head, branch)
    }

    fn start_attempt(&mut self, id: RunId, jobs: Vec<Job>) {
        let started_at = self.site.now();
        let attempts = &mut self.run_mut(id).attempts;
        attempts.push(Attempt {
            number: attempts.len() + 1,
            started_at,
            jobs,
        });
        let run = &self.runs[&id];
        let is_first = run.attempts.len() == 1;
        self.announce_run(run, if is_first { "requested" } else { "in_progress" });
    }

    fn announce_run(&self, run: &Run, action: &str) {
        let change = json!({"action": action, "workflow_run": self.run_json(run, run.latest())});
        self.announce("workflow_run", &self.owner, change);
    }

    pub(super) fn run_mut(&mut self, id: RunId) -> &mut Run {
        self.runs.get_mut(&id).expect("no such run")
    }
}
