//! Banners: the lines that announce a crash, such as `Segmentation fault (core dumped)`.
//!
//! A banner's pattern may have these groups:
//!
//! | Group | Holds |
//! | --- | --- |
//! | `what` | Words, a signal's number or an exit code that tell the kind; see [`kind_named`] |
//! | `subject`, `reason` | The failed condition or the exception's type, and the exception's text |
//! | `function`, `file`, `line` | The place that the message names |
//! | `name` | A name that is only quoted |
//! | `program`, `process`, `test`, `thread`, `bytes` | Who died, and how much was lost |

use std::ops::Range;

use super::{BANNERS, Row, checks::Check, condition::condition, kind_named, opens_variable, row};
use crate::{
    Frame, Kind, Rules, TestSource,
    crash::file_name,
    frames::{function_name, signature},
    lazy_regex::{LazyRegex, RegexMatch},
    limits::clip,
    reporter::Reporter,
    test_names::Test,
};

/// Who printed a banner. One crash often has several banners, which come in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// A frame that suggests a crash, in a stack that nothing announced.
    Frame,
    /// The start of a stack whose reason is told later, if there is one.
    Opening,
    /// A message that programs also survive. It counts if a death follows.
    Hint,
    /// A checker's report. The program may go on.
    Checker,
    /// Why the program is about to die.
    Cause,
    /// The dying program's signal handler.
    Signal,
    /// A debugger, live or on a core file.
    Debugger,
    /// The parent process.
    Exit,
    /// An exit code passed along. It counts if nothing else in the log explains it.
    Relayed,
}

/// How sure a banner is that there was a crash, and of its kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Confidence {
    /// It names the kind.
    Certain,
    /// Its kind is the likeliest, and yields to any other word.
    Guess,
    /// The same for a line from the middle of a report. It counts only if the start was cut off.
    Fragment,
    /// It names a signal in words that no row knows. It counts only if a stack follows at once.
    NeedsStack,
}

/// What a row of the table says about every banner that it matches.
#[derive(Clone, Copy, Debug)]
pub(super) struct BannerFormat {
    stage: Stage,
    confidence: Confidence,
    reporter: Reporter,
    /// The kind if the group `what` names none. Without either, the line announces no crash.
    kind: Option<Kind>,
}

pub(super) type BannerRows = &'static [Row<BannerFormat>];

pub(super) const fn banner(
    stage: Stage,
    reporter: Reporter,
    kind: Option<Kind>,
    literals: &'static [&'static str],
    pattern: &'static str,
) -> Row<BannerFormat> {
    row(BannerFormat::new(stage, reporter, kind), literals, pattern)
}

impl BannerFormat {
    const fn new(stage: Stage, reporter: Reporter, kind: Option<Kind>) -> Self {
        Self {
            stage,
            confidence: Confidence::Certain,
            reporter,
            kind,
        }
    }
}

impl Row<BannerFormat> {
    pub(super) const fn guess(mut self) -> Self {
        self.meaning.confidence = Confidence::Guess;
        self
    }

    pub(super) const fn fragment(mut self) -> Self {
        self.meaning.confidence = Confidence::Fragment;
        self
    }

    pub(super) const fn needs_stack(mut self) -> Self {
        self.meaning.confidence = Confidence::NeedsStack;
        self
    }
}

/// One line that announces a crash, with the facts in it.
#[derive(Clone, Debug)]
pub struct Banner {
    pub stage: Stage,
    pub confidence: Confidence,
    pub reporter: Reporter,
    pub kind: Option<Kind>,
    pub message: String,
    /// Where the message starts in its line.
    pub start: usize,
    /// What stands before it on its line, perhaps a logger's prefix that later lines repeat.
    pub margin: String,
    pub subject: Option<String>,
    pub reason: Option<String>,
    pub place: Option<Frame>,
    pub program: Option<String>,
    /// The command line that a core file holds.
    pub command: Option<String>,
    pub test: Option<Test>,
    pub process: Option<u32>,
    pub thread: Option<u32>,
    pub bytes: Option<u64>,
}

