//! What a task works with: one repository's ledger, its settings, and GitHub as seen from it.
//!
//! A task gets nothing else. So it cannot touch another repository's records or write there, and it
//! cannot write to GitHub except through [`RepoContext::writer`] and [`RepoContext::live_writer`].

mod imagined;
mod writer;

use std::sync::{Arc, OnceLock};

use alibi_config::RepoConfig;
use jiff::Timestamp;

use self::writer::Writer;
use super::app::App;
use crate::clients::github::{GitHubError, RepoClient, RepoWriter};
use crate::messages::{Site, WriteAction};
use crate::metrics::Metrics;
use crate::model::{
    CheckId, DryRun, DryRunWrite, EndedJobRun, Job, Repo, RepoTarget, Task, github,
};
use crate::rules;
use crate::store::ledger::Ledger;
use crate::store::queue::{Attempt, JobError, ReplayState};

/// How often a 404 is put down to a server of GitHub's that lags.
const TRIES_FOR_THE_MISSING: u32 = 3;
/// How often a job is put off for a fact that it can do without.
const TRIES_FOR_THE_OPTIONAL: u32 = 4;

pub type JobResult<T = ()> = Result<T, JobError>;

pub struct RepoContext<'a> {
    pub ledger: Ledger,
    /// The client for reading from GitHub. What Alibi may have written is read with [`Self::issue`]
    /// and its like.
    pub github: RepoClient,
    pub repo: Repo,
    pub settings: Arc<RepoConfig>,
    pub now: Timestamp,
    /// The repository that the task belongs to, whatever it does to `repo`.
    target: RepoTarget,
    /// None under `dry_run`.
    writer: Option<RepoWriter>,
    app: &'a App,
    attempt: &'a mut Attempt<Job>,
    /// The outage that made the task do without some fact.
    lacked: OnceLock<GitHubError>,
}

impl<'a> RepoContext<'a> {
    pub fn new(app: &'a App, attempt: &'a mut Attempt<Job>, repo: Repo) -> Self {
        let (github, settings) = (app.client_for(&repo), app.settings_of(&repo));
        Self {
            ledger: Ledger::new(attempt.txn.take(), repo.id),
            target: repo.target(),
            writer: app.github.writer(&github, &settings),
            github,
            settings,
            now: app.clock.now(),
            repo,
            app,
            attempt,
            lacked: OnceLock::new(),
        }
    }

    /// The means to write issues and comments. Under `dry_run` they go only to the ledger.
    ///
    /// It commits what is pending first, so the ledger must be consistent at that point.
    pub async fn writer(&mut self) -> JobResult<Writer<'_, 'a>> {
        self.wait_if_on_hold().await?;
        let live = self.unless_dry_run().await?;
        Ok(Writer { ctx: self, live })
    }

    /// The means for any other write. Under `dry_run` there is none, and the write is only recorded.
    pub async fn live_writer(
        &mut self,
        action: WriteAction,
        text: &str,
    ) -> JobResult<Option<RepoWriter>> {
        if !matches!(action, WriteAction::ReportSettings) {
            self.wait_if_on_hold().await?;
        }
        if self.is_dry_run() {
            let (text, at) = (text.to_owned(), self.now);
            (self.ledger).save_dry_run_write(action.to_string(), &DryRunWrite { text, at });
        }
        self.unless_dry_run().await
    }

    async fn wait_if_on_hold(&mut self) -> JobResult {
        if self.repo.is_on_hold() {
            // The task has only just read the broken file. Its next try is put aside.
            self.checkpoint().await?;
            return Err(JobError::Wait(self.now));
        }
        Ok(())
    }

    async fn unless_dry_run(&mut self) -> JobResult<Option<RepoWriter>> {
        if self.is_dry_run() {
            return Ok(None);
        }
        self.checkpoint().await?;
        Ok(self.writer.clone())
    }

    /// A dry run outlasts its setting until the ledger has forgotten what it imagined.
    pub fn is_dry_run(&self) -> bool {
        self.settings.dry_run || self.repo.dry_run.is_some()
    }

    /// The record of the dry run, which starts now if there is none.
    pub fn dry_run(&mut self) -> &mut DryRun {
        self.repo.dry_run.get_or_insert(DryRun::starting(self.now))
    }

    pub fn enqueue(&mut self, task: Task) {
        self.attempt.enqueue(self.job_for(task));
    }

    /// Says that the task has only been put aside, so that a replay of it is not called a success.
    pub fn end_as_held(&mut self) {
        self.attempt.ending = ReplayState::OnHold;
    }

    /// Queues tasks that were put aside.
    pub async fn resume(&mut self, tasks: Vec<Task>) -> JobResult {
        let jobs = tasks.into_iter().map(|task| self.job_for(task)).collect();
        Ok(self.attempt.resume(jobs).await?)
    }

    fn job_for(&self, mut task: Task) -> Job {
        if let Task::Reply(reply) = &mut task {
            reply.is_imagined |= self.is_dry_run();
        }
        let target = self.target;
        Job::Repo { target, task }
    }

    pub fn enqueue_scan(&mut self, ended: EndedJobRun) {
        let (target, ended) = (self.target, Box::new(ended));
        self.attempt.enqueue(Job::Scan { target, ended });
    }

