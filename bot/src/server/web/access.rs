//! Who is asking, and what they may see.

use axum::extract::FromRequestParts;
use axum::http::header::AUTHORIZATION;
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};

use super::session::Sessions;
use crate::model::Repo;
use crate::server::context::Context;
use crate::server::site::Problem;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Viewer {
    Visitor,
    /// Has shown the admin token.
    Operator,
}

impl Viewer {
    pub fn may_see(self, repo: &Repo) -> bool {
        self.is_operator() || repo.is_public()
    }

    pub fn is_operator(self) -> bool {
        self == Self::Operator
    }

    pub fn require_operator(self) -> Result<(), Problem> {
        let message = "Sign in, or send the admin token as a bearer token.";
        (self.is_operator().then_some(())).ok_or(Problem::new(StatusCode::UNAUTHORIZED, message))
    }
}

impl FromRequestParts<Context> for Viewer {
    type Rejection = Problem;

    async fn from_request_parts(request: &mut Parts, context: &Context) -> Result<Self, Problem> {
        let Some(sessions) = Sessions::of(&context.settings) else {
            return Ok(Self::Visitor);
        };
        let (headers, now) = (&request.headers, context.clock.now());
        if context.is_admin(headers) || sessions.is_live(headers, now) {
            return Ok(Self::Operator);
        }
        // Another scheme is meant for a proxy in front of the server.
        match headers.get(AUTHORIZATION) {
            Some(header) if header.as_bytes().starts_with(b"Bearer ") => Err(Problem::new(
                StatusCode::UNAUTHORIZED,
                "That is not the admin token.",
            )),
            _ => Ok(Self::Visitor),
        }
    }
}

/// Refuses a form that the browser says was sent from another origin, which may share our cookie.
pub fn require_own_form(headers: &HeaderMap) -> Result<(), Problem> {
    match headers.get("sec-fetch-site") {
        Some(site) if site != "same-origin" => {
            let message = "This form was sent from another site.";
            Err(Problem::new(StatusCode::FORBIDDEN, message))
        }
        _ => Ok(()),
    }
}
