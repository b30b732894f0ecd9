//! The track record: what became of each excuse and each `new`.

mod excuses;
mod keeping;
mod new_crashes;
mod showing;

use serde_json::Value;

use super::*;
use crate::rates::{flaky_issue, pass};

fn record_path(bot: &TestBot) -> String {
    format!("{}/track-record", repo_path(bot))
}

/// As a visitor gets it from the API.
async fn record(bot: &TestBot, query: &str) -> Value {
    let answer = page(bot, &format!("/api/v1{}{query}", record_path(bot))).await;
    serde_json::from_str(&answer.0).expect("not JSON")
}

/// Those of one pull request's verdicts, oldest first. Also checks the counts against the list.
async fn outcomes(bot: &TestBot, pull: Number) -> Vec<String> {
    let record = record(bot, "?limit=100").await;
    let items = record["items"].as_array().expect("no items");
    for table in [&record["excuses"], &record["new"]] {
        let mut total = 0;
        for row in table["outcomes"].as_array().expect("no outcomes") {
            let listed = items.iter().filter(|it| it["outcome"] == row["outcome"]);
            let listed = listed.count();
            assert_eq!(row["count"], listed, "{record:#}");
            total += listed;
        }
        assert_eq!(table["total"], total);
    }
    let own = items.iter().rev().filter(|it| it["pull_request"] == pull.0);
    let name = |it: &Value| it["outcome"].as_str().expect("no outcome").to_owned();
    own.map(name).collect()
}

/// A new pull request whose one job crashes.
async fn crashed_pull(bot: &TestBot, author: &str, bug: Bug) -> (Number, Build) {
    let pull = bot.open_pull(author).await;
    (pull, bot.run(pull, bug).await)
}
