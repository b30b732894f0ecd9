//! Gathers the case for one signature on a pull request, has it decided, and adds what the comment shows.

use alibi_signatures::Evidence;
use jiff::Timestamp;

use super::crashes::{crash_of, largest_sum_of_leaks};
use super::lookalikes::{witnessed_incident, witnessed_lookalike};
use super::stats::usual_stats;
use super::witnesses::{with_linked, witness_candidates};
use super::{PullFacts, job_stats_of, suspect_pulls, tracking, with_commit_graph};
use crate::jobs::context::{JobResult, RepoContext};
use crate::messages::{CrashVerdict, CrashView};
use crate::model::{Fixes, IssueState, JobRun, JudgedCrash, Signature, Tracker, VerdictKind};
use crate::rules;
use crate::rules::{
    Case, CommitGraph, CrashGroup, Doubt, FixAdvice, FollowUp, Hit, JobStats, OwnRuns, Period,
    PullCrash, Question, Repeats, Verdict, WitnessCandidates,
};
use crate::store::queue::JobError;

/// What holds for every crash of one signature on the pull request.
struct Shared {
    /// With the signatures that are linked to it.
    signature: Signature,
    seen: WitnessCandidates,
    fixes: Option<Fixes>,
    claims_to_fix: bool,
    ports_a_suspect: bool,
    own_runs: OwnRuns,
    /// What those are compared with. Empty unless it crashed again.
    usual: Vec<JobStats>,
}

/// One of the signature's crashes, judged by itself.
struct Judged {
    verdict: Verdict,
    crash: JudgedCrash,
    view: CrashView,
    hits: Vec<Hit>,
    changed_file: Option<String>,
}

impl Judged {
    /// The worst news first, then the best evidence.
    fn rank(&self) -> (VerdictKind, Evidence) {
        (self.verdict.kind(), self.view.fingerprint.evidence())
    }
}

/// A signature has one verdict: the worst of those of its crashes.
pub async fn verdict_on(
    ctx: &RepoContext<'_>,
    facts: &mut PullFacts<'_>,
    group: &CrashGroup,
) -> JobResult<CrashVerdict> {
    let (pull, shared) = (facts.pull, Shared::of(ctx, facts, group).await?);
    let mut all = Vec::new();
    for hits in group.distinct_crashes() {
        all.push(shared.judge(ctx, facts, hits).await?);
    }
    for hits in group.replaced_crashes(&facts.job_runs) {
        let replaced = shared.judge(ctx, facts, hits).await?;
        if rules::outlasts_rerun(replaced.rank(), all.iter().map(Judged::rank)) {
            all.push(replaced);
        }
    }
    all.sort_by_key(Judged::rank);
    let worst = all.first().map(|it| it.verdict.kind());
    all.retain(|it| Some(it.verdict.kind()) == worst);
    let judged = all.iter().map(|it| it.crash).collect();
    let mut jobs: Vec<JobRun> = Vec::new();
    for hit in all.iter().flat_map(|it| &it.hits) {
        if jobs.iter().all(|job| job.id != hit.job_run.id) {
            jobs.push(hit.job_run.clone());
        }
    }
    let shown = all.into_iter().next();
    let shown = shown.ok_or_else(|| JobError::GiveUp(anyhow::anyhow!("a group has no crash")))?;

    let lookalike = ctx
        .ledger
        .signatures(&shown.verdict.lookalike())
        .await?
        .pop();
    let has_hidden_witness = lookalike
        .iter()
        .chain([&shared.signature])
        .any(Signature::is_hidden);
    let tracker = visible_tracker(ctx, lookalike.as_ref().unwrap_or(&group.signature)).await?;
    let mut told = CrashVerdict {
        signature: group.signature.id,
        is_hidden: group.signature.is_hidden(),
        has_hidden_witness,
        tracker: tracker.filter(|_| !group.signature.is_hidden()),
        verdict: shown.verdict,
        view: shown.view,
        in_merge_queue: jobs.iter().all(|job| !pull.had_head(&job.commit)),
        was_behind_others: jobs
            .iter()
            .all(|job| shared.seen.was_behind_others(&job.commit)),
        jobs,
        judged,
        mask: group.mask(),
        is_tolerated: false,
        crashed_again: shared.own_runs.crashed_again(),
        follow_up: FollowUp::of(&group.hits),
        has_had_an_issue: group.signature.tracker.is_some(),
        changed_file: shown.changed_file,
        rate: None,
        fix: FixAdvice::default(),
        recovery: group.signature.recovery.clone(),
        nearest_miss: None,
    };
    match (&told.verdict, &shared.fixes) {
        (Verdict::Known(witness, _), _) => {
            let all_stats = job_stats_of(ctx, &shared.signature).await?;
            told.is_tolerated = rules::is_tolerated(&shared.own_runs.jobs, &all_stats);
            let of_witness = rules::stats_of_witness(all_stats, witness, &told.jobs);
            told.rate = of_witness.iter().find_map(|stats| stats.rate(ctx.now));
        }
        (Verdict::Fixed(..) | Verdict::Possible(Doubt::UnknownAncestry, _), Some(fixes)) => {
            told.fix = with_commit_graph(ctx, |graph| fixes.advice(graph, &pull.base)).await?;
        }
        (Verdict::New, _) => told.nearest_miss = shared.seen.nearest_miss(pull, ctx.now),
        _ => {}
    }
    Ok(told)
}

