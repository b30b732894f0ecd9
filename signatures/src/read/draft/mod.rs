//! A report that is still being read.
//!
//! | Part | Holds | Grows by |
//! | --- | --- | --- |
//! | `banners` | Who has told of the crash, and the most telling of their lines | [`Draft::add_banner`] |
//! | `body` | The stacks and the excerpt | [`Draft::read`] |
//! | `aftermath` | What the runner and the shell have done since | [`Draft::observe`] |
//!
//! [`Draft::finish`] weighs the three.

mod aftermath;
mod banners;
mod body;
mod finish;

use self::{aftermath::Scene, banners::Banners, body::Body};
pub use self::{
    aftermath::{Aftermath, Sequel},
    finish::{FinishedReport, Standing},
};
use super::line::{Line, Stream};
use crate::{
    Kind,
    formats::{Banner, Confidence, Stage},
    lazy_regex::LazyRegex,
    reporter::Reporter,
    reproduce::Circumstances,
    test_names::Test,
};

static ORDINARY_EXIT: LazyRegex =
    LazyRegex::new(r"(?i:exit(?:ed with)? (?:code|status)):? [01]\b|\] Error 1$");

#[derive(Clone, Debug)]
pub struct Draft {
    pub tests: Tests,
    pub circumstances: Circumstances,
    origin: Origin,
    banners: Banners,
    body: Body,
    aftermath: Aftermath,
}

/// What the runners say was running.
#[derive(Clone, Debug, Default)]
pub struct Tests {
    pub case: Option<Test>,
    pub suite: Option<Test>,
    /// The crate or package that they are in.
    pub scope: Option<String>,
}

/// Where in the log a report starts, and who wrote it.
#[derive(Clone, Debug)]
pub struct Origin {
    stream: Stream,
    process: Option<u32>,
    traced_program: Option<String>,
    step: u32,
    line: u64,
}

impl Tests {
    pub fn has_case(&self, name: &str) -> bool {
        self.case.as_ref().is_some_and(|case| case.name == name)
    }

    pub fn has_suite(&self, name: &str) -> bool {
        self.suite.as_ref().is_some_and(|suite| suite.name == name)
    }
}

impl Origin {
    pub fn of(line: &Line, step: u32, traced_program: Option<String>) -> Self {
        Self {
            stream: line.stream.clone(),
            process: line.process,
            traced_program,
            step,
            line: line.number,
        }
    }
}

impl Draft {
    pub fn new(first: Banner, line: &Line, origin: Origin, aftermath: Aftermath) -> Self {
        let mut draft = Self {
            tests: Tests::default(),
            circumstances: Circumstances::default(),
            origin,
            body: Body::new(first.reporter, line),
            banners: Banners::new(first.clone()),
            aftermath,
        };
        if first.stage != Stage::Frame {
            draft.add_banner(first, line);
        }
        draft
    }

    pub fn observe(&mut self, sequel: Sequel) {
        match sequel {
            // Until its parent or a debugger has spoken, the program may be running in the background.
            Sequel::CommandStarted if self.banners.stage < Stage::Debugger => return,
            Sequel::Stopped if !self.is_adjacent() => return,
            Sequel::OwnCasePassed => self.tests.case = None,
            _ => {}
        }
        self.aftermath.observe(sequel);
    }

    /// Standard error may overtake standard output, and then the crash is in a case yet to be shown.
    pub fn on_next_case(&mut self, case: &Test) {
        let has_just_exited = self.banners.stage == Stage::Exit && self.is_adjacent();
        let lacks_case = self.may_be_childs() && has_just_exited && self.tests.case.is_none();
        if self.was_outlived() || lacks_case {
            self.tests.case = Some(case.clone());
        }
        self.observe(Sequel::CaseStarted);
    }

    /// Takes in a runner's word that the program died.
    pub fn confirm(&mut self, death: Option<Kind>) {
        if death.is_some() && !self.is_confirmed() && self.is_adjacent() {
            let was_survived = self.is_placed_hint() && death == Some(Kind::Segfault);
            let hinted = self.banners.head.kind.filter(|_| !was_survived);
            self.banners.stage = Stage::Exit;
            self.banners.head.kind = hinted.or(death);
        }
    }
}

/// Where it is.
impl Draft {
    pub fn is_in(&self, stream: &Stream) -> bool {
        self.origin.stream == *stream
    }

    /// Whether it is in this stream or in one that runs inside it.
    pub fn is_inside(&self, stream: &Stream) -> bool {
        stream.holds(&self.origin.stream)
    }

    pub fn shares_writer_with(&self, other: &Draft) -> bool {
        self.is_in(&other.origin.stream) && self.process() == other.process()
    }

    pub fn process(&self) -> Option<u32> {
        self.origin.process
    }

