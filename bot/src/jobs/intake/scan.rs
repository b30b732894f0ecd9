//! The job that reads a job run's logs: when it may, and what it records if they cannot be had.

use super::hand_in::hand_in;
use super::log_scan::LogScan;
use super::rate_limit::{require_idle_host, require_spare_calls};
use crate::clients::ci::LogError;
use crate::jobs::app::App;
use crate::jobs::context::JobResult;
use crate::model::{EndedJobRun, Job, LogGap, RepoTarget, Timing};
use crate::rules;
use crate::store::queue::{Attempt, JobError};

const TRIES_FOR_A_LATE_LOG: u32 = 3;

pub async fn scan(
    app: &App,
    attempt: &mut Attempt<Job>,
    target: RepoTarget,
    ended: EndedJobRun,
) -> JobResult {
    let Some(repo) = app.installed_repo(attempt, target.repo).await? else {
        return Ok(());
    };
    let github = app.client_for(&repo);
    let is_failure = ended.ending.is_failure();
    // A cancelled job may never get a log.
    let believes_missing = ended.timing == Timing::Historical
        || !is_failure && attempt.has_failed(TRIES_FOR_A_LATE_LOG);
    let turn = match ended.link() {
        _ if !rules::can_wait(&ended) => Ok(()),
        Some(link) => require_idle_host(app, &repo.full_name, link),
        None => require_spare_calls(&github),
    };
    let is_overdue = rules::has_waited_too_long(&ended, app.clock.now());
    let settings = app.settings_of(&repo);
    let mut scan = LogScan::new(app, &repo.full_name, &settings, ended);

    let result = match turn {
        Ok(()) => scan.read(&github, believes_missing).await,
        Err(_) if is_overdue => {
            scan.scanned.gap = Some(LogGap::Unavailable);
            Ok(())
        }
        Err(wait) => Err(wait),
    };
    let gap = &mut scan.scanned.gap;
    // A CI service may report a result a moment before it has the log. Only Actions tells a log
    // that is late from one that has expired.
    let is_early = *gap == Some(LogGap::Expired) && scan.scanned.ended.link().is_some();
    if is_early && !attempt.has_failed(TRIES_FOR_A_LATE_LOG) {
        return Err(JobError::Retry(LogError::Gone.into()));
    }
    match &result {
        Ok(()) => {}
        Err(_) if !is_failure => return result,
        // The job stays exhausted and can be replayed, but the comment must name the log as unread.
        Err(JobError::GiveUp(_)) => *gap = gap.or(Some(LogGap::Unavailable)),
        Err(JobError::Retry(_)) if attempt.is_last() => *gap = Some(LogGap::Unavailable),
        Err(JobError::Retry(_) | JobError::Wait(_)) => return result,
    }
    scan.fall_back_on_output();
    match scan.artifacts {
        ids if ids.is_empty() => hand_in(app, attempt, &github, target, scan.scanned).await,
        ids => attempt.enqueue(Job::ReadArtifacts {
            target,
            console: Box::new(scan.scanned),
            ids,
            runs: scan.runs,
        }),
    }
    if result.is_err() {
        attempt.checkpoint().await?;
    }
    result
}
