//! Refusals and failures, as a page or as JSON, whichever the client asks for.

use std::collections::BTreeMap;

use askama::Template;
use axum::extract::Request;
use axum::extract::rejection::FormRejection;
use axum::http::header::{ACCEPT, CONTENT_LENGTH, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use serde::Serialize;
use utoipa::openapi::{self, Content, Ref, RefOr, ResponseBuilder};
use utoipa::{IntoResponses, ToSchema};

use super::{Layout, Page};
use crate::store::kv::StoreError;

/// Why a request has no answer.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Problem {
    #[serde(skip)]
    status: StatusCode,
    /// What is wrong, for a person to read.
    #[serde(rename = "error")]
    message: String,
}

impl Problem {
    pub fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self {
            status,
            message: message.into(),
        }
    }

    pub fn bad_request(message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    /// The same for what is missing and for what is hidden, so that neither gives the other away.
    pub fn not_found() -> Self {
        let message = "There is nothing at this address, or nothing that you may see. \
                       A private repository needs a sign-in with access to it, and a hidden crash \
                       one with write access.";
        Self::new(StatusCode::NOT_FOUND, message)
    }

    pub(super) fn wrong_method(method: &Method) -> Self {
        let message = format!("This is one of Alibi's addresses, but it takes no {method}.");
        Self::new(StatusCode::METHOD_NOT_ALLOWED, message)
    }

    /// The cause goes to the log, since anyone may be asking.
    pub fn internal(cause: &dyn std::fmt::Display) -> Self {
        tracing::error!(%cause, "cannot answer a request");
        let message = "Alibi could not answer. The server's log has the cause.";
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, message)
    }

    fn heading(&self) -> &'static str {
        match self.status {
            StatusCode::BAD_REQUEST => "Alibi cannot read that request",
            StatusCode::UNAUTHORIZED => "This needs a sign-in",
            StatusCode::FORBIDDEN | StatusCode::METHOD_NOT_ALLOWED => "That is not allowed",
            StatusCode::NOT_FOUND => "Nothing to see here",
            _ => "Something went wrong",
        }
    }

    fn may_need_sign_in(&self) -> bool {
        [StatusCode::UNAUTHORIZED, StatusCode::NOT_FOUND].contains(&self.status)
    }
}

impl From<StoreError> for Problem {
    fn from(error: StoreError) -> Self {
        let mut problem = Self::internal(&error);
        if matches!(
            error,
            StoreError::Unavailable(_) | StoreError::Damaged { .. }
        ) {
            problem.status = StatusCode::SERVICE_UNAVAILABLE;
        }
        problem
    }
}

impl From<anyhow::Error> for Problem {
    fn from(error: anyhow::Error) -> Self {
        Self::internal(&format_args!("{error:#}"))
    }
}

impl From<FormRejection> for Problem {
    fn from(rejection: FormRejection) -> Self {
        Self::bad_request(rejection.body_text())
    }
}

/// JSON, which [`present`] may replace.
impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let challenge = (self.status == StatusCode::UNAUTHORIZED)
            .then_some([(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"))]);
        (self.status, challenge, Extension(self.clone()), Json(self)).into_response()
    }
}

#[derive(Template)]
#[template(path = "problem.html")]
struct ProblemPage {
    layout: Layout,
    problem: Problem,
}

/// Turns a problem into a page for those who want one.
pub async fn present(request: Request, next: Next) -> Response {
    let accept = request.headers().get(ACCEPT);
    let accept = accept.and_then(|value| value.to_str().ok());
    let wants_page = wants_page(accept.unwrap_or_default(), request.uri().path());
    let layout = Layout::at(request.uri());

    let mut response = next.run(request).await;
    let problem = response.extensions_mut().remove::<Problem>();
    let Some(problem) = problem.filter(|_| wants_page) else {
        return response;
    };
    let (mut head, _) = response.into_parts();
    let (page, body) = (Page(ProblemPage { layout, problem }).into_response()).into_parts();
    head.headers.remove(CONTENT_LENGTH);
    head.headers.extend(page.headers);
    Response::from_parts(head, body)
}

/// The format that the client names first. If it names neither, the address decides.
fn wants_page(accept: &str, path: &str) -> bool {
    match (accept.find("text/html"), accept.find("application/json")) {
        (Some(html), Some(json)) => html < json,
        (Some(_), None) => true,
        (None, Some(_)) => false,
        (None, None) => !path.starts_with("/api/"),
    }
}

/// The refusals that any route may give, for the OpenAPI description.
pub struct Refusals;

impl IntoResponses for Refusals {
    fn responses() -> BTreeMap<String, RefOr<openapi::Response>> {
        let refusal = |(status, meaning): (&str, &str)| {
            let problem = Content::new(Some(Ref::from_schema_name(Problem::name())));
            let response = ResponseBuilder::new().description(meaning);
            (
                status.to_owned(),
                response.content("application/json", problem).into(),
            )
        };
        let refusals = [
            ("400", "A parameter is wrong."),
            (
                "401",
                "The admin token is wrong, or it or a sign-in is needed.",
            ),
            ("404", "There is no such thing, or it is private or hidden."),
        ];
        refusals.map(refusal).into()
    }
}
