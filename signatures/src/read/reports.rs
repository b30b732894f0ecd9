//! Gives each line to the open report that it belongs to, or opens one with it.

use std::borrow::Cow;

use super::{
    Reader,
    draft::{Draft, Origin, Sequel},
    line::{Line, Stream},
};
use crate::{
    Limit,
    formats::{Banner, Confidence, Stage},
    frames::{embedded, parse_native},
    lazy_regex::LazyRegex,
    limits::{MAX_WRITERS, clip},
    reporter::Reporter,
    reproduce::abridged_from,
    test_names::Test,
};

impl Reader {
    pub(super) fn follow_reports(&mut self, banner: Option<Banner>, line: &Line) {
        match banner {
            Some(banner) if banner.stage == Stage::Frame => self.on_other_line(line, true),
            Some(banner) if !self.is_within_report(&banner, line) => self.on_banner(banner, line),
            _ => self.on_other_line(line, false),
        }
    }

    /// The hint in a line that only looks like a failed check, unless it may be part of a report.
    pub(super) fn unknown_check(&self, line: &Line) -> Option<Banner> {
        let is_done = |it: &Draft| it.is_stale() && (!it.is_fatal() || it.has_ended());
        let latest = self.draft_for(line).map(|index| &self.drafts[index]);
        let is_free = latest.is_none_or(|it| it.is_mere_hint() || it.is_past() || is_done(it));
        is_free.then(|| Banner::unknown_check(line.text))?
    }

    /// Whether a banner that knows little is only one more line of the open report.
    fn is_within_report(&self, banner: &Banner, line: &Line) -> bool {
        let Some(draft) = self.draft_for(line).map(|index| &self.drafts[index]) else {
            return false;
        };
        match banner.confidence {
            Confidence::Fragment => draft.is_under_way(),
            Confidence::NeedsStack => draft.is_confirmed() || !draft.is_stale(),
            Confidence::Certain | Confidence::Guess => false,
        }
    }

    fn on_banner(&mut self, mut banner: Banner, line: &Line) {
        self.idle = 0;
        let message = abridged_from(line.text, banner.start, banner.reporter.is_parent());
        if let Cow::Owned(message) = message {
            banner.message = clip(message.trim());
        }
        let is_traced = banner.reporter == Reporter::AlibiRun;
        if is_traced {
            self.leave_held_back_output(&line.stream);
        }
        let activity = self.activities.of(&line.stream);
        let case = activity.case().cloned();
        banner.test = Test::best([banner.test.take(), activity.implied_test(line.number)]);
        if banner.reporter.is_parent() || is_traced {
            activity.end_case();
        }
        if banner.reporter == Reporter::CoreFile {
            banner.set_command(activity.take_core_command());
        }
        self.discard(&line.stream, |draft| draft.is_replaced_by(&banner));

        let Some(index) = self.addressee(&banner, line) else {
            return self.open(banner, case, line);
        };
        let may_continue = self.may_continue(&self.drafts[index], &banner, line);
        let draft = &mut self.drafts[index];
        if may_continue && draft.is_continued_by(&banner) {
            self.trail.continue_report(&mut draft.circumstances, line);
            draft.add_banner(banner, line);
        } else if banner.stage == Stage::Hint && draft.is_confirmed() && !draft.is_stale() {
            draft.read(line);
        } else {
            let is_over = !draft.may_be_childs() || is_traced && draft.has_ended();
            if draft.is_in(&line.stream) && is_over {
                self.close_at(index);
            }
            self.open(banner, case, line);
        }
    }

    /// The report that a banner may tell more of. A parent speaks for the streams inside its own.
    fn addressee(&self, banner: &Banner, line: &Line) -> Option<usize> {
        let is_inside = |draft: &Draft| draft.is_inside(&line.stream) && draft.is_confirmed();
        let inner = || self.drafts.iter().rposition(is_inside);
        let is_outside = banner.stage >= Stage::Debugger && banner.reporter != Reporter::AlibiRun;
        (self.draft_for(line)).or_else(|| inner().filter(|_| is_outside))
    }

    /// Whether the rest of the log lets a banner be about this report.
    fn may_continue(&self, draft: &Draft, banner: &Banner, line: &Line) -> bool {
        match banner.stage {
            // After several crashes, a core file need not be the last one's.
            Stage::Debugger if banner.reporter == Reporter::CoreFile && draft.has_ended() => {
                self.drafts.len() == 1 && !self.results.has_several_victims()
            }
            Stage::Debugger => true,
            _ if draft.step() != self.step.number => false,
            // An exit code in the output of the next suite is that suite's.
            Stage::Relayed if draft.has_left() => (self.activities.suite_round(&line.stream))
                .is_none_or(|suite| draft.tests.has_suite(&suite.name)),
            _ => true,
        }
    }

