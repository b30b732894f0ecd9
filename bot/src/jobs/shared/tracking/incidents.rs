//! Gathers the signs of one damage to the heap in one issue, and takes one out again.

use std::collections::BTreeSet;

use crate::jobs::context::{JobResult, RepoContext};
use crate::jobs::shared::{announce, republish_new};
use crate::model::{Issue, IssueKind, IssueNumber, Sha, Signature, SignatureChange, Tracker};
use crate::rules;
use crate::rules::Part;

/// Returns whether an issue took it.
pub async fn join_incident(
    ctx: &mut RepoContext<'_>,
    signature: &mut Signature,
) -> JobResult<bool> {
    let Some((part, commit)) = part_and_commit(ctx, signature).await? else {
        return Ok(false);
    };
    for number in issues_at(ctx, &commit).await? {
        let Some(issue) = ctx.ledger.issue(number).await? else {
            continue;
        };
        let members = ctx.ledger.tracked_by(&issue).await?;
        if let Some(mut lead) = rules::leads(members.clone()).into_iter().next()
            && lead.id != signature.id
            && let Some((lead_part, first)) = part_and_commit(ctx, &lead).await?
            && first == commit
            && rules::may_join((signature, part), lead_part, &issue, &members)
        {
            signature.note(ctx.now, None, SignatureChange::JoinedIncident(number));
            signature.recovery = lead.recovery.clone();
            super::attach(ctx, signature, issue).await?;
            let bystander = match part {
                Part::Cause => &mut lead,
                Part::Bystander => signature,
            };
            bystander.bystander_at = Some(commit);
            ctx.ledger.save_signature(bystander).await?;
            republish_new(ctx, |_, crash| crash.is_heap_damage()).await?;
            return Ok(true);
        }
    }
    Ok(false)
}

/// What the signature can be in an incident, and the trunk's commit that first showed it.
async fn part_and_commit(
    ctx: &RepoContext<'_>,
    signature: &Signature,
) -> JobResult<Option<(Part, Sha)>> {
    let lead = ctx.ledger.first_crash(signature.lead).await?;
    let Some(part) = lead.and_then(|it| Part::of(&it.crash)) else {
        return Ok(None);
    };
    let sightings = ctx.ledger.recent_sightings(signature).await?;
    let first = rules::first_trunk_crash(signature, &sightings.list);
    Ok(first.map(|it| (part, it.commit.clone())))
}

/// The issues of the crashes that a commit has shown.
async fn issues_at(ctx: &RepoContext<'_>, commit: &Sha) -> JobResult<BTreeSet<IssueNumber>> {
    let job_runs = ctx.ledger.job_runs_on(commit).await?;
    let crashes = job_runs.iter().flat_map(|it| it.crashes());
    let mut issues = BTreeSet::new();
    for id in BTreeSet::from_iter(crashes.map(|it| it.fingerprint)) {
        issues.extend(ctx.ledger.signature_of(id).await?.and_then(|it| it.issue()));
    }
    Ok(issues)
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
        if rules::incident_at(&tracked).is_some() {
            return Ok(tracked);
        }
    }
    Ok(vec![signature.clone()])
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
        successor.bystander_at = None;
    }
    for member in &mut members {
        member.apart.insert(leaving.id);
        leaving.apart.insert(member.id);
        ctx.ledger.save_signature(member).await?;
    }
    let left = leaving.issue().map(SignatureChange::LeftIncident);
    left.into_iter()
        .for_each(|it| leaving.note(ctx.now, Some(by), it));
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
        let Some(commit) = signature.bystander_at.clone() else {
            continue;
        };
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
        signature.bystander_at = Some(commit);
        ctx.ledger.save_signature(&signature).await?;
    }
    Ok(())
}