impl Shared {
    async fn of(
        ctx: &RepoContext<'_>,
        facts: &mut PullFacts<'_>,
        group: &CrashGroup,
    ) -> JobResult<Self> {
        let own = &group.signature;
        let signature = with_linked(ctx, own).await?;
        let mut seen = witness_candidates(ctx, &signature).await?;
        let pull = facts.pull;
        let is_on_base = seen
            .list
            .iter()
            .any(|(it, _)| it.trunk() == Some(&pull.base));
        let mut fixes = match is_on_base || !is_beside_breakage(ctx, own, &pull.base).await? {
            true => ctx.ledger.fixes_of(own).await?,
            false => None,
        };
        if !is_on_base {
            seen.past_fixes
                .extend(tracking::fixes_of_incidents(ctx, own, &pull.base).await?);
        }
        if is_on_base && fixes.is_none() {
            let all_stats = job_stats_of(ctx, &signature).await?;
            (seen.past_fixes).extend(rules::apparent_fix(&pull.base, all_stats));
        }
        let ports_a_suspect = fixes.is_some()
            && !is_on_base
            && rules::ports_a_suspect(pull, own, &suspect_pulls(ctx, own).await?);
        if fixes.is_some() || !seen.past_fixes.is_empty() {
            let picks = facts.cherry_picks(ctx).await?;
            for fixes in fixes.iter_mut().chain(&mut seen.past_fixes) {
                fixes.add_backports(&picks);
            }
        }
        let crashed = group.hits.iter().map(|hit| &hit.job_run.commit);
        let judged = Vec::from_iter(crashed.chain(pull.tested_commits()));
        let own_runs = OwnRuns::among(&facts.job_runs, &signature, &judged, ctx.now);
        let usual = match own_runs.crashed_again() {
            true => usual_stats(ctx, &signature, facts.pull, &own_runs.jobs).await?,
            false => Vec::new(),
        };
        Ok(Self {
            seen,
            ports_a_suspect,
            claims_to_fix: facts.claims_to_fix(ctx, own).await?,
            signature,
            fixes,
            own_runs,
            usual,
        })
    }

    /// `hits` are of one crash.
    async fn judge(
        &self,
        ctx: &RepoContext<'_>,
        facts: &mut PullFacts<'_>,
        hits: Vec<Hit>,
    ) -> JobResult<Judged> {
        let (pull, (mut crash, view)) = (facts.pull, crash_of(ctx, &hits[0]).await?);
        if crash.leaked_bytes.is_some() {
            crash.leaked_in_all =
                largest_sum_of_leaks(ctx, &self.signature, &hits, &facts.job_runs).await?;
        }
        let changed = match self.seen.needs_files(pull, &crash, ctx.now) {
            true => facts.files(ctx).await?,
            false => None,
        };
        let ours = PullCrash {
            pull,
            crash: &crash,
            hits: &hits,
            changed: changed.as_deref(),
        };
        let mut case = with_commit_graph(ctx, |graph| {
            let (fix, seen) = match &self.fixes {
                Some(fixes) => (
                    Some(fixes.ancestry_of_hits(graph, &hits, &pull.base)?),
                    self.seen.once_seen(ours, graph, ctx.now)?,
                ),
                None => (None, self.seen.witness(ours, graph, ctx.now)?),
            };
            Ok(Case {
                claims_to_fix: self.claims_to_fix,
                ports_a_suspect: self.ports_a_suspect,
                fix,
                seen,
                too_often: self.too_often(graph, ours, ctx.now)?,
                ..Case::default()
            })
        })
        .await?;
        match rules::verdict(&case) {
            Verdict::New => {
                case.lookalike = witnessed_incident(ctx, &self.signature, ours).await?;
                if case.lookalike.is_none() {
                    case.lookalike = witnessed_lookalike(ctx, &self.signature, ours).await?;
                }
            }
            Verdict::Possible(..) => {}
            _ => case.relands = facts.relands(ctx).await?,
        }
        let verdict = rules::verdict(&case);
        let witness = match &verdict {
            Verdict::Known(it, _) | Verdict::Fixed(it, _) => self.seen.crash_of(it, crash.id),
            _ => None,
        };
        Ok(Judged {
            verdict,
            crash: JudgedCrash {
                fingerprint: crash.id,
                witness,
            },
            changed_file: rules::changed_file(crash.lines.iter(), ours.changed.unwrap_or_default()),
            view,
            hits,
        })
    }

    fn too_often(
        &self,
        graph: &CommitGraph,
        ours: PullCrash,
        now: Timestamp,
    ) -> Result<Option<Repeats>, Question> {
        if self.usual.is_empty() {
            return Ok(None);
        }
        let (base, usual) = (&ours.pull.base, self.usual.clone());
        let all_fixes = self.seen.past_fixes.iter().chain(&self.fixes);
        let period = Period::of(all_fixes, graph, ours.hits, base)?;
        Ok(rules::too_often(&self.own_runs, base, usual, period, now))
    }
}

async fn is_beside_breakage(
    ctx: &RepoContext<'_>,
    signature: &Signature,
    base: &str,
) -> JobResult<bool> {
    match &signature.recovery {
        Some(it) => {
            with_commit_graph(ctx, |graph| rules::is_beside_breakage(it, graph, base)).await
        }
        None => Ok(false),
    }
}

/// The signature's tracker, unless it is hidden or that issue was deleted.
async fn visible_tracker(
    ctx: &RepoContext<'_>,
    signature: &Signature,
) -> JobResult<Option<Tracker>> {
    let issue = ctx.ledger.issue_of(signature).await?;
    let is_gone = issue.is_some_and(|issue| issue.state == IssueState::Gone);
    Ok(signature
        .tracker
        .clone()
        .filter(|_| !is_gone && !signature.is_hidden()))
}
