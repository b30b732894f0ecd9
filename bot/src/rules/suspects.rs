//! The suspects: a pull request on which the crash showed first, and the commits between a family's
//! last pass on a trunk and its first crash there.

use std::collections::HashMap;

use jiff::Timestamp;

use crate::model::{
    IssueNumber, PassingRun, Pull, Scope, Sha, Sighting, Signature, Suspect, Suspects, github,
};
use crate::rules::{Authors, JobStats, are_independent, merged_pull};

/// Two runs of one family whose commits are to be compared.
#[derive(Debug, PartialEq)]
pub struct SuspectRange {
    pub job: String,
    pub last_pass: PassingRun,
    pub first_crash: Sighting,
}

/// The pull requests that showed the crash before a trunk did at `until`, each with its first sighting.
pub fn pulls_before<'a>(
    signature: &Signature,
    sightings: &'a [Sighting],
    until: Timestamp,
) -> Vec<(IssueNumber, &'a Sighting)> {
    let span = signature.fixed_at..Some(until);
    let mut pulls: Vec<(IssueNumber, _)> = Vec::new();
    for sighting in sightings.iter().filter(|it| span.contains(&Some(it.began))) {
        let is_unlisted = |number: &_| pulls.iter().all(|(listed, _)| listed != number);
        let number = sighting.origin.pull().filter(is_unlisted);
        pulls.extend(number.map(|number| (number, sighting)));
    }
    pulls
}

/// Whether one of the `others` had the crash without the pull request: unrelated, and before its merge.
pub fn was_there_before(
    pull: &Pull,
    others: &[(IssueNumber, &Sighting)],
    authors: &Authors,
) -> bool {
    others.iter().any(|(number, sighting)| {
        pull.merge.as_ref().is_none_or(|it| sighting.began < it.at)
            && (authors.get(number)).is_some_and(|it| are_independent(it, &pull.authorship))
    })
}

/// The changes that a comparison holds, each once. `merged_by` has the pull request of each commit
/// for which the ledger knows one; the others are read from their titles.
pub fn changes_in(
    comparison: &github::Comparison,
    merged_by: &HashMap<Sha, IssueNumber>,
) -> Vec<Suspect> {
    let (mut changes, merged) = (Vec::new(), brought_by_merges(&comparison.commits));
    for commit in &comparison.commits {
        let pull = (merged_by.get(&commit.sha).copied()).or_else(|| merged_pull(&commit.message));
        let change = pull.map_or_else(|| Suspect::Commit(commit.sha.clone()), Suspect::Pull);
        if !changes.contains(&change) && (pull.is_some() || !merged.contains(&&commit.sha)) {
            changes.push(change);
        }
    }
    changes
}

/// The commits that are not on the trunk's own line of first parents. Their merge stands for them.
fn brought_by_merges(commits: &[github::Commit]) -> Vec<&Sha> {
    let mut on_the_line = commits.last().map(|it| &it.sha);
    let mut brought = Vec::new();
    for commit in commits.iter().rev() {
        match on_the_line.is_none_or(|it| *it == commit.sha) {
            true => on_the_line = commit.first_parent.as_ref(),
            false => brought.push(&commit.sha),
        }
    }
    brought
}

/// The stored suspects if they still stand, and a better range if there is one. They stand unless
/// the crash turns out to be older, since the runs behind them get pruned.
pub fn choose_suspects(
    signature: &Signature,
    mut all_stats: Vec<JobStats>,
) -> (Option<Suspects>, Option<SuspectRange>) {
    all_stats.retain(|stats| stats.scope != Scope::Pulls);
    for stats in &mut all_stats {
        (stats.crashes).retain(|crash| Some(crash.began) >= signature.fixed_at);
    }
    let firsts = || (all_stats.iter()).filter_map(|it| Some((it.crashes.first()?, it)));
    let Some(earliest) = firsts().map(|(crash, _)| crash.began).min() else {
        return (signature.suspects.clone(), None);
    };
    // A crash that turns out to be masked may have been in the pass that was taken for clean.
    let masked = || all_stats.iter().filter(|it| it.was_masked());
    let was_clean = |green: &Sha| {
        masked()
            .flat_map(JobStats::unclean_runs)
            .all(|it| it.commit != *green)
    };
    let stored = (signature.suspects.clone())
        .filter(|it| it.crash_at <= earliest && was_clean(&it.last_green));
    let mut ranges = firsts().filter(|(crash, _)| crash.began == earliest);
    let range = ranges.find_map(|(crash, family)| {
        Some(SuspectRange {
            job: family.name(),
            last_pass: family.last_green()?.clone(),
            first_crash: crash.clone(),
        })
    });
    let is_better = |range: &SuspectRange| {
        (stored.as_ref())
            .is_none_or(|it| it.crash_at == earliest && it.green_at < range.last_pass.began)
    };
    let better = range.filter(is_better);
    (stored, better)
}

