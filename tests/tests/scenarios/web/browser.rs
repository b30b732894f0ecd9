//! The pages in real Chromium. A picture of each is left in `target/tmp/screenshots`.

use std::path::Path;

use alibi_bot::Clock;
use alibi_tests::story;
use regex::Regex;

use super::chromium::Browser;
use super::*;

/// Wider than a phone, with nowhere to break.
const LONG_NAME: &str = "experimental_distributed_checkpoint_compression_with_mixed_precision";

/// Looks at the page on a wide screen, light and dark, and on a phone.
async fn inspect(browser: &Browser, page: &str) {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("screenshots");
    std::fs::create_dir_all(&folder).expect("cannot make a folder");
    for (look, width, colours) in [
        ("narrow", 375, "light"),
        ("dark", 1280, "dark"),
        ("light", 1280, "light"),
    ] {
        browser.emulate(width, colours).await;
        browser
            .photograph(&folder.join(format!("{page}-{look}.png")))
            .await;
        let fits = "document.documentElement.scrollWidth <= innerWidth";
        assert_eq!(
            browser.evaluate(fits).await,
            true,
            "{page} is too wide at {width}"
        );
    }
    let display = browser.evaluate("getComputedStyle(document.body).display");
    assert_eq!(display.await, "flex", "{page} has no stylesheet");
    Text(browser.console().await).lacks("Content Security Policy");
}

/// From a page that needs it.
async fn sign_in_with_github(browser: &Browser, login: &str) {
    browser.expect("Nothing to see here").await;
    browser.click("Sign in").await;
    browser.click("Continue with GitHub").await;
    browser.fill("login", login).await;
    browser.click("Authorize").await;
}

#[tokio::test]
#[ignore = "needs chromium and chromedriver"]
async fn a_developer_follows_a_comments_link_into_a_private_repository() {
    let bot = TestBot::start().await;
    bot.act(Repo::make_private).await;
    let path = signature_path(&bot, bot.track(LEDGER).await);
    let (link, browser) = (bot.url().await + &path, Browser::start().await);

    browser.open(&link).await;
    sign_in_with_github(&browser, "").await;
    browser.expect("You cancelled").await;
    inspect(&browser, "sign-in-cancelled").await;
    browser.open(&link).await;
    sign_in_with_github(&browser, TRIAGER).await;
    browser.expect("What is known").await;
    inspect(&browser, "signature-signed-in").await;
    assert_eq!(browser.evaluate("location.pathname").await, path);
    assert_eq!(browser.evaluate("document.cookie").await, "");

    browser.click("Sign out").await;
    browser.expect("No repository to show yet").await;
    browser.open(&link).await;
    browser.expect("Nothing to see here").await;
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

#[tokio::test]
#[ignore = "needs chromium and chromedriver"]
async fn an_operator_tours_a_busy_server() {
    let shop = story::tell(&mut story::Nobody).await;
    let private = troubled_repository(&shop).await;
    let (url, browser) = (shop.url().await, Browser::start().await);

    browser
        .open(&format!("{url}{}?kind={LONG_NAME}", repo_path(&shop)))
        .await;
    inspect(&browser, "bad-request").await;
    browser.open(&format!("{url}{}", repo_path(&private))).await;
    inspect(&browser, "not-found").await;
    browser.click("Sign in").await;
    browser.fill("token", ADMIN_TOKEN).await;
    inspect(&browser, "sign-in").await;
    browser.click("Sign in").await;
    browser.click(&LEDGER.culprit()).await;
    browser.expect("The same bug as").await;
    inspect(&browser, "signature-with-candidate").await;
    assert_eq!(browser.evaluate("document.cookie").await, "");

    browser.click("acme/ledger").await;
    browser.click("Only in issues").await;
    browser.expect(&PARSER.culprit()).await;
    inspect(&browser, "repository-pasted").await;
    browser.click(&PARSER.culprit()).await;
    browser.expect("CI has not shown this crash").await;
    inspect(&browser, "signature-pasted").await;

    browser.click("Operator").await;
    browser.expect("Replay").await;
    inspect(&browser, "operator").await;
    browser.click("Alibi").await;
    browser.expect("Repositories").await;
    inspect(&browser, "front").await;
    browser.click(LONG_NAME).await;
    browser.expect("What is known").await;
    inspect(&browser, "signature-with-long-names").await;
    browser.click("acme/codec").await;
    browser.expect("Seen in CI").await;
    inspect(&browser, "repository-on-a-dry-run").await;
    browser.click("Alibi").await;
    browser.click("acme/shop").await;
    browser.expect("Seen in CI").await;
    inspect(&browser, "repository").await;
    browser.fill("q", "nonesuch\n").await;
    browser.expect("No signature matches").await;
    inspect(&browser, "repository-no-match").await;
    browser.fill("q", "visit\n").await;
    browser.expect("CountVisit").await;
    browser.reach_by_keyboard("CountVisit").await;
    browser.expect("What is known").await;
    inspect(&browser, "signature").await;

    browser.click("Sign out").await;
    browser.expect("Sign in").await;
    let front = browser.evaluate("document.body.innerText").await;
    Text(front.to_string())
        .has("acme/shop")
        .lacks("acme/ledger");
}

/// A private repository with two lookalikes and a job that gave up, beside one on a dry run.
async fn troubled_repository(shop: &TestBot) -> TestBot {
    let bot = shop.another_repo("acme/ledger");
    bot.with_repo(Repo::make_private);
    bot.install().await;
    bot.file_issue("dana", &pasted(PARSER)).await;
    bot.track(LEDGER).await;
    bot.pull_run("alice", LEDGER.by_another_path()).await;
    bot.github
        .inject(Fault::Forbidden.on(Route::CREATE_COMMENT).always());
    bot.pull_run("bob", LEDGER.lookalike()).await;

    let trial = shop.another_repo("acme/codec");
    trial.install().await;
    trial.configure("dry_run = true").await;
    let jobs = [(LONG_NAME, Bug::in_area(LONG_NAME).into())];
    trial.run_jobs(TRUNK, jobs).await;
    bot
}
