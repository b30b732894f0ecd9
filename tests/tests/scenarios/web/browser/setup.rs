//! Making the App.

use std::time::Duration;

use alibi_bot::{Clock, Server};
use regex::Regex;

use super::*;

/// A server without an App, and a browser at step 2 of its link.
struct Setup {
    bot: TestBot,
    server: Server,
    browser: Browser,
    url: String,
}

impl Setup {
    /// The public URL is the server's address with `mistake` added.
    async fn at_step_two(mistake: &str) -> Self {
        let bot = TestBot::stopped(Clock::system()).await;
        bot.deployment().forget_credentials();
        let server = Server::start(bot.deployment().settings(), bot.clock.clone());
        let (server, browser) = (server.await.expect("no server"), Browser::start().await);
        let url = format!("http://{}", server.address());
        browser.open(&server.setup_link().expect("no link")).await;
        browser.fill("public_url", &format!("{url}{mistake}")).await;
        browser.click("Continue").await;
        browser.expect("Step 2 of 3").await;
        Self {
            bot,
            server,
            browser,
            url,
        }
    }
}

#[tokio::test]
#[ignore = "needs chromium and chromedriver"]
async fn a_reload_during_a_slow_conversion_ends_at_step_three_which_can_be_seen_again() {
    let Setup {
        bot,
        server,
        browser,
        url,
    } = Setup::at_step_two("").await;
    let conversion = Route("POST /app-manifests/*");
    bot.github.inject(Fault::StallAfterEffect.on(conversion));

    let lose_patience = async {
        bot.stalled().await;
        // Each jump ends one request's wait. Together they stay short of giving up on GitHub.
        for _ in 0..4 {
            bot.clock.advance(Duration::from_secs(10));
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    };
    let reload = async {
        browser.click("Create the App").await;
        browser.expect("Waiting for GitHub").await;
        browser.reload().await;
        browser.expect("Waiting for GitHub").await;
    };
    tokio::join!(reload, lose_patience);
    bot.github.end_stalls();
    browser.expect("Step 3 of 3").await;
    browser.reload().await;
    browser.expect("Acme Alibi is ready").await;
    assert_eq!(bot.github.calls(conversion).len(), 1);

    browser.back().await;
    assert_eq!(browser.evaluate("location.pathname").await, "/setup/review");
    browser.reload().await;
    browser.expect("already set up").await;
    browser.open(&server.setup_link().expect("no link")).await;
    inspect(&browser, "setup-link-used").await;
    browser.click("See step 3").await;
    browser.expect("Acme Alibi is ready").await;

    browser.open(&format!("{url}/setup")).await;
    browser.click("See step 3 as the operator").await;
    browser.click("Sign in").await;
    browser.fill("token", ADMIN_TOKEN).await;
    browser.click("Sign in").await;
    browser.expect("Acme Alibi is ready").await;
    browser.open(&format!("{url}/operator")).await;
    browser.click("See step 3 again").await;
    browser.expect("Acme Alibi is ready").await;
}

#[tokio::test]
#[ignore = "needs chromium and chromedriver"]
async fn back_leads_on_from_a_sign_in_that_github_asks_for() {
    let Setup {
        bot,
        server: _server,
        browser,
        ..
    } = Setup::at_step_two("").await;
    let sign_in_at = |github: &GitHub| {
        let page = format!("{}/login", github.hosts().github);
        bot.github.world().app.sign_in_page = Some(page);
    };
    browser.expect("First sign in to GitHub").await;
    browser.back().await;
    browser.expect("Step 1 of 3").await;
    browser.click("Continue").await;
    browser.expect("Step 2 of 3").await;

    // An Enterprise Server may send the browser on to another site for that.
    let identity_provider = GitHub::start(bot.clock.clone()).await;
    sign_in_at(&identity_provider);
    browser.click("Create the App").await;
    browser.expect("Sign in").await;
    browser.back().await;

    sign_in_at(&bot.github);
    browser.click("Create the App").await;
    browser.click("Sign in").await;
    browser.expect("an empty form").await;
    browser.back().await;
    browser.back().await;
    browser.click("Create the App").await;
    browser.expect("Step 3 of 3").await;
}

#[tokio::test]
#[ignore = "needs chromium and chromedriver"]
async fn a_wrong_public_url_is_revealed_and_corrected() {
    let Setup {
        bot,
        server,
        browser,
        url,
    } = Setup::at_step_two("/mistyped").await;
    browser.click("Create the App").await;
    browser.expect("None has arrived yet").await;
    server.drain().await.expect("the store failed");

    bot.deliver_webhooks().await;
    browser.click("Check again").await;
    browser.expect("GitHub tried and failed").await;
    browser.expect(&format!("{url}/mistyped/webhook")).await;
    browser.expect("404").await;
    inspect(&browser, "setup-wrong-url").await;

    browser.click("s settings").await;
    browser.fill("webhook_url", &format!("{url}/webhook")).await;
    browser.click("Save changes").await;
    browser.expect("The settings are saved").await;
    browser.back().await;
    browser.back().await;
    browser.reload().await;
    browser.expect("has been changed").await;
    browser.click("Send it again").await;
    bot.called(Route::REDELIVER).await;
    bot.deliver_webhooks().await;
    browser.reload().await;
    browser.expect("A signed delivery has arrived").await;
    inspect(&browser, "setup-right-url").await;
}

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
    browser.fill("public_url", &url).await;
    browser.click("Continue").await;
    browser.expect("What it may do").await;
    inspect(&browser, "setup-review").await;
    browser.click("Create the App").await;
    browser.expect("is ready").await;
    browser.expect("None has arrived yet").await;
    inspect(&browser, "setup-done").await;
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
