//! Pieces that several texts share.

use alibi_signatures::SignatureId;
use jiff::Timestamp;

use super::markdown::{code, link};
use crate::model::{JobRun, Origin, Scope, Sha, Sighting, Tracker};
use crate::rules::Tally;

/// Where links lead.
#[derive(Clone, Debug)]
pub struct Site {
    pub repo_url: String,
    /// The repository's page on the dashboard, if that has a public address.
    pub dashboard_url: Option<String>,
}

impl Site {
    pub(super) fn commit(&self, sha: &Sha) -> String {
        link(
            &code(sha.short()),
            Some(&format!("{}/commit/{sha}", self.repo_url)),
        )
    }

    pub(super) fn signature(&self, id: SignatureId) -> String {
        let page = self
            .dashboard_url
            .as_ref()
            .map(|url| format!("{url}/signatures/{id}"));
        link(&format!("`{id}`"), page.as_deref())
    }
}

pub(super) fn issue_link(tracker: &Tracker) -> String {
    match tracker {
        Tracker::Here(number) => format!("#{number}"),
        Tracker::Elsewhere { repo, number } => format!("{repo}#{number}"),
    }
}

pub(super) fn job_link(sighting: &Sighting) -> String {
    link(&code(&sighting.job.name), sighting.url.as_deref())
}

pub(super) fn job_run_link(job_run: &JobRun) -> String {
    link(&code(&job_run.job.name), job_run.url.as_deref())
}

/// Names a pull request without `#`, which would leave a note on it.
pub(super) fn place(origin: &Origin) -> String {
    match origin {
        Origin::Trunk(branch) => code(branch),
        Origin::Pull { number, .. } => format!("pull request {number}"),
        Origin::MergeQueue { number, .. } => format!("pull request {number} (queued)"),
        Origin::Other => "other code".to_owned(),
    }
}

pub(super) fn scope(scope: &Scope) -> String {
    match scope {
        Scope::Trunk(branch) => code(branch),
        Scope::Pulls => "pull requests".to_owned(),
    }
}

pub(super) fn date(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d").to_string()
}

pub(super) fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub(super) fn share(Tally { crashes, runs }: Tally) -> String {
    format!("{crashes} of {}", counted(runs.into(), "run"))
}

/// `sentence` must start with our own words.
pub(super) fn lowered(mut sentence: String) -> String {
    sentence[..1].make_ascii_lowercase();
    sentence
}

/// Up to `most` items. The rest are not counted, so that one more does not change the text.
pub(super) fn some_of(items: impl IntoIterator<Item = String>, most: usize) -> String {
    let mut items = items.into_iter();
    let mut shown: Vec<_> = items.by_ref().take(most).collect();
    let last = if items.next().is_some() {
        Some("others".to_owned())
    } else {
        shown.pop()
    };
    match (shown.join(", "), last.unwrap_or_default()) {
        (first, last) if first.is_empty() => last,
        (first, last) => format!("{first} and {last}"),
    }
}

pub(super) fn bullets(items: impl IntoIterator<Item = String>) -> String {
    items
        .into_iter()
        .map(|item| format!("- {item}"))
        .collect::<Vec<_>>()
        .join("\n")
}

/// Joins the paragraphs that are not empty.
pub(super) fn paragraphs(parts: impl IntoIterator<Item = String>) -> String {
    parts
        .into_iter()
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join("\n\n")
}

pub(super) const FOOTER_END: &str = " · `/alibi help` lists the commands</sub>";

pub(super) fn footer(text: &str) -> String {
    format!("<sub>{text}{FOOTER_END}")
}
