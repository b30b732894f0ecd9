//! The manifest flow: a form, a review that is posted to GitHub, and the way back from there.

use alibi_config::parse_base_url;
use askama::Template;
use axum::Router;
use axum::extract::rejection::{FormRejection, QueryRejection};
use axum::extract::{Form, Query, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use url::Url;

use super::form::{Answers, Plan};
use super::obstacle::Obstacle;
use super::steps::{Callback, Created};
use super::{Setup, manifest};
use crate::server::site::{Layout, Page, policy_with_forms_to};

pub fn routes() -> Router<Setup> {
    Router::new()
        .route("/setup", get(ask).post(review))
        .route("/setup/callback", get(finish))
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
    registration_url: String,
    manifest_json: String,
}

#[derive(Template)]
#[template(path = "setup/done.html")]
struct DonePage {
    layout: Layout,
    created: Created,
    stored_in: String,
    has_public_url: bool,
    has_admin_token: bool,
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
    setup.form(layout, answers, None).into_response()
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
    };
    (policy_with_forms_to(&github), Page(page)).into_response()
}

async fn finish(
    State(setup): State<Setup>,
    layout: Layout,
    callback: Result<Query<Callback>, QueryRejection>,
) -> Response {
    let Query(callback) = callback.unwrap_or_default();
    // A code works once, so a browser that gives up must not stop the work halfway.
    let adoption = setup.clone();
    let adoption = tokio::spawn(async move { adoption.adopt(callback).await });
    match adoption
        .await
        .unwrap_or_else(|error| Err(Obstacle::NotStored(error.into())))
    {
        Ok(created) => Page(DonePage {
            layout,
            created,
            stored_in: setup.0.credential_store.place(),
            has_public_url: setup.0.settings.public_url.is_some(),
            has_admin_token: setup.0.settings.admin_token.is_some(),
        })
        .into_response(),
        Err(obstacle) => obstacle.page(layout),
    }
}

impl Setup {
    fn form(&self, layout: Layout, answers: Answers, mistake: Option<String>) -> Page<FormPage> {
        let port = self.0.settings.listen.port();
        Page(FormPage {
            layout,
            answers,
            mistake,
            port,
        })
    }

    /// Where GitHub should send the browser back to. One that came straight to this server, as
    /// from `localhost`, returns the same way: the public URL may forward nothing but webhooks.
    fn browser_url(&self, headers: &HeaderMap, public_url: &Url) -> Url {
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
