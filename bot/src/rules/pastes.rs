//! Which crashes in an issue or a comment count as that person's report.

use alibi_config::RepoSettings;
use alibi_signatures::{Finding, Findings, redact};
use jiff::Timestamp;

use crate::model::{Action, PastedIn, github};
use crate::rules::may_be_specific;

/// Anyone can write an issue, so one text must not fill the store.
const MAX_CRASHES_A_TEXT: usize = 10;

/// The crashes in a text that may be specific. A bare message would adopt an issue about another bug.
pub fn pasted_crashes(text: &str, settings: &RepoSettings) -> Vec<Finding> {
    let crashes = Findings::in_text(text, &settings.rules).crashes.into_iter();
    crashes
        .filter(|it| settings.kinds.contains(&it.crash.kind))
        .filter(|it| may_be_specific(&it.fingerprint(&settings.rules)))
        .take(MAX_CRASHES_A_TEXT)
        .collect()
}

/// A comment without its quotes, if it comes after the thread's `first` paste. Whoever quotes a paste
/// has not met that crash themselves.
pub fn own_words(comment: &github::Comment, first: Option<PastedIn>) -> String {
    let may_quote = first.is_some_and(|first| first < PastedIn::Comment(comment.id));
    let lines = comment.body.split_inclusive('\n');
    lines
        .filter(|line| !(may_quote && line.trim_start().starts_with('>')))
        .collect()
}

/// Whether this author's paste can be a witness. A bot may only quote the pull request's own log.
pub fn may_witness(author: &github::User) -> bool {
    !author.is_bot()
}

/// When an issue got its `present` body, given the event that showed the issue as it was `then`.
/// In doubt it is the later time, since an edit must not make a crash older than it is.
pub fn body_written_at(action: Action, then: &github::Issue, present: &github::Issue) -> Timestamp {
    match action {
        _ if redact(&present.body) != then.body => present.updated_at,
        Action::Created => present.created_at,
        _ => then.updated_at,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;
    use crate::model::CommentId;
    use crate::rules::examples::{BARE_MESSAGE, WITH_STACK, closed_by, days_ago, now};

    #[test]
    fn a_paste_needs_more_than_a_message_and_a_kind_that_is_watched() {
        let all = RepoSettings::default();
        let none = RepoSettings {
            kinds: Default::default(),
            ..RepoSettings::default()
        };
        assert_eq!(pasted_crashes(WITH_STACK, &all).len(), 1);
        assert_eq!(pasted_crashes(BARE_MESSAGE, &all), []);
        assert_eq!(pasted_crashes(WITH_STACK, &none), []);
    }

    #[test]
    fn a_quote_is_dropped_only_after_an_earlier_paste() {
        let comment = from_value(json!({
            "id": 5, "body": "> Aborted\nMe too", "issue": 7, "html_url": "",
            "created_at": now(), "updated_at": now(),
        }));
        let comment = comment.unwrap();
        assert_eq!(own_words(&comment, Some(PastedIn::Body)), "Me too");
        assert_eq!(own_words(&comment, None), comment.body);
        let itself = PastedIn::Comment(CommentId(5));
        assert_eq!(own_words(&comment, Some(itself)), comment.body);
    }

    #[test]
    fn a_bot_is_no_witness() {
        let may = |kind| may_witness(&from_value(json!({"login": "a", "type": kind})).unwrap());
        assert_eq!(["User", "Bot"].map(may), [true, false]);
    }

    #[test]
    fn a_body_is_dated_by_its_event_unless_it_has_changed_since() {
        let then = closed_by("reporter-a");
        let mut present = then.clone();
        present.updated_at = now();
        assert_eq!(
            body_written_at(Action::Created, &then, &present),
            days_ago(5)
        );
        assert_eq!(
            body_written_at(Action::Edited, &then, &present),
            days_ago(2)
        );
        present.body = WITH_STACK.to_owned();
        assert_eq!(body_written_at(Action::Created, &then, &present), now());
    }
}
