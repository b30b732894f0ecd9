//! The number and the address that a frame starts with.

use super::parts::hex;
use crate::lazy_regex::LazyRegex;

/// The number, with any bullet before it and Swift's attributes after it.
static NUMBER: LazyRegex = LazyRegex::new(concat!(
    r"^\s*(?:[*-] +)?(?:\[bt\] *)?",
    r"(?:(?:(?:[Ff]rame )?# ?\d+|\d+#|Frame +\d+):?|(?:\[ *\d+\]|\(\d+\)|\d+[:.\s])(?:\d+\. )?|\d+/\d+:)?",
    r"\s*(?:\[(?:ra|async|inlined|system|thunk)\] +)*",
));
static ADDRESS: LazyRegex = LazyRegex::new(r"^\[?(?<address>0[xX][0-9a-fA-F]+)\b\]?");
/// After a word, an address needs no `0x`.
static INTRODUCED_ADDRESS: LazyRegex =
    LazyRegex::new(r"^(?<word>@|at|by|pc) +(?<address>0x[0-9a-fA-F]+|[0-9a-fA-F]{6,16})\b");
/// What joins those to the symbol.
static JOINT: LazyRegex = LazyRegex::new(r"^(?:[0-9a-f]{8,16} in )?:?\s*(?:in |- |\\t)?");

pub struct Lead<'a> {
    pub index: Option<u32>,
    pub address: Option<u64>,
    /// The number has a mark such as `#`, which a list or a count has not.
    pub is_marked: bool,
    /// The address has a word such as `at` before it.
    pub is_introduced: bool,
    pub rest: &'a str,
}

impl<'a> Lead<'a> {
    pub fn read(text: &'a str) -> Option<Self> {
        let number = NUMBER.find(text)?;
        let (label, rest) = (number.whole(), number.after());
        let mut runs_of_digits = label.split(|c: char| !c.is_ascii_digit());
        let index = runs_of_digits.find_map(|digits| digits.parse().ok());

        let found = ADDRESS.find(rest).or_else(|| INTRODUCED_ADDRESS.find(rest));
        let group = |name| found.as_ref()?.get(name);
        let valgrind_top = (group("word") == Some("at")).then_some(0);
        let rest = found.as_ref().map_or(rest, |found| found.after());
        Some(Self {
            index: index.or(valgrind_top),
            address: group("address").and_then(hex),
            is_marked: index.is_some() && label.contains(['#', 'F']),
            is_introduced: group("word").is_some(),
            rest: JOINT.find(rest)?.after(),
        })
    }
}
