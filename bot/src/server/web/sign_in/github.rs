//! The trip to GitHub and back, with `state` and PKCE.
//!
//! What must be remembered meanwhile is in a cookie, so a trip that nobody finishes stores nothing.

use std::sync::Arc;

use alibi_config::{ServerSettings, parse_base_url};
use aws_lc_rs::digest::{SHA256, digest};
use axum::extract::{Extension, State};
use axum::http::HeaderMap;
use axum::http::header::HOST;
use axum::response::{AppendHeaders, IntoResponse, Redirect, Response};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use jiff::SignedDuration;
use serde::{Deserialize, Serialize};
use tokio::sync::Semaphore;

use super::{Destination, SignInPage, begin};
use crate::clients::github::{GitHubError, Grant};
use crate::server::context::Context;
use crate::server::secret::random_secret;
use crate::server::sessions::{Holder, SessionId};
use crate::server::setup::manifest::callback_url;
use crate::server::site::{Layout, Problem};
use crate::server::web::cookies::SIGN_IN;
use crate::server::web::extract::Asked;
use crate::server::web::session;

/// As long as GitHub's code lasts.
const LONGEST_TRIP: SignedDuration = SignedDuration::from_mins(10);

#[derive(Serialize, Deserialize)]
struct Trip {
    /// Shows that the browser which comes back is the one that left.
    state: String,
    /// Makes the code useless to whoever else sees it.
    verifier: String,
    next: String,
}

/// What GitHub adds to the address. It has no code if the person declined.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Callback {
    code: String,
    state: String,
    error: String,
}

pub(super) async fn leave(
    State(context): State<Context>,
    headers: HeaderMap,
    Asked(to): Asked<Destination>,
) -> Result<Response, Problem> {
    let client = context.app_client().await?.ok_or_else(Problem::not_found)?;
    let trip = Trip {
        state: random_secret()?,
        verifier: random_secret()?,
        next: to.path().to_owned(),
    };
    let challenge = BASE64_URL_SAFE_NO_PAD.encode(digest(&SHA256, trip.verifier.as_bytes()));
    let query = [
        ("client_id", client.id.as_str()),
        ("redirect_uri", &redirect_uri(&context.settings, &headers)?),
        ("state", &trip.state),
        ("code_challenge", &challenge),
        ("code_challenge_method", "S256"),
    ];
    let query = serde_urlencoded::to_string(query).unwrap_or_default();
    let url = format!(
        "{}login/oauth/authorize?{query}",
        context.settings.github_web_url()
    );
    let trip = serde_urlencoded::to_string(trip).unwrap_or_default();
    Ok((
        [SIGN_IN.set(trip, LONGEST_TRIP, &context.settings)],
        Redirect::to(&url),
    )
        .into_response())
}

pub(super) async fn come_back(
    State(context): State<Context>,
    Extension(slots): Extension<Arc<Semaphore>>,
    layout: Layout,
    headers: HeaderMap,
    Asked(callback): Asked<Callback>,
) -> Result<Response, Problem> {
    let trip = SIGN_IN
        .read(&headers)
        .and_then(|it| serde_urlencoded::from_str::<Trip>(&it).ok());
    let to = Destination {
        next: trip.as_ref().map(|it| it.next.clone()).unwrap_or_default(),
    };
    let outcome = match (
        trip.filter(|it| it.state == callback.state),
        slots.try_acquire(),
    ) {
        (None, _) => Err(NOT_FROM_HERE),
        _ if callback.code.is_empty() => Err(without_code(&callback.error)),
        (_, Err(_)) => Err("Too many people are signing in at the moment. Try again."),
        (Some(trip), Ok(_slot)) => {
            let grant = Grant {
                code: &callback.code,
                verifier: &trip.verifier,
                redirect_uri: &redirect_uri(&context.settings, &headers)?,
            };
            redeem(&context, grant).await?
        }
    };
    match outcome {
        Ok((id, holder)) => {
            let session = begin(&context, &headers, &id, holder).await?;
            let cookies = AppendHeaders([session, SIGN_IN.remove(&context.settings)]);
            Ok((cookies, to.redirect(&layout)).into_response())
        }
        Err(mistake) => Ok(SignInPage::new(&context, layout, &to)
            .await?
            .refusing(mistake)),
    }
}

/// A new session, or what to tell the person.
type Outcome = Result<(SessionId, Holder), &'static str>;

async fn redeem(context: &Context, grant: Grant<'_>) -> Result<Outcome, Problem> {
    let (Some(client), Some(active)) = (context.app_client().await?, context.active().await?)
    else {
        return Err(Problem::not_found());
    };
    let (github, web_url) = (&active.app.github, context.settings.github_web_url());
    let identified = session::in_time(async {
        let token = github.user_token(&web_url, &client, grant).await?;
        Ok((github.as_user(token.clone()).account().await?, token))
    });
    let (account, token) = match identified.await {
        Ok(identified) => identified,
        Err(error) => return Ok(Err(not_identified(&error))),
    };
    let id = SessionId::random(Some(&account))?;
    let sealed_token = id.seal(&token);
    let checked = session::check(account, token, context)
        .await?
        .zip(sealed_token);
    let session = checked.map(|(person, sealed_token)| {
        (
            id,
            Holder::Person {
                person,
                sealed_token,
            },
        )
    });
    Ok(session.ok_or(TRY_AGAIN))
}

/// The request's own headers may stand in for the public URL: GitHub accepts only a registered one.
fn redirect_uri(settings: &ServerSettings, headers: &HeaderMap) -> Result<String, Problem> {
    let header = |name| headers.get(name).and_then(|it| it.to_str().ok());
    let asked = || {
        let scheme = header("x-forwarded-proto").unwrap_or("http");
        parse_base_url(&format!("{scheme}://{}", header(HOST.as_str())?)).ok()
    };
    let root = settings.public_url.clone().or_else(asked);
    let root = root.ok_or_else(|| Problem::bad_request("The request names no host."))?;
    Ok(callback_url(&root))
}

const NOT_FROM_HERE: &str =
    "This sign-in took over ten minutes, or did not start in this browser. Try again.";
const TRY_AGAIN: &str = "GitHub did not confirm the sign-in. Try again.";
const WRONG_CALLBACK: &str =
    "The App on GitHub lacks this server's callback URL. Ask the operator to add it.";

fn without_code(error: &str) -> &'static str {
    match error {
        "access_denied" => "You cancelled the sign-in on GitHub.",
        "redirect_uri_mismatch" => WRONG_CALLBACK,
        _ => TRY_AGAIN,
    }
}

fn not_identified(error: &GitHubError) -> &'static str {
    tracing::info!("a sign-in failed: {error}");
    match error {
        GitHubError::Refused { message, .. } if message == "incorrect_client_credentials" => {
            "GitHub does not accept this server's client id and secret. Ask the operator to renew them."
        }
        GitHubError::Refused { message, .. } => without_code(message),
        _ => TRY_AGAIN,
    }
}
