//! The changes that may have brought a crash, the likeliest first.

use super::issue::SignatureSummary;
use super::markdown::{code, link};
use super::phrases::{Site, bullets, counted, date, paragraphs, some_of};
use crate::model::{FirstSuspect, Suspect, Suspects};
use crate::rules::Rate;

const MAX_LISTED: usize = 10;
const MAX_IN_BRIEF: usize = 3;

impl SignatureSummary {
    pub(super) fn suspects(&self, site: &Site) -> String {
        let first = self.signature.first_suspect.as_ref().map(showed_it_first);
        let touching = (self.touching().take(MAX_LISTED))
            .map(|(change, file)| format!("**{}** {}.", named(change, site), changes(file)));
        let range = self.signature.suspects.as_ref();
        match paragraphs([
            bullets(first.into_iter().chain(touching)),
            range.map_or(String::new(), |it| self.range(it, site)),
        ]) {
            text if text.is_empty() => text,
            text => format!("### Suspect commits\n\n{text}"),
        }
    }

    /// For a table's cell. Those that showed the crash or touch its stack are bold.
    pub(super) fn suspects_in_brief(&self, site: &Site) -> String {
        let range = self.signature.suspects.as_ref();
        let mut marked = Vec::from_iter(self.first());
        marked.extend(self.touching().map(|(change, _)| change.clone()));
        let merged = range
            .iter()
            .flat_map(|it| &it.pulls)
            .map(|it| Suspect::Pull(*it));
        let others = merged
            .filter(|it| !marked.contains(it))
            .map(|it| named(&it, site));
        let bold = marked.iter().map(|it| format!("**{}**", named(it, site)));
        let listed = some_of(bold.chain(others), MAX_IN_BRIEF);
        match range.map(|it| commits(it, site)) {
            Some(commits) if listed.is_empty() => commits,
            Some(commits) => format!("{listed} ({commits})"),
            None => listed,
        }
    }

    fn first(&self) -> Option<Suspect> {
        (self.signature.first_suspect.as_ref()).map(|it| Suspect::Pull(it.pull))
    }

    /// Without the first suspect, which has its own line.
    fn touching(&self) -> impl Iterator<Item = &(Suspect, String)> {
        let (all, first) = (
            self.signature.suspects.iter().flat_map(|it| &it.touching),
            self.first(),
        );
        all.filter(move |(change, _)| Some(change) != first.as_ref())
    }

    fn range(&self, range: &Suspects, site: &Site) -> String {
        let mut text = format!(
            "{} last passed at {} and first crashed at {}: {}.",
            code(&range.job),
            site.commit(&range.last_green),
            site.commit(&range.first_crash),
            commits(range, site)
        );
        if !range.pulls.is_empty() {
            let pulls = range.pulls.iter().map(|number| format!("#{number}"));
            text += &format!(" Merged in that range: {}.", some_of(pulls, MAX_LISTED));
        }
        let is_certain = |rate: &Rate| rate.includes(&range.job) && rate.is_breakage();
        if !self.rates.iter().any(is_certain) && self.signature.recovery.is_none() {
            text += "\n\nThis range is uncertain: a crash that does not happen on every run may be older than a green one.";
        }
        text
    }
}

fn showed_it_first(first: &FirstSuspect) -> String {
    let when = link(
        &format!("on {}", date(first.crashed_at)),
        first.url.as_deref(),
    );
    let file = first
        .file
        .as_deref()
        .map(|it| format!(" It {}.", changes(it)));
    format!(
        "**#{}** had this crash {when}, before any trunk showed it, and was merged.{}",
        first.pull,
        file.unwrap_or_default()
    )
}

fn changes(file: &str) -> String {
    format!("changes {}, which is in the stack", code(file))
}

fn named(change: &Suspect, site: &Site) -> String {
    match change {
        Suspect::Pull(number) => format!("#{number}"),
        Suspect::Commit(commit) => site.commit(commit),
    }
}

fn commits(range: &Suspects, site: &Site) -> String {
    let url = format!(
        "{}/compare/{}...{}",
        site.repo_url, range.last_green, range.first_crash
    );
    link(&counted(range.commits, "commit"), Some(&url))
}
