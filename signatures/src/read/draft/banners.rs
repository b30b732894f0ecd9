//! Decides which later banners belong to a report, and which of its banners tells most.
//!
//! For example, glibc, a signal handler and the shell may each announce one double free.

use super::Draft;
use crate::{
    Kind,
    crash::{are_one_program, differ},
    formats::{Banner, Confidence, DETAILS, Detail, Section, Stage, signal_of},
    quote::{self, Part},
    read::line::Line,
    reporter::Reporter,
    test_names::{self, Test},
};

/// All that the banners of one report have said.
#[derive(Clone, Debug)]
pub struct Banners {
    /// The one that tells most, with the facts that other lines added.
    pub head: Banner,
    /// The furthest stage among them.
    pub stage: Stage,
    /// The handlers, debuggers and parents that have spoken.
    witnesses: Vec<Reporter>,
}

impl Banners {
    pub fn new(first: Banner) -> Self {
        Self {
            stage: first.stage,
            head: first,
            witnesses: Vec::new(),
        }
    }

    pub fn has_exited(&self) -> bool {
        self.stage >= Stage::Exit
    }

    pub fn needs_stack(&self) -> bool {
        self.head.confidence == Confidence::NeedsStack
    }

    pub fn has_heard(&self, reporter: Reporter) -> bool {
        self.witnesses.contains(&reporter)
    }

    pub fn last_witness(&self) -> Option<Reporter> {
        self.witnesses.last().copied()
    }

    pub fn come_only_from(&self, reporter: Reporter) -> bool {
        self.head.reporter == reporter && self.witnesses == [reporter]
    }

    pub fn is_one_word(&self) -> bool {
        self.head.message == "Aborted" && self.witnesses.len() == 1
    }

    fn add(&mut self, next: Banner) {
        if next.stage > Stage::Cause && !self.has_heard(next.reporter) {
            self.witnesses.push(next.reporter);
        }
        let was_heading = self.head.confidence == Confidence::Fragment && next.stage < Stage::Exit;
        self.stage = match was_heading {
            true => next.stage,
            false => self.stage.max(next.stage),
        };
        let other = match self.knows_less_than(&next) {
            true => std::mem::replace(&mut self.head, next),
            false => next,
        };
        self.head.learn_from(other);
    }

    /// Whether `next` should become the head. The first banner stays, unless it said no more than
    /// that something went wrong.
    fn knows_less_than(&self, next: &Banner) -> bool {
        let head = &self.head;
        let is_certain = |banner: &Banner| banner.confidence == Confidence::Certain;
        match (head.kind, next.kind) {
            (_, None) => false,
            (None, _) => true,
            _ if next.confidence == Confidence::Fragment => head.confidence == Confidence::Fragment,
            _ if !is_certain(next) => false,
            // A checker's exit says nothing of what it found.
            (Some(kind), _) if !is_certain(head) => {
                kind == Kind::Segfault || kind == Kind::Abort || next.stage <= Stage::Cause
            }
            _ if next.stage == Stage::Cause => head.stage != Stage::Cause,
            (Some(Kind::Panic), Some(Kind::Abort)) => true,
            (Some(Kind::Abort), Some(Kind::Assertion)) => true,
            (Some(Kind::Segfault), Some(Kind::StackOverflow)) => next.stage == Stage::Debugger,
            (Some(Kind::Assertion | Kind::Abort), Some(Kind::Segfault)) => {
                head.stage == Stage::Hint && self.witnesses.len() <= 1
            }
            _ => false,
        }
    }

    /// Whether the crash may have ended in the signal that a debugger or a parent names.
    fn may_end_in(&self, next: &Banner) -> bool {
        let (Some(own), Some(told)) = (self.head.kind, next.kind) else {
            return true;
        };
        match (signal_of(own), signal_of(told)) {
            (_, told) if self.is_summed_up() => told == Kind::Abort,
            _ if self.head.confidence != Confidence::Certain => true,
            // A handler may end in `abort`, and a failed check in a trap.
            (_, Kind::Abort) if !self.head.reporter.is_parent() => true,
            (Kind::Abort, Kind::IllegalInstruction) => true,
            (own, told) => own == told,
        }
    }

    /// Whether a sanitizer has summed up, after which it exits or aborts.
    fn is_summed_up(&self) -> bool {
        self.has_exited() && self.last_witness() == Some(Reporter::Sanitizer)
    }
}

impl Draft {
    /// Whether a banner tells more of this crash, rather than of another.
    pub fn is_continued_by(&self, next: &Banner) -> bool {
        let Self { banners, body, .. } = self;
        if self.is_placed_hint() && self.is_stale() {
            return false;
        }
        // Its process is dead, so any further words are another's.
        if banners.has_heard(Reporter::AlibiRun)
            && next.stage < Stage::Exit
            && next.reporter != Reporter::CoreFile
        {
            return false;
        }
        if self.is_past() && !self.was_outlived() {
            return false;
        }
        if self.has_left() && !matches!(next.stage, Stage::Debugger | Stage::Relayed) {
            return false;
        }
        if is_summary(next) && !banners.has_exited() || self.is_sanitizers_own(next) {
            return true;
        }
        // A heading such as "detected memory leaks" only leads up to the report.
        if self.is_fragment() && body.is_adjacent() {
            return true;
        }
        if banners.stage == Stage::Checker && next.stage > Stage::Cause {
            // A checker may be told to abort, and a bad access may go on to fault.
            let may_fault = !matches!(banners.head.kind, Some(Kind::Leak | Kind::DataRace));
            let aborts = next.kind == Some(Kind::Abort);
            return body.is_near() && (aborts || may_fault) || aborts && next.stage >= Stage::Exit;
        }
        match next.stage {
            Stage::Frame => true,
            Stage::Checker => false,
            Stage::Hint => body.is_near() && (Stage::Cause..Stage::Exit).contains(&banners.stage),
            Stage::Cause if next.confidence == Confidence::Fragment => body.is_adjacent(),
            Stage::Cause => body.is_adjacent() && self.is_restated_by(next),
            Stage::Opening | Stage::Signal => self.is_handled_by(next),
            Stage::Debugger => self.is_debugged_by(next),
            Stage::Exit | Stage::Relayed => self.is_ended_by(next),
        }
    }

