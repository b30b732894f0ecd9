//! Who may give which command, and how often.

use jiff::{SignedDuration, Timestamp};

use crate::model::github::Role;
use crate::model::{Command, HandledComment, SignatureCommand};

/// GitHub lets an installation write 500 comments an hour, and verdicts need those too.
const MOST_AN_HOUR: usize = 30;

pub fn needed_role(command: &Command) -> Role {
    match command {
        // `retry` has a rule of its own, since a pull request's author may use it too.
        Command::Help | Command::Retry | Command::On(_, SignatureCommand::Explain) => Role::None,
        Command::On(_, SignatureCommand::Label(_) | SignatureCommand::Unlabel(_)) => Role::Triage,
        Command::On(..) | Command::SplitSignature(_) | Command::SplitFingerprint(_) => Role::Write,
    }
}

/// Whether someone has had all the answers that a person without a role gets in an hour.
pub fn is_over_hourly_limit(login: &str, handled: &[HandledComment], now: Timestamp) -> bool {
    let since = now - SignedDuration::from_hours(1);
    handled
        .iter()
        .filter(|it| it.by == login && it.at > since)
        .count()
        >= MOST_AN_HOUR
}
