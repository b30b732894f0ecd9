//! Gathers what an issue says about a signature: sightings, rates and suspects.

use super::suspects::SuspectFinder;
use crate::jobs::context::{JobResult, RepoContext};
use crate::jobs::shared::crash_view;
use crate::messages::SignatureSummary;
use crate::model::{IssueNumber, Signature};
use crate::rules;

/// For the signatures of one issue, which often have their suspects in common.
#[derive(Default)]
pub struct Summarizer(SuspectFinder);

impl Summarizer {
    /// Saves the signature if its suspects have changed.
    pub async fn summary_of(
        &mut self,
        ctx: &mut RepoContext<'_>,
        mut signature: Signature,
    ) -> JobResult<SignatureSummary> {
        let sightings = ctx.ledger.recent_sightings(&signature).await?;
        let all_stats = ctx.ledger.job_stats(&sightings).await?;
        let view = crash_view(ctx, signature.lead).await?;
        let stack = view.files();

        let before = signature.clone();
        signature.suspects = (self.0.range(ctx, &before, all_stats.clone(), &stack)).await?;
        signature.first_suspect = (self.0.first(ctx, &before, &sightings.list, &stack)).await?;
        if signature != before {
            ctx.ledger.save_signature(&signature).await?;
        }
        let mut rates = rules::issue_rates(&rules::since_last_fix(&signature, all_stats), ctx.now);
        // The passes since its end would make a breakage look flaky.
        rates.retain(|_| signature.recovery.is_none());
        Ok(SignatureSummary {
            source: ctx.ledger.source_of_first_crash(signature.lead).await?,
            rates,
            view,
            signature,
            sightings: sightings.list,
        })
    }
}

/// People's open issues whose titles name the test or the function of the issue's lead.
pub async fn namesakes_of(
    ctx: &RepoContext<'_>,
    summaries: &[SignatureSummary],
) -> JobResult<Vec<IssueNumber>> {
    let Some(lead) = summaries.iter().find(|it| it.signature.leads_its_issue()) else {
        return Ok(Vec::new());
    };
    let titles = ctx.ledger.issue_titles().await?;
    Ok(rules::namesakes(&lead.view.fingerprint, &titles))
}
