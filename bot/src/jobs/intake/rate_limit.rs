//! How many of GitHub's calls the reading of a repository's past and of passing logs may spend.

use crate::clients::github::RepoClient;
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
