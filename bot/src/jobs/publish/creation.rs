//! Opens an issue exactly once, although GitHub may create it and still answer with an error.

use jiff::SignedDuration;

use crate::clients::github::{GitHubError, NewIssue};
use crate::jobs::context::{JobResult, RepoContext};
use crate::jobs::shared::tracking;
use crate::messages::marker;
use crate::model::{Issue, IssueIntent, IssueKind, IssueNumber, Task, Tracker, github};
use crate::store::queue::JobError;

/// How far GitHub's clock may be behind ours.
pub(super) const CLOCK_SLACK: SignedDuration = SignedDuration::from_mins(15);

/// Opens an issue, except where issues are turned off. Call [`find_created`] with the
/// body's marker first.
pub async fn create(
    ctx: &mut RepoContext<'_>,
    new: NewIssue,
    kind: IssueKind,
) -> JobResult<Option<Issue>> {
    let marker = marker::leading(&new.body).unwrap_or_default();
    if ctx.ledger.issue_intent(marker).await?.is_none() {
        let intent = IssueIntent {
            at: ctx.now,
            heard_of: None,
        };
        ctx.ledger.save_issue_intent(marker, &intent);
    }
    let mut writer = ctx.writer().await?;
    let created = match writer.create_issue(&new).await {
        // An assignee who has left the project must not keep the issue from opening.
        Err(GitHubError::Refused { status: 422, .. }) if !new.assignees.is_empty() => {
            writer
                .create_issue(&NewIssue {
                    assignees: Vec::new(),
                    ..new.clone()
                })
                .await
        }
        answer => answer,
    };
    ctx.ledger.delete_issue_intent(marker);
    match created {
        Ok(created) => Ok(Some(Issue::of(&created, kind))),
        Err(GitHubError::Gone(_)) => {
            ctx.enqueue(Task::Refresh);
            Ok(None)
        }
        Err(error) => Err(error.into()),
    }
}

/// The issue that an earlier try created without hearing of it.
pub async fn find_created(
    ctx: &mut RepoContext<'_>,
    marker: &str,
    kind: IssueKind,
) -> JobResult<Option<Issue>> {
    let Some(intent) = ctx.ledger.issue_intent(marker).await? else {
        return Ok(None);
    };
    if let Some(issue) = intent.heard_of {
        ctx.ledger.delete_issue_intent(marker);
        return Ok(Some(Issue { kind, ..issue }));
    }
    let listed = match ctx.github.issues_since(intent.at - CLOCK_SLACK).await {
        Err(GitHubError::Gone(_)) => Vec::new(),
        listed => listed?,
    };
    ctx.ledger.delete_issue_intent(marker);
    for issue in listed
        .iter()
        .filter(|issue| marker::leading(&issue.body) == Some(marker))
    {
        // One that the ledger knows is a predecessor.
        if ctx.is_own(&issue.user).await? && ctx.ledger.issue(issue.number).await?.is_none() {
            return Ok(Some(Issue::of(issue, kind)));
        }
    }
    Ok(None)
}

/// An issue of Alibi's that the ledger has forgotten, as it does when a backup is restored.
pub async fn find_forgotten(ctx: &RepoContext<'_>, marker: &str) -> JobResult<Option<Issue>> {
    let own = ctx.own_login().await?;
    let listed = ctx.if_available(ctx.github.issues_by(own).await)?;
    let mut listed = listed.unwrap_or_default();
    listed.retain(|issue| issue.user.login == own && marker::leading(&issue.body) == Some(marker));
    // The newest may be a successor, unless it is a spare copy.
    listed.sort_by_key(|issue| issue.state_reason == Some(github::StateReason::Duplicate));
    for issue in &listed {
        if ctx.ledger.issue(issue.number).await?.is_none() {
            return Ok(Some(Issue::of(issue, IssueKind::Own)));
        }
    }
    Ok(None)
}

/// Closes an issue that Alibi created and does not know: a write that landed after the search for
/// it, or one by a replica that had been paused.
pub async fn close_spare_issue(
    ctx: &mut RepoContext<'_>,
    number: IssueNumber,
    marker: &str,
) -> JobResult {
    if ctx.ledger.issue(number).await?.is_some() {
        return Ok(());
    }
    if ctx.ledger.issue_intent(marker).await?.is_some() {
        return Err(JobError::Retry(anyhow::anyhow!(
            "the job that opened #{number} has not ended"
        )));
    }
    let original = match marker::signature_in(marker) {
        Some(id) => ctx
            .ledger
            .signature(id)
            .await?
            .and_then(|signature| signature.tracker),
        None if marker == marker::DIGEST => {
            let digest = ctx.repo.weekly_digest.filter(|it| it.issue != number);
            digest.map(|it| Tracker::Here(it.issue))
        }
        None => ctx
            .repo
            .overflow
            .filter(|_| marker == marker::OVERFLOW)
            .map(Tracker::Here),
    };
    let Some(original) = original else {
        return Ok(());
    };
    let shown = ctx.unless_gone(ctx.issue(number).await)?;
    let spare = shown.map(|shown| Issue::of(&shown, IssueKind::Own));
    tracking::close_if_spare(ctx, spare, original).await
}
