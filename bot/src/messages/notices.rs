//! The overflow issue, the pointer to an older issue, and the report on broken settings.

use alibi_config::RepoSettings;

use super::markdown::{block, code, row};
use super::marker;
use super::phrases::{Site, counted, date, footer, issue_link, paragraphs};
use crate::model::{Signature, Tracker};

pub const OVERFLOW_TITLE: &str = "Many new crashes at once";
pub const SETTINGS_CHECK: &str = "Alibi settings";

const MAX_OVERFLOW_ROWS: usize = 100;

pub fn overflow_body(signatures: &[Signature], site: &Site) -> String {
    let listed = || signatures.iter().take(MAX_OVERFLOW_ROWS);
    let markers = std::iter::once(marker::OVERFLOW.to_owned())
        .chain(listed().map(|it| marker::signature(it.id)));
    let rows = listed().map(|it| {
        row(&[
            site.signature(it.id),
            code(&it.title.replace('`', "")),
            date(it.created_at),
        ])
    });
    let table = ["| Signature | Crash | First seen |\n| --- | --- | --- |".to_owned()]
        .into_iter()
        .chain(rows);
    paragraphs([
        markers.collect::<Vec<_>>().join("\n"),
        "**More new crashes arrived than Alibi opens issues for**, so the rest are tracked here. \
         When many come at once, they often have one cause."
            .to_owned(),
        match signatures {
            [] => "All of them have moved to other issues, so this one can be closed.".to_owned(),
            _ => table.collect::<Vec<_>>().join("\n"),
        },
        match signatures.len().saturating_sub(MAX_OVERFLOW_ROWS) as u64 {
            0 => String::new(),
            more => format!("Not shown: {}.", counted(more, "more signature")),
        },
        "`/alibi open SIGNATURE` gives one an issue of its own, and `/alibi explain SIGNATURE` shows its stack.".to_owned(),
        footer("Alibi keeps this text up to date"),
    ])
}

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

pub fn broken_settings_summary(line: Option<usize>, message: &str) -> String {
    paragraphs([
        format!("{}:", broken_settings_title(line)),
        block(message, 2000),
        format!(
            "Alibi keeps the last good settings until this is mended. `alibi config check {}` tests a change.",
            RepoSettings::PATH
        ),
    ])
}
