//! The overflow issue.

use std::collections::BTreeSet;

use super::closing::changed;
use super::issue::SignatureSummary;
use super::markdown::{code, row};
use super::marker;
use super::phrases::{Site, counted, footer, job_link, paragraphs, some_of};
use crate::model::IssueChange;

pub const OVERFLOW_TITLE: &str = "Many new crashes at once";
pub const MAX_OVERFLOW_ROWS: usize = 100;

/// Leaves room for the markers and for people's notes within GitHub's 65,536 characters.
const MAX_TABLE_BYTES: usize = 50_000;
const MAX_JOBS: usize = 2;

pub struct Overflow {
    /// The most telling first.
    pub rows: Vec<SignatureSummary>,
    pub unlisted: usize,
}

pub fn overflow_body(overflow: &Overflow, site: &Site) -> String {
    let markers = overflow
        .rows
        .iter()
        .map(|it| marker::signature(it.signature.id));
    let markers = std::iter::once(marker::OVERFLOW.to_owned()).chain(markers);
    paragraphs([
        Vec::from_iter(markers).join("\n"),
        match overflow.rows.is_empty() {
            true => format!(
                "{} Each has moved to another issue, has stopped, or is ignored or hidden.",
                changed(&IssueChange::CloseEmpty, site)
            ),
            false => listing(overflow, site),
        },
        footer("Alibi keeps this text up to date"),
    ])
}

fn listing(overflow: &Overflow, site: &Site) -> String {
    let mut table = "| Signature | Crash | Jobs | Suspects |\n| --- | --- | --- | --- |".to_owned();
    let mut unlisted = overflow.unlisted;
    for summary in &overflow.rows {
        match table.len() < MAX_TABLE_BYTES {
            true => table += &format!("\n{}", row_of(summary, site)),
            false => unlisted += 1,
        }
    }
    paragraphs([
        "**More new crashes arrived than Alibi opens issues for**, so the rest are tracked here. \
         The most telling reports come first. A suspect in bold showed the crash first, or changes a file of its stack."
            .to_owned(),
        table,
        match unlisted as u64 {
            0 => String::new(),
            more => format!("Not shown: {}.", counted(more, "more signature")),
        },
        "Crashes that come at once often have one cause. If these do, `/alibi merge all into #N` makes them one \
         with the crash of that issue. `/alibi open SIGNATURE` gives one an issue of its own, and \
         `/alibi explain SIGNATURE` shows its stack. This issue closes when none is left."
            .to_owned(),
    ])
}

fn row_of(summary: &SignatureSummary, site: &Site) -> String {
    let mut sightings = Vec::from_iter(&summary.sightings);
    sightings.sort_by_key(|it| it.origin.trunk().is_none());
    let mut named = BTreeSet::new();
    let jobs = sightings
        .into_iter()
        .filter(|it| named.insert(&it.job.name));
    row(&[
        site.signature(summary.signature.id),
        code(&summary.signature.title.replace('`', "")),
        some_of(jobs.map(job_link), MAX_JOBS),
        summary.suspects_in_brief(site),
    ])
}
