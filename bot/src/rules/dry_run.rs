//! How a real issue would stand, with both people's real changes and Alibi's imagined ones.

use crate::model::{DryRunThread, github};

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

/// Whether the thread is a real issue that is closed only in the dry run.
pub fn has_imagined_closing(thread: &DryRunThread) -> bool {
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
