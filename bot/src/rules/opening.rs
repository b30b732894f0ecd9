//! When a crash deserves an issue, and how many may open.

use alibi_config::OpenIssue;
use jiff::Timestamp;

use crate::model::{Opening, Origin, Repo, Sha, Sighting, Signature, days};
use crate::rules::{Authors, EVIDENCE_WINDOW, are_independent, base_of};

const ISSUES_A_COMMIT: usize = 3;

/// A signature's newest sighting of each fingerprint in each origin.
pub struct LatestSightings {
    /// Newest first.
    pub sightings: Vec<Sighting>,
    pub authors: Authors,
}

/// Whether issues may open at all. While people's own are unread, one could be a duplicate.
pub fn may_open_issues(repo: &Repo) -> bool {
    repo.has_issues && !repo.reading_past_issues
}

/// Whether a trunk has shown it, and it is neither tracked, fixed, ignored nor hidden. So it is
/// with a crash from before the installation, for which Alibi opens nothing unasked.
pub fn needs_issue(signature: &Signature) -> bool {
    signature.totals.last_on_trunk > signature.last_fixed_at()
        && signature.tracker.is_none()
        && signature.recovery.is_none()
        && signature.ignore.is_none()
        && !signature.is_hidden()
}

/// The sighting that opens, or reopens, an issue. `sightings` are newest first.
pub fn warrants_issue<'a>(
    sightings: &'a [Sighting],
    authors: &Authors,
    policy: OpenIssue,
    now: Timestamp,
) -> Option<&'a Sighting> {
    let recent = || {
        sightings
            .iter()
            .filter(|sighting| sighting.began > now - EVIDENCE_WINDOW)
    };
    let on_trunk = recent().find(|sighting| matches!(sighting.origin, Origin::Trunk(_)));
    on_trunk.or_else(|| match policy {
        OpenIssue::FirstSighting => recent().next(),
        OpenIssue::Witnessed => {
            recent().find(|one| recent().any(|other| are_unrelated(one, other, authors)))
        }
    })
}

fn are_unrelated(one: &Sighting, other: &Sighting, authors: &Authors) -> bool {
    let authorship = |sighting: &Sighting| {
        let counts = sighting.specific && base_of(sighting).is_some();
        authors.get(&sighting.origin.pull().filter(|_| counts)?)
    };
    let pair = authorship(one).zip(authorship(other));
    base_of(one) == base_of(other) && pair.is_some_and(|(one, other)| are_independent(one, other))
}

/// Whether a crash on `commit` may have an issue of its own.
pub fn has_budget(openings: &[Opening], commit: &Sha, issues_a_day: usize, now: Timestamp) -> bool {
    let today = openings
        .iter()
        .filter(|opening| opening.at > now - days(1))
        .count();
    let from_commit = openings
        .iter()
        .filter(|opening| opening.commit == *commit)
        .count();
    today < issues_a_day && from_commit < ISSUES_A_COMMIT
}

/// Counts an issue against the budget, once however often its creation is tried.
pub fn record_opening(openings: &mut Vec<Opening>, new: Opening) {
    openings.retain(|old| old.signature != new.signature && old.at > new.at - EVIDENCE_WINDOW);
    openings.push(new);
}

#[cfg(test)]
mod tests {
    use alibi_signatures::SignatureId;

    use super::*;
    use crate::model::IssueNumber;
    use crate::rules::examples::{authorship, days_ago, now, on_pull, sha, sighting, trunk};

    fn opens(sightings: &[Sighting], policy: OpenIssue) -> bool {
        let authors = [
            (IssueNumber(1), authorship(&["author-a"], "One")),
            (IssueNumber(2), authorship(&["author-b"], "Two")),
            (IssueNumber(3), authorship(&["author-a"], "Three")),
        ];
        warrants_issue(sightings, &authors.into(), policy, now()).is_some()
    }

    fn vague(origin: Origin) -> Sighting {
        Sighting {
            specific: false,
            ..sighting(origin, 1)
        }
    }

    #[test]
    fn a_trunk_opens_at_once_even_on_a_bare_message() {
        assert!(opens(&[vague(trunk("master"))], OpenIssue::Witnessed));
        assert!(!opens(
            &[sighting(trunk("master"), 31)],
            OpenIssue::Witnessed
        ));
    }

    #[test]
    fn pulls_open_only_as_an_unrelated_and_specific_pair() {
        let with_first = |second| {
            opens(
                &[sighting(on_pull(1, "master"), 2), second],
                OpenIssue::Witnessed,
            )
        };
        assert!(with_first(sighting(on_pull(2, "master"), 1)));
        assert!(!with_first(sighting(on_pull(3, "master"), 1)));
        assert!(!with_first(sighting(on_pull(2, "release-1"), 1)));
        assert!(!with_first(vague(on_pull(2, "master"))));
    }

    #[test]
    fn first_sighting_needs_no_second() {
        assert!(opens(
            &[sighting(on_pull(1, "master"), 1)],
            OpenIssue::FirstSighting
        ));
    }

    #[test]
    fn the_budget_counts_by_commit_and_by_day() {
        let opening = |id, age| Opening {
            signature: SignatureId(id),
            commit: sha(1),
            at: days_ago(age),
        };
        let openings = [opening(1, 3), opening(2, 0), opening(3, 0)];
        assert!(!has_budget(&openings, &sha(1), 5, now()));
        assert!(has_budget(&openings, &sha(2), 3, now()));
        assert!(!has_budget(&openings, &sha(2), 2, now()));
    }
}
