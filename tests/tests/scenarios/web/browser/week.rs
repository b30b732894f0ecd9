//! The weekly triage.

use alibi_tests::story;

use super::*;

/// The texts of what a selector picks, on one line each.
async fn texts(browser: &Browser, selector: &str) -> Text {
    let all = format!("[...document.querySelectorAll('{selector}')]");
    let script = format!(r"{all}.map(it => it.innerText.replace(/\s+/g, ' ')).join('\n')");
    Text(
        browser
            .evaluate(&script)
            .await
            .as_str()
            .expect(selector)
            .to_owned(),
    )
}

#[tokio::test]
#[ignore = "needs chromium and chromedriver"]
async fn a_maintainer_finds_an_unowned_crash_and_takes_it() {
    let shop = story::tell(&mut story::Nobody).await;
    let browser = Browser::start().await;

    browser.open(&(shop.url().await + &repo_path(&shop))).await;
    browser.click("This week").await;
    browser.expect("CI minutes lost").await;
    inspect(&browser, "week").await;
    let headings = texts(&browser, ".week h2").await;
    headings.has("Returned\nNew\nWorsening").has("Fixed");

    browser.click("Returned").await;
    texts(&browser, ".week tbody tr")
        .await
        .has("Coupons::Load")
        .has("dana")
        .lacks("\n");

    browser.click("Unowned").await;
    texts(&browser, ".week tbody tr")
        .await
        .has("Cart::Total")
        .has("release-blocker")
        .lacks("Coupons::Load");
    let is_it = |it: &Number| shop.thread(*it).title.contains("Cart::Total");
    let issue = shop.issues().into_iter().find(is_it).expect("no issue");
    shop.act(|repo| repo.assign(issue, MAINTAINER, "alice"))
        .await;
    browser.reload().await;
    browser.expect("CountVisit").await;
    texts(&browser, ".week tbody tr").await.lacks("Cart::Total");

    browser.click("All crashes").await;
    browser.expect("Assigned to alice").await;
}
