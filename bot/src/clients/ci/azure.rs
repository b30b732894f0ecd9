//! Azure Pipelines: a build's timeline names each job's log.

use serde::Deserialize;
use url::Url;

use super::host::Host;
use super::link::{is_number, not_a_build, query_value};
use super::{LogError, LogRef, Result};

const VERSION: &str = "api-version=7.1";

#[derive(Deserialize)]
struct Timeline {
    records: Vec<Record>,
}

/// A stage, a job or one of its tasks.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Record {
    id: String,
    parent_id: Option<String>,
    #[serde(rename = "type")]
    kind: String,
    name: Option<String>,
    state: Option<String>,
    result: Option<String>,
    log: Option<Log>,
}

/// Its `url` is not followed: it may name the project in a way that is not listed.
#[derive(Deserialize)]
struct Log {
    id: u64,
}

pub async fn logs(host: &Host, link: &Url) -> Result<Vec<LogRef>> {
    let build = build_path(host, link).ok_or_else(not_a_build)?;
    let timeline: Timeline = host.json(&format!("{build}/timeline?{VERSION}")).await?;
    let linked = query_value(link, "jobId").or_else(|| query_value(link, "j"));
    let is_meant = |job: &&Record| {
        linked
            .as_ref()
            .is_none_or(|id| id.eq_ignore_ascii_case(&job.id))
    };
    let jobs = (timeline.records.iter())
        .filter(|record| record.kind == "Job")
        .filter(is_meant);

    let mut logs = Vec::new();
    for job in jobs {
        if job.state.as_deref() != Some("completed") {
            return Err(LogError::NotYet);
        }
        if linked.is_some() || job.failed() {
            let parts = (timeline.logs_of(job).into_iter())
                .map(|log| host.url(&format!("{build}/logs/{}?{VERSION}", log.id)));
            let name = job.name.clone().filter(|_| linked.is_none());
            logs.push(host.log_ref(name, parts.collect::<Result<_>>()?));
        }
    }
    Ok(logs)
}

fn build_path(host: &Host, link: &Url) -> Option<String> {
    let (project, _) = host.below(link)?.split_once("_build/")?;
    let number = query_value(link, "buildId").filter(|id| is_number(id))?;
    Some(format!("{project}_apis/build/builds/{number}"))
}

impl Timeline {
    /// A job's own log holds those of its tasks. Without one, the failed tasks' must do.
    fn logs_of<'a>(&'a self, job: &'a Record) -> Vec<&'a Log> {
        if let Some(log) = &job.log {
            return vec![log];
        }
        (self.records.iter())
            .filter(|record| record.kind == "Task" && record.failed())
            .filter(|task| task.parent_id.as_ref() == Some(&job.id))
            .filter_map(|task| task.log.as_ref())
            .collect()
    }
}

impl Record {
    fn failed(&self) -> bool {
        self.result.as_deref() == Some("failed")
    }
}

#[cfg(test)]
mod tests {
    use axum::http::StatusCode;
    use axum::response::Html;
    use serde_json::json;

    use super::*;
    use crate::clients::ci::tests::Service;

    const BUILD: &str = "GET /acme/core/_apis/build/builds/7";
    const LINK: &str = "/acme/core/_build/results?buildId=7";

    #[tokio::test]
    async fn a_link_leads_to_one_job_or_to_all_that_failed() {
        let azure = Service::start("azure", "/acme", "token = 'secret'").await;
        let record = |kind, id, result, log| {
            json!({ "type": kind, "id": id, "name": id, "parentId": "windows",
                    "state": "completed", "result": result, "log": log })
        };
        let records = [
            record("Job", "lint", "succeeded", json!({ "id": 1 })),
            record("Job", "linux", "failed", json!({ "id": 2 })),
            record("Job", "windows", "failed", json!(null)),
            record("Task", "ctest", "failed", json!({ "id": 3 })),
        ];
        azure
            .server
            .json(&format!("{BUILD}/timeline"), json!({ "records": records }));
        azure
            .server
            .answer(&format!("{BUILD}/logs/2"), || "Aborted");
        azure
            .server
            .answer(&format!("{BUILD}/logs/3"), || "SEGFAULT");

        assert_eq!(
            azure.read(LINK).await.unwrap(),
            ["linux: Aborted", "windows: SEGFAULT"]
        );
        let one = azure.read(&format!("{LINK}&view=logs&jobId=linux")).await;
        assert_eq!(one.unwrap(), ["Aborted"]);
        azure.assert_always_sent("authorization", "Basic OnNlY3JldA==");
    }

    #[tokio::test]
    async fn the_sign_in_page_for_a_bad_token_is_a_refusal() {
        let azure = Service::start("azure", "/acme", "token = 'expired'").await;
        let sign_in = || (StatusCode::NON_AUTHORITATIVE_INFORMATION, Html("Sign in"));
        azure.server.answer(&format!("{BUILD}/timeline"), sign_in);
        assert!(matches!(azure.read(LINK).await, Err(LogError::Denied(_))));
    }
}
