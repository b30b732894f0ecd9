//! The parts that a signature has both in lists and in the week's view.

use serde::Serialize;
use utoipa::ToSchema;

use crate::model::{Scope, Tracker};
use crate::rules;
use crate::server::web::parts::RateView;
use crate::server::web::read::Links;

#[derive(Serialize, ToSchema)]
pub(super) struct Issue {
    /// The full name of the repository that has it.
    repository: String,
    number: u64,
    url: String,
}

/// What a signature cost today and in the seven days before, in UTC.
#[derive(Serialize, ToSchema)]
pub(super) struct WeekFigures {
    /// The jobs that it crashed.
    crashes: u32,
    /// The same in the seven days before those.
    crashes_before: u32,
    pull_requests: usize,
    /// The crashes after which the test runner tried again, and the test passed.
    hidden_by_retries: u32,
    /// How long the jobs ran that failed of it.
    ci_minutes_lost: u64,
}

/// How often it crashes the family of jobs that it crashes most, on a trunk if any has it.
#[derive(Serialize, ToSchema)]
pub(super) struct Rate {
    #[schema(example = "test (gcc, *)")]
    job: String,
    /// The trunk, or null for pull requests.
    #[schema(required)]
    branch: Option<String>,
    crashes: u32,
    /// Those that passed or had this crash.
    runs: u32,
    days: i64,
    /// `flaky`, `broken`, `stopped`, `masked` or `unclear`.
    pattern: &'static str,
}

impl Issue {
    /// None for one that exists only in a dry run.
    pub(super) fn of(tracker: &Tracker, links: &Links) -> Option<Self> {
        let (repository, number) = match tracker {
            Tracker::Here(number) => (&links.full_name, number),
            Tracker::Elsewhere { repo, number } => (repo, number),
        };
        tracker.is_real().then(|| Self {
            repository: repository.clone(),
            number: number.0,
            url: links.tracker(tracker),
        })
    }
}

impl From<rules::WeekFigures> for WeekFigures {
    fn from(figures: rules::WeekFigures) -> Self {
        Self {
            crashes: figures.crashes,
            crashes_before: figures.crashes_before,
            pull_requests: figures.pulls,
            hidden_by_retries: figures.hidden_by_retries,
            ci_minutes_lost: figures.minutes_lost,
        }
    }
}

impl From<rules::Rate> for Rate {
    fn from(rate: rules::Rate) -> Self {
        let RateView { pattern, rate, .. } = RateView::of(rate);
        Self {
            job: rate.job,
            branch: match rate.scope {
                Scope::Trunk(branch) => Some(branch),
                Scope::Pulls => None,
            },
            crashes: rate.crashes,
            runs: rate.runs,
            days: rate.days,
            pattern,
        }
    }
}
