//! Puts what a pull request is being told on the track record.

use super::comments::IfAbsent;
use crate::jobs::context::{JobResult, RepoContext};
use crate::messages::{CrashVerdict, marker};
use crate::model::{Aftermath, Pull, RecordedVerdict, Task, VerdictKind, VerdictsOf};
use crate::rules;

/// It must run while the ledger still has what the pull request was told last.
pub(super) async fn record_verdicts(
    ctx: &mut RepoContext<'_>,
    pull: &Pull,
    verdicts: &[CrashVerdict],
    earlier: &[CrashVerdict],
    if_absent: IfAbsent,
) -> JobResult {
    let comment = (ctx.ledger).posted_comment(pull.number, marker::PULL_REQUEST);
    let has_comment = comment.await?.is_some();
    let mut records = ctx.ledger.verdicts_on_pull(pull.number).await?;
    let is_told = has_comment || if_absent == IfAbsent::Create;
    // A green re-run may come before the comment, which then describes a new crash all the same.
    let reminders = earlier.iter().filter(|told| {
        let is_on_head = |commit| pull.tested_commits().any(|it| it == commit);
        told.verdict.kind() == VerdictKind::New && told.jobs.iter().any(|it| is_on_head(&it.commit))
    });
    let reminders = Vec::from_iter(reminders.map(|told| (told, false)));
    for (told, stands) in verdicts.iter().map(|told| (told, true)).chain(reminders) {
        let Some(signature) = ctx.ledger.signature(told.signature).await? else {
            continue;
        };
        let (verdict, mut is_recorded) = (told.verdict.kind(), false);
        for recorded in records.iter_mut().filter(|it| it.is_about(&signature)) {
            if stands {
                recorded.note_verdict(pull, verdict);
            }
            if recorded.head == pull.head && rules::says_the_same(recorded.verdict, verdict) {
                renew(recorded, told);
                recorded.is_dry_run &= ctx.settings.dry_run || !is_told;
                is_recorded = true;
            }
        }
        let is_missing = !is_recorded && is_told && rules::is_counted(verdict);
        // An earlier release noted no comment under `dry_run`.
        let may_be_old = has_comment || ctx.settings.dry_run;
        if is_missing && !(may_be_old && was_told_before(ctx, pull, told, stands).await?) {
            let ordinal = records.last().map_or(0, |it| it.ordinal + 1);
            records.extend(first_record(ctx, pull, told, ordinal));
        }
    }
    if !records.is_empty() {
        ctx.enqueue(Task::FindOutcomes(VerdictsOf::Pull(pull.number)));
    }
    for recorded in records {
        ctx.ledger.save_verdict(recorded).await?;
    }
    Ok(())
}

/// Such a verdict is older than the track record, which knows neither its time nor what followed it.
async fn was_told_before(
    ctx: &RepoContext<'_>,
    pull: &Pull,
    told: &CrashVerdict,
    stands: bool,
) -> JobResult<bool> {
    let posted = (ctx.ledger).posted_verdict(told.signature, pull.number);
    let is_the_same = match posted.await?.and_then(|it| it.verdict) {
        Some(before) => rules::says_the_same(before, told.verdict.kind()),
        None => !stands && pull.suspected.contains(&told.signature),
    };
    Ok(is_the_same && pull.judged.as_ref() == Some(&pull.head))
}

fn first_record(
    ctx: &RepoContext<'_>,
    pull: &Pull,
    told: &CrashVerdict,
    ordinal: u32,
) -> Option<RecordedVerdict> {
    let (verdict, job_run) = (told.verdict.kind(), told.jobs.first()?);
    let mut recorded = RecordedVerdict {
        pull: pull.number,
        ordinal,
        head: pull.head.clone(),
        verdict,
        told_at: ctx.now,
        crash: told.judged.first()?.fingerprint,
        judged: Vec::new(),
        commits: [job_run.commit.clone()].into(),
        job: job_run.job.clone(),
        job_url: job_run.url.clone(),
        is_dry_run: ctx.settings.dry_run,
        is_hidden: told.is_hidden,
        can_be_withdrawn: verdict.is_excuse(),
        since: Aftermath::default(),
    };
    renew(&mut recorded, told);
    Some(recorded)
}

/// Takes in the verdict's further crashes and better witnesses.
fn renew(recorded: &mut RecordedVerdict, told: &CrashVerdict) {
    (recorded.judged).retain(|old| {
        told.judged
            .iter()
            .all(|it| it.fingerprint != old.fingerprint)
    });
    recorded.judged.extend(&told.judged);
    recorded.judged.sort_by_key(|it| it.fingerprint);
    recorded.judged.dedup();
    (recorded.commits).extend(told.jobs.iter().map(|it| it.commit.clone()));
}
