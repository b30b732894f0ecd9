//! The track record's tables, and each outcome in words.

use crate::model::{Bearing, Outcome};
use crate::store::ledger::OutcomeCounts;

/// The outcomes of the excuses, or those of `new`. Each verdict is in one row.
pub struct OutcomeTable {
    pub rows: Vec<(Outcome, u64)>,
}

impl OutcomeTable {
    pub fn of(outcomes: &[Outcome], counts: &OutcomeCounts) -> Self {
        let rows = outcomes.iter().map(|&it| (it, counts.of(it))).collect();
        Self { rows }
    }

    pub fn total(&self) -> u64 {
        self.rows.iter().map(|(_, count)| count).sum()
    }

    pub fn rows_with(&self, bearing: Bearing) -> impl Iterator<Item = (Outcome, u64)> {
        (self.rows.iter().copied()).filter(move |(outcome, _)| outcome.bearing() == bearing)
    }

    pub fn with(&self, bearing: Bearing) -> u64 {
        self.rows_with(bearing).map(|(_, count)| count).sum()
    }
}

pub struct OutcomeText {
    pub what_happened: &'static str,
    pub what_it_shows: &'static str,
}

impl OutcomeText {
    pub fn of(outcome: Outcome) -> Self {
        use Outcome::*;
        let (what_happened, what_it_shows) = match outcome {
            ExcuseRateJumped => (
                "After the merge, the crash rate jumped",
                "This change, or another from those days, may have made the crash more frequent.",
            ),
            ExcuseSplitFromWitness => (
                "A maintainer split the crash from its witness",
                "The excuse rested on a crash that they take for another bug.",
            ),
            ExcuseWithdrawn => (
                "Alibi withdrew the excuse",
                "The same commit later got a verdict that is no excuse.",
            ),
            ExcuseCrashedAgain => (
                "A re-run crashed again",
                "A broken base branch does that, and so does a faulty change.",
            ),
            ExcusePassedOnRerun => (
                "The same commit passed on a re-run",
                "The crashed jobs all passed, so the change does not always crash.",
            ),
            ExcuseRateSteady => (
                "After the merge, the crash rate did not jump",
                "There were enough runs to show a large rise. A small one would not show.",
            ),
            ExcuseSplitWithWitness => (
                "A maintainer split the crash off, but not from its witness",
                "The comment may have named the wrong issue.",
            ),
            NewLaterExcused => (
                "Alibi later excused the crash",
                "A witness turned up, so Alibi may have suspected an innocent change.",
            ),
            NewOnBaseWhileUnmerged => (
                "The base branch had the crash without this pull request",
                "It was not merged at the time, so Alibi may have suspected an innocent change.",
            ),
            NewMergedWithOlder => (
                "A maintainer merged the signature with an older one",
                "They take it for a bug that was seen elsewhere too.",
            ),
            NewOnBaseAfterMerge => (
                "After the merge, the base branch had the crash",
                "That fits the verdict, though a rare older bug would look the same.",
            ),
            NewCrashedAgain => (
                "It crashed again, on a re-run or after a push",
                "The crash keeps coming with this change.",
            ),
            NewPassedOnRerun => (
                "The same commit passed on a re-run",
                "The crash is flaky. It may still be this change’s.",
            ),
            NewPassedAfterPush => (
                "The jobs passed after a later push",
                "The push mended it, or a flaky crash stayed away.",
            ),
            NewRegrouped => (
                "A maintainer merged or split the signature",
                "That does not say where the crash came from.",
            ),
            ExcuseUnknown => (
                "Nothing telling has happened",
                "Neither a re-run nor the runs after a merge say enough.",
            ),
            NewUnknown => (
                "Nothing telling has happened",
                "No later run has spoken for it or against it.",
            ),
        };
        Self {
            what_happened,
            what_it_shows,
        }
    }
}
