//! `alibi preview --format markdown` and `json`, and the workflow that runs it.

use std::os::unix::fs::PermissionsExt;

use alibi_bot::Clock;
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::prelude::*;
use crate::preview::{preview, report, repository};

const WORKFLOW: &str = include_str!("../../../deploy/preview/crash-report.yml");

async fn as_json(bot: &TestBot, options: &[&str]) -> Value {
    let printed = report(bot, &[&["--format", "json"], options].concat()).await;
    serde_json::from_str(&printed.0).expect("not JSON")
}

fn item(report: &Value, bug: Bug) -> &Value {
    let is_it = |it: &&Value| it["title"].as_str().unwrap().contains(&bug.culprit());
    let found = report["items"].as_array().unwrap().iter().find(is_it);
    found.unwrap_or_else(|| panic!("no {} in {report:#}", bug.culprit()))
}

/// Twelve days of CI in which the first six [`BUGS`] take the six trends, in the view's order.
async fn live_twelve_days(bot: &TestBot) {
    let [returned, new, worsening, ongoing, fixed, isolated] = BUGS[..6] else {
        unreachable!()
    };
    let mut issues = Vec::new();
    for bug in [returned, worsening, ongoing, fixed] {
        issues.push(bot.file_issue("rita", &pasted(bug)).await);
        bot.trunk_run(bug).await;
        bot.trunk_runs(5, Outcome::Passed).await;
    }
    bot.fix(issues[0]).await;
    bot.act(|repo| repo.assign(issues[1], MAINTAINER, TRIAGER))
        .await;
    bot.act(|repo| repo.label(issues[1], MAINTAINER, "@team|P1"))
        .await;
    bot.clock.advance(11 * DAY);

    for bug in [returned, new, ongoing] {
        bot.trunk_run(bug).await;
    }
    for author in ["alice", "bob"] {
        bot.trunk_run(worsening).await;
        bot.trunk_run(Outcome::Passed).await;
        let build = bot.start_run(bot.open_pull(author).await, &[JOB]).await;
        bot.clock.advance(29 * MINUTE);
        bot.finish(&build, JOB, worsening).await;
    }
    bot.trunk_run(worsening).await;
    bot.trunk_run(Outcome::Passed).await;
    bot.pull_run("carol", isolated).await;
    bot.fix(issues[3]).await;
}

/// At noon, since a preview goes by the real date, and midnight would cut a day's runs in two.
async fn twelve_days_ago() -> TestBot {
    let now = Timestamp::now().as_second();
    let midnight = Timestamp::from_second(now - now % DAY.as_secs() as i64).unwrap();
    let start = midnight - 12 * DAY + 12 * HOUR;
    TestBot::stopped(Clock::starting_at(start)).await
}

#[tokio::test]
async fn it_gives_what_a_server_shows_of_the_same_history() {
    let bot = twelve_days_ago().await;
    bot.start_server().await;
    bot.install().await;
    live_twelve_days(&bot).await;
    bot.clock.advance_to(Timestamp::now());
    let served = format!("/api/v1/repositories/{}/week", bot.repo.0);
    let served = bot.admin_json(&served).await;

    let previewed = as_json(&bot, &[]).await;

    let trends = [
        "returned",
        "new",
        "worsening",
        "ongoing",
        "fixed",
        "isolated",
    ];
    for (&bug, trend) in BUGS.iter().zip(trends) {
        let (ours, theirs) = (item(&previewed, bug), item(&served, bug));
        assert_eq!(ours["trend"], trend);
        for field in [
            "trend",
            "unowned",
            "issue",
            "labels",
            "assignees",
            "week",
            "rate",
            "latest_job",
        ] {
            assert_eq!(ours[field], theirs[field], "{field} of the {trend} one");
        }
    }
    assert_eq!(previewed["counts"], served["counts"]);
    assert_eq!(item(&previewed, BUGS[2])["week"]["ci_minutes_lost"], 63);
}

#[tokio::test]
async fn as_markdown_it_has_a_table_for_each_trend() {
    let bot = twelve_days_ago().await;
    live_twelve_days(&bot).await;

    let report = report(&bot, &["--format", "markdown"]).await;

    let variable = regex::Regex::new(r"`[0-9a-f]{8}`|\(http[^)]+\)|\d{4}-\d\d-\d\d").unwrap();
    insta::with_settings!({prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!("week", variable.replace_all(&report.0, "…"));
    });
    report.prose().lacks("@");
    assert!(bot.github.writes().is_empty());
}

#[tokio::test]
async fn with_too_few_days_read_nothing_is_called_new() {
    let bot = repository().await;
    for bug in [LEDGER, PARSER] {
        bot.trunk_run(bug).await;
    }
    assert_eq!(item(&as_json(&bot, &[]).await, PARSER)["trend"], "new");

    for options in [["--jobs", "1"], ["--days", "3"]] {
        let report = as_json(&bot, &options).await;
        assert_eq!(
            (&item(&report, PARSER)["trend"], &report["complete"]),
            (&json!("ongoing"), &json!(false))
        );
        Text(report["notes"].to_string()).has("too few days");
    }
}

