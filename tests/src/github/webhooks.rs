//! Webhooks wait in an outbox until somebody has them delivered, so a test can hold, repeat,
//! reorder or lose them.

use aws_lc_rs::hmac;
use axum::http::StatusCode;
use jiff::Timestamp;
use serde_json::Value;

use super::GitHub;

#[derive(Clone, Debug)]
pub struct Webhook {
    /// The same in every delivery of this webhook.
    pub guid: String,
    pub event: &'static str,
    pub payload: Value,
}

/// One attempt to deliver a webhook.
#[derive(Clone, Debug)]
pub struct Delivery {
    pub id: u64,
    pub webhook: Webhook,
    pub url: String,
    /// `None` when the App didn't answer.
    pub status: Option<StatusCode>,
    pub is_redelivery: bool,
    pub at: Timestamp,
}

#[derive(Default)]
pub struct Outbox {
    pub waiting: Vec<Webhook>,
    pub deliveries: Vec<Delivery>,
    posted: u64,
}

impl Outbox {
    pub fn post(&mut self, event: &'static str, payload: Value) {
        self.posted += 1;
        self.waiting.push(Webhook {
            guid: format!("0b989ba4-242f-11e5-81e1-{:012x}", self.posted),
            event,
            payload,
        });
    }
}

impl GitHub {
    /// Empties the outbox, and gives the webhooks that the App subscribes to.
    pub fn take_webhooks(&self) -> Vec<Webhook> {
        let world = self.world();
        let mut waiting = std::mem::take(&mut world.site.outbox.lock().waiting);
        waiting.retain(|webhook| {
            webhook.event.starts_with("installation")
                || webhook.event == "ping"
                || world.app.events.iter().any(|event| event == webhook.event)
        });
        waiting
    }

    /// Signs and sends a webhook. `None` when the App doesn't answer.
    pub async fn deliver(&self, webhook: &Webhook) -> Option<StatusCode> {
        let body = webhook.payload.to_string();
        let url = self.world().app.webhook_url.clone();
        let request = (self.webhook_client.post(url))
            .header("content-type", "application/json")
            .header("x-github-event", webhook.event)
            .header("x-github-delivery", &webhook.guid)
            .header("x-hub-signature-256", self.sign(body.as_bytes()));
        let status = (request.body(body).send().await.ok()).map(|response| response.status());
        self.record(webhook, status);
        status
    }

    /// Notes a delivery that timed out on its way, without sending anything.
    pub fn lose(&self, webhook: &Webhook) {
        self.record(webhook, None);
    }

    /// The `X-Hub-Signature-256` of a body.
    pub fn sign(&self, body: &[u8]) -> String {
        let key = hmac::Key::new(hmac::HMAC_SHA256, self.world().app.webhook_secret.as_ref());
        format!("sha256={}", hex::encode(hmac::sign(&key, body)))
    }

    fn record(&self, webhook: &Webhook, status: Option<StatusCode>) {
        let world = self.world();
        let site = &world.site;
        let deliveries = &mut site.outbox.lock().deliveries;
        let is_redelivery = deliveries.iter().any(|it| it.webhook.guid == webhook.guid);
        deliveries.push(Delivery {
            // Nineteen digits, which a float would round.
            id: 3_800_000_000_000_000_000 + site.next_id(),
            webhook: webhook.clone(),
            url: world.app.webhook_url.clone(),
            status,
            is_redelivery,
            at: site.now(),
        });
    }
}
