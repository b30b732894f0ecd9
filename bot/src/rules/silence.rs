//! Whether a crash that came now and then is gone.

use jiff::{SignedDuration, Timestamp};

use crate::model::{Day, Issue, IssueKind, Signature, Silence, days};
use crate::rules::{JobStats, UNLIKELY};

const SHORTEST_SILENCE: SignedDuration = days(14);

/// Whether Alibi may close the issue once its crashes are gone: only its own, with nobody assigned.
pub fn may_close_when_silent(issue: &Issue) -> bool {
    issue.kind == IssueKind::Own && issue.is_open() && !issue.assigned
}

/// Since when the open issue has had no sighting of the signature, if that is long enough to close it.
pub fn long_quiet_since(signature: &Signature, issue: &Issue, now: Timestamp) -> Option<Timestamp> {
    let since =
        (signature.totals.last_seen).map_or(issue.open_since, |it| it.max(issue.open_since));
    (now >= since + SHORTEST_SILENCE).then_some(since)
}

/// Whether the crash is gone: nothing since `quiet_since`, over too many runs for luck to explain.
pub fn silence(all_stats: &[JobStats], quiet_since: Timestamp, now: Timestamp) -> Option<Silence> {
    let days = now.duration_since(quiet_since).as_hours() / 24;
    let last_day = Day::of(quiet_since);
    let mut silence = Silence {
        days,
        clean_runs: 0,
        old_crashes: 0,
        old_runs: 0,
        chance: 1.0,
    };
    for stats in all_stats {
        let Some(last_crash) = stats.crashes.last() else {
            continue;
        };
        let first = stats.window_ending(Day::of(last_crash.began));
        let crashes = stats.crashes_from(first);
        let runs = crashes + stats.passes_in(first, last_day);
        let clean_runs = stats.passes_in(Day(last_day.0 + 1), Day::of(now));
        silence.old_crashes += crashes;
        silence.old_runs += runs;
        silence.clean_runs += clean_runs;
        // One more run in the divisor, so that a single crash in a single run is no certainty.
        let rate = f64::from(crashes) / f64::from(runs + 1);
        silence.chance *= (1.0 - rate).powf(f64::from(clean_runs));
    }
    (now >= quiet_since + SHORTEST_SILENCE && silence.chance < UNLIKELY).then_some(silence)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::examples::{days_ago, job_stats, now};

    #[test]
    fn silence_needs_both_time_and_runs() {
        let gone =
            |story: &str, quiet_days| silence(&[job_stats(story)], days_ago(quiet_days), now());
        assert_eq!(gone("x.x9999999999999", 13), None);
        assert_eq!(gone("9999x..............", 14), None);
        let silence = gone("x.x..............", 14).unwrap();
        assert_eq!(
            (silence.old_crashes, silence.old_runs, silence.clean_runs),
            (2, 3, 14)
        );
    }
}
