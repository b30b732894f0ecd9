//! Takes off what CI services, terminals and launchers put on a line.

mod markup;

use std::borrow::Cow;

use memchr::memchr;

pub use self::markup::plain;
use crate::{
    formats::without_strings,
    lazy_regex::{LazyRegex, LazyRegexSet},
};

const MAX_PREFIXES: usize = 8;
const BOX_SIDES: [char; 3] = ['│', '┃', '║'];

/// The group `stream` tells interleaved writers apart, and `process` those within one stream.
static PREFIXES: LazyRegexSet = LazyRegexSet::new(&PREFIX_PATTERNS);
static PREFIX_PATTERNS: [LazyRegex; 17] = [
    // Dates: Actions, Azure, Jenkins, GitLab and Taskcluster.
    LazyRegex::new(concat!(
        r"^(?:\[(?:\w+ )?)?\d{4}[-/.]\d\d[-/.]\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?",
        r"(?:Z|[+-]\d\d:?\d\d| UTC)?(?: \d\d[OE]\+?| std(?:out|err) F)?\]?:?(?: |$)",
    )),
    // Times: Jenkins, TeamCity and the kernel.
    LazyRegex::new(
        r"^(?:\[?\d\d:\d\d:\d\d(?:[.,]\d+)?\]?(?:[ WEi]:\s*\[Step [\d/]+\])?|\[ *\d+(?:\.\d+)?s\]|\[ *\d+\.\d+\])(?: |$)",
    ),
    // syslog, `ts`, and mpirun's timestamps.
    LazyRegex::new(
        r"^(?:[A-Z][a-z]{2} ){1,2} ?\d+ \d\d:\d\d:\d\d(?:\.\d+)?(?:$| (?:\d{4}\b|\S+ [\w.@-]+\[\d+\]: ?)?)",
    ),
    // Other dates, Unix time, Drone, Cloud Build, Nix, Ant and lit.
    LazyRegex::new(concat!(
        r"^(?:\[?(?:\d\d/\d\d/\d{4} \d\d:\d\d:\d\d|\d\d-[A-Z][a-z]{2}-\d{4} \d\d:\d\d:\d\d|1\d{9})(?:\.\d+)?\]?|\[[\w -]+:L\d+:\d+s\]",
        r#"|Step #\d+(?: - "[^"]*")?:|[a-z][\w.+-]*>| *\[exec\]|# \|)(?:\s|$)"#,
    )),
    // A level or an output, as Maven, npm and others tag what a child printed.
    LazyRegex::new(
        r"^(?:\[(?:[\d:. -]+)?(?:INFO|WARN(?:ING)?|ERROR|DEBUG|debug|std(?:out|err))\]|npm ERR!|std(?:out|err):)(?: |$)",
    ),
    // logcat.
    LazyRegex::new(concat!(
        r"^(?:\d\d-\d\d [\d:.]+ +)? *(?:(?:\d+ +\d+ |\d+-\d+\S* )?[AFEI][ /](?:DEBUG|libc)\s*(?:\( *\d+\))?: ?",
        r"|\d+-\d+ +(?:DEBUG|libc) +\S+ +[AFE]  )",
    )),
    // Docker Compose and BuildKit.
    LazyRegex::new(r"^(?<stream>[A-Za-z][\w.-]*) +(?:\||\xE2\x94[\x82\x83])(?: |$)"),
    LazyRegex::new(r"^(?<stream>#\d+) \d+\.\d+(?: |$)"),
    // Open MPI's ranks.
    LazyRegex::new(r"^\[(?<stream>(?:[\w@.-]+,)?\d+)\] ?<std(?:out|err)>:"),
    // torchrun, ROS, kubectl and Ray.
    LazyRegex::new(r"^\[(?<stream>(?:rank|default)\d+|[A-Za-z][\w.]*-\d+|pod/\S+)\]:? ?"),
    LazyRegex::new(r"^\((?<stream>[\w.]* ?pid=\d+)[^)]*\) "),
    // ctest and srun.
    LazyRegex::new(r"^(?<stream>\d{1,5}):(?: |$)"),
    // Open MPI and UCX, then valgrind and the sanitizers.
    LazyRegex::new(r"^\s*\[[A-Za-z\d][\w.-]*:(?<process>\d{3,}) *(?::\d+ *)*\] "),
    LazyRegex::new(r"^\s*={1,2}(?:[\d:.]+ )?(?<process>\d+)== ?"),
    // Quotations in Markdown, and Actions' annotations.
    LazyRegex::new(r"^>(?:\s|$|\b)"),
    LazyRegex::new(r"^##\[(?:error|warning|debug)\]"),
    // The side of a box or a tree that is drawn round a child's output.
    LazyRegex::new(r"^\s*\xE2(?:\x94[\x82\x83]|\x95\x91) ?"),
];
/// The job and the step that `gh run view --log` puts before a date.
static JOB_AND_STEP: LazyRegex = LazyRegex::new(r"^[^\t]+\t[^\t]+\t(?<dated>\d{4}-\d\d-\d\dT.*)");
/// Node's frames, which look as if ctest had numbered them.
static NUMBERED_FRAME: LazyRegex = LazyRegex::new(
    r"^\d+: (?:0x[0-9a-f]+(?:$|.*\]$| [\w:]+\()|[0-9A-F]{16} |[^#\s].*(?:node:|\.[cm]?[jt]s)\S*:\d+:\d+\)?$)",
);

