//! `POST /webhook`: verify a delivery, store its jobs, and only then acknowledge it.

mod events;
mod job_runs;
mod payload;

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use aws_lc_rs::hmac;
use axum::Router;
use axum::body::Body;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::routing::post;
use futures_util::TryStreamExt;
use serde::de::IgnoredAny;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::timeout;

use crate::model::Job;
use crate::server::context::Context;
use crate::store::queue::Receipt;

/// GitHub sends nothing larger.
const LARGEST_BODY: usize = 25 << 20;
/// Anyone can send a body, and it must be held to be verified. Beyond this size, few are at once.
const LARGE_BODY: usize = 1 << 20;
const LARGE_BODIES_AT_ONCE: usize = 4;
const LONGEST_HEADER: usize = 128;

const TIME_TO_SEND: Duration = Duration::from_secs(30);
/// GitHub gives up after ten seconds.
const TIME_TO_STORE: Duration = Duration::from_secs(9);

struct Receiver {
    context: Context,
    large_bodies: Semaphore,
}

#[derive(Debug, thiserror::Error)]
enum WebhookError {
    #[error("X-Hub-Signature-256 is missing, or was not made with the App's webhook secret")]
    BadSignature,
    #[error("the header {0} is missing or malformed")]
    BadHeader(&'static str),
    #[error("the payload is malformed: {0}")]
    BadPayload(#[from] serde_json::Error),
    #[error("the body did not arrive whole")]
    Incomplete,
    #[error("the body is larger than 25 MB")]
    TooLarge,
    #[error("Alibi has not been set up yet")]
    NoApp,
    #[error("the delivery could not be stored; Alibi will ask for it again")]
    NotStored,
}

pub fn routes(context: &Context) -> Router {
    let receiver = Receiver {
        context: context.clone(),
        large_bodies: Semaphore::new(LARGE_BODIES_AT_ONCE),
    };
    Router::new()
        .route("/webhook", post(answer))
        .with_state(Arc::new(receiver))
}

async fn answer(
    State(receiver): State<Arc<Receiver>>,
    headers: HeaderMap,
    body: Body,
) -> (StatusCode, String) {
    let metrics = &receiver.context.metrics;
    match receiver.receive(&headers, body).await {
        Ok(outcome) => {
            metrics.record_delivery(outcome);
            (StatusCode::ACCEPTED, format!("{outcome}\n"))
        }
        Err(refusal) => {
            let (status, outcome) = refusal.status_and_outcome();
            let delivery = header(&headers, "X-GitHub-Delivery").ok();
            tracing::warn!(delivery, "refused a webhook: {refusal}");
            metrics.record_delivery(outcome);
            (status, format!("{refusal}\n"))
        }
    }
}

impl Receiver {
    async fn receive(&self, headers: &HeaderMap, body: Body) -> Result<&'static str, WebhookError> {
        let body = timeout(TIME_TO_SEND, self.read(body)).await;
        let (body, _room) = body.map_err(|_| WebhookError::Incomplete)??;
        let active = self.context.active().await.ok().flatten();
        verify(
            &active.ok_or(WebhookError::NoApp)?.webhook_key,
            headers,
            &body,
        )?;
        let event = header(headers, "X-GitHub-Event")?;
        let delivery = header(headers, "X-GitHub-Delivery")?;
        let jobs = jobs_for(event, &payload(&body))?;
        tracing::debug!(delivery, event, jobs = jobs.len(), "received a webhook");
        if jobs.is_empty() {
            return Ok("ignored");
        }
        match timeout(TIME_TO_STORE, self.context.queue.submit(delivery, jobs)).await {
            Ok(Ok(Receipt::Accepted)) => return Ok("accepted"),
            Ok(Ok(Receipt::Repeated)) => return Ok("repeated"),
            Ok(Err(error)) => tracing::error!(delivery, "{error}"),
            Err(_) => tracing::error!(delivery, "the store did not answer in time"),
        }
        self.context.fall_behind();
        Err(WebhookError::NotStored)
    }

    async fn read(
        &self,
        body: Body,
    ) -> Result<(Vec<u8>, Option<SemaphorePermit<'_>>), WebhookError> {
        let mut chunks = body
            .into_data_stream()
            .map_err(|_| WebhookError::Incomplete);
        let (mut bytes, mut size, mut room) = (Vec::new(), 0, None);
        // A body that is too large is read on for a while, or its sender would miss the answer.
        while size < 2 * LARGEST_BODY
            && let Some(chunk) = chunks.try_next().await?
        {
            size += chunk.len();
            if size > LARGE_BODY && room.is_none() {
                room = self.large_bodies.acquire().await.ok();
            }
            if size <= LARGEST_BODY {
                bytes.extend_from_slice(&chunk);
            }
        }
        if size > LARGEST_BODY {
            return Err(WebhookError::TooLarge);
        }
        Ok((bytes, room))
    }
}

impl WebhookError {
    fn status_and_outcome(&self) -> (StatusCode, &'static str) {
        match self {
            Self::BadSignature => (StatusCode::UNAUTHORIZED, "bad_signature"),
            Self::BadHeader(_) | Self::BadPayload(_) | Self::Incomplete => {
                (StatusCode::BAD_REQUEST, "malformed")
            }
            Self::TooLarge => (StatusCode::PAYLOAD_TOO_LARGE, "too_large"),
            Self::NoApp | Self::NotStored => (StatusCode::SERVICE_UNAVAILABLE, "unavailable"),
        }
    }
}

fn verify(key: &hmac::Key, headers: &HeaderMap, body: &[u8]) -> Result<(), WebhookError> {
    header(headers, "X-Hub-Signature-256")
        .ok()
        .and_then(|signature| hex::decode(signature.strip_prefix("sha256=")?).ok())
        .and_then(|signature| hmac::verify(key, body, &signature).ok())
        .ok_or(WebhookError::BadSignature)
}

fn header<'a>(headers: &'a HeaderMap, name: &'static str) -> Result<&'a str, WebhookError> {
    let value = headers.get(name).and_then(|value| value.to_str().ok());
    value
        .filter(|value| (1..=LONGEST_HEADER).contains(&value.len()))
        .ok_or(WebhookError::BadHeader(name))
}

/// GitHub sends JSON, or a form whose only field holds it.
fn payload(body: &[u8]) -> Cow<'_, [u8]> {
    let form = (body.starts_with(b"payload=")).then(|| url::form_urlencoded::parse(body));
    match form.and_then(|mut fields| fields.next()) {
        Some((_, json)) => Cow::Owned(json.into_owned().into_bytes()),
        None => Cow::Borrowed(body),
    }
}

