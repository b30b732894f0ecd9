//! Joins a failed job's console with what its artifacts hold. That yields to other jobs' consoles.

use alibi_signatures::{Findings, TestRuns};
use anyhow::anyhow;

use super::hand_in::{add_findings, hand_in};
use super::rate_limit::require_spare_calls;
use crate::clients::github::{GitHubError, RepoClient};
use crate::clients::logs::{Uploads, read_artifacts};
use crate::jobs::app::App;
use crate::jobs::context::JobResult;
use crate::model::{ArtifactGap, ArtifactId, Job, Repo, RepoTarget, ScannedJobRun, UnreadArtifact};
use crate::rules;
use crate::store::queue::{Attempt, JobError};

const TRIES: u32 = 3;

/// Whatever becomes of the artifacts, the console is recorded.
pub async fn scan_artifacts(
    app: &App,
    attempt: &mut Attempt<Job>,
    target: RepoTarget,
    mut scanned: ScannedJobRun,
    ids: &[ArtifactId],
    runs: TestRuns,
) -> JobResult {
    let Some(repo) = app.installed_repo(attempt, target.repo).await? else {
        return Ok(());
    };
    scanned.clean(&app.settings_of(&repo).rules);
    let github = app.client_for(&repo);
    let is_last_try = attempt.has_failed(TRIES);
    let (mut result, failure) =
        match join(app, &github, &repo, &mut scanned, ids, runs, is_last_try).await {
            Ok(failure) => (Ok(()), failure),
            Err(error) => (Err(error), None),
        };
    let is_overdue = rules::has_waited_too_long(&scanned.ended, app.clock.now());
    match result {
        Ok(()) => {}
        Err(JobError::Retry(_)) if !is_last_try => return result,
        Err(JobError::Wait(_)) if !is_overdue => {
            scanned.unread_artifacts = UnreadArtifact::unlisted(ids, ArtifactGap::Postponed);
        }
        Err(_) => {
            scanned.unread_artifacts = UnreadArtifact::unlisted(ids, ArtifactGap::Unavailable)
        }
    }
    if (scanned.unread_artifacts.iter()).any(|it| it.why == ArtifactGap::Unavailable) {
        // The job stays exhausted, and so is tried again.
        let cause = match (result, failure) {
            (Err(JobError::Retry(error) | JobError::GiveUp(error)), _) => error,
            (_, Some(error)) => error.into(),
            (_, None) => anyhow!("the server's log has the cause"),
        };
        result = Err(JobError::GiveUp(
            cause.context("an artifact could not be fetched"),
        ));
    }
    for UnreadArtifact { name, why } in &scanned.unread_artifacts {
        let job = &scanned.ended.job_run.job.name;
        tracing::warn!(
            job,
            artifact = name,
            "an artifact is not read in full: {why:?}"
        );
    }
    hand_in(app, attempt, &github, target, scanned).await;
    if result.is_err() {
        attempt.checkpoint().await?;
    }
    result
}

/// Gives the failed call that left an artifact unread, if there was one.
async fn join(
    app: &App,
    github: &RepoClient,
    repo: &Repo,
    scanned: &mut ScannedJobRun,
    ids: &[ArtifactId],
    runs: TestRuns,
    is_last_try: bool,
) -> JobResult<Option<GitHubError>> {
    let job_run = &scanned.ended.job_run;
    let Some((run, _)) = job_run.actions else {
        return Ok(None);
    };
    require_spare_calls(github)?;
    let uploads = Uploads {
        run,
        ids,
        ran: job_run.started_at..=job_run.completed_at,
        is_last_try,
    };
    let mut console = Findings::default();
    console.crashes = Vec::from_iter(scanned.crashes.iter().map(|it| it.finding.clone()));
    console.runs = runs;
    console.failed_tests = scanned.failed_tests.clone();
    let joined = read_artifacts(github, uploads, &app.settings_of(repo), console).await?;

    (scanned.crashes, scanned.failed_tests) = Default::default();
    scanned.unread_artifacts = joined.unread;
    add_findings(app, scanned, joined.findings, None);
    Ok(joined.failure)
}
