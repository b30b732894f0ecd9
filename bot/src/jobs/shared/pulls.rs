//! Keeps pull requests in the ledger, so that a commit leads to its pull request without a call.

use crate::jobs::context::{JobResult, RepoContext};
use crate::model::{Head, Pull, Signature, github};

/// Stores what GitHub showed of a pull request, unless something newer is known.
pub async fn remember_pull(ctx: &mut RepoContext<'_>, seen: &github::Pull) -> JobResult<Pull> {
    if ctx
        .ledger
        .head(&seen.head.sha, seen.number)
        .await?
        .is_none()
    {
        let head = Head {
            base: seen.base.sha.clone(),
            seen_at: ctx.now,
        };
        ctx.ledger.save_head(&seen.head.sha, seen.number, &head);
    }
    let pull = match ctx.ledger.pull(seen.number).await? {
        Some(stored) if stored.updated_at > seen.updated_at => return Ok(stored),
        Some(stored) => stored.updated(seen),
        None => Pull::first_seen(seen),
    };
    ctx.ledger.save_pull(&pull);
    Ok(pull)
}

/// The pull requests among a signature's suspects.
pub async fn suspect_pulls(ctx: &RepoContext<'_>, signature: &Signature) -> JobResult<Vec<Pull>> {
    let in_range = signature.suspects.iter().flat_map(|it| &it.pulls);
    let mut pulls = Vec::new();
    for &number in in_range.chain(signature.first_suspect.as_ref().map(|it| &it.pull)) {
        pulls.extend(ctx.ledger.pull(number).await?);
    }
    Ok(pulls)
}