    /// Whether a banner has named this process as the one that died.
    pub fn is_about(&self, process: Option<u32>) -> bool {
        process.is_some() && self.banners.head.process == process
    }

    pub fn step(&self) -> u32 {
        self.origin.step
    }

    pub fn first_line(&self) -> u64 {
        self.origin.line
    }

    /// The number of the last line that added to it.
    pub fn last_line(&self) -> u64 {
        self.body.last_line
    }

    pub fn is_adjacent(&self) -> bool {
        self.body.is_adjacent()
    }

    /// Whether a stack that starts now is too far away to be this report's.
    pub fn is_stale(&self) -> bool {
        match self.is_placed_hint() || self.banners.needs_stack() && !self.body.has_stack() {
            true => !self.body.is_adjacent(),
            false => !self.body.is_near(),
        }
    }
}

/// What its banners say.
impl Draft {
    /// Whether anything but a hint or a bare stack speaks of a crash.
    pub fn is_confirmed(&self) -> bool {
        self.banners.stage >= Stage::Checker
    }

    /// Whether it has a message that programs also survive, and nothing else.
    pub fn is_mere_hint(&self) -> bool {
        self.banners.stage == Stage::Hint && !self.body.has_stack()
    }

    /// A place counts as evidence, so a death must not borrow it from a message further up.
    fn is_placed_hint(&self) -> bool {
        self.is_mere_hint() && self.banners.head.place.is_some()
    }

    /// Whether the program can't have gone on after this.
    pub fn is_fatal(&self) -> bool {
        self.banners.stage >= Stage::Cause && self.banners.head.stage != Stage::Checker
    }

    pub fn is_panic(&self) -> bool {
        self.banners.head.kind == Some(Kind::Panic)
    }

    /// Whether a debugger saw it die. The debugger itself exits as if all were well.
    pub fn was_debugged(&self) -> bool {
        self.banners.stage == Stage::Debugger
    }

    pub fn was_traced(&self) -> bool {
        self.banners.has_heard(Reporter::AlibiRun)
    }

    /// Whether its last banner came from this reporter, a moment ago.
    pub fn has_just_heard(&self, reporter: Reporter) -> bool {
        self.is_adjacent() && self.banners.last_witness() == Some(reporter)
    }

    /// Whether all that it has is a line from the middle of a report.
    fn is_fragment(&self) -> bool {
        self.banners.head.confidence == Confidence::Fragment && !self.body.has_stack()
    }
}

/// What has become of it.
impl Draft {
    /// Whether no case has started and no process has ended since.
    pub fn is_latest(&self) -> bool {
        self.aftermath.scene() == Scene::Same
    }

    /// Whether another case has started since.
    pub fn is_past(&self) -> bool {
        matches!(self.aftermath.scene(), Scene::NextCase | Scene::Elsewhere)
    }

    /// Whether the log has gone on to another process.
    pub fn has_left(&self) -> bool {
        matches!(
            self.aftermath.scene(),
            Scene::NextProcess | Scene::Elsewhere
        )
    }

    /// Whether its program is known to be gone.
    pub fn has_ended(&self) -> bool {
        self.has_left() || self.banners.has_exited()
    }

    /// Whether it has been announced, and nothing since has ended it.
    pub fn is_under_way(&self) -> bool {
        let is_over = self.is_past() && self.banners.stage != Stage::Checker || self.has_left();
        // A checker's reports are not parts of each other.
        self.is_confirmed() && !is_over && !self.is_fragment()
    }

    /// Whether it came during a run of cases that may yet pass.
    pub fn may_be_childs(&self) -> bool {
        self.aftermath.may_be_childs()
    }

    /// Whether its case passed after the program was said to be dying.
    pub fn was_outlived(&self) -> bool {
        self.aftermath.was_outlived()
    }

    /// Whether a banner takes its place, such as another death after its case passed.
    pub fn is_replaced_by(&self, next: &Banner) -> bool {
        let head = &self.banners.head;
        let aborts = |kind| !matches!(kind, Some(Kind::Segfault | Kind::BusError));
        // lit and TAP print a suite's exit code first, and then its output.
        let is_explained = head.stage == Stage::Relayed
            && self.tests.suite.is_some()
            && !self.has_left()
            && (Stage::Checker..Stage::Relayed).contains(&next.stage);
        is_explained || self.was_outlived() && aborts(head.kind) && !aborts(next.kind)
    }

    /// Whether it rests on one word that any program may print, and the line tells of an ordinary exit.
    pub fn is_refuted_by(&self, line: &Line) -> bool {
        let has_victim = self.tests.case.is_some() || self.tests.suite.is_some();
        self.banners.is_one_word()
            && !has_victim
            && !self.body.has_stack()
            && ORDINARY_EXIT.is_match(line.text)
    }
}
