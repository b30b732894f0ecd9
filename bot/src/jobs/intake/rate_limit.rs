//! How many calls the work that can wait may spend: a repository's past, passing logs and artifacts.

use jiff::SignedDuration;

use crate::clients::github::RepoClient;
use crate::jobs::app::App;
use crate::jobs::context::JobResult;
use crate::store::queue::JobError;

/// Makes the job wait for the next hour once half of this hour's calls are spent.
pub fn require_spare_calls(github: &RepoClient) -> JobResult {
    match github.rate_limit() {
        // The margin is for the calls of the steps that are under way.
        Some(rate_limit)
            if rate_limit.remaining <= rate_limit.limit / 2 + rate_limit.limit / 50 =>
        {
            Err(JobError::Wait(rate_limit.resets_at))
        }
        Some(_) | None => Ok(()),
    }
}

/// Makes the job wait while other jobs do for the link's host, whose allowance is not known.
pub fn require_idle_host(app: &App, repository: &str, link: &str) -> JobResult {
    match app.ci.for_repository(repository).is_busy(link) {
        true => Err(JobError::Wait(
            app.clock.now() + SignedDuration::from_mins(10),
        )),
        false => Ok(()),
    }
}
