//! Decides whether a draft was a crash, and of what kind.

use super::Draft;
use crate::{
    Crash, Finding, Frame, Kind,
    account::RawReport,
    formats::{Banner, Confidence, Stage},
    quote,
    read::stacks::ChosenStacks,
    reporter::Reporter,
    reproduce::abridged,
    stack::{handler_depth, kind_shown_by, shows_death, shows_fault},
    test_names::{self, Test},
};

#[derive(Clone, Debug)]
pub struct FinishedReport {
    pub report: RawReport,
    pub standing: Standing,
    pub suite: Option<String>,
    /// The command line that its core file holds.
    pub command: Option<String>,
    pub stack_was_cut: bool,
    /// Without `alibi-run`, the log would not show it.
    pub is_only_traced: bool,
    /// The run of the runner that it is in has not ended.
    pub may_be_retried: bool,
}

/// What else has to hold for a report to count.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Standing {
    Firm,
    /// The same, and it took down a worker of xdist, which may try the test again.
    LostWorker,
    /// Its test or its run must not pass, or else the panic was caught.
    Panic,
    /// No report in its CI step or a later one may explain it.
    ExitCode,
    /// It is the tail of a report or the last line of a job, so the log must have no other crash.
    Fragment,
}

impl FinishedReport {
    pub fn crash(&self) -> &Crash {
        &self.report.finding.crash
    }

    pub fn was_traced(&self) -> bool {
        self.report.finding.was_traced
    }

    pub fn test(&self) -> Option<Test> {
        let name = self.crash().test.clone()?;
        Some(Test::new(name, self.report.finding.test_source))
    }

    pub fn set_test(&mut self, test: Test) {
        self.report.finding.crash.test = Some(test.name);
        self.report.finding.test_source = test.source;
    }
}

impl Draft {
    /// The report, unless nothing bore out that there was a crash.
    pub fn finish(mut self) -> Option<FinishedReport> {
        if self.was_survived() {
            return None;
        }
        let standing = self.standing();
        let stack_was_cut = self.body.stack_was_cut();
        let mut stacks = self.body.take_stacks(self.is_confirmed());
        let kind = self.settle(&mut stacks)?;
        let was_traced = self.was_traced();
        let is_only_traced = self.banners.come_only_from(Reporter::AlibiRun);
        let mut head = self.banners.head;
        // A check that a fault follows was survived.
        if head.stage == Stage::Hint && kind == Kind::Segfault {
            (head.place, head.subject) = (None, None);
        }
        let is_core = head.reporter == Reporter::CoreFile && self.tests.suite.is_none();
        let mut crash = Crash {
            frames: stacks.frames,
            from_handler: stacks.is_from_handler,
            other_stacks: stacks.others,
            program: head.program,
            tool: head.reporter.to_string(),
            place: head.place,
            subject: head.subject,
            reason: head.reason.map(|it| abridged(&it).into_owned()),
            excerpt: self.body.into_excerpt(),
            line: self.origin.line,
            leaked_bytes: head.bytes,
            ..Crash::new(kind, head.message)
        };
        self.circumstances.started = self.tests.case.as_ref().map(|it| it.name.clone());
        let test = test_names::choose(&crash, self.tests.case, self.tests.suite.clone());
        if test.is_some() {
            crash.program = self.tests.scope.or(crash.program);
        }
        crash.message = quote::message(&crash);
        let mut finished = FinishedReport {
            report: RawReport {
                finding: Finding {
                    was_traced,
                    ..Finding::from(crash)
                },
                step: self.origin.step,
                process: head.process.or(self.origin.process),
                traced_program: self.origin.traced_program,
                is_core,
            },
            standing,
            suite: self.tests.suite.map(|suite| suite.name),
            command: head.command,
            stack_was_cut,
            is_only_traced,
            may_be_retried: self.aftermath.may_be_retried(),
        };
        if let Some(test) = test {
            finished.set_test(test);
        }
        // A core file is read after its program has ended, perhaps in another step.
        let circumstances = match head.reporter {
            Reporter::CoreFile => self.circumstances.only_platform(),
            _ => self.circumstances,
        };
        let finding = &mut finished.report.finding;
        finding.reproduction = circumstances.reproduction(finding, finished.suite.as_deref());
        Some(finished)
    }

    /// Whether the program went on for too long to have died of this.
    fn was_survived(&self) -> bool {
        let lived_on = self.tests.case.is_none() && !self.banners.has_exited();
        self.aftermath.was_long_outlived() || self.was_outlived() && lived_on
    }

    fn standing(&self) -> Standing {
        let is_relayed = self.banners.head.stage == Stage::Relayed && !self.body.has_stack();
        match () {
            _ if self.is_fragment() => Standing::Fragment,
            _ if is_relayed && self.tests.suite.is_none() => Standing::ExitCode,
            _ if self.is_panic() => Standing::Panic,
            _ if self.banners.has_heard(Reporter::Xdist) => Standing::LostWorker,
            _ => Standing::Firm,
        }
    }

    /// The kind of crash, if the banners or the stack prove one.
    fn settle(&self, stacks: &mut ChosenStacks) -> Option<Kind> {
        let may_prove_death = self.aftermath.lets_stack_prove_death();
        let may_prove_signal = self.aftermath.lets_stack_prove_signal();
        let is_proven = self.is_confirmed()
            || self.banners.needs_stack() && may_prove_signal && is_native_stack(&stacks.frames)
            || may_prove_death && shows_death(&stacks.frames);
        if self.body.is_unannounced() && handler_depth(&stacks.frames, true) == 0 {
            stacks.frames.clear();
        }
        let has_faulted = may_prove_death && shows_fault(&stacks.frames);
        stacks.is_from_handler |= has_faulted && !self.is_confirmed();
        let said = kind_of(&self.banners.head, &stacks.frames).filter(|_| is_proven);
        said.or(has_faulted.then_some(Kind::Segfault))
    }
}

/// Whether frames are more than a numbered list of words.
fn is_native_stack(frames: &[Frame]) -> bool {
    let is_native = |frame: &&Frame| {
        let is_qualified = (frame.function.as_ref()).is_some_and(|name| name.contains("::"));
        is_qualified || frame.module.is_some() || frame.line.is_some()
    };
    frames.iter().filter(is_native).count() >= 2
}

/// The kind of crash by what was said and by what the stack shows.
fn kind_of(head: &Banner, frames: &[Frame]) -> Option<Kind> {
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
