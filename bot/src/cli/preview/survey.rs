//! Reads open issues and failed jobs, as the server would on installation, but only into memory.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use alibi_config::RepoConfig;
use alibi_signatures::Finding;
use futures_util::{StreamExt, stream};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use jiff::Timestamp;

use super::results::{FailedJob, Results};
use crate::clients::github::{GitHubError, RepoClient};
use crate::clients::logs::{Uploads, read_artifacts, read_log};
use crate::model::github::{Conclusion, Issue, Job, Repository, Run};
use crate::model::{Claim, WorkflowRun};
use crate::rules;

/// Few enough calls at once to stay clear of GitHub's secondary rate limits.
const AT_ONCE: usize = 4;

type Result<T = ()> = std::result::Result<T, GitHubError>;

pub struct Survey<'a> {
    client: &'a RepoClient,
    repo: &'a Repository,
    settings: RepoConfig,
    results: Results,
}

impl<'a> Survey<'a> {
    pub fn new(client: &'a RepoClient, repo: &'a Repository, settings: RepoConfig) -> Self {
        Self {
            client,
            repo,
            settings,
            results: Results::default(),
        }
    }

    /// Reads every open issue's description, and the comments of the `most_threads` liveliest.
    pub async fn read_issues(&mut self, most_threads: usize) -> Result {
        let Self {
            client,
            settings,
            results,
            ..
        } = self;
        let mut issues = open_issues(client).await?;
        results.issues = issues.len();
        for issue in &issues {
            results.add_paste(
                issue,
                &rules::pasted_crashes(&issue.body, settings),
                &settings.rules,
            );
        }

        issues.retain(|issue| issue.comments > 0);
        issues.sort_by_key(|issue| Reverse(issue.updated_at));
        results.threads_left = issues.len().saturating_sub(most_threads);
        issues.truncate(most_threads);
        let bar = progress("Reading comments", issues.len());
        let threads = stream::iter(&issues).map(|issue| client.comments(issue.number, None));
        let mut threads = threads.buffered(AT_ONCE).zip(stream::iter(&issues));
        while let Some((comments, issue)) = threads.next().await {
            let comments = unless_gone(comments)?.unwrap_or_default();
            let mut texts = vec![(&issue.user, issue.body.as_str())];
            texts.extend(comments.iter().map(|it| (&it.user, it.body.as_str())));
            let wholes = rules::whole_reports(&texts, &settings.rules);
            for text in comments.iter().map(|it| &it.body).chain(&wholes) {
                let crashes = rules::pasted_crashes(text, settings);
                results.add_paste(issue, &crashes, &settings.rules);
            }
            bar.inc(1);
        }
        Ok(())
    }

    pub async fn read_jobs(&mut self, since: Timestamp, most: usize) -> Result {
        let mut jobs = self.failed_jobs(since, most.saturating_add(1)).await?;
        let Self {
            client,
            settings,
            results,
            ..
        } = self;
        results.has_more_jobs = jobs.len() > most;
        jobs.truncate(most);

        let bar = progress("Scanning logs", jobs.len());
        let logs = stream::iter(&jobs).map(|it| crashes_of(client, &it.job, settings));
        let mut logs = logs.buffered(AT_ONCE).zip(stream::iter(&jobs));
        while let Some((crashes, job)) = logs.next().await {
            match crashes? {
                Some((crashes, unread_artifacts)) => {
                    results.add_job(job, &crashes, &settings.rules);
                    results.unread_artifacts += unread_artifacts;
                }
                None => results.unread_logs += 1,
            }
            bar.inc(1);
        }
        Ok(())
    }

    pub fn finish(self) -> Results {
        self.results
    }

