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
        Command::On(..)
        | Command::MergeAll(_)
        | Command::SplitSignature(_)
        | Command::SplitFingerprint(_) => Role::Write,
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::examples::{days_ago, now};

    #[test]
    fn anyone_may_ask_a_triager_may_label_and_the_rest_takes_write() {
        let role = |command| needed_role(&Command::On(None, command));
        assert_eq!(role(SignatureCommand::Explain), Role::None);
        assert_eq!(role(SignatureCommand::Label(Vec::new())), Role::Triage);
        assert_eq!(role(SignatureCommand::Ignore(None)), Role::Write);
    }

    #[test]
    fn the_hourly_limit_counts_one_person_in_the_last_hour() {
        let is_over = |count, by: &str, at| {
            let handled = (0..count).map(|_| HandledComment {
                at,
                by: by.to_owned(),
            });
            is_over_hourly_limit("author-a", &handled.collect::<Vec<_>>(), now())
        };
        assert!(is_over(30, "author-a", now()));
        assert!(!is_over(29, "author-a", now()));
        assert!(!is_over(30, "author-b", now()));
        assert!(!is_over(30, "author-a", days_ago(1)));
    }
}
