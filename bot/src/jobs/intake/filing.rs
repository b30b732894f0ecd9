//! Files a crash, from a log or from a paste, under today's rules.

use alibi_signatures::{Finding, RULES_VERSION};

use crate::jobs::context::{JobResult, RepoContext};
use crate::jobs::shared::republish_pulls;
use crate::model::digest;
use crate::store::ledger::Filing;

/// Gives a crash its signature. Call [`update_fingerprints`] first.
pub async fn file(ctx: &mut RepoContext<'_>, finding: &Finding) -> JobResult<Filing> {
    let filing = ctx
        .ledger
        .file_crash(finding, &ctx.settings.rules, ctx.now)
        .await?;
    for signature in ctx.ledger.signatures(&filing.doubted).await? {
        republish_pulls(ctx, &signature, |_| true).await?;
    }
    Ok(filing)
}

/// After an upgrade or a change of the repository's rules, fingerprints the stored crashes again.
/// It commits as it goes, so it comes before a job's own changes.
pub async fn update_fingerprints(ctx: &mut RepoContext<'_>) -> JobResult {
    let rules = serde_json::to_string(&ctx.settings.rules).unwrap_or_default();
    let current = digest(format!("{RULES_VERSION} {rules}"));
    if ctx.repo.fingerprinted_with == current {
        return Ok(());
    }
    // Should this stop halfway and the rules then change back, it must still start again.
    ctx.repo.fingerprinted_with.clear();
    ctx.save_repo();
    let mut after = None;
    while let Some(last) = ctx
        .ledger
        .fingerprint_again(&ctx.settings.rules, after)
        .await?
    {
        ctx.checkpoint().await?;
        after = Some(last);
    }
    ctx.repo.fingerprinted_with = current;
    ctx.save_repo();
    Ok(())
}
