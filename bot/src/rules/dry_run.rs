//! Lays a dry run's imagined changes over what is real, and takes them off again at its end.

use super::issue_state;
use crate::model::{
    DryRun, DryRunThread, Issue, IssueChange, IssueState, Signature, SignatureChange, github,
};

/// The `present` issue with what Alibi would have changed. What a person has changed since wins.
pub fn with_imagined_changes(present: github::Issue, thread: &DryRunThread) -> github::Issue {
    let (Some(then), imagined, mut issue) = (&thread.real, &thread.shown, present) else {
        return thread.shown.clone();
    };
    if issue.title == then.title {
        issue.title.clone_from(&imagined.title);
    }
    if !imagined.body.is_empty() {
        issue.body.clone_from(&imagined.body);
    }
    if closing(&issue) == closing(then) {
        (issue.state, issue.state_reason, issue.closed_at) = closing(imagined);
        issue.closed_by.clone_from(&imagined.closed_by);
    }
    (issue.labels).retain(|it| imagined.labels.contains(it) || !then.labels.contains(it));
    for label in &imagined.labels {
        if !then.labels.contains(label) && !issue.labels.contains(label) {
            issue.labels.push(label.clone());
        }
    }
    issue
}

/// An imagined closing is undone. A change of labels, and the reopening after a split, are due again.
/// Any other reopening is left for the next reading of the issue, which finds whether it is called for.
pub fn undo_imagined_writes(issue: &mut Issue, thread: &DryRunThread, dry_run: &DryRun) {
    if has_imagined_closing(thread) && issue_state(&issue.state, &thread.shown) == issue.state {
        issue.state = IssueState::Open;
    }
    let is_closed = |it: &github::Issue| it.state != github::State::Open;
    let is_reopened = thread.real.as_ref().is_some_and(is_closed) && !is_closed(&thread.shown);
    if is_reopened && issue.reopened_for == Some(IssueChange::ReopenSplit) {
        // Read as a duplicate, it would have its crashes merged again.
        issue.pending = Some(IssueChange::ReopenSplit);
    }
    if issue.open_since >= dry_run.since {
        issue.reopened_for = None;
    }
    let Some(real) = thread.real.as_ref().map(|it| it.label_names()) else {
        return;
    };
    let imagined = thread.shown.label_names();
    for added in imagined.difference(&real) {
        issue.labels.remove(added);
        issue.labels_to_add.insert(added.clone());
    }
    for removed in real.difference(&imagined) {
        issue.labels.insert(removed.clone());
        issue.labels_to_remove.insert(removed.clone());
    }
}

/// Takes out of the history a reopening of the thread that GitHub never saw.
pub fn forget_imagined_reopening(
    signature: &mut Signature,
    thread: &DryRunThread,
    dry_run: &DryRun,
) {
    let reason = thread.real.as_ref().and_then(|it| it.state_reason);
    if reason != Some(github::StateReason::Reopened) {
        let reopening = Some(SignatureChange::Reopened(thread.shown.number));
        (signature.history).retain(|it| it.change != reopening || it.at < dry_run.since);
    }
}

/// Forgets the fixes that only an imagined closing made, and the returns after them.
pub fn forget_imagined_fixes(signature: &mut Signature, dry_run: &DryRun) {
    let is_imagined = |at: &jiff::Timestamp| dry_run.silent_closings.contains(at);
    (signature.past_fixes).retain(|it| !is_imagined(&it.closed_at));
    if let Some(closed_at) = signature.fixed_at.filter(is_imagined) {
        (signature.fixed_at, signature.returned_at) = (None, None);
        signature.history.retain(|it| {
            it.at < closed_at || !matches!(it.change, Some(SignatureChange::Returned(_)))
        });
    }
}

/// Whether the thread is a real issue that is closed only in the dry run.
fn has_imagined_closing(thread: &DryRunThread) -> bool {
    let is_open = |issue: &github::Issue| issue.state == github::State::Open;
    thread.real.as_ref().is_some_and(is_open) && !is_open(&thread.shown)
}

fn closing(
    issue: &github::Issue,
) -> (
    github::State,
    Option<github::StateReason>,
    Option<jiff::Timestamp>,
) {
    (issue.state, issue.state_reason, issue.closed_at)
}
