//! The week's view of a repository's crashes: what changed, what it cost, and who has it.

use std::cmp::Reverse;

use jiff::Timestamp;

use crate::model::{Day, Fixes, Issue, Signature, Tracker, WEEK_DAYS};
use crate::rules::{JobStats, Rate, Tally, awaiting_backport, chance_of};

/// Fewer crashes in a week are never called worsening.
const FEWEST_WORSENING: u32 = 3;
/// A rise counts if the week before's rate gives it less than this chance.
const UNLIKELY_RISE: f64 = 0.05;

/// Today and the seven days before it. It starts at midnight, so that nothing falls between two
/// looks that are a week apart.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Week {
    pub first: Day,
    pub now: Timestamp,
}

/// What a signature did this week. The order is that of the view.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trend {
    Returned,
    New,
    Worsening,
    Ongoing,
    Fixed,
    /// No trunk, second pull request or issue has it, so it may be one change's own bug.
    Isolated,
}

/// What a signature cost in a week.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WeekFigures {
    /// The jobs that it crashed.
    pub crashes: u32,
    /// The same in the seven days before.
    pub crashes_before: u32,
    pub pulls: usize,
    pub hidden_by_retries: u32,
    pub minutes_lost: u64,
}

/// One signature in the view.
#[derive(Clone, Debug)]
pub struct WeekRow {
    pub signature: Signature,
    pub trend: Trend,
    pub figures: WeekFigures,
    pub assignees: Vec<String>,
    pub is_unowned: bool,
    /// These two cost more to read, so they are added only to the rows that are shown.
    pub rate: Option<Rate>,
    pub latest_job: Option<String>,
}

impl Week {
    pub fn until(now: Timestamp) -> Self {
        let first = Day(Day::of(now).0 - WEEK_DAYS);
        Self { first, now }
    }

    pub fn start(self) -> Timestamp {
        self.first.start()
    }

    pub fn days(self) -> impl Iterator<Item = Day> {
        (self.first.0..=Day::of(self.now).0).map(Day)
    }

    /// The first of the seven days that it is compared with.
    pub fn first_before(self) -> Day {
        Day(self.first.0 - WEEK_DAYS)
    }
}

impl Trend {
    pub const ALL: [Self; 6] = [
        Self::Returned,
        Self::New,
        Self::Worsening,
        Self::Ongoing,
        Self::Fixed,
        Self::Isolated,
    ];
}

impl WeekFigures {
    pub fn of(signature: &Signature, week: Week) -> Self {
        let (days, cost) = (
            &signature.totals.days,
            signature.totals.costs.since(week.first),
        );
        let before = days.range(week.first_before()..week.first);
        Self {
            crashes: days.range(week.first..).map(|(_, count)| count).sum(),
            crashes_before: before.map(|(_, count)| count).sum(),
            pulls: cost.pulls.len(),
            hidden_by_retries: cost.retried,
            minutes_lost: (cost.lost_seconds + 30) / 60,
        }
    }
}

impl WeekRow {
    /// None if the signature has no part in this week. A row that comes out as worsening has only
    /// more crashes: [`Self::weigh_runs`] has the last word.
    pub fn of(signature: Signature, issue: Option<&Issue>, week: Week) -> Option<Self> {
        let figures = WeekFigures::of(&signature, week);
        let trend = trend_of(&signature, issue, figures, week)?;
        let needs_owner = !matches!(trend, Trend::Fixed | Trend::Isolated);
        Some(Self {
            is_unowned: needs_owner && has_no_owner(&signature, issue),
            assignees: issue.map(|it| it.assignees.clone()).unwrap_or_default(),
            signature,
            trend,
            figures,
            rate: None,
            latest_job: None,
        })
    }

    /// Takes back "worsening" where more runs, or luck, explain the further crashes.
    pub fn weigh_runs(&mut self, all_stats: &[JobStats], week: Week) {
        let since = |first: Day| -> Tally {
            let tally = |stats: &JobStats| {
                let crashes = stats.crashes_from(first);
                let runs = crashes + stats.passes_in(first, Day::of(week.now));
                Tally { crashes, runs }
            };
            all_stats.iter().map(tally).sum()
        };
        let (now, both) = (since(week.first), since(week.first_before()));
        let before = Tally {
            crashes: both.crashes - now.crashes,
            runs: both.runs - now.runs,
        };
        if self.trend == Trend::Worsening && chance_of(now, before) >= UNLIKELY_RISE {
            self.trend = Trend::Ongoing;
        }
    }
}

/// By trend, and within one by the harm done.
pub fn sort_week(rows: &mut [WeekRow]) {
    rows.sort_by_key(|row| {
        let harm = (row.figures.pulls, row.figures.crashes);
        (row.trend, Reverse(harm), row.signature.id)
    });
}

