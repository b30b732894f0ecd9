//! The dashboard and the JSON API, as a visitor and as the operator meet them.

mod access;
mod addresses;
mod api;
mod browser;
mod chromium;
mod dry_run;
mod hidden;
mod history;
mod merged;
mod pages;
mod removed_pastes;
mod search;
mod sign_in;
mod track_record;
mod triage;
mod week;

use regex::Regex;
use reqwest::{Method, RequestBuilder, StatusCode};

use crate::prelude::*;

struct Answer {
    status: StatusCode,
    headers: reqwest::header::HeaderMap,
    body: Text,
}

impl Answer {
    async fn to(request: RequestBuilder) -> Self {
        let response = request.send().await.expect("the server did not answer");
        Self {
            status: response.status(),
            headers: response.headers().clone(),
            body: Text(response.text().await.expect("the answer broke off")),
        }
    }

    #[track_caller]
    fn header(&self, name: &str) -> &str {
        self.headers[name].to_str().expect(name)
    }

    /// The first cookie that it sets, as a browser would send it back.
    #[track_caller]
    fn cookie(&self) -> String {
        let (cookie, _) = self
            .header("set-cookie")
            .split_once(';')
            .expect("no attributes");
        cookie.to_owned()
    }
}

/// Asks without credentials.
async fn visit(bot: &TestBot, path: &str) -> Answer {
    Answer::to(bot.request(Method::GET, path).await).await
}

/// Asks with a session's cookie.
async fn visit_with(bot: &TestBot, cookie: &str, path: &str) -> Answer {
    Answer::to(
        bot.request(Method::GET, path)
            .await
            .header("cookie", cookie),
    )
    .await
}

/// Reads a page that is open to all.
async fn page(bot: &TestBot, path: &str) -> Text {
    let answer = visit(bot, path).await;
    assert_eq!(answer.status, StatusCode::OK, "{path}: {}", answer.body);
    answer.body
}

fn repo_path(bot: &TestBot) -> String {
    format!("/repositories/{}", bot.repo.0)
}

/// The page of the one signature of an issue or a pull request.
fn signature_path(bot: &TestBot, thread: Number) -> String {
    format!("{}/signatures/{}", repo_path(bot), bot.signature(thread))
}

/// The first group of each match, with HTML's escapes undone as far as addresses need.
fn all(pattern: &str, page: &Text) -> Vec<String> {
    let pattern = Regex::new(pattern).expect("bad pattern");
    let found = pattern.captures_iter(&page.0);
    found.map(|found| found[1].replace("&#38;", "&")).collect()
}

/// The ids of the signatures on a repository's page.
fn listed(page: &Text) -> Vec<String> {
    all(r#"class="title" href="\d+/signatures/(\w+)""#, page)
}

/// Reads the API without credentials.
async fn public_json(bot: &TestBot, path: &str) -> serde_json::Value {
    serde_json::from_str(&page(bot, &format!("/api/v1{path}")).await.0).expect("no JSON")
}

/// The ids that a visitor's search finds in CI's list, on the page and through the API alike.
pub async fn found(bot: &TestBot, text: &str) -> Vec<String> {
    let (repo, text) = (repo_path(bot), text.replace('#', "%23"));
    let on_page = listed(&page(bot, &format!("{repo}?q={text}")).await);
    let answer = public_json(bot, &format!("{repo}/signatures?q={text}")).await;
    let items = answer["items"].as_array().expect("no items").iter();
    let ids = Vec::from_iter(items.filter_map(|it| it["id"].as_str()));
    assert_eq!(on_page, ids, "{text}");
    on_page
}
