//! Records a failed job run, and its crashes as sightings. One commit stores them and queues the
//! publishing.

use alibi_signatures::{Finding, FingerprintId};

use super::filing::{file, update_fingerprints};
use super::{origin, pulls};
use crate::jobs::context::{JobResult, RepoContext};
use crate::jobs::shared::{republish_new, republish_pulls};
use crate::model::{
    EndedJobRun, Failure, JobRun, JobRunResult, LogGap, LoggedCrash, Origin, RecordedJobRun,
    ReportId, ScannedJobRun, SeenCrash, Sha, Sighting, Signature, SourceLine, Task, Tested, Timing,
    TrunkCrash,
};
use crate::rules::{self, LogOwner};
use crate::store::ledger::Filing;

pub async fn record(ctx: &mut RepoContext<'_>, scanned: ScannedJobRun) -> JobResult {
    let JobRun { job, commit, .. } = &scanned.ended.job_run;
    if rules::adds_nothing(&scanned, &ctx.ledger.runs_of_job(job, commit).await?) {
        return Ok(());
    }
    let ScannedJobRun {
        ended,
        crashes,
        failed_tests,
        gap,
        stated_checkout,
    } = scanned;
    let mut failure = Failure {
        crashes: Vec::new(),
        failed_tests,
        gap,
        tested: Tested::Commit,
    };
    if !crashes.is_empty() {
        update_fingerprints(ctx).await?;
        let origin;
        (origin, failure.tested) = origin::tested_by(ctx, &ended, stated_checkout).await?;
        for LoggedCrash { finding, log } in &crashes {
            let owner = owner_of(ctx, log.as_deref(), &ended.job_run, &origin).await?;
            if owner == LogOwner::OtherCommit {
                failure.gap = Some(LogGap::OtherCommit);
                continue;
            }
            let filing = file(ctx, finding).await?;
            let lines = rules::innermost_lines(finding, &ctx.settings.rules);
            let report = ReportId::of(filing.fingerprint, &lines, finding.crash.leaked_bytes);
            (ctx.ledger)
                .save_report(&ended.job_run.commit, &report, finding, ctx.now)
                .await?;
            failure.crashes.push(SeenCrash {
                fingerprint: filing.fingerprint,
                specific: filing.specific,
                test: finding.crash.test.clone(),
                passed_on_retry: finding.passed_on_retry,
                report: Some(report),
            });
            if owner == LogOwner::ThisRun {
                add_sighting(
                    ctx,
                    filing,
                    finding,
                    lines,
                    &ended,
                    &origin,
                    &failure.tested,
                )
                .await?;
            }
        }
    }

    let is_news = !crashes.is_empty() && ended.timing == Timing::Live;
    pulls::note_queue_run(ctx, &ended.claim, &ended.job_run).await?;
    pulls::republish_pulls_of(ctx, &ended.claim, &ended.job_run.commit, is_news).await?;
    ctx.ledger.save_job_run(&RecordedJobRun {
        job_run: ended.job_run,
        result: JobRunResult::Failed(failure),
        recorded_at: ctx.now,
    });
    Ok(())
}

/// Whose a linked log is. One that is nobody's yet may become this job run's.
async fn owner_of(
    ctx: &mut RepoContext<'_>,
    log: Option<&str>,
    job_run: &JobRun,
    origin: &Origin,
) -> JobResult<LogOwner> {
    let Some(log) = log else {
        return Ok(LogOwner::ThisRun);
    };
    if let Some(counted) = ctx.ledger.counted_log(log).await? {
        return Ok(rules::log_owner(&counted, job_run));
    }
    if let Some(counted) = rules::count_log(job_run, origin, ctx.now) {
        ctx.ledger.save_counted_log(log, &counted);
    }
    Ok(LogOwner::ThisRun)
}

async fn add_sighting(
    ctx: &mut RepoContext<'_>,
    filing: Filing,
    finding: &Finding,
    lines: Vec<SourceLine>,
    ended: &EndedJobRun,
    origin: &Origin,
    tested: &Tested,
) -> JobResult {
    let (mut signature, job_run) = (filing.signature, &ended.job_run);
    let sighting = Sighting {
        origin: origin.clone(),
        commit: job_run.commit.clone(),
        tested: tested.clone(),
        job: job_run.job.clone(),
        url: job_run.url.clone(),
        began: job_run.began,
        recorded_at: ctx.now,
        specific: filing.specific,
        historical: ended.timing == Timing::Historical,
        leaked_bytes: finding.crash.leaked_bytes,
        lines,
        branch: rules::unlisted_branch(ended, origin, ctx.repo.id),
    };
    if let Origin::Trunk(branch) = origin {
        note_on_trunk(
            ctx,
            branch,
            &job_run.commit,
            &mut signature,
            filing.fingerprint,
            finding,
        )
        .await?;
        // The past comes in any order, and an older crash may show that it is flaky.
        signature.recovery.take_if(|_| sighting.historical);
        ctx.enqueue(Task::CheckBreakage(signature.id));
    }
    (ctx.ledger
        .note_source(filing.fingerprint, finding, &sighting))
    .await?;
    if (ctx.ledger)
        .save_sighting(filing.fingerprint, &job_run.id, &sighting)
        .await?
    {
        signature.totals.count(&sighting);
    }
    signature.totals.live |= !sighting.historical;
    ctx.ledger.save_signature(&signature).await?;

    if signature.totals.live {
        ctx.enqueue(Task::PublishSignature(signature.id));
    }
    republish_pulls(ctx, &signature, |posted| {
        rules::could_change_verdict(posted, origin)
    })
    .await
}

async fn note_on_trunk(
    ctx: &mut RepoContext<'_>,
    branch: &str,
    commit: &Sha,
    signature: &mut Signature,
    id: FingerprintId,
    finding: &Finding,
) -> JobResult {
    let Some(stored) = ctx.ledger.fingerprint(id).await? else {
        return Ok(());
    };
    let crash = TrunkCrash {
        fingerprint: stored.fingerprint,
        commit: commit.clone(),
        recorded_at: ctx.now,
    };
    (ctx.ledger)
        .prefer_trunks_crash(signature, id, finding, &crash.fingerprint)
        .await?;
    if ctx.ledger.save_trunk_crash(branch, id, &crash).await? {
        republish_new(ctx, |theirs, _| {
            rules::resembles(theirs, &crash.fingerprint)
        })
        .await?;
    }
    Ok(())
}