    /// Whether a banner comes of the sanitizer itself: it has summed up and called `abort`, or one
    /// of its own checks has failed while it described the fault.
    fn is_sanitizers_own(&self, next: &Banner) -> bool {
        let is_abort = matches!(next.stage, Stage::Opening | Stage::Signal)
            && matches!(next.kind, None | Some(Kind::Abort))
            && self.has_just_heard(Reporter::Sanitizer)
            && self.body.has_stack();
        let is_check = (next.reporter, next.stage) == (Reporter::Sanitizer, Stage::Cause)
            && self.banners.head.reporter.is_sanitizer()
            && self.banners.stage != Stage::Cause
            && !self.banners.has_exited()
            && self.is_adjacent();
        is_abort || is_check
    }

    fn is_restated_by(&self, next: &Banner) -> bool {
        let head = &self.banners.head;
        // Two runtimes may each name one exception in their own way.
        let is_renamed =
            next.kind == Some(Kind::UncaughtException) && head.reporter != next.reporter;
        let is_same_check = head.kind == next.kind && (head.subject == next.subject || is_renamed);
        let is_same_allocator = head.reporter == next.reporter && next.subject.is_none();
        let may_restate = match self.banners.stage {
            Stage::Cause => is_same_check || is_same_allocator,
            Stage::Opening | Stage::Hint => true,
            // A handler that fails in turn, or a tombstone that quotes the last message.
            Stage::Signal | Stage::Debugger => true,
            Stage::Frame | Stage::Checker | Stage::Exit | Stage::Relayed => false,
        };
        may_restate && !self.body.has_stack()
    }

    fn is_handled_by(&self, handler: &Banner) -> bool {
        let Self { banners, body, .. } = self;
        match banners.has_exited() {
            true => body.is_adjacent() && !body.has_stack(),
            false => body.is_near() && !(banners.has_heard(handler.reporter) && body.depth() > 1),
        }
    }

    fn is_debugged_by(&self, debugger: &Banner) -> bool {
        let Self { banners, body, .. } = self;
        if !self.is_confirmed() {
            return body.is_near();
        }
        // It speaks before the program is gone.
        if debugger.reporter == Reporter::AlibiRun {
            return body.is_near() && !self.has_ended() && !self.names_another_than(debugger);
        }
        // lldb repeats the reason of the stop when it is asked for the stack.
        let may_repeat =
            debugger.reporter != Reporter::CoreFile && (body.depth() <= 1 || body.awaits_stack());
        (!banners.has_heard(debugger.reporter) || may_repeat) && self.agrees_with(debugger)
    }

    /// Whether its own lines name another program or test than the one that a banner says has died.
    fn names_another_than(&self, death: &Banner) -> bool {
        let tests = self.body.script_test().zip(death.test.as_ref());
        are_one_program(&self.banners.head.program, &death.program) == Some(false)
            || tests.is_some_and(|(ours, theirs)| !test_names::same(&ours, &theirs.name))
    }

    fn is_ended_by(&self, parent: &Banner) -> bool {
        if !self.is_confirmed() {
            return self.is_adjacent();
        }
        let is_new = parent.stage == Stage::Relayed || !self.banners.has_heard(parent.reporter);
        let is_again =
            self.body.is_unbroken() && !differ(&self.banners.head.program, &parent.program);
        (is_new || is_again) && self.agrees_with(parent)
    }

    /// A dying program may fault again in any way. Once it is gone, or far from its report, another
    /// signal is another program's.
    fn agrees_with(&self, next: &Banner) -> bool {
        let may_be_dying = self.body.is_near() && !self.has_left() && !self.banners.is_summed_up();
        may_be_dying || self.banners.may_end_in(next)
    }

    /// Takes in a banner for which [`Self::is_continued_by`] holds.
    pub fn add_banner(&mut self, mut next: Banner, line: &Line) {
        let is_aside = self.is_sanitizers_own(&next);
        // A program's other threads go on, and may log what sounds like a failed check.
        let is_anothers = next.stage == Stage::Hint
            && self.is_confirmed()
            && !self.banners.knows_less_than(&next);
        self.touch(line, || match DETAILS.matches(line.text).next() {
            _ if is_anothers => None,
            Some((Detail::ProgramCounter, _)) => quote::part(Part::Detail, line.text),
            _ => Some(quote::banner(line.text, &next)),
        });
        if is_aside {
            return self.body.begin(Section::Ignored);
        }
        if next.stage < Stage::Exit {
            self.body.begin_under(&next);
        }
        self.tests.case = Test::best([next.test.take(), self.tests.case.take()]);
        self.banners.add(next);
        if let Some((detail, found)) = DETAILS.matches(line.text).next()
            && let Detail::ProgramCounter | Detail::Heading(Section::Reversed) = detail
        {
            self.add_detail(detail, &found);
        }
    }
}

fn is_summary(banner: &Banner) -> bool {
    (banner.reporter, banner.stage) == (Reporter::Sanitizer, Stage::Exit)
}