#[tokio::test]
async fn where_the_earlier_logs_have_expired_nothing_is_called_new() {
    let bot = twelve_days_ago().await;
    bot.trunk_run(Outcome::Failed(Log::Expired)).await;
    bot.clock.advance(11 * DAY);
    bot.trunk_run(LEDGER).await;

    let report = report(&bot, &["--format", "markdown"]).await;

    let (above, tables) = report.0.split_once("###").unwrap();
    Text(above.to_owned()).has("too few days").lacks("0 new");
    assert!(tables.starts_with(" Ongoing"), "{tables}");
}

#[tokio::test]
async fn a_crash_is_as_old_as_its_oldest_paste_and_not_as_its_issue() {
    let bot = twelve_days_ago().await;
    let umbrella = bot.file_issue("rita", "Flaky tests").await;
    let closed = bot.file_issue("rita", &pasted(PARSER)).await;
    bot.close(closed, CloseReason::NotPlanned).await;
    bot.clock.advance(11 * DAY);
    bot.say(umbrella, "rita", &pasted(LEDGER)).await;
    bot.file_issue("rita", &pasted(PARSER)).await;
    for bug in [LEDGER, PARSER] {
        bot.trunk_run(bug).await;
    }

    let report = as_json(&bot, &[]).await;

    assert_eq!(item(&report, LEDGER)["trend"], "new");
    assert_eq!(item(&report, PARSER)["trend"], "ongoing");
}

#[tokio::test]
async fn no_name_leaves_its_cell() {
    let bot = repository().await;
    let job = r"a\\| @team <img src=x> `|` [b](//c)";
    bot.run_jobs(TRUNK, [(job, LEDGER.into())]).await;

    let report = report(&bot, &["--format", "markdown"]).await;

    report.has(r"`a\| @team <img src=x> '\|' [b](//c)`");
}

#[tokio::test]
async fn a_hidden_kind_is_left_out() {
    let bot = repository().await;
    bot.configure("hide_kinds = ['use-after-free']").await;
    bot.trunk_run(LEDGER).await;

    for format in ["markdown", "json"] {
        let report = report(&bot, &["--format", format]).await;
        report.has("are left out").lacks(LEDGER.culprit());
    }
}

#[tokio::test]
async fn a_report_that_is_cut_off_says_so_and_fails() {
    let bot = repository().await;
    bot.trunk_run(LEDGER).await;
    bot.github.inject(Fault::Forbidden.on(Route::LOG));

    let printed = preview(&bot, USER_TOKEN, &["acme/widgets", "--format", "markdown"]).await;

    assert!(!printed.succeeded);
    printed
        .output
        .has("> **Incomplete.** GitHub stopped the reading");
}

/// The workflow's `run` blocks, as one script.
fn workflow_script() -> String {
    let blocks = WORKFLOW.split("run: |\n").skip(1);
    let lines = blocks.flat_map(|it| {
        it.lines()
            .take_while(|line| line.starts_with(&" ".repeat(10)))
    });
    Vec::from_iter(lines).join("\n")
}

#[tokio::test]
async fn the_workflow_downloads_a_release_and_writes_the_job_summary() {
    let bot = repository().await;
    bot.trunk_run(LEDGER).await;
    let folder = tempfile::tempdir().unwrap();
    let (gh, summary) = (folder.path().join("gh"), folder.path().join("summary"));
    let release = "#!/bin/sh\nname=alibi-$(uname -m)-linux\n\
                   printf '#!/bin/sh\\nexec \"$ALIBI\" \"$@\"' >$name\nsha256sum $name >SHA256SUMS";
    std::fs::write(&gh, release).unwrap();
    std::fs::set_permissions(&gh, PermissionsExt::from_mode(0o755)).unwrap();

    let output = tokio::process::Command::new("bash")
        .args(["-e", "-c", &workflow_script()])
        .current_dir(&folder)
        .env_clear()
        .env("PATH", format!("{}:/usr/bin:/bin", folder.path().display()))
        .env("ALIBI", env!("CARGO_BIN_EXE_alibi-under-test"))
        .env("GITHUB_TOKEN", USER_TOKEN)
        .env("GITHUB_REPOSITORY", "acme/widgets")
        .env("GITHUB_API_URL", bot.github.hosts().github)
        .env("GITHUB_STEP_SUMMARY", &summary)
        .output();

    let output = output.await.unwrap();
    assert!(output.status.success(), "{output:?}");
    Text(std::fs::read_to_string(summary).unwrap())
        .has("### New")
        .has(LEDGER.culprit());
}
