//! Who and what is in a pull request, which decides whether it can witness for another.

use crate::jobs::context::{JobResult, RepoContext};
use crate::model::{Pull, Sha, github};
use crate::rules;

/// Reads the pull request's commits, once for each head and base.
pub async fn read_authorship(ctx: &mut RepoContext<'_>, pull: &mut Pull) -> JobResult {
    if pull.authorship.read_at.as_ref() == Some(&pull.head) {
        return Ok(());
    }
    let commits = ctx.github.pull_commits(pull.number).await?;
    let closed =
        |commit: &github::Commit| rules::closed_issues(&commit.message, &ctx.repo.full_name);
    pull.closed_by_commits = commits.iter().flat_map(closed).collect();
    pull.cherry_picks = rules::cherry_picks_in(&commits);
    pull.authorship.read_at = Some(pull.head.clone());
    let head = pull.head.clone();
    // GitHub lists the present commits, and a force push may not have been heard of yet.
    if commits.iter().all(|commit| commit.sha != head) {
        read_former_head(ctx, pull, &head).await?;
    }
    pull.authorship.add(&commits);
    ctx.ledger.save_pull(pull);
    Ok(())
}

/// Adds the commits of a head that has been replaced. Returns whether GitHub could name them.
pub async fn read_former_head(
    ctx: &mut RepoContext<'_>,
    pull: &mut Pull,
    head: &Sha,
) -> JobResult<bool> {
    let Some(base) = ctx.github.branch_head(&pull.base).await? else {
        return Ok(false);
    };
    let Some(comparison) = ctx.if_available(ctx.github.compare(&base, head).await)? else {
        return Ok(false);
    };
    pull.authorship.add(&comparison.commits);
    ctx.ledger.save_pull(pull);
    Ok(true)
}