/// Whether it is known to be more than one change's own bug.
pub fn is_widespread(signature: &Signature) -> bool {
    let totals = &signature.totals;
    totals.last_on_trunk.is_some() || totals.pulls.len() > 1 || signature.tracker.is_some()
}

fn trend_of(
    signature: &Signature,
    issue: Option<&Issue>,
    figures: WeekFigures,
    week: Week,
) -> Option<Trend> {
    if signature.is_ignored(week.now) {
        return None;
    }
    match Fixes::present(signature, issue) {
        Some(fixes) if fixes.closed_at >= week.start() => return Some(Trend::Fixed),
        // What still crashes is code from before the fix.
        Some(_) if awaiting_backport(signature, week.now).is_empty() => return None,
        None if signature.returned_at >= Some(week.start()) => return Some(Trend::Returned),
        _ => {}
    }
    let has_doubled = figures.crashes >= FEWEST_WORSENING.max(2 * figures.crashes_before);
    (figures.crashes > 0).then(|| match signature.first_seen() >= week.start() {
        _ if !is_widespread(signature) => Trend::Isolated,
        true => Trend::New,
        false if has_doubled => Trend::Worsening,
        false => Trend::Ongoing,
    })
}

/// A crash that is left to another project, or whose issue was dismissed, needs nobody here.
fn has_no_owner(signature: &Signature, issue: Option<&Issue>) -> bool {
    match (&signature.tracker, issue) {
        (Some(Tracker::Elsewhere { .. }), _) => false,
        (_, Some(issue)) => !issue.is_dismissed() && !issue.assigned,
        (_, None) => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{IssueKind, IssueState, Mask, Sighting};
    use crate::rules::examples::*;

    /// One run a day up to today, as in [`job_stats`].
    fn row(story: &str, issue: Option<&Issue>) -> Option<WeekRow> {
        let (stats, week) = (job_stats(story), Week::until(now()));
        let mut signature = issue.map_or(signature(1), tracked_in);
        signature.created_at = now();
        for crash in &stats.crashes {
            signature.totals.count(crash);
        }
        let mut row = WeekRow::of(signature, issue, week)?;
        row.weigh_runs(&[stats], week);
        Some(row)
    }

    fn trend(story: &str) -> Option<Trend> {
        row(story, None).map(|it| it.trend)
    }

    #[test]
    fn the_week_is_today_and_seven_days_before() {
        assert_eq!(trend("x......."), Some(Trend::New));
        assert_eq!(trend("x........"), None);
        assert_eq!(trend("x.......x"), Some(Trend::Ongoing));
    }

    #[test]
    fn worsening_takes_a_higher_rate_and_not_only_more_runs() {
        assert_eq!(trend("x999999xxxx...."), Some(Trend::Worsening));
        assert_eq!(trend("x......xxxx9999"), Some(Trend::Ongoing));
        assert_eq!(trend("x       xxxx...."), Some(Trend::Ongoing));
    }

    #[test]
    fn a_fix_is_news_for_a_week() {
        let mut issue = completed(IssueKind::Own, None);
        let fixed = row("x.........", Some(&issue)).unwrap();
        assert_eq!((fixed.trend, fixed.is_unowned), (Trend::Fixed, false));

        issue.state = IssueState::Completed {
            at: days_ago(8),
            fix: None,
        };
        assert!(row("x........x", Some(&issue)).is_none());
    }

    #[test]
    fn an_open_issue_without_an_assignee_is_unowned() {
        let mut issue = issue(7, IssueKind::Own);
        assert!(row("x", Some(&issue)).unwrap().is_unowned);
        issue.assigned = true;
        assert!(!row("x", Some(&issue)).unwrap().is_unowned);
        (issue.assigned, issue.state) = (false, IssueState::NotPlanned);
        assert!(!row("x", Some(&issue)).unwrap().is_unowned);
    }

    #[test]
    fn only_a_job_that_failed_of_the_crash_loses_its_minutes() {
        let mut signature = signature(1);
        let crashes = [
            (1, 9, None),
            (2, 7, None),
            (2, 1, Some(Mask::Retry)),
            (3, 0, Some(Mask::Report)),
        ];
        for (pull, age, mask) in crashes {
            signature.totals.count(&Sighting {
                mask,
                job_seconds: 600,
                ..sighting(on_pull(pull, "master"), age)
            });
        }
        let expected = WeekFigures {
            crashes: 3,
            crashes_before: 1,
            pulls: 2,
            hidden_by_retries: 1,
            minutes_lost: 10,
        };
        assert_eq!(WeekFigures::of(&signature, Week::until(now())), expected);
    }
}
