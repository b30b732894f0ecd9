//! The hidden comments by which Alibi, and other people's automation, recognise its texts.

use alibi_signatures::SignatureId;

use crate::model::{CommentId, VerdictKind};

pub const PULL_REQUEST: &str = "<!-- alibi:pull-request -->";
pub const OVERFLOW: &str = "<!-- alibi:overflow -->";
pub const DIGEST: &str = "<!-- alibi:digest -->";
/// Alibi's one comment on a person's issue.
pub const TRACKING: &str = "<!-- alibi:tracking -->";
pub const BACKPORTS: &str = "<!-- alibi:backports -->";
pub const POINTER: &str = "<!-- alibi:pointer -->";

const SIGNATURE_START: &str = "<!-- alibi:signature ";
pub(super) const START: &str = "<!-- alibi:";

pub fn signature(id: SignatureId) -> String {
    format!("{SIGNATURE_START}{id} -->")
}

/// Says that a text names this signature without describing it.
pub fn hidden(id: SignatureId) -> String {
    format!("<!-- alibi:hidden {id} -->")
}

pub fn verdict(id: SignatureId, verdict: VerdictKind) -> String {
    format!(
        "<!-- alibi:verdict signature={id} verdict={} -->",
        verdict.as_str()
    )
}

pub fn reply(command: CommentId) -> String {
    format!("<!-- alibi:reply {command} -->")
}

pub fn rerun_refused(command: CommentId) -> String {
    format!("<!-- alibi:rerun-refused {command} -->")
}

/// Every text of Alibi's opens with the marker that says which text it is.
pub fn leading(text: &str) -> Option<&str> {
    text.lines().next().filter(|line| line.starts_with(START))
}

/// The markers that open a text. An issue's body may have a person's notes before them.
pub fn opening(text: &str) -> impl Iterator<Item = &str> {
    let from_first = text.find(START).map_or("", |at| &text[at..]);
    from_first
        .lines()
        .take_while(|line| line.starts_with(START))
}

/// The signature that a marker names.
pub fn signature_in(marker: &str) -> Option<SignatureId> {
    marker
        .strip_prefix(SIGNATURE_START)?
        .strip_suffix(" -->")?
        .parse()
        .ok()
}
