//! Reads crashes from the ledger, and asks for the jobs that had them to be run again.

use alibi_signatures::{Finding, FingerprintId};

use crate::jobs::context::{JobResult, RepoContext};
use crate::messages::CrashView;
use crate::model::{
    Pull, RecordedJobRun, Requester, RerunRequest, Sha, Signature, StoredFingerprint, Task,
};
use crate::rules;
use crate::rules::{ComparedCrash, CrashGroup, Hit, PullCrashes};
use crate::store::queue::JobError;

/// The crashes that stand on a pull request's head and its merge queue commit.
pub async fn crashes_on(ctx: &RepoContext<'_>, pull: &Pull) -> JobResult<PullCrashes> {
    let job_runs = job_runs_on(ctx, &Vec::from_iter(pull.tested_commits().cloned())).await?;
    let groups = grouped(ctx, rules::standing_hits(&job_runs)).await?;
    Ok(PullCrashes { job_runs, groups })
}

/// Without the jobs that the settings ignore.
pub async fn job_runs_on(ctx: &RepoContext<'_>, commits: &[Sha]) -> JobResult<Vec<RecordedJobRun>> {
    let mut job_runs = Vec::new();
    for commit in commits {
        job_runs.extend(ctx.ledger.job_runs_on(commit).await?);
    }
    job_runs.retain(|it| !ctx.settings.ignore_jobs.matches(&it.job_run.job.name));
    Ok(job_runs)
}

/// Sorts hits by signature.
pub async fn grouped(ctx: &RepoContext<'_>, hits: Vec<Hit>) -> JobResult<Vec<CrashGroup>> {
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
    Ok(groups)
}

/// The crash that stands for a fingerprint, ready to be shown.
pub async fn crash_view(ctx: &RepoContext<'_>, id: FingerprintId) -> JobResult<CrashView> {
    let (stored, finding) = stored_crash(ctx, id).await?;
    Ok(view_of(ctx, &stored, finding))
}

/// A hit's own report, ready to be compared and to be shown. Format 1 kept none, so there the
/// fingerprint's first crash is shown.
pub(super) async fn crash_of(
    ctx: &RepoContext<'_>,
    hit: &Hit,
) -> JobResult<(ComparedCrash, CrashView)> {
    let id = hit.crash.fingerprint;
    let (stored, first) = stored_crash(ctx, id).await?;
    let own = match &hit.crash.report {
        Some(report) => ctx.ledger.report(&hit.job_run.commit, report).await?,
        None => None,
    };
    let lines = own
        .as_ref()
        .map(|it| rules::innermost_lines(it, &ctx.settings.rules));
    let compared = ComparedCrash {
        id,
        fingerprint: stored.fingerprint.clone(),
        specific: hit.crash.specific,
        lines: lines.unwrap_or_default(),
        leaked_bytes: own.as_ref().and_then(|it| it.crash.leaked_bytes),
        leaked_in_all: None,
    };
    Ok((compared, view_of(ctx, &stored, own.unwrap_or(first))))
}

/// The most that one of the hits' job runs lost to several crashes of the signature together.
pub(super) async fn largest_sum_of_leaks(
    ctx: &RepoContext<'_>,
    signature: &Signature,
    hits: &[Hit],
    job_runs: &[RecordedJobRun],
) -> JobResult<Option<u64>> {
    let mut largest = None;
    for recorded in job_runs {
        let mut crashes = Vec::from_iter(recorded.crashes());
        crashes.retain(|it| signature.fingerprints.contains(&it.fingerprint));
        if crashes.len() < 2 || hits.iter().all(|it| it.job_run.id != recorded.job_run.id) {
            continue;
        }
        let mut sizes = Vec::new();
        for id in crashes.iter().filter_map(|it| it.report.as_ref()) {
            let report = ctx.ledger.report(&recorded.job_run.commit, id).await?;
            sizes.extend(report.and_then(|it| it.crash.leaked_bytes));
        }
        largest = largest.max(sizes.into_iter().reduce(u64::saturating_add));
    }
    Ok(largest)
}

async fn stored_crash(
    ctx: &RepoContext<'_>,
    id: FingerprintId,
) -> JobResult<(StoredFingerprint, Finding)> {
    let stored = ctx.ledger.fingerprint(id).await?;
    let pair = stored.zip(ctx.ledger.first_crash(id).await?);
    pair.ok_or_else(|| JobError::GiveUp(anyhow::anyhow!("fingerprint {id} has no stored crash")))
}

fn view_of(ctx: &RepoContext<'_>, stored: &StoredFingerprint, finding: Finding) -> CrashView {
    let fingerprint = stored.by_todays_rules(&finding, &ctx.settings.rules);
    CrashView::of(finding, fingerprint, &ctx.settings.rules)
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
