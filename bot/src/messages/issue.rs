//! Tracking issues, and Alibi's one comment on a person's issue.

use std::collections::BTreeSet;

use super::closing::{changed, ended};
use super::companions::{bystanders, guests, incident};
use super::crash::CrashView;
use super::markdown::{self, block, folded, row};
use super::marker;
use super::phrases::{
    self, FOOTER_END, Site, bullets, counted, date, footer, job_link, paragraphs, some_of,
};
use super::rates::rates;
use super::reproducing::{how_to_reproduce, source_links};
use super::stacks::how_to_get_a_stack;
use crate::model::{IssueChange, IssueNumber, Origin, ReportSource, Sighting, Signature};
use crate::rules::Rate;

const MAX_DETAILED: usize = 2;
pub const MAX_SUMMARIES: usize = 30;
const MAX_ROWS: usize = 10;
const MAX_EXCERPT_CHARS: usize = 8000;
const MAX_BODY_CHARS: usize = 65_536;

pub(super) const EXCERPT: &str = "From the log";

/// All that an issue says about one signature.
#[derive(Clone, Debug)]
pub struct SignatureSummary {
    pub signature: Signature,
    pub view: CrashView,
    /// Where the report in `view` came from.
    pub source: Option<ReportSource>,
    /// Oldest first.
    pub sightings: Vec<Sighting>,
    pub rates: Vec<Rate>,
}

pub fn issue_title(signature: &Signature) -> String {
    markdown::title(&signature.title)
}

/// The body of an issue that Alibi opened. Its lead comes first among the summaries.
pub fn issue_body(
    summaries: &[SignatureSummary],
    change: Option<&IssueChange>,
    namesakes: &[IssueNumber],
    site: &Site,
) -> String {
    let mut pointer = Some(named_in(namesakes));
    let sections = about(summaries).take(MAX_DETAILED).map(|summary| {
        let excerpt = block(&summary.view.crash.excerpt, MAX_EXCERPT_CHARS);
        paragraphs([
            summary.summary(),
            incident(summaries, site),
            pointer.take().unwrap_or_default(),
            summary.stack(),
            summary.links(site),
            (summary.reproduction(site))
                .map(|text| format!("### How to reproduce\n\n{text}"))
                .unwrap_or_default(),
            summary.how_to_repeat(Some(&excerpt)),
            summary.suspects(site),
            format!("### Sightings\n\n{}", summary.table(site)),
            folded(EXCERPT, &excerpt),
            summary.aids(),
        ])
    });
    compose(None, summaries, change, sections.collect(), site)
}

fn named_in(namesakes: &[IssueNumber]) -> String {
    let listed = some_of(namesakes.iter().map(|it| format!("#{it}")), usize::MAX);
    let (subject, target) = match namesakes {
        [] => return String::new(),
        [only] => (format!("The title of {listed} names"), only.to_string()),
        _ => (format!("The titles of {listed} name"), "N".to_owned()),
    };
    format!(
        "{subject} this test or function. If that is the same bug, `/alibi link #{target}` tracks it there."
    )
}

/// A new body, with whatever a person has added above or below the old one. If that would be too
/// long for GitHub, the old body stays.
pub fn with_notes_of(old: &str, new: &str) -> String {
    let above = old.split_once(marker::START).map_or("", |(above, _)| above);
    let below = old.rsplit_once(FOOTER_END).map_or("", |(_, below)| below);
    let whole = format!("{above}{new}{below}");
    match whole.chars().count() <= MAX_BODY_CHARS {
        true => whole,
        false => old.to_owned(),
    }
}

/// The part of such a body that quotes the log.
pub fn quoted_log(body: &str) -> &str {
    let rest = body
        .split_once(&format!("<summary>{EXCERPT}</summary>"))
        .map_or("", |(_, rest)| rest);
    rest.split_once("\n```\n")
        .map_or(rest, |(excerpt, _)| excerpt)
}

/// What Alibi adds to an issue that a person wrote.
pub fn adopted_comment(
    summaries: &[SignatureSummary],
    change: Option<&IssueChange>,
    site: &Site,
) -> String {
    let sections = about(summaries).take(MAX_DETAILED).map(|summary| {
        let recovery = summary.signature.recovery.as_ref();
        paragraphs([
            recovery.map_or(String::new(), |it| format!("> {}", ended(it, site))),
            format!("CI has hit this crash. {}", summary.summary()),
            summary.suspects(site),
            folded("Sightings", &summary.table(site)),
            folded(
                "Stack",
                &paragraphs([summary.view.stack(), summary.links(site)]),
            ),
            (summary.reproduction(site))
                .map(|text| folded("How to reproduce", &text))
                .unwrap_or_default(),
            summary.how_to_repeat(None),
            summary.aids(),
        ])
    });
    compose(
        Some(marker::TRACKING),
        summaries,
        change,
        sections.collect(),
        site,
    )
}

