//! Asks GitHub which changes may have brought a crash, and which of them touch its stack.

use std::collections::HashMap;

use crate::jobs::context::{JobResult, RepoContext};
use crate::jobs::shared::{contains, latest_sightings};
use crate::model::{FirstSuspect, Sha, Sighting, Signature, SourceLine, Suspect, Suspects, github};
use crate::rules;
use crate::rules::{Ancestry, JobStats};

/// How many changes of a range have their files read. Each costs a call.
const MOST_READ: usize = 20;

/// It remembers GitHub's answers.
#[derive(Default)]
pub struct SuspectFinder {
    comparisons: HashMap<(Sha, Sha), Option<github::Comparison>>,
    files: HashMap<Suspect, Vec<String>>,
}

impl SuspectFinder {
    /// The commits from the last pass on a trunk to the first crash.
    pub async fn range(
        &mut self,
        ctx: &RepoContext<'_>,
        signature: &Signature,
        all_stats: Vec<JobStats>,
        stack: &[SourceLine],
    ) -> JobResult<Option<Suspects>> {
        let (stored, better) = rules::choose_suspects(signature, all_stats);
        let Some(range) = better else {
            return Ok(stored);
        };
        let (green, crash) = (&range.last_pass.commit, &range.first_crash.commit);
        let Some(comparison) = self.compare(ctx, green, crash).await? else {
            return Ok(stored);
        };
        let mut merged_by = HashMap::new();
        for commit in &comparison.commits {
            let pushed = ctx.ledger.trunk_push(&commit.sha).await?;
            merged_by.extend(pushed.and_then(|it| Some((commit.sha.clone(), it.pull?))));
        }
        let mut changes = rules::changes_in(&comparison, &merged_by);
        let Some(mut suspects) = range.suspects(&comparison, &changes) else {
            return Ok(stored);
        };
        changes.sort_by_key(|it| matches!(it, Suspect::Commit(_)));
        for change in changes.into_iter().take(MOST_READ) {
            let file = self.touched_file(ctx, &change, stack).await?;
            suspects.touching.extend(file.map(|file| (change, file)));
        }
        Ok(Some(suspects))
    }

    /// The pull request that showed the crash first, if the trunk had merged it when it crashed.
    pub async fn first(
        &mut self,
        ctx: &RepoContext<'_>,
        signature: &Signature,
        sightings: &[Sighting],
        stack: &[SourceLine],
    ) -> JobResult<Option<FirstSuspect>> {
        if signature.first_suspect.is_some() || signature.totals.pulls.is_empty() {
            return Ok(signature.first_suspect.clone());
        }
        let Some(on_trunk) = rules::first_trunk_crash(signature, sightings) else {
            return Ok(None);
        };
        let authors = latest_sightings(ctx, signature).await?.authors;
        let earlier = rules::pulls_before(signature, sightings, on_trunk.began);
        for &(pull, sighting) in &earlier {
            if let Some(stored) = ctx.ledger.pull(pull).await?
                && let Some(merge) = &stored.merge
                && !rules::was_there_before(&stored, &earlier, &authors)
                && contains(ctx, &on_trunk.commit, &merge.commit).await? == Ancestry::Has
            {
                return Ok(Some(FirstSuspect {
                    pull,
                    crashed_at: sighting.began,
                    url: sighting.url.clone(),
                    file: self.touched_file(ctx, &Suspect::Pull(pull), stack).await?,
                }));
            }
        }
        Ok(None)
    }

    async fn compare(
        &mut self,
        ctx: &RepoContext<'_>,
        base: &Sha,
        head: &Sha,
    ) -> JobResult<Option<github::Comparison>> {
        let key = (base.clone(), head.clone());
        if !self.comparisons.contains_key(&key) {
            let comparison = ctx.if_available(ctx.github.compare(base, head).await)?;
            self.comparisons.insert(key.clone(), comparison);
        }
        Ok(self.comparisons[&key].clone())
    }

    /// The innermost file of the stack that the change touches.
    async fn touched_file(
        &mut self,
        ctx: &RepoContext<'_>,
        change: &Suspect,
        stack: &[SourceLine],
    ) -> JobResult<Option<String>> {
        if stack.is_empty() {
            return Ok(None);
        }
        if !self.files.contains_key(change) {
            let files = match change {
                Suspect::Pull(number) => ctx.github.pull_files(*number).await,
                Suspect::Commit(commit) => ctx.github.commit_files(commit).await,
            };
            let files = ctx.if_available(files)?.unwrap_or_default();
            self.files.insert(change.clone(), files);
        }
        Ok(rules::changed_file(stack.iter(), &self.files[change]))
    }
}
