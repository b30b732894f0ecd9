//! When the weekly digest is written.

use alibi_config::RepoConfig;
use jiff::Timestamp;

use crate::model::{Day, Repo};

/// Once in each week that starts on a Monday, in UTC.
pub fn is_digest_due(repo: &Repo, settings: &RepoConfig, now: Timestamp) -> bool {
    let is_outdated = |written_at| calendar_week(written_at) < calendar_week(now);
    settings.digest
        && repo.has_issues
        && !repo.is_catching_up()
        && repo
            .weekly_digest
            .is_none_or(|it| is_outdated(it.written_at))
}

fn calendar_week(time: Timestamp) -> i64 {
    // Day 0 was a Thursday.
    (Day::of(time).0 + 3).div_euclid(7)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_week_starts_on_monday() {
        let week = |time: &str| calendar_week(time.parse().unwrap());
        let monday = week("2030-06-10T00:00:00Z");
        assert_eq!(week("2030-06-09T23:59:59Z"), monday - 1);
        assert_eq!(week("2030-06-16T23:59:59Z"), monday);
    }
}
