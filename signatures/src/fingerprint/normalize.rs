//! Reduces messages and conditions to what stays the same from run to run.

use crate::{Crash, Kind, crash::NULL_POINTER, lazy_regex::LazyRegex, reporter::Reporter};

const MAX_BYTES: usize = 120;

static PATH: LazyRegex = LazyRegex::new(r#"[^\s'"`(]*[/\\]"#);
static NUMBER: LazyRegex =
    LazyRegex::new(r"-?\b(?:0[xX][0-9a-fA-F]+|[0-9a-f]{7,}\b)|-?\d+(?:\.\d+)*|\(nil\)");
/// Some allocators put the program and its process first.
static AFTER_PROGRAM: LazyRegex =
    LazyRegex::new(r"^.*?(?:\) malloc: |Error in `[^']*': |glibc detected \*\*\* \S+: )");
static INLINE_NAMESPACE: LazyRegex = LazyRegex::new(r"__(?:cxx11|1|ndk1)::|\s");
/// gcc and clang agree on how a report of undefined behaviour starts, but not on how to spell types.
static BEFORE_TYPES: LazyRegex =
    LazyRegex::new(r"^(?<check>[^':]*?)(?: of type| for type| for \d|[':]|$)");

/// A message without its addresses, numbers and folders.
pub fn stable(message: &str) -> String {
    let text = NUMBER.replace_all(&PATH.replace_all(message, ""), "N");
    shortened(text.split_whitespace().collect::<Vec<_>>().join(" "))
}

/// What failed, in a form that tools and compilers agree on.
pub fn subject(crash: &Crash) -> Option<String> {
    let subject = crash.subject.as_deref()?;
    Some(match crash.kind {
        _ if crash.is_null_pointer() => NULL_POINTER.to_owned(),
        Kind::UndefinedBehavior => stable(BEFORE_TYPES.find(subject)?.get("check")?),
        // Two processes wrote their last words at once.
        Kind::UncaughtException if subject.contains("terminate called") => return None,
        _ => shortened(INLINE_NAMESPACE.replace_all(subject, "")),
    })
}

/// The message of a crash that shows nothing else.
pub fn message(crash: &Crash) -> String {
    // A shell's line holds the command's arguments, and a handler's the time of day.
    let is_telling = crash.kind.is_diagnosis() || crash.kind == Kind::Abort;
    match is_telling && Reporter::of(crash) != Reporter::Shell {
        true => stable(&AFTER_PROGRAM.replace_all(&crash.message, "")),
        false => String::new(),
    }
}

/// What the report says went wrong, such as `double free or corruption (out)`. A bare signal says nothing.
pub fn diagnosis(crash: &Crash) -> Option<String> {
    let reporter = Reporter::of(crash);
    // A condition or a type says it better, and a checker's kind says it all.
    let is_bare = !crash.kind.is_diagnosis()
        || crash.subject.is_some()
        || reporter.is_checker()
        || reporter.is_parent();
    (!is_bare).then(|| message(crash))
}

fn shortened(mut text: String) -> String {
    text.truncate(text.floor_char_boundary(MAX_BYTES));
    text
}
