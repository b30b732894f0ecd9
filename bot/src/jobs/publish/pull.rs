//! Makes a pull request's one comment right.

use std::collections::BTreeSet;

use super::comments::{IfAbsent, show_comment};
use super::rerun;
use super::verdict::PullFacts;
use crate::jobs::context::{JobResult, RepoContext};
use crate::jobs::shared::{crashes_on, read_authorship, remember_pull, tracking};
use crate::messages;
use crate::messages::{CrashVerdict, PullView};
use crate::model::{IssueNumber, PostedVerdict, Pull};
use crate::rules::{self, PullCrashes, Verdict};

pub async fn pull(ctx: &mut RepoContext<'_>, number: IssueNumber) -> JobResult {
    let shown = ctx.github.pull(number).await?;
    let mut pull = remember_pull(ctx, &shown).await?;
    if !pull.open {
        for id in &pull.signatures {
            ctx.ledger.delete_posted_verdict(*id, number);
        }
        return Ok(());
    }
    let crashes = current_crashes(ctx, &pull).await?;
    if !rules::needs_verdicts(&pull, &crashes) {
        return Ok(());
    }
    if !crashes.groups.is_empty() {
        read_authorship(ctx, &mut pull).await?;
    }

    let mut facts = PullFacts::new(&pull, &shown.body);
    let mut verdicts = Vec::new();
    for group in crashes
        .groups
        .iter()
        .filter(|group| !group.signature.is_ignored(ctx.now))
    {
        verdicts.push(facts.verdict_on(ctx, group).await?);
    }
    verdicts.sort_by_key(|it| it.verdict.kind());
    note_verdicts(ctx, &mut pull, &crashes, &verdicts).await?;
    rerun::request_unasked(ctx, &pull, &crashes, &verdicts).await?;

    let text = messages::pull_comment(&PullView {
        site: &ctx.site(),
        base: &pull.base,
        head: &pull.head,
        open_issue: ctx.settings.open_issue,
        crashes: &verdicts,
        failures: &crashes.failures(),
        absence: crashes.absence(),
    });
    // Once there is a comment it shows every verdict: leaving out a new crash would excuse it.
    let kinds = verdicts.iter().map(|it| it.verdict.kind());
    let if_absent = if rules::warrants_comment(kinds, ctx.settings.comment_on_new) {
        IfAbsent::Create
    } else {
        IfAbsent::StaySilent
    };
    show_comment(ctx, number, &text, None, if_absent).await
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
) -> JobResult {
    let current: Vec<_> = crashes
        .groups
        .iter()
        .map(|group| group.signature.id)
        .collect();
    for id in pull.signatures.iter().filter(|id| !current.contains(id)) {
        ctx.ledger.delete_posted_verdict(*id, pull.number);
    }
    for &id in &current {
        let verdict = verdicts
            .iter()
            .find(|it| it.signature == id)
            .map(|it| &it.verdict);
        let posted = PostedVerdict {
            verdict: verdict.map(Verdict::kind),
            seen_on_base: matches!(verdict, Some(Verdict::Known(witness)) if witness.trunk().is_some()),
        };

        let before = ctx
            .ledger
            .posted_verdict(id, pull.number)
            .await?
            .and_then(|before| before.verdict);
        if let Some(verdict) = posted.verdict.filter(|&verdict| Some(verdict) != before) {
            ctx.metrics().record_verdict(verdict.as_str());
        }
        ctx.ledger.save_posted_verdict(id, pull.number, &posted);
    }
    pull.signatures = current;
    pull.judged = Some(pull.head.clone());
    ctx.ledger.save_pull(pull);
    Ok(())
}
