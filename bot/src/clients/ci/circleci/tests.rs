use std::io::Write;

use axum::Json;
use axum::http::StatusCode;
use axum::response::Redirect;
use flate2::Compression;
use flate2::write::GzEncoder;
use futures_util::TryStreamExt;
use serde_json::{Value, json};

use super::*;
use crate::clients::ci::tests::Service;
use crate::clients::scripted::Scripted;

const WORKFLOW: &str = "5034460f-c7c4-4c43-9457-de07e2029e7b";
const LINT: &str = "83e5ce02-f0ee-4d30-a0df-5dbfe5c77fc6";
const PROJECT: &str = "GET /api/v1.1/project/github/acme/core";
const TEST_LINK: &str = "/gh/acme/core/7";

/// A workflow whose `lint` and `test` have failed, and the bucket that has their output.
struct CircleCi {
    api: Service,
    bucket: Scripted,
}

impl CircleCi {
    async fn start() -> Self {
        let circleci = Self {
            api: Service::start("circleci", "/gh/acme", "token = 'secret'").await,
            bucket: Scripted::start().await,
        };
        circleci.list_jobs("gh/acme/core", "success");
        circleci.set_actions(6, &[circleci.action(0, "failed", "bad style")]);
        let actions = [
            circleci.action(1, "success", "All is well"),
            circleci.action(2, "failed", "Aborted"),
            circleci.action(3, "timedout", "Killed"),
        ];
        circleci.set_actions(7, &actions);
        circleci
    }

    fn list_jobs(&self, project: &str, status_of_docs: &str) {
        let job = |id, name, status, number: Option<u64>| {
            json!({ "id": id, "name": name, "status": status, "project_slug": project,
                    "job_number": number })
        };
        let jobs = [
            job("a", "hold", "on_hold", None),
            job("b", "docs", status_of_docs, Some(5)),
            job(LINT, "lint", "failed", Some(6)),
            job("c", "test", "failed", Some(7)),
        ];
        let page = json!({ "items": jobs, "next_page_token": null });
        (self.api.server).json(&format!("GET /api/v2/workflow/{WORKFLOW}/job"), page);
    }

    fn set_actions(&self, job: u64, actions: &[Value]) {
        let details = json!({ "lifecycle": "finished", "steps": [{ "actions": actions }] });
        self.api.server.json(&format!("{PROJECT}/{job}"), details);
    }

    /// Its output is at `/INDEX` in the bucket, gzipped and in two pieces.
    fn action(&self, index: u32, status: &str, text: &str) -> Value {
        let (start, end) = text.split_at(3);
        let messages = json!([{ "type": "out", "message": start }, { "message": end }]);
        let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
        gzip.write_all(messages.to_string().as_bytes()).unwrap();
        let answer = ([("content-encoding", "gzip")], gzip.finish().unwrap());
        self.bucket
            .answer(&format!("GET /{index}"), move || answer.clone());
        let url = format!("{}/{index}?signature=abc", self.bucket.url);
        json!({ "step": 102, "index": index, "status": status, "output_url": url })
    }

    async fn test_log(&self) -> LogRef {
        let link = format!("{}{TEST_LINK}", self.api.server.url);
        self.api
            .ci
            .logs(&link, "", Sought::Failed)
            .await
            .unwrap()
            .remove(0)
    }
}

#[tokio::test]
async fn every_form_of_link_leads_to_the_failed_steps() {
    let CircleCi { api, bucket } = CircleCi::start().await;
    let pipeline = format!("/pipelines/github/acme/core/3/workflows/{WORKFLOW}");
    for link in [
        "/gh/acme/core/7?utm_source=github",
        &format!("{pipeline}/jobs/7"),
    ] {
        assert_eq!(api.read(link).await.unwrap(), ["Aborted\nKilled"]);
    }
    // A workflow may have the name of one of its jobs.
    for link in [&pipeline, &format!("/workflow-run/{WORKFLOW}")] {
        let logs = api.read_as(link, "test").await.unwrap();
        assert_eq!(logs, ["lint: bad style", "test: Aborted\nKilled"]);
    }
    api.assert_always_sent("circle-token", "secret");
    let requests = bucket.requests();
    assert!(
        requests
            .iter()
            .all(|it| it.header("circle-token").is_none())
    );
}

