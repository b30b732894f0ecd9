//! The reports in a tracking issue: people's word that they met the crash.

use jiff::Timestamp;

use crate::model::{Issue, IssueKind, Paste, Pasted, Signature};

/// A person's word, in the tracking issue, that they met the crash.
#[derive(Clone, Debug, PartialEq)]
pub struct IssueReport {
    pub author: String,
    pub at: Timestamp,
    pub url: String,
    /// Without a pasted crash, the maintainer who said that the issue is about this one.
    pub linked_by: Option<String>,
    pub issue_is_open: bool,
}

/// Each of the signature's crashes among the issue's `pastes`, and a maintainer's link to the issue,
/// which is as good as a paste.
pub fn reports_in(
    issue: &Issue,
    pastes: &[Paste],
    signature: &Signature,
    repo_url: &str,
) -> Vec<(IssueReport, Option<Pasted>)> {
    let pasted = pastes.iter().flat_map(|paste| {
        let crashes = paste.crashes.iter();
        let crashes = crashes.filter(|it| signature.fingerprints.contains(&it.fingerprint));
        crashes.map(|crash| {
            let report = IssueReport {
                at: crash.since,
                author: paste.author.clone(),
                url: paste.url.clone(),
                linked_by: None,
                issue_is_open: issue.is_open(),
            };
            (report, Some(crash.clone()))
        })
    });
    let is_by_a_person = issue.kind == IssueKind::Adopted && !issue.author.ends_with("[bot]");
    let linked = (is_by_a_person && signature.linked_by.is_some()).then(|| IssueReport {
        author: issue.author.clone(),
        at: issue.created_at,
        url: format!("{repo_url}/issues/{}", issue.number),
        linked_by: signature.linked_by.clone(),
        issue_is_open: issue.is_open(),
    });
    pasted.chain(linked.map(|it| (it, None))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::examples::{issue, paste, signature};

    #[test]
    fn only_a_paste_of_the_signatures_crash_is_a_report() {
        let issue = issue(7, IssueKind::Adopted);
        let reports = reports_in(&issue, &[paste(1), paste(2)], &signature(1), "");
        assert_eq!(reports.len(), 1);
    }

    #[test]
    fn a_link_is_a_report_only_if_a_person_wrote_the_issue() {
        let linked = Signature {
            linked_by: Some("maintainer-a".to_owned()),
            ..signature(1)
        };
        let count = |issue| reports_in(&issue, &[], &linked, "").len();
        let by_a_bot = Issue {
            author: "ci[bot]".to_owned(),
            ..issue(7, IssueKind::Adopted)
        };
        assert_eq!(
            [
                issue(7, IssueKind::Adopted),
                issue(7, IssueKind::Own),
                by_a_bot
            ]
            .map(count),
            [1, 0, 0]
        );
    }
}