/// A line of the log, as its program wrote it.
#[derive(Debug, PartialEq)]
pub struct Line<'a> {
    pub number: u64,
    pub stream: Stream,
    pub process: Option<u32>,
    pub text: &'a str,
    /// The process's own prefix, such as `==812== `, for excerpts.
    pub label: &'a str,
}

/// One of the writers whose lines a log interleaves, such as a rank inside a container.
///
/// The log's own has no labels. As an empty string it would be slow to compare.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Stream(Option<String>);

impl Stream {
    pub fn child(&self, label: &str) -> Self {
        let label = &label[..label.floor_char_boundary(64)];
        let outer = self.0.as_deref().unwrap_or_default();
        Self(Some([outer, label, "|"].concat()))
    }

    /// Whether `other` is this stream or runs inside it.
    pub fn holds(&self, other: &Stream) -> bool {
        match (&self.0, &other.0) {
            (Some(outer), Some(inner)) => inner.starts_with(outer),
            (outer, _) => outer.is_none(),
        }
    }
}

/// A whole line of the log, without the strings that a debugger shows in it.
pub fn without_values(whole: Cow<'_, str>) -> Cow<'_, str> {
    if memchr(b'"', whole.as_bytes()).is_none() {
        return whole;
    }
    let text = Line::new(&whole, 0).text;
    match without_strings(text) {
        Cow::Owned(bare) => Cow::Owned(whole.replacen(text, &bare, 1)),
        Cow::Borrowed(_) => whole,
    }
}

impl<'a> Line<'a> {
    pub fn new(text: &'a str, number: u64) -> Self {
        let text = text.trim_end().trim_end_matches(BOX_SIDES).trim_end();
        let in_code_span = text.strip_prefix('`').map(|text| text.trim_matches('`'));
        let text = in_code_span.unwrap_or(text);
        let dated =
            memchr(b'\t', text.as_bytes()).and_then(|_| JOB_AND_STEP.find(text)?.get("dated"));
        let text = dated.unwrap_or(text);
        let mut line = Self {
            number,
            stream: Stream::default(),
            process: None,
            text,
            label: "",
        };
        for _ in 0..MAX_PREFIXES {
            let Some(prefix) = PREFIXES.find(line.text) else {
                break;
            };
            match prefix.get("stream") {
                Some(_) if NUMBERED_FRAME.is_match(line.text) => break,
                Some(label) => line.stream = line.stream.child(label),
                None => {}
            }
            if let Some(process) = prefix.number("process") {
                (line.process, line.label) = (Some(process), prefix.whole());
            }
            line.text = prefix.after();
        }
        line
    }

    /// The text without the words that it shares with the start of `margin`, where one number is as
    /// good as another. This takes off an indent, or a logger's prefix that no table knows.
    pub fn without_margin(&self, margin: &str) -> Option<&'a str> {
        fn shape(word: &str) -> impl Iterator<Item = u8> {
            word.bytes().filter(|byte| !byte.is_ascii_digit())
        }
        if margin.is_empty() {
            return None;
        }
        if margin.trim().is_empty() {
            return self.text.strip_prefix(margin);
        }
        let mut rest = self.text;
        for word in margin.split_whitespace() {
            let trimmed = rest.trim_start();
            let (own, after) = trimmed.split_at(trimmed.find(' ').unwrap_or(trimmed.len()));
            if own.is_empty() || shape(own).ne(shape(word)) {
                break;
            }
            rest = after;
        }
        (rest.len() < self.text.len()).then(|| rest.strip_prefix(' ').unwrap_or(rest))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dressing_comes_off_in_any_order() {
        for raw in [
            "\u{feff}2025-03-04T10:00:00.1234567Z \x1b[31mAborted\x1b[0m",
            "[2025-03-04T10:00:00.123Z] web-1  | 12: Aborted",
            "\x1b_bk;t=1711802398076\x07[1,0]<stderr>:[node7:30027] Aborted",
            "2025-03-04T10:00:00.123456Z 01E #9 12.5 Aborted",
            "test\tRun tests\t2025-03-04T10:00:00.1234567Z Aborted",
            "Aug 08 23:11:36 node7 shop[2458]: Aborted",
            "> 15:51:52 ==812== Aborted  ",
        ] {
            assert_eq!(
                Line::new(&plain(raw.as_bytes()), 1).text,
                "Aborted",
                "{raw:?}"
            );
        }
    }

    #[test]
    fn a_rank_is_one_stream_on_both_outputs() {
        let stream = |text| Line::new(text, 1).stream;
        assert_eq!(stream("[1,0]<stdout>:a"), stream("[1,0]<stderr>:b"));
        assert_ne!(stream("[1,0]<stdout>:a"), stream("[1,1]<stdout>:a"));
    }

    #[test]
    fn an_unknown_prefix_is_learnt_from_the_banner() {
        let line = Line::new("[ 72 ] <Fatal> Daemon: 0. shop::run()", 1);
        let margin = "[ 9 ] <Fatal> Daemon: (from thread 30) ";
        assert_eq!(line.without_margin(margin), Some("0. shop::run()"));
    }
}
