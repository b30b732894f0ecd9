//! Brings what an earlier release stored into the dashboard's index, in the background.

use crate::jobs::context::{JobResult, RepoContext};
use crate::model::{Job, Task};
use crate::store::ledger::all_repos;
use crate::store::queue::Attempt;

/// Gives a task to each repository that is not indexed, whether or not GitHub answers for it.
pub async fn request_reindexing(attempt: &mut Attempt<Job>) -> JobResult {
    let mut repos = all_repos(&attempt.txn).await?;
    repos.retain(|repo| !repo.is_indexed);
    if repos.is_empty() {
        return Ok(());
    }
    for target in repos.iter().map(|repo| repo.target()) {
        let task = Task::Reindex;
        attempt.enqueue(Job::Repo { target, task });
    }
    Ok(attempt.checkpoint().await?)
}

/// Does one batch, and queues the next.
pub async fn reindex(ctx: &mut RepoContext<'_>) -> JobResult {
    if ctx.repo.is_indexed {
        return Ok(());
    }
    let (rules, trunk) = (&ctx.settings.rules, &ctx.repo.default_branch);
    if ctx.ledger.reindex_batch(rules, trunk).await? {
        ctx.enqueue(Task::Reindex);
    } else {
        ctx.repo.is_indexed = true;
        ctx.save_repo();
    }
    Ok(())
}
