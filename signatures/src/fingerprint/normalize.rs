//! Reduces messages and conditions to what stays the same from run to run.

use super::{lists::WORDS, names::words};
use crate::{Crash, Kind, crash::file_name, lazy_regex::LazyRegex};

const MAX_BYTES: usize = 120;
const NULL_POINTER: &str = "null pointer";

static PATH: LazyRegex = LazyRegex::new(r#"[^\s'"`(]*[/\\]"#);
static NUMBER: LazyRegex =
    LazyRegex::new(r"-?\b(?:0[xX][0-9a-fA-F]+|[0-9a-f]{7,}\b)|-?\d+(?:\.\d+)*|\(nil\)");
static INLINE_NAMESPACE: LazyRegex = LazyRegex::new(r"__(?:cxx11|1|ndk1)::|\s");
/// gcc and clang agree on how a report of undefined behaviour starts, but not on how to spell types.
static BEFORE_TYPES: LazyRegex =
    LazyRegex::new(r"^(?<check>[^':]*?)(?: of type| for type| for \d|[':]|$)");
/// A flag, or a question that an object is asked, such as `reply.accepted()`.
static YES_OR_NO: LazyRegex = LazyRegex::new(r"^!?\(?\w+\)?(?:\(\))?(?:(?:\.|->)\w+(?:\(\))?)?$");

/// A message without its addresses, numbers and folders.
pub fn stable(message: &str) -> String {
    let text = NUMBER.replace_all(&PATH.replace_all(message, ""), "N");
    shortened(text.split_whitespace().collect::<Vec<_>>().join(" "))
}

/// What failed, in a form that tools and compilers agree on.
pub fn subject(crash: &Crash) -> Option<String> {
    let subject = crash.subject.as_deref()?;
    Some(match crash.kind {
        Kind::UndefinedBehavior if is_null_pointer(subject) => NULL_POINTER.to_owned(),
        Kind::UndefinedBehavior => stable(BEFORE_TYPES.find(subject)?.get("check")?),
        // Two processes wrote their last words at once.
        Kind::UncaughtException if subject.contains("terminate called") => return None,
        _ => shortened(INLINE_NAMESPACE.replace_all(subject, "")),
    })
}

/// Whether a report of undefined behaviour is of what would otherwise be a segfault.
pub fn is_null_pointer(subject: &str) -> bool {
    subject.contains(NULL_POINTER)
}

/// Whether a condition, such as `status.ok()`, might be that of a helper with many callers.
pub fn is_common_condition(condition: &str) -> bool {
    let words = words(condition);
    let telling = words.iter().filter(|word| !is_common(word)).count();
    let allowed = if YES_OR_NO.is_match(condition) { 2 } else { 0 };
    telling <= allowed || words.iter().any(|word| WORDS.outcomes.has(word))
}

/// Whether a file's name, such as `status.h`, suggests that it holds helpers.
pub fn is_common_file(path: &str) -> bool {
    let stem = file_name(path).split('.').next().unwrap_or_default();
    words(stem).iter().all(|word| is_common(word))
}

fn is_common(word: &str) -> bool {
    let lists = [
        &WORDS.checked,
        &WORDS.reports,
        &WORDS.demands,
        &WORDS.outcomes,
        &WORDS.dies,
        &WORDS.plumbing,
        &WORDS.accesses,
        &WORDS.containers,
        &WORDS.fillers,
    ];
    word.len() == 1
        || word.starts_with(|c: char| c.is_ascii_digit())
        || lists.iter().any(|list| list.has(word))
}

fn shortened(mut text: String) -> String {
    text.truncate(text.floor_char_boundary(MAX_BYTES));
    text
}
