//! How long records are kept.

use jiff::Timestamp;

use crate::model::{Day, FamilyRun, Origin, RecordedJobRun, Scope, Sighting, Signature, days};

/// How many days of verdicts the track record covers, today included.
pub const TRACK_RECORD_DAYS: i64 = 90;

/// The times before which records may be forgotten.
#[derive(Clone, Copy)]
pub struct Retention {
    /// For evidence and rates.
    pub history: Timestamp,
    /// For whatever a re-run may refer to. GitHub allows one for 30 days.
    pub runs: Timestamp,
    /// For a passing job's own row, which outlasts any redelivery. After that it is only a count.
    pub passes: Timestamp,
    /// For the fact that a family's runner retried a crash. So long, all its passing logs are read.
    pub retries: Timestamp,
    /// For cherry-picks, which matter as long as a release branch lives.
    pub backports: Timestamp,
    /// The first day of the track record.
    pub verdicts: Day,
}

impl Retention {
    pub fn at(now: Timestamp) -> Self {
        Self {
            history: now - days(90),
            runs: now - days(35),
            passes: now - days(7),
            retries: now - days(30),
            backports: now - days(730),
            verdicts: Day::of(now - days(TRACK_RECORD_DAYS - 1)),
        }
    }

    /// A trunk's latest sighting always stays, since "once seen" has no age.
    pub fn keeps_latest_sighting(self, sighting: &Sighting) -> bool {
        sighting.began >= self.history || matches!(sighting.origin, Origin::Trunk(_))
    }

    /// Whether the older runs of one job on one commit stay. A pass stays as long as a failure or
    /// a crash beside it, which would otherwise stand again.
    pub fn keeps_runs_of_job(self, job_runs: &[RecordedJobRun]) -> bool {
        (job_runs.iter()).any(|it| it.is_notable() && it.recorded_at >= self.runs)
    }

    /// A trunk's stay longer, since they show which jobs a breakage has passed in.
    pub fn keeps_family_run(self, family: &FamilyRun) -> bool {
        let is_on_pulls = family.scope == Some(Scope::Pulls);
        family.run.began >= if is_on_pulls { self.passes } else { self.runs }
    }

    /// A signature goes if nobody touched it and it stopped: most are one pull request's own bug.
    pub fn keeps_signature(self, signature: &Signature) -> bool {
        let last_seen = signature.totals.last_seen.unwrap_or(signature.created_at);
        signature.tracker.is_some() || !signature.history.is_empty() || last_seen >= self.history
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::IssueKind;
    use crate::rules::examples::{
        days_ago, failed, issue, now, on_pull, passed, sighting, signature, tracked_in, trunk,
    };

    #[test]
    fn only_a_trunks_sighting_outlasts_the_history() {
        let stays =
            |origin, age| Retention::at(now()).keeps_latest_sighting(&sighting(origin, age));
        assert!(stays(trunk("master"), 91));
        assert!(stays(on_pull(1, "master"), 90));
        assert!(!stays(on_pull(1, "master"), 91));
    }

    #[test]
    fn a_pass_stays_beside_a_failure_that_can_still_be_rerun() {
        let mut runs = [failed(1, &[]), passed(2)];
        assert!(Retention::at(now()).keeps_runs_of_job(&runs));
        runs[0].recorded_at = days_ago(36);
        assert!(!Retention::at(now()).keeps_runs_of_job(&runs));
    }

    #[test]
    fn a_signature_that_stopped_stays_only_if_it_is_tracked() {
        let later = Retention::at(now() + days(90));
        assert!(Retention::at(now()).keeps_signature(&signature(1)));
        assert!(!later.keeps_signature(&signature(1)));
        assert!(later.keeps_signature(&tracked_in(&issue(7, IssueKind::Own))));
    }
}
