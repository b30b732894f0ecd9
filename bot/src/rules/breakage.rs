//! When a breakage has ended: a trunk crashed in every run, and now passes.

use crate::model::{
    FamilyRun, Fix, Fixes, Issue, IssueKind, PassingRun, Recovery, Sha, Sighting, Signature, github,
};
use crate::rules::{JobStats, UNLIKELY, reverts_any};

/// After so many passes, a job that seldom runs or always fails no longer holds up the end.
const PASSES_TO_WAIT: usize = 3;

/// A trunk's crashes in a row, which passes have followed.
#[derive(Debug)]
pub struct Breakage {
    branch: String,
    job: String,
    pub last_green: Option<Sha>,
    pub first_crash: Sha,
    pub last_crash: Sha,
    first_green: PassingRun,
    crashes: u32,
    passes: u32,
    /// Those of the passes in which every job of the family passed.
    whole_passes: u32,
    /// Whether all that crashed has passed since, or the broken family so often that the rest may lag.
    is_confirmed: bool,
}

#[derive(Debug)]
pub enum Course {
    /// It is no breakage that has stopped, and a family that crashed has not passed since.
    Crashing,
    /// It came and went, so no streak of passes proves much.
    Flaky,
    Passing(Box<Breakage>),
}

/// The default branch if it has crashed, or else the trunk that crashed first.
pub fn deciding_trunk(all_stats: &[JobStats], default_branch: &str) -> Option<String> {
    let crashes = all_stats.iter().filter_map(|it| it.crashes.first());
    let trunks = crashes.filter_map(|it| Some((it.origin.trunk()?, it.began)));
    let first = trunks.min_by_key(|&(branch, began)| (branch != default_branch, began));
    first.map(|(branch, _)| branch.clone())
}

/// Whether a passing run may have left out the job that crashes. It has fewer jobs than the run that
/// `crashed`, and either only those that have never crashed, or reports that are still on their way.
pub fn is_short(
    passed: &FamilyRun,
    is_newest: bool,
    crashed: &FamilyRun,
    family: &JobStats,
) -> bool {
    let never_crashed = |job: &String| {
        crashed.passes.contains_key(job) && family.crashes.iter().all(|it| it.job.name != *job)
    };
    passed.passes.len() < crashed.passes.len()
        && (is_newest || passed.passes.keys().all(never_crashed))
}

/// The first green commit as a fix, where the passes on `branch` are beyond luck but something keeps
/// the breakage from ending. That is enough for older crashes to excuse no code that has it.
pub fn apparent_fix(branch: &str, mut families: Vec<JobStats>) -> Option<Fixes> {
    families.retain(|it| it.has_crashed_on(branch));
    let Course::Passing(breakage) = course(branch, &families) else {
        return None;
    };
    breakage.is_beyond_luck(breakage.passes).then(|| Fixes {
        closed_at: breakage.first_green.began,
        closing: Some(Fix::FirstGreen(breakage.first_green.commit)),
        named: Vec::new(),
        doubtful: Vec::new(),
    })
}

/// One family must have crashed in every run while any crashed. The others may have been luckier:
/// a sanitizer sees a stray write each time, and the allocator only now and then.
pub fn course(branch: &str, families: &[JobStats]) -> Course {
    let crashes = || families.iter().flat_map(|it| &it.crashes);
    let (Some(first), Some(last)) = (
        crashes().min_by_key(|it| it.began),
        crashes().max_by_key(|it| it.began),
    ) else {
        return Course::Flaky;
    };
    let has_passed = |it: &JobStats| {
        it.greens()
            .any(|it| it.began > last.began && it.except.is_empty())
    };
    let all_have_passed = families.iter().all(has_passed);
    let broken = families
        .iter()
        .filter_map(|it| Breakage::of(branch, it, first, last));
    match broken.min_by(|one, other| {
        one.chance(one.whole_passes)
            .total_cmp(&other.chance(other.whole_passes))
    }) {
        Some(mut breakage) => {
            breakage.is_confirmed |= all_have_passed;
            Course::Passing(Box::new(breakage))
        }
        None if all_have_passed => Course::Flaky,
        None => Course::Crashing,
    }
}

/// The recovery for which Alibi closes an issue: only its own, once all that it is about has ended.
pub fn recovery_of<'a>(issue: &Issue, tracked: &'a [Signature]) -> Option<&'a Recovery> {
    let about = tracked.iter().filter(|it| !it.is_guest);
    let all: Option<Vec<_>> = about.map(|it| it.recovery.as_ref()).collect();
    all?.into_iter()
        .next()
        .filter(|_| issue.kind == IssueKind::Own)
}

impl Breakage {
    fn of(branch: &str, family: &JobStats, first: &Sighting, last: &Sighting) -> Option<Self> {
        let (last_green, passes) = (family.last_green(), family.passes_after_a_streak()?);
        let first_green = passes.first().filter(|it| it.began > last.began)?;
        last_green
            .is_none_or(|it| it.began < first.began)
            .then(|| Self {
                branch: branch.to_owned(),
                job: family.name(),
                last_green: last_green.map(|it| it.commit.clone()),
                first_crash: first.commit.clone(),
                last_crash: last.commit.clone(),
                first_green: (*first_green).clone(),
                crashes: family.crashed_runs().count() as u32,
                passes: passes.len() as u32,
                whole_passes: passes.iter().filter(|it| it.except.is_empty()).count() as u32,
                is_confirmed: passes.len() >= PASSES_TO_WAIT,
            })
    }

