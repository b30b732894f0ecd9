//! What the public is told about a hidden crash, and how to tell which crashes a text describes.

use std::collections::BTreeSet;

use alibi_signatures::SignatureId;

use super::marker;
use super::phrases::{Site, footer, paragraphs};
use super::verdicts::CrashVerdict;
use crate::model::VerdictKind;

/// Stands in a comment for all that it would say about a hidden crash that its own resembles.
pub(super) const UNSHOWN_LOOKALIKE: &str = "Alibi can show that other crash only to maintainers.";

impl CrashVerdict {
    /// The answer for a hidden crash. It links no witness, whose log would show the crash.
    pub(super) fn bare_answer(&self) -> &'static str {
        match self.verdict.kind() {
            VerdictKind::Known => "This crash is known: it has also happened without this change.",
            VerdictKind::Fixed => "This crash has a fix that the code tested here lacks.",
            VerdictKind::Possible => {
                "This crash may be known, but this change may still be the cause."
            }
            VerdictKind::New => "This change may be the cause of this crash.",
            VerdictKind::Unfixed => {
                "This pull request says that it fixes this crash, but it still happens."
            }
            VerdictKind::Returned => "This change may bring back a crash that had stopped.",
        }
    }

    pub(super) fn in_place_of_details(&self, site: &Site) -> String {
        let caution = match self.verdict.kind() {
            VerdictKind::Known => " Tests after it may not have run.",
            _ => "",
        };
        format!("{}{caution}", tracked_in_private(self.signature, site))
    }
}

pub fn tracked_in_private(id: SignatureId, site: &Site) -> String {
    format!(
        "The maintainers track this crash in private, as {}, so Alibi shows no details here.",
        site.signature(id)
    )
}

pub fn hidden_title(id: SignatureId) -> String {
    format!("Hidden crash {id}")
}

/// The signatures that an issue's body describes. Only markers count, which no log can forge.
pub fn described_in_issue(body: &str) -> BTreeSet<SignatureId> {
    unmarked(marker::opening(body).filter_map(marker::signature_in), body)
}

/// The signatures that a comment describes. Each has a marker there, or its id in a code span.
pub fn described_in_comment(text: &str) -> BTreeSet<SignatureId> {
    let mut ids = unmarked(text.split('`').filter_map(|it| it.parse().ok()), text);
    ids.extend(described_in_issue(text));
    ids
}

fn unmarked(ids: impl Iterator<Item = SignatureId>, text: &str) -> BTreeSet<SignatureId> {
    let markers = BTreeSet::from_iter(marker::opening(text));
    ids.filter(|id| !markers.contains(marker::hidden(*id).as_str()))
        .collect()
}

/// What takes the place of a text that described hidden crashes. Its markers stay.
pub fn withdrawn(text: &str, hidden: &[SignatureId]) -> String {
    let markers = marker::opening(text).map(str::to_owned);
    let markers = Vec::from_iter(markers.chain(hidden.iter().copied().map(marker::hidden)));
    paragraphs([
        markers.join("\n"),
        "Alibi has removed this text, because it spoke of a crash that is hidden from the public."
            .to_owned(),
        footer("Alibi"),
    ])
}

#[cfg(test)]
mod tests {
    use super::*;

    const ID: SignatureId = SignatureId(0x3fa9_4c1e);

    #[test]
    fn a_withdrawn_text_keeps_its_markers_and_describes_nothing() {
        let body = format!(
            "Seen twice.\r\n**P1.** {}\r\n\r\nOverflow in `Parse`",
            marker::signature(ID)
        );
        assert_eq!(described_in_issue(&body), [ID].into());

        let notice = withdrawn(&body, &[ID]);

        assert_eq!(
            marker::leading(&notice),
            Some(marker::signature(ID).as_str())
        );
        assert!(!notice.contains("Parse") && described_in_comment(&notice).is_empty());
    }

    #[test]
    fn an_id_in_a_quoted_log_is_no_part_of_an_issue() {
        let body = format!("{}\n\n```\nno block `{ID}`\n```", marker::OVERFLOW);
        assert!(described_in_issue(&body).is_empty());
        assert_eq!(described_in_comment(&body), [ID].into());
    }
}
