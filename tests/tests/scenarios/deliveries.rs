//! Webhooks that are forged, malformed, repeated, reordered or missed.

use axum::http::{Method, StatusCode};

use crate::prelude::*;

async fn post(bot: &TestBot, event: &str, body: Vec<u8>, signature: Option<&str>) -> StatusCode {
    let mut request = (bot.request(Method::POST, "/webhook").await)
        .header("content-type", "application/json")
        .header("x-github-event", event)
        .header("x-github-delivery", format!("{event}-{}", body.len()));
    if let Some(signature) = signature {
        request = request.header("x-hub-signature-256", signature);
    }
    request.body(body).send().await.expect("no answer").status()
}

async fn post_signed(bot: &TestBot, event: &str, body: impl Into<Vec<u8>>) -> StatusCode {
    let body = body.into();
    let signature = bot.github.sign(&body);
    post(bot, event, body, Some(&signature)).await
}

/// The webhooks of a trunk crash and of a pull request that has it too.
async fn undelivered_story(bot: &TestBot) -> (Number, Vec<Webhook>) {
    bot.hold_webhooks();
    bot.trunk_run(Outcome::Passed).await;
    bot.trunk_run(LEDGER).await;
    let pull = bot.pull_run("alice", LEDGER).await;
    let webhooks = bot.github.take_webhooks();
    bot.release_webhooks().await;
    (pull, webhooks)
}

async fn assert_told_once(bot: &TestBot, pull: Number) {
    bot.assert_known(pull, bot.only_issue());
    assert_eq!(bot.sightings().await, 2);
}

#[tokio::test]
async fn a_wrong_or_missing_signature_gets_401_and_has_no_effect() {
    let bot = TestBot::start().await;
    let (_, webhooks) = undelivered_story(&bot).await;
    let of_another_body = bot.github.sign(b"{}");

    for webhook in &webhooks {
        for signature in [None, Some("sha256=00"), Some(of_another_body.as_str())] {
            let body = webhook.payload.to_string().into();
            let status = post(&bot, webhook.event, body, signature).await;
            assert_eq!(status, StatusCode::UNAUTHORIZED);
        }
    }
    bot.settle().await;

    assert_eq!(bot.sightings().await, 0);
}

#[tokio::test]
async fn a_malformed_body_gets_400() {
    let bot = TestBot::start().await;

    for body in [&b"{\"action\": "[..], b"", b"\xff\xfe", b"[]"] {
        assert_eq!(
            post_signed(&bot, "check_run", body).await,
            StatusCode::BAD_REQUEST
        );
    }
}

