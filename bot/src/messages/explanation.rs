//! The answer to `/alibi explain`.

use std::collections::BTreeMap;

use alibi_signatures::{Evidence, FingerprintId, Role, SignatureId};

use super::crash::CrashView;
use super::history::history_line;
use super::markdown::{block, code, folded};
use super::phrases::{self, Site, bullets, date, issue_link, job_link, paragraphs};
use super::verdicts::{CrashVerdict, VerdictContext};
use crate::model::{Sighting, Signature, StoredFingerprint};

const MAX_LISTED: usize = 10;
const MAX_FRAMES_CHARS: usize = 6000;

pub struct Explanation<'a> {
    pub signature: Signature,
    pub view: CrashView,
    pub fingerprints: Vec<(FingerprintId, StoredFingerprint)>,
    /// The candidates for merging that are not hidden, each with the reason.
    pub near: BTreeMap<SignatureId, String>,
    /// The newest in each origin.
    pub sightings: Vec<Sighting>,
    /// If it was asked on a pull request that has the crash, that one's verdict.
    pub for_pull: Option<(CrashVerdict, VerdictContext<'a>)>,
}

pub fn explanation(explained: &Explanation, site: &Site) -> String {
    let Explanation {
        signature,
        view,
        fingerprints,
        near,
        sightings,
        for_pull,
    } = explained;
    let tracked = signature
        .tracker
        .as_ref()
        .map(|tracker| format!(" It is tracked in {}.", issue_link(tracker)));
    let fingerprints =
        fingerprints
            .iter()
            .take(MAX_LISTED)
            .map(|(id, stored)| match &stored.joined {
                Some(joined) => format!("`{id}` matched `{}`. {}", joined.via, joined.reason),
                None if signature.fingerprints.first() == Some(id) => {
                    format!("`{id}` was the first.")
                }
                None => format!("`{id}` came with a merge."),
            });
    let near = near
        .iter()
        .map(|(id, reason)| format!("{}: {reason}", site.signature(*id)));
    let sightings = sightings.iter().take(MAX_LISTED).map(|sighting| {
        format!(
            "{}: {}, in {}",
            date(sighting.began),
            phrases::place(&sighting.origin),
            job_link(sighting)
        )
    });
    let history = signature
        .history
        .iter()
        .rev()
        .take(MAX_LISTED)
        .map(|entry| {
            let by = entry.by.as_deref().map_or("Alibi".to_owned(), code);
            format!("{}: {by}: {}", date(entry.at), code(&history_line(entry)))
        });

    paragraphs([
        format!(
            "**Signature {}: {}.** {}{}",
            site.signature(signature.id),
            view.headline(view.crash.test.as_deref()),
            rests_on(view.fingerprint.evidence()),
            tracked.unwrap_or_default()
        ),
        for_pull
            .as_ref()
            .map(|(told, context)| on_pull(told, context))
            .unwrap_or_default(),
        frames(view),
        listing("Fingerprints", fingerprints),
        listing("Similar signatures, which may be worth merging", near),
        listing("Last seen", sightings),
        listing("History", history),
    ])
}

fn rests_on(evidence: Evidence) -> &'static str {
    match evidence {
        Evidence::Stack => "It is identified by its place in the code.",
        Evidence::Test => {
            "There is no usable stack, so it is identified by the running test and the kind of abort."
        }
        Evidence::Message => {
            "The log shows only a message, which identifies no bug and excuses nobody."
        }
    }
}

fn on_pull(told: &CrashVerdict, context: &VerdictContext) -> String {
    paragraphs([
        format!("**On this pull request:** {}", told.answer(context)),
        bullets(told.evidence(context)),
    ])
}

fn frames(view: &CrashView) -> String {
    let lines = view.frames.iter().map(|note| match &note.role {
        Role::Blamed => format!("blamed   {}", note.frame),
        Role::Kept => format!("used     {}", note.frame),
        Role::Dropped(reason) => format!("dropped  {} ({reason})", note.frame),
    });
    match lines.collect::<Vec<_>>().join("\n") {
        text if text.is_empty() => text,
        text => folded("Frames used and dropped", &block(&text, MAX_FRAMES_CHARS)),
    }
}

fn listing(heading: &str, items: impl Iterator<Item = String>) -> String {
    match bullets(items) {
        list if list.is_empty() => list,
        list => format!("{heading}:\n\n{list}"),
    }
}
