//! Reads open issues and jobs, as the server would on installation, but only into memory.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use alibi_config::RepoConfig;
use alibi_signatures::Finding;
use futures_util::{StreamExt, stream};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use jiff::Timestamp;

use super::listing::Listing;
use super::results::{ListedJob, Results};
use crate::clients::github::{GitHubError, Page, RepoClient};
use crate::clients::logs::{Uploads, read_artifacts, read_log};
use crate::model::github::{Issue, Repository};
use crate::model::{Claim, Ending, Origin};
use crate::rules;

/// Few enough calls at once to stay clear of GitHub's secondary rate limits.
const AT_ONCE: usize = 4;
/// GitHub lists closed pull requests among the issues, and a large project closes thousands.
const MOST_CLOSED_PAGES: usize = 10;

pub(super) type Result<T = ()> = std::result::Result<T, GitHubError>;

pub struct Survey<'a> {
    client: &'a RepoClient,
    repo: &'a Repository,
    settings: &'a RepoConfig,
    results: Results,
}

impl<'a> Survey<'a> {
    pub fn new(client: &'a RepoClient, repo: &'a Repository, settings: &'a RepoConfig) -> Self {
        Self {
            client,
            repo,
            settings,
            results: Results::default(),
        }
    }

    /// Reads every open issue's description, and the comments of the `most_threads` liveliest.
    pub async fn read_open_issues(&mut self, most_threads: usize) -> Result {
        let issues = self
            .list(self.client.open_issues().await, usize::MAX)
            .await?;
        self.results.issues = issues.len();
        self.read_pastes(issues, most_threads).await
    }

    /// The same for the closed issues that have changed since then, which tell of fixes. So do the
    /// reopened issues of the crashes that were found.
    pub async fn read_fixes(&mut self, since: Timestamp, most_threads: usize) -> Result {
        for number in self.results.reopened_issues(since) {
            let closed_at = unless_gone(self.client.last_completed_at(number).await)?;
            (self.results.reopened_after).extend(closed_at.flatten().map(|at| (number, at)));
        }
        let first = self.client.closed_issues(since).await;
        let issues = self.list(first, MOST_CLOSED_PAGES).await?;
        self.read_pastes(issues, most_threads).await
    }

    /// Oldest first, and without pull requests.
    async fn list(&self, first: Result<Page<Issue>>, most_pages: usize) -> Result<Vec<Issue>> {
        let Some(mut page) = unless_gone(first)? else {
            return Ok(Vec::new());
        };
        let pages = most_pages.min(page.last_page.unwrap_or(1) as usize);
        let (bar, mut issues) = (progress("Listing issues", pages), BTreeMap::new());
        for number in 1.. {
            let listed = page.items.into_iter().filter(|it| !it.is_pull_request());
            issues.extend(listed.map(|issue| (issue.number, issue)));
            bar.inc(1);
            match &page.next {
                Some(link) if number < most_pages => page = self.client.next_page(link).await?,
                _ => break,
            }
        }
        Ok(issues.into_values().collect())
    }

    async fn read_pastes(&mut self, mut issues: Vec<Issue>, most_threads: usize) -> Result {
        let Self {
            client,
            settings,
            results,
            ..
        } = self;
        for issue in &issues {
            results.add_paste(issue, &issue.body, issue.created_at, settings);
        }

        issues.retain(|issue| issue.comments > 0);
        issues.sort_by_key(|issue| Reverse(issue.updated_at));
        results.threads_left += issues.len().saturating_sub(most_threads);
        issues.truncate(most_threads);
        let bar = progress("Reading comments", issues.len());
        let threads = stream::iter(&issues).map(|issue| client.comments(issue.number, None));
        let mut threads = threads.buffered(AT_ONCE).zip(stream::iter(&issues));
        while let Some((comments, issue)) = threads.next().await {
            let comments = unless_gone(comments)?.unwrap_or_default();
            let mut texts = vec![(&issue.user, issue.body.as_str())];
            texts.extend(comments.iter().map(|it| (&it.user, it.body.as_str())));
            for comment in &comments {
                results.add_paste(issue, &comment.body, comment.created_at, settings);
            }
            for whole in rules::whole_reports(&texts, &settings.rules) {
                results.add_paste(issue, &whole, issue.created_at, settings);
            }
            bar.inc(1);
        }
        Ok(())
    }

    /// `with_pulls` also asks which pull request each crashed run was for.
    pub async fn read_jobs(&mut self, since: Timestamp, most: usize, with_pulls: bool) -> Result {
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
        let mut listed = listing.jobs(since, most.saturating_add(1)).await?;
        let first_left = listed.failed.get(most).map(|it| it.run.began);
        results.has_more_jobs = first_left.is_some();
        results.passes = listed.passes;
        listed.failed.truncate(most);
        listed.passed.truncate(most);
        let jobs = Vec::from_iter(listed.failed.into_iter().chain(listed.passed));

        let (bar, mut origins) = (progress("Scanning logs", jobs.len()), HashMap::new());
        let logs = stream::iter(&jobs).map(|it| crashes_of(client, it, settings));
        let mut logs = logs.buffered(AT_ONCE).zip(stream::iter(&jobs));
        // Logs expire by age, so the reading ends at the failed job after which none could be read.
        let mut expired_from = None;
        while let Some((crashes, job)) = logs.next().await {
            bar.inc(1);
            let crashes = crashes?;
            if job.ending == Ending::Failed {
                expired_from = expired_from
                    .or(Some(job.run.began))
                    .filter(|_| crashes.is_none());
            }
            let Some((crashes, unread_artifacts)) = crashes else {
                results.unread_logs += 1;
                continue;
            };
            let run = job.job.run_id;
            if !crashes.is_empty() && !origins.contains_key(&run) {
                origins.insert(run, origin_of(client, job, with_pulls).await?);
            }
            let origin = origins.get(&run).unwrap_or(&Origin::Other);
            results.add_job(job, origin, &crashes, settings);
            results.unread_artifacts += unread_artifacts;
        }
        results.read_back_to = [expired_from, first_left, listed.cut_at, Some(since)]
            .into_iter()
            .flatten()
            .max();
        Ok(())
    }

    pub fn finish(self) -> Results {
        self.results
    }
}

async fn origin_of(client: &RepoClient, listed: &ListedJob, with_pulls: bool) -> Result<Origin> {
    let ListedJob { job, run, .. } = listed;
    Ok(match (&listed.claim, &run.head_owner, &run.branch) {
        (Claim::Trunk(branch), ..) => Origin::Trunk(branch.clone()),
        (&Claim::MergeQueue(number), ..) => Origin::MergeQueue { number, base: None },
        (Claim::Head, Some(owner), Some(branch)) if with_pulls => {
            let pulls = client.pulls_from(owner, branch).await?;
            let pulls = rules::pulls_of_run(pulls, run, &job.head_sha);
            pulls.first().map_or(Origin::Other, |pull| Origin::Pull {
                number: pull.number,
                base: Some(pull.base.branch.clone()),
            })
        }
        _ => Origin::Other,
    })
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
    let joined = read_artifacts(client, uploads, settings, console).await?;
    let (findings, unread) = (joined.findings, joined.unread);
    Ok(Some((findings.crashes, unread.len())))
}

pub(super) fn unless_gone<T>(answer: Result<T>) -> Result<Option<T>> {
    match answer {
        Err(GitHubError::NotFound(_) | GitHubError::Gone(_) | GitHubError::Moved { .. }) => {
            Ok(None)
        }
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
