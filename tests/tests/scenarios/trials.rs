//! A trial stays one: neither a broken first settings file nor a stray 404 makes Alibi post.

use axum::http::Method;

use crate::prelude::*;

const CONTENTS: Route = Route("GET /contents*");
const CHECK: Route = Route("POST /check-runs");
const TYPO: &str = "dry-run = true";

#[track_caller]
fn assert_only_the_check_was_written(bot: &TestBot) {
    assert_eq!(bot.github.calls(CHECK).len(), 1);
    assert_eq!(bot.github.writes().len(), 1);
}

async fn dashboard(bot: &TestBot) -> Text {
    let path = format!("/repositories/{}", bot.repo.0);
    let page = bot.request(Method::GET, &path).await.send().await;
    Text(page.unwrap().text().await.unwrap())
}

#[tokio::test]
async fn any_broken_first_file_gets_the_check_and_nothing_else() {
    for text in [TYPO, "dry_run = True", "labels = ["] {
        let bot = TestBot::uninstalled().await;
        bot.configure(text).await;
        bot.install().await;

        bot.trunk_run(LEDGER).await;
        bot.pull_run("alice", LEDGER).await;

        assert_only_the_check_was_written(&bot);
        let check = bot.with_repo(|repo| repo.checks.iter().find(|it| it.is_by_bot).cloned());
        Text(check.unwrap().output["summary"].to_string())
            .has("writes nothing else")
            .lacks("last good");
        dashboard(&bot).await.has("is broken").lacks("dry_run");
    }
}

#[tokio::test]
async fn what_was_held_back_is_published_once_the_file_is_mended() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;
    bot.github.forget_calls();
    bot.configure("labels = 'ci'").await;

    bot.trunk_run(PARSER).await;
    let pull = bot.open_pull("alice").await;
    let build = bot.run(pull, LEDGER).await;
    let label = bot.command(issue, "label gpu").await;
    let help = bot.command(issue, "help").await;
    bot.command(pull, "retry").await;
    bot.restart().await;
    bot.wait(DAY).await;
    assert_only_the_check_was_written(&bot);

    bot.configure("labels = ['ci']").await;

    assert_eq!(bot.labels(bot.issues()[1]), ["ci"]);
    assert_eq!(bot.labels(issue), ["crash", "gpu"]);
    assert_eq!(bot.reactions(label), ["+1"]);
    assert_eq!(bot.replies(help).len(), 1);
    assert_eq!(bot.running_jobs(&build), [JOB]);
    bot.comment(pull).has(issue);
    dashboard(&bot).await.lacks("is broken");
}

#[tokio::test]
async fn a_file_that_is_mended_to_a_dry_run_publishes_nothing() {
    let bot = TestBot::start().await;
    bot.configure(TYPO).await;
    bot.trunk_run(LEDGER).await;

    bot.configure("dry_run = true").await;

    assert_only_the_check_was_written(&bot);
    let path = format!("/repositories/{}/dry-run", bot.repo.0);
    Text(bot.admin_get(&path).await).has("would have opened this issue");
}

#[tokio::test]
async fn a_task_that_finds_the_broken_file_itself_writes_nothing() {
    let bot = TestBot::uninstalled().await;
    bot.with_repo(|repo| repo.has_issues = false);
    bot.install().await;
    bot.hold_webhooks();
    bot.configure(TYPO).await;
    bot.github.take_webhooks();
    bot.release_webhooks().await;
    bot.with_repo(|repo| repo.has_issues = true);

    bot.trunk_run(LEDGER).await;
    assert_only_the_check_was_written(&bot);

    bot.configure("").await;
    bot.only_issue();
}

#[tokio::test]
async fn a_file_that_sets_nothing_is_no_good_file_to_go_back_to() {
    let bot = TestBot::start().await;
    bot.configure("\u{feff}# Settings for Alibi\r\n\r\n").await;

    bot.configure(TYPO).await;
    bot.trunk_run(LEDGER).await;

    assert_only_the_check_was_written(&bot);
}

#[tokio::test]
async fn a_first_file_whose_push_is_lost_still_keeps_the_issue_from_opening() {
    for text in ["dry_run = true", "hide_kinds = ['use-after-free']"] {
        let bot = TestBot::start().await;
        let change = Change::new(MAINTAINER, "Try Alibi").writing(SETTINGS_FILE, text);
        bot.with_repo(|repo| repo.push(TRUNK, change));
        bot.github.take_webhooks();

        bot.run(TRUNK, LEDGER).await;

        assert!(bot.sightings().await == 1 && bot.github.writes().is_empty());
    }
}

#[tokio::test]
async fn a_mistake_in_ending_a_trial_shows_on_the_dashboard() {
    let bot = TestBot::start().await;
    bot.configure("dry_run = true").await;

    bot.configure("dry_run = False").await;

    dashboard(&bot)
        .await
        .has("the last good settings stay in force");
    assert!(bot.github.writes().is_empty());
}

#[tokio::test]
async fn stray_404s_do_not_pass_for_a_missing_file() {
    // For the file, then also for its folder, then also for the root.
    for times in [1, 2, 3, 10] {
        let bot = TestBot::uninstalled().await;
        bot.configure("dry_run = true").await;

        bot.github.inject(Fault::NotFound.on(CONTENTS).times(times));
        bot.install().await;
        bot.trunk_run(LEDGER).await;
        bot.github.inject(Fault::NotFound.on(CONTENTS).times(times));
        bot.configure("dry_run = true\nretry = true").await;
        bot.trunk_run(PARSER).await;

        assert_eq!(bot.sightings().await, 2);
        assert!(bot.github.writes().is_empty());
    }
}

#[tokio::test]
async fn deleting_the_file_ends_a_dry_run_or_a_hold_without_a_retry() {
    for (text, has_neighbour) in [("dry_run = true", true), (TYPO, false)] {
        let bot = TestBot::start().await;
        bot.configure(text).await;
        let mut removal = Change::new(MAINTAINER, "Use the defaults").deleting(SETTINGS_FILE);
        if has_neighbour {
            removal = removal.writing(".github/workflows/ci.yml", "");
        }
        bot.github.forget_calls();

        bot.act(|repo| repo.push(TRUNK, removal)).await;

        let calls = if has_neighbour { 2 } else { 3 };
        assert_eq!(bot.github.calls(CONTENTS).len(), calls);
        bot.track(LEDGER).await;
    }
}
