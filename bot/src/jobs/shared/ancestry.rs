//! Asks GitHub how commits are related.

use crate::jobs::context::{JobResult, RepoContext};
use crate::model::Sha;
use crate::model::github::CompareStatus;
use crate::rules::{Ancestry, CommitGraph, Question};

/// Runs a rule that needs the commit graph, answering each question that it stops at.
pub async fn with_commit_graph<T>(
    ctx: &RepoContext<'_>,
    rule: impl Fn(&CommitGraph) -> Result<T, Question>,
) -> JobResult<T> {
    let mut graph = CommitGraph::default();
    loop {
        match rule(&graph) {
            Ok(decision) => return Ok(decision),
            Err(Question::Contains { commit, ancestor }) => {
                let answer = contains(ctx, &commit, &ancestor).await?;
                graph.ancestries.insert((commit, ancestor), answer);
            }
            Err(Question::TipOf(branch)) => {
                let tip = ctx.if_available(ctx.github.branch_head(&branch).await)?;
                graph.tips.insert(branch, tip.flatten());
            }
        }
    }
}

pub async fn contains(ctx: &RepoContext<'_>, commit: &Sha, ancestor: &Sha) -> JobResult<Ancestry> {
    if commit == ancestor {
        return Ok(Ancestry::Has);
    }
    let comparison = ctx.if_available(ctx.github.compare(ancestor, commit).await)?;
    Ok(match comparison.map(|it| it.status) {
        Some(CompareStatus::Ahead | CompareStatus::Identical) => Ancestry::Has,
        Some(CompareStatus::Behind | CompareStatus::Diverged) => Ancestry::Lacks,
        Some(CompareStatus::Unknown) | None => Ancestry::Unknown,
    })
}
