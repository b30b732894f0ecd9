//! One tolerant parser for native frames.
//!
//! Nearly every tool prints a [`Lead`], and then the [`Parts`] of a frame. The less a
//! line has of the first, the more it needs of the second.

use std::borrow::Cow;

use memchr::memchr2;

use super::{
    SIGNAL_FRAME,
    lead::Lead,
    parts::Parts,
    trim::{is_source_file, trimmed},
};
use crate::{
    Frame,
    formats::opens_value,
    lazy_regex::{LazyRegex, RegexMatch},
    limits::clip,
};

/// Further from an exported name, code on Windows is more likely another function's.
const MAX_EXPORT_BYTES: u64 = 0x1000;

/// Miri's frames are notes, with the symbol in quotes.
static NOTE: LazyRegex = LazyRegex::new(
    r"^\s*(?:= )?note: (?:which got called )?inside (?:call to )?(?:`(?<symbol>[^`]+)`|closure)(?: at |$)",
);
/// Abseil's symbolizer leaves the brackets of a name empty, and Ray prints nothing else.
static ONLY_NAME: LazyRegex =
    LazyRegex::new(r"^(?:\w+(?:<>)?::)(?:[\w~:<>{}#]|\(\)|\(anonymous namespace\))+\(\)$");
/// A thread's id and name, a count of something, or the state of a step in BuildKit.
static NUMBER_AND_WORD: LazyRegex = LazyRegex::new(r"^(?:\s*\d+ [\w.-]+|#\d+ [A-Z]+)$");
/// Boost, the sanitizers, valgrind and lldb never end a frame with its function's name.
static CUT_IN_NAME: LazyRegex = LazyRegex::new(
    r"^\s*(?:\d+# |#\d+ 0x[0-9a-f]{1,12} in |(?:at|by) 0x[0-9A-F]+: |frame #\d+: 0x[0-9a-f]{16} )[\w:~]+$",
);
static ON_WINDOWS: LazyRegex = LazyRegex::new(r"!\w|(?i:\.(?:dll|exe|pyd))\b|00007FF[0-9A-F]{9}");
/// Where Node and Boost show no line on Windows, they show the nearest export, however near it is.
static ONLY_EXPORT: LazyRegex =
    LazyRegex::new(r"^\s*\d+(?:: [0-9A-F]{16} .*\+\d+|# [^(]+ in (?<module>[\w-]+))$");
/// gdb takes a name of C such as `uv__free` for Ada's, and shows it as `uv.free`.
static TAKEN_FOR_ADA: LazyRegex =
    LazyRegex::new(r"^[a-z][a-z\d_]*(?:\.[a-z\d_]+)+(?:\[cold\])? \(\)$");
static AFTER_MODULE: LazyRegex = LazyRegex::new(r"\.(?:dll|exe)!|[0-9a-f]{8} +\w+!\w");
static ONE_NAME: LazyRegex =
    LazyRegex::new(r"^(?:[^\s(<]+(?: ?[(<].*)?|<.*>::.*|[^(']*\w::[\w~].*)$");
static EMBEDDED: LazyRegex = LazyRegex::new(concat!(
    r"#\d+ +(?:0x[0-9a-f]{6}|pc [0-9a-f])|@ +0x[0-9a-f]{6,} +[^i ]|\b(?:at|by) 0x[0-9A-F]{4,}: ",
    r#"|\[bt\] \(\d| \d+ 0x0000[0-9a-f]{12} \w+\(\)|File "[^"]+", line \d+ in "#,
));
/// Every frame that starts with no number and no address holds one of these.
static CLUE: LazyRegex = LazyRegex::new(r"0x| at |[!+]|\(\)|[0-9A-F]{16}|<signal");

/// A frame, with its number in the stack if the line shows one.
#[derive(Debug, PartialEq)]
pub struct Call {
    pub index: Option<u32>,
    pub frame: Frame,
}

pub fn parse_native(text: &str) -> Option<Call> {
    if let Some(note) = NOTE.find(text) {
        return Some(read_note(&note));
    }
    let lead = Lead::read(text)?;
    if lead.index.is_none() && lead.address.is_none() && !CLUE.is_match(text) {
        return None;
    }
    match trimmed(text) {
        Cow::Borrowed(_) => read_frame(text, &lead),
        Cow::Owned(text) => read_frame(&text, &Lead::read(&text)?),
    }
}

/// The part of a frame's line that names its function.
pub fn symbol_in(text: &str) -> &str {
    match NOTE.find(text) {
        Some(note) => note.get("symbol").unwrap_or_default(),
        None => Lead::read(text).map_or("", |lead| Parts::peel(lead.rest).symbol),
    }
}

