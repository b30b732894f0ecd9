//! Signing in with GitHub.

use super::*;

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
