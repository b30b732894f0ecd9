//! The dashboard and the JSON API, as a visitor and as the operator meet them.

mod access;
mod api;
mod browser;
mod chromium;
mod dry_run;
mod hidden;
mod pages;
mod sign_in;
mod track_record;
mod triage;
mod week;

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
