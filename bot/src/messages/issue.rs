//! Tracking issues, and Alibi's one comment on a person's issue.

use std::collections::BTreeSet;

use alibi_signatures::Evidence;

use super::crash::CrashView;
use super::markdown::{self, block, code, folded, link, row};
use super::marker;
use super::phrases::{
    self, FOOTER_END, Site, bullets, counted, date, footer, issue_link, job_link, paragraphs,
    some_of,
};
use super::rates::rates;
use crate::model::{IssueChange, Origin, Sighting, Signature, Silence, Suspects};
use crate::rules::{Pattern, Rate};

const MAX_DETAILED: usize = 2;
pub const MAX_SUMMARIES: usize = 30;
const MAX_ROWS: usize = 10;
const MAX_SUSPECT_PULLS: usize = 10;
const MAX_EXCERPT_CHARS: usize = 8000;
const MAX_BODY_CHARS: usize = 65_536;

const EXCERPT: &str = "From the log";
const HOW_TO_GET_A_STACK: &str = "\
The log has no stack. Run the tests through Alibi's `deploy/backtrace` script, which turns core dumps on \
and prints gdb's backtrace of each. With a copy of that folder in `.github/actions/backtrace`:

```yaml
- uses: ./.github/actions/backtrace
  with:
    run: make check  # the command that crashes
```";

/// All that an issue says about one signature.
#[derive(Clone, Debug)]
pub struct SignatureSummary {
    pub signature: Signature,
    pub view: CrashView,
    /// Oldest first.
    pub sightings: Vec<Sighting>,
    pub rates: Vec<Rate>,
}

pub fn issue_title(signature: &Signature) -> String {
    markdown::title(&signature.title)
}

/// The body of an issue that Alibi opened. The first summary is the one that it was opened for.
pub fn issue_body(
    summaries: &[SignatureSummary],
    change: Option<&IssueChange>,
    site: &Site,
) -> String {
    let sections = about(summaries).take(MAX_DETAILED).map(|summary| {
        let excerpt = block(&summary.view.crash.excerpt, MAX_EXCERPT_CHARS);
        paragraphs([
            summary.summary(),
            summary.stack(),
            summary.suspects(site),
            format!("### Sightings\n\n{}", summary.table(site)),
            folded(EXCERPT, &excerpt),
            summary.aids(),
        ])
    });
    compose(None, summaries, change, sections.collect(), site)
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
    let sections = summaries.iter().take(MAX_DETAILED).map(|summary| {
        paragraphs([
            format!("CI has hit this crash. {}", summary.summary()),
            summary.suspects(site),
            folded("Sightings", &summary.table(site)),
            folded("Stack", &summary.view.stack()),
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
        guests(summaries, site),
        footer(&format!(
            "Alibi keeps this text up to date{}",
            ids.collect::<String>()
        )),
    ])
}

/// The signatures that the issue is about: all but its guests.
fn about(summaries: &[SignatureSummary]) -> impl Iterator<Item = &SignatureSummary> {
    summaries.iter().filter(|it| !it.signature.is_guest)
}

fn guests(summaries: &[SignatureSummary], site: &Site) -> String {
    let guests = summaries
        .iter()
        .filter(|it| it.signature.is_guest)
        .map(|it| {
            let seen = it
                .sightings
                .iter()
                .find(|it| matches!(it.origin, Origin::Trunk(_)));
            format!(
                "{}: {}{}",
                site.signature(it.signature.id),
                it.view.headline(it.view.crash.test.as_deref()),
                seen.map(|it| format!(", in {}", job_link(it)))
                    .unwrap_or_default()
            )
        });
    match bullets(guests) {
        list if list.is_empty() => list,
        list => format!(
            "### Perhaps the same bug\n\nThese die the same way, but no stack shows where. \
             `/alibi open SIGNATURE` gives one an issue of its own.\n\n{list}"
        ),
    }
}

fn changed(change: &IssueChange, site: &Site) -> String {
    match change {
        IssueChange::ReopenReturned { commit } => {
            format!(
                "**Reopened:** it crashed again at {}, in code from after this issue was closed.",
                site.commit(commit)
            )
        }
        IssueChange::ReopenSplit => {
            "**Reopened:** a maintainer found that this is a bug of its own.".to_owned()
        }
        IssueChange::CloseDuplicate { of } => {
            format!("**Closed:** now tracked in {}.", issue_link(of))
        }
        IssueChange::CloseSilent(Silence {
            days,
            clean_runs,
            old_crashes,
            old_runs,
            chance,
        }) => format!(
            "**Closed, since it seems to be gone:** no crash in {days} days and {clean_runs} clean runs. \
             At its old rate, {old_crashes} of {old_runs} runs, that has a chance of {} by luck. \
             The issue reopens if it comes back.",
            if *chance < 0.0001 {
                "under 0.01%".to_owned()
            } else {
                format!("{:.2}%", chance * 100.0)
            }
        ),
    }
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

    fn suspects(&self, site: &Site) -> String {
        let Some(Suspects {
            job,
            last_green,
            first_crash,
            commits,
            pulls,
            ..
        }) = &self.signature.suspects
        else {
            return String::new();
        };
        let range = format!("{}/compare/{last_green}...{first_crash}", site.repo_url);
        let mut text = format!(
            "{} last passed at {} and first crashed at {}: {}.",
            code(job),
            site.commit(last_green),
            site.commit(first_crash),
            link(&counted(*commits, "commit"), Some(&range))
        );
        if !pulls.is_empty() {
            let pulls = pulls.iter().map(|number| format!("#{number}"));
            text += &format!(
                " Merged in that range: {}.",
                some_of(pulls, MAX_SUSPECT_PULLS)
            );
        }
        let is_certain = |rate: &Rate| rate.job == *job && rate.pattern == Pattern::Broken;
        if !self.rates.iter().any(is_certain) {
            text += "\n\nThis range is uncertain: a crash that does not happen on every run may be older than a green one.";
        }
        format!("### Suspect commits\n\n{text}")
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
        match self.signature.evidence {
            Evidence::Test | Evidence::Message if self.view.frames.is_empty() => {
                folded("How to get a stack", HOW_TO_GET_A_STACK)
            }
            Evidence::Stack | Evidence::Test | Evidence::Message => String::new(),
        }
    }
}

fn linked_place(origin: &Origin) -> String {
    match origin {
        Origin::Pull { number, .. } => format!("#{number}"),
        Origin::MergeQueue { number } => format!("#{number} in the merge queue"),
        Origin::Trunk(_) | Origin::Other => phrases::place(origin),
    }
}
