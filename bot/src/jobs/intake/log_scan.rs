//! Fetches a job's logs, from wherever they are, and finds the crashes in them.

use std::time::Instant;

use alibi_config::RepoConfig;
use alibi_signatures::{Findings, TestRuns};
use jiff::SignedDuration;

use super::hand_in::add_findings;
use crate::clients::ci::{CiHosts, LogError, Sought};
use crate::clients::github::{GitHubError, RepoClient};
use crate::clients::logs::read_log;
use crate::clients::outbound::LogStream;
use crate::jobs::app::App;
use crate::jobs::context::JobResult;
use crate::model::{ArtifactId, EndedJobRun, Ending, LogGap, LogSource, ScannedJobRun};
use crate::rules;
use crate::store::queue::JobError;

/// A link may stand for a whole build.
const MAX_LOGS_A_LINK: usize = 20;
/// One stage may report its failure long before the build, and so its log, has ended.
const LONGEST_BUILD: SignedDuration = SignedDuration::from_hours(6);
const SHORTEST_PAUSE: SignedDuration = SignedDuration::from_secs(2);
const LONGEST_PAUSE: SignedDuration = SignedDuration::from_mins(5);

/// The reading of one job run's logs, and what they have held so far.
pub struct LogScan<'a> {
    app: &'a App,
    repository: &'a str,
    /// Those that the repository may link to.
    ci: CiHosts,
    settings: &'a RepoConfig,
    pub scanned: ScannedJobRun,
    /// Those that are still to be read.
    pub artifacts: Vec<ArtifactId>,
    pub runs: TestRuns,
}

impl<'a> LogScan<'a> {
    pub fn new(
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
            ci: app.ci.for_repository(repository),
            settings,
            scanned,
            artifacts: Vec::new(),
            runs: TestRuns::default(),
        }
    }

    pub async fn read(&mut self, github: &RepoClient, believes_missing: bool) -> JobResult {
        let gap = match self.scanned.ended.log.clone() {
            LogSource::Actions(job) => match github.job_log(job).await {
                Ok(stream) => return self.scan_log(stream, None).await,
                Err(GitHubError::Gone(_)) => LogGap::Expired,
                Err(GitHubError::NotFound(_)) if believes_missing => LogGap::Expired,
                Err(error) => return Err(error.into()),
            },
            LogSource::External { link, .. } => match link {
                Some(link) if self.ci.knows(&link) => return self.read_external(&link).await,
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
        let logs = match self.ci.logs(link, name, sought).await {
            Ok(logs) => logs,
            Err(error) => return self.note_failure(error),
        };
        if !(1..=MAX_LOGS_A_LINK).contains(&logs.len()) {
            self.scanned.gap = Some(LogGap::Unavailable);
        }
        for log in logs.iter().take(MAX_LOGS_A_LINK) {
            match self.ci.open(log).await {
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
        if ending == Ending::Passed {
            (scanned.passed_with).extend(rules::passed_with(&read.findings, &self.settings.rules));
        }
        let findings = rules::what_counts(read.findings, ending, self.settings);
        if log.is_none() && rules::wants_artifacts(&findings, ending, self.settings) {
            (self.artifacts, self.runs) = (read.artifacts, findings.runs.clone());
        }
        add_findings(self.app, scanned, findings, log);
        Ok(())
    }

    /// A check's summary may show a crash, but not what else failed. So the log stays unread.
    pub fn fall_back_on_output(&mut self) {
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
