//! The crashes that an issue only lists: the bystanders of an incident, and guests.

use super::issue::SignatureSummary;
use super::phrases::{Site, bullets, job_link, paragraphs};
use crate::model::Signature;
use crate::rules::{self, Part};

/// What stands under the headline of an incident.
pub(super) fn incident(summaries: &[SignatureSummary], site: &Site) -> String {
    let members = || summaries.iter().filter(|it| !it.signature.is_guest);
    let firsts = members().filter_map(|it| rules::first_trunk_crash(&it.signature, &it.sightings));
    let first = firsts.min_by_key(|it| it.began);
    let Some(first) = first.filter(|_| members().any(|it| it.signature.is_bystander)) else {
        return String::new();
    };
    let commit = site.commit(&first.commit);
    let is_cause = |it: &SignatureSummary| Part::of(&it.view.crash) == Some(Part::Cause);
    let cause = match members().any(is_cause) {
        true => "This bad write is the likely cause.",
        false => {
            "This issue has no checker's report of a bad write. Run the tests at that commit with AddressSanitizer to find it."
        }
    };
    format!(
        "**One incident:** from {commit} on, tests have found the heap damaged. They are listed below, as bystanders. {cause}"
    )
}

pub(super) fn bystanders(summaries: &[SignatureSummary], site: &Site) -> String {
    section(
        "### Bystanders\n\nTheir stacks show only who noticed the damage, and this issue's fix counts for them all. \
         If one is another bug, `/alibi split SIGNATURE` gives it an issue of its own.",
        listed(summaries, |it| it.is_bystander, site),
    )
}

pub(super) fn guests(summaries: &[SignatureSummary], site: &Site) -> String {
    section(
        "### Perhaps the same bug\n\nThese die the same way, but no stack shows where. \
         `/alibi open SIGNATURE` gives one an issue of its own.",
        listed(summaries, |it| it.is_guest, site),
    )
}

fn section(opening: &str, list: String) -> String {
    match list.is_empty() {
        true => list,
        false => paragraphs([opening.to_owned(), list]),
    }
}

fn listed(
    summaries: &[SignatureSummary],
    is_listed: fn(&Signature) -> bool,
    site: &Site,
) -> String {
    bullets(
        summaries
            .iter()
            .filter(|it| is_listed(&it.signature))
            .map(|it| {
                let first = rules::first_trunk_crash(&it.signature, &it.sightings);
                let back = first.filter(|_| it.signature.fixed_at.is_some());
                let back = back.map(|it| format!(", **back** at {}", site.commit(&it.commit)));
                let seen = first.or(it.sightings.first());
                format!(
                    "{}: {}{}{}",
                    site.signature(it.signature.id),
                    it.view.headline(it.view.crash.test.as_deref()),
                    seen.map(|it| format!(", in {}", job_link(it)))
                        .unwrap_or_default(),
                    back.unwrap_or_default()
                )
            }),
    )
}
