//! Whether a crash was seen independently of a pull request, and near enough to speak for it.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};

use crate::model::{Authorship, IssueNumber, Origin, Pull, Sighting, Tested, days};
use crate::rules::IssueReport;

/// How long a sighting counts as evidence, and a revert as recent.
pub const EVIDENCE_WINDOW: SignedDuration = days(30);

/// The authorship of the pull requests that sightings came from.
pub type Authors = BTreeMap<IssueNumber, Authorship>;

/// Why something that was seen is no witness for a pull request, from the nearest miss on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Objection {
    /// The pull request has a fix that the other code is not known to have.
    BeforeFix,
    TooOld,
    OtherBase,
    IssueClosed,
    NoTrunk,
    OtherCode,
    /// Other entries may have been ahead of it.
    MergeQueue,
    /// The other pull request has an author or a commit title in common, or nobody knows.
    Related,
    ReportedLater,
    ReportedByAuthor,
    /// It is the pull request's own crash.
    Own,
}

impl Objection {
    /// Whether it still shows that the crash once happened without the pull request.
    pub fn is_independent(self) -> bool {
        matches!(self, Self::TooOld | Self::OtherBase | Self::IssueClosed)
    }
}

pub fn objection_to_run(
    sighting: &Sighting,
    authors: &Authors,
    pull: &Pull,
    now: Timestamp,
) -> Option<Objection> {
    let is_unrelated = |number| {
        (authors.get(number)).is_some_and(|theirs| are_independent(theirs, &pull.authorship))
    };
    Some(match &sighting.origin {
        _ if is_own(sighting, pull) => Objection::Own,
        Origin::MergeQueue { base: None, .. } => Objection::MergeQueue,
        Origin::Other if sighting.tested == Tested::OtherCode => Objection::OtherCode,
        Origin::Other => Objection::NoTrunk,
        Origin::Pull { number, .. } | Origin::MergeQueue { number, .. }
            if !is_unrelated(number) =>
        {
            Objection::Related
        }
        _ if base_of(sighting) != Some(&pull.base) => Objection::OtherBase,
        _ if sighting.began <= now - EVIDENCE_WINDOW => Objection::TooOld,
        Origin::Trunk(_) | Origin::Pull { .. } | Origin::MergeQueue { .. } => return None,
    })
}

/// Whether a sighting is of the pull request's own code.
pub fn is_own(sighting: &Sighting, pull: &Pull) -> bool {
    let is_on_it = match sighting.origin {
        Origin::Pull { number, .. } | Origin::MergeQueue { number, .. } => number == pull.number,
        Origin::Trunk(_) | Origin::Other => false,
    };
    is_on_it || pull.had_head(&sighting.commit)
}

pub fn objection_to_report(report: &IssueReport, pull: &Pull) -> Option<Objection> {
    let mut people = std::iter::once(&report.author).chain(&report.linked_by);
    if people.any(|person| pull.authorship.includes(person)) {
        Some(Objection::ReportedByAuthor)
    } else if report.at >= pull.created_at {
        Some(Objection::ReportedLater)
    } else {
        (!report.issue_is_open).then_some(Objection::IssueClosed)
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
        Origin::Pull { base, .. } | Origin::MergeQueue { base, .. } => base.as_ref(),
        Origin::Other => None,
    }
}

#[cfg(test)]
mod tests {
    use super::Objection::*;
    use super::*;
    use crate::rules::examples::{authorship, days_ago, now, on_pull, pull, sighting, trunk};

    fn objection(sighting: Sighting) -> Option<Objection> {
        let authors = [
            pull().authorship,
            authorship(&["author-b"], "Speed up the parser"),
            authorship(&["author-a"], "Speed up the parser"),
            authorship(&["author-b", "helper-a"], "Speed up the parser"),
            authorship(&["author-b"], "Add a cache"),
            Authorship::default(),
        ];
        let authors = (1..).map(IssueNumber).zip(authors).collect();
        objection_to_run(&sighting, &authors, &pull(), now())
    }

    fn seen_on(origin: Origin) -> Option<Objection> {
        objection(sighting(origin, 1))
    }

    fn report(author: &str, age_in_days: i64) -> IssueReport {
        IssueReport {
            author: author.to_owned(),
            at: days_ago(age_in_days),
            url: String::new(),
            linked_by: None,
            issue_is_open: true,
        }
    }

    #[test]
    fn the_base_and_an_unrelated_pull_are_witnesses_for_thirty_days() {
        assert_eq!(objection(sighting(trunk("master"), 29)), None);
        assert_eq!(seen_on(on_pull(2, "master")), None);
        assert_eq!(objection(sighting(trunk("master"), 31)), Some(TooOld));
    }

    #[test]
    fn another_branch_is_no_witness() {
        let (number, base) = (IssueNumber(2), None);
        for origin in [
            trunk("release-1"),
            on_pull(2, "release-1"),
            Origin::Pull { number, base },
        ] {
            assert_eq!(seen_on(origin), Some(OtherBase));
        }
    }

    #[test]
    fn the_pull_itself_is_no_witness() {
        assert_eq!(seen_on(on_pull(1, "master")), Some(Own));
        let merged = Sighting {
            commit: pull().head,
            ..sighting(trunk("master"), 1)
        };
        assert_eq!(objection(merged), Some(Own));
    }

    #[test]
    fn a_pull_with_a_person_or_a_title_in_common_or_with_unknown_commits_is_no_witness() {
        for number in [3, 4, 5, 6, 99] {
            assert_eq!(seen_on(on_pull(number, "master")), Some(Related));
        }
    }

    #[test]
    fn a_queue_entry_counts_as_its_pull_unless_another_was_ahead() {
        let queued = |number, base: Option<&str>| {
            let (number, base) = (IssueNumber(number), base.map(str::to_owned));
            seen_on(Origin::MergeQueue { number, base })
        };
        assert_eq!(queued(2, Some("master")), None);
        assert_eq!(queued(3, Some("master")), Some(Related));
        assert_eq!(queued(2, None), Some(MergeQueue));
    }

    #[test]
    fn a_stray_run_is_no_witness() {
        assert_eq!(seen_on(Origin::Other), Some(NoTrunk));
    }

    #[test]
    fn a_report_is_a_witness_if_it_is_earlier_open_and_by_someone_else() {
        let objection = |report| objection_to_report(&report, &pull());
        assert_eq!(objection(report("reporter-a", 400)), None);
        assert_eq!(objection(report("reporter-a", 1)), Some(ReportedLater));
        assert_eq!(objection(report("Author-A", 9)), Some(ReportedByAuthor));
        assert_eq!(objection(report("helper-a", 9)), Some(ReportedByAuthor));
        let closed = IssueReport {
            issue_is_open: false,
            ..report("reporter-a", 9)
        };
        assert_eq!(objection(closed), Some(IssueClosed));
    }

    #[test]
    fn an_author_cannot_link_their_own_alibi() {
        let linked_by = |maintainer: &str| {
            let linked = IssueReport {
                linked_by: Some(maintainer.to_owned()),
                ..report("reporter-a", 9)
            };
            objection_to_report(&linked, &pull())
        };
        assert_eq!(linked_by("maintainer-a"), None);
        assert_eq!(linked_by("author-a"), Some(ReportedByAuthor));
    }
}
