//! Suppressions that silence a leak until it is mended.

use crate::{Crash, Fingerprint, Kind, Rules, reporter::Reporter};

/// The lines to add to a leak checker's suppression file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Suppression {
    /// `LeakSanitizer` or `valgrind`.
    pub tool: &'static str,
    /// The entry, without a final line break.
    pub text: String,
}

impl Crash {
    /// For a leak with a named site, the suppression for the tool that reported it.
    pub fn suppression(&self, rules: &Rules) -> Option<Suppression> {
        self.suppression_for(&Fingerprint::of(self, rules))
    }

    /// The same, for the culprit that its fingerprint names.
    pub fn suppression_for(&self, fingerprint: &Fingerprint) -> Option<Suppression> {
        let culprit = fingerprint.culprit().filter(|_| self.kind == Kind::Leak)?;
        let after_name = character_after(culprit, &self.excerpt);
        match Reporter::of(self) {
            Reporter::LeakSanitizer => Some(for_leak_sanitizer(culprit, after_name)),
            Reporter::Valgrind => Some(for_valgrind(culprit, after_name)),
            _ => None,
        }
    }
}

/// How the tool ends the function's name: with a blank if it knows no more than the plain name, as
/// for C, or else with the start of the arguments, the template arguments or an ABI tag.
fn character_after(function: &str, excerpt: &str) -> Option<char> {
    let last = function.rsplit("::").next()?;
    excerpt.match_indices(last).find_map(|(start, _)| {
        let next = excerpt[start + last.len()..].chars().next()?;
        (excerpt[..start].ends_with([' ', ':']) && " (<[".contains(next)).then_some(next)
    })
}

/// LeakSanitizer looks for the text anywhere in a demangled name, where template arguments may
/// follow each part.
fn for_leak_sanitizer(function: &str, after_name: Option<char>) -> Suppression {
    let name = function.replace("::", "*::");
    let pattern = match after_name {
        Some(' ') => format!("^{name}$"),
        Some('(') if !function.contains("::") => format!("^{name}("),
        Some(next) => format!("{name}{next}"),
        None => name,
    };
    Suppression {
        tool: Reporter::LeakSanitizer.name(),
        text: format!("leak:{pattern}"),
    }
}

fn for_valgrind(function: &str, after_name: Option<char>) -> Suppression {
    let pattern = match after_name {
        Some(' ') | None if !function.contains("::") => function.to_owned(),
        _ => mangled_pattern(function),
    };
    let entry = [
        &format!("leak in {function}"),
        "Memcheck:Leak",
        "match-leak-kinds: definite,indirect",
        "...",
        &format!("fun:{pattern}"),
    ];
    Suppression {
        tool: Reporter::Valgrind.name(),
        text: format!("{{\n   {}\n}}", entry.join("\n   ")),
    }
}

/// valgrind matches mangled names, in which each part follows its length.
fn mangled_pattern(function: &str) -> String {
    let mut pattern = "_*".to_owned();
    let mut owner = "";
    for part in function.split("::") {
        pattern += &match part {
            _ if part == owner && part.starts_with(char::is_uppercase) => "C?E*".to_owned(),
            _ if part.starts_with('~') => "D?E*".to_owned(),
            "operator()" => "cl*".to_owned(),
            "operator[]" => "ix*".to_owned(),
            "operator=" => "aS*".to_owned(),
            _ if part.starts_with("operator") => String::new(),
            _ => format!("{}{part}*", part.len()),
        };
        owner = part;
    }
    pattern
}
