//! When a breakage has ended: a trunk crashed in every run, and now passes.

use crate::model::{
    Fix, Issue, IssueKind, PassingRun, Recovery, Scope, Sha, Sighting, Signature, github,
};
use crate::rules::{JobStats, UNLIKELY, reverts_any};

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
}

#[derive(Debug)]
pub enum Course {
    /// A family that crashed has not passed since.
    Crashing,
    /// It came and went, so no streak of passes proves much.
    Flaky,
    Passing(Box<Breakage>),
}

/// The trunk that decides, with its families: the default branch, or else the first that crashed.
pub fn on_deciding_trunk(
    mut all_stats: Vec<JobStats>,
    default_branch: &str,
) -> Option<(String, Vec<JobStats>)> {
    let crashes = all_stats.iter().filter_map(|it| it.crashes.first());
    let trunks = crashes.filter_map(|it| Some((it.origin.trunk()?, it.began)));
    let (branch, _) = trunks.min_by_key(|&(branch, began)| (branch != default_branch, began))?;
    let (branch, scope) = (branch.clone(), Scope::Trunk(branch.clone()));
    all_stats.retain(|it| it.scope == scope && !it.crashes.is_empty());
    Some((branch, all_stats))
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
    if families.iter().any(|it| it.last_pass() <= Some(last.began)) {
        return Course::Crashing;
    }
    let broken = families
        .iter()
        .filter_map(|it| Breakage::of(branch, it, first, last));
    let likeliest = broken.min_by(|one, other| one.chance().total_cmp(&other.chance()));
    likeliest.map_or(Course::Flaky, |it| Course::Passing(Box::new(it)))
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
            })
    }

    pub fn first_green(&self) -> &Sha {
        &self.first_green.commit
    }

    /// Whether further passes can end it. One crash alone may be the rarest of flakes.
    pub fn may_end_by_passes(&self) -> bool {
        self.crashes > 1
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
            _ if since.status != github::CompareStatus::Ahead => return None,
            Some(revert) => Fix::Revert(revert.sha.clone()),
            None if self.may_end_by_passes() && self.chance() < UNLIKELY => {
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
            fix,
            at: self.first_green.began,
        })
    }

    /// The chance of these passes if the crash still comes at some rate, of which nothing is known
    /// but the runs so far: Laplace's rule of succession.
    fn chance(&self) -> f64 {
        let next_passes = |passed| f64::from(passed + 1) / f64::from(self.crashes + passed + 2);
        (0..self.passes).map(next_passes).product()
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
    fn every_family_must_pass_and_one_must_have_been_broken_throughout() {
        assert!(matches!(
            course_of(&[".xxxx....", ".x  x    "]),
            Course::Crashing
        ));
        assert!(by_passes(&[".xxxx....", ".x..x...."]).is_some());
        assert_eq!(by_passes(&["..xxxx....", "x....x...."]), None);
    }

    #[test]
    fn passes_whose_order_was_not_kept_may_have_come_between_the_crashes() {
        assert_eq!(by_passes(&["xxxx9..."]), None);
    }
}
