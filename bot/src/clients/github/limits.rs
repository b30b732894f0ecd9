//! GitHub's rate limits: once one is hit, no call is made until it ends.

use std::sync::{Mutex, MutexGuard, PoisonError};

use http::StatusCode;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::transport::Answer;
use super::{GitHubError, Result};

/// For a limit that names no end. It doubles while such limits follow one another.
const FIRST_GUESS: SignedDuration = SignedDuration::from_mins(1);
const LONGEST_WAIT: SignedDuration = SignedDuration::from_mins(61);
/// Allows for GitHub's rounding and for a small difference between the clocks.
const MARGIN: SignedDuration = SignedDuration::from_secs(1);

/// An installation's hourly allowance of REST calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RateLimit {
    pub limit: u64,
    pub remaining: u64,
    pub resets_at: Timestamp,
}

impl RateLimit {
    pub(super) fn of(answer: &Answer) -> Option<Self> {
        let resource = answer.header("x-ratelimit-resource").unwrap_or("core");
        (resource == "core").then_some(Self {
            limit: number(answer, "x-ratelimit-limit")?,
            remaining: number(answer, "x-ratelimit-remaining")?,
            resets_at: reset(answer)?,
        })
    }
}

#[derive(Default)]
pub struct Gate(Mutex<State>);

#[derive(Default)]
struct State {
    closed_until: Option<Timestamp>,
    last_guess: Option<SignedDuration>,
    rate_limit: Option<RateLimit>,
}

impl Gate {
    pub fn pass(&self, now: Timestamp) -> Result<()> {
        self.state().pass(now)
    }

    /// Takes note of an answer, and fails if it is a refusal for a rate limit.
    pub fn learn(&self, answer: &Answer, now: Timestamp) -> Result<()> {
        let mut state = self.state();
        state.rate_limit = RateLimit::of(answer).or(state.rate_limit);
        let until_reset = (number(answer, "x-ratelimit-remaining") == Some(0))
            .then(|| reset(answer))
            .flatten()
            .map(|reset| now.duration_until(reset) + MARGIN)
            .filter(SignedDuration::is_positive);

        if !is_limited(answer) {
            if answer.status.is_success() && state.pass(now).is_ok() {
                state.last_guess = None;
            }
            // That was the hour's last call, so the next could only be refused.
            if let Some(wait) = until_reset {
                state.close(now, wait);
            }
            return Ok(());
        }

        let retry_after = number::<u32>(answer, "retry-after")
            .map(|seconds| SignedDuration::from_secs(seconds.max(1).into()));
        let wait = match retry_after.max(until_reset) {
            Some(wait) => wait,
            None => state.guess(now)?,
        };
        state.close(now, wait);
        tracing::warn!(seconds = wait.as_secs(), "GitHub's rate limit was hit");
        state.pass(now)
    }

    /// The allowance as the last answer gave it, unless its hour is over.
    pub fn rate_limit(&self, now: Timestamp) -> Option<RateLimit> {
        self.state()
            .rate_limit
            .filter(|rate_limit| rate_limit.resets_at > now)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn pass(&self, now: Timestamp) -> Result<()> {
        match self.closed_until {
            Some(until) if now < until => Err(GitHubError::RateLimited { until }),
            _ => Ok(()),
        }
    }

    fn close(&mut self, now: Timestamp, wait: SignedDuration) {
        let until = now + wait.min(LONGEST_WAIT);
        self.closed_until = self.closed_until.max(Some(until));
    }

    /// Fails if the gate is closed already: calls that were under way are no further offence.
    fn guess(&mut self, now: Timestamp) -> Result<SignedDuration> {
        self.pass(now)?;
        let wait = self.last_guess.map_or(FIRST_GUESS, |last| last * 2);
        Ok(*self.last_guess.insert(wait.min(LONGEST_WAIT)))
    }
}

fn is_limited(answer: &Answer) -> bool {
    let says = |words| answer.message().to_ascii_lowercase().contains(words);
    match answer.status {
        StatusCode::TOO_MANY_REQUESTS => true,
        StatusCode::FORBIDDEN => {
            answer.headers.contains_key("retry-after")
                || number(answer, "x-ratelimit-remaining") == Some(0)
                || says("rate limit")
        }
        StatusCode::UNPROCESSABLE_ENTITY => says("submitted too quickly"),
        // GraphQL refuses with a 200.
        StatusCode::OK if answer.header("x-ratelimit-resource") == Some("graphql") => {
            says("rate limit")
        }
        _ => false,
    }
}

fn reset(answer: &Answer) -> Option<Timestamp> {
    Timestamp::from_second(number(answer, "x-ratelimit-reset")?).ok()
}

fn number<T: std::str::FromStr>(answer: &Answer, header: &str) -> Option<T> {
    answer.header(header)?.trim().parse().ok()
}
