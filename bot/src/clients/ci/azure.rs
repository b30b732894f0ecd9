//! Azure Pipelines: a build's timeline names each job's log.

use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::host::Host;
use super::link::{is_number, not_a_build, query_value};
use super::{LogError, LogRef, Result, Sought};

const VERSION: &str = "api-version=7.1";
/// Who a visitor is taken for, where an organisation has public projects.
const ANONYMOUS: &str = "aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa";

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

pub async fn logs(host: &Host, link: &Url, sought: Sought) -> Result<Vec<LogRef>> {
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
        if linked.is_some() || job.is(sought) {
            let parts = (timeline.logs_of(job, sought).into_iter())
                .map(|log| host.url(&format!("{build}/logs/{}?{VERSION}", log.id)));
            let name = job.name.clone().filter(|_| linked.is_none());
            logs.push(host.log_ref(name, parts.collect::<Result<Vec<_>>>()?));
        }
    }
    Ok(logs)
}

/// An organisation tells any token whose it is. A listed project is asked for a build instead.
pub async fn probe(host: &Host) -> Result<()> {
    match host.json::<Value>("_apis/connectionData").await {
        Ok(seen) if seen["authenticatedUser"]["id"] == ANONYMOUS => {
            Err(LogError::Denied("it does not know the token".into()))
        }
        Err(LogError::Gone) => (host.probe(&format!("_apis/build/builds?$top=1&{VERSION}"))).await,
        seen => seen.map(drop),
    }
}

fn build_path(host: &Host, link: &Url) -> Option<String> {
    let (project, _) = host.below(link)?.split_once("_build/")?;
    let number = query_value(link, "buildId").filter(|id| is_number(id))?;
    Some(format!("{project}_apis/build/builds/{number}"))
}

impl Timeline {
    /// A job's own log holds those of its tasks. Without one, the `sought` tasks' must do.
    fn logs_of<'a>(&'a self, job: &'a Record, sought: Sought) -> Vec<&'a Log> {
        if let Some(log) = &job.log {
            return vec![log];
        }
        (self.records.iter())
            .filter(|record| record.kind == "Task" && record.is(sought))
            .filter(|task| task.parent_id.as_ref() == Some(&job.id))
            .filter_map(|task| task.log.as_ref())
            .collect()
    }
}

impl Record {
    /// What has timed out is `canceled`.
    fn is(&self, sought: Sought) -> bool {
        let result = self.result.as_deref().unwrap_or_default();
        sought.includes(
            matches!(result, "failed" | "canceled"),
            result.starts_with("succeeded"),
        )
    }
}

#[cfg(test)]
mod tests {
    use axum::http::StatusCode;
    use axum::response::{Html, Redirect};
    use serde_json::json;

    use super::*;
    use crate::clients::ci::Token;
    use crate::clients::ci::tests::Service;
    use crate::clients::scripted::Scripted;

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
            record("Task", "ctest", "canceled", json!({ "id": 3 })),
            record("Job", "timed out", "canceled", json!({ "id": 4 })),
            record("Job", "never started", "canceled", json!(null)),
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
        azure.server.answer(&format!("{BUILD}/logs/4"), || "Killed");

        assert_eq!(
            azure.read(LINK).await.unwrap(),
            ["linux: Aborted", "windows: SEGFAULT", "timed out: Killed"]
        );
        let one = azure.read(&format!("{LINK}&view=logs&jobId=linux")).await;
        assert_eq!(one.unwrap(), ["Aborted"]);
        azure.assert_always_sent("authorization", "Basic OnNlY3JldA==");
        azure.assert_always_sent("x-tfs-fedauthredirect", "Suppress");
    }

    #[tokio::test]
    async fn the_sign_in_page_for_a_bad_token_is_a_refusal() {
        let azure = Service::start("azure", "/acme", "token = 'expired'").await;
        let sign_in = || (StatusCode::NON_AUTHORITATIVE_INFORMATION, Html("Sign in"));
        azure.server.answer(&format!("{BUILD}/timeline"), sign_in);
        assert!(matches!(azure.read(LINK).await, Err(LogError::Denied(_))));

        let elsewhere = Scripted::start().await;
        let page = format!("{}/_signin", elsewhere.url);
        azure
            .server
            .answer(&format!("{BUILD}/timeline"), move || Redirect::to(&page));
        assert!(matches!(azure.read(LINK).await, Err(LogError::Denied(_))));
        assert!(elsewhere.requests().is_empty());
    }

    #[tokio::test]
    async fn a_probe_tries_the_token() {
        let azure = Service::start("azure", "/acme", "token = 'secret'").await;
        let route = "GET /acme/_apis/connectionData";
        let user = |id| json!({ "authenticatedUser": { "id": id } });
        azure
            .server
            .json(route, user("5034460f-c7c4-4c43-9457-de07e2029e7b"));
        assert_eq!(azure.probe().await, Ok(Token::Accepted));

        azure.server.json(route, user(ANONYMOUS));
        assert!(matches!(azure.probe().await, Err(LogError::Denied(_))));
    }

    #[tokio::test]
    async fn a_listed_project_is_probed_for_its_builds() {
        let azure = Service::start("azure", "/acme/core", "token = 'secret'").await;
        let route = "GET /acme/core/_apis/build/builds";
        azure.server.json(route, json!({ "count": 0, "value": [] }));
        azure.server.once(route, StatusCode::UNAUTHORIZED);
        assert!(matches!(azure.probe().await, Err(LogError::Denied(_))));
        assert_eq!(azure.probe().await, Ok(Token::Accepted));
    }
}
