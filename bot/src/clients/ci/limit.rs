//! A CI host's rate limit: after a 429, nothing is asked of the host until the limit ends.

use std::sync::{Mutex, MutexGuard, PoisonError};

use http::HeaderMap;
use jiff::fmt::rfc2822::DateTimeParser;
use jiff::{SignedDuration, Timestamp};

use super::{LogError, Result};
use crate::clock::Clock;

/// For a limit that names no end.
const USUAL_WAIT: SignedDuration = SignedDuration::from_mins(1);
const SHORTEST_WAIT: SignedDuration = SignedDuration::from_secs(1);
const LONGEST_WAIT: SignedDuration = SignedDuration::from_hours(1);
/// A job that has waited starts again from its first call. If all came back at once, they could
/// share out every minute's calls so that none ever finished.
const BETWEEN_TURNS: SignedDuration = SignedDuration::from_secs(5);

pub struct Gate {
    clock: Clock,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    closed_until: Timestamp,
    next_turn: Timestamp,
}

impl Gate {
    pub fn new(clock: Clock) -> Self {
        let state = Mutex::default();
        Self { clock, state }
    }

    pub fn pass(&self) -> Result<()> {
        let mut state = self.state();
        match self.clock.now() < state.closed_until {
            true => Err(state.give_turn()),
            false => Ok(()),
        }
    }

    /// Whether jobs are waiting for their turns.
    pub fn is_busy(&self) -> bool {
        self.clock.now() < self.state().next_turn
    }

    /// Takes note of a 429 with these headers.
    pub fn close(&self, headers: &HeaderMap) -> LogError {
        let (mut state, now) = (self.state(), self.clock.now());
        let wait = stated_wait(headers, now).unwrap_or(USUAL_WAIT);
        let until = now + wait.clamp(SHORTEST_WAIT, LONGEST_WAIT);
        state.closed_until = state.closed_until.max(until);
        state.give_turn()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn give_turn(&mut self) -> LogError {
        let until = self.closed_until.max(self.next_turn);
        self.next_turn = until + BETWEEN_TURNS;
        LogError::RateLimited { until }
    }
}

/// `Retry-After` is in seconds or a date. Buildkite has a header for each of its two limits.
fn stated_wait(headers: &HeaderMap, now: Timestamp) -> Option<SignedDuration> {
    let wait_in = |name: &str| {
        let text = headers.get(name)?.to_str().ok()?.trim();
        let date = || DateTimeParser::new().parse_timestamp(text).ok();
        let seconds = text.parse().ok().map(SignedDuration::from_secs);
        seconds.or_else(|| Some(now.duration_until(date()?)))
    };
    wait_in("retry-after").or(wait_in("ratelimit-reset").max(wait_in("ratelimit-user-reset")))
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOON: Timestamp = Timestamp::constant(1_772_452_800, 0);

    fn seconds_until(error: LogError) -> i64 {
        let LogError::RateLimited { until } = error else {
            panic!("{error}");
        };
        until.as_second() - NOON.as_second()
    }

    #[test]
    fn the_wait_is_the_hosts_own_within_bounds() {
        for (name, value, expected) in [
            ("retry-after", "90", 90),
            ("retry-after", "Mon, 02 Mar 2026 12:05:00 GMT", 300),
            ("ratelimit-reset", "42", 42),
            ("ratelimit-user-reset", "17", 17),
            ("retry-after", "soon", 60),
            ("retry-after", "-5", 1),
            ("retry-after", "9223372036854775807", 3600),
        ] {
            let mut headers = HeaderMap::new();
            headers.insert(name, value.parse().unwrap());
            let error = Gate::new(Clock::starting_at(NOON)).close(&headers);
            assert_eq!(seconds_until(error), expected, "{name}: {value}");
        }
    }

    #[test]
    fn those_who_wait_come_back_one_by_one() {
        let clock = Clock::starting_at(NOON);
        let gate = Gate::new(clock.clone());
        let turns = [
            gate.close(&HeaderMap::new()),
            gate.pass().unwrap_err(),
            gate.pass().unwrap_err(),
        ];
        assert_eq!(turns.map(seconds_until), [60, 65, 70]);

        clock.advance(USUAL_WAIT.unsigned_abs());
        assert_eq!(gate.pass(), Ok(()));
    }
}
