//! Turns a webhook into the jobs that it causes.

use super::{job_runs, payload};

use super::payload::Envelope;
use crate::model::{Action, Event, Job, RepoTarget, Task};

/// The jobs that a delivery causes. Most cause none, and need not be stored.
pub fn jobs_for(
    name: &str,
    envelope: &Envelope,
    body: &[u8],
) -> Result<Vec<Job>, serde_json::Error> {
    let Some(installation) = envelope.installation.as_ref().map(|it| it.id) else {
        return Ok(Vec::new());
    };
    let action = envelope.action.unwrap_or(Action::Other);
    if matches!(name, "installation" | "installation_repositories") {
        let resume = (action == Action::Unsuspend).then_some(Job::Resume(installation));
        return Ok([Job::Installation(installation)]
            .into_iter()
            .chain(resume)
            .collect());
    }
    let Some(repo) = envelope.repository.as_ref().map(|it| it.id) else {
        return Ok(Vec::new());
    };
    let task = match (name, action) {
        ("repository", Action::Deleted) => Some(Task::Retire),
        ("repository", _) => Some(Task::Refresh),
        _ => event(name, action, body)?.map(|event| Task::Event(Box::new(event))),
    };
    let target = RepoTarget { installation, repo };
    Ok(task
        .map(|task| Job::Repo { target, task })
        .into_iter()
        .collect())
}

fn event(name: &str, action: Action, body: &[u8]) -> Result<Option<Event>, serde_json::Error> {
    use Action::{
        Assigned, Closed, Completed, Created, Deleted, Edited, Labeled, Reopened, Synchronize,
        Transferred, Unassigned, Unlabeled, Unlocked,
    };
    match (name, action) {
        ("check_run", Completed) => job_runs::check_run(body),
        ("status", _) => job_runs::status(body),
        ("workflow_run", _) => payload::run(body),
        ("pull_request", Created | Reopened | Synchronize | Edited | Closed | Unlocked) => {
            payload::pull(body)
        }
        ("push", _) => payload::push(body),
        (
            "issues",
            Created | Edited | Deleted | Reopened | Closed | Assigned | Unassigned | Labeled
            | Unlabeled | Transferred,
        ) => payload::issue(action, body),
        ("issue_comment", Created | Edited | Deleted) => payload::comment(action, body),
        _ => Ok(None),
    }
}
