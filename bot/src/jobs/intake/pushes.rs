//! Takes in pushes: new settings, reverts, backports, and the commits that a trunk pointed to.

use crate::jobs::context::{JobResult, RepoContext};
use crate::jobs::shared::refresh;
use crate::model::{CherryPick, IssueNumber, Push, Revert, Sha, Task, TrunkPush, TrunkTip};
use crate::rules;

pub async fn pushed(ctx: &mut RepoContext<'_>, push: &Push) -> JobResult {
    if push.branch == ctx.repo.default_branch && push.may_change_settings {
        ctx.repo.settings_are_stale = true;
        ctx.save_repo();
        ctx.checkpoint().await?;
        refresh(ctx).await?;
    }
    if !ctx.is_trunk(&push.branch) {
        return Ok(());
    }
    for (commit, title) in push.reverts.clone() {
        republish_relands(ctx, &title).await?;
        ctx.ledger
            .save_revert(commit, &Revert { title, at: ctx.now });
    }
    backported(ctx, push.cherry_picks.clone()).await?;
    let (commit, at) = (push.head.clone(), ctx.now);
    (ctx.ledger).save_trunk_tip(&push.branch, &TrunkTip { commit, at });
    landed(ctx, push.head.clone(), push.branch.clone(), None).await
}

/// Has the pull requests that bring back a reverted change judged again: it may be what crashed.
async fn republish_relands(ctx: &mut RepoContext<'_>, reverted: &str) -> JobResult {
    for ((_, number), _) in ctx.ledger.all_posted_verdicts().await? {
        let pull = ctx.ledger.pull(number).await?;
        if pull.is_some_and(|pull| rules::relands(&pull, reverted)) {
            ctx.enqueue(Task::PublishPull(number));
        }
    }
    Ok(())
}

/// Notes cherry-picks that have landed, and follows up whatever waited for one.
pub async fn backported(ctx: &mut RepoContext<'_>, picks: Vec<CherryPick>) -> JobResult {
    if picks.is_empty() {
        return Ok(());
    }
    for pick in ctx.ledger.with_merges(picks).await? {
        // A fix may also go the other way, from a release branch to the default one.
        if ctx.ledger.trunk_push(&pick.original).await?.is_some() {
            let (original, commit) = (pick.commit.clone(), pick.original.clone());
            (ctx.ledger).save_backport(CherryPick { original, commit }, ctx.now);
        }
        ctx.ledger.save_backport(pick, ctx.now);
    }
    for issue in ctx.ledger.issues().await? {
        if issue.awaits_a_backport {
            ctx.enqueue(Task::PublishIssue(issue.number));
        }
    }
    for id in ctx.ledger.awaiting_backports().await? {
        ctx.enqueue(Task::PublishSignature(id));
    }
    for ((id, number), _) in ctx.ledger.all_posted_verdicts().await? {
        if let Some(signature) = ctx.ledger.signature(id).await?
            && (signature.last_fixed_at().is_some()
                || ctx.ledger.fixes_of(&signature).await?.is_some())
        {
            ctx.enqueue(Task::PublishPull(number));
        }
    }
    Ok(())
}

/// Notes that a trunk pointed to a commit, and which pull request brought it if that is known.
pub async fn landed(
    ctx: &mut RepoContext<'_>,
    commit: Sha,
    branch: String,
    pull: Option<IssueNumber>,
) -> JobResult {
    let unseen = TrunkPush {
        branches: Vec::new(),
        pull,
        at: ctx.now,
    };
    let mut push = ctx.ledger.trunk_push(&commit).await?.unwrap_or(unseen);
    push.pull = push.pull.or(pull);
    if !push.branches.contains(&branch) {
        push.branches.push(branch);
    }
    ctx.ledger.save_trunk_push(commit, &push);
    Ok(())
}
