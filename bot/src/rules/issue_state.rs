//! What an issue's state on GitHub means for its signatures.

use crate::model::{IssueState, github};

/// The state of an issue that GitHub shows so. A `stored` fix holds only for the same closing.
pub fn issue_state(stored: &IssueState, shown: &github::Issue) -> IssueState {
    let closed_at = shown.closed_at.unwrap_or(shown.updated_at);
    match (shown.state, shown.state_reason, stored) {
        (github::State::Open, ..) => IssueState::Open,
        (_, Some(github::StateReason::NotPlanned), _) => IssueState::NotPlanned,
        (_, Some(github::StateReason::Duplicate), _) => IssueState::Duplicate,
        (.., IssueState::Completed { at, .. }) if *at == closed_at => stored.clone(),
        _ => IssueState::Completed {
            at: closed_at,
            fix: None,
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Fix, IssueKind};
    use crate::rules::examples::{closed_by, completed, now, sha};

    #[test]
    fn a_fix_holds_until_the_issue_is_closed_anew_or_dismissed() {
        let fixed = completed(IssueKind::Own, Some(Fix::Commit(sha(5)))).state;
        let mut shown = closed_by("maintainer-a");
        assert_eq!(issue_state(&fixed, &shown), fixed);

        shown.closed_at = Some(now());
        let (at, fix) = (now(), None);
        assert_eq!(
            issue_state(&fixed, &shown),
            IssueState::Completed { at, fix }
        );

        shown.state_reason = Some(github::StateReason::NotPlanned);
        assert_eq!(issue_state(&fixed, &shown), IssueState::NotPlanned);

        shown.state = github::State::Open;
        assert_eq!(issue_state(&fixed, &shown), IssueState::Open);
    }
}
