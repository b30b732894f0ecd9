//! Where each job stands in the queue: its key, its lane and its priority.
//!
//! Jobs with one key coalesce. Keys are stored, so they are part of the store's format.

use crate::model::{
    EndedJobRun, Event, InstallationId, Job, PastIssuesStep, PastRunsStep, Reply, Task, Timing,
    VerdictsOf, digest,
};
use crate::rules;
use crate::store::queue::{Lane, Priority, Spec, Work};

/// The jobs that are queued at each start. Each queues its own next run.
pub const PERIODIC_JOBS: [Job; 2] = [Job::RecoverDeliveries, Job::HourlyRound];

impl Work for Job {
    fn spec(&self) -> Spec {
        let parallel = |key, priority, installation: Option<InstallationId>| Spec {
            key,
            lane: Lane::Parallel,
            priority,
            group: installation.map(|id| id.0),
            periodic: installation.is_none(),
        };
        match self {
            Self::Repo { target, task } => Spec {
                key: format!("repo {} {}", target.repo, task_key(task)),
                lane: Lane::Exclusive(target.repo.0),
                priority: priority_of(task),
                group: Some(target.installation.0),
                periodic: matches!(task, Task::Sweep | Task::Prune(_)),
            },
            Self::Scan { target, ended } => {
                let key = format!("repo {} inspect {}", target.repo, job_run_key(ended));
                let priority = match rules::can_wait(ended) {
                    true => Priority::Idle,
                    false => Priority::Intake,
                };
                parallel(key, priority, Some(target.installation))
            }
            Self::ReadArtifacts {
                target, console, ..
            } => {
                let key = format!(
                    "repo {} artifacts {}",
                    target.repo,
                    job_run_key(&console.ended)
                );
                parallel(key, Priority::Background, Some(target.installation))
            }
            Self::AskTimeout { target, check, .. } => {
                let key = format!("repo {} ask timeout {check}", target.repo);
                parallel(key, Priority::Background, Some(target.installation))
            }
            Self::Installation(id) => {
                parallel(format!("installation {id}"), Priority::Intake, Some(*id))
            }
            Self::Resume(id) => parallel(format!("resume {id}"), Priority::Intake, Some(*id)),
            Self::RecoverDeliveries => {
                parallel("recover deliveries".to_owned(), Priority::Intake, None)
            }
            Self::HourlyRound => parallel("hourly round".to_owned(), Priority::Intake, None),
        }
    }
}

/// Intake comes before publishing, so that a burst of events costs one write.
pub(super) fn priority_of(task: &Task) -> Priority {
    match task {
        Task::Record(scanned) => match scanned.ended.timing {
            Timing::Live => Priority::Intake,
            Timing::Historical => Priority::Background,
        },
        Task::Event(_) | Task::Refresh | Task::Listed(_) | Task::Retire | Task::Clean => {
            Priority::Intake
        }
        Task::PublishSignature(_)
        | Task::OpenIssue(_)
        | Task::CheckBreakage(_)
        | Task::PublishIssue(_)
        | Task::PublishPull(_)
        | Task::PublishDigest(_)
        | Task::ReportSettings(_)
        | Task::Rerun(_)
        | Task::DeleteSpareComments { .. }
        | Task::CloseSpareIssue { .. } => Priority::Publish,
        // Anyone can ask for replies, so they must not hold up verdicts.
        Task::Reply(_) => Priority::Reply,
        // After publishing, which has better texts for what is still open.
        Task::Withdraw(_) => Priority::Reply,
        Task::PastIssues(_)
        | Task::PastRuns(_)
        | Task::FindOutcomes(_)
        | Task::Reindex
        | Task::Sweep
        | Task::Prune(_) => Priority::Background,
    }
}

pub(super) fn task_key(task: &Task) -> String {
    match task {
        Task::Event(event) => format!("event {}", event_key(event)),
        Task::Record(scanned) => format!("record {}", job_run_key(&scanned.ended)),
        Task::Refresh => "refresh".to_owned(),
        Task::Listed(_) => "listed".to_owned(),
        Task::Retire => "retire".to_owned(),
        Task::PublishSignature(id) => format!("publish signature {id}"),
        Task::OpenIssue(id) => format!("open issue {id}"),
        Task::CheckBreakage(id) => format!("check breakage {id}"),
        Task::FindOutcomes(VerdictsOf::Pull(number)) => format!("outcomes of pull {number}"),
        Task::FindOutcomes(VerdictsOf::Signature(id)) => format!("outcomes of signature {id}"),
        Task::PublishIssue(number) => format!("publish issue {number}"),
        Task::PublishPull(number) => format!("publish pull {number}"),
        Task::PublishDigest(reason) => format!("publish digest {reason:?}"),
        Task::Reply(reply) => format!("remark {}", reply_key(reply)),
        Task::Withdraw(step) => format!("withdraw {}", digest(format!("{step:?}"))),
        Task::ReportSettings(_) => "report settings".to_owned(),
        Task::Rerun(run) => format!("rerun {run}"),
        Task::DeleteSpareComments { thread, marker } => {
            format!("fold comments {thread} {}", digest(marker))
        }
        Task::CloseSpareIssue { number, .. } => format!("fold issue {number}"),
        Task::PastIssues(PastIssuesStep::Thread(thread)) => {
            format!("import thread {}", thread.number)
        }
        Task::PastIssues(PastIssuesStep::Titles(_)) => "import titles".to_owned(),
        Task::PastIssues(_) => "import issues".to_owned(),
        Task::PastRuns(PastRunsStep::Runs { branch, .. }) => {
            format!("history runs {}", branch.as_deref().unwrap_or_default())
        }
        Task::PastRuns(PastRunsStep::Jobs(run)) => format!("history jobs {run}"),
        Task::PastRuns(PastRunsStep::Reverts(_)) => "history reverts".to_owned(),
        Task::Clean => "clean".to_owned(),
        Task::Reindex => "reindex".to_owned(),
        Task::Sweep => "sweep".to_owned(),
        Task::Prune(_) => "prune".to_owned(),
    }
}

/// The digest of the event's `Debug` text, with the type's name that format 1 has there.
fn event_key(event: &Event) -> String {
    digest(format!("{event:?}").replacen("JobEnded(ReportedJobRun", "JobEnded(JobReport", 1))
}

fn job_run_key(ended: &EndedJobRun) -> String {
    match ended.timing {
        Timing::Live => ended.job_run.id.clone(),
        Timing::Historical => format!("past {}", ended.job_run.id),
    }
}

fn reply_key(reply: &Reply) -> String {
    let text = reply.text.as_deref().unwrap_or_default();
    match reply.command {
        Some(command) => format!("to {}", command.comment),
        None => format!("on {} {}", reply.thread, digest(text)),
    }
}