/// Text that talks about the message after it: a script, source code, a commit or an expectation.
static MENTION: LazyRegex = LazyRegex::new(concat!(
    r#"^["']$|[\s(=,\[]["'`]$|(?:^|[\s|;(])(?:e?grep|echo|printf|sed|awk) +[-"']|\bCHECK[\w-]*: "#,
    r"|^\s*\d+ \| .|^\s*(?://|[0-9a-f]{7,12} [A-Za-z\[])|HEAD is now at |\[  DEATH   \]|Which is: |Expected: ",
    // A passing test's title, a test's parameter, a line of release notes, and a configure check.
    r"|^\s*(?:\xE2\x9C[\x93\x94]|ok \d+ )|::\w+\[[^\]]*$|^\s*(?:[-*] +)?(?i:fix(?:e[sd])?)\b|^checking ",
    // A variable, an option, gdb's table of signals, and a comment in a diff or a listing.
    r"|^\s*[A-Z]+_[A-Z_]+(?:=|: )|SAN_OPTIONS|\s--(?:[a-z]+-)*$|^SIG\w+ +(?:Yes|No)\s|^[+-]\s*//|^\s{4,}# (?:\S|$)",
    // An entry of a changelog, and the error codes of a protocol or a database.
    r"|^\s*[-*] +#\d+:? $|\bHTTP $|^ERROR \d+(?: \(\w+\))?: $",
    // The reason for skipping a test, a handler that is being set up, and a GPU's error.
    r"|(?:SKIPPED|XFAIL) \([^)]*$|^SKIPPED \[\d+\] |^XFAIL \S+ - |\.\.\. (?:ignored, |skipped ')|# (?:TODO|SKIP) ",
    r"|(?i:\b(?:install|register)(?:ing|ed)?(?: (?:a|the|fatal|signal|handlers?))* $)|\b(?:CUDA|HIP) error: an $",
    r"|^\s*[-*] +(?:[A-Za-z][\w'-]*,? ){2}|\b(?:on|if|when|for|about|like|against) $",
    r"|(?i:\b(?:fix(?:e[sd])?|avoids?|prevents?|resolves?|expect(?:s|ed|ing)?|revert):? (?:[\w-]+ ){0,3}$)",
));
static SET_UP: LazyRegex =
    LazyRegex::new(r"^\)? handlers? (?:is |are )?(?:installed|registered|set)\b");
