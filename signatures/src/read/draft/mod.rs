//! A report that is still being read.

mod banners;
mod body;

use super::{
    excerpt::Excerpt,
    line::{Line, Stream},
    stacks::Stacks,
};
use crate::{
    Crash, Frame, Kind,
    fingerprint::{handler_depth, kind_shown_by, shows_death, shows_fault},
    formats::{Banner, Confidence, Stage},
    lazy_regex::LazyRegex,
    reporter::Reporter,
    test_names,
};

/// How many lines of its own stream may lie between two parts of one report.
const MAX_GAP: u32 = 30;
/// The same between two messages that must be adjacent to be about one event.
const MAX_SHORT_GAP: u32 = 6;
/// Output that is out of order by more cases than this was a child's, and the test survived it.
const MAX_CASES_OUTLIVED: u32 = 3;

static ORDINARY_EXIT: LazyRegex =
    LazyRegex::new(r"(?i:exit(?:ed with)? (?:code|status)):? [01]\b|\] Error 1$");

#[derive(Clone, Debug)]
pub struct Draft {
    pub stream: Stream,
    pub process: Option<u32>,
    /// The number of the last line that added to it.
    pub last_line: u64,
    pub case: Option<String>,
    pub suite: Option<String>,
    /// The crate or package that its test is in.
    pub scope: Option<String>,
    /// Another test has started since, so no later banner is about this crash.
    pub is_past: bool,
    /// Its suite or CI step has ended, so only a debugger can add to it.
    pub has_left_suite: bool,
    /// How many cases passed after the program was said to be dying.
    pub cases_outlived: u32,
    /// It came during a run of cases that may yet pass.
    pub may_be_childs: bool,
    /// The program had just been told to stop, so a handler in its stack proves nothing.
    pub follows_stop: bool,
    /// The runner has printed more since, so a signal's name and a stack no longer prove a crash.
    pub runner_went_on: bool,
    /// The banner that tells most, with the facts that later lines added.
    head: Banner,
    first_line: u64,
    /// The furthest stage among its banners.
    stage: Stage,
    /// The handlers, debuggers and parents that have spoken.
    tools: Vec<Reporter>,
    /// Lines of its stream since `last_line`.
    gap: u32,
    margin: String,
    is_go: bool,
    /// Nothing shows where its stack began.
    is_unannounced: bool,
    stacks: Stacks,
    excerpt: Excerpt,
}

/// A finished report.
pub struct FinishedReport {
    pub crash: Crash,
    pub process: Option<u32>,
    pub suite: Option<String>,
    pub stack_was_cut: bool,
    /// It is a core file's stack, and nothing says whose.
    pub is_post_mortem: bool,
}

impl Draft {
    pub fn new(head: Banner, line: &Line) -> Self {
        let mut draft = Self {
            stream: line.stream.clone(),
            process: line.process,
            last_line: line.number,
            case: None,
            suite: None,
            scope: None,
            is_past: false,
            has_left_suite: false,
            cases_outlived: 0,
            may_be_childs: false,
            follows_stop: false,
            runner_went_on: false,
            first_line: line.number,
            stage: head.stage,
            tools: Vec::new(),
            gap: 0,
            margin: String::new(),
            is_go: false,
            is_unannounced: head.reporter == Reporter::BareStack,
            stacks: Stacks::new(),
            excerpt: Excerpt::default(),
            head: head.clone(),
        };
        if head.stage != Stage::Frame {
            draft.add_banner(head, line);
        }
        draft
    }

    /// Whether the program can't have gone on after this.
    pub fn is_fatal(&self) -> bool {
        self.stage >= Stage::Cause && self.head.stage != Stage::Checker
    }

    /// Whether anything but a hint or a bare stack speaks of a crash.
    pub fn is_confirmed(&self) -> bool {
        self.stage >= Stage::Checker
    }

    /// Whether it counts only in a log with no other crash: it rests on an exit code alone, or on
    /// the tail of a report.
    pub fn is_fallback(&self) -> bool {
        let is_fallback = self.head.stage == Stage::Relayed && self.suite.is_none();
        (is_fallback || self.head.confidence == Confidence::Fragment) && self.stacks.depth() == 0
    }

    /// Whether it has been announced, and nothing since has ended it.
    pub fn is_under_way(&self) -> bool {
        let has_ended = self.is_past && self.stage != Stage::Checker || self.has_left_suite;
        // A checker's reports are not parts of each other.
        let is_whole = self.head.confidence == Confidence::Fragment && self.stacks.depth() == 0;
        self.is_confirmed() && !has_ended && !is_whole
    }

    /// Whether the program went on for too long to have died of this.
    pub fn was_survived(&self) -> bool {
        self.cases_outlived > MAX_CASES_OUTLIVED
            || self.cases_outlived > 0 && self.case.is_none() && self.stage < Stage::Exit
    }

    /// Whether a banner takes its place, such as another death after its case passed.
    pub fn is_replaced_by(&self, next: &Banner) -> bool {
        let aborts = |kind| !matches!(kind, Some(Kind::Segfault | Kind::BusError));
        // lit and TAP print a suite's exit code first, and then its output.
        let is_explained = self.head.stage == Stage::Relayed
            && self.suite.is_some()
            && !self.has_left_suite
            && (Stage::Checker..Stage::Relayed).contains(&next.stage);
        is_explained || self.cases_outlived > 0 && aborts(self.head.kind) && !aborts(next.kind)
    }

