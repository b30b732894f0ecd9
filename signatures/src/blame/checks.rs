//! Tells from its words whether a failed check may be a helper's, which many bugs trip.

use super::{names::words, words::WORDS};
use crate::{crash::file_name, lazy_regex::LazyRegex};

/// A flag, or a question that an object is asked, such as `reply.accepted()`.
static YES_OR_NO: LazyRegex = LazyRegex::new(r"^!?\(?\w+\)?(?:\(\))?(?:(?:\.|->)\w+(?:\(\))?)?$");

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
