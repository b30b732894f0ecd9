//! Making the App.

use alibi_bot::Clock;
use regex::Regex;

use super::*;

#[tokio::test]
#[ignore = "needs chromium and chromedriver"]
async fn from_an_empty_data_folder_to_a_signatures_page() {
    let bot = TestBot::stopped(Clock::system()).await;
    bot.deployment().forget_credentials();
    bot.start_process().await;
    let (url, browser) = (bot.url().await, Browser::start().await);
    let link = Regex::new(r"(http://\S+/setup\?token=\S+)").expect("bad pattern");

    let link = bot.process().await.wait_for_output(&link).await;
    browser.open(&url).await;
    browser.expect("not set up yet").await;
    inspect(&browser, "front-before-setup").await;
    browser.open(&link).await;
    inspect(&browser, "setup-form").await;
    browser
        .fill("public_url", "https://alibi.example.org")
        .await;
    browser.click("Continue").await;
    browser.expect("What it may do").await;
    inspect(&browser, "setup-review").await;
    browser.click("Create the App").await;
    browser.expect("is ready").await;
    inspect(&browser, "setup-done").await;
    // What a tunnel would do.
    bot.github.world().app.webhook_url = format!("{url}/webhook");
    browser.click("Install on a repository").await;
    browser.expect("Install").await;
    browser.click("Install").await;
    browser.expect("No repository to show yet").await;
    inspect(&browser, "front-empty").await;

    bot.settle().await;
    browser.open(&url).await;
    browser.click("acme/widgets").await;
    browser.expect("No crash to show so far").await;
    inspect(&browser, "repository-empty").await;

    let issue = bot.track(LEDGER).await;
    browser.open(&format!("{url}{}", repo_path(&bot))).await;
    browser.click(&LEDGER.culprit()).await;
    browser.expect("What is known").await;
    let path = browser.evaluate("location.pathname").await;
    assert_eq!(path, signature_path(&bot, issue));

    // Through the client and the callback URL that the set-up has just made.
    bot.command(issue, "hide").await;
    browser
        .open(&format!("{url}{}", signature_path(&bot, issue)))
        .await;
    sign_in_with_github(&browser, MAINTAINER).await;
    browser.expect("/alibi unhide").await;
    inspect(&browser, "signature-hidden").await;
    browser.click("acme/widgets").await;
    browser.expect("The public cannot see").await;
    inspect(&browser, "repository-with-hidden").await;

    browser.open(&format!("{url}/setup?token=used")).await;
    inspect(&browser, "setup-refused").await;
}
