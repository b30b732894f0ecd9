//! The lines between a report's banners: frames, headings and facts.

use super::{Draft, MAX_SHORT_GAP};
use crate::{
    Kind,
    crash::file_name,
    formats::{self, DETAILS, Detail, Section, Stage},
    frames::{self, Call},
    lazy_regex::RegexMatch,
    limits::clip,
    read::line::Line,
    reporter::Reporter,
};

impl Draft {
    /// Takes in a line of its stream that is no banner, and says whether it was part of the report.
    pub fn read(&mut self, line: &Line) -> bool {
        let texts = [
            line.without_margin(&self.margin),
            frames::embedded(line.text),
            Some(line.text),
        ];
        let is_part = texts
            .into_iter()
            .flatten()
            .any(|text| self.understands(text));
        if is_part {
            self.touch(line);
        } else {
            self.gap = self.gap.saturating_add(1);
            self.excerpt.push_filler(line.shown);
        }
        is_part
    }

    fn understands(&mut self, text: &str) -> bool {
        if let Some((detail, found)) = DETAILS.matches(text).next() {
            self.add_detail(detail, &found);
            return true;
        }
        if self.is_stale() {
            return false;
        }
        if let Some(frame) = frames::parse_script(text) {
            self.stacks.push_script(frame);
            return true;
        }
        let go = self.is_go.then(|| frames::parse_go(text)).flatten();
        match go
            .or_else(|| frames::parse_native(text))
            .or_else(|| self.stopping_point(text))
            .filter(|call| self.expects(call, text))
        {
            Some(call) => {
                let is_from_handler =
                    self.stage == Stage::Signal || self.is_unannounced || self.needs_stack();
                self.stacks.push(call, is_from_handler);
            }
            None => return self.complete_frame(text),
        }
        true
    }

    /// gdb shows where the program stopped without a number, and may wrap the arguments.
    fn stopping_point(&self, text: &str) -> Option<Call> {
        let is_due =
            self.last_tool_is(Reporter::Gdb) && self.stacks.depth() == 0 && text.ends_with(',');
        let call = is_due.then(|| frames::parse_native(&format!("#0 {text}")))??;
        Some(Call {
            index: None,
            ..call
        })
    }

    /// Far from the last frame, or after the exit, only a frame that shows its module or number counts.
    fn expects(&self, call: &Call, text: &str) -> bool {
        let is_plain = call.frame.module.is_none() && call.frame.offset.is_none();
        let is_bare = is_plain && call.frame.file.is_none();
        let lists_source = matches!(
            self.tools.last(),
            Some(&(Reporter::Gdb | Reporter::Lldb | Reporter::CoreFile))
        );
        match call.index {
            Some(_) if lists_source && !text.contains('#') => false,
            Some(index)
                if is_bare && !text.contains(" 0x") && !self.stacks.is_in_sequence(index) =>
            {
                false
            }
            _ if self.gap <= MAX_SHORT_GAP && self.stage < Stage::Exit => true,
            Some(index) => !is_bare || index == 0 || self.gap == 0 || self.stacks.depth() > 0,
            None => !is_plain || is_bare,
        }
    }

    /// gdb, Go, Rust and folly may put a frame's place on a line of its own.
    fn complete_frame(&mut self, text: &str) -> bool {
        let is_indented = text.starts_with([' ', '\t']) || text.starts_with("at ") || self.is_go;
        let open = self
            .stacks
            .last_frame()
            .filter(|frame| frame.file.is_none());
        let Some(frame) = open.filter(|_| is_indented && self.gap <= 3) else {
            return false;
        };
        let Some(place) = frames::parse_place(text) else {
            return false;
        };
        (frame.file, frame.line) = (place.file, place.line);
        frame.module = frame.module.take().or(place.module);
        true
    }

    pub(super) fn add_detail(&mut self, detail: Detail, found: &RegexMatch) {
        let head = &mut self.head;
        match detail {
            // In a core file, gdb numbers the thread that crashed 1.
            Detail::Heading(Section::Numbered)
                if found.number("thread") == head.thread.or(Some(1)) =>
            {
                self.stacks.begin(Section::Crashing);
            }
            Detail::Heading(section) => self.stacks.begin(section),
            Detail::Block(kind, role) => {
                head.kind = match (head.kind, kind) {
                    (Some(Kind::InvalidFree), Kind::UseAfterFree) => Some(Kind::DoubleFree),
                    (Some(Kind::Segfault | Kind::BufferOverflow), _) => Some(kind),
                    (known, _) => known,
                };
                self.stacks.begin(Section::Other(role));
            }
            Detail::ProgramCounter => {
                if let Some(call) = found.get("frame").and_then(frames::parse_native) {
                    self.stacks.set_program_counter(call.frame);
                }
            }
            Detail::Fact => {
                head.subject = head.subject.take().or(found.get("subject").map(clip));
                head.reason = head.reason.take().or(found.get("reason").map(clip));
                head.place = head.place.take().or(formats::place(found));
                head.program = found
                    .get("program")
                    .map(file_name)
                    .map(clip)
                    .or(head.program.take());
                head.thread = found.number("thread").or(head.thread);
                self.case = self.case.take().or(found.get("test").map(clip));
            }
        }
    }
}
