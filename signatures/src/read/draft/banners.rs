//! Decides which later banners belong to a report, and which of its banners tells most.
//!
//! For example, glibc, a signal handler and the shell may each announce one double free.

use super::{Draft, MAX_GAP, MAX_SHORT_GAP};
use crate::{
    Kind,
    formats::{Banner, Confidence, DETAILS, Detail, Section, Stage},
    read::line::Line,
    reporter::Reporter,
};

impl Draft {
    /// Whether a banner tells more of this crash, rather than of another.
    pub fn is_continued_by(&self, next: &Banner) -> bool {
        let (is_near, is_adjacent) = (self.gap <= MAX_GAP, self.gap <= MAX_SHORT_GAP);
        let has_exited = self.stage >= Stage::Exit;
        let has_spoken = self.tools.contains(&next.reporter);
        if self.is_past && self.cases_outlived == 0 {
            return false;
        }
        if self.has_left_suite && !matches!(next.stage, Stage::Debugger | Stage::Relayed) {
            return false;
        }
        if next.reporter == Reporter::Sanitizer && next.stage == Stage::Exit && !has_exited {
            return true;
        }
        if self.is_own_abort(next) {
            return true;
        }
        // A heading such as "detected memory leaks" only leads up to the report.
        if self.head.confidence == Confidence::Fragment && self.stacks.depth() == 0 && is_adjacent {
            return true;
        }
        if self.stage == Stage::Checker && next.stage > Stage::Cause {
            // A checker may be told to abort, and a bad access may go on to fault.
            let may_fault = !matches!(self.head.kind, Some(Kind::Leak | Kind::DataRace));
            return next.kind == Some(Kind::Abort) || may_fault && is_near;
        }
        match next.stage {
            Stage::Frame => true,
            Stage::Hint => {
                is_near && !has_exited && self.is_confirmed() && self.stage != Stage::Checker
            }
            Stage::Checker => false,
            Stage::Cause if next.confidence == Confidence::Fragment => is_adjacent,
            Stage::Cause => is_adjacent && self.is_restated_by(next),
            Stage::Opening | Stage::Signal if has_exited => is_adjacent && self.stacks.depth() == 0,
            Stage::Opening | Stage::Signal => is_near && !(has_spoken && self.stacks.depth() > 1),
            Stage::Debugger if !self.is_confirmed() => is_near,
            Stage::Debugger if next.reporter == Reporter::CoreFile => !has_spoken,
            // lldb repeats the reason of the stop when it is asked for the stack.
            Stage::Debugger => !has_spoken || self.stacks.depth() <= 1 || self.stacks.is_awaited(),
            Stage::Exit | Stage::Relayed if !self.is_confirmed() => is_adjacent,
            Stage::Exit => !has_spoken || self.gap == 0,
            Stage::Relayed => true,
        }
    }

    /// Whether a signal handler speaks only because a sanitizer has summed up and called `abort`.
    fn is_own_abort(&self, next: &Banner) -> bool {
        matches!(next.stage, Stage::Opening | Stage::Signal)
            && matches!(next.kind, None | Some(Kind::Abort))
            && self.last_tool_is(Reporter::Sanitizer)
            && self.stacks.depth() > 0
    }

    fn is_restated_by(&self, next: &Banner) -> bool {
        // Two runtimes may each name one exception in their own way.
        let is_renamed =
            next.kind == Some(Kind::UncaughtException) && self.head.reporter != next.reporter;
        let is_same_check =
            self.head.kind == next.kind && (self.head.subject == next.subject || is_renamed);
        let is_same_allocator = self.head.reporter == next.reporter && next.subject.is_none();
        match self.stage {
            Stage::Opening | Stage::Hint => self.stacks.depth() == 0,
            Stage::Cause => self.stacks.depth() == 0 && (is_same_check || is_same_allocator),
            // A handler that fails in turn, or a tombstone that quotes the last message.
            Stage::Signal | Stage::Debugger => self.stacks.depth() == 0,
            Stage::Frame | Stage::Checker | Stage::Exit | Stage::Relayed => false,
        }
    }

    /// Takes in a banner for which [`Self::is_continued_by`] holds.
    pub fn add_banner(&mut self, next: Banner, line: &Line) {
        if self.is_own_abort(&next) {
            self.stacks.begin(Section::Ignored);
            return self.touch(line);
        }
        if next.stage > Stage::Cause && !self.tools.contains(&next.reporter) {
            self.tools.push(next.reporter);
        }
        if next.stage < Stage::Exit {
            self.is_unannounced &= self.stacks.depth() > 0 && next.stage != Stage::Debugger;
            self.margin.clone_from(&next.margin);
            self.is_go = matches!(next.reporter, Reporter::Go | Reporter::GoRaceDetector);
            if !(self.is_go && self.stacks.depth() > 0) {
                self.stacks.begin(Section::Crashing);
            }
        }
        let was_heading = self.head.confidence == Confidence::Fragment && next.stage < Stage::Exit;
        self.stage = if was_heading {
            next.stage
        } else {
            self.stage.max(next.stage)
        };
        self.case = next.test.clone().or(self.case.take());
        let (mut head, rest) = if self.knows_less_than(&next) {
            (next, self.head.clone())
        } else {
            (self.head.clone(), next)
        };
        head.program = head.program.or(rest.program);
        head.place = head
            .place
            .or(rest.place.filter(|_| rest.stage >= Stage::Checker));
        head.bytes = head.bytes.or(rest.bytes);
        head.thread = head.thread.or(rest.thread);
        self.head = head;
        if let Some((detail, found)) = DETAILS.matches(line.text).next()
            && matches!(
                detail,
                Detail::ProgramCounter | Detail::Heading(Section::Reversed)
            )
        {
            self.add_detail(detail, &found);
        }
        self.touch(line);
    }

    /// Whether `next` should become the head. The first banner stays, unless it said no more than
    /// that something went wrong.
    fn knows_less_than(&self, next: &Banner) -> bool {
        let is_certain = |banner: &Banner| banner.confidence == Confidence::Certain;
        match (self.head.kind, next.kind) {
            (_, None) => false,
            (None, _) => true,
            _ if next.confidence == Confidence::Fragment => {
                self.head.confidence == Confidence::Fragment
            }
            _ if !is_certain(next) => false,
            // A checker's exit says nothing of what it found.
            (Some(kind), _) if !is_certain(&self.head) => {
                kind == Kind::Segfault || kind == Kind::Abort || next.stage <= Stage::Cause
            }
            _ if next.stage == Stage::Cause => self.head.stage != Stage::Cause,
            (Some(Kind::Panic), Some(Kind::Abort)) => true,
            (Some(Kind::Abort), Some(Kind::Assertion)) => true,
            (Some(Kind::Assertion), Some(Kind::Segfault)) => self.stage_is_hint(),
            _ => false,
        }
    }

    fn stage_is_hint(&self) -> bool {
        self.head.stage == Stage::Hint && self.tools.len() <= 1
    }
}
