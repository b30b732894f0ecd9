//! Fetches what the rules need to tell whose code a job run tested.

use crate::jobs::context::{JobResult, RepoContext};
use crate::jobs::shared::{contains, read_authorship, read_former_head, remember_pull};
use crate::model::{
    Claim, EndedJobRun, External, IssueNumber, JobRun, Origin, Pull, Sha, Tested, WorkflowRun,
    github,
};
use crate::rules;
use crate::rules::{Ancestry, Clues, OriginCheck};

/// How far to look among the open pull requests for one that is older than the installation.
const MOST_PULL_PAGES: usize = 5;

/// What a status or another App's check suggests, without a call.
pub async fn claim_of_external(
    ctx: &RepoContext<'_>,
    commit: &Sha,
    external: &External,
) -> JobResult<Claim> {
    let pushed = ctx.ledger.trunk_push(commit).await?;
    let clues = Clues {
        link: external.link.as_deref().unwrap_or_default(),
        branches: &external.branches,
        stated_branch: external.stated_branch.as_ref(),
        pushed_to: &pushed.map(|it| it.branches).unwrap_or_default(),
        heads_a_pull: !ctx.ledger.pulls_headed_by(commit).await?.is_empty(),
        default_branch: &ctx.repo.default_branch,
    };
    Ok(rules::claim_of_build(&clues, |branch| ctx.is_trunk(branch)))
}

/// Whose code a crashed job run tested and how, given the checkout that its log `stated`.
pub async fn tested_by(
    ctx: &mut RepoContext<'_>,
    ended: &EndedJobRun,
    stated: Option<Tested>,
) -> JobResult<(Origin, Tested)> {
    if rules::tested_other_code(ended, stated.as_ref()) {
        return Ok((Origin::Other, Tested::OtherCode));
    }
    let origin = origin_of(ctx, ended).await?;
    let Origin::Pull { number, .. } = origin else {
        return Ok((origin, Tested::Commit));
    };
    let head = ctx.ledger.head(&ended.job_run.commit, number).await?;
    Ok((origin, rules::tested_on_pull(ended, stated, head)))
}

/// Checks a job run's claim, asking GitHub where the ledger does not know.
async fn origin_of(ctx: &mut RepoContext<'_>, ended: &EndedJobRun) -> JobResult<Origin> {
    let (commit, default_branch) = (&ended.job_run.commit, ctx.repo.default_branch.clone());
    match rules::origin_check(ended, &default_branch) {
        OriginCheck::Settled(origin) => Ok(origin),
        OriginCheck::Trunk(branch) => trunk_origin(ctx, branch, commit).await,
        OriginCheck::MergeQueue(number) => queue_origin(ctx, number, &ended.job_run).await,
        OriginCheck::Pull { or_trunk } => match (pull_origin(ctx, ended).await?, or_trunk) {
            (Some(origin), _) => Ok(origin),
            (None, Some(branch)) => trunk_origin(ctx, branch, commit).await,
            (None, None) => Ok(Origin::Other),
        },
    }
}

async fn trunk_origin(ctx: &RepoContext<'_>, branch: &str, commit: &Sha) -> JobResult<Origin> {
    let pushed = ctx.ledger.trunk_push(commit).await?;
    let ancestry = if pushed.is_some_and(|push| push.branches.iter().any(|it| it == branch)) {
        Ancestry::Has
    } else if let Some(tip) = ctx.github.branch_head(branch).await? {
        contains(ctx, &tip, commit).await?
    } else {
        Ancestry::Unknown
    };
    Ok(rules::origin_on_trunk(branch, ancestry))
}

async fn queue_origin(
    ctx: &mut RepoContext<'_>,
    number: IssueNumber,
    job_run: &JobRun,
) -> JobResult<Origin> {
    let mut pull = match ctx.ledger.pull(number).await? {
        Some(pull) => pull,
        None => {
            let shown = ctx.github.pull(number).await?;
            remember_pull(ctx, &shown).await?
        }
    };
    read_authorship(ctx, &mut pull).await?;
    let adds = match ctx.github.branch_head(&pull.base).await? {
        Some(tip) => ctx.if_available(ctx.github.compare(&tip, &job_run.commit).await)?,
        None => None,
    };
    Ok(rules::origin_in_queue(&pull, job_run, adds.as_ref()))
}

async fn pull_origin(ctx: &mut RepoContext<'_>, ended: &EndedJobRun) -> JobResult<Option<Origin>> {
    let JobRun { commit, began, .. } = &ended.job_run;
    let mut pulls =
        rules::likeliest_pulls(pulls_at(ctx, commit, ended.run.as_ref()).await?, *began);
    let Some((likeliest, others)) = pulls.split_first_mut() else {
        return Ok(None);
    };
    read_authorship(ctx, likeliest).await?;
    let knows_commits =
        likeliest.head == *commit || read_former_head(ctx, likeliest, commit).await?;
    Ok(Some(rules::origin_on_pull(
        likeliest,
        others,
        knows_commits,
        *began,
    )))
}

/// The pull requests that the commit heads or headed, from the ledger or else from GitHub.
async fn pulls_at(
    ctx: &mut RepoContext<'_>,
    commit: &Sha,
    run: Option<&WorkflowRun>,
) -> JobResult<Vec<Pull>> {
    let mut pulls = ctx.ledger.pulls_headed_by(commit).await?;
    pulls.retain(|pull| run.is_none_or(|run| rules::is_run_of(pull, run)));
    if pulls.is_empty() {
        let shown = match run {
            Some(run) => pulls_of_run(ctx, run, commit).await?,
            None => open_pulls_at(ctx, commit).await?,
        };
        for pull in &shown {
            pulls.push(remember_pull(ctx, pull).await?);
        }
    }
    Ok(pulls)
}

async fn pulls_of_run(
    ctx: &RepoContext<'_>,
    run: &WorkflowRun,
    commit: &Sha,
) -> JobResult<Vec<github::Pull>> {
    let (Some(owner), Some(branch)) = (&run.head_owner, &run.branch) else {
        return Ok(Vec::new());
    };
    Ok(rules::pulls_of_run(
        ctx.github.pulls_from(owner, branch).await?,
        run,
        commit,
    ))
}

async fn open_pulls_at(ctx: &RepoContext<'_>, commit: &Sha) -> JobResult<Vec<github::Pull>> {
    let is_at_commit = |pull: &github::Pull| pull.head.sha == *commit;
    let mut page = ctx.github.open_pulls().await?;
    for _ in 1..MOST_PULL_PAGES {
        match &page.next {
            Some(next) if !page.items.iter().any(is_at_commit) => {
                page = ctx.github.next_page(next).await?
            }
            _ => break,
        }
    }
    page.items.retain(is_at_commit);
    Ok(page.items)
}