impl SuspectRange {
    /// None unless the crash's commit descends from the pass's.
    pub fn suspects(
        self,
        comparison: &github::Comparison,
        changes: &[Suspect],
    ) -> Option<Suspects> {
        let pulls = changes.iter().filter_map(|change| match change {
            Suspect::Pull(number) => Some(*number),
            Suspect::Commit(_) => None,
        });
        (comparison.status == github::CompareStatus::Ahead).then_some(Suspects {
            job: self.job,
            last_green: self.last_pass.commit,
            green_at: self.last_pass.began,
            first_crash: self.first_crash.commit,
            crash_at: self.first_crash.began,
            commits: comparison.total_commits.into(),
            pulls: pulls.collect(),
            touching: Vec::new(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::github::{CompareStatus, Comparison};
    use crate::rules::examples::{commit, days_ago, job_stats, now, sha, signature};

    fn comparison(status: CompareStatus) -> Comparison {
        let titles = [
            "Add a cache (#12)",
            "Rebased in",
            "Follow up (#12)",
            "Pushed directly",
        ];
        let commits = (1..)
            .zip(titles)
            .map(|(number, title)| commit(number, title));
        Comparison {
            status,
            commits: commits.collect(),
            total_commits: 4,
        }
    }

    /// How many days ago the better range starts and ends, and whether stored suspects stand.
    fn choose(signature: &Signature, stories: &[&str]) -> (Option<(i64, i64)>, bool) {
        let (stored, better) =
            choose_suspects(signature, stories.iter().map(|it| job_stats(it)).collect());
        let age = |time| now().duration_since(time).as_hours() / 24;
        let ages = better.map(|it| (age(it.last_pass.began), age(it.first_crash.began)));
        (ages, stored.is_some())
    }

    fn with_suspects_from(story: &str) -> Signature {
        let (_, range) = choose_suspects(&signature(1), vec![job_stats(story)]);
        let suspects = range
            .unwrap()
            .suspects(&comparison(CompareStatus::Ahead), &[]);
        Signature {
            suspects,
            ..signature(1)
        }
    }

    #[test]
    fn the_job_that_crashed_first_gives_the_range() {
        assert_eq!(
            choose(&signature(1), &["....x", ". x.x"]),
            (Some((4, 2)), false)
        );
        assert_eq!(choose(&signature(1), &["....x", "x.x"]), (None, false));
    }

    #[test]
    fn pull_requests_give_no_range() {
        let mut on_pulls = job_stats("..x");
        on_pulls.scope = Scope::Pulls;
        assert_eq!(choose_suspects(&signature(1), vec![on_pulls]), (None, None));
    }

    #[test]
    fn crashes_from_before_a_fix_give_no_range() {
        let returned = Signature {
            fixed_at: Some(days_ago(2)),
            ..signature(1)
        };
        assert_eq!(choose(&returned, &[".x...x"]), (Some((1, 0)), false));
    }

    #[test]
    fn a_stored_range_outlasts_its_runs_and_yields_to_a_narrower_or_earlier_one() {
        let signature = with_suspects_from(". x.x");
        assert_eq!(choose(&signature, &[".x"]), (None, true));
        assert_eq!(choose(&signature, &[]), (None, true));
        assert_eq!(choose(&signature, &[". x.x"]), (None, true));
        assert_eq!(choose(&signature, &["..x.x"]), (Some((3, 2)), true));
        assert_eq!(choose(&signature, &[".x. x.x"]), (Some((6, 5)), false));
    }

    #[test]
    fn a_merge_stands_for_the_commits_that_it_brought() {
        let commits = [
            (1, 0, "Push"),
            (2, 0, "Draft"),
            (3, 2, "Polish"),
            (4, 1, "Merge pull request #7 from a/b"),
        ];
        let commits = commits.map(|(number, parent, title)| github::Commit {
            first_parent: Some(sha(parent)),
            ..commit(number, title)
        });
        let comparison = Comparison {
            commits: commits.into(),
            ..comparison(CompareStatus::Ahead)
        };
        let changes = [Suspect::Commit(sha(1)), Suspect::Pull(IssueNumber(7))];
        assert_eq!(changes_in(&comparison, &HashMap::new()), changes);
    }

    #[test]
    fn a_range_names_each_pull_once_and_needs_a_straight_line() {
        let suspects = |status| {
            let (_, range) = choose_suspects(&signature(1), vec![job_stats(".x")]);
            let changes = changes_in(&comparison(status), &[(sha(2), IssueNumber(13))].into());
            range?.suspects(&comparison(status), &changes)
        };
        assert_eq!(
            suspects(CompareStatus::Ahead).unwrap().pulls,
            [12, 13].map(IssueNumber)
        );
        assert_eq!(suspects(CompareStatus::Diverged), None);
    }
}
