//! Finds where a failed comparison ends and its values begin, as in `pin == given (4711 vs. 1)`.
//!
//! The values may hold brackets, quotes and line breaks, so only the source code is parsed.

use crate::{
    lazy_regex::{LazyRegex, RegexMatch},
    limits::clip,
};

/// What matters in source code: a literal, a comparison or a bracket.
static TOKEN: LazyRegex =
    LazyRegex::new(r#""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)'| (?:[=!<>]=|[<>]) |[()]"#);
static ENDS_OPERAND: LazyRegex = LazyRegex::new(r#"[\w)\]}"'] $"#);
/// A bracket that closes as one in source code does.
static CLOSED: LazyRegex = LazyRegex::new(r"^\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)(?:\W|$)");

/// The condition in the group `subject`.
pub fn condition(found: &RegexMatch) -> Option<String> {
    let subject = found.get("subject")?;
    let start = found.group_range("subject")?.start - found.before().len();
    let compared = before_values(found.onwards().get(start..)?.trim_start());
    Some(clip(subject.get(..compared.len()).unwrap_or(subject)))
}

/// All of a text that starts with a condition, unless the values of a comparison follow.
pub fn before_values(text: &str) -> &str {
    let (mut depth, mut has_compared) = (0_usize, false);
    for token in TOKEN.ranges(text) {
        let (before, rest) = text.split_at(token.start);
        match &text[token] {
            "(" if depth == 0 && has_compared && ENDS_OPERAND.is_match(before) => {
                let are_values = rest.contains(" vs. ") || !CLOSED.is_match(rest);
                return if are_values { before.trim_end() } else { text };
            }
            "(" => depth += 1,
            ")" => depth = depth.saturating_sub(1),
            token => has_compared |= depth == 0 && token.starts_with(' '),
        }
    }
    text
}
