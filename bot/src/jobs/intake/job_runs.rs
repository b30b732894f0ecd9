//! Takes in the jobs that start and end, and has the logs of those that failed read.

use jiff::Timestamp;

use super::{families, origin, passes};
use crate::clients::github::GitHubError;
use crate::jobs::context::{JobResult, RepoContext};
use crate::messages::SETTINGS_CHECK;
use crate::model::{
    CiJob, EndedJobRun, Ending, Event, External, JobId, JobRun, LogSource, PendingStatus,
    ReportedJobRun, RunId, Sha, Source, Task, Timing, WorkflowRun, github,
};
use crate::rules;

pub async fn job_ended(
    ctx: &mut RepoContext<'_>,
    reported: ReportedJobRun,
    timing: Timing,
) -> JobResult {
    let Some(ended) = describe(ctx, reported, timing).await? else {
        return Ok(());
    };
    if ended.ending == Ending::Passed {
        return passes::job_passed(ctx, ended).await;
    }
    families::job_failed(ctx, &ended.job_run).await?;
    read_log(ctx, ended).await
}

/// Has the log of a job run that did not pass read, unless that would add nothing.
pub(super) async fn read_log(ctx: &mut RepoContext<'_>, mut ended: EndedJobRun) -> JobResult {
    let JobRun {
        commit, job, id, ..
    } = &ended.job_run;
    let siblings = ctx.ledger.runs_of_job(job, commit).await?;
    if rules::is_copy_among(&ended, &siblings) {
        return Ok(());
    }
    match siblings.iter().find(|sibling| sibling.job_run.id == *id) {
        Some(_) if ended.timing == Timing::Historical => return Ok(()),
        // Read again, for it may have been history until now, but as the same sighting.
        Some(earlier) => ended.job_run = earlier.job_run.clone(),
        None => {}
    }
    ctx.enqueue_scan(ended);
    Ok(())
}

/// None if the job is ignored, or must wait for its workflow run.
pub(super) async fn describe(
    ctx: &mut RepoContext<'_>,
    reported: ReportedJobRun,
    timing: Timing,
) -> JobResult<Option<EndedJobRun>> {
    if ctx.settings.ignore_jobs.matches(&reported.name) || reported.name == SETTINGS_CHECK {
        return Ok(None);
    }
    match reported.source.clone() {
        Source::Actions { run, job } => of_actions(ctx, reported, run, job, timing).await,
        Source::External(external) => Ok(Some(of_external(ctx, reported, external).await?)),
        Source::MaybeActions { otherwise, .. } if reported.passed => {
            Ok(Some(of_external(ctx, reported, otherwise).await?))
        }
        Source::MaybeActions { job, otherwise } => match ctx.github.job(job).await {
            Ok(found) if found.head_sha == reported.commit => {
                let reported = ReportedJobRun::of_job(&found).unwrap_or(reported);
                of_actions(ctx, reported, found.run_id, job, timing).await
            }
            Ok(_) | Err(GitHubError::NotFound(_)) => {
                Ok(Some(of_external(ctx, reported, otherwise).await?))
            }
            Err(error) => Err(error.into()),
        },
    }
}

async fn of_actions(
    ctx: &mut RepoContext<'_>,
    reported: ReportedJobRun,
    run_id: RunId,
    job_id: JobId,
    timing: Timing,
) -> JobResult<Option<EndedJobRun>> {
    let run = match ctx.ledger.workflow_run(run_id).await? {
        Some(run) => run,
        None if reported.passed => {
            ctx.ledger.park_job_run(run_id, job_id, &reported);
            return Ok(None);
        }
        None => fetch_run(ctx, run_id).await?,
    };
    let job = CiJob {
        workflow: Some(run.workflow),
        name: reported.name.clone(),
    };
    Ok(Some(EndedJobRun {
        ending: reported.ending(),
        claim: rules::claim_of_run(&run, ctx.repo.id, |branch| ctx.is_trunk(branch)),
        job_run: JobRun {
            actions: Some((run_id, job_id)),
            event: Some(run.event),
            ..job_run(reported, job, run.began)
        },
        log: LogSource::Actions(job_id),
        run: Some(run),
        stated_branch: None,
        timing,
    }))
}

