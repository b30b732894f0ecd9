//! Takes out of the store, and out of what Alibi has posted, what earlier releases quoted of logs.

use crate::jobs::context::{JobResult, RepoContext};
use crate::messages::marker;
use crate::model::{IssueKind, Job, Task};
use crate::store::ledger::{Cleaning, all_repos};
use crate::store::queue::Attempt;

/// Gives a task to each repository that is not clean, whether or not GitHub answers for it.
pub async fn request_cleaning(attempt: &mut Attempt<Job>) -> JobResult {
    let mut repos = all_repos(&attempt.txn).await?;
    repos.retain(|repo| !repo.is_cleaned);
    if repos.is_empty() {
        return Ok(());
    }
    for target in repos.iter().map(|repo| repo.target()) {
        let task = Task::Clean;
        attempt.enqueue(Job::Repo { target, task });
    }
    Ok(attempt.checkpoint().await?)
}

/// Cleans a repository once, before any task reads it. It commits as it goes, and notes its end
/// last. After a kill it starts again, since a crash may be cleaned twice.
pub async fn clean_once(ctx: &mut RepoContext<'_>) -> JobResult {
    if ctx.repo.is_cleaned {
        return Ok(());
    }
    let mut left = Cleaning::start();
    while let Some(next) = ctx.ledger.clean(left, &ctx.settings.rules).await? {
        ctx.checkpoint().await?;
        left = next;
    }
    clean_exhausted_jobs(ctx).await?;
    republish(ctx).await?;
    ctx.repo.is_cleaned = true;
    ctx.save_repo();
    ctx.checkpoint().await
}

/// Other jobs soon run, and are cleaned as they are recorded. These might wait for ever.
async fn clean_exhausted_jobs(ctx: &mut RepoContext<'_>) -> JobResult {
    let settings = ctx.settings.clone();
    ctx.revive_changed(|job| match job {
        Job::ReadArtifacts {
            console: scanned, ..
        }
        | Job::Repo {
            task: Task::Record(scanned),
            ..
        } => scanned.clean(&settings.rules),
        _ => false,
    })
    .await
}

async fn republish(ctx: &mut RepoContext<'_>) -> JobResult {
    for mut issue in ctx.ledger.issues().await? {
        let comment = ctx
            .ledger
            .posted_comment(issue.number, marker::TRACKING)
            .await?;
        if issue.kind == IssueKind::Adopted && comment.is_none() {
            continue;
        }
        issue.quotes_too_much = issue.kind != IssueKind::Overflow;
        ctx.ledger.save_issue(&issue);
        if issue.is_open() {
            ctx.enqueue(Task::PublishIssue(issue.number));
        }
    }
    for ((_, number), _) in ctx.ledger.all_posted_verdicts().await? {
        ctx.enqueue(Task::PublishPull(number));
    }
    Ok(())
}
