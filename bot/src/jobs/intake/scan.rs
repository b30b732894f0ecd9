//! Fetches a job's logs, from wherever they are, and finds the crashes in them.

use std::time::Instant;

use alibi_config::RepoConfig;
use alibi_signatures::{Findings, FingerprintId, TestRuns};
use jiff::SignedDuration;

use super::hand_in::{add_findings, hand_in};
use super::rate_limit::{require_idle_host, require_spare_calls};
use crate::clients::ci::{LogError, Sought};
use crate::clients::github::{GitHubError, RepoClient};
use crate::clients::logs::read_log;
use crate::clients::outbound::LogStream;
use crate::jobs::app::App;
use crate::jobs::context::JobResult;
use crate::model::{
    ArtifactId, EndedJobRun, Ending, Job, LogGap, LogSource, RepoTarget, ScannedJobRun, Timing,
};
use crate::rules;
use crate::store::ledger::Ledger;
use crate::store::queue::{Attempt, JobError};

/// A link may stand for a whole build.
const MAX_LOGS_A_LINK: usize = 20;
const TRIES_FOR_A_LATE_LOG: u32 = 3;
/// One stage may report its failure long before the build, and so its log, has ended.
const LONGEST_BUILD: SignedDuration = SignedDuration::from_hours(6);
const SHORTEST_PAUSE: SignedDuration = SignedDuration::from_secs(2);
const LONGEST_PAUSE: SignedDuration = SignedDuration::from_mins(5);

pub async fn scan(
    app: &App,
    attempt: &mut Attempt<Job>,
    target: RepoTarget,
    ended: EndedJobRun,
) -> JobResult {
    let Some(repo) = app.installed_repo(&attempt.txn, target.repo).await? else {
        return Ok(());
    };
    let github = app.client_for(&repo);
    let is_failure = ended.ending.is_failure();
    // A cancelled job may never get a log.
    let believes_missing = ended.timing == Timing::Historical
        || !is_failure && attempt.has_failed(TRIES_FOR_A_LATE_LOG);
    let turn = match ended.link() {
        _ if !rules::can_wait(&ended) => Ok(()),
        Some(link) => require_idle_host(app, link),
        None => require_spare_calls(&github),
    };
    let is_overdue = rules::has_waited_too_long(&ended, app.clock.now());
    let settings = app.settings_of(&repo);
    let mut scan = LogScan::new(app, &repo.full_name, &settings, ended);
    if scan.scanned.ended.ending == Ending::Cancelled {
        let ledger = Ledger::new(attempt.txn.clone(), repo.id);
        scan.harmless = ledger.passed_with(&scan.scanned.ended.job_run.job).await?;
    }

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

/// The reading of one job run's logs, and what they have held so far.
struct LogScan<'a> {
    app: &'a App,
    repository: &'a str,
    settings: &'a RepoConfig,
    scanned: ScannedJobRun,
    /// For a cancelled job, the crashes that its family passes with.
    harmless: Vec<FingerprintId>,
    /// Those that are still to be read.
    artifacts: Vec<ArtifactId>,
    runs: TestRuns,
}

impl<'a> LogScan<'a> {
    fn new(
        app: &'a App,
        repository: &'a str,
        settings: &'a RepoConfig,
        ended: EndedJobRun,
    ) -> Self {
        let scanned = ScannedJobRun {
            ended,
            crashes: Vec::new(),
            failed_tests: Vec::new(),
            gap: None,
            unread_artifacts: Vec::new(),
            stated_checkout: None,
            passed_with: Vec::new(),
        };
        Self {
            app,
            repository,
            settings,
            scanned,
            harmless: Vec::new(),
            artifacts: Vec::new(),
            runs: TestRuns::default(),
        }
    }

    async fn read(&mut self, github: &RepoClient, believes_missing: bool) -> JobResult {
        let gap = match self.scanned.ended.log.clone() {
            LogSource::Actions(job) => match github.job_log(job).await {
                Ok(stream) => return self.scan_log(stream, None).await,
                Err(GitHubError::Gone) => LogGap::Expired,
                Err(GitHubError::NotFound) if believes_missing => LogGap::Expired,
                Err(error) => return Err(error.into()),
            },
            LogSource::External { link, .. } => match link {
                Some(link) if self.app.ci.knows(&link) => return self.read_external(&link).await,
                Some(_) => LogGap::UnlistedHost,
                None => LogGap::NoLink,
            },
        };
        self.scanned.gap = Some(gap);
        Ok(())
    }

