//! Reads open issues and jobs, as the server would on installation, but only into memory.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use alibi_config::RepoConfig;
use alibi_signatures::Finding;
use futures_util::{StreamExt, stream};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use jiff::Timestamp;

use super::listing::{Listed, Listing};
use super::results::{ListedJob, Results};
use crate::clients::github::{GitHubError, RepoClient};
use crate::clients::logs::{Uploads, read_artifacts, read_log};
use crate::model::github::{Issue, Repository};
use crate::rules;

/// Few enough calls at once to stay clear of GitHub's secondary rate limits.
const AT_ONCE: usize = 4;

pub(super) type Result<T = ()> = std::result::Result<T, GitHubError>;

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
        let Self {
            client,
            repo,
            settings,
            results,
        } = self;
        let listing = Listing {
            client,
            repo,
            settings,
        };
        let Listed {
            mut failed,
            mut passed,
        } = listing.jobs(since, most.saturating_add(1)).await?;
        results.has_more_jobs = failed.len() > most;
        failed.truncate(most);
        passed.truncate(most);
        let jobs = Vec::from_iter(failed.into_iter().chain(passed));

        let bar = progress("Scanning logs", jobs.len());
        let logs = stream::iter(&jobs).map(|it| crashes_of(client, it, settings));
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

/// Its crashes, and how many of its artifacts were not read.
/// None if the log has expired or cannot be downloaded, which is no reason to stop.
async fn crashes_of(
    client: &RepoClient,
    ListedJob { job, ending, .. }: &ListedJob,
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
    let console = rules::what_counts(read.findings, *ending, settings);
    if read.artifacts.is_empty() || !rules::wants_artifacts(&console, *ending, settings) {
        return Ok(Some((console.crashes, 0)));
    }
    let uploads = Uploads {
        run: job.run_id,
        ids: &read.artifacts,
        ran: job.started_at.unwrap_or(Timestamp::MIN)..=job.completed_at.unwrap_or(Timestamp::MAX),
        is_last_try: true,
    };
    let (findings, unread) = read_artifacts(client, uploads, settings, console).await?;
    Ok(Some((findings.crashes, unread.len())))
}

pub(super) fn unless_gone<T>(answer: Result<T>) -> Result<Option<T>> {
    match answer {
        Err(GitHubError::NotFound | GitHubError::Gone | GitHubError::Moved { .. }) => Ok(None),
        answer => answer.map(Some),
    }
}

/// It shows only on a terminal, and clears itself when it is dropped.
pub(super) fn progress(task: &'static str, steps: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg:20} {bar:30.cyan/black} {pos}/{len}");
    let bar = ProgressBar::new(steps as u64)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        .with_message(task)
        .with_finish(ProgressFinish::AndClear);
    bar.tick();
    bar
}
