//! Buildkite: the build lists its jobs, and each has a `log.txt`.

use serde::Deserialize;
use url::Url;

use super::host::Host;
use super::link::{is_number, is_uuid, not_a_build, query_value, segments};
use super::{LogError, LogRef, Result, Sought};

pub const PROBE: &str = "v2/access-token";

/// The states of a build or a job that has more to log.
const UNDER_WAY: [&str; 6] = [
    "creating",
    "scheduled",
    "running",
    "failing",
    "canceling",
    "timing_out",
];

#[derive(Deserialize)]
struct Build {
    state: String,
    jobs: Vec<Job>,
}

/// Also a wait step or a trigger, which have few of these fields.
#[derive(Deserialize)]
struct Job {
    id: Option<String>,
    #[serde(rename = "type")]
    kind: String,
    name: Option<String>,
    state: Option<String>,
    soft_failed: Option<bool>,
    retried: Option<bool>,
}

pub async fn logs(host: &Host, link: &Url, sought: Sought) -> Result<Vec<LogRef>> {
    let build_path = match segments(link.path())[..] {
        [organization, pipeline, "builds", number, ..] if is_number(number) => {
            format!("v2/organizations/{organization}/pipelines/{pipeline}/builds/{number}")
        }
        _ => return Err(not_a_build()),
    };
    let build: Build = host
        .json(&format!("{build_path}?include_retried_jobs=true"))
        .await?;
    let log = |name, id: &str| {
        let url = host.url(&format!("{build_path}/jobs/{id}/log.txt"))?;
        Ok(host.log_ref(name, vec![url]))
    };

    if let Some(id) = linked_job(link) {
        let job = build.jobs.iter().find(|job| job.id.as_ref() == Some(&id));
        if UNDER_WAY.contains(&job.ok_or(LogError::Gone)?.state()) {
            return Err(LogError::NotYet);
        }
        return Ok(vec![log(None, &id)?]);
    }
    if UNDER_WAY.contains(&build.state.as_str()) {
        return Err(LogError::NotYet);
    }
    let jobs = build.jobs.into_iter().filter(|job| job.is(sought));
    jobs.filter_map(|job| Some(log(job.name, &job.id?)))
        .collect()
}

/// From `#JOB`, `#JOB/LINES` or `?jid=JOB`.
fn linked_job(link: &Url) -> Option<String> {
    let in_fragment = || Some(link.fragment()?.split('/').next()?.to_owned());
    query_value(link, "jid")
        .or_else(in_fragment)
        .filter(|id| is_uuid(id))
}

impl Job {
    fn state(&self) -> &str {
        self.state.as_deref().unwrap_or_default()
    }

    fn is(&self, sought: Sought) -> bool {
        let forgiven = self.soft_failed == Some(true) || self.retried == Some(true);
        let has_failed = matches!(self.state(), "failed" | "timed_out") && !forgiven;
        self.kind == "script" && sought.includes(has_failed, self.state() == "passed")
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::clients::ci::tests::Service;

    const BUILD: &str = "GET /v2/organizations/acme/pipelines/core/builds/7";
    const JOB: &str = "018f3c1e-0000-4000-8000-00000000000a";

    async fn buildkite(build_state: &str) -> Service {
        let service =
            Service::start("buildkite", "/acme", "token = 'secret'\napi_url = 'HOST'").await;
        let jobs = json!([
            { "id": "a", "type": "script", "name": "lint", "state": "passed" },
            { "id": "b", "type": "waiter" },
            { "id": "c", "type": "script", "name": "fuzz", "state": "failed", "soft_failed": true },
            { "id": JOB, "type": "script", "name": "test", "state": "failed", "retried": false },
        ]);
        service
            .server
            .json(BUILD, json!({ "state": build_state, "jobs": jobs }));
        service
            .server
            .answer(&format!("{BUILD}/jobs/{JOB}/log.txt"), || "Aborted");
        service
    }

    #[tokio::test]
    async fn a_build_stands_for_the_jobs_that_failed_it() {
        let buildkite = buildkite("failed").await;
        let logs = buildkite.read("/acme/core/builds/7").await;
        assert_eq!(logs.unwrap(), ["test: Aborted"]);
        buildkite.assert_always_sent("authorization", "Bearer secret");
    }

    #[tokio::test]
    async fn a_pass_stands_for_the_jobs_that_passed() {
        let Service { server, ci } = buildkite("passed").await;
        let link = format!("{}/acme/core/builds/7", server.url);
        let logs = ci.logs(&link, "build", Sought::Passed).await.unwrap();
        assert_eq!(
            Vec::from_iter(logs.iter().flat_map(|it| &it.name)),
            ["lint"]
        );
    }

    #[tokio::test]
    async fn a_job_can_be_read_before_its_build_ends() {
        let buildkite = buildkite("failing").await;
        assert_eq!(
            buildkite.read("/acme/core/builds/7").await,
            Err(LogError::NotYet)
        );
        let logs = buildkite
            .read(&format!("/acme/core/builds/7#{JOB}/6-12"))
            .await;
        assert_eq!(logs.unwrap(), ["Aborted"]);
    }
}
