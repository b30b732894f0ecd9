//! Fetches a failed job's logs, from wherever they are, and finds the crashes in them.

use std::time::Instant;

use alibi_signatures::{Limit, Report, Rules, scan_text};
use jiff::{SignedDuration, Timestamp};

use super::budget::require_spare_calls;
use crate::clients::ci::LogError;
use crate::clients::github::{GitHubError, RepoClient};
use crate::clients::logs::read_log;
use crate::clients::outbound::LogStream;
use crate::jobs::app::App;
use crate::jobs::context::JobResult;
use crate::model::{
    EndedJobRun, Job, LogGap, LogSource, LoggedCrash, RepoTarget, ScannedJobRun, Task, Timing,
};
use crate::rules;
use crate::store::ledger::Ledger;
use crate::store::queue::{Attempt, JobError};

/// A link may stand for a whole build.
const MAX_LOGS_A_LINK: usize = 20;
const MAX_CRASHES: usize = 200;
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
    let stored = Ledger::new(attempt.txn.clone(), target.repo).repo().await?;
    let Some(repo) = stored.filter(|repo| repo.installed) else {
        return Ok(());
    };
    let github = app.client_for(&repo);
    if ended.timing == Timing::Historical {
        require_spare_calls(&github)?;
    }
    let settings = app.settings_of(&repo);
    let mut scanned = ScannedJobRun {
        ended,
        crashes: Vec::new(),
        failed_tests: Vec::new(),
        gap: None,
        stated_checkout: None,
    };

    let outcome = scanned.read(app, &github, &settings.rules).await;
    // A CI service may report a result a moment before it has the log.
    let is_early = scanned.gap == Some(LogGap::Expired) && scanned.may_be_late();
    if is_early && !attempt.has_failed(TRIES_FOR_A_LATE_LOG) {
        return Err(JobError::Retry(LogError::Gone.into()));
    }
    match &outcome {
        Ok(()) => {}
        // The job stays exhausted and can be replayed, but the comment must name the log as unread.
        Err(JobError::GiveUp(_)) => scanned.gap = scanned.gap.or(Some(LogGap::Unavailable)),
        Err(JobError::Retry(_)) if attempt.is_last() => scanned.gap = Some(LogGap::Unavailable),
        Err(JobError::Retry(_) | JobError::Wait(_)) => return outcome,
    }
    scanned.fall_back_on_output(&settings.rules);
    scanned
        .crashes
        .retain(|found| settings.kinds.contains(&found.crash.kind));
    for LoggedCrash { crash, .. } in &mut scanned.crashes {
        let quoted = [&mut crash.excerpt, &mut crash.message].into_iter();
        for text in quoted.chain(&mut crash.subject).chain(&mut crash.reason) {
            app.ci.redact(text);
        }
    }
    attempt.enqueue(Job::Repo {
        target,
        task: Task::Record(Box::new(scanned)),
    });
    if outcome.is_err() {
        attempt.checkpoint().await?;
    }
    outcome
}

impl ScannedJobRun {
    /// Actions tells a log that is late from one that has expired.
    fn may_be_late(&self) -> bool {
        self.ended.link().is_some()
    }

    async fn read(&mut self, app: &App, github: &RepoClient, rules: &Rules) -> JobResult {
        match self.ended.log.clone() {
            LogSource::Actions(job) => match github.job_log(job).await {
                Ok(stream) => self.scan_log(app, stream, None, rules).await?,
                Err(GitHubError::Gone) => self.gap = Some(LogGap::Expired),
                Err(GitHubError::NotFound) if self.ended.timing == Timing::Historical => {
                    self.gap = Some(LogGap::Expired)
                }
                Err(error) => return Err(error.into()),
            },
            LogSource::External { link: None, .. } => self.gap = Some(LogGap::NoLink),
            LogSource::External {
                link: Some(link), ..
            } if !app.ci.knows(&link) => self.gap = Some(LogGap::UnlistedHost),
            LogSource::External {
                link: Some(link), ..
            } => self.read_external(app, &link, rules).await?,
        }
        Ok(())
    }

    async fn read_external(&mut self, app: &App, link: &str, rules: &Rules) -> JobResult {
        let logs = match app.ci.logs(link).await {
            Ok(logs) => logs,
            Err(error) => return self.note_failure(error, app.clock.now()),
        };
        if !(1..=MAX_LOGS_A_LINK).contains(&logs.len()) {
            self.gap = Some(LogGap::Unavailable);
        }
        for log in logs.iter().take(MAX_LOGS_A_LINK) {
            match app.ci.open(log).await {
                Ok(stream) => {
                    self.scan_log(app, stream, Some(log.id().to_owned()), rules)
                        .await?
                }
                Err(error) => self.note_failure(error, app.clock.now())?,
            }
        }
        Ok(())
    }

    fn note_failure(&mut self, error: LogError, now: Timestamp) -> JobResult {
        let waited = now.duration_since(self.ended.job_run.completed_at);
        self.gap = Some(match error {
            LogError::NotYet if waited < LONGEST_BUILD => {
                return Err(JobError::Wait(
                    now + (waited / 4).clamp(SHORTEST_PAUSE, LONGEST_PAUSE),
                ));
            }
            LogError::Gone => LogGap::Expired,
            LogError::Denied(_) => {
                self.gap = Some(LogGap::Refused);
                return Err(JobError::GiveUp(error.into()));
            }
            LogError::Refused(_) => LogGap::Refused,
            LogError::NotYet | LogError::Unavailable(_) => {
                return Err(JobError::Retry(error.into()));
            }
        });
        tracing::warn!(
            job = self.ended.job_run.job.name,
            "the log cannot be read: {error}"
        );
        Ok(())
    }

    async fn scan_log(
        &mut self,
        app: &App,
        stream: LogStream,
        log: Option<String>,
        rules: &Rules,
    ) -> JobResult {
        let started = Instant::now();
        let read = read_log(stream, rules).await.map_err(|error| {
            app.metrics.record_scan("broken", 0, started.elapsed());
            JobError::Retry(error.into())
        })?;
        let outcome = if read.report.crashes.is_empty() {
            "clean"
        } else {
            "crash"
        };
        app.metrics
            .record_scan(outcome, read.bytes, started.elapsed());

        let stated = rules::stated_checkout(&read.opening, &self.ended.job_run.commit);
        self.stated_checkout = self.stated_checkout.take().or(stated);
        if read.is_cut {
            self.gap = Some(LogGap::TooLong);
        }
        self.add(read.report, log);
        Ok(())
    }

    fn fall_back_on_output(&mut self, rules: &Rules) {
        let LogSource::External { output, .. } = &mut self.ended.log else {
            return;
        };
        let output = std::mem::take(output);
        if self.gap.is_some() && self.crashes.is_empty() {
            let report = scan_text(&output, rules);
            self.gap = self.gap.filter(|_| report.crashes.is_empty());
            self.add(report, None);
        }
    }

    fn add(&mut self, report: Report, log: Option<String>) {
        self.crashes
            .extend(report.crashes.into_iter().map(|crash| LoggedCrash {
                crash,
                log: log.clone(),
            }));
        self.failed_tests.extend(report.failed_tests);
        if self.crashes.len() > MAX_CRASHES || report.limits_hit.contains(&Limit::Crashes) {
            self.crashes.truncate(MAX_CRASHES);
            self.gap = Some(LogGap::TooManyCrashes);
        }
    }
}