    /// Those of the newest runs, until there are `enough`.
    async fn failed_jobs(&self, since: Timestamp, enough: usize) -> Result<Vec<FailedJob>> {
        let bar = progress("Finding failed jobs", enough);
        let mut failed = Vec::new();
        let mut page = self.client.runs(None, since).await?;
        loop {
            for run in page.items.iter().filter(|run| may_have_failed_jobs(run)) {
                let mut jobs = unless_gone(self.client.all_jobs(run.id).await)?.unwrap_or_default();
                // A job that was not re-run is listed again with each later attempt.
                let mut seen = HashSet::new();
                jobs.retain(|job| {
                    job.conclusion.is_some_and(Conclusion::is_failure)
                        && !self.settings.ignore_jobs.matches(&job.name)
                        && seen.insert((job.name.clone(), job.started_at))
                });
                bar.inc(jobs.len() as u64);
                failed.extend(jobs.into_iter().map(|job| FailedJob {
                    job,
                    trunk: self.trunk_of(run),
                }));
                if failed.len() >= enough {
                    return Ok(failed);
                }
            }
            match &page.next {
                Some(link) => page = self.client.next_page(link).await?,
                None => return Ok(failed),
            }
        }
    }

    fn trunk_of(&self, run: &Run) -> Option<String> {
        let is_trunk =
            |it: &str| it == self.repo.default_branch || self.settings.trunks.matches(it);
        match rules::claim_of_run(&WorkflowRun::from(run), self.repo.id, is_trunk) {
            Claim::Trunk(branch) => Some(branch),
            Claim::MergeQueue(_) | Claim::Head | Claim::Unstated | Claim::Nobody => None,
        }
    }
}

/// Oldest first, and without pull requests.
async fn open_issues(client: &RepoClient) -> Result<Vec<Issue>> {
    let Some(mut page) = unless_gone(client.open_issues().await)? else {
        return Ok(Vec::new());
    };
    let bar = progress("Listing open issues", page.last_page.unwrap_or(1) as usize);
    let mut issues = BTreeMap::new();
    loop {
        let listed = page.items.into_iter().filter(|it| !it.is_pull_request());
        issues.extend(listed.map(|issue| (issue.number, issue)));
        bar.inc(1);
        match &page.next {
            Some(link) => page = client.next_page(link).await?,
            None => return Ok(issues.into_values().collect()),
        }
    }
}

/// A run that passed on a second attempt is where flaky crashes hide.
fn may_have_failed_jobs(run: &Run) -> bool {
    run.run_attempt > 1
        || !matches!(
            run.conclusion,
            Some(Conclusion::Success | Conclusion::Skipped)
        )
}

/// Its crashes, and how many of its artifacts were not read.
/// None if the log has expired or cannot be downloaded, which is no reason to stop.
async fn crashes_of(
    client: &RepoClient,
    job: &Job,
    settings: &RepoConfig,
) -> Result<Option<(Vec<Finding>, usize)>> {
    let log = match client.job_log(job.id).await {
        Err(GitHubError::Unavailable(_)) => None,
        answer => unless_gone(answer)?,
    };
    let Some(log) = log else {
        return Ok(None);
    };
    let Ok(read) = read_log(log, &settings.rules).await else {
        return Ok(None);
    };
    let uploads = Uploads {
        run: job.run_id,
        ids: &read.artifacts,
        ran: job.started_at.unwrap_or(Timestamp::MIN)..=job.completed_at.unwrap_or(Timestamp::MAX),
        is_last_try: true,
    };
    let (findings, unread) = read_artifacts(client, uploads, settings, &read.findings).await?;
    Ok(Some((findings.crashes, unread.len())))
}

fn unless_gone<T>(answer: Result<T>) -> Result<Option<T>> {
    match answer {
        Err(GitHubError::NotFound | GitHubError::Gone | GitHubError::Moved { .. }) => Ok(None),
        answer => answer.map(Some),
    }
}

/// It shows only on a terminal, and clears itself when it is dropped.
fn progress(task: &'static str, steps: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg:20} {bar:30.cyan/black} {pos}/{len}");
    let bar = ProgressBar::new(steps as u64)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        .with_message(task)
        .with_finish(ProgressFinish::AndClear);
    bar.tick();
    bar
}
