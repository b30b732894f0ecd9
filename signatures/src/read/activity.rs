//! What is running in each stream of a log.

use rustc_hash::FxHashMap;

use super::{
    Skipped,
    draft::Aftermath,
    line::{Line, Stream},
    narration::{Narration, ends},
    titles::{Catch2Title, glib_case},
};
use crate::{
    Limit,
    formats::{Banner, RunnerLine},
    lazy_regex::LazyRegex,
    limits::{MAX_WRITERS, clip},
    test_names::Test,
};

/// For how many lines a title names the case that a report is about.
const TITLE_LINES: u64 = 30;
/// Jest says why a file failed within so many lines.
const FAILURE_LINES: u64 = 3;
/// For how many lines a stack may be the answer to a signal from outside.
const STOP_LINES: u64 = 30;

/// A shell traces its next command, or says that the last one was stopped.
static SHELL_WENT_ON: LazyRegex = LazyRegex::new(
    r"^\++ [\w./]|^(?:[^ :]+: line \d+: +\d+ )?(?:Killed|Terminated)(?:: \d+)?(?:$|  )",
);
/// A traced command that starts a program by its path, as `cat` and `gdb` are not.
static TRACED_PROGRAM: LazyRegex = LazyRegex::new(r"^\++ (?:\w+=\S* )*(?<path>[\w.+-]*/\S+)");
/// What an indented quotation follows: a commit's last header, or the verdict on a death test.
static QUOTATION: LazyRegex =
    LazyRegex::new(r"^(?:Date:   |CommitDate: )\w.*\d\d:\d\d|^\s*Result: died but not with");
/// A signal from outside, or a reason to send one.
static STOP: LazyRegex = LazyRegex::new(concat!(
    r"\bSIG(?:TERM|INT|QUIT|ALRM|USR[12]|HUP|PIPE|PROF|XCPU)\b|(?i:\bsignal\W{1,3}(?:[123]|1[02-5])\b",
    r"|\bterminated$|termination signal|\btimed out\b|\bwatchdog\b|\bstall(?:ed)?\b)",
));

#[derive(Clone, Debug, Default)]
pub struct Activities {
    by_stream: FxHashMap<Stream, Activity>,
    /// The limit for which running tests were forgotten.
    limit_hit: Option<Limit>,
}

#[derive(Clone, Debug, Default)]
pub struct Activity {
    pub suite: Option<Test>,
    /// A process has begun to run cases, and has yet to sum them up.
    pub is_in_run: bool,
    /// The program that the shell's last traced command started.
    pub traced_program: Option<String>,
    running: Option<RunningCase>,
    title: Option<Mention>,
    last_failed: Option<Mention>,
    /// The last line that spoke of stopping the program.
    last_stop: Option<u64>,
    /// The command line in the core file that a debugger has just loaded.
    core_command: Option<String>,
    passage: Passage,
    catch2: Catch2Title,
    narration: Narration,
}

#[derive(Clone, Debug)]
struct RunningCase {
    case: Test,
    /// The case that had not ended when this one started.
    interrupted: Option<Test>,
    /// It began as `name ...`, so its result may stand alone on a later line.
    awaits_result: bool,
}

/// A test, and the line that named it.
#[derive(Clone, Debug)]
struct Mention {
    test: Test,
    line: u64,
}

/// What the last line leads the reader to expect of the next.
#[derive(Clone, Debug, Default)]
enum Passage {
    #[default]
    Plain,
    /// More of a quotation, such as a commit's message.
    Quotation,
    /// An underline, if the output of this suite follows.
    Listed(Test),
}

/// What a line that is no runner's means for the reports round it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cue {
    /// It is quoted, so nothing in it happened.
    Quotation,
    /// The shell has gone on to its next command.
    Command,
    /// The program is being told to stop.
    Stop,
}

impl Mention {
    fn test_at(&self, line: u64, reach: u64) -> Option<Test> {
        (line.saturating_sub(self.line) <= reach).then(|| self.test.clone())
    }
}

impl Activities {
    pub fn of(&mut self, stream: &Stream) -> &mut Activity {
        if self.by_stream.len() > 2 * MAX_WRITERS {
            self.make_room();
        }
        self.by_stream.entry(stream.clone()).or_default()
    }

    /// The suite of the innermost stream round `stream` that has one.
    pub fn suite_round(&self, stream: &Stream) -> Option<Test> {
        let outer = self.by_stream.iter().filter(|(it, _)| it.holds(stream));
        let suites = outer.filter_map(|(outer, activity)| Some((outer, activity.suite.as_ref()?)));
        let innermost = suites.reduce(|a, b| if a.0.holds(b.0) { b } else { a });
        innermost.map(|(_, suite)| suite.clone())
    }

    pub fn end(&mut self, stream: &Stream) -> Option<Activity> {
        self.by_stream.remove(stream)
    }

    pub fn forget_cases(&mut self, skipped: Skipped) {
        self.by_stream.values_mut().for_each(Activity::clear_case);
        if skipped == Skipped::OverLimit {
            self.limit_hit = Some(Limit::TestLines);
        }
    }

    /// The limit that may be why a stream has no running case.
    pub fn limit_hit(&self) -> Option<Limit> {
        self.limit_hit
    }

    /// Most streams that pile up are only lines that start with a number, and run nothing.
    fn make_room(&mut self) {
        (self.by_stream).retain(|_, it| it.running.is_some() || it.suite.is_some() || it.is_in_run);
        if self.by_stream.len() > MAX_WRITERS {
            self.by_stream.clear();
            self.limit_hit = Some(Limit::Writers);
        }
    }
}

