//! Replaying exhausted jobs on the operator's page.

use super::*;

#[tokio::test]
#[ignore = "needs chromium and chromedriver"]
async fn an_operator_sees_how_each_replay_goes() {
    let bot = TestBot::start().await;
    (bot.github).inject(Fault::Forbidden.on(Route::CREATE_ISSUE).always());
    (bot.github).inject(Fault::Forbidden.on(Route::CREATE_COMMENT).always());
    bot.trunk_run(LEDGER).await;
    bot.pull_run("alice", PARSER).await;
    let browser = Browser::start().await;
    browser
        .open(&(bot.url().await + "/sign-in?next=operator"))
        .await;
    browser.fill("token", ADMIN_TOKEN).await;
    browser.click("Sign in").await;

    bot.github.recover();
    (bot.github).inject(Fault::Stall.on(Route::CREATE_COMMENT));
    browser.click("Replay").await;
    browser.expect("Replay still running").await;
    bot.stalled().await;
    bot.github.end_stalls();
    browser.expect("Replay succeeded").await;

    (bot.github).inject(Fault::Forbidden.on(Route::CREATE_ISSUE).always());
    browser.click("Replay").await;
    browser.expect("Replay failed").await;
    inspect(&browser, "operator-replays").await;
}
