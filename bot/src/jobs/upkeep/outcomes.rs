//! Works out what the runs since a verdict say about it. It reads only the ledger, so the order of
//! events does not matter and it costs no call.

use crate::jobs::context::{JobResult, RepoContext};
use crate::jobs::shared::job_runs_on;
use crate::model::{
    Pull, RecordedVerdict, Repetition, Scope, Sightings, Signature, Task, VerdictsOf,
};
use crate::rules::{self, CrashedJobs, JobStats};

pub async fn find_outcomes(ctx: &mut RepoContext<'_>, verdicts: VerdictsOf) -> JobResult {
    match verdicts {
        VerdictsOf::Pull(number) => match ctx.ledger.pull(number).await? {
            Some(pull) => on_pull(ctx, &pull).await,
            None => Ok(()),
        },
        VerdictsOf::Signature(id) => match ctx.ledger.signature(id).await? {
            Some(signature) => on_trunks(ctx, &signature).await,
            None => Ok(()),
        },
    }
}

async fn on_pull(ctx: &mut RepoContext<'_>, pull: &Pull) -> JobResult {
    for mut recorded in ctx.ledger.verdicts_on_pull(pull.number).await? {
        let Some(signature) = ctx.ledger.signature_of(recorded.crash).await? else {
            continue;
        };
        note_repetitions(ctx, &mut recorded, pull, &signature).await?;
        if awaits_the_base(&recorded, pull) {
            let mut runs = TrunkRuns::of(ctx, &signature).await?;
            runs.note_on(ctx, &mut recorded, pull).await?;
        }
        ctx.ledger.save_verdict(recorded).await?;
    }
    Ok(())
}

async fn on_trunks(ctx: &mut RepoContext<'_>, signature: &Signature) -> JobResult {
    let mut all = ctx.ledger.verdicts_awaiting_trunks(signature).await?;
    all.retain(|it| signature.fingerprints.contains(&it.crash));
    if all.is_empty() {
        return Ok(());
    }
    let mut runs = TrunkRuns::of(ctx, signature).await?;
    for mut recorded in all {
        if let Some(pull) = ctx.ledger.pull(recorded.pull).await? {
            runs.note_on(ctx, &mut recorded, &pull).await?;
            ctx.ledger.save_verdict(recorded).await?;
        }
    }
    Ok(())
}

/// Has the rates after merges counted again. A trunk's passes do not do that, so that they stay cheap.
pub(super) async fn watch_merges(ctx: &mut RepoContext<'_>) -> JobResult {
    for id in ctx.ledger.crashes_of_watched_merges().await? {
        if let Some(stored) = ctx.ledger.fingerprint(id).await? {
            ctx.enqueue(Task::FindOutcomes(VerdictsOf::Signature(stored.signature)));
        }
    }
    Ok(())
}

/// What was noted stays once the job runs are pruned.
async fn note_repetitions(
    ctx: &RepoContext<'_>,
    recorded: &mut RecordedVerdict,
    pull: &Pull,
    signature: &Signature,
) -> JobResult {
    let mut jobs = CrashedJobs {
        fingerprints: &signature.fingerprints,
        job_runs: &job_runs_on(ctx, &Vec::from_iter(recorded.commits.iter().cloned())).await?,
        retrying: Vec::new(),
    };
    let crashed = Vec::from_iter(jobs.crashed().map(|it| it.job_run.job.clone()));
    if crashed.is_empty() {
        return Ok(());
    }
    for job in crashed {
        if ctx.ledger.last_retried_crash(&job).await?.is_some() {
            jobs.retrying.push(job);
        }
    }
    let since = &mut recorded.since;
    if since.rerun != Some(Repetition::Crashed) {
        since.rerun = jobs.on_rerun();
    }
    if !recorded.verdict.is_excuse() && recorded.head != pull.head {
        let later = job_runs_on(ctx, std::slice::from_ref(&pull.head)).await?;
        since.later_push = jobs.after_push(&later).or(since.later_push);
    }
    Ok(())
}

fn awaits_the_base(recorded: &RecordedVerdict, pull: &Pull) -> bool {
    let is_final = recorded.since.rates.as_ref().is_some_and(|it| it.is_final);
    !recorded.verdict.is_excuse() || (pull.merge.is_some() && !is_final)
}

/// One signature's crashes on trunks beside the passes, read once for all its verdicts.
struct TrunkRuns {
    sightings: Sightings,
    families: Vec<JobStats>,
}

impl TrunkRuns {
    async fn of(ctx: &RepoContext<'_>, signature: &Signature) -> JobResult<Self> {
        let mut sightings = ctx.ledger.recent_sightings(signature).await?;
        sightings.list.retain(|it| it.origin.trunk().is_some());
        let families = ctx.ledger.job_stats(&sightings).await?;
        Ok(Self {
            sightings,
            families,
        })
    }

    async fn note_on(
        &mut self,
        ctx: &RepoContext<'_>,
        recorded: &mut RecordedVerdict,
        pull: &Pull,
    ) -> JobResult {
        let Sightings {
            list,
            complete_from,
        } = &self.sightings;
        if !recorded.verdict.is_excuse() {
            // The base's first crash may be among those that were not loaded.
            if complete_from.is_none() || recorded.since.on_base.is_none() {
                recorded.since.on_base = rules::base_showed(recorded, pull, list);
            }
        } else if let Some(landed_at) = rules::landed_at(pull, list) {
            let base = Scope::Trunk(pull.base.clone());
            if !(self.families.iter()).any(|it| it.scope == base && it.includes(&recorded.job)) {
                let mut own = JobStats::new(base, recorded.job.clone());
                ctx.ledger.add_passes(&mut own, usize::MAX).await?;
                own.complete_from = *complete_from;
                self.families.push(own);
            }
            recorded.since.rates =
                rules::rates_around_merge(recorded, pull, &self.families, landed_at, ctx.now);
        }
        Ok(())
    }
}
