//! `POST /webhook`: verify a delivery, store its jobs, and only then acknowledge it.

mod events;
mod job_runs;
mod payload;
mod upload;
mod visibility;

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use aws_lc_rs::{constant_time, hmac};
use axum::Router;
use axum::body::Body;
use axum::extract::{Extension, State};
use axum::http::{HeaderMap, StatusCode};
use axum::routing::post;
use serde::de::IgnoredAny;
use tokio::time::timeout;

use self::upload::Uploads;
use self::visibility::Hiding;
use crate::model::Job;
use crate::server::context::Context;
use crate::server::port::Connection;
use crate::store::kv::StoreError;
use crate::store::queue::Receipt;

const LONGEST_HEADER: usize = 128;
/// GitHub gives up after ten seconds.
const TIME_TO_STORE: Duration = Duration::from_secs(9);

struct Receiver {
    context: Context,
    uploads: Uploads,
}

/// What a delivery calls for.
struct Effects {
    hiding: Option<Hiding>,
    jobs: Vec<Job>,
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
    #[error("the body was still arriving when newer ones needed its memory")]
    CrowdedOut,
    #[error("Alibi has not been set up yet")]
    NoApp,
    #[error("the delivery could not be stored; Alibi will ask for it again")]
    NotStored,
}

pub fn routes(context: &Context) -> Router {
    let receiver = Receiver {
        context: context.clone(),
        uploads: Uploads::new(),
    };
    Router::new()
        .route("/webhook", post(answer))
        .with_state(Arc::new(receiver))
}

async fn answer(
    State(receiver): State<Arc<Receiver>>,
    Extension(connection): Extension<Connection>,
    headers: HeaderMap,
    body: Body,
) -> (StatusCode, String) {
    let metrics = &receiver.context.metrics;
    match receiver.receive(&connection, &headers, body).await {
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
    async fn receive(
        &self,
        connection: &Connection,
        headers: &HeaderMap,
        body: Body,
    ) -> Result<&'static str, WebhookError> {
        let upload = self.uploads.read(body).await?;
        let active = self.context.active().await.ok().flatten();
        let key = &active.ok_or(WebhookError::NoApp)?.webhook_key;
        verify(key, headers, &upload.blocks)?;
        let _protection = connection.protect();
        self.context.setup.note_arrival();

        let event = header(headers, "X-GitHub-Event")?;
        let delivery = header(headers, "X-GitHub-Delivery")?;
        let effects = effects_of(event, &payload(&upload.blocks.concat()))?;
        drop(upload);
        tracing::debug!(
            delivery,
            event,
            jobs = effects.jobs.len(),
            "received a webhook"
        );
        match timeout(TIME_TO_STORE, self.store(delivery, effects)).await {
            Ok(Ok(outcome)) => return Ok(outcome),
            Ok(Err(error)) => tracing::error!(delivery, "{error}"),
            Err(_) => tracing::error!(delivery, "the store did not answer in time"),
        }
        self.context.fall_behind();
        Err(WebhookError::NotStored)
    }

    async fn store(&self, delivery: &str, effects: Effects) -> Result<&'static str, StoreError> {
        if let Some(hiding) = effects.hiding {
            hiding.apply(&self.context).await?;
        }
        if effects.jobs.is_empty() {
            return Ok("ignored");
        }
        Ok(
            match self.context.queue.submit(delivery, effects.jobs).await? {
                Receipt::Accepted => "accepted",
                Receipt::Repeated => "repeated",
            },
        )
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
            Self::CrowdedOut => (StatusCode::SERVICE_UNAVAILABLE, "crowded_out"),
            Self::NoApp | Self::NotStored => (StatusCode::SERVICE_UNAVAILABLE, "unavailable"),
        }
    }
}

fn verify(key: &hmac::Key, headers: &HeaderMap, body: &[Vec<u8>]) -> Result<(), WebhookError> {
    let given = header(headers, "X-Hub-Signature-256")
        .ok()
        .and_then(|signature| hex::decode(signature.strip_prefix("sha256=")?).ok())
        .ok_or(WebhookError::BadSignature)?;
    let mut expected = hmac::Context::with_key(key);
    body.iter().for_each(|block| expected.update(block));
    constant_time::verify_slices_are_equal(expected.sign().as_ref(), &given)
        .map_err(|_| WebhookError::BadSignature)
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

fn effects_of(event: &str, payload: &[u8]) -> Result<Effects, serde_json::Error> {
    let envelope = serde_json::from_slice(payload)?;
    let jobs = events::jobs_for(event, &envelope, payload)?;
    if jobs.is_empty() {
        // An event of no interest may not have been parsed at all.
        serde_json::from_slice::<HashMap<String, IgnoredAny>>(payload)?;
    }
    let hiding = Hiding::of(event, &envelope);
    Ok(Effects { hiding, jobs })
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
            verify(&key, &headers, &[body[..5].into(), body[5..].into()]).is_ok()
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
