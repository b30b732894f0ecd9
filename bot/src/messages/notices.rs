//! The pointer to an older issue, and the report on broken settings.

use alibi_config::RepoSettings;

use super::markdown::block;
use super::marker;
use super::phrases::{issue_link, paragraphs};
use crate::model::Tracker;

pub const SETTINGS_CHECK: &str = "Alibi settings";

pub fn pointer(tracker: &Tracker, is_closed: bool) -> String {
    let issue = issue_link(tracker);
    let news = match is_closed {
        true => format!(
            "was tracked in {issue}, which is closed. If the code that crashed has its fix, the crash is back"
        ),
        false => format!("is already tracked in {issue}"),
    };
    format!(
        "{}\nA crash in this issue matches one that {news}.",
        marker::POINTER
    )
}

/// What Alibi's comment on a person's issue becomes when that tracks nothing any longer.
pub fn no_longer_tracked(successor: Option<&Tracker>) -> String {
    let news = match successor {
        Some(tracker) => format!("now tracks this crash in {}", issue_link(tracker)),
        None => "no longer tracks a crash here".to_owned(),
    };
    format!("{}\nAlibi {news}.", marker::TRACKING)
}

pub fn broken_settings_title(line: Option<usize>) -> String {
    let place = line
        .map(|line| format!("Line {line} of "))
        .unwrap_or_default();
    format!("{place}{} is wrong", RepoSettings::PATH)
}

pub fn broken_settings_summary(line: Option<usize>, message: &str, is_on_hold: bool) -> String {
    let meanwhile = match is_on_hold {
        true => "has no good settings to go back to, so it writes nothing else here",
        false => "keeps the last good settings",
    };
    paragraphs([
        format!("{}:", broken_settings_title(line)),
        block(message, 2000),
        format!(
            "Alibi {meanwhile} until this is mended. `alibi config check {}` tests a change.",
            RepoSettings::PATH
        ),
    ])
}