async fn of_external(
    ctx: &RepoContext<'_>,
    mut reported: ReportedJobRun,
    external: External,
) -> JobResult<EndedJobRun> {
    let started = ctx
        .ledger
        .pending_status(&reported.commit, &reported.name)
        .await?;
    let began = started.map_or(reported.started_at, |it| it.first.min(reported.started_at));
    let checked_out_at = started.map_or(reported.started_at, |it| it.last.min(reported.started_at));
    let claim = origin::claim_of_external(ctx, &reported.commit, &external).await?;
    // Anyone who can post a status chooses its link, so only a listed host's is shown.
    reported.page = external
        .link
        .clone()
        .filter(|link| ctx.is_listed_ci_link(link))
        .or(reported.page);
    let job = CiJob {
        workflow: None,
        name: reported.name.clone(),
    };
    Ok(EndedJobRun {
        ending: reported.ending(),
        claim,
        job_run: JobRun {
            checked_out_at,
            ..job_run(reported, job, began)
        },
        log: LogSource::External {
            link: external.link,
            output: external.output,
        },
        run: None,
        stated_branch: external.stated_branch,
        timing: Timing::Live,
    })
}

fn job_run(reported: ReportedJobRun, job: CiJob, began: Timestamp) -> JobRun {
    let ReportedJobRun {
        id,
        commit,
        page,
        started_at,
        completed_at,
        ..
    } = reported;
    JobRun {
        id,
        job,
        commit,
        url: page,
        actions: None,
        event: None,
        began,
        checked_out_at: began,
        started_at,
        completed_at,
    }
}

pub async fn job_started(
    ctx: &mut RepoContext<'_>,
    commit: &Sha,
    name: &str,
    at: Timestamp,
) -> JobResult {
    let earlier = ctx.ledger.pending_status(commit, name).await?;
    let (first, last) = earlier.map_or((at, at), |it| (it.first.min(at), it.last.max(at)));
    ctx.ledger
        .save_pending_status(commit, name, PendingStatus { first, last });
    if ctx.settings.ignore_jobs.matches(name) {
        return Ok(());
    }
    let (workflow, name) = (None, name.to_owned());
    families::job_is_unfinished(ctx, &CiJob { workflow, name }, commit, first).await
}

async fn fetch_run(ctx: &mut RepoContext<'_>, id: RunId) -> JobResult<WorkflowRun> {
    let run = ctx.github.run(id).await?;
    remember_run(ctx, &run).await
}

pub async fn run_changed(ctx: &mut RepoContext<'_>, run: &github::Run) -> JobResult {
    remember_run(ctx, run).await?;
    if run.status == github::RunStatus::Completed
        && ctx.ledger.rerun_request(run.id).await?.is_some()
    {
        ctx.enqueue(Task::Rerun(run.id));
    }
    Ok(())
}

/// Stores a workflow run, and lets the job runs that were waiting for it go on.
pub async fn remember_run(ctx: &mut RepoContext<'_>, run: &github::Run) -> JobResult<WorkflowRun> {
    let (stored, shown) = (
        ctx.ledger.workflow_run(run.id).await?,
        WorkflowRun::from(run),
    );
    let progress = |run: &WorkflowRun| (run.attempt, run.has_ended);
    if let Some(stored) = stored.filter(|stored| progress(stored) >= progress(&shown)) {
        return Ok(stored);
    }
    ctx.ledger.save_workflow_run(run.id, &shown);
    if shown.has_ended {
        families::run_ended(ctx, &run.head_sha, &shown).await?;
    }
    for reported in ctx.ledger.take_parked_job_runs(run.id).await? {
        ctx.enqueue(Task::Event(Box::new(Event::JobEnded(reported))));
    }
    Ok(shown)
}
