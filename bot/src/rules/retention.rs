//! How long records are kept.

use jiff::Timestamp;

use crate::model::{Origin, RecordedJobRun, Sighting, Signature, days};

/// The times before which records may be forgotten.
#[derive(Clone, Copy)]
pub struct Retention {
    /// For evidence and rates.
    pub history: Timestamp,
    /// For whatever a re-run may refer to. GitHub allows one for 30 days.
    pub runs: Timestamp,
    /// For a passing job's own row, which outlasts any redelivery. After that it is only a count.
    pub passes: Timestamp,
}

impl Retention {
    pub fn at(now: Timestamp) -> Self {
        Self {
            history: now - days(90),
            runs: now - days(35),
            passes: now - days(7),
        }
    }

    /// A trunk's latest sighting always stays, since "once seen" has no age.
    pub fn keeps_latest_sighting(self, sighting: &Sighting) -> bool {
        sighting.began >= self.history || matches!(sighting.origin, Origin::Trunk(_))
    }

    /// Whether the older runs of one job on one commit stay. A pass stays as long as a failure
    /// beside it, which would otherwise stand again.
    pub fn keeps_runs_of_job(self, job_runs: &[RecordedJobRun]) -> bool {
        (job_runs.iter()).any(|it| it.failure().is_some() && it.recorded_at >= self.runs)
    }

    /// A signature goes if nobody touched it and it stopped: most are one pull request's own bug.
    pub fn keeps_signature(self, signature: &Signature) -> bool {
        let last_seen = signature.totals.last_seen.unwrap_or(signature.created_at);
        signature.tracker.is_some() || !signature.history.is_empty() || last_seen >= self.history
    }
}
