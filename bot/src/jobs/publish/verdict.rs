//! Gathers the case for one crash on a pull request, has it decided, and adds what the comment shows.

use alibi_signatures::SignatureId;

use crate::clients::github::GitHubError;
use crate::jobs::context::{JobResult, RepoContext};
use crate::jobs::shared::{crash_view, job_stats_of, with_commit_graph, witness_candidates};
use crate::messages::CrashVerdict;
use crate::model::{IssueState, JobRun, Pull, Scope, Signature, Tracker};
use crate::rules;
use crate::rules::{
    Case, Caution, CrashGroup, Doubt, FixAdvice, Fixes, JobStats, Verdict, Witness,
};

/// The facts about one pull request. Each is fetched from GitHub at most once, and only when needed.
pub struct PullFacts<'a> {
    pull: &'a Pull,
    description: &'a str,
    relands: Option<Option<String>>,
    files: Option<Vec<String>>,
}

impl<'a> PullFacts<'a> {
    pub fn new(pull: &'a Pull, description: &'a str) -> Self {
        Self {
            pull,
            description,
            relands: None,
            files: None,
        }
    }

    pub async fn verdict_on(
        &mut self,
        ctx: &RepoContext<'_>,
        group: &CrashGroup,
    ) -> JobResult<CrashVerdict> {
        let (signature, base) = (&group.signature, &self.pull.base);
        let issue = ctx.ledger.issue_of(signature).await?;
        let fixes = issue.and_then(|issue| Fixes::of(signature, &issue));
        let verdict = rules::verdict(&self.case(ctx, group, fixes.as_ref()).await?);

        let linked = match &verdict {
            Verdict::Possible(Doubt::Lookalike(id)) => ctx.ledger.signature(*id).await?,
            _ => None,
        };
        let best = &group.best_hit().crash;
        let mut jobs: Vec<JobRun> = group.hits.iter().map(|hit| hit.job_run.clone()).collect();
        jobs.dedup_by(|one, other| one.id == other.id);
        let mut crash_verdict = CrashVerdict {
            signature: signature.id,
            tracker: visible_tracker(ctx, linked.as_ref().unwrap_or(signature)).await?,
            view: crash_view(ctx, best.fingerprint).await?,
            test: best.test.clone(),
            in_merge_queue: jobs.iter().all(|job| job.commit != self.pull.head),
            jobs,
            rate: None,
            cautions: Vec::new(),
            fix: FixAdvice::default(),
            verdict: verdict.clone(),
        };
        match (&verdict, fixes) {
            (Verdict::Known(witness), _) => {
                self.add_rate_and_cautions(ctx, signature, witness, &mut crash_verdict)
                    .await?
            }
            (Verdict::Fixed, Some(fixes)) => {
                crash_verdict.fix =
                    with_commit_graph(ctx, |graph| fixes.advice(graph, base)).await?;
            }
            _ => {}
        }
        Ok(crash_verdict)
    }

    async fn case(
        &mut self,
        ctx: &RepoContext<'_>,
        group: &CrashGroup,
        fixes: Option<&Fixes>,
    ) -> JobResult<Case> {
        let (signature, pull) = (&group.signature, self.pull);
        let seen = witness_candidates(ctx, signature).await?;
        let mut case = Case {
            specific: group.best_hit().crash.specific,
            claims_to_fix: self.claims_to_fix(ctx, signature).await?,
            once_seen: seen.once_seen(pull),
            witness: seen.witness(pull, ctx.now),
            ..Case::default()
        };
        if let Some(fixes) = fixes {
            let ancestry = |graph: &_| fixes.ancestry_of_hits(graph, &group.hits, &pull.base);
            case.fix = Some(with_commit_graph(ctx, ancestry).await?);
        }
        if case.witness.is_none() {
            case.witnessed_lookalike = self.witnessed_lookalike(ctx, signature).await?;
        }
        if rules::verdict(&case) != Verdict::New {
            case.relands = self.relands(ctx).await?;
        }
        Ok(case)
    }

