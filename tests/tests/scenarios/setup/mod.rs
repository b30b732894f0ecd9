//! From an empty data folder to a working App, by the setup page.

mod conversion;
mod step_three;

use alibi_bot::{Clock, Server};
use regex::Regex;
use reqwest::{RequestBuilder, StatusCode};
use serde_json::Value;
use url::Url;

use crate::prelude::*;

const PUBLIC_URL: &str = "https://alibi.example.org";
const CONVERSION: Route = Route("POST /app-manifests/*");

/// Somebody with a browser and the link that a new server printed.
struct Visitor {
    bot: TestBot,
    server: Server,
    token: String,
}

struct Page {
    status: StatusCode,
    text: Text,
}

impl Visitor {
    async fn arrive() -> Self {
        let bot = TestBot::stopped(Clock::system()).await;
        bot.deployment().forget_credentials();
        Self::at_new_server(bot).await
    }

    async fn at_new_server(bot: TestBot) -> Self {
        let server = Server::start(bot.deployment().settings(), bot.clock.clone());
        let server = server.await.expect("the server did not start");
        let link = server.setup_link().expect("there is nothing to set up");
        let token = link
            .split_once("/setup?token=")
            .expect("no token")
            .1
            .to_owned();
        Self { bot, server, token }
    }

    fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.server.address())
    }

    async fn open_link(&self, token: &str) -> Page {
        open(&self.url(&format!("/setup?token={token}"))).await
    }

    async fn answer(&self, public_url: &str, organization: &str) -> Page {
        let form = [
            ("token", self.token.as_str()),
            ("public_url", public_url),
            ("organization", organization),
        ];
        Page::of(loopback_client().post(self.url("/setup")).form(&form)).await
    }

    /// Fills in the form and confirms on GitHub. Gives the address that GitHub sends back to.
    async fn create_app(&self) -> String {
        self.create_app_at(PUBLIC_URL).await
    }

    async fn create_app_at(&self, public_url: &str) -> String {
        let review = self.answer(public_url, "acme").await;
        let to_github = loopback_client().post(review.attribute("action"));
        let to_github = to_github.form(&[("manifest", review.attribute("value"))]);
        let answer = to_github.send().await.expect("GitHub did not answer");
        let location = answer.headers()["location"].to_str();
        location.expect("not an address").to_owned()
    }

    async fn assert_still_unfinished(&self) {
        assert_eq!(self.open_link(&self.token).await.status, StatusCode::OK);
        assert!(!self.bot.deployment().data_dir().join("app.json").exists());
    }
}

impl Page {
    async fn of(request: RequestBuilder) -> Self {
        let response = request.send().await.expect("the server did not answer");
        Self {
            status: response.status(),
            text: Text(response.text().await.expect("the answer broke off")),
        }
    }

