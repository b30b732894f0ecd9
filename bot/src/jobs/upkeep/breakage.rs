//! Sees whether a breakage has ended, after each crash on a trunk and at the passes that follow.

use alibi_signatures::SignatureId;

use crate::jobs::context::{JobResult, RepoContext};
use crate::jobs::shared::{announce, renew_if_passing, returned_at, suspect_pulls, tracking};
use crate::model::{Fixes, Recovery, Signature, SignatureChange, github};
use crate::rules;
use crate::rules::{Breakage, Course, JobStats};

/// How many passes after the last crash are checked for the job that crashed.
const MOST_CHECKED: usize = 200;

pub async fn check_breakage(ctx: &mut RepoContext<'_>, id: SignatureId) -> JobResult {
    let Some(signature) = ctx.ledger.signature(id).await? else {
        return Ok(());
    };
    let is_fixed = ctx.ledger.fixes_of(&signature).await?.is_some();
    if is_fixed && signature.unfixed_on.is_empty() {
        return Ok(());
    }
    let members = tracking::incident_of(ctx, &signature).await?;
    let whole = rules::as_one(&signature, &tracking::founders(ctx, &members).await?);
    let sightings = ctx.ledger.recent_sightings(&whole).await?;
    let mut all_stats = ctx.ledger.job_stats(&sightings).await?;
    let since = if is_fixed {
        signature.fixed_at
    } else {
        signature.last_fixed_at()
    };
    (all_stats.iter_mut()).for_each(|it| it.keep_between(since, None));
    let trunks = match is_fixed {
        true => Vec::from_iter(signature.unfixed_on.keys().cloned()),
        false => Vec::from_iter(rules::deciding_trunk(&all_stats, &ctx.repo.default_branch)),
    };

    for branch in trunks {
        let ended = end_on(ctx, &whole, &branch, all_stats.clone()).await?;
        let is_news = |it: &Recovery| {
            it.fix
                .real()
                .is_some_and(|it| !signature.fixes.contains(it))
        };
        match ended {
            Some(recovery) if !is_fixed => return recover(ctx, members, recovery).await,
            Some(recovery) if is_news(&recovery) => return add_fix(ctx, members, recovery).await,
            _ => {}
        }
    }
    match ctx.ledger.issue_of(&signature).await? {
        Some(issue) => renew_if_passing(ctx, &issue).await,
        None => Ok(()),
    }
}

/// One that joined an incident later and still crashes is another bug, and leaves.
async fn recover(
    ctx: &mut RepoContext<'_>,
    members: Vec<Signature>,
    recovery: Recovery,
) -> JobResult {
    let leads = Vec::from_iter(rules::leads(members.clone()).into_iter().map(|it| it.id));
    for mut member in members {
        let fixes = Fixes::at_recovery(&member, &recovery);
        if member.is_bystander && returned_at(ctx, &member, &fixes).await?.is_some() {
            if let Some(number) = member.issue() {
                member.note(ctx.now, None, SignatureChange::LeftIncident(number));
            }
            member.apart.extend(&leads);
            tracking::set_tracker(ctx, &mut member, None).await?;
            continue;
        }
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

/// Another trunk's own revert or fix does the work of a backport.
async fn add_fix(
    ctx: &mut RepoContext<'_>,
    members: Vec<Signature>,
    recovery: Recovery,
) -> JobResult {
    for mut member in members {
        member.note(
            ctx.now,
            None,
            SignatureChange::Recovered(recovery.fix.clone()),
        );
        member.fixes.extend(recovery.fix.real().cloned());
        announce(ctx, &member).await?;
    }
    Ok(())
}

/// The end of the breakage on one trunk. While that may still come, the next pass there asks again.
async fn end_on(
    ctx: &mut RepoContext<'_>,
    signature: &Signature,
    branch: &str,
    mut families: Vec<JobStats>,
) -> JobResult<Option<Recovery>> {
    families.retain(|it| it.has_crashed_on(branch));
    for family in &mut families {
        drop_short_passes(ctx, family).await?;
    }
    let awaits_a_pass = match rules::course(branch, &families) {
        Course::Crashing => true,
        Course::Flaky => false,
        Course::Passing(breakage) => match recovery_from(ctx, signature, &breakage).await? {
            Some(recovery) => {
                // Code that has the fix may have crashed elsewhere meanwhile.
                let returned =
                    returned_at(ctx, signature, &Fixes::at_recovery(signature, &recovery)).await?;
                return Ok(returned.is_none().then_some(recovery));
            }
            None => breakage.awaits_a_pass(),
        },
    };
    for family in families.iter().filter(|_| awaits_a_pass) {
        (ctx.ledger).await_pass(branch, &family.job, signature.id, ctx.now);
    }
    Ok(None)
}

/// Leaves out the passes since the last crash that may lack the job that crashes.
async fn drop_short_passes(ctx: &RepoContext<'_>, stats: &mut JobStats) -> JobResult {
    let Some(crash) = stats.crashes.last() else {
        return Ok(());
    };
    let Some(crashed) = (ctx
        .ledger
        .family_run(&crash.job, &crash.commit, crash.began))
    .await?
    else {
        return Ok(());
    };
    let mut short = Vec::new();
    for pass in (stats.greens().filter(|it| it.began > crash.began)).take(MOST_CHECKED) {
        let passed = (ctx.ledger.family_run(&crash.job, &pass.commit, pass.began)).await?;
        let is_newest = Some(pass.began) == stats.last_pass();
        if passed.is_some_and(|it| rules::is_short(&it, is_newest, &crashed, stats)) {
            short.push(pass.clone());
        }
    }
    stats.drop_passes(|it| short.contains(it));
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
    let mut commits = ctx.if_available(commits)?.unwrap_or_default();
    // A release branch may have inherited it from the trunk that the issue names.
    if let Some(range) = signature
        .suspects
        .as_ref()
        .filter(|it| it.first_crash != *first_crash)
    {
        let named = ctx
            .github
            .compare(&range.last_green, &range.first_crash)
            .await;
        commits.extend(
            ctx.if_available(named)?
                .into_iter()
                .flat_map(|it| it.commits),
        );
    }
    if let (None, Some(ended)) = (&signature.suspects, &signature.recovery) {
        commits.extend(ctx.if_available(ctx.github.commit(ended.first_crash.as_str()).await)?);
    }
    let pulls = suspect_pulls(ctx, signature).await?;
    Ok((commits, pulls.into_iter().map(|it| it.title).collect()))
}
