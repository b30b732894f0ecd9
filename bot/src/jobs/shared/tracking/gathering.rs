//! Gathers the signs of one damage to the heap in one issue.

use std::collections::BTreeSet;

use super::incidents::{incident_of, incidents_like, part_of};
use crate::jobs::context::{JobResult, RepoContext};
use crate::jobs::shared::{job_stats_of, republish_new, with_commit_graph};
use crate::model::{Issue, IssueNumber, Sha, Sightings, Signature, SignatureChange, Tracker};
use crate::rules;
use crate::rules::{Ancestry, Host, Part, Sign, TestedCode};

/// Looks for an issue among those of the crashes that go on at its first commit. Returns whether one took it.
pub async fn join_incident(ctx: &mut RepoContext<'_>, signature: &Signature) -> JobResult<bool> {
    let Some(sign) = sign_of(ctx, signature.clone()).await? else {
        return Ok(false);
    };
    let others = signatures_at(ctx, &sign.first.commit).await?;
    let mut issues = BTreeSet::from_iter(others.iter().filter_map(Signature::issue));
    issues.extend(still_broken_around(ctx, &sign).await?);
    issues.retain(|it| signature.issue() != Some(*it));
    for number in issues {
        if let Some(issue) = ctx.ledger.issue(number).await?
            && offer(ctx, &sign, issue).await?
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The incidents that must go on where a new abort has shown, though their slower jobs have not said so yet.
async fn still_broken_around(ctx: &RepoContext<'_>, sign: &Sign) -> JobResult<Vec<IssueNumber>> {
    let (Some(branch), mut issues) = (sign.first.origin.trunk(), Vec::new()) else {
        return Ok(Vec::new());
    };
    for bystander in incidents_like(ctx, &sign.signature, branch).await? {
        let members = incident_of(ctx, &bystander).await?;
        for lead in rules::leads(members.clone()) {
            if part_of(ctx, &lead).await? == Some(Part::Cause) {
                let of_cause = job_stats_of(ctx, &lead).await?;
                let of_all = job_stats_of(ctx, &rules::as_one(&lead, &members)).await?;
                issues.extend(lead.issue().filter(|_| sign.is_amid(&of_cause, &of_all)));
            }
        }
    }
    Ok(issues)
}

/// Brings into a signature's open issue the signs that first showed at its first or its latest
/// commit. They were filed apart if their jobs reported sooner, or if no issue could open.
pub async fn gather_incident(ctx: &mut RepoContext<'_>, signature: Signature) -> JobResult {
    let Some(own) = sign_of(ctx, signature).await? else {
        return Ok(());
    };
    let latest = ctx
        .ledger
        .latest_sightings(&own.signature)
        .await?
        .into_iter();
    let latest = latest
        .map(|(_, it)| it)
        .find(|it| it.origin == own.first.origin);
    for commit in BTreeSet::from_iter(latest.iter().chain([&own.first]).map(|it| &it.commit)) {
        gather_at(ctx, &own, commit).await?;
    }
    Ok(())
}

async fn gather_at(ctx: &mut RepoContext<'_>, own: &Sign, commit: &Sha) -> JobResult {
    for other in signatures_at(ctx, commit).await? {
        // An earlier round may have moved it.
        if let Some(other) = ctx.ledger.signature(other.id).await?
            && let Some(issue) = ctx.ledger.issue_of(&own.signature).await?
            && let Some(theirs) = ctx.ledger.issue_of(&other).await?
            && theirs.number != issue.number
            && rules::may_leave(&other, &theirs)
            && !rules::is_apart(&own.signature, &ctx.ledger.tracked_by(&theirs).await?)
            && !other.is_ignored(ctx.now)
            && !other.is_hidden()
            && let Some(sign) = sign_of(ctx, other).await?
            && sign.first.commit == *commit
        {
            offer(ctx, &sign, issue).await?;
        }
    }
    Ok(())
}

/// For damage that only pull requests to `base` have shown. Returns whether an incident that goes on there took it.
pub async fn join_incident_on(
    ctx: &mut RepoContext<'_>,
    signature: &Signature,
    base: &str,
) -> JobResult<bool> {
    for bystander in incidents_like(ctx, signature, base).await? {
        let whole = rules::as_one(&bystander, &incident_of(ctx, &bystander).await?);
        if rules::is_unbroken_streak(&job_stats_of(ctx, &whole).await?, base)
            && let Some(issue) = ctx
                .ledger
                .issue_of(&bystander)
                .await?
                .filter(Issue::is_open)
        {
            enter(ctx, signature.clone(), Part::Bystander, issue).await?;
            return Ok(true);
        }
    }
    Ok(false)
}

/// Returns whether the issue took it.
async fn offer(ctx: &mut RepoContext<'_>, sign: &Sign, issue: Issue) -> JobResult<bool> {
    let (tracked, mut signs) = (ctx.ledger.tracked_by(&issue).await?, Vec::new());
    for member in tracked.iter().filter(|it| !it.is_guest) {
        signs.extend(sign_of(ctx, member.clone()).await?);
    }
    let Some(first) = signs.first() else {
        return Ok(false);
    };
    let host = Host {
        issue: &issue,
        tracked: &tracked,
        signs: &signs,
        stats: &job_stats_of(ctx, &rules::as_one(&first.signature, &tracked)).await?,
    };
    if !sign.joins(&host) || !(issue.is_open() || lacks_fix_of(ctx, &first.signature, sign).await?)
    {
        return Ok(false);
    }
    enter(ctx, sign.signature.clone(), sign.part, issue).await?;
    for mut former in signs.into_iter().map(|it| it.signature) {
        if sign.part == Part::Cause && !former.is_bystander {
            former.is_bystander = true;
            ctx.ledger.save_signature(&former).await?;
        }
    }
    Ok(true)
}

/// So it is with a slow job that reports after the fix, and with a release branch.
async fn lacks_fix_of(ctx: &RepoContext<'_>, member: &Signature, sign: &Sign) -> JobResult<bool> {
    let Some(fixes) = ctx.ledger.fixes_of(member).await? else {
        return Ok(false);
    };
    let code = TestedCode::of(&sign.first);
    Ok(with_commit_graph(ctx, |graph| fixes.ancestry(graph, &code)).await? == Ancestry::Lacks)
}

async fn enter(
    ctx: &mut RepoContext<'_>,
    mut signature: Signature,
    part: Part,
    issue: Issue,
) -> JobResult {
    let leads = rules::leads(ctx.ledger.tracked_by(&issue).await?);
    let tracker = Tracker::Here(issue.number);
    signature.note(ctx.now, None, SignatureChange::JoinedIncident(issue.number));
    signature.recovery = leads.into_iter().find_map(|it| it.recovery);
    super::link(ctx, &mut signature, Some(issue), tracker).await?;
    signature.is_bystander = part == Part::Bystander;
    ctx.ledger.save_signature(&signature).await?;
    republish_new(ctx, |_, crash| crash.is_heap_damage()).await
}

async fn sign_of(ctx: &RepoContext<'_>, signature: Signature) -> JobResult<Option<Sign>> {
    let Some(part) = part_of(ctx, &signature).await? else {
        return Ok(None);
    };
    let sightings = ctx.ledger.recent_sightings(&signature).await?;
    let Some(first) = rules::first_trunk_crash(&signature, &sightings.list).cloned() else {
        return Ok(None);
    };
    let all_stats = ctx
        .ledger
        .job_stats(&Sightings::new(vec![first.clone()], false))
        .await?;
    Ok(Some(Sign {
        last_green: (all_stats.first()).and_then(|it| Some(it.last_green()?.began)),
        signature,
        part,
        first,
    }))
}

/// The signatures of the crashes that a commit has shown.
async fn signatures_at(ctx: &RepoContext<'_>, commit: &Sha) -> JobResult<Vec<Signature>> {
    let job_runs = ctx.ledger.job_runs_on(commit).await?;
    let crashes = job_runs.iter().flat_map(|it| it.crashes());
    let mut ids = BTreeSet::new();
    for id in BTreeSet::from_iter(crashes.map(|it| it.fingerprint)) {
        ids.extend(ctx.ledger.fingerprint(id).await?.map(|it| it.signature));
    }
    Ok(ctx.ledger.signatures(&ids).await?)
}
