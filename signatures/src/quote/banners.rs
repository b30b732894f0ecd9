//! Quotes the line that announces a crash.

use super::quotation::Quotation;
use crate::{
    Crash, Kind,
    formats::{Banner, Confidence, Stage, command_line_in, match_banner, parse_event},
    limits::clip,
    reporter::Reporter,
    reproduce::{abridged, abridged_from},
};

/// A banner's line, with what stands before the banner as far as that is understood.
pub fn banner(line: &str, banner: &Banner) -> String {
    let before = line.get(..banner.start).unwrap_or_default();
    let rest = abridged_from(line, banner.start, banner.reporter.is_parent());
    let text = [before, &rest].concat();
    quotation(&text, before.len(), banner.reporter).show()
}

/// A crash's message. It goes by the crash alone, so a stored one comes out as a new one does.
pub fn message(crash: &Crash) -> String {
    let text = abridged(&crash.message);
    let mut quotation = quotation(&text, 0, Reporter::of(crash));
    // Without the start of its line, it may match no row.
    for fact in [&crash.test, &crash.program, &crash.subject]
        .into_iter()
        .flatten()
    {
        quotation.keep_text(fact);
    }
    clip(&quotation.show())
}

/// The banner begins at `start`, and its command has been abridged.
fn quotation(text: &str, start: usize, reporter: Reporter) -> Quotation<'_> {
    let mut quotation = Quotation::new(text, start..text.len());
    let mut banner = None;
    match reporter {
        Reporter::RepositoryRule => quotation.keep(start..text.len()),
        Reporter::TestRunner => {}
        _ => match match_banner(text) {
            Some((known, found)) if known.confidence != Confidence::NeedsStack => {
                (quotation, banner) = (Quotation::of_row(text, &found), Some(known));
            }
            _ if reporter == Reporter::Check => banner = Banner::unknown_check(text),
            _ => {}
        },
    }
    match &banner {
        Some(banner) if has_last_words(banner) => quotation.keep(banner.start..text.len()),
        Some(Banner {
            kind: Some(Kind::Assertion),
            subject: Some(condition),
            ..
        }) => quotation.keep_condition(condition),
        _ => {}
    }
    // A runner may have begun the line. Several words before a banner may be anyone's.
    let test = parse_event(text).and_then(|said| said.found.get("test"));
    if let Some(test) = test.filter(|it| reporter == Reporter::TestRunner || !it.contains(' ')) {
        quotation.keep_text(test);
    }
    let command = command_line_in(text).filter(|it| it.range.start >= start);
    if let Some(command) = command.filter(|_| abridged(text) == text) {
        quotation.keep(command.range);
    }
    quotation
}

/// Whether the rest of the line is the program's own account of why it dies. Nothing else tells
/// two such crashes apart, so it stays.
fn has_last_words(banner: &Banner) -> bool {
    let is_abort = banner.kind == Some(Kind::Abort);
    let is_free = match banner.reporter {
        Reporter::Cxx => false,
        Reporter::Glibc => {
            is_abort
                || ["ssertion", "Fatal glibc error"]
                    .iter()
                    .any(|it| banner.message.contains(it))
        }
        Reporter::Rust | Reporter::Ruby => is_abort,
        _ => matches!(banner.stage, Stage::Hint | Stage::Cause),
    };
    is_free && banner.subject.is_none()
}
