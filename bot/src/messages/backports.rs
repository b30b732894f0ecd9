//! The one comment on a fixed issue about the trunks that still lack its fix.

use std::collections::BTreeMap;

use super::markdown::code;
use super::marker;
use super::phrases::{Site, bullets, date, job_link, paragraphs};
use crate::model::{Sha, Sighting};

pub struct Backports {
    /// None if the issue was closed without a commit.
    pub fix: Option<Sha>,
    /// The trunks that lack it and have crashed.
    pub crashed: BTreeMap<String, Option<Sighting>>,
    /// Those that only lack it.
    pub others: Vec<String>,
    /// Whether one has crashed since the fix.
    pub is_news: bool,
}

pub fn backports_comment(backports: &Backports, site: &Site) -> String {
    let news = match backports.crashed.is_empty() && backports.others.is_empty() {
        true => "No branch that has crashed or changed lately still lacks the fix.".to_owned(),
        false => lacking(backports, site),
    };
    format!("{}\n{news}", marker::BACKPORTS)
}

fn lacking(backports: &Backports, site: &Site) -> String {
    let crashed = backports.crashed.iter().map(|(branch, sighting)| {
        let place =
            (sighting.as_ref()).map(|it| format!(" in {} on {}", job_link(it), date(it.began)));
        format!("{}: crashed{}", code(branch), place.unwrap_or_default())
    });
    let others = (backports.others.iter())
        .map(|it| format!("{}: no such crash in the last 30 days", code(it)));
    let (lacked, remedy) = match &backports.fix {
        Some(fix) => (
            format!("the fix, {}", site.commit(fix)),
            "Alibi notices a backport made with `git cherry-pick -x`. Name any other with `/alibi fixed-by SHA`.",
        ),
        None => (
            "what the default branch had when this issue was closed".to_owned(),
            "Name the fix and each backport with `/alibi fixed-by SHA`.",
        ),
    };
    let warning = match backports.crashed.is_empty() {
        true => "",
        false => "**This is not fixed everywhere.** ",
    };
    paragraphs([
        format!("{warning}These branches still lack {lacked}:"),
        bullets(crashed.chain(others)),
        remedy.to_owned(),
    ])
}
