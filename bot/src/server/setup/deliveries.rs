//! Whether GitHub's deliveries arrive, and what to do if not. Step 3 and `alibi doctor` go by this.

use jiff::{SignedDuration, Timestamp};

use crate::clients::github::{DeliveryAttempt, GitHub, GitHubError};

/// Allows for clocks that differ, and for how seldom an arrival is noted.
const TOLERANCE: SignedDuration = SignedDuration::from_mins(10);

/// GitHub's account of its deliveries.
pub struct Deliveries {
    /// The latest hundred, newest first.
    pub attempts: Vec<DeliveryAttempt>,
    /// Where the latest went, if GitHub says. The App's webhook URL may have changed since.
    pub tried_url: Option<String>,
}

/// What became of the latest attempt, by GitHub's account and by this server's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Arrived,
    /// GitHub's greeting to a new App, which comes before Alibi has the secret to check it with.
    TooEarly,
    Failed,
    /// GitHub had a good answer, but not from this server.
    WentElsewhere,
}

impl Deliveries {
    pub async fn ask(github: &GitHub) -> Result<Self, GitHubError> {
        let attempts = github.recent_deliveries().await?.items;
        let tried_url = match attempts.first() {
            Some(latest) => github.url_of_attempt(latest).await.ok(),
            None => None,
        };
        Ok(Self {
            attempts,
            tried_url,
        })
    }
}

impl Outcome {
    /// `arrived_at` is when this server last had a signed delivery.
    pub fn of(latest: &DeliveryAttempt, arrived_at: Option<Timestamp>) -> Self {
        let was_seen = arrived_at.is_some_and(|at| at + TOLERANCE > latest.delivered_at);
        match (latest.succeeded(), latest.status_code) {
            (true, _) if was_seen => Self::Arrived,
            (true, _) => Self::WentElsewhere,
            (false, Some(503)) if latest.is_first_ping() && was_seen => Self::Arrived,
            (false, Some(503)) if latest.is_first_ping() => Self::TooEarly,
            (false, _) => Self::Failed,
        }
    }
}

/// The likely cause of a failed attempt.
pub fn advice(failed: &DeliveryAttempt) -> &'static str {
    match failed.status_code.unwrap_or_default() {
        401 => {
            "The webhook secret in the App's settings must be this server's (ALIBI_WEBHOOK_SECRET, \
             if you set that), and no proxy may ask GitHub for a password."
        }
        301..=308 => "GitHub follows no redirect: give the App the URL that this one leads to.",
        403..=405 => "Something else answered: the URL must lead to this server's /webhook.",
        413 => "Let the proxy in front of Alibi accept bodies of 25 MB.",
        503 => {
            "Check that the URL leads to this server, and that the server can write to its store; \
             its log would have the cause."
        }
        _ => "Check that the server runs, and that the webhook URL reaches it from outside.",
    }
}
