//! Opens a signature's issue, or reopens it, when the sightings warrant that.

use std::collections::BTreeSet;

use alibi_signatures::{Evidence, SignatureId};

use super::creation::{create, find_created, find_forgotten};
use super::summary::{Summarizer, namesakes_of};
use super::{backports, overflow};
use crate::clients::github::NewIssue;
use crate::jobs::context::{JobResult, RepoContext};
use crate::jobs::shared::{
    announce, latest_sightings, notice_return, refresh, returned_at, tracking, with_commit_graph,
};
use crate::messages;
use crate::messages::{SignatureSummary, marker};
use crate::model::{
    Deferred, Fixes, Issue, IssueKind, IssueNumber, IssueState, Opening, Sighting, Signature,
    SignatureChange, Task,
};
use crate::rules;
use crate::rules::Routing;

pub async fn signature(ctx: &mut RepoContext<'_>, id: SignatureId) -> JobResult {
    let Some(mut signature) = ctx.ledger.signature(id).await? else {
        return Ok(());
    };
    notice_return(ctx, &mut signature).await?;
    if let Some(created) = find_created(ctx, &marker::signature(id), IssueKind::Own).await? {
        return match signature
            .tracker
            .clone()
            .filter(|_| !signature.wants_own_issue)
        {
            Some(tracker) => tracking::close_if_spare(ctx, Some(created), tracker).await,
            None => opened(ctx, &mut signature, created).await,
        };
    }
    if signature.wants_own_issue {
        return open_own(ctx, &mut signature).await;
    }
    if !signature.totals.live || signature.is_ignored(ctx.now) {
        return Ok(());
    }
    let issue = ctx.ledger.issue_of(&signature).await?;
    let is_closed_as_fixed = (issue.as_ref()).is_some_and(|it| Fixes::of(&signature, it).is_some());
    if signature.recovery.is_some() && !is_closed_as_fixed {
        return reconsider_recovered(ctx, signature).await;
    }
    match issue {
        None if signature.tracker.is_some() => Ok(()),
        Some(issue)
            if signature.is_guest && issue.is_open() && signature.evidence == Evidence::Stack =>
        {
            open_if_warranted(ctx, &mut signature, |_| true).await
        }
        None => {
            let fixed_at = signature.past_fixes.first().map(|it| it.closed_at);
            open_if_warranted(ctx, &mut signature, |it| Some(it.began) >= fixed_at).await
        }
        Some(issue) if issue.is_open() => {
            ctx.enqueue(Task::PublishIssue(issue.number));
            match issue.kind == IssueKind::Overflow || signature.is_guest {
                true => Ok(()),
                false => tracking::gather_incident(ctx, signature).await,
            }
        }
        Some(issue) => reconsider_closed(ctx, &issue, id).await,
    }
}

async fn open_if_warranted(
    ctx: &mut RepoContext<'_>,
    signature: &mut Signature,
    counts: impl Fn(&Sighting) -> bool,
) -> JobResult {
    if signature.is_hidden() {
        return Ok(());
    }
    // No webhook need say that issues were turned on again.
    if !ctx.repo.has_issues {
        refresh(ctx).await?;
    }
    if !rules::may_open_issues(&ctx.repo) {
        ctx.ledger
            .save_deferred(signature.id, Deferred { until: None });
        return Ok(());
    }
    let mut seen = latest_sightings(ctx, signature).await?;
    seen.sightings.retain(counts);
    drop_stale_damage(ctx, signature, &mut seen.sightings).await?;
    let Some(cause) = rules::warrants_issue(
        &seen.sightings,
        &seen.authors,
        ctx.settings.open_issue,
        ctx.now,
    ) else {
        return Ok(());
    };
    if has_gained_settings(ctx).await? {
        ctx.enqueue(Task::PublishSignature(signature.id));
        return Ok(());
    }
    if let Some(forgotten) = find_forgotten(ctx, &marker::signature(signature.id)).await? {
        return opened(ctx, signature, forgotten).await;
    }
    let is_in_an_incident = match (cause.origin.trunk(), rules::base_of(cause)) {
        (None, Some(base)) => tracking::join_incident_on(ctx, signature, base).await?,
        _ => tracking::join_incident(ctx, signature).await?,
    };
    if is_in_an_incident || tracking::list_as_guest(ctx, signature, cause).await? {
        return Ok(());
    }
    ctx.repo
        .openings
        .retain(|opening| opening.signature != signature.id);
    if !rules::has_budget(
        &ctx.repo.openings,
        &cause.commit,
        ctx.settings.issues_per_day as usize,
        ctx.now,
    ) {
        return overflow::list(ctx, signature).await;
    }
    let opening = Opening {
        signature: signature.id,
        commit: cause.commit.clone(),
        at: ctx.now,
    };
    rules::record_opening(&mut ctx.repo.openings, opening);
    ctx.save_repo();
    open_own(ctx, signature).await
}

