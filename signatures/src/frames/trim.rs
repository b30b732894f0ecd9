//! Takes off a frame's line what is no part of the frame: values, and another writer's words.

use std::borrow::Cow;

use super::{lead::Lead, parts::Parts};
use crate::lazy_regex::LazyRegex;

/// gdb and lldb show each argument as `name=value`.
static NAMED_ARGUMENTS: LazyRegex = LazyRegex::new(r"\([A-Za-z_$][\w$.#]*(?:@entry)?=[^=]");
/// Others show the values alone, where a signature has types.
static LITERALS: LazyRegex = LazyRegex::new(r#"\((?:[-{'\d]|[^()]*(?:["=]|, ?[-{'\d]))"#);
static AFTER_ARGUMENTS: LazyRegex = LazyRegex::new(r#"\) (?:at [^\s"']+:\d+|from /[^\s"']+)$"#);
/// The places that end a frame.
static PLACE: LazyRegex = LazyRegex::new(concat!(
    r"\s(?:(?:[A-Z]:)?[^\s():\[']+\.[A-Za-z+]{1,5}:\d+(?::\d+)?|from /\S+",
    r"|\((?:[^\s()]+(?::\d+|\+0x[0-9a-f]+)|in /[^\s()]+)\))",
));
static SOURCE_FILE: LazyRegex = LazyRegex::new(
    r"^[^\s@=]+\.(?i:[ch](?:c|h|pp|xx|\+\+)?|cuh?|mm?|in[cl]|[it]pp|tcc|s|f\d*|rs|zig|go|swift|pyx)$",
);

/// The line without its arguments' values, and without what another writer put behind its place.
pub fn trimmed(line: &str) -> Cow<'_, str> {
    let text = match line.contains('=') {
        true => without_lists(line, &NAMED_ARGUMENTS),
        false => Cow::Borrowed(line),
    };
    match own_length(&text) {
        Some(length) => Cow::Owned(text[..length].to_owned()),
        None => text,
    }
}

/// A symbol without the values in `login("abc", 7)`. Types stay.
pub fn without_literals(symbol: &str) -> Cow<'_, str> {
    without_lists(symbol, &LITERALS)
}

pub fn is_source_file(path: &str) -> bool {
    SOURCE_FILE.is_match(path)
}

/// The start of a text, as far as it is one function with its return type and its parameters.
pub fn signature(text: &str) -> &str {
    let text = text.split('"').next().unwrap_or(text);
    let (mut depth, mut first_blank) = (0_usize, None);
    for (at, character) in text.char_indices() {
        let before = &text[..at];
        match character {
            '<' if before.ends_with("operator") || before.ends_with("operator<") => {}
            '(' if depth == 0 && before.ends_with(' ') && !text[at..].starts_with("(anon") => break,
            '(' | '<' | '[' | '{' => depth += 1,
            ')' | '>' | ']' | '}' => depth = depth.saturating_sub(1),
            ' ' if depth == 0 && before.ends_with(')') => return before,
            ' ' if depth == 0 => first_blank = first_blank.or(Some(at)),
            _ => {}
        }
        if depth == 0 && character == ')' && at + 1 == text.len() {
            return text;
        }
    }
    &text[..first_blank.unwrap_or(text.len())]
}

/// Puts `(…)` for each list that starts as `opening` says, or `(…,` if it goes on in the next line.
fn without_lists<'a>(text: &'a str, opening: &LazyRegex) -> Cow<'a, str> {
    let (mut kept, mut rest) = (String::new(), text);
    while let Some(found) = opening.find(rest) {
        kept.push_str(found.before());
        let list = found.onwards();
        let before_place = || Some(AFTER_ARGUMENTS.find(list)?.before().len() + 1);
        let Some(length) = list_length(list).or_else(before_place) else {
            return Cow::Owned(kept + "(…,");
        };
        kept.push_str("(…)");
        rest = &list[length..];
    }
    match kept.is_empty() {
        true => Cow::Borrowed(text),
        false => Cow::Owned(kept + rest),
    }
}

/// How far it is to the end of the bracket that a text starts with. None in quotes counts.
fn list_length(text: &str) -> Option<usize> {
    let (mut depth, mut quote, mut is_escaped) = (0_usize, None, false);
    for (at, character) in text.char_indices() {
        match (quote, character) {
            _ if is_escaped => {}
            (Some(open), _) if open == character => quote = None,
            (None, '"') => quote = Some('"'),
            // Elsewhere it is an apostrophe, or a lifetime of Rust's.
            (None, '\'') if text[..at].ends_with([' ', '=', '(', '[', '{']) => quote = Some('\''),
            (None, '(') => depth += 1,
            (None, ')') if depth <= 1 => return Some(at + 1),
            (None, ')') => depth -= 1,
            _ => {}
        }
        is_escaped = character == '\\' && !is_escaped;
    }
    None
}

/// Where a frame ends, if something follows that no tool prints there.
fn own_length(text: &str) -> Option<usize> {
    // A lambda's type names a place too, in brackets.
    let is_outside =
        |before: &str| before.matches(['(', '[']).count() <= before.matches([')', ']']).count();
    let place = (PLACE.ranges(text).take(4)).find(|it| is_outside(&text[..it.start]))?;
    let after = &text[place.end..];
    if after.is_empty() || after.starts_with(": ") {
        return None;
    }
    let lead = Lead::read(&text[..place.start])?;
    // What is left of a sentence that names a place must not pass for a frame.
    let is_numbered = lead.index.is_some() && text[..place.start].contains("0x");
    let is_frame =
        is_numbered || lead.is_marked || lead.is_introduced || lead.rest.ends_with("(…) at");
    if lead.rest.is_empty() || !is_frame {
        return None;
    }
    let peel = |place: &str| {
        let frame = format!("f{place}");
        let parts = Parts::peel(&frame);
        (parts.symbol == "f", parts.file.map(str::to_owned))
    };
    let is_own = match (peel(&text[place.clone()]).1, peel(&text[place.start..])) {
        (_, (false, _)) => false,
        (Some(own), (_, file)) => file.is_some_and(|it| it == own),
        (None, (_, file)) => file.is_none_or(|it| is_source_file(&it)),
    };
    (!is_own).then_some(place.end)
}
