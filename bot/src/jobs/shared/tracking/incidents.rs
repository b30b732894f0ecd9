//! Reads the incidents that there are, and takes signatures out of one.

use std::cmp::Reverse;

use crate::jobs::context::{JobResult, RepoContext};
use crate::jobs::shared::announce;
use crate::model::{Fixes, Issue, IssueKind, Signature, SignatureChange, Tracker};
use crate::rules;
use crate::rules::Part;

pub(super) async fn part_of(
    ctx: &RepoContext<'_>,
    signature: &Signature,
) -> JobResult<Option<Part>> {
    let lead = ctx.ledger.first_crash(signature.lead).await?;
    Ok(lead.and_then(|it| Part::of(&it.crash)))
}

/// If the signature is damage to the heap: a bystander of each incident that `base` has had lately,
/// the newest first. That damage can show in any test.
pub async fn incidents_like(
    ctx: &RepoContext<'_>,
    signature: &Signature,
    base: &str,
) -> JobResult<Vec<Signature>> {
    let mut found: Vec<Signature> = Vec::new();
    if part_of(ctx, signature).await? != Some(Part::Bystander) {
        return Ok(found);
    }
    let mut on_base = ctx.ledger.trunk_crashes(base).await?;
    on_base.sort_by_key(|(_, it)| Reverse(it.recorded_at));
    for (id, _) in on_base {
        let other = ctx.ledger.signature_of(id).await?.filter(|other| {
            other.is_bystander
                && other.tracker != signature.tracker
                && !signature.apart.contains(&other.id)
                && found.iter().all(|it| it.tracker != other.tracker)
        });
        found.extend(other);
    }
    Ok(found)
}

/// The fixes of those incidents. Damage in code that lacks one may be only that incident's.
pub async fn fixes_of_incidents(
    ctx: &RepoContext<'_>,
    signature: &Signature,
    base: &str,
) -> JobResult<Vec<Fixes>> {
    let mut all = Vec::new();
    for bystander in incidents_like(ctx, signature, base).await? {
        all.extend(ctx.ledger.fixes_of(&bystander).await?);
    }
    Ok(all)
}

/// All the signatures of its incident. Outside one, the signature alone.
pub async fn incident_of(
    ctx: &RepoContext<'_>,
    signature: &Signature,
) -> JobResult<Vec<Signature>> {
    if let Some(issue) = ctx.ledger.issue_of(signature).await?
        && issue.kind != IssueKind::Overflow
        && !signature.is_guest
    {
        let mut tracked = ctx.ledger.tracked_by(&issue).await?;
        tracked.retain(|it| !it.is_guest);
        if rules::is_incident(&tracked) {
            return Ok(tracked);
        }
    }
    Ok(vec![signature.clone()])
}

pub async fn founders(ctx: &RepoContext<'_>, members: &[Signature]) -> JobResult<Vec<Signature>> {
    if !rules::is_incident(members) {
        return Ok(members.to_vec());
    }
    let mut with_firsts = Vec::new();
    for member in members {
        let sightings = ctx.ledger.recent_sightings(member).await?;
        let first = rules::first_trunk_crash(member, &sightings.list).cloned();
        with_firsts.push((member.clone(), first));
    }
    Ok(rules::founders(with_firsts))
}

/// Gives one of an incident's `members` an issue of its own, for good.
pub async fn leave_incident(
    ctx: &mut RepoContext<'_>,
    mut leaving: Signature,
    mut members: Vec<Signature>,
    by: &str,
) -> JobResult {
    members.retain(|it| it.id != leaving.id);
    if !members.iter().any(Signature::leads_its_issue)
        && let Some(successor) = members.first_mut()
    {
        successor.is_bystander = false;
    }
    for member in &mut members {
        member.apart.insert(leaving.id);
        leaving.apart.insert(member.id);
        ctx.ledger.save_signature(member).await?;
    }
    if let Some(number) = leaving.issue() {
        leaving.note(ctx.now, Some(by), SignatureChange::LeftIncident(number));
    }
    super::set_tracker(ctx, &mut leaving, None).await?;
    leaving.recovery = None;
    leaving.wants_own_issue = true;
    announce(ctx, &leaving).await
}

/// The bystanders go where the issue's lead has gone.
pub(super) async fn move_bystanders(
    ctx: &mut RepoContext<'_>,
    from: &Issue,
    to: &Tracker,
) -> JobResult {
    for mut signature in ctx.ledger.tracked_by(from).await? {
        if !signature.is_bystander {
            continue;
        }
        let (from, followed) = (from.number, to.clone());
        signature.note(
            ctx.now,
            None,
            SignatureChange::Followed { from, to: followed },
        );
        let issue = match to {
            Tracker::Here(number) => ctx.ledger.issue(*number).await?,
            Tracker::Elsewhere { .. } => None,
        };
        match issue {
            Some(issue) => super::attach(ctx, &mut signature, issue).await?,
            None => super::set_tracker(ctx, &mut signature, Some(to.clone())).await?,
        }
        signature.is_bystander = true;
        ctx.ledger.save_signature(&signature).await?;
    }
    Ok(())
}