/// Looks once more for a first settings file, whose push may be late or lost. It may ask for a
/// trial, and an issue cannot be undone.
async fn has_gained_settings(ctx: &mut RepoContext<'_>) -> JobResult<bool> {
    if !ctx.repo.has_no_settings() {
        return Ok(false);
    }
    refresh(ctx).await?;
    Ok(ctx.repo.is_on_hold() || !ctx.repo.has_no_settings())
}

/// Leaves out the pull requests that may only have met an incident whose fix they lack.
async fn drop_stale_damage(
    ctx: &RepoContext<'_>,
    signature: &Signature,
    sightings: &mut Vec<Sighting>,
) -> JobResult {
    let on_pulls = sightings.iter().filter(|it| it.origin.pull().is_some());
    for base in BTreeSet::from_iter(on_pulls.filter_map(rules::base_of).cloned()) {
        for fixes in tracking::fixes_of_incidents(ctx, signature, &base).await? {
            let kept = |graph: &_| rules::without_stale(sightings, &base, &fixes, graph);
            *sightings = with_commit_graph(ctx, kept).await?;
        }
    }
    Ok(())
}

async fn open_own(ctx: &mut RepoContext<'_>, signature: &mut Signature) -> JobResult {
    if signature.is_hidden() {
        return Ok(());
    }
    let mut summary = Summarizer::default()
        .summary_of(ctx, signature.clone())
        .await?;
    *signature = summary.signature.clone();
    // In its own issue it is no guest and no bystander.
    (summary.signature.is_guest, summary.signature.is_bystander) = (false, false);
    let namesakes = namesakes_of(ctx, std::slice::from_ref(&summary)).await?;
    let new = new_issue(ctx, summary, &namesakes);
    match create(ctx, new, IssueKind::Own).await? {
        Some(created) => opened(ctx, signature, created).await,
        None => {
            signature.wants_own_issue = false;
            Ok(ctx.ledger.save_signature(signature).await?)
        }
    }
}

async fn opened(ctx: &mut RepoContext<'_>, signature: &mut Signature, issue: Issue) -> JobResult {
    signature.note(ctx.now, None, SignatureChange::Opened(issue.number));
    signature.linked_by = None;
    tracking::attach(ctx, signature, issue).await
}

fn new_issue(
    ctx: &RepoContext<'_>,
    summary: SignatureSummary,
    namesakes: &[IssueNumber],
) -> NewIssue {
    let frames = (summary.view.crash.place.iter()).chain(summary.view.own_frames());
    let Routing { labels, assignees } = rules::route_issue(&ctx.settings, frames);
    NewIssue {
        title: messages::issue_title(&summary.signature),
        body: messages::issue_body(&[summary], None, namesakes, &ctx.site()),
        labels,
        assignees,
    }
}

async fn reconsider_closed(
    ctx: &mut RepoContext<'_>,
    stored: &Issue,
    id: SignatureId,
) -> JobResult {
    let Some((mut issue, _)) = tracking::present_state(ctx, stored.number).await? else {
        return Ok(());
    };
    // Reading the issue may have merged the signature or moved it.
    let signature = ctx
        .ledger
        .signature(id)
        .await?
        .filter(|it| it.issue() == Some(issue.number));
    let (Some(mut signature), &IssueState::Completed { at, .. }) = (signature, &issue.state) else {
        return Ok(());
    };
    let Some(fixes) = ctx.ledger.fixes_of(&signature).await? else {
        return open_if_warranted(ctx, &mut signature, |sighting| sighting.began >= at).await;
    };
    let Some(commit) = returned_at(ctx, &signature, &fixes).await? else {
        return backports::note_unfixed_trunks(ctx, signature, &fixes).await;
    };
    rules::note_return(&mut signature, &mut issue, fixes, commit);
    ctx.ledger.save_signature(&signature).await?;
    if issue.locked && signature.is_hidden() {
        // It gets no successor, and the old issue would go on calling it fixed.
        return tracking::set_tracker(ctx, &mut signature, None).await;
    }
    if issue.locked {
        return match tracking::join_incident(ctx, &signature).await? {
            true => Ok(()),
            false => open_own(ctx, &mut signature).await,
        };
    }
    ctx.ledger.save_issue(&issue);
    ctx.enqueue(Task::PublishIssue(issue.number));
    Ok(())
}

/// For a breakage that has ended with no issue closed for it.
async fn reconsider_recovered(ctx: &mut RepoContext<'_>, signature: Signature) -> JobResult {
    let Some(fixes) = ctx.ledger.fixes_of(&signature).await? else {
        return Ok(());
    };
    if returned_at(ctx, &signature, &fixes).await?.is_none() {
        if let Some(number) = signature.issue() {
            ctx.enqueue(Task::PublishIssue(number));
        }
        return backports::note_unfixed_trunks(ctx, signature, &fixes).await;
    }
    for mut member in tracking::incident_of(ctx, &signature).await? {
        member.start_afresh(fixes.clone());
        announce(ctx, &member).await?;
        ctx.enqueue(Task::CheckBreakage(member.id));
    }
    Ok(())
}
