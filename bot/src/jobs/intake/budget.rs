//! How many of GitHub's calls the reading of a repository's past may spend.

use crate::clients::github::RepoClient;
use crate::jobs::context::JobResult;
use crate::store::queue::JobError;

/// Makes the job wait for the next hour once half of this hour's calls are spent.
pub fn require_spare_calls(github: &RepoClient) -> JobResult {
    match github.budget() {
        // The margin is for the calls of the steps that are under way.
        Some(budget) if budget.remaining <= budget.limit / 2 + budget.limit / 50 => {
            Err(JobError::Wait(budget.resets_at))
        }
        Some(_) | None => Ok(()),
    }
}
