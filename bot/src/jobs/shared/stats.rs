//! Reads how often a signature's jobs crash and pass.

use crate::jobs::context::{JobResult, RepoContext};
use crate::model::{CiJob, Issue, Pull, Scope, Signature, Silence};
use crate::rules;
use crate::rules::JobStats;

/// If it has come back after a fix, only the runs since count.
pub async fn job_stats_of(
    ctx: &RepoContext<'_>,
    signature: &Signature,
) -> JobResult<Vec<JobStats>> {
    let sightings = ctx.ledger.recent_sightings(signature).await?;
    let all_stats = ctx.ledger.job_stats(&sightings).await?;
    Ok(rules::since_last_fix(signature, all_stats))
}

/// What a pull request's crashed `jobs` are compared with: the signature's stats without that pull
/// request's own crashes, and those jobs' passes even where they never crashed.
pub(super) async fn usual_stats(
    ctx: &RepoContext<'_>,
    signature: &Signature,
    pull: &Pull,
    jobs: &[CiJob],
) -> JobResult<Vec<JobStats>> {
    let mut sightings = ctx.ledger.recent_sightings(signature).await?;
    // An entry behind it in the merge queue has its change too.
    (sightings.list).retain(|it| !rules::is_own(it, pull) && !it.origin.is_behind_others());
    let mut all_stats = ctx.ledger.job_stats(&sightings).await?;
    for scope in [Scope::Trunk(pull.base.clone()), Scope::Pulls] {
        for job in jobs {
            if !all_stats
                .iter()
                .any(|it| it.scope == scope && it.includes(job))
            {
                let mut stats = JobStats::new(scope.clone(), job.clone());
                ctx.ledger.add_passes(&mut stats, usize::MAX).await?;
                stats.complete_from = sightings.complete_from;
                all_stats.push(stats);
            }
        }
    }
    Ok(all_stats)
}

/// The numbers, if the issue is one that Alibi may close and all that it tracks is gone.
pub async fn silence_of(ctx: &RepoContext<'_>, issue: &Issue) -> JobResult<Option<Silence>> {
    if !rules::may_close_when_silent(issue) {
        return Ok(None);
    }
    let mut first = None;
    for signature in ctx.ledger.tracked_by(issue).await? {
        match signature_silence(ctx, &signature, issue).await? {
            Some(silence) => first = first.or(Some(silence)),
            None => return Ok(None),
        }
    }
    Ok(first)
}

/// The numbers, if one signature of an open issue is gone.
pub async fn signature_silence(
    ctx: &RepoContext<'_>,
    signature: &Signature,
    issue: &Issue,
) -> JobResult<Option<Silence>> {
    let Some(quiet_since) = rules::long_quiet_since(signature, issue, ctx.now) else {
        return Ok(None);
    };
    let all_stats = job_stats_of(ctx, signature).await?;
    Ok(rules::silence(&all_stats, quiet_since, ctx.now))
}
