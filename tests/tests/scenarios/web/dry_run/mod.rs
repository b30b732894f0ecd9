//! What a dry run shows, and what it leaves behind.

mod ending;
mod page;
mod twins;

use regex::Regex;

use super::*;

const DRY_RUN: &str = "dry_run = true";

async fn on_a_dry_run() -> TestBot {
    let bot = TestBot::start().await;
    bot.configure(DRY_RUN).await;
    bot
}

fn dry_run_path(bot: &TestBot) -> String {
    format!("{}/dry-run", repo_path(bot))
}

async fn first_page(bot: &TestBot) -> Text {
    Text(bot.admin_get(&dry_run_path(bot)).await)
}

/// The first group of each match.
fn found(pattern: &str, text: &str) -> Vec<String> {
    let pattern = Regex::new(&format!("(?s){pattern}")).unwrap();
    (pattern.captures_iter(text).map(|it| it[1].to_owned())).collect()
}

/// The page that a link with this `rel` leads to.
async fn turn(bot: &TestBot, from: &Text, rel: &str) -> Option<Text> {
    let link = found(&format!(r#"rel="{rel}" href="(.*?)""#), &from.0).pop()?;
    let path = format!("{}{}", dry_run_path(bot), link.replace("&#38;", "&"));
    Some(Text(bot.admin_get(&path).await))
}

/// The HTML of each entry, over all the pages.
async fn entries(bot: &TestBot) -> Vec<String> {
    let (mut entries, mut next) = (Vec::new(), Some(first_page(bot).await));
    while let Some(page) = next {
        entries.extend(found("(<article.*?</article>)", &page.0));
        next = turn(bot, &page, "next").await;
    }
    entries
}

/// The id of the signature whose title has the bug's function.
async fn id_of(bot: &TestBot, bug: Bug) -> String {
    let listed = signatures(bot).await;
    let is_it = |it: &&serde_json::Value| Text(it["title"].to_string()).contains(bug.culprit());
    let signature = listed.iter().find(is_it).expect("no such signature");
    signature["id"].as_str().unwrap().to_owned()
}

async fn signatures(bot: &TestBot) -> Vec<serde_json::Value> {
    let path = format!("/api/v1{}/signatures", repo_path(bot));
    let answer = bot.admin_json(&path).await;
    let list = answer
        .as_object()
        .unwrap()
        .values()
        .find_map(|it| it.as_array());
    list.unwrap().clone()
}

/// Nothing was written, and nothing was asked about an issue or a comment that GitHub lacks.
#[track_caller]
fn assert_left_alone(bot: &TestBot) {
    assert!(bot.github.writes().is_empty());
    for call in bot.github.calls(Route("GET /issues*")) {
        // A token may expire when the clock jumps.
        let is_answered = call.status.as_u16() < 400 || call.status.as_u16() == 401;
        assert!(is_answered, "{}: {}", call.uri, call.status);
    }
}
