//! Finds the place and the condition of a failed check in wording that no row knows.

use super::condition::condition;
use crate::{Frame, Kind, lazy_regex::LazyRegex};

/// A source file and a line, with the words and brackets that tie them into a sentence.
static PLACE: LazyRegex = LazyRegex::new(concat!(
    r#"(?:,? (?:at|in) |,? )?(?:[Ff]ile:? +)?[("]?(?<file>(?:[A-Z]:)?[\w./\\@+-]*\w\.(?:[ch](?:c|h|pp|xx)?|cuh?|mm?|in[cl]|[it]pp|rs|zig))"#,
    r#"(?:: ?|\(|"?,? (?:at |on )?[Ll]ine:? ?)(?<line>\d+)(?::\d+)?[)\]]?,?"#,
));

/// Words that a program's ordinary messages don't have.
static ALARM: LazyRegex = LazyRegex::new(concat!(
    r"(?<check>(?i:\b(?:assert(?:ion)?|unreachable)(?:[ :!(]|$)",
    r"|\b(?:check|verify|require|ensure|invariant|(?:pre|post)?condition)\b.*\b(?:fail(?:ed|ure)|violat|broken|not met)))",
    r"|\b(?:FATAL|PANIC|BUG)\b|\b(?i:fatal|panic):|^F\d{4,8} ",
));
/// A frame, a compiler's message, or a line of source code.
static OTHER_TALK: LazyRegex = LazyRegex::new(
    r"^\W*(?:\d+\W+|at |by )?0x|#\d|^\s*at |: (?:warning|note|(?:fatal )?error): |;$",
);

macro_rules! after_check {
    ($rest:literal) => {
        LazyRegex::new(concat!(
            r"(?i:\b\w*(?:assert(?:ion)?|check|verify|require(?:ment)?|ensure|guarantee|invariant|condition)(?:_\w+)?)",
            $rest
        ))
    };
}

/// Tried in this order, on a line without its place.
static CONDITIONS: [LazyRegex; 3] = [
    // `VERIFY(open) failed`
    after_check!(r" ?\((?<subject>.+)\)(?: (?i:fail|violat)|\W*$)"),
    // ``condition `open' not met``, `Assert failure: 'open' the till is shut`
    after_check!(r#"(?i: fail(?:ed|ure))?[:!]* +[`'"](?<subject>.+?)[`'"](?:[ .,:]|$)"#),
    // `Debug check failed: open (0 vs. 1).`
    after_check!(
        r"(?i: (?:fail(?:ed|ure)|violated|broken)[:!]|:):? +(?<subject>.+?)(?: \((?:[^()]|\([^()]*\))* vs\.? .*|\. .*|[.:]?$)"
    ),
];

/// What one line tells of a check.
pub struct Check {
    pub place: Option<Frame>,
    pub condition: Option<String>,
    /// The line holds a place and no other word.
    pub is_only_place: bool,
}

impl Check {
    /// What a death after this line would be, if it sounds like a failed check or a last message.
    pub fn kind_in(text: &str) -> Option<Kind> {
        let alarm = ALARM.find(text).filter(|_| !OTHER_TALK.is_match(text))?;
        let is_check = alarm.get("check").is_some() || Self::parse(text).condition.is_some();
        Some(if is_check {
            Kind::Assertion
        } else {
            Kind::Abort
        })
    }

    pub fn parse(text: &str) -> Self {
        // A logger's prefix may name a place of its own, and comes first.
        let last = PLACE.ranges(text).last();
        let found = last.and_then(|range| PLACE.find(text.get(range)?));
        let rest = PLACE.replace_all(text, "");
        let condition = |pattern: &LazyRegex| condition(&pattern.find(&rest)?);
        Self {
            place: found.and_then(|found| super::place(&found)),
            condition: CONDITIONS.iter().find_map(condition),
            is_only_place: !rest.contains(char::is_alphanumeric),
        }
    }
}