    async fn claims_to_fix(&self, ctx: &RepoContext<'_>, signature: &Signature) -> JobResult<bool> {
        let mut closes = Vec::new();
        for number in rules::issues_to_close(self.pull, self.description, &ctx.repo.full_name) {
            if let Some(issue) = ctx.ledger.issue(number).await? {
                let given = ctx.ledger.signatures(&issue.signatures).await?;
                closes.push((issue, given));
            }
        }
        Ok(rules::claims_to_fix(signature, self.description, &closes))
    }

    async fn witnessed_lookalike(
        &self,
        ctx: &RepoContext<'_>,
        signature: &Signature,
    ) -> JobResult<Option<SignatureId>> {
        for other in ctx.ledger.signatures(signature.near.keys()).await? {
            if other.id == signature.id || other.is_ignored(ctx.now) {
                continue;
            }
            let seen = witness_candidates(ctx, &other).await?;
            if seen.witness(self.pull, ctx.now).is_some() {
                return Ok(Some(other.id));
            }
        }
        Ok(None)
    }

    async fn relands(&mut self, ctx: &RepoContext<'_>) -> JobResult<Option<String>> {
        if let Some(known) = &self.relands {
            return Ok(known.clone());
        }
        let stored = ctx.ledger.reverts().await?;
        let since = rules::reverts_count_from(ctx.now);
        let latest = match ctx.github.recent_commits(&self.pull.base, since).await {
            Err(GitHubError::NotFound) => Vec::new(),
            page => page?.items,
        };
        let title = rules::relanded_title(self.pull, &stored, &latest, ctx.now);
        Ok(self.relands.insert(title.map(str::to_owned)).clone())
    }

    /// Adds the usual rate of a known crash, and any sign that it is worse here.
    async fn add_rate_and_cautions(
        &mut self,
        ctx: &RepoContext<'_>,
        signature: &Signature,
        witness: &Witness,
        crash_verdict: &mut CrashVerdict,
    ) -> JobResult {
        let all_stats = rules::stats_of_witness(
            job_stats_of(ctx, signature).await?,
            witness,
            &crash_verdict.jobs,
        );
        crash_verdict.rate = all_stats.iter().find_map(|stats| stats.rate(ctx.now));

        let blamed = rules::blamed_files(
            crash_verdict.view.own_frames(),
            crash_verdict.view.crash.place.as_ref(),
        );
        if !blamed.is_empty() && self.files.is_none() {
            let files = ctx.if_available(ctx.github.pull_files(self.pull.number).await)?;
            self.files = Some(files.unwrap_or_default());
        }
        let changed =
            rules::changes_blamed_file(&blamed, self.files.as_deref().unwrap_or_default());
        let more_often = self.more_often(ctx, signature, &all_stats).await?;
        crash_verdict.cautions = changed.into_iter().chain(more_often).collect();
        Ok(())
    }

    /// Compares each job's runs on the pull request, over all its heads, with the trunk's.
    async fn more_often(
        &self,
        ctx: &RepoContext<'_>,
        signature: &Signature,
        all_stats: &[JobStats],
    ) -> JobResult<Option<Caution>> {
        for stats in all_stats.iter().filter(|stats| stats.scope != Scope::Pulls) {
            let Some(usual) = stats.rate(ctx.now) else {
                continue;
            };
            let mut job_runs = Vec::new();
            for head in self.pull.earlier_heads.iter().chain([&self.pull.head]) {
                job_runs.extend(ctx.ledger.runs_of_job(&stats.job, head).await?);
            }
            if let Some(caution) = rules::crashes_more_often(signature, &job_runs, &usual, ctx.now)
            {
                return Ok(Some(caution));
            }
        }
        Ok(None)
    }
}

/// The signature's tracker, unless that issue was deleted.
async fn visible_tracker(
    ctx: &RepoContext<'_>,
    signature: &Signature,
) -> JobResult<Option<Tracker>> {
    let issue = ctx.ledger.issue_of(signature).await?;
    let is_gone = issue.is_some_and(|issue| issue.state == IssueState::Gone);
    Ok(signature.tracker.clone().filter(|_| !is_gone))
}