fn jobs_for(event: &str, payload: &[u8]) -> Result<Vec<Job>, serde_json::Error> {
    let jobs = events::jobs_for(event, payload)?;
    if jobs.is_empty() {
        // An event of no interest may not have been parsed at all.
        serde_json::from_slice::<HashMap<String, IgnoredAny>>(payload)?;
    }
    Ok(jobs)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn accepts_the_signature_that_github_documents_and_no_other() {
        let key = hmac::Key::new(hmac::HMAC_SHA256, b"It's a Secret to Everybody");
        let is_accepted = |signature: &str, body: &str| {
            let mut headers = HeaderMap::new();
            headers.insert("x-hub-signature-256", signature.parse().unwrap());
            verify(&key, &headers, body.as_bytes()).is_ok()
        };
        let signature = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17";
        assert!(is_accepted(signature, "Hello, World!"));
        assert!(!is_accepted(signature, "Hello, World?"));
        for length in [0, 7, 39, 70] {
            assert!(!is_accepted(&signature[..length], "Hello, World!"));
        }
    }

    #[test]
    fn a_form_gives_the_json_in_it() {
        let form = b"payload=%7B%22a%22%3A+%22%C3%A9%2B%22%7D";
        assert_eq!(payload(form), r#"{"a": "é+"}"#.as_bytes());
    }
}
