//! Hides in a job's files what its CI service hid in the console.

use std::collections::BTreeSet;

use super::{Attachments, OutputOf};
use crate::{Finding, Findings, Reproduction};

const MASK: &str = "***";
/// For the masked lines, and for the secrets that they give away.
const MAX_MASKS: usize = 256;
/// A line with fewer letters round its masks would fit any other.
const MIN_LETTERS: usize = 6;
const MIN_SECRET_BYTES: usize = 3;

impl Attachments {
    /// Wherever a line or a test's name of the console has `***` for some text of a file's, hides
    /// that text in all files. Also hides a test's `[parameters]`, unless the console shows them.
    pub fn mask_like(&mut self, console: &Findings) {
        let mut console = console.clone();
        let shown = Vec::from_iter(texts(&mut console).map(|it| it.as_str()));
        let shown = BTreeSet::from_iter(shown.iter().flat_map(|it| it.lines()).map(str::trim));
        let is_telling = |it: &str| it.matches(char::is_alphanumeric).count() >= MIN_LETTERS;
        let masked = shown
            .iter()
            .filter(|it| it.contains(MASK) && is_telling(it));
        let masked = Vec::from_iter(masked.take(MAX_MASKS));

        let mut secrets = BTreeSet::new();
        for file in &mut self.all {
            for text in texts(&mut file.findings).chain(name_of(&mut file.of)) {
                for line in text.lines().map(str::trim).filter(|it| !shown.contains(it)) {
                    let found = masked.iter().filter_map(|it| hidden_by(it, line));
                    secrets.extend(found.flatten().map(String::from));
                }
            }
        }
        let mut secrets = Vec::from_iter(secrets.into_iter().take(MAX_MASKS));
        secrets.sort_by_key(|it| std::cmp::Reverse(it.len()));

        for file in &mut self.all {
            for secret in &secrets {
                replace(&mut file.findings, &mut file.of, secret, MASK);
            }
            let crashed = file.findings.crashes.iter();
            let names = (crashed.flat_map(|it| it.crash.test.iter().chain(&it.other_tests)))
                .chain(&file.findings.failed_tests)
                .chain(name_of(&mut file.of).map(|it| &*it));
            let parameters = names.filter_map(|it| Some(it[it.find('[')?..].to_owned()));
            for parameters in BTreeSet::from_iter(parameters) {
                if !shown.iter().any(|it| it.ends_with(&parameters)) {
                    replace(&mut file.findings, &mut file.of, &parameters, "[…]");
                }
            }
        }
    }
}

/// What `line` has where `masked` has its masks, if the rest agrees.
fn hidden_by<'a>(masked: &str, line: &'a str) -> Option<Vec<&'a str>> {
    let mut parts = masked.split(MASK);
    let (_, mut rest) = line.split_once(parts.next()?)?;
    let mut hidden = Vec::new();
    while let Some(part) = parts.next() {
        let (secret, after) = match parts.clone().next() {
            Some(_) => rest.split_once(part)?,
            None => rest.rsplit_once(part)?,
        };
        hidden.push(secret);
        rest = after;
    }
    hidden.retain(|it| it.len() >= MIN_SECRET_BYTES && !it.contains(MASK));
    Some(hidden)
}

fn replace(findings: &mut Findings, of: &mut OutputOf, secret: &str, mask: &str) {
    for text in texts(findings).chain(name_of(of)) {
        if text.contains(secret) {
            *text = text.replace(secret, mask);
        }
    }
    // A command with a hole in it would not run.
    let of_runs = findings.runs.all.iter_mut().map(|it| &mut it.reproduction);
    for shown in (findings.crashes.iter_mut().map(|it| &mut it.reproduction)).chain(of_runs) {
        let mut words = (shown.command.iter().chain(&shown.program)).chain(&shown.options);
        if words.any(|it| it.contains(secret)) {
            *shown = Reproduction::default();
        }
    }
}

fn name_of(of: &mut OutputOf) -> Option<&mut String> {
    use OutputOf::*;
    match of {
        FailedTest(name, _) | Test(name, _) | EarlierAttempt(name, _) => Some(name),
        Anything => None,
    }
}

/// All that is quoted, apart from frames and commands.
fn texts(findings: &mut Findings) -> impl Iterator<Item = &mut String> {
    fn of_crash(finding: &mut Finding) -> impl Iterator<Item = &mut String> {
        let it = &mut finding.crash;
        let optional = [
            &mut it.test,
            &mut it.program,
            &mut it.subject,
            &mut it.reason,
        ];
        (optional.into_iter().flatten())
            .chain([&mut it.message, &mut it.excerpt])
            .chain(&mut finding.other_tests)
            .chain((finding.later_tests.iter_mut()).flat_map(|it| &mut it.failed_names))
            .chain(finding.found_in.as_mut().map(|it| &mut it.file))
    }
    (findings.crashes.iter_mut().flat_map(of_crash)).chain(&mut findings.failed_tests)
}
