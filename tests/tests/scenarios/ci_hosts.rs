//! Hosted CI services, each behind a stand-in that shows one of its habits.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use alibi_bot::Clock;
use axum::extract::{Path, Request};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Redirect};
use axum::routing::get;
use axum::{Json, Router};
use serde_json::json;
use tokio::net::TcpListener;

use crate::doctor::doctor;
use crate::prelude::*;

const UUID: &str = "5034460f-c7c4-4c43-9457-de07e2029e7b";

async fn serve(router: Router) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, router).into_future());
    url
}

/// Makes this the only `[[ci]]` table of servers and commands that start from now on.
fn list_host(bot: &TestBot, table: &str) {
    let config = bot.deployment().get("ALIBI_CONFIG").unwrap();
    std::fs::write(config, format!("[[ci]]\n{table}")).unwrap();
}

async fn fail(bot: &TestBot, pull: Number, context: &str, link: &str) {
    bot.act(|repo| repo.set_status(&pull.into(), context, "failure", Some(link)))
        .await;
}

/// A workflow whose `lint` failed and whose `test` crashed.
async fn circleci() -> String {
    let output = async |Path(job): Path<u64>, headers: HeaderMap| {
        assert!(!headers.contains_key("circle-token"));
        let text = if job == 1 {
            COMPILE_ERROR.to_owned()
        } else {
            LEDGER.to_string()
        };
        Json(json!([{ "message": text }]))
    };
    let bucket = serve(Router::new().route("/{job}", get(output))).await;
    let details = async move |Path(job): Path<u64>| {
        let url = format!("{bucket}/{job}?signature=abc");
        let action = json!({ "step": 102, "index": 0, "status": "failed", "output_url": url });
        Json(json!({ "lifecycle": "finished", "steps": [{ "actions": [action] }] }))
    };
    let jobs = [(1, "lint"), (2, "test")].map(|(number, name)| {
        json!({ "name": name, "status": "failed", "job_number": number,
                "project_slug": "gh/acme/widgets" })
    });
    let api = Router::new()
        .route(
            "/api/v2/workflow/{id}/job",
            get(Json(json!({ "items": jobs }))),
        )
        .route("/api/v1.1/project/github/acme/widgets/{job}", get(details));
    serve(api).await
}

#[tokio::test]
async fn a_lint_failure_on_circleci_is_not_given_another_jobs_crash() {
    let (bot, url) = (TestBot::start().await, circleci().await);
    list_host(
        &bot,
        &format!("kind = 'circleci'\nurl = '{url}/gh/acme'\ntoken = 'secret'"),
    );
    bot.restart().await;
    let issue = bot.track(LEDGER).await;
    let (pull, workflow) = (
        bot.open_pull("alice").await,
        format!("{url}/workflow/{UUID}"),
    );

    fail(&bot, pull, "ci/circleci: lint", &workflow).await;
    assert!(bot.is_silent(pull));

    fail(&bot, pull, "ci/circleci: test", &workflow).await;
    bot.assert_known(pull, issue);
    bot.comment(pull)
        .has("Not explained")
        .lacks("signature=abc");
}

#[tokio::test]
async fn buildkites_rate_limit_is_waited_out() {
    let bot = TestBot::start().await;
    let pull = bot.pull_run("alice", LEDGER).await;
    let (clock, refusals) = (bot.clock.clone(), Arc::new(AtomicUsize::new(0)));
    let (end, counted) = (clock.now() + 20 * MINUTE, Arc::clone(&refusals));
    let limit = move |request: Request, next: Next| {
        let (is_limited, counted) = (clock.now() < end, Arc::clone(&counted));
        async move {
            if !is_limited {
                return next.run(request).await;
            }
            counted.fetch_add(1, Ordering::Relaxed);
            (StatusCode::TOO_MANY_REQUESTS, [("ratelimit-reset", "60")]).into_response()
        }
    };
    let job = json!({ "id": UUID, "type": "script", "state": "failed" });
    let build = "/v2/organizations/acme/pipelines/widgets/builds/7";
    let api = Router::new()
        .route(
            build,
            get(Json(json!({ "state": "failed", "jobs": [job] }))),
        )
        .route(
            &format!("{build}/jobs/{UUID}/log.txt"),
            get(PARSER.to_string()),
        )
        .layer(middleware::from_fn(limit));
    let url = serve(api).await;
    list_host(
        &bot,
        &format!("kind = 'buildkite'\nurl = '{url}/acme'\napi_url = '{url}'"),
    );
    bot.restart().await;

    let link = format!("{url}/acme/widgets/builds/7");
    bot.with_repo(|repo| repo.set_status(&pull.into(), "buildkite", "failure", Some(&link)));
    bot.work_until(end - MINUTE).await;
    bot.comment(pull).lacks("could not read");
    assert!((10..=20).contains(&refusals.load(Ordering::Relaxed)));

    bot.settle().await;
    assert_eq!(bot.verdicts(pull), [New, New]);
}

