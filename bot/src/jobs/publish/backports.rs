//! Notes the trunks that still crash for lack of a fix, and says so once on its issue.

use std::collections::BTreeMap;

use super::comments::{IfAbsent, show_comment};
use crate::jobs::context::{JobResult, RepoContext};
use crate::jobs::shared::{latest_sightings, with_commit_graph};
use crate::messages;
use crate::messages::Backports;
use crate::model::{Fixes, Issue, Signature, Task};
use crate::rules;
use crate::rules::Ancestry;

/// How many trunks that have not crashed are checked for the fix. Each costs calls.
const MOST_CHECKED: usize = 20;

pub async fn note_unfixed_trunks(
    ctx: &mut RepoContext<'_>,
    mut signature: Signature,
    fixes: &Fixes,
) -> JobResult {
    if ctx.settings.trunks.is_empty() && signature.unfixed_on.is_empty() {
        return Ok(());
    }
    let mut seen = latest_sightings(ctx, &signature).await?.sightings;
    seen.retain(|it| it.origin.trunk().is_some_and(|branch| ctx.is_trunk(branch)));
    let unfixed = |graph: &_| rules::unfixed_trunks(fixes, &seen, graph, ctx.now);
    let unfixed = with_commit_graph(ctx, unfixed).await?;
    if unfixed.is_empty() && signature.unfixed_on.is_empty() {
        return Ok(());
    }
    signature.unfixed_on = unfixed;
    ctx.ledger.save_signature(&signature).await?;
    ctx.enqueue(Task::CheckBreakage(signature.id));
    if let Some(number) = signature.issue() {
        ctx.enqueue(Task::PublishIssue(number));
    }
    Ok(())
}

/// Makes the comment on a fixed issue right. Only a crash after the fix is reason to create it.
pub async fn show_unfixed_trunks(ctx: &mut RepoContext<'_>, mut issue: Issue) -> JobResult {
    let mut tracked = ctx.ledger.tracked_by(&issue).await?;
    tracked.retain(|it| !it.is_ignored(ctx.now) && !it.is_hidden());
    if !issue.awaits_a_backport && tracked.iter().all(|it| it.unfixed_on.is_empty()) {
        return Ok(());
    }
    let Some(backports) = backports_of(ctx, &tracked).await? else {
        return Ok(());
    };
    issue.awaits_a_backport = !backports.crashed.is_empty() || !backports.others.is_empty();
    ctx.ledger.save_issue(&issue);
    let if_absent = match backports.is_news {
        true => IfAbsent::Create,
        false => IfAbsent::StaySilent,
    };
    let text = messages::backports_comment(&backports, &ctx.site());
    show_comment(ctx, issue.number, &text, None, if_absent).await
}

async fn backports_of(
    ctx: &RepoContext<'_>,
    tracked: &[Signature],
) -> JobResult<Option<Backports>> {
    let Some(first) = tracked.first() else {
        return Ok(None);
    };
    let Some(fixes) = ctx.ledger.fixes_of(first).await? else {
        return Ok(None);
    };
    let unfixed = || tracked.iter().flat_map(|it| &it.unfixed_on);
    let sightings = ctx
        .ledger
        .recent_sightings(&rules::as_one(first, tracked))
        .await?;
    let mut crashed = BTreeMap::new();
    for (branch, _) in unfixed() {
        let there = || {
            sightings
                .list
                .iter()
                .filter(|it| it.origin.trunk() == Some(branch))
        };
        // The first after the fix, so that further crashes leave the text as it is.
        let shown = there()
            .find(|it| it.began >= fixes.closed_at)
            .or(there().next_back());
        crashed.insert(branch.clone(), shown.cloned());
    }

    let mut others = ctx.ledger.active_trunks().await?;
    others.retain(|it| ctx.is_trunk(it) && !crashed.contains_key(it));
    let lacking = with_commit_graph(ctx, |graph| {
        let mut lacking = Vec::new();
        for branch in others.iter().take(MOST_CHECKED) {
            let lacks = fixes.on_branch(graph, branch)? == Ancestry::Lacks;
            lacking.extend(lacks.then(|| branch.clone()));
        }
        Ok(lacking)
    });
    Ok(Some(Backports {
        others: lacking.await?,
        fix: fixes.real().next().cloned(),
        is_news: unfixed().any(|(_, at)| *at >= fixes.closed_at),
        crashed,
    }))
}
