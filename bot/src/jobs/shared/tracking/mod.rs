//! Which issue tracks which signature, and what becomes of both when people change that.

mod adoption;
mod dry_run;
mod gathering;
mod guests;
mod incidents;
mod labels;
mod state;

use alibi_signatures::SignatureId;

pub use adoption::{adopt_if_first, release};
pub use dry_run::follow_dry_run;
pub use gathering::{gather_incident, join_incident, join_incident_on};
pub use guests::list_as_guest;
pub use incidents::{fixes_of_incidents, founders, incident_of, incidents_like, leave_incident};
pub use state::{issue_left, note_closing, present_state};

use crate::jobs::context::{JobResult, RepoContext};
use crate::jobs::shared::republish::withdraw_texts_about;
use crate::jobs::shared::track_record::{note_merge, note_split};
use crate::jobs::shared::{announce, republish_pulls};
use crate::model::{
    Fixes, Issue, IssueChange, IssueKind, Signature, SignatureChange, Task, Tracker,
};
use crate::rules;

/// Makes `issue` the signature's tracker.
pub async fn attach(
    ctx: &mut RepoContext<'_>,
    signature: &mut Signature,
    issue: Issue,
) -> JobResult {
    let tracker = Tracker::Here(issue.number);
    give(ctx, signature, issue);
    set_tracker(ctx, signature, Some(tracker)).await
}

/// The issue's half of [`attach`].
fn give(ctx: &mut RepoContext<'_>, signature: &Signature, mut issue: Issue) {
    if !issue.signatures.contains(&signature.id) {
        issue.signatures.push(signature.id);
    }
    if issue.kind != IssueKind::Overflow {
        issue.add_labels(&signature.labels);
    }
    ctx.ledger.save_issue(&issue);
}

pub async fn set_tracker(
    ctx: &mut RepoContext<'_>,
    signature: &mut Signature,
    tracker: Option<Tracker>,
) -> JobResult {
    if let Some(former) = ctx.ledger.issue_of(signature).await? {
        ctx.enqueue(Task::PublishIssue(former.number));
        signature.remember_fixes(Fixes::of(signature, &former));
    }
    signature.tracker = tracker;
    signature.wants_own_issue = false;
    signature.is_guest = false;
    signature.is_bystander = false;
    signature.unfixed_on.clear();
    announce(ctx, signature).await
}

/// Tracks a signature in an existing issue. An issue that Alibi opened for it becomes a duplicate.
pub async fn link(
    ctx: &mut RepoContext<'_>,
    signature: &mut Signature,
    issue: Option<Issue>,
    tracker: Tracker,
) -> JobResult {
    let former = ctx
        .ledger
        .issue_of(signature)
        .await?
        .filter(|former| former.kind == IssueKind::Own);
    match issue {
        Some(issue) => attach(ctx, signature, issue).await?,
        None => set_tracker(ctx, signature, Some(tracker.clone())).await?,
    }
    close_if_spare(ctx, former, tracker).await
}

/// Leaves one signature and one issue.
pub async fn merge(
    ctx: &mut RepoContext<'_>,
    mut merged: Signature,
    mut kept: Signature,
    by: Option<&str>,
) -> JobResult {
    republish_pulls(ctx, &merged, |_| true).await?;
    if merged.is_hidden() != kept.is_hidden() {
        withdraw_texts_about(ctx, if kept.is_hidden() { &merged } else { &kept });
    }
    note_merge(ctx, &merged, &kept).await?;
    ctx.ledger.merge(&mut merged, &mut kept).await?;
    merged.note(ctx.now, by, SignatureChange::MergedInto(kept.id));
    kept.note(ctx.now, by, SignatureChange::Absorbed(merged.id));
    ctx.ledger.save_signature(&merged).await?;

    let (spare, kept_issue) = (
        ctx.ledger.issue_of(&merged).await?,
        ctx.ledger.issue_of(&kept).await?,
    );
    kept.remember_fixes(Fixes::present(&merged, spare.as_ref()));
    let takes_over = rules::takes_over((&merged, spare.as_ref()), (&kept, kept_issue.as_ref()));
    let (issue, tracker) = match takes_over {
        true => (spare.clone(), merged.tracker),
        false => (kept_issue, kept.tracker.clone()),
    };
    match issue {
        Some(issue) => attach(ctx, &mut kept, issue).await?,
        None => set_tracker(ctx, &mut kept, tracker).await?,
    }
    match kept.tracker {
        Some(tracker) => close_if_spare(ctx, spare, tracker).await,
        None => Ok(()),
    }
}

/// A merged signature that can be restored, and the one that holds its fingerprints.
pub async fn restorable(
    ctx: &RepoContext<'_>,
    id: SignatureId,
) -> JobResult<Option<(Signature, Signature)>> {
    let merged = ctx.ledger.exact_signature(id).await?;
    let pair = merged.zip(ctx.ledger.signature(id).await?);
    Ok(pair.filter(|(merged, holder)| rules::can_restore(merged, holder)))
}

/// Gives a merged signature back its fingerprints and its issue.
pub async fn restore(
    ctx: &mut RepoContext<'_>,
    mut merged: Signature,
    mut holder: Signature,
    by: Option<&str>,
) -> JobResult {
    ctx.ledger.restore(&mut merged, &mut holder).await?;
    note_split(ctx, &merged, std::slice::from_ref(&holder)).await?;
    merged.note(ctx.now, by, SignatureChange::SplitFrom(holder.id));
    holder.note(ctx.now, by, SignatureChange::SplitOff(merged.id));

    if let Some(mut issue) = ctx.ledger.issue_of(&merged).await? {
        if rules::gives_issue_back(&holder, &merged, &issue) {
            holder.tracker = None;
        }
        issue.pending = Some(IssueChange::ReopenSplit);
        ctx.ledger.save_issue(&issue);
        ctx.enqueue(Task::PublishIssue(issue.number));
    }
    announce(ctx, &merged).await?;
    announce(ctx, &holder).await
}

/// Closes an issue as a duplicate if it is no longer about anything.
pub async fn close_if_spare(
    ctx: &mut RepoContext<'_>,
    issue: Option<Issue>,
    of: Tracker,
) -> JobResult {
    let Some(mut issue) = issue else {
        return Ok(());
    };
    if issue.kind != IssueKind::Overflow
        && issue.is_open()
        && rules::leads(ctx.ledger.tracked_by(&issue).await?).is_empty()
    {
        guests::release_guests(ctx, &issue).await?;
        incidents::move_bystanders(ctx, &issue, &of).await?;
        issue.pending = Some(IssueChange::CloseDuplicate { of });
        ctx.ledger.save_issue(&issue);
    }
    ctx.enqueue(Task::PublishIssue(issue.number));
    Ok(())
}
