//! The crashes that an issue only lists: the bystanders of an incident, and guests.

use super::issue::SignatureSummary;
use super::phrases::{Site, bullets, job_link, paragraphs};
use crate::model::Signature;
use crate::rules::Part;

/// What stands under the headline of an incident.
pub(super) fn incident(summaries: &[SignatureSummary], site: &Site) -> String {
    let Some(commit) = summaries
        .iter()
        .find_map(|it| it.signature.bystander_at.as_ref())
    else {
        return String::new();
    };
    let is_cause = |it: &SignatureSummary| Part::of(&it.view.crash) == Some(Part::Cause);
    let cause = match summaries.iter().any(is_cause) {
        true => "The bad write below first showed there too, so it is the likely cause.",
        false => {
            "No checker has reported the write that did it. Run the tests at that commit with AddressSanitizer to find it."
        }
    };
    format!(
        "**One incident:** the bystanders listed below first found the heap damaged at one commit, {}. {cause}",
        site.commit(commit)
    )
}

pub(super) fn bystanders(summaries: &[SignatureSummary], site: &Site) -> String {
    section(
        "### Bystanders\n\nTheir stacks show only who noticed the damage, and this issue's fix counts for them all. \
         If one is another bug, `/alibi split SIGNATURE` gives it an issue of its own.",
        listed(summaries, |it| it.bystander_at.is_some(), site),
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
                let seen = it.sightings.iter().find(|it| it.origin.trunk().is_some());
                format!(
                    "{}: {}{}",
                    site.signature(it.signature.id),
                    it.view.headline(it.view.crash.test.as_deref()),
                    seen.map(|it| format!(", in {}", job_link(it)))
                        .unwrap_or_default()
                )
            }),
    )
}
