//! Makes a pull request's one comment right.

use std::collections::BTreeSet;

use alibi_signatures::SignatureId;

use super::claims::claims_of;
use super::comments::{IfAbsent, show_comment};
use super::rerun;
use super::track_record::record_verdicts;
use crate::jobs::context::{JobResult, RepoContext};
use crate::jobs::shared::{
    PullFacts, crashes_on, grouped, read_authorship, remember_pull, tracking, verdict_on,
};
use crate::messages;
use crate::messages::{CrashVerdict, FixClaim, PullView};
use crate::model::{IssueNumber, PostedVerdict, Pull, Task};
use crate::rules::{self, PullCrashes, Unexplained, Verdict};

/// How many crashes that no longer stand are judged again. Each may cost calls.
const MOST_EARLIER: usize = 5;

pub async fn pull(ctx: &mut RepoContext<'_>, number: IssueNumber) -> JobResult {
    let shown = ctx.github.pull(number).await?;
    let mut pull = remember_pull(ctx, &shown).await?;
    if !pull.open {
        forget_verdicts(ctx, &pull);
        return Ok(());
    }
    let crashes = current_crashes(ctx, &pull).await?;
    // A force push may have taken away a commit that claimed a fix.
    if crashes.has_any() || !pull.closed_by_commits.is_empty() {
        read_authorship(ctx, &mut pull).await?;
    }
    let claims = claims_of(ctx, &pull, &shown.body).await?;
    if !rules::needs_publishing(&pull, &crashes, !claims.is_empty()) {
        return Ok(());
    }
    // The comment points to the issue, whose number of runs may be from an older rate.
    for claim in &claims {
        ctx.enqueue(Task::PublishSignature(claim.signature));
    }

    let mut facts = PullFacts::of(ctx, &pull, &shown.body, &crashes).await?;
    let mut verdicts = Vec::new();
    for group in &crashes.groups {
        if !group.signature.is_ignored(ctx.now) {
            let told = verdict_on(ctx, &mut facts, group).await?;
            verdicts.extend(group.deserves(told.verdict.kind()).then_some(told));
        }
    }
    verdicts.sort_by_key(|it| it.verdict.kind());
    let judged: Vec<_> = verdicts.iter().map(|it| it.signature).collect();
    let earlier = earlier_crashes(ctx, &mut facts, &judged).await?;
    // Once there is a comment it shows every verdict: leaving out a new crash would excuse it.
    let kinds = verdicts.iter().chain(&earlier).map(|it| it.verdict.kind());
    let if_absent = if claims.iter().any(FixClaim::is_public)
        || rules::warrants_comment(kinds, ctx.settings.comment_on_new)
    {
        IfAbsent::Create
    } else {
        IfAbsent::StaySilent
    };
    record_verdicts(ctx, &pull, &verdicts, &earlier, if_absent).await?;
    note_verdicts(ctx, &mut pull, &crashes, &verdicts, &earlier, &claims).await?;

    let tolerated = verdicts.iter().filter(|it| it.is_tolerated);
    let tolerated: Vec<_> = tolerated.map(|it| it.signature).collect();
    let site = ctx.site();
    let view = PullView {
        context: &messages::VerdictContext::new(&site, &pull, &ctx.repo, &ctx.settings),
        head: &pull.head,
        crashes: &verdicts,
        earlier: &earlier,
        claims: &claims,
        has_claimed_a_fix: pull.has_claimed_a_fix,
        unexplained: &Unexplained::among(&crashes, &judged, &tolerated),
        absence: crashes.absence(),
    };
    if view.earlier_on_head().is_none() && !view.unexplained.doubts_a_cause() {
        rerun::request_unasked(ctx, &pull, &crashes, &verdicts).await?;
    }
    let text = messages::pull_comment(&view);
    show_comment(ctx, number, &text, None, if_absent).await
}

/// The crashes that a re-run or a push has replaced, and that may still be this change's.
async fn earlier_crashes(
    ctx: &RepoContext<'_>,
    facts: &mut PullFacts<'_>,
    judged: &[SignatureId],
) -> JobResult<Vec<CrashVerdict>> {
    let mut groups = grouped(ctx, rules::hits_in(facts.job_runs.iter().rev())).await?;
    groups.retain(|it| {
        !it.signature.is_ignored(ctx.now)
            && !judged.contains(&it.signature.id)
            && rules::may_need_reminder(it, facts.pull)
    });
    let mut earlier = Vec::new();
    for group in groups.iter().take(MOST_EARLIER) {
        let told = verdict_on(ctx, facts, group).await?;
        let stays = rules::needs_reminder(group, told.verdict.kind(), facts.pull);
        earlier.extend(stays.then_some(told));
    }
    Ok(earlier)
}

/// Reads the tracking issues first, since one that was closed as a duplicate regroups the crashes.
async fn current_crashes(ctx: &mut RepoContext<'_>, pull: &Pull) -> JobResult<PullCrashes> {
    let crashes = crashes_on(ctx, pull).await?;
    let issues: BTreeSet<_> = crashes
        .groups
        .iter()
        .filter_map(|group| group.signature.issue())
        .collect();
    if issues.is_empty() {
        return Ok(crashes);
    }
    for number in issues {
        tracking::present_state(ctx, number).await?;
    }
    crashes_on(ctx, pull).await
}

/// Notes what the comment depends on, so that new evidence finds it.
async fn note_verdicts(
    ctx: &mut RepoContext<'_>,
    pull: &mut Pull,
    crashes: &PullCrashes,
    verdicts: &[CrashVerdict],
    earlier: &[CrashVerdict],
    claims: &[FixClaim],
) -> JobResult {
    for told in verdicts {
        let before = ctx
            .ledger
            .posted_verdict(told.signature, pull.number)
            .await?;
        if before.and_then(|it| it.verdict) != Some(told.verdict.kind()) {
            ctx.metrics().record_verdict(told.verdict.kind().as_str());
        }
    }
    forget_verdicts(ctx, pull);
    pull.signatures = crashes.groups.iter().map(|it| it.signature.id).collect();
    let suspected = verdicts
        .iter()
        .chain(earlier)
        .filter(|it| !it.verdict.kind().is_excuse());
    pull.suspected = suspected.map(|it| it.signature).collect();
    let lookalikes = verdicts
        .iter()
        .chain(earlier)
        .filter_map(|it| it.verdict.lookalike());
    pull.mentioned = lookalikes
        .chain(earlier.iter().map(|it| it.signature))
        .chain(claims.iter().map(|it| it.signature))
        .collect();
    pull.has_claimed_a_fix |= !claims.is_empty();
    pull.judged = Some(pull.head.clone());
    ctx.ledger.save_pull(pull);

    for &id in pull.signatures.iter().chain(&pull.mentioned) {
        let told = verdicts.iter().find(|it| it.signature == id);
        let verdict = told.map(|it| &it.verdict);
        let posted = PostedVerdict {
            verdict: verdict.map(Verdict::kind),
            seen_on_base: matches!(verdict, Some(Verdict::Known(witness, _)) if witness.trunk().is_some()),
            mentioned: pull.mentioned.contains(&id),
            crashed_again: told.is_some_and(|it| it.crashed_again),
        };
        ctx.ledger.save_posted_verdict(id, pull.number, &posted);
    }
    Ok(())
}

fn forget_verdicts(ctx: &mut RepoContext<'_>, pull: &Pull) {
    for id in pull.signatures.iter().chain(&pull.mentioned) {
        ctx.ledger.delete_posted_verdict(*id, pull.number);
    }
}
