//! Sees whether a breakage has ended, after each crash on a trunk and at the passes that follow.

use alibi_signatures::SignatureId;

use crate::jobs::context::{JobResult, RepoContext};
use crate::jobs::shared::{announce, renew_if_passing, returned_at, tracking};
use crate::model::{Fixes, Recovery, Signature, SignatureChange, github};
use crate::rules;
use crate::rules::{Breakage, Course, JobStats};

pub async fn check_breakage(ctx: &mut RepoContext<'_>, id: SignatureId) -> JobResult {
    let Some(signature) = ctx.ledger.signature(id).await? else {
        return Ok(());
    };
    if ctx.ledger.fixes_of(&signature).await?.is_some() {
        return Ok(());
    }
    let members = tracking::incident_of(ctx, &signature).await?;
    let whole = rules::as_one(&signature, &members);
    let sightings = ctx.ledger.recent_sightings(&whole).await?;
    let mut all_stats = ctx.ledger.job_stats(&sightings).await?;
    for stats in &mut all_stats {
        stats.keep_between(signature.last_fixed_at(), None);
        drop_unfinished_pass(ctx, stats).await?;
    }
    let Some((branch, families)) = rules::on_deciding_trunk(all_stats, &ctx.repo.default_branch)
    else {
        return Ok(());
    };

    let awaits_a_pass = match rules::course(&branch, &families) {
        Course::Crashing => true,
        Course::Flaky => false,
        Course::Passing(breakage) => match recovery_from(ctx, &signature, &breakage).await? {
            Some(recovery) => return recover(ctx, members, &whole, recovery).await,
            None => breakage.may_end_by_passes(),
        },
    };
    for family in families.iter().filter(|_| awaits_a_pass) {
        (ctx.ledger).await_pass(&branch, &family.job, signature.id, ctx.now);
    }
    if let Some(issue) = ctx.ledger.issue_of(&signature).await? {
        renew_if_passing(ctx, &issue).await?;
    }
    Ok(())
}

/// Leaves out the newest pass while it has fewer jobs than the run that last crashed. The report
/// of the one that crashes may be on its way.
async fn drop_unfinished_pass(ctx: &RepoContext<'_>, stats: &mut JobStats) -> JobResult {
    let (Some(crash), Some(pass)) = (stats.crashes.last(), stats.newest_pass()) else {
        return Ok(());
    };
    let size = async |commit, began| {
        let family = ctx.ledger.family_run(&stats.job, commit, began).await?;
        JobResult::Ok(family.map(|it| it.passes.len()))
    };
    if size(&pass.commit, pass.began).await? < size(&crash.commit, crash.began).await?
        && pass.began > crash.began
    {
        stats.keep_between(None, Some(pass.began));
    }
    Ok(())
}

async fn recovery_from(
    ctx: &RepoContext<'_>,
    signature: &Signature,
    breakage: &Breakage,
) -> JobResult<Option<Recovery>> {
    let since = (ctx.github).compare(&breakage.last_crash, breakage.first_green());
    let Some(since) = ctx.if_available(since.await)? else {
        return Ok(None);
    };
    let (suspects, titles) = match since.commits.iter().any(|it| rules::is_revert(&it.message)) {
        true => suspects_of(ctx, signature, breakage).await?,
        false => Default::default(),
    };
    Ok(breakage.recovery(&since, &suspects, &titles))
}

/// The commits that may have brought the crash, and the titles of their pull requests.
async fn suspects_of(
    ctx: &RepoContext<'_>,
    signature: &Signature,
    breakage: &Breakage,
) -> JobResult<(Vec<github::Commit>, Vec<String>)> {
    let first_crash = &breakage.first_crash;
    let commits = match &breakage.last_green {
        Some(green) => (ctx.github.compare(green, first_crash).await).map(|it| it.commits),
        None => (ctx.github.commit(first_crash.as_str()).await).map(|it| vec![it]),
    };
    let commits = ctx.if_available(commits)?.unwrap_or_default();
    let in_range = signature.suspects.iter().flat_map(|it| &it.pulls);
    let mut titles = Vec::new();
    for &number in in_range.chain(signature.first_suspect.as_ref().map(|it| &it.pull)) {
        titles.extend(ctx.ledger.pull(number).await?.map(|it| it.title));
    }
    Ok((commits, titles))
}

/// Ends the breakage, unless code that has the fix has crashed elsewhere meanwhile.
async fn recover(
    ctx: &mut RepoContext<'_>,
    members: Vec<Signature>,
    whole: &Signature,
    recovery: Recovery,
) -> JobResult {
    let fixes = Fixes::at_recovery(whole, &recovery);
    if returned_at(ctx, whole, &fixes).await?.is_some() {
        return Ok(());
    }
    for mut member in members {
        member.note(
            ctx.now,
            None,
            SignatureChange::Recovered(recovery.fix.clone()),
        );
        member.recovery = Some(recovery.clone());
        announce(ctx, &member).await?;
    }
    Ok(())
}
