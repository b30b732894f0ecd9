//! The week's view, on its page and in the API.

use serde_json::{Value, json};

use super::{page, repo_path};
use crate::prelude::*;

async fn api(bot: &TestBot, path: &str) -> Value {
    let text = page(bot, &format!("/api/v1{}{path}", repo_path(bot))).await;
    serde_json::from_str(&text.0).unwrap()
}

/// The week's item for a bug, or null.
async fn item(bot: &TestBot, bug: Bug) -> Value {
    let week = api(bot, "/week").await;
    let is_it = |it: &&Value| it["title"].as_str().unwrap().contains(&bug.culprit());
    let mut items = week["items"].as_array().unwrap().iter();
    items.find(is_it).cloned().unwrap_or_default()
}

#[tokio::test]
async fn each_crash_has_the_trend_of_its_week() {
    let bot = TestBot::start().await;
    let [returned, worsening, ongoing, fixed, quiet, new, isolated] = BUGS[..7] else {
        unreachable!()
    };
    let mut issues = Vec::new();
    for bug in [returned, worsening, ongoing, fixed, quiet] {
        issues.push(bot.track(bug).await);
        bot.trunk_runs(4, Outcome::Passed).await;
        bot.trunk_run(COMPILE_ERROR).await;
    }
    bot.fix(issues[0]).await;
    bot.wait(9 * DAY).await;

    for bug in [returned, ongoing, new] {
        bot.trunk_run(bug).await;
    }
    for _ in 0..4 {
        bot.trunk_run(worsening).await;
        bot.trunk_run(Outcome::Passed).await;
    }
    bot.pull_run("alice", isolated).await;
    bot.fix(issues[3]).await;

    for (bug, trend) in [
        (returned, json!("returned")),
        (new, json!("new")),
        (worsening, json!("worsening")),
        (ongoing, json!("ongoing")),
        (fixed, json!("fixed")),
        (isolated, json!("isolated")),
        (quiet, Value::Null),
    ] {
        assert_eq!(item(&bot, bug).await["trend"], trend, "{}", bug.culprit());
    }
    let counts = json!({"returned": 1, "new": 1, "worsening": 1, "ongoing": 1, "fixed": 1, "isolated": 1, "unowned": 4});
    assert_eq!(api(&bot, "/week?trend=new").await["counts"], counts);
    let only_new = page(&bot, &format!("{}/week?trend=new", repo_path(&bot))).await;
    only_new.has(new.culprit()).lacks(returned.culprit());

    let (first, second) = (
        api(&bot, "/week?limit=4").await,
        api(&bot, "/week?limit=4&after=4").await,
    );
    assert_eq!(
        (&first["next"], &second["next"]),
        (&json!("4"), &Value::Null)
    );
    assert_eq!(second["items"][0]["trend"], "fixed");
}

#[tokio::test]
async fn more_crashes_in_as_many_more_runs_are_not_worsening() {
    let bot = TestBot::start().await;
    for rounds in [1, 4] {
        bot.wait(9 * DAY).await;
        for _ in 0..rounds {
            bot.trunk_run(LEDGER).await;
            bot.trunk_runs(2, Outcome::Passed).await;
        }
    }

    let item = item(&bot, LEDGER).await;

    assert_eq!(
        (&item["trend"], &item["week"]["crashes"]),
        (&json!("ongoing"), &json!(4))
    );
}

