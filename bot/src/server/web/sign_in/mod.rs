//! Signing in, with GitHub or with the admin token, and signing out.

mod github;

use std::sync::Arc;

use askama::Template;
use axum::extract::State;
use axum::extract::rejection::FormRejection;
use axum::http::{HeaderMap, HeaderName, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use axum::{Extension, Form, Router};
use serde::Deserialize;
use tokio::sync::Semaphore;

use super::access::require_own_form;
use super::cookies::SESSION;
use super::extract::Asked;
use super::session;
use crate::server::context::Context;
use crate::server::sessions::{Holder, SessionId};
use crate::server::site::{Layout, Page, Problem};

/// A cookie must hold it.
const LONGEST_DESTINATION: usize = 1000;
const CALLBACKS_AT_ONCE: usize = 16;

pub fn routes() -> Router<Context> {
    Router::new()
        .route("/sign-in", get(show).post(with_admin_token))
        .route("/sign-in/github", get(github::leave))
        .route("/sign-out", post(sign_out))
}

/// It waits for GitHub, so it has a bound of its own and takes no page's turn.
pub fn callback_route(context: &Context) -> Router {
    let slots = Arc::new(Semaphore::new(CALLBACKS_AT_ONCE));
    let callback = get(github::come_back).layer(Extension(slots));
    Router::new()
        .route("/sign-in/callback", callback)
        .with_state(context.clone())
}

#[derive(Deserialize)]
struct Destination {
    /// Where to go afterwards, from the front page.
    #[serde(default)]
    next: String,
}

impl Destination {
    fn path(&self) -> &str {
        let is_address = self.next.bytes().all(|byte| byte.is_ascii_graphic());
        match is_address && self.next.len() <= LONGEST_DESTINATION {
            true => &self.next,
            false => "",
        }
    }

    /// After `./` or `../`, no text names a scheme or a host.
    fn redirect(&self, layout: &Layout) -> Redirect {
        Redirect::to(&format!("{}{}", layout.root, self.path()))
    }
}

#[derive(Template)]
#[template(path = "dashboard/sign_in.html")]
struct SignInPage {
    layout: Layout,
    /// Where signing in with GitHub starts, if the App has a client.
    github_url: Option<String>,
    has_admin_token: bool,
    is_required: bool,
    next: String,
    mistake: Option<&'static str>,
}

impl SignInPage {
    async fn new(context: &Context, layout: Layout, to: &Destination) -> Result<Self, Problem> {
        // GitHub comes back to the public address, so that is where the cookie must be set.
        let public_url = context.settings.public_url.as_ref();
        let root = public_url.map_or(layout.root.as_str(), |url| url.as_str());
        Ok(Self {
            github_url: (context.app_client().await?).map(|_| format!("{root}sign-in/github")),
            has_admin_token: context.settings.admin_token.is_some(),
            is_required: context.settings.sign_in.is_required,
            next: to.path().to_owned(),
            mistake: None,
            layout,
        })
    }

    fn refusing(mut self, mistake: &'static str) -> Response {
        self.mistake = Some(mistake);
        (StatusCode::FORBIDDEN, Page(self)).into_response()
    }
}

async fn show(
    State(context): State<Context>,
    layout: Layout,
    Asked(to): Asked<Destination>,
) -> Result<Page<SignInPage>, Problem> {
    SignInPage::new(&context, layout, &to).await.map(Page)
}

#[derive(Deserialize)]
struct Credentials {
    token: String,
}

/// Trades the token for a cookie, so that it is never part of an address.
async fn with_admin_token(
    State(context): State<Context>,
    layout: Layout,
    headers: HeaderMap,
    Asked(to): Asked<Destination>,
    form: Result<Form<Credentials>, FormRejection>,
) -> Result<Response, Problem> {
    require_own_form(&headers)?;
    let Form(Credentials { token }) = form?;
    let admin_token = context.settings.admin_token.as_ref();
    let Some(token) = admin_token.filter(|_| context.is_admin_token(token.trim())) else {
        let page = SignInPage::new(&context, layout, &to).await?;
        return Ok(page.refusing("That is not the admin token."));
    };
    let id = SessionId::random(None)?;
    let holder = Holder::Operator {
        proof: id.proof_of(token),
    };
    let cookie = begin(&context, &headers, &id, holder).await?;
    Ok(([cookie], to.redirect(&layout)).into_response())
}

/// Starts a session in place of any that the browser has. Returns the header for its cookie.
async fn begin(
    context: &Context,
    headers: &HeaderMap,
    id: &SessionId,
    holder: Holder,
) -> Result<(HeaderName, String), Problem> {
    end(context, headers).await?;
    let cookie = SESSION.set(id.to_cookie(), holder.lifetime(), &context.settings);
    context.sessions().begin(id, holder).await?;
    Ok(cookie)
}

async fn end(context: &Context, headers: &HeaderMap) -> Result<(), Problem> {
    if let Some(id) = session::id_in(headers) {
        context.sessions().end(&id).await?;
    }
    Ok(())
}

async fn sign_out(
    State(context): State<Context>,
    headers: HeaderMap,
) -> Result<impl IntoResponse, Problem> {
    require_own_form(&headers)?;
    end(&context, &headers).await?;
    Ok(([SESSION.remove(&context.settings)], Redirect::to("./")))
}
