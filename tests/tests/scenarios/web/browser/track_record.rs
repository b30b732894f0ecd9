//! A maintainer asks whether Alibi can be trusted.

use alibi_tests::story;

use super::*;

#[tokio::test]
#[ignore = "needs chromium and chromedriver"]
async fn a_maintainer_follows_a_doubt_from_the_track_record_to_its_crash() {
    let shop = story::tell(&mut story::Nobody).await;
    let (url, browser) = (shop.url().await, Browser::start().await);
    let trial = shop.another_repo("acme/codec");
    trial.install().await;
    trial.configure("dry_run = true").await;

    browser.open(&format!("{url}{}", repo_path(&trial))).await;
    browser.click("Track record").await;
    browser.expect("No verdict is on record").await;
    inspect(&browser, "track-record-empty").await;

    browser.open(&format!("{url}{}", repo_path(&shop))).await;
    browser.click("Track record").await;
    browser.expect("Count visits from every thread").await;
    inspect(&browser, "track-record").await;

    browser.click("The same commit passed on a re-run").await;
    browser.expect("Name the aisles").await;
    browser.click("All verdicts").await;
    browser.expect("Nest the categories").await;
    inspect(&browser, "track-record-all").await;

    browser.click("Alibi withdrew the excuse").await;
    browser.expect("Only those with the outcome").await;
    browser.click("CountVisit").await;
    browser.expect("Sightings").await;
}