#[tokio::test]
async fn a_body_may_be_large_but_not_over_25_mb() {
    let bot = TestBot::start().await;
    let of_size = |bytes| format!(r#"{{"zen": "{}"}}"#, "z".repeat(bytes));

    assert!(
        post_signed(&bot, "ping", of_size(3 << 20))
            .await
            .is_success()
    );
    let refusal = post_signed(&bot, "ping", of_size(25 << 20)).await;
    assert_eq!(refusal, StatusCode::PAYLOAD_TOO_LARGE);
}

#[tokio::test]
async fn an_unknown_event_or_action_is_accepted_and_ignored() {
    let bot = TestBot::start().await;
    let (_, webhooks) = undelivered_story(&bot).await;

    assert!(post_signed(&bot, "sponsorship", "{}").await.is_success());
    for mut webhook in webhooks.into_iter().filter(|it| it.event == "check_run") {
        webhook.payload["action"] = "teleported".into();
        assert!(bot.github.deliver(&webhook).await.unwrap().is_success());
    }
    bot.settle().await;

    assert_eq!(bot.sightings().await, 0);
}

#[tokio::test]
async fn repeats_take_effect_once_even_across_a_restart_or_under_a_new_id() {
    let bot = TestBot::start().await;
    let (pull, webhooks) = undelivered_story(&bot).await;

    for suffix in ["", "", "-again"] {
        for mut webhook in webhooks.clone() {
            webhook.guid += suffix;
            assert!(bot.github.deliver(&webhook).await.unwrap().is_success());
        }
        bot.restart().await;
        bot.settle().await;
    }

    assert_told_once(&bot, pull).await;
    bot.comment(pull).has("passed 1 run on");
}

#[tokio::test]
async fn a_repeated_command_is_answered_once() {
    let bot = TestBot::start().await;
    let issue = bot.file_issue("rita", "What can this bot do?").await;
    let comment = bot.with_repo(|repo| repo.comment(issue, "rita", "/alibi help"));
    let webhook = bot.github.take_webhooks().remove(0);

    for _ in 0..2 {
        bot.github.deliver(&webhook).await;
        bot.settle().await;
    }

    assert_eq!(bot.replies(comment).len(), 1);
}

#[tokio::test]
async fn the_story_ends_the_same_when_told_backwards() {
    let bot = TestBot::start().await;
    let (pull, webhooks) = undelivered_story(&bot).await;

    for webhook in webhooks.iter().rev() {
        bot.github.deliver(webhook).await;
        bot.settle().await;
    }

    assert_told_once(&bot, pull).await;
}

#[tokio::test]
async fn a_late_close_does_not_undo_the_reopening_after_it() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;
    bot.hold_webhooks();
    bot.fix(issue).await;
    let late = bot.github.take_webhooks();
    bot.act(|repo| repo.reopen(issue, MAINTAINER)).await;
    bot.release_webhooks().await;

    for webhook in &late {
        bot.github.deliver(webhook).await;
    }

    // Neither `returned`, as for a closed issue, nor excused by the crash from before the fix.
    let pull = bot.pull_run("alice", LEDGER).await;
    assert_eq!(bot.verdicts(pull), [New]);
    bot.trunk_run(LEDGER).await;
    bot.assert_known(pull, issue);
}

#[tokio::test]
async fn a_late_failure_does_not_undo_the_green_rerun_after_it() {
    let bot = TestBot::start().await;
    let pull = bot.open_pull("alice").await;
    bot.hold_webhooks();
    let build = bot.run(pull, LEDGER).await;
    let late = bot.github.take_webhooks();
    bot.rerun(&build, Outcome::Passed).await;
    bot.release_webhooks().await;

    for webhook in &late {
        bot.github.deliver(webhook).await;
    }
    bot.settle().await;

    assert_eq!(bot.verdicts(pull), []);
    assert_eq!(bot.sightings().await, 1);
    bot.comment(pull).has("passed").has(LEDGER.culprit());
}

#[tokio::test]
async fn what_was_missed_while_down_is_asked_for_at_the_start() {
    let bot = TestBot::start().await;
    bot.stop().await;
    bot.trunk_run(LEDGER).await;
    let pull = bot.pull_run("alice", LEDGER).await;
    for _ in 0..110 {
        bot.push(TRUNK, "Fill a page of deliveries").await;
    }
    bot.wait(2 * DAY).await;

    bot.start_server().await;
    bot.settle().await;

    assert_told_once(&bot, pull).await;
}

#[tokio::test]
async fn what_was_lost_on_the_way_is_asked_for_within_the_hour_and_only_once() {
    let bot = TestBot::start().await;
    let (pull, webhooks) = undelivered_story(&bot).await;
    for webhook in &webhooks {
        bot.github.lose(webhook);
    }

    bot.wait(HOUR).await;
    assert_told_once(&bot, pull).await;

    bot.wait(HOUR).await;
    assert_eq!(bot.github.calls(Route::REDELIVER).len(), webhooks.len());
}

#[tokio::test]
async fn commands_that_arrive_backwards_leave_the_last_word_standing() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;
    bot.hold_webhooks();
    for command in ["label gpu", "ignore", "unlabel gpu", "unignore"] {
        bot.command(issue, command).await;
    }

    bot.release_webhooks_backwards().await;

    assert_eq!(bot.labels(issue), ["crash"]);
    bot.assert_known(bot.pull_run("alice", LEDGER).await, issue);
}