    /// Whether it rests on one word that any program may print, and the line tells of an ordinary exit.
    pub fn is_refuted_by(&self, line: &Line) -> bool {
        let is_one_word = self.head.message == "Aborted" && self.tools.len() == 1;
        let has_victim = self.case.is_some() || self.suite.is_some() || self.stacks.depth() > 0;
        is_one_word && !has_victim && ORDINARY_EXIT.is_match(line.text)
    }

    /// Whether a parent has just told of a death in a run, and in none of its cases.
    pub fn lacks_case(&self) -> bool {
        self.may_be_childs && self.stage == Stage::Exit && self.case.is_none() && self.is_adjacent()
    }

    /// Whether its program is known to be gone.
    pub fn has_ended(&self) -> bool {
        self.has_left_suite || self.stage >= Stage::Exit
    }

    /// Whether a debugger saw it die. The debugger itself exits as if all were well.
    pub fn was_debugged(&self) -> bool {
        self.stage == Stage::Debugger
    }

    pub fn is_panic(&self) -> bool {
        self.head.kind == Some(Kind::Panic)
    }

    /// Whether its last word came from this tool, a moment ago.
    pub fn last_tool_is(&self, tool: Reporter) -> bool {
        self.is_adjacent() && self.tools.last() == Some(&tool)
    }

    pub fn is_adjacent(&self) -> bool {
        self.gap <= MAX_SHORT_GAP
    }

    /// Whether a stack that starts now is too far away to be this report's.
    pub fn is_stale(&self) -> bool {
        let awaits_stack = self.needs_stack() && self.stacks.depth() == 0;
        self.gap > if awaits_stack { MAX_SHORT_GAP } else { MAX_GAP }
    }

    /// Takes in a runner's word that the program died.
    pub fn confirm(&mut self, death: Option<Kind>) {
        if death.is_some() && !self.is_confirmed() && self.gap <= MAX_SHORT_GAP {
            self.stage = Stage::Exit;
            self.head.kind = self.head.kind.or(death);
        }
    }

    fn needs_stack(&self) -> bool {
        self.head.confidence == Confidence::NeedsStack
    }

    fn touch(&mut self, line: &Line) {
        self.process = self.process.or(line.process);
        self.last_line = line.number;
        self.gap = 0;
        self.excerpt.push(line.shown);
    }

    /// The crash, unless nothing bore out that there was one.
    pub fn finish(self) -> Option<FinishedReport> {
        let (was_confirmed, needs_stack) = (self.is_confirmed(), self.needs_stack());
        let stack_was_cut = self.stacks.were_cut;
        let mut stacks = self.stacks.choose(was_confirmed);
        let is_confirmed = was_confirmed
            || needs_stack && !self.runner_went_on && is_native_stack(&stacks.frames)
            || !self.follows_stop && shows_death(&stacks.frames);
        if self.is_unannounced && handler_depth(&stacks.frames, true) == 0 {
            stacks.frames.clear();
        }
        let head = self.head;
        let said = settle_kind(&head, &stacks.frames).filter(|_| is_confirmed);
        let has_faulted = !self.follows_stop && shows_fault(&stacks.frames);
        let kind = said.or(has_faulted.then_some(Kind::Segfault))?;
        let is_post_mortem = head.reporter == Reporter::CoreFile;
        let mut crash = Crash {
            kind,
            message: head.message,
            frames: stacks.frames,
            from_handler: stacks.is_from_handler || has_faulted && !was_confirmed,
            other_stacks: stacks.others,
            test: None,
            program: head.program,
            tool: head.reporter.to_string(),
            place: head.place,
            subject: head.subject,
            reason: head.reason,
            excerpt: self.excerpt.finish(),
            line: self.first_line,
            leaked_bytes: head.bytes,
        };
        crash.test = test_names::choose(&crash, self.case, self.suite.clone());
        if crash.test.is_some() {
            crash.program = self.scope.or(crash.program);
        }
        Some(FinishedReport {
            crash,
            process: self.process,
            suite: self.suite,
            stack_was_cut,
            is_post_mortem,
        })
    }
}

/// Whether frames are more than a numbered list of words.
fn is_native_stack(frames: &[Frame]) -> bool {
    let is_native = |frame: &&Frame| {
        let is_qualified = frame
            .function
            .as_ref()
            .is_some_and(|name| name.contains("::"));
        is_qualified || frame.module.is_some() || frame.line.is_some()
    };
    frames.iter().filter(is_native).count() >= 2
}

/// The kind of crash by what was said and by what the stack shows.
fn settle_kind(head: &Banner, frames: &[Frame]) -> Option<Kind> {
    let is_guess = head.confidence != Confidence::Certain && head.kind != Some(Kind::Leak);
    match (head.kind, kind_shown_by(frames)) {
        (Some(Kind::Segfault | Kind::BusError), Some(Kind::StackOverflow)) => {
            Some(Kind::StackOverflow)
        }
        (said, None | Some(Kind::StackOverflow)) => said,
        (Some(Kind::HeapCorruption), Some(Kind::Abort)) => head.kind,
        (None | Some(Kind::Abort), shown) => shown,
        (_, shown) if is_guess => shown,
        (said, _) => said,
    }
}