#[tokio::test]
async fn a_jobs_status_that_links_to_its_workflow_gets_only_that_jobs_log() {
    let circleci = CircleCi::start().await;
    circleci.list_jobs("gh/acme/core", "running");
    let workflow = format!("/workflow/{WORKFLOW}");
    for (rest, context) in [
        (format!("/job/{LINT}"), "style"),
        (format!("/job/{LINT}"), "ci/circleci: test"),
        (format!("/job/{WORKFLOW}"), "ci/circleci: lint"),
        (String::new(), "ci/circleci: lint"),
        (String::new(), "ci/circleci_enterprise: lint"),
    ] {
        let logs = circleci
            .api
            .read_as(&(workflow.clone() + &rest), context)
            .await;
        assert_eq!(logs.unwrap(), ["bad style"], "{rest} {context}");
    }
}

#[tokio::test]
async fn a_job_that_is_not_found_gets_no_other_jobs_log() {
    let api = CircleCi::start().await.api;
    let workflow = format!("/workflow/{WORKFLOW}");
    for (link, context) in [
        (&workflow, "ci/circleci: deploy"),
        (&workflow, "ci/circleci: hold"),
        (&format!("{workflow}/job/{WORKFLOW}"), "deploy"),
    ] {
        assert_eq!(api.read_as(link, context).await, Err(LogError::Gone));
    }
}

#[tokio::test]
async fn a_log_keeps_its_stored_id_which_holds_no_signature() {
    let circleci = CircleCi::start().await;
    let path = "/api/v1.1/project/github/acme/core/7/output/102/2?file=true";
    assert_eq!(
        circleci.test_log().await.id(),
        circleci.api.server.url + path
    );
}

#[tokio::test]
async fn output_that_was_cut_short_does_not_pass_for_the_whole() {
    let circleci = CircleCi::start().await;
    let mut actions = [2, 3].map(|index| circleci.action(index, "failed", "The start"));
    actions[0]["truncated"] = true.into();
    let cut = || Json(json!([{ "message": "The start", "truncated": true }]));
    circleci.bucket.answer("GET /3", cut);
    circleci.set_actions(7, &actions);
    let api = circleci.api;
    assert_eq!(api.read(TEST_LINK).await, Err(LogError::Gone));

    for index in [2, 3] {
        (api.server).answer(&format!("{PROJECT}/7/output/102/{index}"), || "All");
    }
    assert_eq!(api.read(TEST_LINK).await.unwrap(), ["All\nAll"]);
}

#[tokio::test]
async fn a_bucket_that_refuses_or_leads_away_is_no_fault_of_the_token() {
    let (circleci, elsewhere) = (CircleCi::start().await, Scripted::start().await);
    circleci.bucket.once("GET /2", StatusCode::FORBIDDEN);
    circleci.bucket.once("GET /2", Redirect::to(&elsewhere.url));
    for _ in 0..2 {
        let read = circleci.api.read(TEST_LINK).await;
        assert!(matches!(read, Err(LogError::Unavailable(_))));
    }
    assert!(elsewhere.requests().is_empty());
}

#[tokio::test]
async fn a_limit_between_two_steps_is_known_as_one() {
    let circleci = CircleCi::start().await;
    circleci
        .bucket
        .once("GET /3", StatusCode::TOO_MANY_REQUESTS);
    let stream = circleci.api.ci.open(&circleci.test_log().await).await;
    let error = stream.unwrap().try_collect::<Vec<_>>().await.unwrap_err();
    assert!(LogError::limit_behind(&error.into()).is_some());
}

#[tokio::test]
async fn another_organisations_project_is_not_read() {
    let circleci = CircleCi::start().await;
    circleci.list_jobs("gh/acme-rival/core", "success");
    for link in [
        "/gh/acme-rival/core/7",
        &format!("/workflow-run/{WORKFLOW}"),
    ] {
        let read = circleci.api.read(link).await;
        assert!(matches!(read, Err(LogError::Refused(_))));
    }
    assert_eq!(circleci.api.server.requests().len(), 1);
}
