//! What an operator is told of an exhausted job: its purpose, the failed call, and how a replay went.

use axum::http::Method;
use serde_json::Value;

use crate::cancelled_jobs::{run_for, timed_out};
use crate::operators::alibi;
use crate::prelude::*;

const JOBS: &str = "/api/v1/admin/jobs";

async fn only_job(bot: &TestBot) -> Value {
    let list = bot.admin_json(JOBS).await;
    assert_eq!(list["exhausted"], 1, "{list:#}");
    list["jobs"][0].clone()
}

/// What the operator's page and `alibi jobs` say.
async fn page_and_command(bot: &TestBot) -> [Text; 2] {
    let command = alibi(bot.deployment(), &["jobs", "--server", &bot.url().await]).await;
    [Text(bot.admin_get("/operator").await), command]
}

async fn press_replay(bot: &TestBot, job: &Value) {
    let request = bot.request(Method::POST, "/operator").await;
    let request = request
        .bearer_auth(ADMIN_TOKEN)
        .form(&[("key", job["key"].as_str())]);
    let answer = request.send().await.expect("the server did not answer");
    assert!(answer.status().is_redirection());
}

fn text(value: &Value) -> Text {
    Text(value.as_str().expect("no text").to_owned())
}

#[tokio::test]
async fn a_job_is_described_with_a_link_and_the_call_that_failed() {
    for (route, fault, description, link, call) in [
        (
            Route("GET /actions/runs/N"),
            Fault::Forbidden,
            "Handle the end of the CI job",
            "/job/",
            "/actions/runs/",
        ),
        (
            Route::LOG,
            Fault::Forbidden,
            "Read the log of the CI job",
            "/job/",
            "/logs: GitHub refused (403)",
        ),
        (
            Route::LOG_BLOB,
            Fault::Error,
            "Read the log of the CI job",
            "/job/",
            "/logs: GitHub is unavailable",
        ),
        (
            Route::CREATE_COMMENT,
            Fault::Forbidden,
            "Write the comment on pull request #1",
            "/pull/1",
            "/issues/1/comments",
        ),
    ] {
        let bot = TestBot::start().await;
        bot.hold_webhooks();
        bot.pull_run("alice", LEDGER).await;
        bot.github.inject(fault.on(route).always());
        for webhook in (bot.github.take_webhooks().iter()).filter(|it| it.event != "workflow_run") {
            bot.github.deliver(webhook).await;
        }
        bot.settle().await;

        let job = only_job(&bot).await;
        assert_eq!(job["repository"], "acme/widgets");
        text(&job["description"]).has(description);
        text(&job["url"]).has("/acme/widgets/").has(link);
        let error = text(&job["error"]);
        error
            .has(format!(" /repositories/{}/", bot.repo.0))
            .has(call);
        error
            .lacks(bot.github.hosts().blobs)
            .lacks("blobs")
            .lacks("?");
        for shown in page_and_command(&bot).await {
            shown
                .has("acme/widgets: ")
                .has(description)
                .has(text(&job["url"]))
                .has(call);
        }
    }
}

#[tokio::test]
async fn an_artifact_that_cannot_be_fetched_names_its_call() {
    let bot = TestBot::start().await;
    (bot.github).inject(Fault::Forbidden.on(Route::ARTIFACT).always());
    let upload = Upload::zip("logs", [("tests.log", &LEDGER.to_string())]);

    bot.run_uploading(TRUNK, "make: *** [test] Error 2\n", [upload])
        .await;

    let job = only_job(&bot).await;
    text(&job["description"]).has("Read the artifacts of");
    text(&job["error"]).has("/zip: GitHub refused");
}

