//! Takes events, logs and a repository's past into the ledger, and queues the publishing that they
//! call for.

mod artifacts;
mod cancellations;
mod families;
mod filing;
mod hand_in;
mod issues;
mod job_runs;
mod log_scan;
mod origin;
mod passes;
mod passing_logs;
mod past_issues;
mod past_runs;
mod pasted_crashes;
mod pastes;
mod pulls;
mod pushes;
mod rate_limit;
mod record;
mod repo_files;
mod repository;
mod scan;

pub use artifacts::scan_artifacts;
pub use cancellations::ask_timeout;
pub use past_issues::read_past_issues;
pub use past_runs::read_past_runs;
pub use record::record;
pub use repository::{open_repo, relist, retire};
pub use scan::scan;

use crate::jobs::context::{JobResult, RepoContext};
use crate::jobs::shared::tracking;
use crate::model::{Event, Timing};

pub async fn take_in(ctx: &mut RepoContext<'_>, event: &Event) -> JobResult {
    match event {
        Event::JobStarted { commit, name, at } => {
            job_runs::job_started(ctx, commit, name, *at).await
        }
        Event::JobEnded(reported) => job_runs::job_ended(ctx, reported.clone(), Timing::Live).await,
        Event::JobCancelled { job, check } => {
            cancellations::job_cancelled(ctx, job.clone(), *check).await
        }
        Event::Run(run) => job_runs::run_changed(ctx, run).await,
        Event::Pull(pull) => pulls::pull_changed(ctx, pull).await,
        Event::Retargeted(pull) => pulls::pull_retargeted(ctx, pull).await,
        Event::Push(push) => pushes::pushed(ctx, push).await,
        Event::Issue { action, issue } => issues::issue_changed(ctx, *action, issue).await,
        Event::IssueMoved {
            issue,
            to,
            is_private,
        } => {
            let to = to.clone().filter(|_| ctx.repo.private || !is_private);
            issues::note_title(ctx, issue, false).await?;
            tracking::issue_left(ctx, issue.number, to).await
        }
        Event::Comment {
            action,
            issue,
            comment,
        } => issues::comment_changed(ctx, *action, issue, comment).await,
    }
}
