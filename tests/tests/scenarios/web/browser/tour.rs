//! Every kind of page, on a server that has seen a lot.

use alibi_tests::story;

use super::*;

/// Wider than a phone, with nowhere to break.
const LONG_NAME: &str = "experimental_distributed_checkpoint_compression_with_mixed_precision";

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
