//! Tells a program's values from a report's words. A string may hold anything, even a report.

use std::borrow::Cow;

use crate::lazy_regex::LazyRegex;

/// The lines in which gdb and lldb show values.
static SHOWS_VALUES: LazyRegex = LazyRegex::new(concat!(
    // A local or a member, what `print` and `frame variable` answer, and memory.
    r"^(?:\s+[\w$.:<>\[\]]+|\$\d+|\s*\([^=]*\) [\w$]+) = |^0x[0-9a-f]+(?: <[^>]*>)?:\t",
    // A frame with arguments, and the place where the program stopped.
    r#"|^[^"]*(?:#\d+:? +[^\d ]|#\d+:? +0x|0x[0-9a-f]+ in )[^"]*\([\w$.#]+(?:@entry)?="#,
    r#"|^[^"]* \([\w$.#]+(?:@entry)?=.*(?:,|\) at \S+:\d+)$"#,
    // The arguments that did not fit on a frame's first line.
    r"|^\s+[\w$.#]+(?:@entry)?=.*(?:[,)]|\) (?:at|from) \S+)$",
));
/// A string, perhaps cut short, or the character that would seem to open one.
static STRING: LazyRegex = LazyRegex::new(r#"'\\?"'|"(?:[^"\\]|\\.?)*(?:"|$)"#);
static IN_VARIABLE: LazyRegex = LazyRegex::new(r#"^\s*[\w$]+ += [^"']*["']"#);

/// A debugger's line with `"…"` for each string. Any other line is left as it is.
pub fn without_strings(text: &str) -> Cow<'_, str> {
    match SHOWS_VALUES.is_match(text) {
        true => Cow::Owned(STRING.replace_all(text, "\"…\"")),
        false => Cow::Borrowed(text),
    }
}

/// Whether what follows this start of a line is in the string that a variable holds.
pub fn opens_variable(before: &str) -> bool {
    IN_VARIABLE.is_match(before)
}

/// The same, or in the middle of any string. A logger may put quotes round a whole line.
pub fn opens_value(before: &str) -> bool {
    let is_open = before.matches('"').count() % 2 == 1;
    let in_quotes = before.rsplit('"').next().unwrap_or_default();
    is_open && in_quotes.contains(char::is_alphabetic) || opens_variable(before)
}
