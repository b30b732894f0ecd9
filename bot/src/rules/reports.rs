//! The reports in a tracking issue: people's word that they met the crash.

use jiff::Timestamp;

use crate::model::{Issue, IssueKind, Paste, Signature};
use crate::rules::Ambiguous;

/// A person's word, in the tracking issue, that they met the crash.
#[derive(Clone, Debug, PartialEq)]
pub struct IssueReport {
    pub author: String,
    pub at: Timestamp,
    pub url: String,
    /// Without a pasted crash, the maintainer who said that the issue is about this one.
    pub linked_by: Option<String>,
}

/// The `pastes` in the issue that hold one of the signature's specific crashes, and a maintainer's
/// link to the issue, which is as good as a paste.
pub fn reports_in(
    issue: &Issue,
    pastes: Vec<Paste>,
    signature: &Signature,
    ambiguous: &Ambiguous,
    repo_url: &str,
) -> Vec<IssueReport> {
    let pasted = pastes.into_iter().filter_map(|mut paste| {
        // Only specific crashes are stored with a paste.
        (paste.crashes).retain(|it| ambiguous.is_still_specific(it.fingerprint, true));
        Some(IssueReport {
            at: paste.first_of(signature)?,
            author: paste.author,
            url: paste.url,
            linked_by: None,
        })
    });
    let is_by_a_person = issue.kind == IssueKind::Adopted && !issue.author.ends_with("[bot]");
    let linked = (is_by_a_person && signature.linked_by.is_some()).then(|| IssueReport {
        author: issue.author.clone(),
        at: issue.created_at,
        url: format!("{repo_url}/issues/{}", issue.number),
        linked_by: signature.linked_by.clone(),
    });
    pasted.chain(linked).collect()
}

#[cfg(test)]
mod tests {
    use alibi_signatures::FingerprintId;

    use super::*;
    use crate::rules::examples::{issue, paste, signature};

    #[test]
    fn a_paste_is_a_report_while_its_crash_is_specific() {
        let count = |ambiguous: &[u64]| {
            let ambiguous = Ambiguous(ambiguous.iter().map(|&id| FingerprintId(id)).collect());
            let issue = issue(7, IssueKind::Adopted);
            reports_in(
                &issue,
                vec![paste(1), paste(2)],
                &signature(1),
                &ambiguous,
                "",
            )
            .len()
        };
        assert_eq!([count(&[]), count(&[1])], [1, 0]);
    }

    #[test]
    fn a_link_is_a_report_only_if_a_person_wrote_the_issue() {
        let linked = Signature {
            linked_by: Some("maintainer-a".to_owned()),
            ..signature(1)
        };
        let count =
            |issue| reports_in(&issue, Vec::new(), &linked, &Ambiguous::default(), "").len();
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
