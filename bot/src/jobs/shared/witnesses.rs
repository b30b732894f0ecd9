//! Reads from the ledger all the places where a signature has been seen.

use std::collections::BTreeMap;

use alibi_signatures::{Fingerprint, FingerprintId};

use super::with_commit_graph;
use crate::jobs::context::{JobResult, RepoContext};
use crate::model::{Fixes, IssueKind, IssueState, Sha, Sighting, Signature};
use crate::rules;
use crate::rules::{
    Ambiguous, Authors, ComparedCrash, LatestSightings, Witness, WitnessCandidates,
};

/// How many pull requests' sightings are weighed, newest first. Those on trunks always are.
const MOST_PULLS: usize = 100;

pub async fn latest_sightings(
    ctx: &RepoContext<'_>,
    signature: &Signature,
) -> JobResult<LatestSightings> {
    let (sightings, authors) =
        sightings_of(ctx, signature, &ambiguous_in(ctx, signature).await?).await?;
    let sightings = sightings.into_iter().map(|(_, it)| it).collect();
    Ok(LatestSightings { sightings, authors })
}

/// The commit that shows that the crash is back in spite of these fixes.
pub async fn returned_at(
    ctx: &RepoContext<'_>,
    signature: &Signature,
    fixes: &Fixes,
) -> JobResult<Option<Sha>> {
    let seen = latest_sightings(ctx, signature).await?;
    let (policy, now) = (ctx.settings.open_issue, ctx.now);
    with_commit_graph(ctx, |graph| {
        rules::returned_at(&seen, fixes, graph, policy, now)
    })
    .await
}

pub(super) async fn witness_candidates(
    ctx: &RepoContext<'_>,
    signature: &Signature,
) -> JobResult<WitnessCandidates> {
    let ambiguous = ambiguous_in(ctx, signature).await?;
    let (mut fingerprints, mut founders) = (BTreeMap::<_, Fingerprint>::new(), Vec::new());
    for &id in &signature.fingerprints {
        if let Some(stored) = ctx.ledger.fingerprint(id).await? {
            founders.extend(stored.joined.is_none().then_some(id));
            fingerprints.insert(id, stored.fingerprint);
        }
    }
    let compared = |id, specific, lines, leaked_bytes| {
        Some(ComparedCrash {
            id,
            fingerprint: fingerprints.get(&id)?.clone(),
            specific: ambiguous.is_still_specific(id, specific),
            lines,
            leaked_bytes,
            leaked_in_all: None,
        })
    };

    let (sightings, authors) = sightings_of(ctx, signature, &ambiguous).await?;
    let mut list = Vec::new();
    for (id, it) in sightings {
        let crash = compared(id, it.specific, it.lines.clone(), it.leaked_bytes);
        list.extend(crash.map(|crash| (Witness::Run(Box::new(it)), Some(crash))));
    }
    let issue = ctx.ledger.issue_of(signature).await?;
    // The fixes that stand give verdicts of their own.
    let present = Fixes::present(signature, issue.as_ref()).map(|it| it.closed_at);
    let mut past_fixes = Fixes::past(signature);
    past_fixes.retain(|it| Some(it.closed_at) != present);
    for fixes in &mut past_fixes {
        ctx.ledger.add_backports(fixes).await?;
    }
    if let Some(issue) = issue.filter(|issue| issue.state != IssueState::Gone) {
        let pastes = ctx.ledger.pastes_in(issue.number).await?;
        for (report, pasted) in rules::reports_in(&issue, &pastes, signature, &ctx.repo.html_url) {
            // Only specific crashes are stored with a paste.
            let crash =
                pasted.and_then(|it| compared(it.fingerprint, true, it.lines, it.leaked_bytes));
            list.push((Witness::Report(report), crash));
        }
    }
    let declared = rules::declared_in(signature, founders).into_iter();
    let declared = declared.filter_map(|id| Some((id, fingerprints.get(&id)?.clone())));
    let candidates = WitnessCandidates {
        list,
        authors,
        declared: declared.collect(),
        past_fixes,
    };
    Ok(candidates.with_leaks_summed())
}

/// The signature with the crashes of those that a maintainer's link put in one issue with it.
pub(super) async fn with_linked(
    ctx: &RepoContext<'_>,
    signature: &Signature,
) -> JobResult<Signature> {
    let mut whole = signature.clone();
    let issue = ctx.ledger.issue_of(signature).await?;
    if let Some(issue) =
        issue.filter(|it| it.kind != IssueKind::Overflow && it.signatures.len() > 1)
    {
        for other in rules::leads(ctx.ledger.tracked_by(&issue).await?) {
            let is_linked = signature.linked_by.is_some() || other.linked_by.is_some();
            if is_linked && signature.leads_its_issue() && other.id != signature.id {
                whole.remember_fixes(Fixes::past(&other));
                whole.visibility = whole.visibility.max(other.visibility);
                whole.fingerprints.extend(other.fingerprints);
                whole.declared.extend(other.declared);
            }
        }
    }
    Ok(whole)
}

async fn ambiguous_in(ctx: &RepoContext<'_>, signature: &Signature) -> JobResult<Ambiguous> {
    let fingerprints = signature.fingerprints.iter().copied().collect();
    Ok(ctx.ledger.ambiguous_among(fingerprints).await?)
}

async fn sightings_of(
    ctx: &RepoContext<'_>,
    signature: &Signature,
    ambiguous: &Ambiguous,
) -> JobResult<(Vec<(FingerprintId, Sighting)>, Authors)> {
    let (mut sightings, mut authors) = (Vec::new(), Authors::new());
    for (id, mut sighting) in ctx.ledger.latest_sightings(signature).await? {
        if let Some(number) = sighting.origin.pull()
            && !authors.contains_key(&number)
        {
            if authors.len() == MOST_PULLS {
                continue;
            }
            let pull = ctx.ledger.pull(number).await?;
            authors.extend(pull.map(|pull| (number, pull.authorship)));
        }
        sighting.specific = ambiguous.is_still_specific(id, sighting.specific);
        sightings.push((id, sighting));
    }
    Ok((sightings, authors))
}