    pub fn first_green(&self) -> &Sha {
        &self.first_green.commit
    }

    /// Whether a further pass may end it. Passes alone never end a single crash, which may be the
    /// rarest of flakes.
    pub fn awaits_a_pass(&self) -> bool {
        self.crashes > 1 || !self.is_confirmed
    }

    /// `since` are the commits from the last crash to the first pass. `suspects` are those that
    /// brought the crash, and `titles` those of their pull requests.
    pub fn recovery(
        &self,
        since: &github::Comparison,
        suspects: &[github::Commit],
        titles: &[String],
    ) -> Option<Recovery> {
        // With several reverts, only the last is sure to have been enough.
        let revert = (since.commits.iter()).rfind(|it| reverts_any(&it.message, suspects, titles));
        let fix = match revert {
            _ if !self.is_confirmed || since.status != github::CompareStatus::Ahead => return None,
            Some(revert) => Fix::Revert(revert.sha.clone()),
            None if self.is_beyond_luck(self.whole_passes) => {
                Fix::FirstGreen(self.first_green.commit.clone())
            }
            None => return None,
        };
        Some(Recovery {
            branch: self.branch.clone(),
            job: self.job.clone(),
            first_crash: self.first_crash.clone(),
            crashes: self.crashes,
            passes: self.passes,
            untested: (since.commits.first().map(|it| it.sha.clone()))
                .filter(|first| revert.is_none() && first != self.first_green()),
            fix,
            at: self.first_green.began,
        })
    }

    fn is_beyond_luck(&self, passes: u32) -> bool {
        self.crashes > 1 && self.chance(passes) < UNLIKELY
    }

    /// The chance of so many passes if the crash still comes at some rate, of which nothing is known
    /// but the runs so far: Laplace's rule of succession.
    fn chance(&self, passes: u32) -> f64 {
        let next_passes = |passed| f64::from(passed + 1) / f64::from(self.crashes + passed + 2);
        (0..passes).map(next_passes).product()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::github::{CompareStatus, Comparison};
    use crate::rules::examples::{commit, job_stats, sha};

    fn course_of(stories: &[&str]) -> Course {
        course(
            "master",
            &Vec::from_iter(stories.iter().map(|it| job_stats(it))),
        )
    }

    /// Commit 50 is the one suspect, and `message` is that of commit 51, before the first pass.
    fn fix(stories: &[&str], message: &str, status: CompareStatus) -> Option<Fix> {
        let Course::Passing(breakage) = course_of(stories) else {
            return None;
        };
        let since = Comparison {
            status,
            commits: vec![commit(51, message)],
            total_commits: 1,
        };
        let suspects = [commit(50, "Add a cache (#12)")];
        Some(breakage.recovery(&since, &suspects, &[])?.fix)
    }

    fn by_passes(stories: &[&str]) -> Option<Fix> {
        fix(stories, "Carry on", CompareStatus::Ahead)
    }

    #[test]
    fn the_longer_the_breakage_the_fewer_passes_end_it() {
        for (crashes, passes) in [(2, 7), (3, 5), (4, 4), (6, 3), (12, 2)] {
            let story = |passes| format!(".{}{}", "x".repeat(crashes), ".".repeat(passes));
            assert_eq!(by_passes(&[&story(passes - 1)]), None);
            let first_green = Fix::FirstGreen(sha(passes as u64 - 1));
            assert_eq!(by_passes(&[&story(passes)]), Some(first_green));
        }
    }

    #[test]
    fn no_streak_ends_a_lone_or_flaky_crash() {
        let passes = ".".repeat(40);
        for start in ["x", "x.x", "x.xxxxxx"] {
            assert_eq!(by_passes(&[&format!("{start}{passes}")]), None);
        }
    }

    #[test]
    fn a_suspects_revert_needs_one_pass_and_another_revert_counts_for_nothing() {
        let after = |story, message: &str| fix(&[story], message, CompareStatus::Ahead);
        let by_hash = format!("Back out\n\nThis reverts commit {}.", sha(50));
        for message in ["Revert \"Add a cache\" (#13)", &by_hash] {
            assert_eq!(after(".x.", message), Some(Fix::Revert(sha(51))));
            assert_eq!(after("x.x.", message), None);
        }
        assert_eq!(after(".x.", "Revert \"Add a cache for pages\""), None);
    }

    #[test]
    fn a_pass_of_older_code_ends_nothing() {
        assert_eq!(fix(&["xxxx...."], "", CompareStatus::Behind), None);
    }

    #[test]
    fn a_family_that_has_not_run_since_holds_up_the_end_for_three_passes() {
        let after = |stories: &[&str]| fix(stories, "Revert \"Add a cache\"", CompareStatus::Ahead);
        assert_eq!(after(&[".x..", ".x  "]), None);
        assert!(after(&[".x..", ".x ."]).is_some());
        assert!(after(&[".x...", ".x   "]).is_some());
    }

    #[test]
    fn one_family_must_have_been_broken_throughout() {
        assert!(by_passes(&[".xxxx....", ".x..x...."]).is_some());
        assert_eq!(by_passes(&["..xxxx....", "x....x...."]), None);
    }

    #[test]
    fn passes_whose_order_was_not_kept_may_have_come_between_the_crashes() {
        assert_eq!(by_passes(&["xxxx9..."]), None);
    }
}
