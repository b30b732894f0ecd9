//! Notes that a crash is back after its last fix, whatever then becomes of its issue.

use super::returned_at;
use crate::jobs::context::{JobResult, RepoContext};
use crate::model::Signature;
use crate::rules;

/// Saves the signature if its return is news.
pub async fn notice_return(ctx: &mut RepoContext<'_>, signature: &mut Signature) -> JobResult {
    let all_fixes = ctx.ledger.own_fixes(signature).await?;
    if rules::regressed_at(signature, &all_fixes).is_some() {
        return Ok(());
    }
    let has_crashed_since = |closed_at| signature.totals.last_seen >= Some(closed_at);
    let last = all_fixes.into_iter().next();
    let Some(mut fixes) = last.filter(|it| has_crashed_since(it.closed_at)) else {
        return Ok(());
    };
    ctx.ledger.add_backports(&mut fixes).await?;
    let Some(commit) = returned_at(ctx, signature, &fixes).await? else {
        return Ok(());
    };
    let latest = ctx.ledger.latest_sightings(signature).await?;
    if let Some((_, sighting)) = latest.iter().find(|(_, it)| it.commit == commit) {
        signature.note_return(sighting);
        ctx.ledger.save_signature(signature).await?;
    }
    Ok(())
}
