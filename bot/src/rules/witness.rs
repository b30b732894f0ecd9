//! Whether a crash was seen independently of a pull request.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};

use crate::model::{Authorship, IssueNumber, Origin, Pull, Sighting, days};
use crate::rules::IssueReport;

/// How long a sighting counts as evidence, and a revert as recent.
pub const EVIDENCE_WINDOW: SignedDuration = days(30);

/// The authorship of the pull requests that sightings came from.
pub type Authors = BTreeMap<IssueNumber, Authorship>;

#[derive(Clone, Debug, PartialEq)]
pub enum Witness {
    Run(Sighting),
    Report(IssueReport),
}

impl Witness {
    pub fn is_specific(&self) -> bool {
        match self {
            Self::Run(sighting) => sighting.specific,
            Self::Report(_) => true,
        }
    }

    pub fn trunk(&self) -> Option<&str> {
        match self {
            Self::Run(Sighting {
                origin: Origin::Trunk(branch),
                ..
            }) => Some(branch),
            Self::Run(_) | Self::Report(_) => None,
        }
    }
}

/// Everywhere that one signature has been seen. Which of it is a witness depends on the pull request.
#[derive(Clone, Debug, Default)]
pub struct WitnessCandidates {
    /// Newest first.
    pub sightings: Vec<Sighting>,
    pub authors: Authors,
    pub reports: Vec<IssueReport>,
    pub issue_is_open: bool,
    /// What was seen before the bug was last fixed does not show that it is there now.
    pub counts_from: Option<Timestamp>,
}

impl WitnessCandidates {
    /// The best witness for `pull`.
    pub fn witness(&self, pull: &Pull, now: Timestamp) -> Option<Witness> {
        let counts = |sighting: &&Sighting| {
            sighting.began > now - EVIDENCE_WINDOW
                && Some(sighting.began) >= self.counts_from
                && base_of(sighting) == Some(&pull.base)
        };
        let runs = self.independent_runs(pull).filter(counts);
        best(
            runs,
            self.independent_reports(pull)
                .filter(|report| self.issue_is_open && Some(report.at) >= self.counts_from),
        )
    }

    /// The best sign that the crash ever happened without `pull`, on any branch.
    pub fn once_seen(&self, pull: &Pull) -> Option<Witness> {
        best(self.independent_runs(pull), self.independent_reports(pull))
    }

    fn independent_runs(&self, pull: &Pull) -> impl Iterator<Item = &Sighting> {
        self.sightings.iter().filter(|sighting| {
            let is_own_code =
                sighting.commit == pull.head || pull.earlier_heads.contains(&sighting.commit);
            !is_own_code
                && match &sighting.origin {
                    Origin::Trunk(_) => true,
                    Origin::Pull { number, .. } => {
                        let theirs = self.authors.get(number).filter(|_| *number != pull.number);
                        theirs.is_some_and(|theirs| are_independent(theirs, &pull.authorship))
                    }
                    Origin::MergeQueue { .. } | Origin::Other => false,
                }
        })
    }

    fn independent_reports(&self, pull: &Pull) -> impl Iterator<Item = &IssueReport> {
        self.reports.iter().filter(|report| {
            let mut people = std::iter::once(&report.author).chain(&report.linked_by);
            report.at < pull.created_at && !people.any(|person| pull.authorship.includes(person))
        })
    }
}

/// Whether two pull requests share no author and no commit title. Doubt counts as sharing.
pub fn are_independent(one: &Authorship, other: &Authorship) -> bool {
    one.read_at.is_some()
        && other.read_at.is_some()
        && one.people.is_disjoint(&other.people)
        && one.commit_titles.is_disjoint(&other.commit_titles)
}

/// The branch whose state a sighting says something about.
pub fn base_of(sighting: &Sighting) -> Option<&String> {
    match &sighting.origin {
        Origin::Trunk(branch) => Some(branch),
        Origin::Pull { base, .. } => base.as_ref(),
        Origin::MergeQueue { .. } | Origin::Other => None,
    }
}

