//! Quotes frames, headings and the other lines under a banner.

use super::quotation::Quotation;
use crate::{
    Frame,
    formats::{Check, DETAILS, Detail, REMARKS},
    frames,
    lazy_regex::LazyRegex,
    reproduce::abridged,
};

static RULE: LazyRegex = LazyRegex::new(r"^[\s#=*-]*$");
static BUILD_ID: LazyRegex = LazyRegex::new(r" \(BuildId: \w+\)");

/// What a line of a report was read as.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    Detail,
    ScriptFrame,
    GoCall,
    NativeFrame,
    /// That of the frame above it.
    Place,
    /// The condition or the place of the failed check above it.
    Check,
}

/// Nothing if none of the line is worth showing.
pub fn part(part: Part, text: &str) -> Option<String> {
    let indent = &text[..text.len() - text.trim_start().len()];
    match part {
        Part::Detail => detail(&abridged(text)),
        Part::ScriptFrame => Some(of_frame(text, &frames::parse_script(text)?).show()),
        Part::GoCall => Some(format!("{indent}{}", go_call(text)?)),
        Part::NativeFrame => native_frame(text),
        Part::Place => Some(format!("{indent}{}", place(text)?)),
        Part::Check => Some(check(text)),
    }
}

/// A line that adds nothing to the crash, if it is empty or is known to help a reader.
pub fn remark(text: &str) -> Option<String> {
    if RULE.is_match(text) {
        return Some(text.to_owned());
    }
    let ((), found) = REMARKS.matches(text).next()?;
    Some(Quotation::of_row(text, &found).show())
}

fn detail(text: &str) -> Option<String> {
    match DETAILS.matches(text).next()? {
        (Detail::MemoryMap, _) => None,
        (Detail::ProgramCounter, found) => {
            Some(format!("PC: {}", native_frame(found.get("frame")?)?))
        }
        (_, found) => Some(Quotation::of_row(text, &found).show()),
    }
}

fn native_frame(line: &str) -> Option<String> {
    // gdb shows where the program stopped without a number.
    let call = frames::parse_native(line).or_else(|| frames::parse_native(&format!("#0 {line}")));
    let frame = call?.frame;
    let text = BUILD_ID.replace_all(&frames::trimmed(line), "");
    let symbol = frames::symbol_in(&text);
    let bare_symbol = frames::without_literals(symbol);
    let text = text.replacen(symbol, &bare_symbol, 1);
    let mut quotation = of_frame(&text, &frame);
    if frame.function.is_some() {
        quotation.keep_text(frames::signature(&bare_symbol));
        quotation.extend_wording();
    }
    Some(quotation.show())
}

fn of_frame<'a>(text: &'a str, frame: &Frame) -> Quotation<'a> {
    let mut quotation = Quotation::new(text, 0..0);
    let names = [&frame.function, &frame.symbol, &frame.file, &frame.module];
    for name in names.into_iter().flatten() {
        quotation.keep_text(name);
    }
    quotation.extend_wording();
    quotation
}

fn go_call(text: &str) -> Option<String> {
    let function = frames::parse_go(text)?.frame.function;
    Some(match function {
        None => frames::UNNAMED_C_CALL.to_owned(),
        Some(name) if text.ends_with("()") => name + "()",
        Some(name) if text.ends_with(')') => name + "(…)",
        Some(name) => name,
    })
}

/// Written anew, since gdb puts the last of a frame's arguments before it.
fn place(text: &str) -> Option<String> {
    let at = if text.contains("at ") { "at " } else { "" };
    let place = frames::parse_place(text)?;
    Some(match (place.file, place.line) {
        (Some(file), Some(line)) => format!("{at}{file}:{line}"),
        (Some(file), None) => format!("at {file}"),
        (None, _) => format!("from {}", place.module?),
    })
}

fn check(text: &str) -> String {
    let Check {
        place, condition, ..
    } = Check::parse(text);
    let mut quotation = Quotation::new(text, 0..text.len());
    if let Some(file) = place.and_then(|it| it.file) {
        quotation.keep_text(&file);
    }
    if let Some(condition) = condition {
        quotation.keep_condition(&condition);
    }
    quotation.show()
}
