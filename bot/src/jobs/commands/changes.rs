//! The commands that change one signature.

use jiff::SignedDuration;

use super::{Answer, Request, found};
use crate::jobs::context::{JobResult, RepoContext};
use crate::jobs::shared::{announce, set_visibility, tracking};
use crate::messages;
use crate::model::{
    Deferred, FixTarget, Fixes, Ignore, Issue, IssueKind, Refusal, Signature, SignatureChange,
    Task, Visibility,
};
use crate::rules;

const MAX_LABELS: usize = 20;
const IGNORING: &str = "ignoring";
const HIDING: &str = "hiding";

pub async fn label(
    ctx: &mut RepoContext<'_>,
    request: &Request<'_>,
    mut signature: Signature,
    labels: Vec<String>,
) -> Answer {
    let labels = unsettled(labels, &mut signature, request);
    signature.labels.extend(labels.iter().cloned());
    if signature.labels.len() > MAX_LABELS {
        return Err(Refusal::BadLabels.into());
    }
    relabel_issue(ctx, &signature, |issue| issue.add_labels(&labels)).await?;
    note_labels(ctx, request, signature, SignatureChange::Labelled, labels).await
}

pub async fn unlabel(
    ctx: &mut RepoContext<'_>,
    request: &Request<'_>,
    mut signature: Signature,
    labels: Vec<String>,
) -> Answer {
    let labels = unsettled(labels, &mut signature, request);
    signature
        .labels
        .retain(|kept| !labels.iter().any(|label| label.eq_ignore_ascii_case(kept)));
    relabel_issue(ctx, &signature, |issue| issue.remove_labels(&labels)).await?;
    note_labels(ctx, request, signature, SignatureChange::Unlabelled, labels).await
}

/// The labels on which no later comment has had the last word.
fn unsettled(mut labels: Vec<String>, signature: &mut Signature, request: &Request) -> Vec<String> {
    labels.retain(|label| signature.note_command(&format!("label {label}"), request.comment));
    labels
}

async fn note_labels(
    ctx: &mut RepoContext<'_>,
    request: &Request<'_>,
    mut signature: Signature,
    change: fn(Vec<String>) -> SignatureChange,
    labels: Vec<String>,
) -> Answer {
    if !labels.is_empty() {
        signature.note(ctx.now, Some(request.by), change(labels));
        ctx.ledger.save_signature(&signature).await?;
    }
    Ok(None)
}

/// An overflow issue is about many signatures, so it takes the labels of none.
async fn relabel_issue(
    ctx: &mut RepoContext<'_>,
    signature: &Signature,
    change: impl FnOnce(&mut Issue),
) -> JobResult {
    if let Some(mut issue) = ctx
        .ledger
        .issue_of(signature)
        .await?
        .filter(|issue| issue.kind != IssueKind::Overflow)
    {
        change(&mut issue);
        ctx.ledger.save_issue(&issue);
        ctx.enqueue(Task::PublishIssue(issue.number));
    }
    Ok(())
}

pub async fn open(
    ctx: &mut RepoContext<'_>,
    request: &Request<'_>,
    mut signature: Signature,
) -> Answer {
    if signature.is_hidden() {
        return Err(Refusal::IsHidden(signature.id).into());
    }
    let issue = ctx.ledger.issue_of(&signature).await?;
    let is_stopgap = issue.is_some_and(|issue| rules::is_stopgap(&signature, &issue));
    if let Some(tracker) = signature.tracker.clone().filter(|_| !is_stopgap) {
        return Err(Refusal::AlreadyTracked(tracker).into());
    }
    if !ctx.github.repository().await?.has_issues {
        return Err(Refusal::IssuesAreOff.into());
    }
    if signature.is_bystander {
        let members = tracking::incident_of(ctx, &signature).await?;
        tracking::leave_incident(ctx, signature, members, request.by).await?;
        return Ok(None);
    }
    signature.wants_own_issue = true;
    noted(ctx, request, signature, SignatureChange::AskedForIssue).await
}

pub async fn ignore(
    ctx: &mut RepoContext<'_>,
    request: &Request<'_>,
    mut signature: Signature,
    span: Option<SignedDuration>,
) -> Answer {
    if !signature.note_command(IGNORING, request.comment) {
        return Ok(None);
    }
    let until = span.map(|span| ctx.now + span);
    signature.ignore = Some(Ignore { until });
    if let Some(until) = until {
        ctx.ledger
            .save_deferred(signature.id, Deferred { until: Some(until) });
    }
    noted(ctx, request, signature, SignatureChange::Ignored { until }).await
}

pub async fn unignore(
    ctx: &mut RepoContext<'_>,
    request: &Request<'_>,
    mut signature: Signature,
) -> Answer {
    if !signature.note_command(IGNORING, request.comment) {
        return Ok(None);
    }
    signature.ignore = None;
    noted(ctx, request, signature, SignatureChange::Unignored).await
}

pub async fn hide(
    ctx: &mut RepoContext<'_>,
    request: &Request<'_>,
    mut signature: Signature,
) -> Answer {
    if !signature.note_command(HIDING, request.comment) {
        return Ok(None);
    }
    signature.note(ctx.now, Some(request.by), SignatureChange::Hidden);
    set_visibility(ctx, &mut signature, Visibility::Hidden).await?;
    Ok(Some(messages::hid(signature.id)))
}

pub async fn unhide(
    ctx: &mut RepoContext<'_>,
    request: &Request<'_>,
    mut signature: Signature,
) -> Answer {
    if signature.note_command(HIDING, request.comment) {
        signature.note(ctx.now, Some(request.by), SignatureChange::Unhidden);
        set_visibility(ctx, &mut signature, Visibility::Unhidden).await?;
    }
    Ok(None)
}

pub async fn fixed_by(
    ctx: &mut RepoContext<'_>,
    request: &Request<'_>,
    mut signature: Signature,
    target: FixTarget,
) -> Answer {
    let fix = match target {
        FixTarget::Commit(hash) => {
            found(
                ctx.github.commit(hash.as_str()).await,
                Refusal::NoSuchCommit,
            )?
            .sha
        }
        FixTarget::Pull(number) => {
            let pull = found(
                ctx.github.pull(number).await,
                Refusal::NotAMergedPull(number),
            )?;
            (pull.merged_as().cloned()).ok_or(Refusal::NotAMergedPull(number))?
        }
    };
    let change = SignatureChange::NamedFix(fix.clone());
    if !signature.fixes.contains(&fix) {
        signature.fixes.push(fix.clone());
    }
    let issue = ctx.ledger.issue_of(&signature).await?;
    let counts = Fixes::present(&signature, issue.as_ref()).is_some();
    let reply = match rules::fix_of_hidden(&signature, &fix, ctx.now) {
        _ if counts => None,
        Some(fixes) => {
            signature.remember_fixes([fixes]);
            Some(messages::fix_counts_now())
        }
        None => Some(messages::fix_awaits_closing()),
    };
    noted(ctx, request, signature, change).await?;
    Ok(reply)
}

async fn noted(
    ctx: &mut RepoContext<'_>,
    request: &Request<'_>,
    mut signature: Signature,
    change: SignatureChange,
) -> Answer {
    signature.note(ctx.now, Some(request.by), change);
    announce(ctx, &signature).await?;
    Ok(None)
}