fn compose(
    first_marker: Option<&str>,
    summaries: &[SignatureSummary],
    change: Option<&IssueChange>,
    sections: Vec<String>,
    site: &Site,
) -> String {
    let listed = || summaries.iter().take(MAX_SUMMARIES);
    let markers = first_marker.map(str::to_owned).into_iter();
    let markers: Vec<_> = markers
        .chain(listed().map(|it| marker::signature(it.signature.id)))
        .collect();
    let others = about(summaries).skip(MAX_DETAILED);
    let others = others.map(|it| {
        format!(
            "Also tracked here: {} ({})",
            it.view.headline(None),
            site.signature(it.signature.id)
        )
    });
    let ids = about(summaries)
        .take(MAX_DETAILED)
        .map(|it| format!(" · signature {}", site.signature(it.signature.id)));
    paragraphs([
        markers.join("\n"),
        change
            .map(|change| format!("> {}", changed(change, site)))
            .unwrap_or_default(),
        sections.join("\n\n---\n\n"),
        bullets(others),
        bystanders(summaries, site),
        guests(summaries, site),
        footer(&format!(
            "Alibi keeps this text up to date{}",
            ids.collect::<String>()
        )),
    ])
}

/// The signatures that the issue is about: all but its guests and bystanders.
fn about(summaries: &[SignatureSummary]) -> impl Iterator<Item = &SignatureSummary> {
    summaries.iter().filter(|it| it.signature.leads_its_issue())
}

impl SignatureSummary {
    fn summary(&self) -> String {
        let crash = &self.view.crash;
        let predecessor = self.signature.predecessor;
        let successor = predecessor.map(|old| {
            format!(
                "It is back after #{old} was closed. That issue is locked, so this one follows it."
            )
        });
        paragraphs([
            format!(
                "**{}.** {}",
                self.view.headline(crash.test.as_deref()),
                crash.kind.meaning()
            ),
            successor.unwrap_or_default(),
            bullets(rates(&self.rates).into_iter().chain(self.reach())),
        ])
    }

    fn reach(&self) -> Option<String> {
        let pulls = self.signature.totals.pulls.len() as u64;
        (pulls > 0).then(|| format!("It has hit {}.", counted(pulls, "pull request")))
    }

    fn stack(&self) -> String {
        match self.view.frames.is_empty() {
            true => self.view.stack(),
            false => format!("### Stack\n\n{}", self.view.stack()),
        }
    }

    fn links(&self, site: &Site) -> String {
        let source = self.source.as_ref();
        source.map_or(String::new(), |it| source_links(&self.view, it, site))
    }

    fn reproduction(&self, site: &Site) -> Option<String> {
        let source = self.source.as_ref()?;
        Some(how_to_reproduce(&self.view, source, site))
    }

    /// One row for each commit and origin, newest first.
    fn table(&self, site: &Site) -> String {
        let leaks = self
            .sightings
            .iter()
            .any(|sighting| sighting.leaked_bytes.is_some());
        let columns = &["When", "Where", "Commit", "Job", "Bytes lost"][..4 + usize::from(leaks)];
        let mut lines = vec![
            format!("| {} |", columns.join(" | ")),
            format!("|{}", " --- |".repeat(columns.len())),
        ];

        let mut groups: Vec<Vec<&Sighting>> = Vec::new();
        for sighting in &self.sightings {
            let belongs = |group: &&mut Vec<&Sighting>| {
                (&group[0].commit, &group[0].origin) == (&sighting.commit, &sighting.origin)
            };
            match groups.iter_mut().rfind(belongs) {
                Some(group) => group.push(sighting),
                None => groups.push(vec![sighting]),
            }
        }
        for group in groups.iter().rev().take(MAX_ROWS) {
            let first = group[0];
            let mut named = BTreeSet::new();
            let jobs = group
                .iter()
                .filter(|it| named.insert(&it.job.name))
                .map(|it| job_link(it));
            let lost = first
                .leaked_bytes
                .map(|bytes| bytes.to_string())
                .unwrap_or_default();
            let cells = [
                date(first.began),
                linked_place(&first.origin),
                site.commit(&first.commit),
                some_of(jobs, 1),
                lost,
            ];
            lines.push(row(&cells[..columns.len()]));
        }
        if groups.len() > MAX_ROWS {
            lines.push(format!("\nThese are the latest {MAX_ROWS}."));
        }
        lines.join("\n")
    }

    /// What a maintainer can do next.
    fn aids(&self) -> String {
        if let Some(suppression) = &self.view.suppression {
            return folded(
                &format!("To suppress it in {} until it is fixed", suppression.tool),
                &block(&suppression.text, 2000),
            );
        }
        how_to_get_a_stack([&self.view])
    }
}

fn linked_place(origin: &Origin) -> String {
    match origin {
        Origin::Pull { number, .. } => format!("#{number}"),
        Origin::MergeQueue { number, .. } => format!("#{number} in the merge queue"),
        Origin::Trunk(_) | Origin::Other => phrases::place(origin),
    }
}
