//! Re-runs crashed Actions jobs, once their workflow run has ended.

use crate::clients::github::GitHubError;
use crate::jobs::context::{JobResult, RepoContext};
use crate::jobs::shared::request_rerun;
use crate::messages;
use crate::messages::{CrashVerdict, WriteAction};
use crate::model::{Pull, Reply, Requester, RerunRequest, RunId, Task, github};
use crate::rules;
use crate::rules::PullCrashes;
use crate::store::queue::JobError;

/// Under the `retry` setting, asks for a re-run of each workflow that failed of known flakes alone.
pub(super) async fn request_unasked(
    ctx: &mut RepoContext<'_>,
    pull: &Pull,
    crashes: &PullCrashes,
    verdicts: &[CrashVerdict],
) -> JobResult {
    if !ctx.settings.retry {
        return Ok(());
    }
    let flakes = verdicts
        .iter()
        .filter(|it| rules::is_known_flake(&it.verdict, it.rate.as_ref(), &it.follow_up));
    let flakes: Vec<_> = flakes.map(|it| it.signature).collect();
    for (run, failed) in rules::by_workflow_run(pull, &crashes.failures()) {
        let workflow = failed[0].job_run.job.workflow;
        let pending = ctx.ledger.rerun_request(run).await?;
        if !ctx.ledger.was_auto_rerun(&pull.head, workflow).await?
            && rules::retries_unasked(&failed, crashes, &flakes, pending.as_ref())
        {
            request_rerun(ctx, pull, &failed, Requester::Setting);
        }
    }
    Ok(())
}

pub async fn rerun(ctx: &mut RepoContext<'_>, id: RunId) -> JobResult {
    let Some(request) = ctx.ledger.rerun_request(id).await? else {
        return Ok(());
    };
    let outcome = meet(ctx, id, &request).await;
    let (Requester::Command(command), Err(error)) = (request.requester, &outcome) else {
        return outcome;
    };
    // Somebody waits for this re-run, so it is not left to the slow retries of an exhausted job.
    match error {
        JobError::Wait(_) => return outcome,
        JobError::Retry(_) if !ctx.is_last_try() => return outcome,
        JobError::Retry(error) | JobError::GiveUp(error) => {
            tracing::warn!(run = %id, "the re-run is given up: {error:#}");
        }
    }
    reply(ctx, &request, messages::rerun_failed(command));
    ctx.ledger.delete_rerun_request(id);
    Ok(())
}

async fn meet(ctx: &mut RepoContext<'_>, id: RunId, request: &RerunRequest) -> JobResult {
    let run = ctx.github.run(id).await?;
    if run.status != github::RunStatus::Completed {
        return Ok(());
    }
    let latest = ctx.github.latest_jobs(id).await?;
    let pull = ctx.ledger.pull(request.pull).await?;
    let jobs = rules::jobs_to_rerun(request, pull.as_ref(), &run.head_sha, &latest);
    if !jobs.is_empty() {
        start(ctx, &run, &jobs, request).await?;
    }
    ctx.ledger.delete_rerun_request(id);
    Ok(())
}

async fn start(
    ctx: &mut RepoContext<'_>,
    run: &github::Run,
    jobs: &[&github::Job],
    request: &RerunRequest,
) -> JobResult {
    if request.requester == Requester::Setting {
        ctx.ledger
            .save_auto_rerun(&run.head_sha, run.workflow_id, ctx.now);
    }
    let action = WriteAction::Rerun {
        run: run.id,
        pull: request.pull,
    };
    let names = messages::rerun_jobs(jobs.iter().map(|job| job.name.as_str()));
    let Some(writer) = ctx.live_writer(action, &names).await? else {
        return Ok(());
    };
    // GitHub takes one call for each attempt, so several jobs mean all that failed.
    let started = match jobs {
        [job] => writer.rerun_job(job.id).await,
        _ => writer.rerun_failed_jobs(run.id).await,
    };
    match (started, request.requester) {
        (Err(ref error @ GitHubError::Refused { ref message, .. }), _)
            if message.contains("already running") =>
        {
            Err(JobError::Retry(error.clone().into()))
        }
        (Err(GitHubError::Refused { message, .. }), Requester::Command(command)) => {
            reply(ctx, request, messages::rerun_refused(command, &message));
            Ok(())
        }
        (started, _) => Ok(started?),
    }
}

fn reply(ctx: &mut RepoContext<'_>, request: &RerunRequest, text: String) {
    ctx.enqueue(Task::Reply(Reply::comment(request.pull, text, request.at)));
}
