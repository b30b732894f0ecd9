//! From a test's name in a comment to its crash, and from there to the job.

use alibi_tests::story;

use super::*;

#[tokio::test]
#[ignore = "needs chromium and chromedriver"]
async fn a_contributor_finds_their_test_and_its_job_on_a_phone() {
    let shop = story::tell(&mut story::Nobody).await;
    let browser = Browser::start().await;
    let address = format!("{}{}/?utm_source=chat", shop.url().await, repo_path(&shop));
    browser.open(&address).await;

    browser.fill("q", "CartTest.TotalsAfterExpiry\n").await;
    browser.expect("Use after free").await;
    let rows = "document.querySelectorAll('.ranking .title').length";
    inspect(&browser, "search").await;
    assert_eq!(browser.evaluate(rows).await, 1);
    browser.click("Use after free").await;
    browser.expect("Latest job").await;

    browser.emulate(375, "light").await;
    for link in ["/job/", "/issues/"] {
        let first = format!("document.querySelector('a[href*=\"{link}\"]')");
        let bottom = format!("{first}.getBoundingClientRect().bottom + scrollY");
        let bottom = browser.evaluate(&bottom).await.as_f64().expect(link);
        assert!((1.0..500.0).contains(&bottom), "{link} is {bottom} px down");
    }
}

#[tokio::test]
#[ignore = "needs chromium and chromedriver"]
async fn a_maintainer_follows_a_match_on_the_other_tab_to_a_regression() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;
    bot.fix(issue).await;
    bot.trunk_run(LEDGER).await;
    let freed_elsewhere = LEDGER
        .to_string()
        .replace("Store::Expire", "Janitor::Sweep");
    bot.pull_run("alice", &freed_elsewhere.replace("Compacts", "Sweeps"))
        .await;
    let browser = Browser::start().await;
    let address = format!("{}{}?list=pasted", bot.url().await, repo_path(&bot));
    browser.open(&address).await;

    browser.fill("q", "Store::Expire\n").await;
    browser.expect("There is a match under").await;
    inspect(&browser, "search-on-the-other-tab").await;
    browser
        .evaluate("document.querySelector('.elsewhere a').click()")
        .await;
    browser.expect("Returned").await;
    browser.click(&LEDGER.culprit()).await;
    browser.expect("Regression").await;
    browser.expect("Where the memory was freed").await;
    inspect(&browser, "signature-that-returned").await;
}
