//! What still needs a maintainer: a trunk's crash without an issue, and a fix without a backport.

use reqwest::{Method, StatusCode};

use super::{Answer, page, repo_path, signature_path};
use crate::backports::{RELEASES, fixed_on_trunk, picked_from};
use crate::prelude::*;

/// The signatures that the API lists for a query.
async fn listed(bot: &TestBot, query: &str) -> Vec<serde_json::Value> {
    let path = format!("/api/v1{}/signatures?{query}", repo_path(bot));
    let list: serde_json::Value = serde_json::from_str(&page(bot, &path).await.0).unwrap();
    list["items"].as_array().unwrap().clone()
}

#[tokio::test]
async fn a_trunks_crash_from_before_the_installation_is_found_and_opened() {
    let bot = TestBot::uninstalled().await;
    bot.trunk_run(LEDGER).await;
    bot.file_issue("rita", &pasted(PARSER)).await;
    bot.trunk_run(PARSER).await;
    bot.install().await;
    bot.pull_run("alice", BUGS[2]).await;
    let home = repo_path(&bot);
    page(&bot, &home)
        .await
        .has("No issue tracks 1 bug")
        .has("?needs_issue=true");

    let found = listed(&bot, "needs_issue=true").await;
    assert_eq!(found.len(), 1);
    let (id, list) = (
        found[0]["id"].as_str().unwrap(),
        format!("{home}?needs_issue=true"),
    );
    (page(&bot, &list)
        .await
        .has(LEDGER.culprit())
        .has(format!("/alibi open {id}")))
    .lacks("<form method=\"post\"");
    let as_operator = bot
        .request(Method::GET, &list)
        .await
        .bearer_auth(ADMIN_TOKEN);
    Answer::to(as_operator).await.body.has("Open an issue");

    let button = format!("{home}/signatures/{id}/issue");
    let by_visitor = Answer::to(bot.request(Method::POST, &button).await).await;
    let from_afar = bot
        .request(Method::POST, &button)
        .await
        .bearer_auth(ADMIN_TOKEN);
    let from_afar = Answer::to(from_afar.header("sec-fetch-site", "cross-site")).await;
    bot.settle().await;
    assert_eq!(
        [by_visitor.status, from_afar.status],
        [StatusCode::UNAUTHORIZED, StatusCode::FORBIDDEN]
    );
    assert_eq!(bot.issues(), []);

    for _ in 0..2 {
        Answer::to(
            bot.request(Method::POST, &button)
                .await
                .bearer_auth(ADMIN_TOKEN),
        )
        .await;
        bot.settle().await;
    }
    assert_eq!(bot.signature(bot.only_issue()), id);
    page(&bot, &home).await.lacks("No issue tracks");
}

#[tokio::test]
async fn a_crash_is_not_simply_fixed_while_a_release_trunk_has_it() {
    let (bot, issue, fix) = fixed_on_trunk().await;

    bot.run(RELEASES[0], LEDGER).await;

    assert!(listed(&bot, "state=fixed").await.is_empty());
    assert_eq!(
        listed(&bot, "state=backport").await[0]["unfixed_on"][0],
        RELEASES[0]
    );
    let shown = page(&bot, &signature_path(&bot, issue)).await;
    shown.has("Needs a backport").has("Not fixed on");

    bot.push(RELEASES[0], &picked_from(&fix)).await;
    assert_eq!(listed(&bot, "state=fixed").await.len(), 1);
}
