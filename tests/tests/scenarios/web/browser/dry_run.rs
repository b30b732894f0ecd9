//! The page of a dry run, as the demo fills it.

use alibi_tests::story;

use super::*;

#[tokio::test]
#[ignore = "needs chromium and chromedriver"]
async fn an_operator_reads_a_dry_run() {
    let trial = story::trial::play(&TestBot::start().await, &mut story::Nobody).await;
    let browser = Browser::start().await;

    browser
        .open(&format!("{}/operator", trial.url().await))
        .await;
    browser.click("Sign in").await;
    browser.fill("token", ADMIN_TOKEN).await;
    browser.click("Sign in").await;
    browser.click("acme/till").await;
    browser.expect("Alibi would have opened this issue").await;
    inspect(&browser, "dry-run").await;

    browser.click("#dry-run-1").await;
    browser.expect("All issues and comments").await;
    let unfold = "(it => (it.querySelector('summary').click(), it.open))(document.querySelector('.markdown details'))";
    assert_eq!(browser.evaluate(unfold).await, true);
    inspect(&browser, "dry-run-issue").await;
    let text = browser.evaluate("document.body.innerText").await;
    Text(text.to_string()).lacks("alibi:").lacks("**");

    browser.click("All issues and comments").await;
    browser.click("Other writes").await;
    browser.expect("re-run jobs").await;
    inspect(&browser, "dry-run-other-writes").await;
    browser.click("All crashes").await;
    browser.expect("See what it would have posted").await;
    inspect(&browser, "dry-run-crashes").await;
}
