//! Reads from the ledger all the places where a signature has been seen.

use crate::jobs::context::{JobResult, RepoContext};
use crate::model::{IssueState, Origin, Signature};
use crate::rules;
use crate::rules::WitnessCandidates;

/// How many pull requests' sightings are weighed, newest first. Those on trunks always are.
const MOST_PULLS: usize = 100;

pub async fn witness_candidates(
    ctx: &RepoContext<'_>,
    signature: &Signature,
) -> JobResult<WitnessCandidates> {
    let ledger = &ctx.ledger;
    let fingerprints = signature.fingerprints.iter().copied().collect();
    let ambiguous = ledger.ambiguous_among(fingerprints).await?;
    let mut seen = WitnessCandidates {
        counts_from: signature.witnesses_from,
        ..WitnessCandidates::default()
    };

    for (id, mut sighting) in ledger.latest_sightings(signature).await? {
        if let Origin::Pull { number, .. } = sighting.origin
            && !seen.authors.contains_key(&number)
        {
            if seen.authors.len() == MOST_PULLS {
                continue;
            }
            let pull = ledger.pull(number).await?;
            seen.authors
                .extend(pull.map(|pull| (number, pull.authorship)));
        }
        sighting.specific = ambiguous.is_still_specific(id, sighting.specific);
        seen.sightings.push(sighting);
    }

    let issue = ledger.issue_of(signature).await?;
    if let Some(issue) = issue.filter(|issue| issue.state != IssueState::Gone) {
        let pastes = ledger.pastes_in(issue.number).await?;
        seen.reports = rules::reports_in(&issue, pastes, signature, &ambiguous, &ctx.repo.html_url);
        seen.issue_is_open = issue.is_open();
    }
    Ok(seen)
}
