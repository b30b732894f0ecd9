//! Lists a crash without a stack in the issue of one that it may be, and takes it out again.

use crate::jobs::context::{JobResult, RepoContext};
use crate::model::{Issue, Origin, Sighting, Signature, SignatureChange};
use crate::rules;

/// Returns whether an issue took it. `cause` is the sighting that calls for an issue.
pub async fn list_as_guest(
    ctx: &mut RepoContext<'_>,
    signature: &mut Signature,
    cause: &Sighting,
) -> JobResult<bool> {
    let (Origin::Trunk(branch), Some(lead)) =
        (&cause.origin, ctx.ledger.fingerprint(signature.lead).await?)
    else {
        return Ok(false);
    };
    let mut kin = Vec::new();
    for (id, other) in ctx.ledger.trunk_crashes(branch).await? {
        if let Some(kinship) = rules::kinship(&lead.fingerprint, &cause.commit, &other)
            && let Some(theirs) = ctx.ledger.signature_of(id).await?
            && !signature.apart.contains(&theirs.id)
            && !theirs.is_ignored(ctx.now)
            && let Some(issue) = ctx.ledger.issue_of(&theirs).await?
        {
            kin.push((kinship, theirs, issue));
        }
    }
    let Some(host) = rules::host(kin) else {
        return Ok(false);
    };
    signature.note(ctx.now, None, SignatureChange::ListedAsGuest(host.number));
    super::attach(ctx, signature, host).await?;
    signature.is_guest = true;
    ctx.ledger.save_signature(signature).await?;
    Ok(true)
}

/// What ends an issue is not known to hold for its guests, so each is left to find another.
pub(super) async fn release_guests(ctx: &mut RepoContext<'_>, issue: &Issue) -> JobResult {
    for mut signature in ctx.ledger.tracked_by(issue).await? {
        if signature.is_guest {
            signature.note(ctx.now, None, SignatureChange::LeftAsGuest(issue.number));
            super::set_tracker(ctx, &mut signature, None).await?;
        }
    }
    Ok(())
}
