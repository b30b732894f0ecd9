//! Holds a crash that an earlier release stored to today's rule of what may be quoted.

use super::{
    draft::{Aftermath, Draft, Origin},
    line::Line,
};
use crate::{
    Finding, Rules,
    formats::{Banner, Confidence, Stage, parse_banner},
    quote,
    reporter::Reporter,
    reproduce::abridged,
};

impl Finding {
    /// Takes out of its message and its excerpt what the scanner no longer quotes: the values of
    /// arguments and variables, and all text that it does not understand. Only a crash that an
    /// earlier release found needs this. Fingerprint it again afterwards.
    pub fn clean(&mut self, rules: &Rules) {
        let crash = &mut self.crash;
        let is_only_message = crash.excerpt.trim_end() == crash.message;
        crash.message = quote::message(crash);
        crash.excerpt = match is_only_message && !crash.excerpt.is_empty() {
            true => format!("{}\n", crash.message),
            false => read_again(&crash.excerpt, rules),
        };
        crash.reason = crash.reason.as_deref().map(|it| abridged(it).into_owned());
        self.redact();
    }
}

/// The excerpt that these lines give when they are read as one report.
fn read_again(excerpt: &str, rules: &Rules) -> String {
    let mut draft: Option<Draft> = None;
    for (text, number) in excerpt.lines().zip(1..) {
        let line = Line::new(text, number);
        let banner = parse_banner(line.text, rules).filter(|it| it.stage != Stage::Frame);
        let Some(draft) = &mut draft else {
            let first = banner.or_else(|| Banner::unknown_check(line.text));
            draft = Some(open(first, &line));
            continue;
        };
        let is_banner = |it: &Banner| match it.confidence {
            Confidence::Fragment => !draft.is_under_way(),
            Confidence::NeedsStack => false,
            Confidence::Certain | Confidence::Guess => true,
        };
        match banner.filter(is_banner) {
            Some(banner) => draft.add_banner(banner, &line),
            None => draft.read(&line),
        }
    }
    draft.map(Draft::into_excerpt).unwrap_or_default()
}

fn open(first: Option<Banner>, line: &Line) -> Draft {
    let is_bare = first.is_none();
    let first = first.unwrap_or_else(|| Banner::bare_stack(Reporter::NumberedStack));
    let (origin, aftermath) = (Origin::of(line, 0, None), Aftermath::new(false, false));
    let mut draft = Draft::new(first, line, origin, aftermath);
    if is_bare {
        draft.read(line);
    }
    draft
}