    /// A frame that is telling suggests a crash, so a stack may start at it.
    fn on_other_line(&mut self, line: &Line, is_telling: bool) {
        self.discard(&line.stream, |draft| draft.is_refuted_by(line));
        let is_free = (self.draft_for(line)).is_none_or(|index| self.drafts[index].is_stale());
        if is_free && let Some(reporter) = unannounced_stack(line.text, is_telling) {
            let case = self.activities.of(&line.stream).case().cloned();
            self.open(Banner::bare_stack(reporter), case, line);
        }
        if let Some(index) = self.draft_for(line) {
            let draft = &mut self.drafts[index];
            draft.read(line);
            // Hundreds of ranks may each have a few lines to say between a banner and its stack.
            if draft.is_adjacent() {
                self.idle = 0;
            }
        }
    }

    fn open(&mut self, banner: Banner, case: Option<Test>, line: &Line) {
        if self.drafts.len() == MAX_WRITERS {
            self.make_room();
        }
        if let Some(limit) = self.activities.limit_hit()
            && case.is_none()
            && banner.stage >= Stage::Checker
        {
            self.note_limit(limit);
        }
        let suite = self.activities.suite_round(&line.stream);
        let activity = self.activities.of(&line.stream);
        let aftermath = activity.aftermath(line.number);
        let origin = Origin::of(line, self.step.number, activity.traced_program.clone());
        let mut draft = Draft::new(banner, line, origin, aftermath);
        draft.tests.case = Test::best([draft.tests.case.take(), case]);
        draft.tests.suite = suite;
        draft.circumstances = self.trail.open_report(line);
        self.drafts.push(draft);
    }

    /// Closes the report that has been silent longest.
    fn make_room(&mut self) {
        let indices = 0..self.drafts.len();
        let index = (indices.min_by_key(|&index| self.drafts[index].last_line())).unwrap_or(0);
        let (oldest, later) = (&self.drafts[index], &self.drafts[index + 1..]);
        let is_followed = later.iter().any(|draft| draft.shares_writer_with(oldest));
        if !(oldest.has_ended() || oldest.is_stale() || is_followed) {
            self.note_limit(Limit::Writers);
        }
        self.close_at(index);
    }

    /// The latest report of the line's process, or else of its stream.
    fn draft_for(&self, line: &Line) -> Option<usize> {
        let latest = |fits: &dyn Fn(Option<u32>) -> bool| {
            (self.drafts.iter()).rposition(|it| it.is_in(&line.stream) && fits(it.process()))
        };
        match line.process {
            None => latest(&|_| true),
            process => latest(&|own| own == process).or_else(|| latest(&|own| own.is_none())),
        }
    }

    pub(super) fn set_scope(&mut self, scope: Option<String>, line: &Line) {
        if let Some(index) = self.draft_for(line) {
            let tests = &mut self.drafts[index].tests;
            tests.scope = tests.scope.take().or(scope);
        }
    }

    pub(super) fn drafts_in(&mut self, stream: &Stream) -> impl Iterator<Item = &mut Draft> {
        self.drafts.iter_mut().filter(|draft| draft.is_in(stream))
    }

    pub(super) fn tell_drafts(&mut self, stream: &Stream, sequel: Sequel) {
        self.drafts_in(stream).for_each(|it| it.observe(sequel));
    }

    /// Drops the reports of a stream that turned out to be no crash.
    pub(super) fn discard(&mut self, stream: &Stream, is_void: impl Fn(&Draft) -> bool) {
        (self.drafts).retain(|draft| !(draft.is_in(stream) && is_void(draft)));
    }

    pub(super) fn close(&mut self, is_done: impl Fn(&Draft) -> bool) {
        while let Some(index) = self.drafts.iter().position(&is_done) {
            self.close_at(index);
        }
    }

    fn close_at(&mut self, index: usize) {
        if let Some(finished) = self.drafts.remove(index).finish() {
            self.results.add(finished);
        }
    }
}

/// A linker's map and gdb's breakpoints also give addresses and names.
fn is_listing(text: &str) -> bool {
    static LISTING: LazyRegex = LazyRegex::new(r"^\s*0x\w+(?:[^(]*$| {8})|^Breakpoint \d+ at ");
    LISTING.is_match(text)
}

/// Who may have printed a line that starts a stack without a word of why.
fn unannounced_stack(text: &str, is_telling: bool) -> Option<Reporter> {
    if is_telling && is_listing(text) {
        return None;
    }
    let text = is_telling.then(|| embedded(text)).flatten().unwrap_or(text);
    let call = (is_telling || text.contains('0')).then(|| parse_native(text))??;
    let is_located = call.frame.module.is_some() || call.frame.line.is_some();
    match call.index {
        Some(0) => Some(Reporter::NumberedStack),
        Some(1) if is_located => Some(Reporter::NumberedStack),
        None if text.ends_with(']') && call.frame.module.is_some() => Some(Reporter::BareStack),
        _ => is_telling.then_some(Reporter::NumberedStack),
    }
}
