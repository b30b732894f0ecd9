//! Reads crashes from the ledger, and asks for the jobs that had them to be run again.

use alibi_signatures::FingerprintId;

use crate::jobs::context::{JobResult, RepoContext};
use crate::messages::CrashView;
use crate::model::{Pull, RecordedJobRun, Requester, RerunRequest, Task};
use crate::rules;
use crate::rules::{CrashGroup, PullCrashes};
use crate::store::queue::JobError;

/// The crashes that stand on a pull request's head and its merge queue commit.
pub async fn crashes_on(ctx: &RepoContext<'_>, pull: &Pull) -> JobResult<PullCrashes> {
    let mut job_runs = Vec::new();
    for commit in pull.tested_commits() {
        job_runs.extend(ctx.ledger.job_runs_on(commit).await?);
    }
    job_runs.retain(|it| !ctx.settings.ignore_jobs.matches(&it.job_run.job.name));
    let hits = rules::standing_hits(&job_runs);
    let fingerprints = hits.iter().map(|hit| hit.crash.fingerprint).collect();
    let ambiguous = ctx.ledger.ambiguous_among(fingerprints).await?;

    let mut groups: Vec<CrashGroup> = Vec::new();
    for mut hit in hits {
        let id = hit.crash.fingerprint;
        hit.crash.specific = ambiguous.is_still_specific(id, hit.crash.specific);
        if let Some(group) = groups
            .iter_mut()
            .find(|it| it.signature.fingerprints.contains(&id))
        {
            group.hits.push(hit);
        } else if let Some(signature) = ctx.ledger.signature_of(id).await? {
            groups.push(CrashGroup {
                signature,
                hits: vec![hit],
            });
        }
    }
    Ok(PullCrashes { job_runs, groups })
}

/// The first crash that had a fingerprint, ready to be shown.
pub async fn crash_view(ctx: &RepoContext<'_>, id: FingerprintId) -> JobResult<CrashView> {
    let (stored, rules) = (ctx.ledger.fingerprint(id).await?, &ctx.settings.rules);
    match stored.zip(ctx.ledger.first_crash(id).await?) {
        Some((stored, finding)) => {
            let fingerprint = stored.by_todays_rules(&finding, rules);
            Ok(CrashView::of(finding, fingerprint, rules))
        }
        None => Err(JobError::GiveUp(anyhow::anyhow!(
            "fingerprint {id} has no stored crash"
        ))),
    }
}

/// Asks for one re-run of each workflow run that `jobs` belong to.
pub fn request_rerun(
    ctx: &mut RepoContext<'_>,
    pull: &Pull,
    jobs: &[&RecordedJobRun],
    requester: Requester,
) {
    for (run, jobs) in rules::by_workflow_run(pull, jobs) {
        let request = RerunRequest {
            pull: pull.number,
            jobs: jobs.iter().map(|it| it.job_run.clone()).collect(),
            requester,
            at: ctx.now,
        };
        ctx.ledger.save_rerun_request(run, &request);
        ctx.enqueue(Task::Rerun(run));
    }
}