impl Activity {
    pub fn case(&self) -> Option<&Test> {
        self.running.as_ref().map(|running| &running.case)
    }

    pub fn start_case(&mut self, case: Test, interrupted: Option<Test>, line: &Line) {
        self.clear_case();
        // ctest may run each case as a program of that name.
        if let Some(suite) = self.suite.as_mut().filter(|suite| suite.name == case.name) {
            suite.source = case.source;
        }
        self.running = Some(RunningCase {
            case,
            interrupted,
            awaits_result: line.text.contains(" ..."),
        });
    }

    /// Ends a case by its name. If it had interrupted another, that one is running again.
    pub fn resume_after(&mut self, ended: &str) {
        let Some(running) = &mut self.running else {
            return;
        };
        let interrupted = running.interrupted.take().filter(|it| it.name != ended);
        if running.case.name == ended {
            self.title = None;
            self.running = interrupted.map(|case| RunningCase {
                case,
                interrupted: None,
                awaits_result: false,
            });
        }
    }

    pub fn end_case(&mut self) {
        self.running = None;
        self.narration.clear();
    }

    /// Ends the running case, and the reach of the last title too.
    pub fn clear_case(&mut self) {
        self.end_case();
        self.title = None;
    }

    pub fn set_title(&mut self, test: Test, line: u64) {
        self.title = Some(Mention { test, line });
    }

    /// The test that a title shortly before this line names.
    pub fn title_at(&self, line: u64) -> Option<Test> {
        self.title.as_ref()?.test_at(line, TITLE_LINES)
    }

    pub fn note_failure(&mut self, test: Test, line: u64) {
        self.last_failed = Some(Mention { test, line });
    }

    /// The test that was said to have failed just before this line.
    pub fn failure_at(&self, line: u64) -> Option<Test> {
        self.last_failed.as_ref()?.test_at(line, FAILURE_LINES)
    }

    pub fn note_listed(&mut self, suite: Test) {
        self.passage = Passage::Listed(suite);
    }

    pub fn load_core(&mut self, said: &RunnerLine) {
        self.core_command = said.found.get("command").map(clip);
    }

    pub fn take_core_command(&mut self) -> Option<String> {
        self.core_command.take()
    }

    /// How things stand for a report that starts on this line.
    pub fn aftermath(&self, line: u64) -> Aftermath {
        let is_recent = |stop: u64| line.saturating_sub(stop) <= STOP_LINES;
        Aftermath::new(self.is_in_run, self.last_stop.is_some_and(is_recent))
    }

    /// Follows the lines that are too plain to search a whole log for.
    pub fn watch(&mut self, line: &Line) -> Option<Cue> {
        self.follow_passage(line);
        if matches!(self.passage, Passage::Quotation) {
            return Some(Cue::Quotation);
        }
        let awaits_result = self.running.as_ref().is_some_and(|it| it.awaits_result);
        let is_result = awaits_result && matches!(line.text, "ok" | "FAILED" | "FAIL" | "ERROR");
        let is_command = SHELL_WENT_ON.is_match(line.text);
        if is_command {
            let path = TRACED_PROGRAM.find(line.text).and_then(|it| it.get("path"));
            self.traced_program = path.map(clip);
        }
        // A script may say what it will run, and then trace that command.
        let is_announced = |title: &Mention| line.text.contains(&title.test.name);
        if is_result || is_command && !self.title.as_ref().is_some_and(is_announced) {
            self.clear_case();
        }
        if STOP.is_match(line.text) {
            self.last_stop = Some(line.number);
            return Some(Cue::Stop);
        }
        is_command.then_some(Cue::Command)
    }

    /// Looks for a test's name in a line that no row of the runners knows.
    pub fn follow_narration(&mut self, line: &Line, banner: Option<&Banner>) {
        if self.running.is_some() {
            return;
        }
        let is_over = |it: &mut Mention| it.test.is_guess() && ends(&it.test.name, line.text);
        self.title.take_if(is_over);
        if let Some(case) = self.catch2.read(line.text).or_else(|| glib_case(line.text)) {
            self.set_title(Test::case(&case), line.number);
        }
        // A crash's first words may follow on the line that the runner left unfinished.
        (self.narration).push(banner.map_or(line.text, |banner| &banner.margin));
    }

    /// The test that a report on this line is about, where no runner has started one.
    pub fn implied_test(&self, line: u64) -> Option<Test> {
        let guess = || self.suite.is_none().then(|| self.narration.guess())?;
        self.running
            .is_none()
            .then(|| self.title_at(line).or_else(guess))?
    }

    fn follow_passage(&mut self, line: &Line) {
        let start = if line.label.is_empty() {
            line.text
        } else {
            line.label
        };
        let is_indented = line.text.is_empty() || start.starts_with("    ");
        match std::mem::take(&mut self.passage) {
            Passage::Quotation if is_indented => self.passage = Passage::Quotation,
            Passage::Listed(suite) if underlines(line.text, &suite) => self.suite = Some(suite),
            _ if QUOTATION.is_match(line.text) => self.passage = Passage::Quotation,
            _ => {}
        }
    }
}

/// automake underlines `FAIL: name` where the suite's output follows.
fn underlines(text: &str, suite: &Test) -> bool {
    text.len() == "FAIL: ".len() + suite.name.len() && text.bytes().all(|byte| byte == b'=')
}
