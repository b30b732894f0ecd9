//! Gathers what an issue says about a signature: sightings, rates and suspect commits.

use std::collections::HashMap;

use crate::jobs::context::{JobResult, RepoContext};
use crate::jobs::shared::crash_view;
use crate::messages::SignatureSummary;
use crate::model::{Signature, Suspects};
use crate::rules;
use crate::rules::SuspectRange;

/// Saves the signature if its suspects have changed.
pub async fn summary_of(
    ctx: &mut RepoContext<'_>,
    mut signature: Signature,
) -> JobResult<SignatureSummary> {
    let sightings = ctx.ledger.recent_sightings(&signature).await?;
    let all_stats = ctx.ledger.job_stats(&sightings).await?;
    let rates = rules::issue_rates(&all_stats, ctx.now);
    let suspects = match rules::choose_suspects(&signature, all_stats) {
        (stored, Some(better)) => suspects_in(ctx, better).await?.or(stored),
        (stored, None) => stored,
    };
    if suspects != signature.suspects {
        signature.suspects = suspects;
        ctx.ledger.save_signature(&signature).await?;
    }
    Ok(SignatureSummary {
        view: crash_view(ctx, signature.lead).await?,
        signature,
        sightings: sightings.list,
        rates,
    })
}

async fn suspects_in(ctx: &RepoContext<'_>, range: SuspectRange) -> JobResult<Option<Suspects>> {
    let comparison = ctx
        .github
        .compare(&range.last_pass.commit, &range.first_crash.commit);
    let Some(comparison) = ctx.if_available(comparison.await)? else {
        return Ok(None);
    };
    let mut merged_by = HashMap::new();
    for commit in &comparison.commits {
        let pushed = ctx.ledger.trunk_push(&commit.sha).await?;
        merged_by.extend(pushed.and_then(|it| Some((commit.sha.clone(), it.pull?))));
    }
    Ok(range.suspects(&comparison, &merged_by))
}