    async fn read_external(&mut self, link: &str) -> JobResult {
        let name = &self.scanned.ended.job_run.job.name;
        let sought = match self.scanned.ended.ending {
            Ending::Passed => Sought::Passed,
            Ending::Failed | Ending::Cancelled => Sought::Failed,
        };
        let logs = match self.app.ci.logs(link, name, sought).await {
            Ok(logs) => logs,
            Err(error) => return self.note_failure(error),
        };
        if !(1..=MAX_LOGS_A_LINK).contains(&logs.len()) {
            self.scanned.gap = Some(LogGap::Unavailable);
        }
        for log in logs.iter().take(MAX_LOGS_A_LINK) {
            match self.app.ci.open(log).await {
                Ok(stream) => match self.scan_log(stream, Some(log.id())).await {
                    Err(JobError::Retry(error)) => {
                        let limit = LogError::limit_behind(&error);
                        return Err(limit.map_or(JobError::Retry(error), JobError::Wait));
                    }
                    read => read?,
                },
                Err(error) => self.note_failure(error)?,
            }
        }
        Ok(())
    }

    fn note_failure(&mut self, error: LogError) -> JobResult {
        let (job_run, now) = (&self.scanned.ended.job_run, self.app.clock.now());
        let waited = now.duration_since(job_run.completed_at);
        self.scanned.gap = Some(match error {
            LogError::NotYet if waited < LONGEST_BUILD => {
                return Err(JobError::Wait(
                    now + (waited / 4).clamp(SHORTEST_PAUSE, LONGEST_PAUSE),
                ));
            }
            LogError::RateLimited { until } => return Err(JobError::Wait(until)),
            LogError::Gone => LogGap::Expired,
            LogError::Denied(_) => {
                self.scanned.gap = Some(LogGap::Refused);
                return Err(JobError::GiveUp(error.into()));
            }
            LogError::Refused(_) => LogGap::Refused,
            LogError::NotYet | LogError::Unavailable(_) => {
                return Err(JobError::Retry(error.into()));
            }
        });
        tracing::warn!(job = job_run.job.name, "the log cannot be read: {error}");
        Ok(())
    }

    async fn scan_log(&mut self, stream: LogStream, log: Option<&str>) -> JobResult {
        let (metrics, started) = (&self.app.metrics, Instant::now());
        let read = read_log(stream, &self.settings.rules)
            .await
            .map_err(|error| {
                metrics.record_scan("broken", 0, started.elapsed());
                JobError::Retry(error.into())
            })?;
        let outcome = if read.findings.crashes.is_empty() {
            "clean"
        } else {
            "crash"
        };
        metrics.record_scan(outcome, read.bytes, started.elapsed());

        let scanned = &mut self.scanned;
        let stated = rules::stated_checkout(
            &read.opening,
            self.repository,
            &scanned.ended.job_run.commit,
        );
        scanned.stated_checkout = scanned.stated_checkout.take().or(stated);
        if read.is_cut {
            scanned.gap = Some(LogGap::TooLong);
        }
        let ending = scanned.ended.ending;
        let (mut findings, rules) = (read.findings, &self.settings.rules);
        match ending {
            Ending::Passed => (scanned.passed_with).extend(rules::passed_with(&findings, rules)),
            Ending::Cancelled => {
                (findings.crashes).retain(|it| !self.harmless.contains(&it.fingerprint(rules).id()))
            }
            Ending::Failed => {}
        }
        let findings = rules::what_counts(findings, ending, self.settings);
        if log.is_none() && rules::wants_artifacts(&findings, ending, self.settings) {
            (self.artifacts, self.runs) = (read.artifacts, findings.runs.clone());
        }
        add_findings(self.app, scanned, findings, log);
        Ok(())
    }

    /// A check's summary may show a crash, but not what else failed. So the log stays unread.
    fn fall_back_on_output(&mut self) {
        let scanned = &mut self.scanned;
        let LogSource::External { output, .. } = &mut scanned.ended.log else {
            return;
        };
        let output = std::mem::take(output);
        if scanned.gap.is_some() && scanned.crashes.is_empty() {
            let findings = Findings::in_text(&output, &self.settings.rules);
            let findings = rules::what_counts(findings, scanned.ended.ending, self.settings);
            add_findings(self.app, scanned, findings, None);
        }
    }
}
