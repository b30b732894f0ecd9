//! Whether a pull request says that it fixes a crash. If so, the crash is no alibi for it.

use jiff::Timestamp;

use crate::model::{Issue, IssueKind, IssueNumber, Pull, Signature, Tracker};
use crate::rules::{closed_issues, closes_foreign_issue};

/// The issues of `repo` that the pull request's description or commit messages close.
pub fn issues_to_close(pull: &Pull, description: &str, repo: &str) -> Vec<IssueNumber> {
    let mut issues = closed_issues(description, repo);
    issues.extend(&pull.closed_by_commits);
    issues
}

/// `closes` has those issues, each with today's form of every signature that it was ever given. So
/// closing an issue that was merged into the tracking issue counts too.
pub fn claims_to_fix(
    signature: &Signature,
    description: &str,
    closes: &[(Issue, Vec<Signature>)],
) -> bool {
    let closes_upstream = match &signature.tracker {
        Some(Tracker::Elsewhere { repo, number }) => {
            closes_foreign_issue(description, repo, *number)
        }
        Some(Tracker::Here(_)) | None => false,
    };
    // An overflow issue lists many bugs, and closing it claims to fix none of them. Nor
    // is an issue about its guests.
    let is_about_it = |(issue, given): &(Issue, Vec<Signature>)| {
        issue.kind != IssueKind::Overflow && given.iter().any(|it| it.id == signature.id)
    };
    closes_upstream || !signature.is_guest && closes.iter().any(is_about_it)
}

/// Whether a pull request that claims its fix is told how to show that. Its tracking `issue` must
/// be about it and be kept up, since the comment points there.
pub fn awaits_a_fix(signature: &Signature, issue: &Issue, now: Timestamp) -> bool {
    (issue.is_open() && issue.kind != IssueKind::Overflow && signature.leads_its_issue())
        && (signature.totals.live && signature.recovery.is_none() && !signature.is_ignored(now))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::examples::{issue, pull, signature};

    #[test]
    fn the_description_and_the_commits_both_close_issues() {
        let pull = Pull {
            closed_by_commits: vec![IssueNumber(8)],
            ..pull()
        };
        assert_eq!(
            issues_to_close(&pull, "Fixes #7, see #9", "acme/widgets"),
            [7, 8].map(IssueNumber)
        );
    }

    #[test]
    fn closing_an_issue_claims_to_fix_its_signatures_alone() {
        let claims = |kind, given| {
            claims_to_fix(
                &signature(1),
                "",
                &[(issue(7, kind), vec![signature(given)])],
            )
        };
        assert!(claims(IssueKind::Own, 1));
        assert!(claims(IssueKind::Adopted, 1));
        assert!(!claims(IssueKind::Own, 2));
        assert!(!claims(IssueKind::Overflow, 1));
    }

    #[test]
    fn an_upstream_issue_must_be_named_with_its_repository() {
        let mut signature = signature(1);
        signature.tracker = Some(Tracker::Elsewhere {
            repo: "acme/core".to_owned(),
            number: IssueNumber(7),
        });
        assert!(claims_to_fix(&signature, "Fixes acme/core#7", &[]));
        assert!(!claims_to_fix(&signature, "Fixes #7", &[]));
    }
}
