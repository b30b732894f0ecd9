//! What is running in each stream of a log.

use std::collections::VecDeque;

use super::line::{Line, Stream};
use crate::{lazy_regex::LazyRegex, limits::clip};

const MAX_STREAMS: usize = 256;
/// For how many lines a title names the case that a report is about.
const TITLE_LINES: u64 = 30;
/// Jest says why a file failed within so many lines.
const FAILURE_LINES: u64 = 3;
/// For how many lines a stack may be the answer to a signal from outside.
const STOP_LINES: u64 = 30;
/// Catch2 frames a case's name with rules of this width.
const RULE_WIDTH: usize = 79;

/// A shell traces its next command, or says that the last one was stopped.
static SHELL_WENT_ON: LazyRegex =
    LazyRegex::new(r"^\++ [\w./]|^(?:.*line \d+: +\d+ )?(?:Killed|Terminated)(?:: \d+)?(?:$|  )");
/// GLib names a case by a path. Its output follows in a column, and a failed check after two stars.
static GLIB_CASE: LazyRegex =
    LazyRegex::new(r"^\s*(?<test>(?:/[\w-]+){2,}):(?: +\*\*$| {4,}[^O ])");
static FILE_SYSTEM: LazyRegex =
    LazyRegex::new(r"^/(?:usr|s?bin|lib\d*|opt|home|tmp|var|etc|root)/");
/// What an indented quotation follows: a commit's last header, or the verdict on a death test.
static QUOTATION: LazyRegex =
    LazyRegex::new(r"^(?:Date:   |CommitDate: )\w.*\d\d:\d\d|^\s*Result: died but not with");
/// A signal from outside, or a reason to send one.
static STOP: LazyRegex = LazyRegex::new(concat!(
    r"\bSIG(?:TERM|INT|QUIT|ALRM|USR[12]|HUP|PIPE|PROF|XCPU)\b|(?i:\bsignal\W{1,3}(?:[123]|1[02-5])\b",
    r"|\bterminated$|termination signal|\btimed out\b|\bwatchdog\b|\bstall(?:ed)?\b)",
));

#[derive(Clone, Debug, Default)]
pub struct Activities(VecDeque<(Stream, Activity)>);

#[derive(Clone, Debug, Default)]
pub struct Activity {
    pub case: Option<String>,
    /// The case that had not ended when `case` started.
    pub interrupted: Option<String>,
    pub suite: Option<String>,
    /// The case began as `name ...`, so its result may stand alone on a later line.
    pub awaits_result: bool,
    /// The suite that the last line listed as failed.
    pub listed: Option<String>,
    /// A process has begun to run cases, and has yet to sum them up.
    pub is_in_run: bool,
    /// The line is part of a quotation, such as a commit's message.
    pub is_quoting: bool,
    /// The last line that spoke of stopping the program.
    last_stop: Option<u64>,
    title: Option<Title>,
    last_failed: Option<Title>,
    /// The lines that followed the last two rules of dashes, the later one last.
    after_rules: [Option<String>; 2],
    follows_rule: bool,
}

#[derive(Clone, Debug)]
struct Title {
    case: String,
    line: u64,
}

impl Title {
    fn case_at(&self, line: u64, reach: u64) -> Option<String> {
        (line.saturating_sub(self.line) <= reach).then(|| self.case.clone())
    }
}

impl Activities {
    pub fn of(&mut self, stream: &Stream) -> &mut Activity {
        let known = self.0.iter().rposition(|(known, _)| known == stream);
        let index = known.unwrap_or_else(|| {
            if self.0.len() == MAX_STREAMS {
                self.0.pop_front();
            }
            self.0.push_back((stream.clone(), Activity::default()));
            self.0.len() - 1
        });
        &mut self.0[index].1
    }

    /// The suite of the innermost stream round `stream` that has one.
    pub fn suite_round(&self, stream: &Stream) -> Option<String> {
        let outer = self.0.iter().rev().filter(|(outer, _)| outer.holds(stream));
        outer
            .filter_map(|(_, activity)| activity.suite.clone())
            .next()
    }

    pub fn end(&mut self, stream: &Stream) -> Option<Activity> {
        let index = self.0.iter().rposition(|(known, _)| known == stream)?;
        self.0.remove(index).map(|(_, activity)| activity)
    }

    pub fn forget_cases(&mut self) {
        for (_, activity) in &mut self.0 {
            activity.set_case(None);
        }
    }
}

impl Activity {
    pub fn set_case(&mut self, case: Option<String>) {
        (self.case, self.interrupted, self.title) = (case, None, None);
        self.awaits_result = false;
    }

    pub fn set_title(&mut self, case: String, line: u64) {
        self.title = Some(Title { case, line });
    }

    /// The case that a title shortly before this line names.
    pub fn title_at(&self, line: u64) -> Option<String> {
        self.title.as_ref()?.case_at(line, TITLE_LINES)
    }

    pub fn note_failure(&mut self, case: String, line: u64) {
        self.last_failed = Some(Title { case, line });
    }

    /// The case that was said to have failed just before this line.
    pub fn failure_at(&self, line: u64) -> Option<String> {
        self.last_failed.as_ref()?.case_at(line, FAILURE_LINES)
    }

    pub fn was_stopped_before(&self, line: u64) -> bool {
        self.last_stop
            .is_some_and(|stop| line.saturating_sub(stop) <= STOP_LINES)
    }

    /// Follows the lines that are too plain to search a whole log for.
    pub fn watch(&mut self, line: &Line) {
        let is_result =
            self.awaits_result && matches!(line.text, "ok" | "FAILED" | "FAIL" | "ERROR");
        // A script may say what it will run, and then trace that command.
        let is_another = |title: &Title| !line.text.contains(&title.case);
        let may_end = self.case.is_some() || self.title.as_ref().is_some_and(is_another);
        if is_result || may_end && SHELL_WENT_ON.is_match(line.text) {
            self.set_case(None);
        }
        // automake underlines `FAIL: name` where the suite's output follows.
        let is_underlined = |suite: &String| {
            line.text.len() == "FAIL: ".len() + suite.len()
                && line.text.bytes().all(|byte| byte == b'=')
        };
        if let Some(suite) = self.listed.take().filter(is_underlined) {
            self.suite = Some(suite);
        }
        let is_indented = line.text.is_empty() || line.shown.starts_with("    ");
        self.is_quoting = self.is_quoting && is_indented || QUOTATION.is_match(line.text);
        if STOP.is_match(line.text) {
            self.last_stop = Some(line.number);
        }
        if let Some(case) = GLIB_CASE
            .find(line.text)
            .and_then(|found| found.get("test"))
            && !FILE_SYSTEM.is_match(case)
        {
            self.set_title(clip(case), line.number);
        }
        self.watch_for_title(line);
    }

    /// Follows Catch2's titles: a rule, the case, a rule, its place, and a line of dots.
    fn watch_for_title(&mut self, line: &Line) {
        let is_rule_of =
            |mark| line.text.len() == RULE_WIDTH && line.text.bytes().all(|byte| byte == mark);
        if std::mem::replace(&mut self.follows_rule, is_rule_of(b'-')) {
            self.after_rules = [self.after_rules[1].take(), Some(clip(line.text))];
        }
        if is_rule_of(b'.')
            && let [Some(case), _] = std::mem::take(&mut self.after_rules)
        {
            self.set_title(case, line.number);
        }
    }
}
