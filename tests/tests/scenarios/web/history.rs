//! Fixes and returns on a signature's page.

use super::*;

/// The fixes and returns in its history, newest first.
fn turns(page: &Text) -> Vec<String> {
    all(r#"<li class="(fixed|returned)""#, page)
}

#[tokio::test]
async fn a_regression_shows_until_it_is_fixed_again() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;
    let path = signature_path(&bot, issue);
    let fix = bot.fix(issue).await;
    let shown = page(&bot, &path).await;
    assert_eq!(turns(shown.lacks("Regression")), ["fixed"]);

    let back = bot.trunk_run(LEDGER).await;

    let shown = page(&bot, &path).await;
    assert_eq!(turns(&shown), ["returned", "fixed"]);
    let commits = all(r#"(?s)<li class="\w+">.*?/commit/(\w+)"#, &shown);
    assert_eq!(commits, [back.commit.to_string(), fix.to_string()]);
    shown
        .has("<b>Regression:</b>")
        .has(format!("saw {issue} reopen"));
    page(&bot, &repo_path(&bot)).await.has("badge returned");

    bot.fix(issue).await;
    let shown = page(&bot, &path).await;
    assert_eq!(
        turns(shown.lacks("Regression")),
        ["fixed", "returned", "fixed"]
    );
    page(&bot, &repo_path(&bot)).await.lacks("badge returned");
}

#[tokio::test]
async fn reopening_by_hand_is_no_return_until_it_crashes() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;
    bot.fix(issue).await;
    bot.act(|repo| repo.reopen(issue, MAINTAINER)).await;
    page(&bot, &signature_path(&bot, issue))
        .await
        .lacks("Regression");

    bot.trunk_runs(2, LEDGER).await;

    let shown = page(&bot, &signature_path(&bot, issue)).await;
    assert_eq!(turns(shown.has("Regression")), ["returned", "fixed"]);
}

#[tokio::test]
async fn a_crash_without_an_issue_returns_too() {
    let bot = TestBot::start().await;
    bot.configure("hide_kinds = ['use-after-free']").await;
    let pull = bot.pull_run("alice", LEDGER).await;
    let fix = bot.push(TRUNK, "Keep the entry alive").await;
    bot.command(pull, &format!("fixed-by {fix}")).await;

    bot.trunk_run(LEDGER).await;

    let shown = Text(bot.admin_get(&signature_path(&bot, pull)).await);
    assert_eq!(turns(shown.has("Regression")), ["returned", "fixed"]);
}

#[tokio::test]
async fn a_split_takes_its_fix_and_its_return_along() {
    let bot = TestBot::start().await;
    let (kept, merged) = (bot.track(PARSER).await, bot.track(LEDGER).await);
    let (path, id) = (signature_path(&bot, merged), bot.signature(merged));
    bot.fix(merged).await;
    bot.trunk_run(LEDGER).await;

    bot.command(merged, &format!("merge into {kept}")).await;
    let shown = page(&bot, &signature_path(&bot, kept)).await;
    assert_eq!(turns(shown.has("Regression")), ["returned", "fixed"]);
    bot.command(kept, &format!("split {id}")).await;

    let shown = page(&bot, &signature_path(&bot, kept)).await;
    assert_eq!(turns(shown.lacks("Regression")), [""; 0]);
    page(&bot, &path).await.has("Regression");
}
