//! Which trunks still lack a fix.

use std::collections::BTreeMap;

use jiff::Timestamp;

use crate::model::{Fixes, Sighting, Signature};
use crate::rules::{Ancestry, CommitGraph, EVIDENCE_WINDOW, Question};

/// Each trunk among `sightings` whose tip lacks the fix, with the time of its last crash.
pub fn unfixed_trunks(
    fixes: &Fixes,
    sightings: &[Sighting],
    graph: &CommitGraph,
    now: Timestamp,
) -> Result<BTreeMap<String, Timestamp>, Question> {
    let mut unfixed = BTreeMap::new();
    // Where no commit is called the fix, a trunk may have been mended in its own way.
    let since = (fixes.real().next().is_none()).then_some(fixes.closed_at);
    let counts = |it: &&Sighting| it.began > now - EVIDENCE_WINDOW && Some(it.began) >= since;
    for sighting in sightings.iter().filter(counts) {
        if let Some(branch) = sighting.origin.trunk()
            && fixes.on_branch(graph, branch)? == Ancestry::Lacks
        {
            let last = unfixed.entry(branch.clone()).or_insert(sighting.began);
            *last = sighting.began.max(*last);
        }
    }
    Ok(unfixed)
}

/// The trunks on which a fixed signature has crashed lately, and which need a backport.
pub fn awaiting_backport(signature: &Signature, now: Timestamp) -> Vec<&str> {
    let recent = (signature.unfixed_on.iter()).filter(|(_, at)| **at > now - EVIDENCE_WINDOW);
    recent.map(|(branch, _)| branch.as_str()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Fix;
    use crate::rules::examples::{days_ago, now, sha, sighting, straight_history, trunk};

    #[test]
    fn a_trunk_is_unfixed_if_it_crashed_lately_and_its_tip_lacks_the_fix() {
        let fixes = Fixes {
            closed_at: days_ago(3),
            closing: Some(Fix::Commit(sha(5))),
            named: Vec::new(),
            doubtful: Vec::new(),
        };
        let mut graph = straight_history(9);
        let tips = [
            ("1.0", Some(sha(2))),
            ("0.9", Some(sha(1))),
            ("deleted", None),
        ];
        (graph.tips).extend(tips.map(|(branch, tip)| (branch.to_owned(), tip)));
        let seen = [
            ("master", 4),
            ("1.0", 1),
            ("1.0", 5),
            ("0.9", 31),
            ("deleted", 1),
        ];
        let seen = seen.map(|(branch, age)| sighting(trunk(branch), age));

        let unfixed = unfixed_trunks(&fixes, &seen, &graph, now());

        assert_eq!(unfixed, Ok([("1.0".to_owned(), days_ago(1))].into()));
    }
}
