//! Gathers what a pull request is told about the crashes that it says it fixes.

use crate::jobs::context::{JobResult, RepoContext};
use crate::jobs::shared::{claimed_fixes, crash_view, job_stats_of};
use crate::messages::FixClaim;
use crate::model::Pull;
use crate::rules::{self, Proof};

const MOST_CLAIMS: usize = 3;

pub(super) async fn claims_of(
    ctx: &RepoContext<'_>,
    pull: &Pull,
    description: &str,
) -> JobResult<Vec<FixClaim>> {
    let (claimed, mut claims) = (claimed_fixes(ctx, pull, description).await?, Vec::new());
    for (issue, signature) in claimed.into_iter().take(MOST_CLAIMS) {
        let rates = rules::issue_rates(&job_stats_of(ctx, &signature).await?, ctx.now);
        let source = ctx.ledger.source_of_first_crash(signature.lead).await?;
        claims.push(FixClaim {
            signature: signature.id,
            issue,
            view: Some(crash_view(ctx, signature.lead).await?).filter(|_| !signature.is_hidden()),
            proof: Proof::at(&rates, source.as_ref()),
        });
    }
    Ok(claims)
}