#[tokio::test]
async fn the_cost_of_a_week_is_in_the_view_and_in_the_signature() {
    let bot = TestBot::start().await;
    bot.configure(&format!("passing_jobs = ['{JOB}']")).await;
    let first_seen = bot.clock.now();
    bot.pull_run("zoe", LEDGER).await;
    bot.wait(9 * DAY).await;
    let alice = bot.open_pull("alice").await;
    for on in [Trigger::from(TRUNK), alice.into(), alice.into()] {
        let build = bot.start_run(on, &[JOB]).await;
        bot.clock.advance(19 * MINUTE);
        bot.finish(&build, JOB, LEDGER).await;
    }
    bot.pull_run("bob", Outcome::passing(passed_on_retry(LEDGER)))
        .await;
    bot.trunk_runs(3, Outcome::Passed).await;

    let item = item(&bot, LEDGER).await;

    let cost = json!({"crashes": 4, "crashes_before": 1, "pull_requests": 2, "hidden_by_retries": 1, "ci_minutes_lost": 60});
    assert_eq!(item["week"], cost);
    let seen: jiff::Timestamp = item["first_seen"].as_str().unwrap().parse().unwrap();
    assert!(seen.duration_since(first_seen).as_mins() < 5, "{seen}");
    let rate = json!({"job": JOB, "branch": TRUNK, "crashes": 1, "runs": 4, "days": 14, "pattern": "flaky"});
    assert_eq!(item["rate"], rate);
    let listed = &api(&bot, "/signatures").await["items"][0];
    for field in ["week", "rate", "first_seen", "assignees", "labels", "issue"] {
        assert_eq!(listed[field], item[field], "{field}");
    }
}

#[tokio::test]
async fn labels_and_assignees_follow_github() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;
    bot.command(issue, "label cart").await;
    assert_eq!(item(&bot, LEDGER).await["unowned"], true);

    bot.act(|repo| repo.assign(issue, MAINTAINER, TRIAGER))
        .await;
    bot.act(|repo| repo.label(issue, MAINTAINER, "<b>P1")).await;
    bot.act(|repo| repo.unlabel(issue, MAINTAINER, "cart"))
        .await;

    let owned = item(&bot, LEDGER).await;
    assert_eq!(
        (&owned["assignees"], &owned["unowned"]),
        (&json!([TRIAGER]), &json!(false))
    );
    assert_eq!(owned["labels"], json!(bot.labels(issue)));
    assert_eq!(api(&bot, "/week?unowned=true").await["items"], json!([]));
    let signature = format!("/signatures/{}", bot.signature(issue));
    for view in ["/week", "", "?label=%3Cb%3EP1", "?q=p1", &signature] {
        let shown = page(&bot, &format!("{}{view}", repo_path(&bot))).await;
        shown.has("&#60;b&#62;P1").has(TRIAGER).lacks(">cart<");
    }

    bot.act(|repo| repo.unassign(issue, MAINTAINER, TRIAGER))
        .await;
    assert_eq!(item(&bot, LEDGER).await["unowned"], true);
}

#[tokio::test]
async fn a_persons_issue_brings_its_labels_and_its_assignee() {
    let bot = TestBot::start().await;
    let prepare = |issue: &mut Thread| {
        issue.labels.insert("flaky".into());
        issue.assignees.insert(TRIAGER.into());
    };
    (bot.act(|repo| repo.open_issue_with("rita", "Dies", &pasted(LEDGER), prepare))).await;

    bot.trunk_run(LEDGER).await;

    let item = item(&bot, LEDGER).await;
    assert_eq!(
        (&item["labels"], &item["assignees"]),
        (&json!(["flaky"]), &json!([TRIAGER]))
    );
}

#[tokio::test]
async fn hidden_ignored_and_merged_crashes_are_in_no_row_and_no_count() {
    let bot = TestBot::start().await;
    let mut issues = Vec::new();
    for bug in &BUGS[..4] {
        issues.push(bot.track(*bug).await);
    }
    bot.command(issues[0], "hide").await;
    bot.command(issues[1], "ignore").await;
    bot.command(issues[2], &format!("merge into {}", issues[3]))
        .await;

    let week = api(&bot, "/week").await;

    assert_eq!(
        (&week["counts"]["new"], &week["items"][0]["week"]["crashes"]),
        (&json!(1), &json!(2))
    );
    page(&bot, &format!("{}/week", repo_path(&bot)))
        .await
        .lacks(BUGS[0].culprit());
    let for_maintainers = bot
        .admin_json(&format!("/api/v1{}/week", repo_path(&bot)))
        .await;
    assert_eq!(for_maintainers["counts"]["new"], 2);
}

