//! Carries the labels that people set on GitHub over to an issue's signatures.

use std::collections::BTreeSet;

use crate::jobs::context::{JobResult, RepoContext};
use crate::model::{Issue, IssueKind};

/// The issue's labels have changed. One that was taken off it goes, even if a command gave it.
pub(super) async fn follow_labels(
    ctx: &mut RepoContext<'_>,
    issue: &Issue,
    former: &BTreeSet<String>,
) -> JobResult {
    let has = |labels: &BTreeSet<String>, label: &str| {
        labels.iter().any(|it| it.eq_ignore_ascii_case(label))
    };
    let was_taken_off = |label: &str| {
        has(former, label) && !has(&issue.labels, label) && !has(&issue.labels_to_add, label)
    };
    for mut signature in ctx.ledger.tracked_by(issue).await? {
        // An overflow issue never had its signatures' own labels.
        if issue.kind != IssueKind::Overflow {
            signature.labels.retain(|label| !was_taken_off(label));
        }
        ctx.ledger.save_signature(&signature).await?;
    }
    Ok(())
}
