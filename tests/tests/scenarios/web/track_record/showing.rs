//! The page and the API: what they say, and to whom.

use regex::Regex;

use super::*;
use crate::web::sign_in::session_of;

#[tokio::test]
async fn the_page_gives_denominators_and_links_what_is_in_doubt() {
    let bot = TestBot::start().await;
    (page(&bot, &record_path(&bot)).await).has("No verdict is on record");
    let titled = Proposal::by("alice").titled("Use <b>");
    let doubted = bot.pull_run(titled, LEDGER).await;
    let issue = bot.track(LEDGER).await;
    let (supported, build) = crashed_pull(&bot, "bob", LEDGER).await;
    bot.rerun(&build, Outcome::Passed).await;

    let shown = page(&bot, &record_path(&bot)).await;

    let listed = record(&bot, "?list=doubtful").await;
    (shown.has("0 of 2 excuses are in doubt. For 1, the outcome is unknown."))
        .has("1 of 1 “new” verdict is in doubt.")
        .has("From 2 Mar 2026")
        .has(format!("/pull/{}\"", doubted.0))
        .has(format!("\"signatures/{}\"", bot.signature(issue)))
        .has(listed["items"][0]["job_url"].as_str().unwrap())
        .lacks("Use <b>")
        .lacks("dry_run")
        .lacks(format!("/pull/{}\"", supported.0));
}

#[tokio::test]
async fn a_dry_run_is_recorded_as_not_posted_until_it_is() {
    let bot = TestBot::start().await;
    bot.configure("dry_run = true").await;
    bot.trunk_run(LEDGER).await;
    let (rerun, build) = crashed_pull(&bot, "alice", LEDGER).await;
    bot.rerun(&build, Outcome::Passed).await;
    let standing = bot.pull_run("bob", LEDGER).await;

    assert!(bot.is_silent(rerun));
    assert_eq!(outcomes(&bot, rerun).await, ["excuse-passed-on-rerun"]);
    (page(&bot, &record_path(&bot)).await).has("Nothing was posted");

    bot.configure("dry_run = false").await;
    bot.run_jobs(standing, [("other", LEDGER.into())]).await;

    assert_eq!(outcomes(&bot, standing).await, ["excuse-unknown"]);
    (page(&bot, &record_path(&bot)).await).has("1 of these 2 verdicts under");
}

#[tokio::test]
async fn a_verdict_that_stays_quiet_after_a_dry_run_is_still_not_posted() {
    let bot = TestBot::start().await;
    bot.configure("dry_run = true").await;
    let pull = bot.pull_run("alice", LEDGER).await;

    bot.configure("comment_on_new = false").await;
    bot.run_jobs(pull, [("other", LEDGER.into())]).await;

    assert!(bot.is_silent(pull));
    assert_eq!(record(&bot, "").await["items"][0]["dry_run"], true);
}

#[tokio::test]
async fn hidden_crashes_are_counted_and_listed_for_maintainers_alone() {
    let bot = TestBot::start().await;
    let pull = bot.pull_run("alice", LEDGER).await;
    let (issue, other) = (bot.track(LEDGER).await, bot.track(PARSER).await);
    let (id, other_id) = (bot.signature(issue), bot.signature(other));
    let joined = bot.pull_run("bob", PARSER).await;
    bot.close(joined, CloseReason::NotPlanned).await;

    bot.command(issue, "hide").await;
    assert!(outcomes(&bot, pull).await.is_empty());
    assert_eq!(outcomes(&bot, joined).await.len(), 1);

    (bot.command(issue, &format!("merge {other_id} into {id}"))).await;
    bot.pull_run("chen", LEDGER).await;
    let path = format!("{}?list=all", record_path(&bot));
    page(&bot, &path).await.has("No verdict is on record");
    assert_eq!(record(&bot, "").await["since"], Value::Null);
    let cookie = session_of(&bot, MAINTAINER).await;
    (visit_with(&bot, &cookie, &path).await.body)
        .has(&id)
        .has("4 verdicts on hidden crashes");

    bot.command(issue, &format!("unhide {id}")).await;
    assert_eq!(outcomes(&bot, pull).await.len(), 2);
}

#[tokio::test]
async fn a_private_repositorys_record_needs_access() {
    let bot = TestBot::start().await;
    bot.act(Repo::make_private).await;

    for prefix in ["", "/api/v1"] {
        let answer = visit(&bot, &format!("{prefix}{}", record_path(&bot))).await;
        assert_eq!(answer.status, StatusCode::NOT_FOUND);
    }
}

#[tokio::test]
async fn the_list_is_paged_both_ways() {
    let bot = TestBot::start().await;
    let mut pulls = Vec::new();
    for bug in &BUGS[..3] {
        pulls.push(bot.pull_run("alice", *bug).await);
    }

    let mut after = String::new();
    for pull in pulls.iter().rev() {
        let listed = record(&bot, &format!("?limit=1&after={after}")).await;
        assert_eq!(listed["items"][0]["pull_request"], pull.0);
        assert_eq!(listed["new"]["total"], 3);
        after = listed["next"].as_str().unwrap_or_default().to_owned();
    }
    assert_eq!(after, "");

    let path = record_path(&bot);
    let mut shown = page(&bot, &format!("{path}?list=all&limit=1")).await;
    for (way, pull) in [("next", 1), ("next", 0), ("prev", 1), ("prev", 2)] {
        let link = Regex::new(&format!(r#"rel="{way}" href="(.*?)#verdicts""#)).unwrap();
        let query = link.captures(&shown.0).expect(way)[1].replace("&#38;", "&");
        shown = page(&bot, &format!("{path}{query}")).await;
        shown.has(format!("/pull/{}\"", pulls[pull].0));
    }
    for query in ["after=x", "limit=101", "outcome=fine"] {
        let answer = visit(&bot, &format!("/api/v1{path}?{query}")).await;
        assert_eq!(answer.status, StatusCode::BAD_REQUEST, "{query}");
    }
}