    pub fn enqueue_timeout_question(&mut self, ended: EndedJobRun, check: CheckId) {
        let (target, ended) = (self.target, Box::new(ended));
        self.attempt.enqueue(Job::AskTimeout {
            target,
            ended,
            check,
        });
    }

    /// Queues afresh each of the repository's exhausted jobs that `change` says it has changed.
    pub async fn revive_changed(&mut self, change: impl Fn(&mut Job) -> bool) -> JobResult {
        for mut job in self.attempt.exhausted(self.target.installation.0).await? {
            if job.target() == Some(self.target) && change(&mut job) {
                self.attempt.enqueue(job);
            }
        }
        Ok(())
    }

    /// Puts the ledger's changes and the queued jobs on disk. The task goes on.
    pub async fn checkpoint(&mut self) -> JobResult {
        self.ledger.move_writes_to(&mut self.attempt.txn);
        Ok(self.attempt.checkpoint().await?)
    }

    /// Leaves the ledger's changes to the job's last commit. If the task did without some fact, its
    /// work stands, and it runs again when GitHub may have that fact.
    pub async fn finish(mut self) -> JobResult {
        if let Some(outage) = self.lacked.take() {
            self.checkpoint().await?;
            return Err(JobError::GiveUp(outage.into()));
        }
        self.ledger.move_writes_to(&mut self.attempt.txn);
        Ok(())
    }

    pub fn save_repo(&mut self) {
        self.ledger.save_repo(&self.repo);
    }

    /// Takes up a change to the repository's name or settings.
    pub fn reload(&mut self) {
        self.github = self.github.renamed(&self.repo.full_name);
        self.settings = self.app.settings_of(&self.repo);
        self.writer = self.app.github.writer(&self.github, &self.settings);
    }

    pub fn is_trunk(&self, branch: &str) -> bool {
        rules::is_trunk(branch, &self.repo, &self.settings)
    }

    pub fn site(&self) -> Site {
        let public_url = self.app.settings.public_url.as_ref();
        let public_url = public_url.map(|url| url.as_str().trim_end_matches('/'));
        Site {
            repo_url: self.repo.html_url.clone(),
            dashboard_url: public_url.map(|url| format!("{url}/repositories/{}", self.repo.id)),
        }
    }

    pub fn metrics(&self) -> &Metrics {
        &self.app.metrics
    }

    /// Whether a link is to one of the CI hosts that the server's settings list for this repository.
    pub fn is_listed_ci_link(&self, link: &str) -> bool {
        self.app.ci.for_repository(&self.repo.full_name).knows(link)
    }

    pub async fn own_login(&self) -> Result<&str, GitHubError> {
        Ok(&self.app.github.identity().await?.login)
    }

    /// Whether a text is this App's own. Anyone can copy a marker, but not the author.
    pub async fn is_own(&self, author: &github::User) -> JobResult<bool> {
        Ok(author.is_bot() && author.login == self.own_login().await?)
    }
}

/// What GitHub's errors mean, which depends on how often the job has been tried.
impl RepoContext<'_> {
    /// The answer about a fact that a text can do without, or none. Only a short outage is waited out.
    pub fn if_available<T>(&self, answer: Result<T, GitHubError>) -> JobResult<Option<T>> {
        match answer {
            Ok(value) => Ok(Some(value)),
            Err(
                GitHubError::NotFound(_)
                | GitHubError::Gone(_)
                | GitHubError::Moved { .. }
                | GitHubError::Refused { .. },
            ) => Ok(None),
            Err(error @ GitHubError::Unavailable(_))
                if self.attempt.has_failed(TRIES_FOR_THE_OPTIONAL) =>
            {
                self.lacked.get_or_init(|| error);
                Ok(None)
            }
            Err(error) => Err(error.into()),
        }
    }

    /// The answer about an issue or a comment, or none if that was deleted or transferred.
    pub fn unless_gone<T>(&self, answer: Result<T, GitHubError>) -> JobResult<Option<T>> {
        match answer {
            Ok(value) => Ok(Some(value)),
            Err(GitHubError::Gone(_) | GitHubError::Moved { .. }) => Ok(None),
            Err(GitHubError::NotFound(_)) if self.believes_missing() => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    /// Whether one more failure leaves the job exhausted.
    pub fn is_last_try(&self) -> bool {
        self.attempt.is_last()
    }

    /// Whether a 404 has come often enough to be believed.
    pub fn believes_missing(&self) -> bool {
        self.attempt.has_failed(TRIES_FOR_THE_MISSING)
    }
}

impl From<GitHubError> for JobError {
    fn from(error: GitHubError) -> Self {
        match error {
            GitHubError::RateLimited { until } => Self::Wait(until),
            // What is not found may only not have reached every server of GitHub's yet.
            GitHubError::Unavailable(_) | GitHubError::NotFound(_) => Self::Retry(error.into()),
            GitHubError::Gone(_)
            | GitHubError::Moved { .. }
            | GitHubError::Refused { .. }
            | GitHubError::NoAccess(_) => Self::GiveUp(error.into()),
        }
    }
}