/// What quotes a message because the program died of it.
static LAST_WORDS: LazyRegex = LazyRegex::new(r#"(?i:abort message|stderr|output)\W* b?["']$"#);

/// The crash that a line announces, by the repository's patterns or the built-in ones.
pub fn parse_banner(text: &str, rules: &Rules) -> Option<Banner> {
    if let Some(pattern) = rules.pattern_in(text) {
        let start = pattern
            .text
            .split('*')
            .next()
            .and_then(|head| text.find(head))
            .unwrap_or(0);
        let banner = BannerFormat::new(Stage::Cause, Reporter::RepositoryRule, None);
        let (margin, message) = text.split_at(start);
        return Some(Banner::plain(banner, Some(pattern.kind), margin, message));
    }
    let (banner, kind, found) = first_row(text)?;
    let before = found.before();
    let is_mention = !before.is_empty()
        && (MENTION.is_match(before) || opens_variable(before))
        && !LAST_WORDS.is_match(before);
    (!is_mention && !SET_UP.is_match(found.after())).then(|| Banner::read(banner, kind, &found))
}

/// The built-in banner in a line that is known to announce a crash, and where its parts are.
pub fn match_banner(text: &str) -> Option<(Banner, RegexMatch<'_>)> {
    let (banner, kind, found) = first_row(text)?;
    Some((Banner::read(banner, kind, &found), found))
}

fn first_row(text: &str) -> Option<(BannerFormat, Option<Kind>, RegexMatch<'_>)> {
    BANNERS.matches(text).find_map(|(banner, found)| {
        let kind = found.get("what").and_then(kind_named).or(banner.kind);
        (kind.is_some() || banner.stage <= Stage::Opening).then_some((banner, kind, found))
    })
}

impl Banner {
    /// Stands in for the banner of a stack that has none.
    pub fn bare_stack(reporter: Reporter) -> Self {
        Self::plain(
            BannerFormat::new(Stage::Frame, reporter, None),
            None,
            "",
            "",
        )
    }

    /// The hint in a line that has the shape of a failed check, in words that no row knows.
    pub fn unknown_check(text: &str) -> Option<Self> {
        let kind = Check::kind_in(text)?;
        let format = BannerFormat::new(Stage::Hint, Reporter::Check, None);
        let mut hint = Self::plain(format, Some(kind), "", text);
        hint.add_check(Check::parse(text));
        hint.place.is_some().then_some(hint)
    }

    pub fn set_command(&mut self, command: Option<String>) {
        let program = command.as_deref().and_then(|it| it.split(' ').next());
        self.program = program.map(file_name).map(clip);
        self.command = command;
    }

    /// Adds the facts of another banner of the same crash.
    pub fn learn_from(&mut self, other: Banner) {
        // A hint may be about an earlier failure that the program survived.
        let is_about_it = other.stage >= Stage::Checker
            || other.reporter == self.reporter
            || other.kind == self.kind;
        self.place = self.place.take().or(other.place.filter(|_| is_about_it));
        self.program = self.program.take().or(other.program);
        self.command = self.command.take().or(other.command);
        self.bytes = self.bytes.or(other.bytes);
        self.process = self.process.or(other.process);
        self.thread = self.thread.or(other.thread);
    }

    /// Takes a failed check's missing condition or place from a line that follows, if it has one.
    pub fn complete_check(&mut self, text: &str) -> bool {
        if !self.lacks_check() {
            return false;
        }
        let check = Check::parse(text);
        let tells_condition = check.condition.is_some() && self.subject.is_none();
        let tells_place = check.is_only_place && check.place.is_some() && self.place.is_none();
        if tells_condition {
            self.kind = Some(Kind::Assertion);
        }
        if tells_condition || tells_place {
            self.add_check(check);
        }
        tells_condition || tells_place
    }

    fn lacks_check(&self) -> bool {
        let may_be_check = matches!(
            (self.kind, self.stage),
            (Some(Kind::Assertion), _) | (Some(Kind::Abort), Stage::Hint | Stage::Cause)
        );
        may_be_check && (self.place.is_none() || self.subject.is_none())
    }

    fn add_check(&mut self, check: Check) {
        self.place = self.place.take().or(check.place);
        self.subject = self.subject.take().or(check.condition);
    }

    fn plain(banner: BannerFormat, kind: Option<Kind>, margin: &str, message: &str) -> Self {
        Self {
            stage: banner.stage,
            confidence: banner.confidence,
            reporter: banner.reporter,
            kind,
            message: clip(message.trim()),
            start: margin.len(),
            margin: clip(margin),
            subject: None,
            reason: None,
            place: None,
            program: None,
            command: None,
            test: None,
            process: None,
            thread: None,
            bytes: None,
        }
    }

    fn read(banner: BannerFormat, kind: Option<Kind>, found: &RegexMatch) -> Self {
        // Rust's test harness names a thread by its test's path, but any thread may have a name.
        let test = |name: &str| match banner.reporter == Reporter::Rust && !name.contains("::") {
            true => Test::new(clip(name), TestSource::Guess),
            false => Test::case(name),
        };
        let mut read = Self {
            subject: match banner.reporter {
                Reporter::Check => condition(found),
                _ => found.get("subject").map(clip),
            },
            reason: found.get("reason").map(clip),
            place: place(found),
            program: found.get("program").map(file_name).map(clip),
            test: found.get("test").map(test),
            process: found.number("process"),
            thread: found.number("thread"),
            bytes: found.number("bytes"),
            ..Self::plain(banner, kind, found.before(), found.onwards())
        };
        if read.stage == Stage::Hint && read.lacks_check() {
            read.add_check(Check::parse(&[found.before(), found.onwards()].concat()));
        }
        read
    }
}

/// Where the function in the group `function` is.
pub fn function_range(found: &RegexMatch) -> Option<Range<usize>> {
    let start = found.group_range("function")?.start;
    Some(start..start + function_in(found)?.len())
}

/// At the end of a line, the group also takes what another writer put there.
fn function_in<'t>(found: &RegexMatch<'t>) -> Option<&'t str> {
    let function = found.get("function")?;
    Some(match found.onwards().ends_with(function) {
        true => signature(function),
        false => function,
    })
}

/// The place in the groups `function`, `file` and `line`.
pub fn place(found: &RegexMatch) -> Option<Frame> {
    let frame = Frame {
        function: function_in(found)
            .and_then(function_name)
            .as_deref()
            .map(clip),
        file: found.get("file").map(clip),
        line: found.number("line"),
        ..Frame::default()
    };
    (frame.file.is_some() || frame.function.is_some()).then_some(frame)
}