/// A build whose one job crashed and then timed out. It knows the token `secret`.
async fn azure() -> String {
    let sign_in = format!("{}/_signin", serve(Router::new()).await);
    let guard = move |request: Request, next: Next| {
        let sign_in = Redirect::to(&sign_in);
        async move {
            let headers = request.headers().clone();
            let has = |name, value| headers.get(name).is_some_and(|it| it == value);
            if has("authorization", "Basic OnNlY3JldA==") {
                next.run(request).await
            } else if has("x-tfs-fedauthredirect", "Suppress") {
                StatusCode::UNAUTHORIZED.into_response()
            } else {
                sign_in.into_response()
            }
        }
    };
    let job = json!({ "type": "Job", "id": UUID, "state": "completed", "result": "canceled",
                      "log": { "id": 1 } });
    let build = "/acme/widgets/_apis/build/builds/7";
    let api = Router::new()
        .route(
            "/acme/_apis/connectionData",
            get(Json(json!({ "authenticatedUser": { "id": UUID } }))),
        )
        .route(
            &format!("{build}/timeline"),
            get(Json(json!({ "records": [job] }))),
        )
        .route(&format!("{build}/logs/1"), get(LEDGER.to_string()))
        .layer(middleware::from_fn(guard));
    serve(api).await + "/acme"
}

#[tokio::test]
async fn an_azure_job_that_timed_out_is_read_once_the_token_is_mended() {
    let url = azure().await;
    for bad_token in ["token = 'expired'", ""] {
        let bot = TestBot::start().await;
        let host = format!("kind = 'azure'\nurl = '{url}'");
        list_host(&bot, &format!("{host}\n{bad_token}"));
        bot.restart().await;
        let pull = bot.open_pull("alice").await;
        fail(
            &bot,
            pull,
            "azure",
            &format!("{url}/widgets/_build/results?buildId=7"),
        )
        .await;
        assert!(bot.is_silent(pull));

        list_host(&bot, &format!("{host}\ntoken = 'secret'"));
        bot.restart().await;
        bot.wait(HOUR).await;

        assert_eq!(bot.verdicts(pull), [New]);
    }
}

#[tokio::test]
async fn the_doctor_tries_azures_token() {
    let (bot, url) = (TestBot::stopped(Clock::system()).await, azure().await);
    for (token, finding) in [
        ("secret", "accepts the token"),
        ("expired", "`user` and `token`"),
    ] {
        list_host(
            &bot,
            &format!("kind = 'azure'\nurl = '{url}'\ntoken = '{token}'"),
        );
        doctor(&bot).await.has(finding);
    }
}

#[tokio::test]
async fn a_green_jenkins_build_is_read_but_not_a_green_stage_of_a_red_one() {
    let state = async |Path(build): Path<u64>| {
        Json(json!({ "result": if build == 1 { "FAILURE" } else { "SUCCESS" } }))
    };
    let jenkins = Router::new()
        .route("/job/ci/{build}/api/json", get(state))
        .route("/job/ci/1/consoleText", get(fixture("leak-asan")))
        .route(
            "/job/ci/2/consoleText",
            get(fixture("retries/ctest-second-try")),
        );
    let (bot, url) = (TestBot::start().await, serve(jenkins).await);
    list_host(&bot, &format!("kind = 'jenkins'\nurl = '{url}'"));
    bot.restart().await;
    bot.push(TRUNK, "Carry on").await;

    for (context, build) in [("ci/lint", 1), ("ci/test", 2)] {
        let link = format!("{url}/job/ci/{build}/");
        (bot.act(|repo| repo.set_status(&TRUNK.into(), context, "success", Some(&link)))).await;
    }

    bot.text(bot.only_issue()).has("shop::Cart::Total");
}
