//! Finds the crashes that a pull request says it fixes. It costs no call.

use crate::jobs::context::{JobResult, RepoContext};
use crate::model::{Issue, IssueNumber, Pull, Signature};
use crate::rules;

/// The known issues that it closes, each with today's form of every signature that it was given.
pub(super) async fn issues_closed_by(
    ctx: &RepoContext<'_>,
    pull: &Pull,
    description: &str,
) -> JobResult<Vec<(Issue, Vec<Signature>)>> {
    let mut closes = Vec::new();
    for number in rules::issues_to_close(pull, description, &ctx.repo.full_name) {
        if let Some(issue) = ctx.ledger.issue(number).await? {
            let given = ctx.ledger.signatures(&issue.signatures).await?;
            closes.push((issue, given));
        }
    }
    Ok(closes)
}

/// The signatures whose fix it has yet to show, one for each tracking issue.
pub async fn claimed_fixes(
    ctx: &RepoContext<'_>,
    pull: &Pull,
    description: &str,
) -> JobResult<Vec<(IssueNumber, Signature)>> {
    let closes = issues_closed_by(ctx, pull, description).await?;
    let mut claimed = Vec::<(IssueNumber, Signature)>::new();
    for signature in closes.iter().flat_map(|(_, given)| given) {
        if let Some(issue) = ctx.ledger.issue_of(signature).await?
            && claimed.iter().all(|(number, _)| *number != issue.number)
            && rules::claims_to_fix(signature, description, &closes)
            && rules::awaits_a_fix(signature, &issue, ctx.now)
        {
            claimed.push((issue.number, signature.clone()));
        }
    }
    Ok(claimed)
}