#[tokio::test]
async fn a_replay_is_shown_running_then_failed_and_at_last_succeeded() {
    let bot = TestBot::start().await;
    (bot.github).inject(Fault::Forbidden.on(Route::CREATE_ISSUE).always());
    bot.trunk_run(LEDGER).await;
    let job = only_job(&bot).await;
    text(&job["description"]).has(LEDGER.culprit());
    text(&job["url"]).has("/job/");
    let state = async || bot.admin_json(JOBS).await["replays"][0]["state"].clone();

    bot.github.recover();
    (bot.github).inject(Fault::NotFound.on(Route::CREATE_ISSUE).always());
    press_replay(&bot, &job).await;
    bot.work_until(bot.clock.now()).await;
    let running = Text(bot.admin_get("/operator").await);
    running
        .has("Replay still running")
        .has("/issues: not found")
        .has(r#""refresh""#);
    assert_eq!(state().await, "pending");

    bot.settle().await;
    let [page, command] = page_and_command(&bot).await;
    page.has("Replay failed")
        .has("/issues: not found")
        .lacks(r#""refresh""#);
    command
        .has("the replay of")
        .has("UTC failed")
        .has("POST /repositories/");
    assert_eq!(state().await, "failed");

    bot.github.recover();
    press_replay(&bot, &job).await;
    bot.settle().await;
    bot.restart().await;
    for shown in page_and_command(&bot).await {
        shown
            .has(" succeeded")
            .has(LEDGER.culprit())
            .lacks("not found");
    }
    assert_eq!((state().await, bot.issues().len()), ("succeeded".into(), 1));

    // The same work, called for later, is no part of that replay.
    (bot.github).inject(Fault::Forbidden.on(Route::EDIT_ISSUE).always());
    bot.trunk_run(LEDGER).await;
    assert_eq!(state().await, "succeeded");
    assert_eq!(only_job(&bot).await["replayed_at"], Value::Null);
    bot.wait(DAY).await;
    assert_eq!(state().await, Value::Null);
}

#[tokio::test]
async fn a_replay_that_is_put_on_hold_succeeds_only_when_it_has_run() {
    let bot = TestBot::start().await;
    (bot.github).inject(Fault::Forbidden.on(Route::CREATE_COMMENT).always());
    let pull = bot.pull_run("alice", LEDGER).await;
    bot.configure("dryrun = true").await;
    bot.github.recover();

    press_replay(&bot, &only_job(&bot).await).await;
    bot.settle().await;
    for shown in page_and_command(&bot).await {
        shown.has(" mended").lacks(" succeeded");
    }

    bot.configure("").await;
    assert_eq!(bot.verdicts(pull), [New]);
    assert_eq!(
        bot.admin_json(JOBS).await["replays"][0]["state"],
        "succeeded"
    );
}

#[tokio::test]
async fn a_replay_for_a_repository_that_has_left_is_no_success() {
    let bot = TestBot::uninstalled().await;
    let installation = bot.install().await;
    (bot.github).inject(Fault::Forbidden.on(Route::CREATE_COMMENT).always());
    bot.pull_run("alice", LEDGER).await;
    (bot.github.world()).set_installation_state(installation, InstallationState::Removed);
    bot.settle().await;

    press_replay(&bot, &only_job(&bot).await).await;
    bot.settle().await;

    for shown in page_and_command(&bot).await {
        shown.has(" dropped").lacks(" succeeded");
    }
}

#[tokio::test]
async fn a_late_replay_of_the_question_about_a_timeout_is_asked_or_called_dropped() {
    for (has_left, state, logs_read) in [(false, "succeeded", 1), (true, "dropped", 0)] {
        let bot = TestBot::uninstalled().await;
        let installation = bot.install().await;
        let question = Route("GET /check-runs/N/annotations");
        bot.github.inject(Fault::Forbidden.on(question).always());
        run_for(&bot, 2 * MINUTE, TRUNK, timed_out(LEDGER)).await;
        bot.wait(2 * DAY).await;
        bot.github.recover();
        bot.github.world().installation(installation).quota.limit = 12;
        // This leaves no spare calls, so the replay has to wait for the next hour.
        bot.trunk_run(PARSER).await;
        bot.github.forget_calls();
        if has_left {
            (bot.github.world()).set_installation_state(installation, InstallationState::Removed);
            bot.settle().await;
        }

        press_replay(&bot, &only_job(&bot).await).await;
        bot.settle().await;

        assert_eq!(bot.admin_json(JOBS).await["replays"][0]["state"], state);
        assert_eq!(bot.github.calls(Route::LOG_BLOB).len(), logs_read);
    }
}
