//! What the runs of a pull request's base branch say about a verdict, before and after the merge.

use jiff::Timestamp;

use crate::model::{
    Day, OnBase, Pull, RateTrend, RatesAroundMerge, RecordedVerdict, Scope, Sighting, Tally, days,
};
use crate::rules::{EVIDENCE_WINDOW, JobStats, RATE_DAYS, UNLIKELY, chance_of_rise};

/// The longer the watch, the more other changes could be the cause.
pub const DAYS_AFTER_MERGE: i64 = 7;
/// With fewer runs before or after the merge, it means little that no jump shows.
pub const RUNS_FOR_STEADY: u32 = 20;
/// A rise with less chance than this is no good news, even if it is no jump.
const SUSPICIOUS: f64 = 0.1;

/// When the base got the change. The run of the merge itself may begin a moment before GitHub's time.
pub fn landed_at(pull: &Pull, sightings: &[Sighting]) -> Option<Timestamp> {
    let merge = pull.merge.as_ref()?;
    let of_merge = on_base(pull, sightings).filter(|it| it.commit == merge.commit);
    of_merge.map(|it| it.began).chain([merge.at]).min()
}

fn on_base<'a>(pull: &'a Pull, sightings: &'a [Sighting]) -> impl Iterator<Item = &'a Sighting> {
    (sightings.iter()).filter(|it| it.origin.trunk() == Some(&pull.base))
}

/// When the base showed a crash that was called new. One that names no one bug shows nothing.
pub fn base_showed(new: &RecordedVerdict, pull: &Pull, sightings: &[Sighting]) -> Option<OnBase> {
    let landed_at = landed_at(pull, sightings);
    let (with, without): (Vec<_>, Vec<_>) = on_base(pull, sightings)
        .filter(|it| it.specific)
        .partition(|it| landed_at.is_some_and(|at| at <= it.began) || pull.had_head(&it.commit));
    let is_news =
        |it: &&Sighting| it.recorded_at >= new.told_at && it.began >= new.told_at - EVIDENCE_WINDOW;
    if without.iter().any(is_news) {
        return Some(OnBase::WhileUnmerged);
    }
    // What the base had long ago may have come back by itself.
    let last = landed_at.filter(|_| without.is_empty())? + EVIDENCE_WINDOW;
    (with.iter().any(|it| it.began < last)).then_some(OnBase::AfterMerge)
}

/// Tests each family on the base for a jump. Gives the one that rose most if chance hardly explains
/// that, and else the family that crashed on the pull request.
pub fn rates_around_merge(
    excuse: &RecordedVerdict,
    pull: &Pull,
    families: &[JobStats],
    landed_at: Timestamp,
    now: Timestamp,
) -> Option<RatesAroundMerge> {
    let end = landed_at + days(DAYS_AFTER_MERGE);
    let base = Scope::Trunk(pull.base.clone());
    let on_base = families.iter().filter(|it| it.scope == base);
    let rises = Vec::from_iter(on_base.map(|it| Rise::in_family(it, landed_at, now)));
    let steepest = rises.iter().min_by(|a, b| a.chance.total_cmp(&b.chance));
    let rise = (steepest.filter(|it| it.chance < SUSPICIOUS))
        .or_else(|| rises.iter().find(|it| it.family.includes(&excuse.job)))?;
    let trend = match rise.trend() {
        // Other code was merged, so the base says nothing in favour of this head.
        RateTrend::Steady if excuse.head != pull.head => RateTrend::Unclear,
        trend => trend,
    };
    Some(RatesAroundMerge {
        job: rise.family.name(),
        before: rise.before,
        after: rise.after,
        trend,
        // A revert must not water down a jump. The last runs get a day to end.
        is_final: trend == RateTrend::Jumped || now >= end + days(1),
    })
}

struct Rise<'a> {
    family: &'a JobStats,
    before: Tally,
    after: Tally,
    chance: f64,
}

impl<'a> Rise<'a> {
    fn in_family(family: &'a JobStats, landed_at: Timestamp, now: Timestamp) -> Self {
        let between = |start: Timestamp, end: Timestamp| {
            let mut runs = family.clone();
            runs.keep_between(Some(start), Some(end));
            runs.tally(end.min(now))
        };
        // The clean runs from before the bug came in would make any later merge look like its cause.
        let first_crash = family.crashes.first().map(|it| it.began);
        let earliest = landed_at - days(RATE_DAYS);
        let start = (first_crash.filter(|&at| earliest < at && at < landed_at)).unwrap_or(earliest);
        let mut before = match family.complete_from > Some(Day::of(landed_at)) {
            true => Tally::default(),
            false => between(start, landed_at),
        };
        let mut after = between(landed_at, landed_at + days(DAYS_AFTER_MERGE));
        // A busy day lists only its last passes, and both sides have counted the earlier ones.
        if let Some((_, day)) = (family.passes.iter()).find(|(day, _)| *day == Day::of(landed_at)) {
            let unlisted = day.passed.saturating_sub(day.greens.len() as u32);
            let came_before = day.greens.first().is_some_and(|it| it.began < landed_at);
            let other = if came_before { &mut after } else { &mut before };
            other.runs = other.runs.saturating_sub(unlisted).max(other.crashes);
        }
        Self {
            family,
            before,
            after,
            chance: chance_of_rise(before, after),
        }
    }

