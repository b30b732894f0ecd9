//! Built-in regular expressions, compiled at their first use. Most logs need few of them.
//!
//! A line is tried against dozens and matches few, so a miss has to be cheap. Unlike `regex`, its
//! engine `regex-automata` can fill in groups without allocating, and tell which of many matched.

use std::{
    ops::Range,
    str::FromStr,
    sync::{Arc, OnceLock},
};

use regex_automata::{
    Input, PatternID,
    meta::Regex,
    util::{primitives::NonMaxUsize, syntax},
};
use regex_syntax::hir::{
    Hir, Look,
    literal::{ExtractKind, Extractor},
};

/// The whole match counts as one.
const MAX_GROUPS: usize = 12;

/// The start and the end of each group.
type Slots = [Option<NonMaxUsize>; 2 * MAX_GROUPS];

/// A regular expression whose classes, such as `\w`, are ASCII.
#[derive(Debug)]
pub struct LazyRegex {
    source: &'static str,
    compiled: OnceLock<Box<Compiled>>,
}

/// Patterns that all start with `^`, and are tried in one pass.
#[derive(Debug)]
pub struct LazyRegexSet {
    members: &'static [LazyRegex],
    compiled: OnceLock<Regex>,
}

/// One match of a [`LazyRegex`].
pub struct RegexMatch<'t> {
    text: &'t str,
    groups: Arc<[String]>,
    slots: Slots,
}

#[derive(Debug)]
struct Compiled {
    regex: Regex,
    /// The name of each group, by its number.
    groups: Arc<[String]>,
    /// For each byte, whether a text that starts with it can match.
    first_bytes: [bool; 256],
    last_bytes: [bool; 256],
}

impl LazyRegex {
    pub const fn new(source: &'static str) -> Self {
        Self {
            source,
            compiled: OnceLock::new(),
        }
    }

    #[inline]
    pub fn is_match(&self, text: &str) -> bool {
        let compiled = self.compiled();
        compiled.may_match(text) && compiled.regex.is_match(text)
    }

    #[inline]
    pub fn find<'t>(&self, text: &'t str) -> Option<RegexMatch<'t>> {
        let compiled = self.compiled();
        compiled.may_match(text).then(|| compiled.find(text))?
    }

    pub fn ranges<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
        let matches = self.compiled().regex.find_iter(text);
        matches.map(|found| found.range())
    }

    /// The replacement may name groups, as in `$1`.
    pub fn replace_all(&self, text: &str, replacement: &str) -> String {
        if !self.is_match(text) {
            return text.to_owned();
        }
        let bytes = text.as_bytes();
        let (mut replaced, mut from) = (Vec::with_capacity(bytes.len()), 0);
        for groups in self.compiled().regex.captures_iter(text) {
            let Some(found) = groups.get_match() else {
                continue;
            };
            replaced.extend(&bytes[from..found.start()]);
            groups.interpolate_bytes_into(bytes, replacement.as_bytes(), &mut replaced);
            from = found.end();
        }
        replaced.extend(&bytes[from..]);
        String::from_utf8_lossy(&replaced).into_owned()
    }

    #[inline]
    fn compiled(&self) -> &Compiled {
        self.compiled
            .get_or_init(|| Compiled::new(self.source).into())
    }
}

impl LazyRegexSet {
    pub const fn new(members: &'static [LazyRegex]) -> Self {
        Self {
            members,
            compiled: OnceLock::new(),
        }
    }

    /// The match of the first member that has one.
    pub fn find<'t>(&self, text: &'t str) -> Option<RegexMatch<'t>> {
        let compile = || {
            let sources = self.members.iter().map(|member| member.source);
            build(&sources.map(parse).collect::<Vec<_>>())
        };
        let found = self
            .compiled
            .get_or_init(compile)
            .search_half(&Input::new(text))?;
        let member = self.members[found.pattern()].compiled();
        if member.groups.len() > 1 {
            return member.find(text);
        }
        let mut slots = Slots::default();
        [slots[0], slots[1]] = [0, found.offset()].map(NonMaxUsize::new);
        Some(member.matched(text, slots))
    }
}

impl Compiled {
    fn new(source: &str) -> Self {
        let hir = parse(source);
        let regex = build(std::slice::from_ref(&hir));
        let names = regex.group_info().pattern_names(PatternID::ZERO);
        let groups: Arc<[String]> = names.map(|name| name.unwrap_or("").to_owned()).collect();
        assert!(groups.len() <= MAX_GROUPS, "too many groups in {source}");
        let properties = hir.properties();
        let at_start = properties.look_set_prefix().contains(Look::Start);
        let at_end = properties.look_set_suffix().contains(Look::End);
        let edge = |is_anchored: bool, kind| is_anchored.then(|| edge_bytes(&hir, kind)).flatten();
        Self {
            regex,
            groups,
            first_bytes: edge(at_start, ExtractKind::Prefix).unwrap_or([true; 256]),
            last_bytes: edge(at_end, ExtractKind::Suffix).unwrap_or([true; 256]),
        }
    }