fn read_frame(text: &str, lead: &Lead) -> Option<Call> {
    if let Some(export) = ONLY_EXPORT.find(text) {
        return Some(Call {
            index: lead.index,
            frame: Frame {
                module: export.get("module").map(clip),
                ..Frame::default()
            },
        });
    }
    let mut parts = match Parts::only_program(lead.rest) {
        Some(parts) if !lead.is_marked => parts,
        _ => Parts::peel(lead.rest),
    };
    parts.address = lead.address.or(parts.address);
    if !is_frame(text, lead, &parts) {
        return None;
    }
    if is_misnamed(text, &parts) {
        (parts.symbol, parts.offset) = ("", None);
    }
    let was_decoded = parts.file.is_none() && is_taken_for_ada(parts.symbol);
    let mut frame = parts.into_frame();
    if was_decoded {
        frame.function = frame.function.map(|name| clip(&name.replace('.', "__")));
    }
    Some(Call {
        index: lead.index,
        frame,
    })
}

/// The frame at the end of a line that starts with something else, such as a logger's prefix.
pub fn embedded(text: &str) -> Option<&str> {
    // Far quicker than the pattern, and most lines stop here.
    if memchr2(b'#', b'"', text.as_bytes()).is_none() && !text.contains("0x") {
        return None;
    }
    let (before, frame) = text.split_at_checked(EMBEDDED.ranges(text).next()?.start)?;
    (before.contains(char::is_alphanumeric) && !opens_value(before)).then_some(frame)
}

/// The place at the end of a line that continues the frame above it.
pub fn parse_place(text: &str) -> Option<Frame> {
    let parts = Parts::peel(text);
    // Only the end of the frame's arguments may come first. Other words are another writer's.
    let is_alone = parts.symbol.ends_with(')') || !parts.symbol.contains(char::is_alphanumeric);
    (parts.is_located() && is_alone).then(|| parts.place())
}

/// Miri lists source between its frames, so they count as numbered, but never as a stack's first.
fn read_note(note: &RegexMatch) -> Call {
    let mut parts = Parts::peel(note.after());
    parts.symbol = note.get("symbol").unwrap_or_default();
    Call {
        index: Some(1),
        frame: parts.into_frame(),
    }
}

fn is_frame(text: &str, lead: &Lead, parts: &Parts) -> bool {
    let is_numbered = lead.index.is_some();
    let is_one_name = || ONE_NAME.is_match(parts.symbol);
    let is_located = parts.is_located();
    match (parts.address, parts.symbol) {
        (_, SIGNAL_FRAME) => true,
        (Some(_), symbol) if symbol.starts_with("<+") => false,
        (Some(_), _) if is_numbered || lead.is_introduced => true,
        (Some(_), "") if text.starts_with("unknown function") => true,
        (Some(_), symbol) => is_located || symbol.contains(['(', ':', '_']) && is_one_name(),
        (None, "") if text.contains(": No such file") => false,
        // In brackets, a module is the rest of the frame above it.
        (None, "") if parts.base.is_some() => is_numbered || !lead.rest.starts_with('('),
        (None, "") => is_located && (is_numbered || parts.offset.is_some()),
        (None, _) if NUMBER_AND_WORD.is_match(text) => false,
        (None, _) if lead.is_marked => is_located || is_one_name(),
        // An indented line may only continue the frame above it, unless it names its module first.
        (None, _) if is_located && AFTER_MODULE.is_match(text) => is_one_name(),
        (None, _) if is_numbered => is_located && parts.offset.is_some() || is_one_name(),
        (None, _) if is_located => {
            let is_placed = text.contains(" at ") && !may_be_at_host(parts)
                || text.contains(" [0x")
                || parts.base.or(parts.offset).is_some();
            is_placed && !text.starts_with([' ', '\t']) && is_one_name()
        }
        (None, _) => ONLY_NAME.is_match(text.trim_start()),
    }
}

/// Whether it reads like `Connected at db.example.org:5432`. Julia's frames have that shape too.
fn may_be_at_host(parts: &Parts) -> bool {
    let is_file = |it: &str| is_source_file(it) || it.contains(['/', '\\']) || it.ends_with(".jl");
    !parts.symbol.ends_with(')') && parts.file.is_some_and(|it| !is_file(it))
}

/// Whether the symbol is only the start of the function's name, or the nearest that was exported.
fn is_misnamed(text: &str, parts: &Parts) -> bool {
    match parts.offset {
        _ if parts.file.is_some() => false,
        Some(offset) => offset > MAX_EXPORT_BYTES && ON_WINDOWS.is_match(text),
        None => CUT_IN_NAME.is_match(text),
    }
}

/// Go's names do have dots, and these two packages are in every program of it.
fn is_taken_for_ada(symbol: &str) -> bool {
    TAKEN_FOR_ADA.is_match(symbol)
        && !symbol.starts_with("runtime.")
        && !symbol.starts_with("main.")
}
