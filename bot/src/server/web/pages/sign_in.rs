//! Trades the admin token for a cookie, so that the token is never part of an address.

use askama::Template;
use axum::Form;
use axum::extract::State;
use axum::extract::rejection::FormRejection;
use axum::http::header::SET_COOKIE;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use serde::Deserialize;

use crate::server::context::Context;
use crate::server::site::{Layout, Page, Problem};
use crate::server::web::access::require_own_form;
use crate::server::web::extract::Asked;
use crate::server::web::session::Sessions;

#[derive(Deserialize)]
pub(super) struct Destination {
    /// Where to go afterwards, from the front page.
    #[serde(default)]
    next: String,
}

#[derive(Deserialize)]
pub(super) struct Credentials {
    token: String,
}

#[derive(Template)]
#[template(path = "dashboard/sign_in.html")]
pub(super) struct SignInPage {
    layout: Layout,
    is_possible: bool,
    was_wrong: bool,
}

pub(super) async fn show(State(context): State<Context>, layout: Layout) -> Page<SignInPage> {
    Page(SignInPage {
        layout,
        is_possible: context.settings.admin_token.is_some(),
        was_wrong: false,
    })
}

pub(super) async fn sign_in(
    State(context): State<Context>,
    layout: Layout,
    headers: HeaderMap,
    Asked(Destination { next }): Asked<Destination>,
    form: Result<Form<Credentials>, FormRejection>,
) -> Result<Response, Problem> {
    require_own_form(&headers)?;
    let Form(Credentials { token }) = form?;
    let sessions = Sessions::of(&context.settings);
    let Some(sessions) = sessions.filter(|_| context.is_admin_token(token.trim())) else {
        let Page(form) = show(State(context), layout).await;
        let page = Page(SignInPage {
            was_wrong: true,
            ..form
        });
        return Ok((StatusCode::FORBIDDEN, page).into_response());
    };
    let cookie = [(SET_COOKIE, sessions.begin(context.clock.now()))];
    Ok((cookie, Redirect::to(&on_this_site(&next))).into_response())
}

pub(super) async fn sign_out(
    State(context): State<Context>,
    headers: HeaderMap,
) -> Result<impl IntoResponse, Problem> {
    require_own_form(&headers)?;
    let cookie = Sessions::of(&context.settings).map(|sessions| [(SET_COOKIE, sessions.end())]);
    Ok((cookie, Redirect::to("./")))
}

/// After `./`, no text names a scheme or a host.
fn on_this_site(next: &str) -> String {
    let is_address = next.bytes().all(|byte| byte.is_ascii_graphic());
    format!("./{}", if is_address { next } else { "" })
}
