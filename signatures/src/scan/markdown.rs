//! Takes Markdown's and HTML's markup off a pasted log.
//!
//! These are regular expressions because a CommonMark parser misreads what people paste. It takes no
//! fence at the end of a log's line as one, and it ends a code span at the backtick in glibc's
//! ``Assertion `x' failed``.

use crate::lazy_regex::LazyRegex;

static LINE_BREAK: LazyRegex = LazyRegex::new(r"<br ?/?>");
static FENCE: LazyRegex = LazyRegex::new(r"```+|</?(?:pre|code|details|summary|p|b)>");
/// A whole line in a code span.
static SPAN: LazyRegex = LazyRegex::new(r"(?mR)^([> ]*)`(.*)` *$");
static ESCAPE: LazyRegex = LazyRegex::new(r"\\([#*_\[\]<>`()|~=-])");

pub fn to_plain(markdown: &str) -> String {
    let text = LINE_BREAK.replace_all(markdown, "\n");
    let text = FENCE.replace_all(&text, "");
    let text = SPAN.replace_all(&text, "$1$2");
    ESCAPE.replace_all(&text, "$1")
}
