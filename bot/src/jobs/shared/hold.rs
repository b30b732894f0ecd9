//! Keeps all but the check on the settings from GitHub, while a first settings file is broken.

use crate::jobs::context::{JobResult, RepoContext};
use crate::jobs::spec::{priority_of, task_key};
use crate::model::{Event, HeldTask, Task};
use crate::store::queue::Priority;

/// Puts the task aside if it has to wait for good settings, and else gives it back.
pub fn unless_held(ctx: &mut RepoContext<'_>, task: Task) -> Option<Task> {
    if ctx.repo.is_on_hold() && needs_settings(&task) {
        hold(ctx, task);
        ctx.end_as_held();
        return None;
    }
    if awaits_writing(ctx, &task) {
        hold(ctx, task.clone());
    }
    Some(task)
}

/// A dry run only imagines a withdrawal, so what was posted before must still be taken back after it.
fn awaits_writing(ctx: &RepoContext<'_>, task: &Task) -> bool {
    ctx.settings.dry_run && matches!(task, Task::Withdraw(_))
}

fn hold(ctx: &mut RepoContext<'_>, task: Task) {
    let at = ctx.now;
    ctx.ledger
        .hold_task(task_key(&task), &HeldTask { task, at });
}

/// Queues what was put aside, if the hold is over.
pub(super) async fn release_held(ctx: &mut RepoContext<'_>) -> JobResult {
    let mut released = Vec::new();
    if !ctx.repo.is_on_hold() {
        for held in ctx.ledger.take_held_tasks().await? {
            match awaits_writing(ctx, &held.task) {
                // With a new time, so that it is not pruned.
                true => hold(ctx, held.task),
                false => released.push(held.task),
            }
        }
    }
    ctx.resume(released).await
}

fn needs_settings(task: &Task) -> bool {
    match task {
        Task::ReportSettings(_) => false,
        // The reply to a command is worded as it runs, and the settings decide what it may say.
        Task::Event(event) => {
            matches!(&**event, Event::Comment { comment, .. } if comment.body.contains("/alibi"))
        }
        _ => matches!(priority_of(task), Priority::Publish | Priority::Reply),
    }
}