    /// The value of the page's first such attribute.
    fn attribute(&self, name: &str) -> String {
        let pattern = Regex::new(&format!(r#" {name}="([^"]*)""#)).expect("bad pattern");
        pattern.captures(&self.text.0).expect(name)[1].replace("&#34;", "\"")
    }

    #[track_caller]
    fn is(&self, status: StatusCode) -> &Text {
        assert_eq!(self.status, status, "{}", self.text);
        &self.text
    }
}

async fn open(url: &str) -> Page {
    Page::of(loopback_client().get(url)).await
}

/// With its query.
fn path_of(address: &str) -> &str {
    &address[address.find("/setup").expect("no setup page")..]
}

/// Installs the App with its webhooks going to `server`, and waits for that server's work.
async fn assert_at_work(bot: &TestBot, server: &Server) {
    bot.github.world().app.webhook_url = format!("http://{}/webhook", server.address());
    bot.github.world().install(bot.repo);
    for webhook in bot.github.take_webhooks() {
        assert_eq!(
            bot.github.deliver(&webhook).await,
            Some(StatusCode::ACCEPTED)
        );
    }
    server.drain().await.unwrap();
    assert!(!bot.github.calls(Route::NEW_TOKEN).is_empty());
}

#[tokio::test]
async fn the_server_begins_work_without_a_restart_and_remembers_its_app() {
    let visitor = Visitor::arrive().await;
    let done = open(&visitor.create_app().await).await;
    (done.is(StatusCode::OK).has("/installations/new")).lacks("PRIVATE KEY");
    let Visitor { bot, server, .. } = visitor;
    assert_at_work(&bot, &server).await;

    server.stop().await;
    bot.start_server().await;
    bot.trunk_run(LEDGER).await;
    assert_eq!(bot.issues().len(), 1);
    Text(bot.export().await)
        .lacks("PRIVATE KEY")
        .lacks(CLIENT_SECRET);
    Text(bot.admin_get("/sign-in").await).has("Continue with GitHub");
}

#[cfg(unix)]
#[tokio::test]
async fn on_sled_only_the_owner_can_read_the_credentials() {
    use std::os::unix::fs::PermissionsExt;

    let bot = TestBot::stopped(Clock::system()).await;
    bot.deployment().forget_credentials();
    bot.deployment().unset("ALIBI_DATABASE_URL");
    let visitor = Visitor::at_new_server(bot).await;
    open(&visitor.create_app().await).await.is(StatusCode::OK);

    let file = visitor.bot.deployment().data_dir().join("app.json");
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[tokio::test]
async fn the_manifest_is_the_one_in_deploy() {
    let bot = TestBot::stopped(Clock::system()).await;
    bot.deployment().forget_credentials();
    bot.deployment().set("ALIBI_PUBLIC_URL", PUBLIC_URL);
    let visitor = Visitor::at_new_server(bot).await;

    let posted = visitor.answer(PUBLIC_URL, "").await.attribute("value");
    let posted: Value = posted.parse().unwrap();
    let committed: Value = include_str!("../../../../deploy/app-manifest.json")
        .parse()
        .unwrap();
    assert!(
        posted == committed,
        "deploy/app-manifest.json should be {posted:#}"
    );
}

#[tokio::test]
async fn the_app_is_made_for_a_user_or_an_organisation() {
    let visitor = Visitor::arrive().await;
    for (organization, path) in [
        ("", "/settings/apps/new"),
        ("@acme", "/organizations/acme/settings/apps/new"),
    ] {
        let action = visitor
            .answer(PUBLIC_URL, organization)
            .await
            .attribute("action");
        assert_eq!(Url::parse(&action).unwrap().path(), path);
        assert!(!action.contains(&visitor.token));
    }
}

#[tokio::test]
async fn the_browser_returns_the_way_that_it_came_whatever_the_public_url() {
    let visitor = Visitor::arrive().await;
    let query = [
        ("token", &*visitor.token),
        ("public_url", "https://mistyped.example.org"),
    ];
    let review = Url::parse_with_params(&visitor.url("/setup/review"), query).unwrap();
    let through_proxy = (loopback_client().get(review))
        .header("x-forwarded-for", "192.0.2.1")
        .header("referer", "https://ci.example.org/alibi/setup?token=x");

    let manifest: Value = Page::of(through_proxy)
        .await
        .attribute("value")
        .parse()
        .unwrap();

    assert_eq!(
        manifest["redirect_url"],
        "https://ci.example.org/alibi/setup/callback"
    );
}

#[tokio::test]
async fn a_mistake_brings_the_form_back_with_what_was_typed_as_text() {
    let visitor = Visitor::arrive().await;
    let form = visitor.answer("alibi.example.org", "\"><b>acme").await;
    (form.is(StatusCode::BAD_REQUEST))
        .has("starts with https://")
        .has(r#"value="alibi.example.org""#)
        .lacks("<b>");
}

#[tokio::test]
async fn a_link_works_only_if_it_is_whole_recent_and_unused() {
    let mut visitor = Visitor::arrive().await;
    for token in ["", &visitor.token[1..], "one&token=another"] {
        let page = visitor.open_link(token).await;
        page.is(StatusCode::FORBIDDEN).has("Open the whole link");
    }
    visitor.bot.clock.advance(DAY);
    visitor
        .answer(PUBLIC_URL, "")
        .await
        .is(StatusCode::FORBIDDEN);

    visitor.server.stop().await;
    visitor = Visitor::at_new_server(visitor.bot).await;
    let (first, second) = (visitor.create_app().await, visitor.create_app().await);
    open(&first).await.is(StatusCode::OK);
    for page in [open(&second).await, visitor.open_link(&visitor.token).await] {
        page.is(StatusCode::FORBIDDEN).has("already set up");
    }
    assert_eq!(visitor.bot.github.calls(CONVERSION).len(), 1);
}

#[tokio::test]
async fn a_wrong_state_or_code_stores_nothing() {
    let visitor = Visitor::arrive().await;
    let back = visitor.create_app().await;

    let foreign = open(&back.replace("state=", "state=0")).await;
    foreign.is(StatusCode::FORBIDDEN).has("Begin again");
    assert!(visitor.bot.github.calls(CONVERSION).is_empty());
    let spent = open(&back.replace("code=", "code=0")).await;
    spent.is(StatusCode::BAD_REQUEST).has("begin again");
    visitor.assert_still_unfinished().await;
}

#[tokio::test]
async fn a_conversion_that_github_fails_can_be_tried_again() {
    let visitor = Visitor::arrive().await;
    let back = visitor.create_app().await;
    visitor.bot.github.inject(Fault::Error.on(CONVERSION));

    open(&back).await.is(StatusCode::BAD_GATEWAY).has("Reload");
    visitor.assert_still_unfinished().await;
    open(&back).await.is(StatusCode::OK);
}

#[tokio::test]
#[ignore = "needs PostgreSQL: set ALIBI_TEST_DATABASE_URL"]
async fn one_replicas_link_works_on_another_and_the_app_reaches_both() {
    let first = Visitor::arrive().await;
    let mut second = Visitor::at_new_server(first.bot.clone()).await;
    second.token = first.token.clone();

    let back = second.create_app().await;
    open(&back).await.is(StatusCode::OK);
    open(&first.url(path_of(&back))).await.is(StatusCode::OK);
    assert_at_work(&first.bot, &first.server).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL: set ALIBI_TEST_DATABASE_URL"]
async fn an_app_made_on_sled_moves_along_to_postgresql() {
    let bot = TestBot::stopped(Clock::system()).await;
    let deployment = bot.deployment();
    let database = deployment.get("ALIBI_DATABASE_URL").unwrap();
    deployment.forget_credentials();
    deployment.unset("ALIBI_DATABASE_URL");
    let visitor = Visitor::at_new_server(bot.clone()).await;
    open(&visitor.create_app().await).await.is(StatusCode::OK);
    visitor.server.stop().await;

    deployment.set("ALIBI_DATABASE_URL", database);
    bot.start_server().await;
    deployment.set(
        "ALIBI_DATA_DIR",
        deployment.folder().join("empty").display(),
    );
    bot.restart().await;
    bot.install().await;
    assert!(!bot.github.calls(Route::NEW_TOKEN).is_empty());
}
