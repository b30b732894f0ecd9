//! Takes off the colours and escapes that terminals and web pages put in a line.

use std::borrow::Cow;

use memchr::memchr_iter;

use crate::lazy_regex::LazyRegex;

/// Colours, Buildkite's timestamps, links and titles, byte order marks, and control characters.
static INVISIBLE: LazyRegex = LazyRegex::new(concat!(
    r"(?:\x1b|\^\[|\xE2\x90\x9B|\xEF\xBF\xBD)\[[0-9;?]*[A-Za-z]|\x1b[\]_][^\x07\x1b]*(?:\x07|\x1b\\)?|\x1b\(B",
    r"|^_bk;t=\d{13}|&#8203;|\xE2\x80\x8B|\[(?:[0-9]{1,2}(?:;[0-9]{1,3})*)m|\xEF\xBB\xBF|[\x00-\x08\x0b-\x1f\x7f]",
));
/// An escape, or the link that GitHub makes of a number.
static MARKDOWN: LazyRegex = LazyRegex::new(r"\\([#*_<>~\[\]])|\[(#?\d+)\]\(https?://[^)]*\)");
/// GitHub Actions shows a step's script in this colour before it runs it.
static ECHOED_SCRIPT: LazyRegex = LazyRegex::new(r"^\S+Z \x1b\[36;1m[^\x1b]*\x1b\[0m$");

const ENTITIES: [(&str, &str); 5] = [
    ("\u{a0}", " "),
    ("&lt;", "<"),
    ("&gt;", ">"),
    ("&quot;", "\""),
    ("&amp;", "&"),
];

/// The text of a raw line, or nothing if the line only echoes a script.
pub fn plain(raw: &[u8]) -> Cow<'_, str> {
    // Checking is several times faster than mending.
    let text = str::from_utf8(raw).map_or_else(|_| String::from_utf8_lossy(raw), Cow::Borrowed);
    if !may_hold_markup(&text) {
        return text;
    }
    if ECHOED_SCRIPT.is_match(&text) {
        return Cow::Borrowed("");
    }
    let mut text = without_colours(&text);
    if !may_hold_markup(&text) {
        return text.into();
    }
    text = INVISIBLE.replace_all(&text, "");
    if text.contains('\\') || text.contains("](") {
        text = MARKDOWN.replace_all(&text, "$1$2");
    }
    if !text.is_ascii() || text.contains('&') {
        let unescape = |text: String, (written, meant)| text.replace::<&str>(written, meant);
        text = ENTITIES.into_iter().fold(text, unescape);
    }
    text.into()
}

/// Whether a text has anything that [`plain`] may change.
fn may_hold_markup(text: &str) -> bool {
    let is_odd =
        |byte: u8| !matches!(byte, b'\t' | b' '..=b'~') | matches!(byte, b'&' | b'\\' | b'^');
    let is_odd_pair = |first: u8, second: u8| {
        (first == b'[') & second.is_ascii_digit() | (first == b']') & (second == b'(')
    };
    // Without an early exit, the compiler tests many bytes at once.
    let bytes = text.as_bytes();
    let pairs = bytes.iter().zip(bytes.get(1..).unwrap_or_default());
    pairs.fold(false, |any, (&first, &second)| {
        any | is_odd(first) | is_odd_pair(first, second)
    }) || bytes.last().is_some_and(|&last| is_odd(last))
        || text.starts_with("_bk;")
}

/// The commonest markup by far, taken off faster than [`INVISIBLE`] would.
fn without_colours(text: &str) -> String {
    let (mut kept, mut from) = (String::with_capacity(text.len()), 0);
    for start in memchr_iter(b'\x1b', text.as_bytes()) {
        let codes = text[start..].strip_prefix("\x1b[").unwrap_or_default();
        if let Some(rest) = codes
            .trim_start_matches(|c| matches!(c, '0'..='9' | ';'))
            .strip_prefix('m')
        {
            kept += &text[from..start];
            from = text.len() - rest.len();
        }
    }
    kept + &text[from..]
}
