//! Records a job run whose log was scanned, and its crashes as sightings. One commit stores them and
//! queues the publishing.

use alibi_signatures::{Finding, FingerprintId};
use jiff::Timestamp;

use super::filing::{file, update_fingerprints};
use super::{origin, passes, passing_logs, pulls};
use crate::jobs::context::{JobResult, RepoContext};
use crate::jobs::shared::{hide_for_kind, republish_new, republish_pulls};
use crate::model::{
    Claim, EndedJobRun, Ending, JobRun, JobRunResult, LogGap, LogSummary, LoggedCrash, Mask,
    Origin, RecordedJobRun, ReportId, ScannedJobRun, SeenCrash, Sha, Sighting, Signature,
    SourceLine, Task, Tested, Timing, TrunkCrash, VerdictsOf,
};
use crate::rules::{self, LogOwner};
use crate::store::ledger::Filing;

pub async fn record(ctx: &mut RepoContext<'_>, mut scanned: ScannedJobRun) -> JobResult {
    scanned.clean(&ctx.settings.rules);
    let JobRun { job, commit, .. } = &scanned.ended.job_run;
    let siblings = ctx.ledger.runs_of_job(job, commit).await?;
    if rules::adds_nothing(&scanned, &siblings) {
        return Ok(());
    }
    if scanned.ended.ending == Ending::Cancelled {
        let passed_with = ctx.ledger.passed_with(job).await?;
        (scanned.crashes)
            .retain(|it| !rules::is_harmless(&it.finding, &passed_with, &ctx.settings.rules));
    }
    let summary = summarize(ctx, &scanned).await?;
    let is_unconfirmed = rules::is_unconfirmed(&scanned);
    let mut ended = scanned.ended;
    let has_crashed = !summary.crashes.is_empty();
    let result = match ended.ending {
        Ending::Passed => {
            if is_unconfirmed {
                ended.claim = Claim::Nobody;
            }
            if matches!(ended.claim, Claim::Trunk(_)) {
                for id in scanned.passed_with {
                    (ctx.ledger).note_passed_with(&ended.job_run.job, id, ctx.now);
                }
            }
            passes::pass_was_scanned(ctx, &ended, &siblings, summary.gap.is_none()).await?;
            JobRunResult::PassedAndRead(summary)
        }
        Ending::Failed => JobRunResult::Failed(summary),
        Ending::Cancelled if has_crashed => JobRunResult::Cancelled(summary),
        Ending::Cancelled => return Ok(()),
    };
    let recorded = RecordedJobRun {
        job_run: ended.job_run,
        result,
        recorded_at: ctx.now,
    };
    if recorded.is_notable() {
        let is_news = has_crashed && ended.timing == Timing::Live;
        pulls::note_queue_run(ctx, &ended.claim, &recorded.job_run).await?;
        pulls::republish_pulls_of(ctx, &ended.claim, &recorded.job_run.commit, is_news).await?;
    }
    ctx.ledger.save_job_run(&recorded);
    Ok(())
}

/// Files each crash, with its report and its sighting.
async fn summarize(ctx: &mut RepoContext<'_>, scanned: &ScannedJobRun) -> JobResult<LogSummary> {
    let mut summary = LogSummary {
        crashes: Vec::new(),
        failed_tests: scanned.failed_tests.clone(),
        gap: scanned.gap,
        unread_artifacts: scanned.unread_artifacts.clone(),
        has_only_strays: rules::has_only_strays(&scanned.crashes),
        tested: Tested::Commit,
    };
    if scanned.crashes.is_empty() {
        return Ok(summary);
    }
    update_fingerprints(ctx).await?;
    let (ended, job_run) = (&scanned.ended, &scanned.ended.job_run);
    let (origin, tested) = origin::tested_by(ctx, ended, scanned.stated_checkout.clone()).await?;
    for LoggedCrash { finding, log, .. } in &scanned.crashes {
        let owner = owner_of(ctx, log.as_deref(), job_run, &origin).await?;
        if owner == LogOwner::OtherCommit {
            summary.gap = Some(LogGap::OtherCommit);
            continue;
        }
        // Other job runs share the report, so it must not hold this one's counts.
        let mut finding = finding.clone();
        let (further_runs, later_tests) = (finding.further_runs.take(), finding.later_tests.take());
        let mut filing = file(ctx, &finding).await?;
        hide_for_kind(ctx, &mut filing.signature, finding.crash.kind).await?;
        let lines = rules::innermost_lines(&finding, &ctx.settings.rules);
        let report = ReportId::of(filing.fingerprint, &lines, finding.crash.leaked_bytes);
        (ctx.ledger)
            .save_report(&job_run.commit, &report, &finding, ctx.now)
            .await?;
        summary.crashes.push(SeenCrash {
            fingerprint: filing.fingerprint,
            specific: filing.specific,
            test: finding.crash.test.clone(),
            passed_on_retry: finding.passed_on_retry,
            report: Some(report),
            further_runs,
            later_tests,
        });
        if owner == LogOwner::ThisRun {
            add_sighting(ctx, filing, &finding, lines, ended, &origin, &tested).await?;
        }
    }
    if scanned.crashes.iter().any(|it| it.finding.was_retried) {
        passing_logs::crash_was_retried(ctx, job_run, &origin).await?;
    }
    Ok(LogSummary { tested, ..summary })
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
        mask: Mask::of(finding.passed_on_retry, ended.ending == Ending::Passed),
        job_seconds: job_run.seconds(),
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
        ctx.enqueue(Task::FindOutcomes(VerdictsOf::Signature(signature.id)));
    }
    (ctx.ledger
        .note_source(filing.fingerprint, finding, &sighting))
    .await?;
    (ctx.ledger)
        .learn_names(&signature, filing.fingerprint, finding, &ctx.settings.rules)
        .await?;
    (ctx.ledger)
        .add_sighting(&mut signature, filing.fingerprint, &job_run.id, &sighting)
        .await?;
    signature.totals.live |= !sighting.historical;
    ctx.ledger.save_signature(&signature).await?;

    // A digest that was written while the past was being read must not stand for a week.
    if let Some(digest) = (ctx.repo.weekly_digest.as_mut()).filter(|_| sighting.historical) {
        digest.written_at = Timestamp::UNIX_EPOCH;
        ctx.save_repo();
    }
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
