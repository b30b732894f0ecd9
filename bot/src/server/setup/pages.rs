//! The manifest flow: a form, a review that is posted to GitHub, and the way back from there.
//!
//! Every step is the answer to a GET, so that Back and a reload work on each.

use alibi_config::parse_base_url;
use askama::Template;
use axum::Router;
use axum::extract::rejection::{FormRejection, QueryRejection};
use axum::extract::{Form, Query, State};
use axum::http::{HeaderMap, Method, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use jiff::SignedDuration;
use url::Url;

use super::conversion::{Callback, Failure};
use super::form::{Answers, Plan};
use super::obstacle::Obstacle;
use super::{Reader, Setup, manifest};
use crate::server::site::{Layout, Page, policy_with_forms_to};

/// How long a request waits for a conversion, before it says that GitHub is slow.
const PATIENCE: SignedDuration = SignedDuration::from_secs(10);

pub fn routes() -> Router<Setup> {
    Router::new()
        .route("/setup", get(ask).post(review))
        .route("/setup/review", get(review).post(review))
        .route("/setup/callback", get(finish).post(finish))
        .route("/setup/done", get(see_again).post(see_again))
}

#[derive(Template)]
#[template(path = "setup/form.html")]
struct FormPage {
    layout: Layout,
    answers: Answers,
    mistake: Option<String>,
    port: u16,
}

#[derive(Template)]
#[template(path = "setup/review.html")]
struct ReviewPage {
    layout: Layout,
    answers: Answers,
    plan: Plan,
    github: Url,
    registration_url: String,
    manifest_json: String,
}

#[derive(Template)]
#[template(path = "setup/waiting.html")]
struct WaitingPage {
    layout: Layout,
}

async fn ask(
    State(setup): State<Setup>,
    layout: Layout,
    answers: Result<Query<Answers>, QueryRejection>,
) -> Response {
    // What cannot be read has no token, and gets that page.
    let Query(mut answers) = answers.unwrap_or_default();
    if let Err(obstacle) = setup.admit(&answers.token).await {
        return obstacle.page(layout);
    }
    if let (Some(url), "") = (&setup.0.settings.public_url, answers.public_url.as_str()) {
        answers.public_url = url.to_string();
    }
    setup.form(layout, answers, None)
}

async fn review(
    State(setup): State<Setup>,
    layout: Layout,
    headers: HeaderMap,
    answers: Result<Form<Answers>, FormRejection>,
) -> Response {
    let Form(answers) = answers.unwrap_or_default();
    let state = match setup.admit(&answers.token).await {
        Ok(state) => state,
        Err(obstacle) => return obstacle.page(layout),
    };
    let github = setup.0.settings.github_web_url();
    let plan = match answers.check(&github) {
        Ok(plan) => plan,
        Err(mistake) => {
            let form = setup.form(layout, answers, Some(mistake));
            return (StatusCode::BAD_REQUEST, form).into_response();
        }
    };
    let browser_url = setup.browser_url(&headers, &plan.public_url);
    let page = ReviewPage {
        layout,
        answers,
        registration_url: plan.registration_url(&github, &state),
        manifest_json: manifest::manifest(&plan.name(), &plan.public_url, &browser_url).to_string(),
        plan,
        github: github.clone(),
    };
    (policy_with_forms_to(&github), Page(page)).into_response()
}

/// Where GitHub sends the browser back to. The address goes on working, as step 3.
async fn finish(
    State(setup): State<Setup>,
    layout: Layout,
    method: Method,
    uri: Uri,
    callback: Result<Query<Callback>, QueryRejection>,
) -> Response {
    let Query(callback) = callback.unwrap_or_default();
    let (clock, adopter) = (&setup.0.clock, setup.clone());
    let deadline = clock.now() + PATIENCE;
    // A code works once, so a browser that gives up must not stop the work halfway.
    let adoption = tokio::spawn(async move { adopter.adopt(&callback).await });
    let adopted = tokio::select! {
        adopted = adoption => adopted.unwrap_or(Err(Obstacle::Failed(Failure::Interrupted))),
        () = clock.sleep_until(deadline) => {
            return (StatusCode::ACCEPTED, Page(WaitingPage { layout })).into_response();
        }
    };
    match adopted {
        Ok(()) => setup.step_three(Reader::Maker, &method, &uri).await,
        Err(obstacle) => obstacle.page(layout),
    }
}

/// Step 3, for the holder of a setup link.
async fn see_again(
    State(setup): State<Setup>,
    layout: Layout,
    method: Method,
    uri: Uri,
    answers: Result<Query<Answers>, QueryRejection>,
) -> Response {
    let Query(answers) = answers.unwrap_or_default();
    match setup.admit(&answers.token).await {
        Err(Obstacle::LinkUsed(_)) => setup.step_three(Reader::Operator, &method, &uri).await,
        Err(obstacle) => obstacle.page(layout),
        Ok(_) => setup.form(layout, answers, None),
    }
}

impl Setup {
    fn form(&self, layout: Layout, answers: Answers, mistake: Option<String>) -> Response {
        let port = self.0.settings.listen.port();
        let page = Page(FormPage {
            layout,
            answers,
            mistake,
            port,
        });
        // So that the next step, and no other site, learns where the browser found this one.
        ([(header::REFERRER_POLICY, "same-origin")], page).into_response()
    }

    /// Where GitHub should send the browser back to: the way that it came. The public URL may be
    /// mistyped, or forward nothing but webhooks.
    fn browser_url(&self, headers: &HeaderMap, public_url: &Url) -> Url {
        if let Some(root) = referring_root(headers) {
            return root;
        }
        // Without that word from the browser, only one that came straight to this server is known.
        let is_proxied = self.0.settings.public_url.is_some()
            || ["forwarded", "x-forwarded-for"]
                .iter()
                .any(|name| headers.contains_key(*name));
        let host = headers
            .get(header::HOST)
            .and_then(|host| host.to_str().ok());
        host.and_then(|host| parse_base_url(&format!("http://{host}")).ok())
            .filter(|direct| !is_proxied && direct.host() != public_url.host())
            .unwrap_or_else(|| public_url.clone())
    }
}

/// The front page's address as the browser has it, with whatever a proxy adds.
fn referring_root(headers: &HeaderMap) -> Option<Url> {
    let referrer = headers.get(header::REFERER)?.to_str().ok()?;
    let (root, _) = referrer.split('?').next()?.rsplit_once("/setup")?;
    parse_base_url(root).ok()
}
