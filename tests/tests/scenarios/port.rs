//! Strangers who crowd the port keep no webhook out. The benchmark `webhooks` has the times.

#![cfg(unix)]

use alibi_bot::Clock;
use axum::http::{Method, StatusCode};
use futures_util::future::join_all;

use crate::prelude::*;

/// Half of them are for connections.
const OPEN_FILES: u32 = 128;

async fn with_few_files() -> TestBot {
    let bot = TestBot::stopped(Clock::system()).await;
    bot.deployment().limit_open_files(OPEN_FILES);
    bot.start_process().await;
    bot.install().await;
    bot
}

async fn idle_crowd(bot: &TestBot) -> Vec<Stranger> {
    let mut crowd = Vec::new();
    for _ in 0..OPEN_FILES {
        crowd.push(bot.stranger().await);
    }
    crowd
}

async fn health(stranger: &mut Stranger) -> Option<u16> {
    let request = "HEAD /healthz HTTP/1.1\r\nHost: alibi\r\n\r\n";
    stranger.send(request).await.ok()?;
    stranger.status().await
}

#[tokio::test]
async fn the_oldest_idle_connections_make_way() {
    let bot = with_few_files().await;
    let mut crowd = idle_crowd(&bot).await;
    assert_eq!(health(crowd.last_mut().unwrap()).await, Some(200));

    bot.trunk_run(LEDGER).await;

    bot.only_issue();
    assert_eq!(health(&mut crowd[0]).await, None);
    assert_eq!(health(crowd.last_mut().unwrap()).await, Some(200));
}

#[tokio::test]
async fn unfinished_headers_and_forms_run_out_of_time_before_a_proxys_connection_does() {
    let bot = TestBot::start().await;
    let [mut proxy, mut headers, mut form] = [
        bot.stranger().await,
        bot.stranger().await,
        bot.stranger().await,
    ];
    assert_eq!(health(&mut proxy).await, Some(200));

    headers.send("GET / HTTP/1.1\r\nHo").await.unwrap();
    form.send("POST /sign-in HTTP/1.1\r\nHost: alibi\r\nContent-Length: 99\r\n\r\nto")
        .await
        .unwrap();

    assert_eq!(
        (headers.status().await, form.status().await),
        (None, Some(400))
    );
    assert_eq!(health(&mut proxy).await, Some(200));
}

#[tokio::test]
async fn the_oldest_stalled_uploads_make_way_for_the_largest_webhook() {
    for framing in [Framing::Length, Framing::Chunks] {
        let bot = TestBot::start().await;
        let mut crowd = Vec::new();
        for _ in 0..4 {
            let mut stranger = bot.stranger().await;
            stranger.start_upload(framing).await.unwrap();
            stranger.upload(20_000_000).await.unwrap();
            crowd.push(stranger);
        }
        let webhook = Webhook {
            guid: "large".into(),
            event: "ping",
            payload: serde_json::json!({"zen": "z".repeat(25_000_000)}),
        };

        assert_eq!(
            bot.github.deliver(&webhook).await,
            Some(StatusCode::ACCEPTED)
        );

        assert_eq!(crowd[0].status().await, Some(503));
        let youngest = &mut crowd[3];
        youngest.upload(5_000_000).await.unwrap();
        if framing == Framing::Chunks {
            youngest.upload(0).await.unwrap();
        }
        assert_eq!(youngest.status().await, Some(401));
    }
}

#[tokio::test]
async fn an_operators_slow_import_outlasts_a_crowd() {
    let bot = with_few_files().await;
    let export = bot.export().await;
    let mut operator = bot.stranger().await;
    let head = format!(
        "POST /api/v1/admin/import?replace=true HTTP/1.1\r\nHost: alibi\r\nExpect: 100-continue\r\n\
         Authorization: Bearer {ADMIN_TOKEN}\r\nContent-Length: {}\r\n\r\n",
        export.len()
    );
    operator.send(&head).await.unwrap();
    assert_eq!(operator.status().await, Some(100));

    let mut crowd = idle_crowd(&bot).await;
    assert_eq!(crowd[0].status().await, None);
    operator.send(&export).await.unwrap();

    assert_eq!(operator.status().await, Some(200));
}

#[tokio::test]
async fn readers_are_served_in_turn_and_unfinished_forms_take_no_turn() {
    let bot = TestBot::start().await;
    let mut forms = Vec::new();
    for _ in 0..20 {
        let mut stranger = bot.stranger().await;
        let head = "POST /sign-in HTTP/1.1\r\nHost: alibi\r\nContent-Length: 7\r\n\
                    Content-Type: application/x-www-form-urlencoded\r\n\r\ntoken=";
        stranger.send(head).await.unwrap();
        forms.push(stranger);
    }

    let read = async |_| {
        bot.request(Method::GET, "/")
            .await
            .send()
            .await
            .unwrap()
            .status()
    };
    assert_eq!(join_all((0..50).map(read)).await, [StatusCode::OK; 50]);

    forms[0].send("x").await.unwrap();
    assert_eq!(forms[0].status().await, Some(403));
}

#[tokio::test]
async fn oversized_headers_and_forms_are_refused() {
    let bot = TestBot::start().await;
    let request = bot.request(Method::GET, "/healthz").await;
    let answer = request.header("cookie", "c".repeat(80 << 10)).send().await;
    // The connection may be reset before the answer is read.
    assert!(answer.ok().is_none_or(|it| it.status() == 431));

    let request = bot.request(Method::POST, "/sign-in").await;
    let answer = request.form(&[("token", "t".repeat(17 << 10))]).send();
    Text(answer.await.unwrap().text().await.unwrap()).has("larger than 16 KiB");
}
