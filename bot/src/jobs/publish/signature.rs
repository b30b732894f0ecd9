//! Opens a signature's issue, or reopens it, when the sightings warrant that.

use alibi_signatures::{Evidence, SignatureId};

use super::creation::{create, find_created, find_forgotten};
use super::summary::summary_of;
use crate::clients::github::NewIssue;
use crate::jobs::context::{JobResult, RepoContext};
use crate::jobs::shared::{latest_sightings, refresh, tracking, with_commit_graph};
use crate::messages;
use crate::messages::{SignatureSummary, marker};
use crate::model::{
    Deferred, Fixes, Issue, IssueKind, IssueState, Opening, Sighting, Signature, SignatureChange,
    Task,
};
use crate::rules;
use crate::rules::Routing;

pub async fn signature(ctx: &mut RepoContext<'_>, id: SignatureId) -> JobResult {
    let Some(mut signature) = ctx.ledger.signature(id).await? else {
        return Ok(());
    };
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
    match ctx.ledger.issue_of(&signature).await? {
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
            Ok(())
        }
        Some(issue) => reconsider_closed(ctx, &issue, id).await,
    }
}

async fn open_if_warranted(
    ctx: &mut RepoContext<'_>,
    signature: &mut Signature,
    counts: impl Fn(&Sighting) -> bool,
) -> JobResult {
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
    let Some(cause) = rules::warrants_issue(
        &seen.sightings,
        &seen.authors,
        ctx.settings.open_issue,
        ctx.now,
    ) else {
        return Ok(());
    };
    if let Some(forgotten) = find_forgotten(ctx, &marker::signature(signature.id)).await? {
        return opened(ctx, signature, forgotten).await;
    }
    if tracking::list_as_guest(ctx, signature, cause).await? {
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
        return list_in_overflow(ctx, signature).await;
    }
    if !ctx.settings.dry_run {
        let opening = Opening {
            signature: signature.id,
            commit: cause.commit.clone(),
            at: ctx.now,
        };
        rules::record_opening(&mut ctx.repo.openings, opening);
        ctx.save_repo();
    }
    open_own(ctx, signature).await
}

async fn open_own(ctx: &mut RepoContext<'_>, signature: &mut Signature) -> JobResult {
    let summary = summary_of(ctx, signature.clone()).await?;
    *signature = summary.signature.clone();
    let new = new_issue(ctx, summary);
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

fn new_issue(ctx: &RepoContext<'_>, summary: SignatureSummary) -> NewIssue {
    let frames = (summary.view.crash.place.iter()).chain(summary.view.own_frames());
    let Routing { labels, assignees } = rules::route_issue(&ctx.settings, frames);
    NewIssue {
        title: messages::issue_title(&summary.signature),
        body: messages::issue_body(&[summary], None, &ctx.site()),
        labels,
        assignees,
    }
}

async fn list_in_overflow(ctx: &mut RepoContext<'_>, signature: &mut Signature) -> JobResult {
    let Some(overflow) = overflow_issue(ctx, signature).await? else {
        return Ok(());
    };
    ctx.repo.overflow = Some(overflow.number);
    ctx.save_repo();
    signature.note(
        ctx.now,
        None,
        SignatureChange::ListedInOverflow(overflow.number),
    );
    tracking::attach(ctx, signature, overflow).await
}

async fn overflow_issue(ctx: &mut RepoContext<'_>, first: &Signature) -> JobResult<Option<Issue>> {
    if let Some(number) = ctx.repo.overflow
        && let Some((issue, _)) = tracking::present_state(ctx, number).await?
        && issue.is_open()
    {
        return Ok(Some(issue));
    }
    if let Some(created) = find_created(ctx, marker::OVERFLOW, IssueKind::Overflow).await? {
        return Ok(Some(created));
    }
    let new = NewIssue {
        title: messages::OVERFLOW_TITLE.to_owned(),
        body: messages::overflow_body(std::slice::from_ref(first), &ctx.site()),
        labels: ctx.settings.labels.clone(),
        assignees: Vec::new(),
    };
    create(ctx, new, IssueKind::Overflow).await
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
    let Some(fixes) = Fixes::of(&signature, &issue) else {
        return open_if_warranted(ctx, &mut signature, |sighting| sighting.began >= at).await;
    };
    let seen = latest_sightings(ctx, &signature).await?;
    let (policy, now) = (ctx.settings.open_issue, ctx.now);
    let returned_at = |graph: &_| rules::returned_at(&seen, &fixes, graph, policy, now);
    let Some(commit) = with_commit_graph(ctx, returned_at).await? else {
        return Ok(());
    };
    rules::note_return(&mut signature, &mut issue, fixes, commit);
    ctx.ledger.save_signature(&signature).await?;
    if issue.locked {
        return open_own(ctx, &mut signature).await;
    }
    ctx.ledger.save_issue(&issue);
    ctx.enqueue(Task::PublishIssue(issue.number));
    Ok(())
}
