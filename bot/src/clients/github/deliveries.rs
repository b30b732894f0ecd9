//! Recovers the webhooks that Alibi missed, since GitHub never repeats one unasked.

use std::collections::HashMap;
use std::time::Duration;

use http::Method;
use jiff::Timestamp;
use serde::Deserialize;

use super::transport::Request;
use super::{GitHub, GitHubError, Page, Result};

/// A delivery that failed this often is left alone.
const MOST_ATTEMPTS: usize = 10;
const MOST_PAGES: usize = 2000;
/// GitHub allows 180 such requests a minute, so a long backlog is taken slowly.
const BURST: usize = 100;
const PAUSE: Duration = Duration::from_millis(750);

/// One attempt of GitHub's to deliver a webhook.
#[derive(Clone, Debug, Deserialize)]
pub struct DeliveryAttempt {
    id: u64,
    /// The same in every attempt at one delivery.
    pub guid: String,
    pub delivered_at: Timestamp,
    #[serde(default)]
    redelivery: bool,
    #[serde(default)]
    event: String,
    /// `OK`, or what went wrong.
    pub status: String,
    pub status_code: Option<u16>,
}

impl DeliveryAttempt {
    pub fn succeeded(&self) -> bool {
        self.status == "OK" || matches!(self.status_code, Some(200..300))
    }

    /// Whether it is GitHub's first try at greeting a new webhook.
    pub fn is_first_ping(&self) -> bool {
        self.event == "ping" && !self.redelivery
    }
}

impl GitHub {
    /// The latest hundred attempts, newest first.
    pub async fn recent_deliveries(&self) -> Result<Page<DeliveryAttempt>> {
        let request = Request::get("app/hook/deliveries");
        self.session(None).first_page(request).await
    }

    /// The address that GitHub tried, which its list leaves out.
    pub async fn url_of_attempt(&self, attempt: &DeliveryAttempt) -> Result<String> {
        #[derive(Deserialize)]
        struct Details {
            url: String,
        }

        let request = Request::get(format!("app/hook/deliveries/{}", attempt.id));
        Ok(self.session(None).fetch::<Details>(request).await?.url)
    }

    /// Has GitHub make the delivery once more, to the App's present webhook URL.
    pub async fn redeliver(&self, attempt: &DeliveryAttempt) -> Result<()> {
        let path = format!("app/hook/deliveries/{}/attempts", attempt.id);
        let request = Request::new(Method::POST, path);
        self.session(None).call(&request).await.map(drop)
    }

    /// Asks again for each delivery that has failed since `since` and never succeeded, oldest
    /// first, and returns how many. After an error, call it again with the same `since`.
    pub async fn redeliver_missed(&self, since: Timestamp) -> Result<usize> {
        let history = self.history(since).await?;
        let mut asked = 0;
        for attempt in history.missed() {
            if asked >= BURST {
                tokio::time::sleep(PAUSE).await;
            }
            match self.redeliver(attempt).await {
                Ok(()) => asked += 1,
                Err(error @ (GitHubError::NotFound(_) | GitHubError::Refused { .. })) => {
                    tracing::warn!(%error, "a missed delivery can't be recovered");
                }
                Err(error) => return Err(error),
            }
        }
        Ok(asked)
    }

    /// Reads the whole list: its `status` filter is not known to include timeouts.
    async fn history(&self, since: Timestamp) -> Result<History> {
        let mut history = History::default();
        let mut page = self.recent_deliveries().await?;
        for _ in 0..MOST_PAGES {
            let passed = page.items.last().is_some_and(|it| it.delivered_at < since);
            for attempt in page.items {
                history.note(attempt, since);
            }
            match page.next {
                Some(next) if !passed || history.lacks_a_first_attempt() => {
                    page = self.session(None).page(&next).await?;
                }
                _ => return Ok(history),
            }
        }
        tracing::warn!("deliveries beyond the latest {MOST_PAGES} pages were not checked");
        Ok(history)
    }
}

/// Deliveries by GUID, learnt newest attempt first.
#[derive(Default)]
struct History(HashMap<String, Delivery>);

struct Delivery {
    /// The earliest seen so far.
    earliest: DeliveryAttempt,
    attempts: usize,
    settled: bool,
}

impl History {
    /// Attempts before `since` only add to the count of a delivery that was tried again later.
    fn note(&mut self, attempt: DeliveryAttempt, since: Timestamp) {
        // A malformed or oversize body would be refused again.
        let settled = attempt.succeeded() || matches!(attempt.status_code, Some(400 | 413));
        if let Some(delivery) = self.0.get_mut(&attempt.guid) {
            delivery.attempts += 1;
            delivery.settled |= settled || delivery.attempts >= MOST_ATTEMPTS;
            delivery.earliest = attempt;
        } else if attempt.delivered_at >= since && (attempt.redelivery || !settled) {
            let delivery = Delivery {
                earliest: attempt,
                attempts: 1,
                settled,
            };
            self.0.insert(delivery.earliest.guid.clone(), delivery);
        }
    }

    fn lacks_a_first_attempt(&self) -> bool {
        self.unsettled().any(|earliest| earliest.redelivery)
    }

    /// A delivery whose first attempt GitHub has forgotten is too old to try again.
    fn missed(&self) -> Vec<&DeliveryAttempt> {
        let mut missed: Vec<_> = self.unsettled().filter(|it| !it.redelivery).collect();
        missed.sort_by_key(|attempt| (attempt.delivered_at, attempt.id));
        missed
    }

    fn unsettled(&self) -> impl Iterator<Item = &DeliveryAttempt> {
        let unsettled = self.0.values().filter(|delivery| !delivery.settled);
        unsettled.map(|delivery| &delivery.earliest)
    }
}
