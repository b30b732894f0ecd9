//! Pages, search and the API show a hidden crash only to those who may write.

use super::sign_in::session_of;
use super::*;

/// `LEDGER` is hidden and labelled. Its lookalike, on a pull request, is not.
async fn with_hidden_crash() -> (TestBot, Number, Number) {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;
    let pull = bot.pull_run("alice", LEDGER.lookalike()).await;
    bot.command(issue, "label embargoed\n/alibi hide").await;
    (bot, issue, pull)
}

fn lists(bot: &TestBot, lookalike: Number) -> Vec<String> {
    let (repo, near) = (repo_path(bot), signature_path(bot, lookalike));
    let queries = [
        "",
        "?q=touch",
        "?q=compacts",
        "?kind=use-after-free",
        "?hidden=true",
        "?order=recent&limit=2",
    ];
    let pages = queries.map(|query| format!("{repo}{query}"));
    let api = queries.map(|query| format!("/api/v1{repo}/signatures{query}"));
    [
        &pages[..],
        &api,
        &["/".to_owned(), format!("/api/v1{near}"), near],
    ]
    .concat()
}

#[tokio::test]
async fn no_list_search_or_near_match_shows_it_to_a_visitor_or_a_triager() {
    let (bot, issue, pull) = with_hidden_crash().await;
    let (id, own) = (bot.signature(issue), signature_path(&bot, issue));

    for cookie in [String::new(), session_of(&bot, TRIAGER).await] {
        for path in lists(&bot, pull) {
            let shown = visit_with(&bot, &cookie, &path).await;
            assert_eq!(shown.status, StatusCode::OK, "{path}");
            shown.body.lacks(&id).lacks("Compacts").lacks("embargoed");
        }
        for path in [
            own.clone(),
            format!("/api/v1{own}"),
            format!("/api/v1{own}/sightings"),
        ] {
            assert_eq!(
                visit_with(&bot, &cookie, &path).await.status,
                StatusCode::NOT_FOUND
            );
        }
    }
}

#[tokio::test]
async fn a_maintainer_finds_it_everywhere() {
    let (bot, issue, pull) = with_hidden_crash().await;
    let cookie = session_of(&bot, MAINTAINER).await;

    for path in lists(&bot, pull) {
        visit_with(&bot, &cookie, &path)
            .await
            .body
            .has(bot.signature(issue));
    }
    let own = signature_path(&bot, issue);
    let shown = visit_with(&bot, &cookie, &own).await.body;
    shown.has(LEDGER.file()).has("/alibi unhide");
    assert_eq!(
        bot.admin_json(&format!("/api/v1{own}")).await["hidden"],
        true
    );
}

#[tokio::test]
async fn the_public_totals_and_filters_leave_it_out() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;
    bot.trunk_run(&abort_in("Mail.Sends")).await;
    let api = format!("/api/v1{}", repo_path(&bot));

    bot.command(issue, "hide").await;
    page(&bot, &repo_path(&bot))
        .await
        .has("Heap corruption")
        .lacks("Use after free");
    page(&bot, &api).await.has(r#""signatures":1,"#);
    assert_eq!(bot.admin_json(&api).await["signatures"], 2);

    bot.command(issue, "unhide").await;
    page(&bot, &api).await.has(r#""signatures":2,"#);
    assert_eq!(bot.admin_json(&api).await["signatures"], 2);
}