#[tokio::test]
async fn on_the_first_day_an_old_report_is_neither_new_nor_unowned() {
    let bot = TestBot::uninstalled().await;
    let reported_at = bot.clock.now();
    let in_body = bot.file_issue("rita", &pasted(LEDGER)).await;
    let in_comment = bot.file_issue("rita", "Dies now and then").await;
    bot.say(in_comment, "rita", &pasted(PARSER)).await;
    for issue in [in_body, in_comment] {
        bot.act(|repo| repo.assign(issue, MAINTAINER, TRIAGER))
            .await;
        bot.act(|repo| repo.label(issue, MAINTAINER, "flaky")).await;
    }
    bot.clock.advance(60 * DAY);
    for bug in [LEDGER, PARSER] {
        bot.trunk_run(bug).await;
    }

    bot.install().await;

    for bug in [LEDGER, PARSER] {
        let item = item(&bot, bug).await;
        assert_eq!(
            json!([
                item["trend"],
                item["unowned"],
                item["assignees"],
                item["labels"]
            ]),
            json!(["ongoing", false, [TRIAGER], ["flaky"]])
        );
        let seen: jiff::Timestamp = item["first_seen"].as_str().unwrap().parse().unwrap();
        assert!(seen < reported_at + DAY, "{seen}");
    }
}

#[tokio::test]
async fn a_crash_that_a_bot_reported_before_the_installation_is_not_new() {
    let bot = TestBot::uninstalled().await;
    bot.file_issue("github-actions[bot]", &pasted(LEDGER)).await;
    bot.clock.advance(60 * DAY);
    bot.install().await;

    bot.trunk_run(LEDGER).await;

    assert_eq!(item(&bot, LEDGER).await["trend"], "ongoing");
}

#[tokio::test]
async fn an_old_report_dates_a_crash_only_while_they_are_merged() {
    let bot = TestBot::start().await;
    let report = bot.file_issue("rita", &pasted(PARSER)).await;
    bot.wait(20 * DAY).await;
    let issue = bot.track(LEDGER).await;
    bot.trunk_run(PARSER).await;
    let old_id = bot.signature(report);

    bot.command(report, &format!("merge into {issue}")).await;
    assert_eq!(item(&bot, LEDGER).await["trend"], "ongoing");

    bot.command(issue, &format!("split {old_id}")).await;
    assert_eq!(item(&bot, LEDGER).await["trend"], "new");
    assert_eq!(item(&bot, PARSER).await["trend"], "ongoing");
}

#[tokio::test]
async fn closed_locked_and_overflow_issues_bring_their_labels_and_assignees() {
    let bot = TestBot::start().await;
    bot.configure("issues_per_day = 2").await;
    let mut issues = Vec::new();
    for bug in &BUGS[..3] {
        issues.push(bot.track(*bug).await);
    }
    bot.fix(issues[0]).await;
    bot.act(|repo| repo.lock(issues[1], MAINTAINER)).await;

    for (&issue, &bug) in issues.iter().zip(&BUGS) {
        bot.act(|repo| repo.label(issue, MAINTAINER, "P1")).await;
        bot.act(|repo| repo.assign(issue, MAINTAINER, TRIAGER))
            .await;

        let item = item(&bot, bug).await;
        assert_eq!(
            json!([item["assignees"], item["labels"]]),
            json!([[TRIAGER], bot.labels(issue)])
        );
    }
}

#[tokio::test]
async fn the_assignee_that_a_route_chooses_owns_the_crash() {
    let bot = TestBot::start().await;
    let route = format!("[[route]]\npaths = ['**']\nassignees = ['{TRIAGER}']");
    bot.configure(&route).await;

    bot.track(LEDGER).await;

    assert_eq!(item(&bot, LEDGER).await["assignees"], json!([TRIAGER]));
}

#[tokio::test]
async fn a_week_that_is_still_being_read_says_so() {
    let bot = TestBot::uninstalled().await;
    bot.github.inject(Fault::Stall.on(Route::LIST_ISSUES));
    bot.github.world().install(bot.repo);
    bot.deliver_webhooks().await;
    bot.stalled().await;
    let path = format!("{}/week", repo_path(&bot));
    page(&bot, &path).await.has("still reading");
    assert_eq!(api(&bot, "/week").await["complete"], false);

    bot.github.end_stalls();
    bot.settle().await;

    page(&bot, &path).await.lacks("still reading");
    assert_eq!(api(&bot, "/week").await["complete"], true);
}