/// Prefers the specific to the vague, then a trunk, then the first given.
fn best<'a>(
    runs: impl Iterator<Item = &'a Sighting>,
    reports: impl Iterator<Item = &'a IssueReport>,
) -> Option<Witness> {
    let witnesses = runs
        .cloned()
        .map(Witness::Run)
        .chain(reports.cloned().map(Witness::Report));
    witnesses.min_by_key(|witness| (!witness.is_specific(), witness.trunk().is_none()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::examples::{authorship, days_ago, now, on_pull, pull, sighting, trunk};

    fn seen(sighting: Sighting) -> WitnessCandidates {
        let authors = [
            (IssueNumber(1), pull().authorship),
            (
                IssueNumber(2),
                authorship(&["author-b"], "Speed up the parser"),
            ),
            (
                IssueNumber(3),
                authorship(&["author-a"], "Speed up the parser"),
            ),
            (
                IssueNumber(4),
                authorship(&["author-b", "helper-a"], "Speed up the parser"),
            ),
            (IssueNumber(5), authorship(&["author-b"], "Add a cache")),
            (IssueNumber(6), Authorship::default()),
        ];
        WitnessCandidates {
            sightings: vec![sighting],
            authors: authors.into(),
            ..WitnessCandidates::default()
        }
    }

    fn reported(author: &str, age_in_days: i64) -> WitnessCandidates {
        let report = IssueReport {
            author: author.to_owned(),
            at: days_ago(age_in_days),
            url: String::new(),
            linked_by: None,
        };
        WitnessCandidates {
            reports: vec![report],
            issue_is_open: true,
            ..WitnessCandidates::default()
        }
    }

    fn vouches(candidates: &WitnessCandidates) -> bool {
        candidates.witness(&pull(), now()).is_some()
    }

    #[test]
    fn the_base_an_unrelated_pull_and_an_earlier_report_are_witnesses() {
        assert!(vouches(&seen(sighting(trunk("master"), 29))));
        assert!(vouches(&seen(sighting(on_pull(2, "master"), 1))));
        assert!(vouches(&reported("reporter-a", 400)));
    }

    #[test]
    fn the_base_is_preferred_to_a_newer_pull() {
        let mut candidates = seen(sighting(on_pull(2, "master"), 1));
        candidates.sightings.push(sighting(trunk("master"), 9));
        assert_eq!(
            candidates.witness(&pull(), now()).unwrap().trunk(),
            Some("master")
        );
    }

    #[test]
    fn an_old_sighting_is_no_witness_but_was_once_seen() {
        let candidates = seen(sighting(trunk("master"), 31));
        assert!(!vouches(&candidates));
        assert!(candidates.once_seen(&pull()).is_some());
    }

    #[test]
    fn another_branch_is_no_witness() {
        assert!(!vouches(&seen(sighting(trunk("release-1"), 1))));
        assert!(!vouches(&seen(sighting(on_pull(2, "release-1"), 1))));
        assert!(!vouches(&seen(sighting(
            Origin::Pull {
                number: IssueNumber(2),
                base: None
            },
            1
        ))));
    }

    #[test]
    fn the_pull_itself_is_no_witness() {
        assert!(!vouches(&seen(sighting(on_pull(1, "master"), 1))));
        assert!(!vouches(&seen(Sighting {
            commit: pull().head,
            ..sighting(trunk("master"), 1)
        })));
    }

    #[test]
    fn a_pull_by_the_same_author_is_no_witness() {
        assert!(!vouches(&seen(sighting(on_pull(3, "master"), 1))));
    }

    #[test]
    fn a_pull_with_a_commit_author_in_common_is_no_witness() {
        assert!(!vouches(&seen(sighting(on_pull(4, "master"), 1))));
    }

    #[test]
    fn a_pull_with_a_commit_title_in_common_is_no_witness() {
        assert!(!vouches(&seen(sighting(on_pull(5, "master"), 1))));
    }

    #[test]
    fn a_pull_whose_commits_are_unknown_is_no_witness() {
        assert!(!vouches(&seen(sighting(on_pull(6, "master"), 1))));
        assert!(!vouches(&seen(sighting(on_pull(99, "master"), 1))));
    }

    #[test]
    fn the_merge_queue_and_stray_runs_are_no_witnesses() {
        assert!(!vouches(&seen(sighting(
            Origin::MergeQueue {
                number: IssueNumber(2)
            },
            1
        ))));
        assert!(!vouches(&seen(sighting(Origin::Other, 1))));
    }

    #[test]
    fn a_report_by_one_of_the_authors_is_no_witness() {
        assert!(!vouches(&reported("Author-A", 9)));
        assert!(!vouches(&reported("helper-a", 9)));
    }

    #[test]
    fn a_report_after_the_pull_was_opened_is_no_witness() {
        assert!(!vouches(&reported("reporter-a", 1)));
    }

    #[test]
    fn a_report_in_a_closed_issue_is_no_witness() {
        assert!(!vouches(&WitnessCandidates {
            issue_is_open: false,
            ..reported("reporter-a", 9)
        }));
    }

    #[test]
    fn an_author_cannot_link_their_own_alibi() {
        let linked_by = |maintainer: &str| {
            let mut candidates = reported("reporter-a", 9);
            candidates.reports[0].linked_by = Some(maintainer.to_owned());
            candidates
        };
        assert!(vouches(&linked_by("maintainer-a")));
        assert!(!vouches(&linked_by("author-a")));
    }
}