    fn trend(&self) -> RateTrend {
        let has_enough_runs = self.before.runs.min(self.after.runs) >= RUNS_FOR_STEADY;
        // A base that mostly crashes anyway would hide a further bug.
        let mostly_passes = self.after.crashes * 2 < self.after.runs;
        if self.chance < UNLIKELY {
            RateTrend::Jumped
        } else if self.chance >= SUSPICIOUS && has_enough_runs && mostly_passes {
            RateTrend::Steady
        } else {
            RateTrend::Unclear
        }
    }
}

#[cfg(test)]
mod tests {
    use jiff::SignedDuration;

    use super::*;
    use crate::model::{Merge, VerdictKind};
    use crate::rules::examples::{
        days_ago, job_stats, now, pull, recorded_verdict, sha, sighting, trunk,
    };

    /// The stories are those of `job_stats`, with the merge between them.
    fn rates(before: &str, after: &str, merged_head: u64) -> RatesAroundMerge {
        let families = [job_stats(&format!("{before}{after}"))];
        let landed_at = days_ago(after.len() as i64) + SignedDuration::from_hours(1);
        let pull = Pull {
            head: sha(merged_head),
            ..pull()
        };
        let excuse = recorded_verdict(VerdictKind::Known);
        rates_around_merge(&excuse, &pull, &families, landed_at, now()).unwrap()
    }

    fn trend(before: &str, after: &str) -> RateTrend {
        rates(before, after, 1).trend
    }

    #[test]
    fn a_jump_is_a_rise_that_chance_explains_under_one_time_in_a_hundred() {
        let jumped = rates("x999", "xxx", 1);
        assert_eq!((jumped.trend, jumped.is_final), (RateTrend::Jumped, true));
        assert_eq!((jumped.before.runs, jumped.after.runs), (28, 3));
        assert_eq!(trend("x999", "x"), RateTrend::Unclear);
        assert_eq!(trend("", "xxxxx"), RateTrend::Unclear);
    }

    #[test]
    fn a_breakage_from_before_the_merge_is_no_jump() {
        assert_eq!(trend("9999xx", "xxxxx"), RateTrend::Unclear);
    }

    #[test]
    fn good_news_needs_enough_runs_no_hint_of_a_rise_and_the_merged_head() {
        assert_eq!(trend("x999", "9x99"), RateTrend::Steady);
        assert_eq!(trend("x999", "99"), RateTrend::Unclear);
        assert_eq!(trend("x9", "999"), RateTrend::Unclear);
        assert_eq!(trend("x999999", "9xxxx9"), RateTrend::Unclear);
        assert_eq!(rates("x999", "999", 2).trend, RateTrend::Unclear);
    }

    #[test]
    fn the_watch_ends_after_a_week() {
        assert!(!rates("x999", "999", 1).is_final);
        let late = rates("x999", "9999999xxx", 1);
        assert_eq!((late.trend, late.is_final), (RateTrend::Steady, true));
    }

    /// The verdict was given ten days ago.
    fn showed(merged_days_ago: Option<i64>, sightings: &[Sighting]) -> Option<OnBase> {
        let new = RecordedVerdict {
            told_at: days_ago(10),
            ..recorded_verdict(VerdictKind::New)
        };
        let merge = merged_days_ago.map(|age| Merge {
            commit: sha(9),
            at: days_ago(age),
        });
        base_showed(&new, &Pull { merge, ..pull() }, sightings)
    }

    #[test]
    fn the_bases_first_crash_is_before_the_merge_or_after_it() {
        let on_master = |age| sighting(trunk("master"), age);
        let (unmerged, after) = (Some(OnBase::WhileUnmerged), Some(OnBase::AfterMerge));
        assert_eq!(showed(None, &[on_master(3)]), unmerged);
        assert_eq!(showed(Some(5), &[on_master(6), on_master(3)]), unmerged);
        assert_eq!(showed(Some(5), &[on_master(3)]), after);
        let of_the_merge = Sighting {
            commit: sha(9),
            ..on_master(6)
        };
        assert_eq!(showed(Some(5), &[of_the_merge]), after);
    }

    #[test]
    fn an_old_crash_a_vague_one_and_another_branchs_show_nothing() {
        let on_master = |age| sighting(trunk("master"), age);
        assert_eq!(showed(Some(5), &[on_master(60), on_master(3)]), None);
        assert_eq!(showed(None, &[sighting(trunk("1.x"), 3)]), None);
        let vague = Sighting {
            specific: false,
            ..on_master(3)
        };
        assert_eq!(showed(None, &[vague]), None);
    }
}
