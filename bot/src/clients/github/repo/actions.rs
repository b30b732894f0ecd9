//! GitHub Actions: runs, jobs and logs.

use jiff::Timestamp;

use super::{RepoClient, to_the_second};
use crate::clients::github::{Job, Page, Result, Run};
use crate::clients::outbound::LogStream;
use crate::model::{JobId, RunId};

impl RepoClient {
    pub async fn run(&self, id: RunId) -> Result<Run> {
        self.session
            .fetch(self.get(&format!("actions/runs/{id}")))
            .await
    }

    /// Newest first; GitHub lists 1,000 at most. A fork's branch of the same name matches too.
    pub async fn runs(&self, branch: Option<&str>, since: Timestamp) -> Result<Page<Run>> {
        let created = format!(">={}", to_the_second(since));
        let mut request = self.get("actions/runs").query("created", &created);
        if let Some(branch) = branch {
            request = request.query("branch", branch);
        }
        self.session.first_page(request).await
    }

    pub async fn job(&self, id: JobId) -> Result<Job> {
        self.session
            .fetch(self.get(&format!("actions/jobs/{id}")))
            .await
    }

    /// The jobs of the latest attempt.
    pub async fn latest_jobs(&self, run: RunId) -> Result<Vec<Job>> {
        self.jobs(run, "latest").await
    }

    /// The jobs of every attempt. One that was not re-run reappears, with a new id and its old
    /// `started_at`.
    pub async fn all_jobs(&self, run: RunId) -> Result<Vec<Job>> {
        self.jobs(run, "all").await
    }

    async fn jobs(&self, run: RunId, filter: &str) -> Result<Vec<Job>> {
        let request = self.get(&format!("actions/runs/{run}/jobs?filter={filter}"));
        self.session.all_heavy_pages(request).await
    }

    /// `NotFound` may pass, since a log can lag behind its job. `Gone` means that it expired.
    pub async fn job_log(&self, id: JobId) -> Result<LogStream> {
        let request = self.get(&format!("actions/jobs/{id}/logs"));
        self.session.download(&request).await
    }
}