    #[inline]
    fn may_match(&self, text: &str) -> bool {
        let allows = |bytes: &[bool; 256], edge: Option<&u8>| {
            edge.is_none_or(|&byte| bytes[usize::from(byte)])
        };
        allows(&self.first_bytes, text.as_bytes().first())
            && allows(&self.last_bytes, text.as_bytes().last())
    }

    fn find<'t>(&self, text: &'t str) -> Option<RegexMatch<'t>> {
        let mut slots = Slots::default();
        let used = &mut slots[..2 * self.groups.len()];
        self.regex.search_slots(&Input::new(text), used)?;
        Some(self.matched(text, slots))
    }

    fn matched<'t>(&self, text: &'t str, slots: Slots) -> RegexMatch<'t> {
        RegexMatch {
            text,
            groups: Arc::clone(&self.groups),
            slots,
        }
    }
}

fn parse(source: &str) -> Hir {
    let config = syntax::Config::new().unicode(false).utf8(false);
    syntax::parse_with(source, &config).expect("built-in patterns are valid")
}

fn build(patterns: &[Hir]) -> Regex {
    // In a text as short as a line, a search for literals and a whole DFA cost more than they save.
    let config = (Regex::config().utf8_empty(false).auto_prefilter(false)).dfa(false);
    let regex = Regex::builder()
        .configure(config)
        .build_many_from_hir(patterns);
    regex.expect("built-in patterns are small")
}

/// The bytes that a match can start or end with. Nothing if they are not known.
fn edge_bytes(hir: &Hir, kind: ExtractKind) -> Option<[bool; 256]> {
    let mut extractor = Extractor::new();
    extractor
        .kind(kind)
        .limit_literal_len(1)
        .limit_class(128)
        .limit_total(1024);
    let mut bytes = [false; 256];
    for literal in extractor.extract(hir).literals()? {
        bytes[usize::from(*literal.as_bytes().first()?)] = true;
    }
    Some(bytes)
}

impl<'t> RegexMatch<'t> {
    /// The text of a named group, unless that is blank.
    #[inline]
    pub fn get(&self, group: &str) -> Option<&'t str> {
        let index = self.groups.iter().position(|name| name == group)?;
        let text = self.text.get(self.range_of(index)?)?.trim();
        (!text.is_empty()).then_some(text)
    }

    /// Where a named group is in the text.
    pub fn group_range(&self, group: &str) -> Option<Range<usize>> {
        self.range_of(self.groups.iter().position(|name| name == group)?)
    }

    /// The digits of a named group, whatever stands between them.
    pub fn number<N: FromStr>(&self, group: &str) -> Option<N> {
        let digits = self.get(group)?.chars().filter(char::is_ascii_digit);
        digits.collect::<String>().parse().ok()
    }

    pub fn whole(&self) -> &'t str {
        self.text.get(self.range()).unwrap_or_default()
    }

    pub fn before(&self) -> &'t str {
        self.text.get(..self.range().start).unwrap_or_default()
    }

    pub fn after(&self) -> &'t str {
        self.text.get(self.range().end..).unwrap_or_default()
    }

    /// The match and all that follows it.
    pub fn onwards(&self) -> &'t str {
        self.text.get(self.range().start..).unwrap_or(self.text)
    }

    fn range(&self) -> Range<usize> {
        self.range_of(0).unwrap_or_default()
    }

    fn range_of(&self, group: usize) -> Option<Range<usize>> {
        Some(self.slots[2 * group]?.get()..self.slots[2 * group + 1]?.get())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bytes_at_the_ends_rule_out_no_match() {
        for (pattern, text) in [
            (r"^a?b*$", ""),
            (r"^\s*(?:#|\d+)?x", "x"),
            (r"^a|b$", "a-"),
            (r"^a|b$", "-b"),
            (r"(?:^|\s)end(?:$|,)", "the end, then"),
            (r"^(?i:ok)[^x]$", "Ok!"),
            (r"^\xE2\x94\x82.*\xA6$", "│ …"),
            (r"\(\w+\)(?: const)?$", "f(x)"),
        ] {
            assert!(LazyRegex::new(pattern).is_match(text), "{pattern}: {text}");
        }
    }

    #[test]
    fn a_set_prefers_its_earlier_member_to_a_longer_match() {
        static MEMBERS: [LazyRegex; 3] = [
            LazyRegex::new(r"^a+"),
            LazyRegex::new(r"^\w+ (?<rest>\w+)"),
            LazyRegex::new(r"^b"),
        ];
        let set = LazyRegexSet::new(&MEMBERS);
        assert_eq!(set.find("aab c").unwrap().after(), "b c");
        assert_eq!(set.find("b c").unwrap().get("rest"), Some("c"));
        assert!(set.find(" a").is_none());
    }
}
