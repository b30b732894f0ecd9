//! The pages in real Chromium. A picture of each is left in `target/tmp/screenshots`.

mod dry_run;
mod exhausted_jobs;
mod search;
mod setup;
mod sign_in;
mod tour;
mod track_record;
mod week;

use std::path::Path;

use super::chromium::Browser;
use super::*;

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
