//! The facts about one pull request that its verdicts share.

use super::claims::issues_closed_by;
use super::crashes::job_runs_on;
use crate::clients::github::GitHubError;
use crate::jobs::context::{JobResult, RepoContext};
use crate::model::{CherryPick, Pull, RecordedJobRun, Signature, github};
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
    base_commits: Option<Vec<github::Commit>>,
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
            base_commits: None,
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
        let closes = issues_closed_by(ctx, self.pull, self.description).await?;
        Ok(rules::claims_to_fix(signature, self.description, &closes))
    }

    /// The title of a reverted commit that it brings back.
    pub(super) async fn relands(&mut self, ctx: &RepoContext<'_>) -> JobResult<Option<String>> {
        let (pull, stored) = (self.pull, ctx.ledger.reverts().await?);
        let latest = self.base_commits(ctx).await?;
        Ok(rules::relanded_title(pull, &stored, latest, ctx.now).map(str::to_owned))
    }

    /// Those among its own commits, and among the latest of its base.
    pub(super) async fn cherry_picks(
        &mut self,
        ctx: &RepoContext<'_>,
    ) -> JobResult<Vec<CherryPick>> {
        let on_base = rules::cherry_picks_in(self.base_commits(ctx).await?);
        let picks = [on_base, self.pull.cherry_picks.clone()].concat();
        Ok(ctx.ledger.with_merges(picks).await?)
    }

    /// The base's latest commits, whose own webhook may still be on its way.
    async fn base_commits(&mut self, ctx: &RepoContext<'_>) -> JobResult<&[github::Commit]> {
        if self.base_commits.is_none() {
            let since = rules::reverts_count_from(ctx.now);
            self.base_commits = match ctx.github.recent_commits(&self.pull.base, since).await {
                Err(GitHubError::NotFound(_)) => Some(Vec::new()),
                page => Some(page?.items),
            };
        }
        Ok(self.base_commits.as_deref().unwrap_or_default())
    }
}
