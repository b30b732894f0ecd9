//! The handler that each job goes to.

use futures_util::future::{self, BoxFuture, FutureExt};

use super::app::App;
use super::context::{JobResult, RepoContext};
use super::spec::priority_of;
use super::{commands, intake, publish, upkeep};
use crate::jobs::shared::{follow_hide_kinds, refresh, tracking, unless_held};
use crate::model::{Job, RepoTarget, Task};
use crate::store::queue::{Attempt, Handler, Priority, ReplayState};

impl Handler<Job> for App {
    async fn handle(&self, job: Job, attempt: &mut Attempt<Job>) -> JobResult {
        match job {
            Job::Repo { target, task } => run_task(self, attempt, target, task).await,
            Job::Scan { target, ended } => intake::scan(self, attempt, target, *ended).await,
            Job::ReadArtifacts {
                target,
                console,
                ids,
                runs,
            } => intake::scan_artifacts(self, attempt, target, *console, &ids, runs).await,
            Job::AskTimeout {
                target,
                ended,
                check,
            } => intake::ask_timeout(self, attempt, target, ended, check).await,
            Job::Installation(id) => upkeep::sync_installation(self, attempt, id).await,
            Job::Resume(id) => Ok(attempt.revive(id.0).await?),
            Job::RecoverDeliveries => upkeep::recover_deliveries(self, attempt).await,
            Job::HourlyRound => upkeep::hourly_round(self, attempt).await,
        }
    }
}

async fn run_task(
    app: &App,
    attempt: &mut Attempt<Job>,
    target: RepoTarget,
    task: Task,
) -> JobResult {
    let Some(mut ctx) = intake::open_repo(app, attempt, target, &task).await? else {
        attempt.ending = ReplayState::Dropped;
        return Ok(());
    };
    upkeep::clean_once(&mut ctx).boxed().await?;
    if ctx.repo.settings_are_stale && priority_of(&task) > Priority::Intake {
        refresh(&mut ctx).await?;
    }
    // Before and after, since the task itself may read new settings.
    follow_settings(&mut ctx).boxed().await?;
    if let Some(task) = unless_held(&mut ctx, task) {
        carry_out(&mut ctx, target, task).await?;
    }
    follow_settings(&mut ctx).boxed().await?;
    ctx.finish().await
}

async fn follow_settings(ctx: &mut RepoContext<'_>) -> JobResult {
    tracking::follow_dry_run(ctx).await?;
    follow_hide_kinds(ctx).await
}

/// Each handler is boxed, since together they would not fit a thread's stack in a debug build.
fn carry_out<'a>(
    ctx: &'a mut RepoContext<'_>,
    target: RepoTarget,
    task: Task,
) -> BoxFuture<'a, JobResult> {
    match task {
        Task::Event(event) => Box::pin(async move {
            intake::take_in(ctx, &event).await?;
            commands::run_in(ctx, &event).await
        }),
        Task::Record(scanned) => intake::record(ctx, *scanned).boxed(),
        Task::Refresh => refresh(ctx).boxed(),
        Task::Listed(repository) => Box::pin(async move { intake::relist(ctx, &repository).await }),
        Task::Retire => future::ready(intake::retire(ctx, target.installation)).boxed(),
        Task::PastIssues(step) => intake::read_past_issues(ctx, step).boxed(),
        Task::PastRuns(step) => intake::read_past_runs(ctx, step).boxed(),
        Task::PublishSignature(id) => publish::signature(ctx, id).boxed(),
        Task::OpenIssue(id) => commands::open_from_dashboard(ctx, id).boxed(),
        Task::CheckBreakage(id) => upkeep::check_breakage(ctx, id).boxed(),
        Task::FindOutcomes(verdicts) => upkeep::find_outcomes(ctx, verdicts).boxed(),
        Task::PublishIssue(number) => publish::issue(ctx, number).boxed(),
        Task::PublishPull(number) => publish::pull(ctx, number).boxed(),
        Task::PublishDigest(reason) => publish::weekly_digest(ctx, reason).boxed(),
        Task::Reply(reply) => publish::reply(ctx, reply).boxed(),
        Task::Withdraw(step) => publish::withdraw(ctx, step).boxed(),
        Task::ReportSettings(broken) => publish::broken_settings(ctx, broken).boxed(),
        Task::Rerun(run) => publish::rerun(ctx, run).boxed(),
        Task::DeleteSpareComments { thread, marker } => {
            Box::pin(async move { publish::delete_spare_comments(ctx, thread, &marker).await })
        }
        Task::CloseSpareIssue { number, marker } => {
            Box::pin(async move { publish::close_spare_issue(ctx, number, &marker).await })
        }
        Task::Clean => future::ok(()).boxed(),
        Task::Reindex => upkeep::reindex(ctx).boxed(),
        Task::Sweep => upkeep::sweep(ctx).boxed(),
        Task::Prune(step) => upkeep::prune(ctx, step).boxed(),
    }
}
