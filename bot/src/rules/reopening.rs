//! When a crash is back after its issue was closed, and what becomes of the issue.

use alibi_config::OpenIssue;
use jiff::Timestamp;

use crate::model::{Fixes, Issue, IssueChange, IssueState, Origin, Sha, Signature};
use crate::rules::{Ancestry, CommitGraph, LatestSightings, Question, TestedCode, warrants_issue};

/// How many sightings since a closing are checked for the fix. Each costs calls.
const MOST_CHECKED: usize = 10;

/// The commit that shows that the crash is back. The terms are those for opening an issue, counting
/// only runs that began after the closing and have the fix.
pub fn returned_at(
    seen: &LatestSightings,
    fixes: &Fixes,
    graph: &CommitGraph,
    policy: OpenIssue,
    now: Timestamp,
) -> Result<Option<Sha>, Question> {
    let mut later: Vec<_> = seen
        .sightings
        .iter()
        .filter(|it| it.began >= fixes.closed_at)
        .collect();
    later.sort_by_key(|sighting| !matches!(sighting.origin, Origin::Trunk(_)));
    let mut with_fix = Vec::new();
    for sighting in later.into_iter().take(MOST_CHECKED) {
        if fixes.ancestry(graph, &TestedCode::of(sighting))? == Ancestry::Has {
            with_fix.push(sighting.clone());
        }
    }
    let cause = warrants_issue(&with_fix, &seen.authors, policy, now);
    Ok(cause.map(|sighting| sighting.commit.clone()))
}

/// Notes that the crash is back at `commit`. Its issue is to reopen or, if locked, to get a successor.
pub fn note_return(signature: &mut Signature, issue: &mut Issue, fixes: Fixes, commit: Sha) {
    if issue.locked {
        signature.predecessor = Some(issue.number);
        signature.wants_own_issue = true;
        signature.start_afresh(fixes);
    } else {
        issue.pending = Some(IssueChange::ReopenReturned { commit });
    }
}

/// Whether a pending change is still to be made. What a person did meanwhile comes first.
pub fn still_applies(change: &IssueChange, state: &IssueState) -> bool {
    match change {
        IssueChange::ReopenReturned { .. } => matches!(state, IssueState::Completed { .. }),
        IssueChange::ReopenSplit => *state == IssueState::Duplicate,
        IssueChange::CloseDuplicate { .. }
        | IssueChange::CloseSilent(_)
        | IssueChange::CloseRecovered(_)
        | IssueChange::CloseEmpty => *state == IssueState::Open,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Fix, IssueKind, IssueNumber, Sighting};
    use crate::rules::examples::{
        authorship, completed, now, on_pull, sha, sighting, signature, straight_history,
        tracked_in, trunk,
    };

    fn at(commit: u64, origin: Origin, age_in_days: i64) -> Sighting {
        Sighting {
            commit: sha(commit),
            ..sighting(origin, age_in_days)
        }
    }

    /// For an issue that commit 5 closed two days ago.
    fn returned(sightings: Vec<Sighting>) -> Option<Sha> {
        let issue = completed(IssueKind::Own, Some(Fix::Commit(sha(5))));
        let fixes = Fixes::of(&signature(1), &issue).unwrap();
        let authors = [
            (IssueNumber(1), authorship(&["author-a"], "One")),
            (IssueNumber(2), authorship(&["author-b"], "Two")),
        ];
        let seen = LatestSightings {
            sightings,
            authors: authors.into(),
        };
        returned_at(
            &seen,
            &fixes,
            &straight_history(9),
            OpenIssue::Witnessed,
            now(),
        )
        .unwrap()
    }

    #[test]
    fn a_crash_is_back_only_in_a_later_run_that_has_the_fix() {
        assert_eq!(returned(vec![at(6, trunk("master"), 1)]), Some(sha(6)));
        assert_eq!(returned(vec![at(4, trunk("master"), 1)]), None);
        assert_eq!(returned(vec![at(6, trunk("master"), 3)]), None);
    }

    #[test]
    fn one_pull_reopens_nothing_but_two_unrelated_ones_do() {
        let on = |pull| at(6 + pull, on_pull(pull, "master"), 1);
        assert_eq!(returned(vec![on(1)]), None);
        assert_eq!(returned(vec![on(1), on(2)]), Some(sha(7)));
    }

    #[test]
    fn stale_pulls_do_not_crowd_out_the_trunk() {
        let mut sightings = vec![at(4, on_pull(1, "master"), 0); MOST_CHECKED];
        sightings.push(at(6, trunk("master"), 1));
        assert_eq!(returned(sightings), Some(sha(6)));
    }

    #[test]
    fn a_locked_issue_gets_a_successor_instead_of_reopening() {
        let after_return = |locked| {
            let mut issue = Issue {
                locked,
                ..completed(IssueKind::Own, None)
            };
            let mut signature = tracked_in(&issue);
            let fixes = Fixes::of(&signature, &issue).unwrap();
            note_return(&mut signature, &mut issue, fixes, sha(6));
            (
                issue.pending,
                signature.wants_own_issue,
                signature.predecessor,
            )
        };
        let reopen = IssueChange::ReopenReturned { commit: sha(6) };
        assert_eq!(after_return(false), (Some(reopen), false, None));
        assert_eq!(after_return(true), (None, true, Some(IssueNumber(7))));
    }

    #[test]
    fn an_issue_that_a_person_dismissed_meanwhile_stays_closed() {
        let reopen = IssueChange::ReopenReturned { commit: sha(6) };
        assert!(still_applies(
            &reopen,
            &completed(IssueKind::Own, None).state
        ));
        assert!(!still_applies(&reopen, &IssueState::NotPlanned));
        assert!(!still_applies(
            &IssueChange::ReopenSplit,
            &IssueState::NotPlanned
        ));
    }
}
