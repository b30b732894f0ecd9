//! Holds a crash that an earlier release stored to today's rule of what may be quoted.

use std::borrow::Cow;

use super::{
    draft::{Aftermath, Draft, Origin},
    line::{Line, without_values},
};
use crate::{
    Crash, Finding, Frame, Rules,
    formats::{Banner, Confidence, Stage, before_values, opens_variable, parse_banner},
    frames::is_number,
    quote,
    reporter::Reporter,
    reproduce::abridged,
};

impl Finding {
    /// Takes out of its texts what the scanner no longer quotes: the values of arguments and
    /// variables, and all that it does not understand. Only a crash that an earlier release found
    /// needs this. Fingerprint it again afterwards.
    pub fn clean(&mut self, rules: &Rules) {
        let crash = &mut self.crash;
        let is_only_message = crash.excerpt.trim_end() == crash.message;
        let stored = std::mem::take(&mut crash.excerpt);
        let lines = stored.lines().map(|it| without_values(it.into()));
        let bare = Vec::from_iter(lines).join("\n");
        if let Some(draft) = read_again(&bare, rules) {
            crash.excerpt = draft.clone().into_excerpt();
            let fresh = draft.finish().map(|it| it.report.finding.crash);
            let fresh = fresh.unwrap_or_else(|| Crash::new(crash.kind, String::new()));
            let is_value = |text: &str| {
                let tells = |line: &str| line.contains(text) && !opens_variable(line);
                stored.contains(text) && !bare.lines().any(tells)
            };
            if !is_only_message {
                renew_facts(crash, &fresh, &stored);
                renew_misread(crash, fresh, is_value);
            }
        }
        drop_values(crash);
        crash.message = quote::message(crash);
        if is_only_message && !stored.is_empty() {
            crash.excerpt = format!("{}\n", crash.message);
        }
        self.redact();
    }
}

/// Reads again each fact that the stored excerpt showed and the new one does not.
fn renew_facts(crash: &mut Crash, fresh: &Crash, stored: &str) {
    let shown = &crash.excerpt;
    let is_gone = |fact: Option<&str>| {
        fact.is_some_and(|it| {
            stored.contains(it) && !shown.contains(it) && !shown.contains(&*abridged(it))
        })
    };
    if is_gone(crash.subject.as_deref()) {
        crash.subject.clone_from(&fresh.subject);
    }
    if is_gone(crash.reason.as_deref()) {
        crash.reason.clone_from(&fresh.reason);
    }
    if is_gone(crash.place.as_ref().and_then(|it| it.file.as_deref())) {
        crash.place.clone_from(&fresh.place);
    }
}

/// Reads again a message or a stack for which a debugger's string was taken.
fn renew_misread(crash: &mut Crash, fresh: Crash, is_value: impl Fn(&str) -> bool) {
    if is_value(&crash.message) {
        (crash.kind, crash.message, crash.tool) = (fresh.kind, fresh.message, fresh.tool);
    }
    let is_misread = |frame: &Frame| {
        let names = [&frame.function, &frame.file, &frame.module];
        names.into_iter().flatten().any(|it| is_value(it))
    };
    if crash.frames.is_empty() || crash.frames.iter().any(is_misread) {
        crash.frames = fresh.frames;
    }
    for stack in &mut crash.other_stacks {
        stack.frames.retain(|it| !is_misread(it));
    }
}

/// Takes out the values that can be told without an excerpt.
fn drop_values(crash: &mut Crash) {
    if Reporter::of(crash) == Reporter::Check {
        crash.subject = crash.subject.as_deref().map(|it| before_values(it).into());
    }
    crash.reason = crash.reason.as_deref().map(abridged).map(Cow::into_owned);
    (crash.frames).retain(|it| !it.module.as_deref().is_some_and(is_number));
}

/// Reads these lines as one report.
fn read_again(excerpt: &str, rules: &Rules) -> Option<Draft> {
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
    draft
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
