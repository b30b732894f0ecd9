//! Reads how often a signature's jobs crash and pass.

use crate::jobs::context::{JobResult, RepoContext};
use crate::model::{Issue, Signature, Silence};
use crate::rules;
use crate::rules::JobStats;

pub async fn job_stats_of(
    ctx: &RepoContext<'_>,
    signature: &Signature,
) -> JobResult<Vec<JobStats>> {
    let sightings = ctx.ledger.recent_sightings(signature).await?;
    Ok(ctx.ledger.job_stats(&sightings).await?)
}

/// The numbers, if the issue is one that Alibi may close and all that it tracks is gone.
pub async fn silence_of(ctx: &RepoContext<'_>, issue: &Issue) -> JobResult<Option<Silence>> {
    if !rules::may_close_when_silent(issue) {
        return Ok(None);
    }
    let mut first = None;
    for signature in ctx.ledger.tracked_by(issue).await? {
        let Some(quiet_since) = rules::long_quiet_since(&signature, issue, ctx.now) else {
            return Ok(None);
        };
        match rules::silence(&job_stats_of(ctx, &signature).await?, quiet_since, ctx.now) {
            Some(silence) => first = first.or(Some(silence)),
            None => return Ok(None),
        }
    }
    Ok(first)
}
