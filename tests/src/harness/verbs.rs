//! What people and CI systems do.

use super::{MAINTAINER, MINUTE, TestBot};
use crate::github::{
    Change, CloseReason, Closer, CommentId, InstallationId, Job, Number, Outcome, Proposal, Repo,
    RunId, Sha, TRUNK, Trigger, Upload,
};

/// The name of a run's job, where it has just one.
pub const JOB: &str = "linux-asan";

pub const JENKINS_CONTEXT: &str = "ci/jenkins";
pub const SETTINGS_FILE: &str = ".github/alibi.toml";

/// A run of the Actions workflow, and the commit that it is for.
#[derive(Clone, Debug)]
pub struct Build {
    pub run: RunId,
    pub commit: Sha,
}

impl TestBot {
    /// The general verb: a minute passes, something happens in the repository, Alibi reacts.
    pub async fn act<T>(&self, action: impl FnOnce(&mut Repo) -> T) -> T {
        self.clock.advance(MINUTE);
        let result = self.with_repo(action);
        self.settle().await;
        result
    }

    pub async fn install(&self) -> InstallationId {
        let installation = self.github.world().install(self.repo);
        self.settle().await;
        installation
    }

    /// Commits the repository's settings.
    pub async fn configure(&self, settings: &str) -> Sha {
        let change = Change::new(MAINTAINER, "Configure Alibi").writing(SETTINGS_FILE, settings);
        self.act(|repo| repo.push(TRUNK, change)).await
    }

    pub async fn push(&self, branch: &str, message: &str) -> Sha {
        let change = Change::new(MAINTAINER, message);
        self.act(|repo| repo.push(branch, change)).await
    }

    /// Closes an issue with a commit to the default branch.
    pub async fn fix(&self, issue: Number) -> Sha {
        (self.push(TRUNK, &format!("Keep the entry alive\n\nFixes {issue}"))).await
    }

    /// A new commit on the default branch, and its run.
    pub async fn trunk_run(&self, outcome: impl Into<Outcome>) -> Build {
        self.push(TRUNK, "Carry on").await;
        self.run(TRUNK, outcome).await
    }

    /// So many new commits on the default branch, whose runs all end this way.
    pub async fn trunk_runs(&self, times: usize, outcome: impl Into<Outcome>) {
        let outcome = outcome.into();
        for _ in 0..times {
            self.trunk_run(outcome.clone()).await;
        }
    }

    /// Merges a new pull request. Gives its number.
    pub async fn land(&self, pull: impl Into<Proposal>) -> Number {
        let pull = self.open_pull(pull).await;
        self.merge(pull).await;
        pull
    }

    /// Merges the revert of a pull request. Gives the commit.
    pub async fn revert(&self, pull: Number) -> Sha {
        let title = format!("Revert \"{}\"", self.thread(pull).title);
        (self.merge(
            self.open_pull(Proposal::by(MAINTAINER).titled(&title))
                .await,
        ))
        .await
    }

    /// A new pull request, and its run.
    pub async fn pull_run(&self, pull: impl Into<Proposal>, outcome: impl Into<Outcome>) -> Number {
        let pull = self.open_pull(pull).await;
        self.run(pull, outcome).await;
        pull
    }

    /// A crash on the default branch. Gives the issue that Alibi opened last.
    pub async fn track(&self, crash: impl Into<Outcome>) -> Number {
        self.trunk_run(crash).await;
        self.issues().pop().expect("no issue was opened")
    }

    /// A whole run of one job.
    pub async fn run(&self, on: impl Into<Trigger>, outcome: impl Into<Outcome>) -> Build {
        self.run_jobs(on, [(JOB, outcome.into())]).await
    }

    /// A whole run of one job that uploads artifacts.
    pub async fn run_uploading(
        &self,
        on: impl Into<Trigger>,
        outcome: impl Into<Outcome>,
        uploads: impl IntoIterator<Item = Upload>,
    ) -> Build {
        let build = self.start_run(on, &[JOB]).await;
        for upload in uploads {
            self.upload(&build, JOB, upload);
        }
        self.finish(&build, JOB, outcome).await;
        build
    }

    /// A running job uploads an artifact. Gives its id.
    pub fn upload(&self, build: &Build, job: &str, upload: Upload) -> u64 {
        self.with_repo(|repo| repo.upload(build.run, job, upload))
    }

    /// A whole run, whose jobs end together.
    pub async fn run_jobs<'a>(
        &self,
        on: impl Into<Trigger>,
        jobs: impl IntoIterator<Item = (&'a str, Outcome)>,
    ) -> Build {
        let (names, outcomes): (Vec<_>, Vec<_>) = jobs.into_iter().unzip();
        let build = self.start_run(on, &names).await;
        self.act(|repo| {
            for (name, outcome) in names.into_iter().zip(outcomes) {
                repo.finish_job(build.run, name, outcome);
            }
        })
        .await;
        build
    }

    pub async fn start_run(&self, on: impl Into<Trigger>, jobs: &[&str]) -> Build {
        self.act(|repo| {
            let run = repo.start_run(on.into(), jobs);
            let commit = repo.runs[&run].head.clone();
            Build { run, commit }
        })
        .await
    }

    pub async fn finish(&self, build: &Build, job: &str, outcome: impl Into<Outcome>) {
        (self.act(|repo| repo.finish_job(build.run, job, outcome.into()))).await;
    }

    /// Somebody re-runs the failed jobs, and they all end this way.
    pub async fn rerun(&self, build: &Build, outcome: impl Into<Outcome>) {
        self.act(|repo| repo.rerun(build.run, Job::has_failed))
            .await;
        let outcome = outcome.into();
        for job in self.running_jobs(build) {
            self.finish(build, &job, outcome.clone()).await;
        }
    }

    /// Jenkins builds, prints `output` and reports a failure with a classic link.
    pub async fn jenkins_fails(&self, on: impl Into<Trigger>, output: impl ToString) {
        let url = self.github.world().jenkins_build(output.to_string());
        (self.act(|repo| repo.set_status(&on.into(), JENKINS_CONTEXT, "error", Some(&url)))).await;
    }

    pub async fn open_pull(&self, pull: impl Into<Proposal>) -> Number {
        self.act(|repo| repo.open_pull(pull.into())).await
    }

    /// Its author pushes another commit.
    pub async fn push_to(&self, pull: Number) -> Sha {
        let message = format!("Address the review of pull request {}", pull.0);
        let change = Change::new(&self.thread(pull).author, message);
        self.act(|repo| repo.push_to_pull(pull, change)).await
    }

    pub async fn merge(&self, pull: Number) -> Sha {
        self.act(|repo| repo.merge(pull, MAINTAINER)).await
    }

    pub async fn file_issue(&self, author: &str, body: &str) -> Number {
        (self.act(|repo| repo.open_issue(author, "The tests die now and then", body))).await
    }

    /// A maintainer closes an issue or a pull request by hand.
    pub async fn close(&self, thread: Number, reason: CloseReason) {
        (self.act(|repo| repo.close(thread, MAINTAINER, reason, Closer::Hand))).await;
    }

    pub async fn say(&self, thread: Number, author: &str, text: &str) -> CommentId {
        self.act(|repo| repo.comment(thread, author, text)).await
    }

    /// A maintainer says `/alibi` and then this.
    pub async fn command(&self, thread: Number, command: &str) -> CommentId {
        (self.say(thread, MAINTAINER, &format!("/alibi {command}"))).await
    }
}
