//! The facts about one pull request that its verdicts share.

use super::crashes::job_runs_on;
use crate::clients::github::GitHubError;
use crate::jobs::context::{JobResult, RepoContext};
use crate::model::{Pull, RecordedJobRun, Signature};
use crate::rules;
use crate::rules::PullCrashes;

/// GitHub lists no more of a pull request's files than this.
const MOST_LISTED_FILES: usize = 3000;

/// Each fact is fetched from GitHub at most once, and only when needed.
pub struct PullFacts<'a> {
    pub pull: &'a Pull,
    /// On all its heads and merge queue commits, the present ones last.
    pub job_runs: Vec<RecordedJobRun>,
    description: &'a str,
    relands: Option<Option<String>>,
    files: Option<Option<Vec<String>>>,
}

impl<'a> PullFacts<'a> {
    pub async fn of(
        ctx: &RepoContext<'_>,
        pull: &'a Pull,
        description: &'a str,
        crashes: &PullCrashes,
    ) -> JobResult<Self> {
        let mut earlier = [&pull.earlier_heads[..], &pull.earlier_queued].concat();
        earlier.retain(|commit| pull.tested_commits().all(|it| it != commit));
        let mut job_runs = job_runs_on(ctx, &earlier).await?;
        job_runs.extend_from_slice(&crashes.job_runs);
        Ok(Self {
            pull,
            job_runs,
            description,
            relands: None,
            files: None,
        })
    }

    /// The paths that it changes, unless GitHub cannot list them all.
    pub(super) async fn files(&mut self, ctx: &RepoContext<'_>) -> JobResult<Option<Vec<String>>> {
        if self.files.is_none() {
            let files = ctx.if_available(ctx.github.pull_files(self.pull.number).await)?;
            self.files = Some(files.filter(|it| it.len() < MOST_LISTED_FILES));
        }
        Ok(self.files.clone().flatten())
    }

    pub(super) async fn claims_to_fix(
        &self,
        ctx: &RepoContext<'_>,
        signature: &Signature,
    ) -> JobResult<bool> {
        let mut closes = Vec::new();
        for number in rules::issues_to_close(self.pull, self.description, &ctx.repo.full_name) {
            if let Some(issue) = ctx.ledger.issue(number).await? {
                let given = ctx.ledger.signatures(&issue.signatures).await?;
                closes.push((issue, given));
            }
        }
        Ok(rules::claims_to_fix(signature, self.description, &closes))
    }

    /// The title of a reverted commit that it brings back.
    pub(super) async fn relands(&mut self, ctx: &RepoContext<'_>) -> JobResult<Option<String>> {
        if let Some(known) = &self.relands {
            return Ok(known.clone());
        }
        let stored = ctx.ledger.reverts().await?;
        let since = rules::reverts_count_from(ctx.now);
        let latest = match ctx.github.recent_commits(&self.pull.base, since).await {
            Err(GitHubError::NotFound) => Vec::new(),
            page => page?.items,
        };
        let title = rules::relanded_title(self.pull, &stored, &latest, ctx.now);
        Ok(self.relands.insert(title.map(str::to_owned)).clone())
    }
}
