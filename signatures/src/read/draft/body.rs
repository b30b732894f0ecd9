//! The lines between a report's banners: frames, headings and facts.

use super::Draft;
use crate::{
    Kind,
    formats::{self, Banner, DETAILS, Detail, Section, Stage},
    frames::{self, Call},
    lazy_regex::RegexMatch,
    limits::clip,
    quote::{self, Part},
    read::{
        excerpt::Excerpt,
        line::Line,
        stacks::{ChosenStacks, Stacks},
    },
    reporter::Reporter,
    test_names::{Test, python_test},
};

/// How many lines of its own stream may lie between two parts of one report.
const MAX_GAP: u32 = 30;
/// The same between two messages that must be adjacent to be about one event.
const MAX_SHORT_GAP: u32 = 6;
/// The same between a frame or a failed check and the line that completes it.
const MAX_TAIL_GAP: u32 = 3;

#[derive(Clone, Debug)]
pub struct Body {
    /// The number of the last line that added to the report.
    pub last_line: u64,
    /// Lines of its stream since then.
    gap: u32,
    /// What stood before the last banner on its line.
    margin: String,
    syntax: Syntax,
    stacks: Stacks,
    excerpt: Excerpt,
    /// The last line, in case a runner broke it and the next one is its rest.
    previous: Previous,
}

/// How the stack is written.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Syntax {
    Native,
    /// Native, and nothing shows where it began.
    Unannounced,
    Go,
}

#[derive(Clone, Debug, Default)]
enum Previous {
    #[default]
    Whole,
    /// It starts as a numbered frame does, but is too short to be one.
    Stump(String),
    /// It was read as a numbered frame, but has no place.
    Frame(String),
}

impl Body {
    pub fn new(reporter: Reporter, line: &Line) -> Self {
        Self {
            last_line: line.number,
            gap: 0,
            margin: String::new(),
            syntax: match reporter {
                Reporter::BareStack => Syntax::Unannounced,
                _ => Syntax::Native,
            },
            stacks: Stacks::default(),
            excerpt: Excerpt::default(),
            previous: Previous::Whole,
        }
    }

    pub fn is_unbroken(&self) -> bool {
        self.gap == 0
    }

    pub fn is_adjacent(&self) -> bool {
        self.gap <= MAX_SHORT_GAP
    }

    pub fn is_near(&self) -> bool {
        self.gap <= MAX_GAP
    }

    pub fn is_unannounced(&self) -> bool {
        self.syntax == Syntax::Unannounced
    }

    pub fn depth(&self) -> usize {
        self.stacks.depth()
    }

    pub fn has_stack(&self) -> bool {
        self.depth() > 0
    }

    pub fn script_test(&self) -> Option<String> {
        self.stacks.script().iter().find_map(python_test)
    }

    pub fn awaits_stack(&self) -> bool {
        self.stacks.is_awaited()
    }

    pub fn stack_was_cut(&self) -> bool {
        self.stacks.were_cut
    }

    pub fn begin(&mut self, section: Section) {
        self.stacks.begin(section);
    }

    /// Expects the stack that a banner may have under it.
    pub fn begin_under(&mut self, banner: &Banner) {
        self.margin.clone_from(&banner.margin);
        let stays_unannounced = self.has_stack() && banner.stage != Stage::Debugger;
        self.syntax = match banner.reporter {
            Reporter::Go | Reporter::GoRaceDetector => Syntax::Go,
            _ if self.is_unannounced() && stays_unannounced => Syntax::Unannounced,
            _ => Syntax::Native,
        };
        if !(self.syntax == Syntax::Go && self.has_stack()) {
            self.begin(Section::Crashing);
        }
    }

    pub fn take_stacks(&mut self, is_announced: bool) -> ChosenStacks {
        std::mem::take(&mut self.stacks).choose(is_announced)
    }

    pub fn into_excerpt(self) -> String {
        self.excerpt.finish()
    }
}

impl Draft {
    /// Takes in a line of its stream that is no banner.
    pub fn read(&mut self, line: &Line) {
        let previous = std::mem::take(&mut self.body.previous);
        let inner = line.without_margin(&self.body.margin);
        let mut texts = [inner, frames::embedded(line.text), Some(line.text)].into_iter();
        let rest = inner.unwrap_or(line.text);
        if let Some((part, text)) = texts.find_map(|it| Some((self.understand(it?)?, it?))) {
            self.touch(line, || quote::part(part, text));
            if part == Part::Place {
                self.body.excerpt.join_wrapped_frame();
            }
        } else if let Some(whole) = self.mend_frame(previous, rest) {
            self.touch(line, || quote::part(Part::NativeFrame, &whole));
        } else {
            self.body.gap = self.body.gap.saturating_add(1);
            self.body.excerpt.push_filler(line, || quote::remark(rest));
        }
    }

    pub fn into_excerpt(self) -> String {
        self.body.into_excerpt()
    }

    pub(super) fn touch(&mut self, line: &Line, quote: impl FnOnce() -> Option<String>) {
        self.origin.process = self.origin.process.or(line.process);
        self.body.last_line = line.number;
        self.body.gap = 0;
        self.body.excerpt.push(line, quote);
    }

    /// Takes in what a text says, if it is a part of the report.
    fn understand(&mut self, text: &str) -> Option<Part> {
        if let Some((detail, found)) = DETAILS.matches(text).next() {
            if formats::opens_value(found.before()) || !self.may_have(detail) {
                return None;
            }
            self.add_detail(detail, &found);
            return Some(Part::Detail);
        }
        if self.is_stale() {
            return None;
        }
        (self.add_frame(text))
            .or_else(|| self.complete_frame(text).then_some(Part::Place))
            .or_else(|| self.complete_check(text).then_some(Part::Check))
    }

    fn may_have(&self, detail: Detail) -> bool {
        let head = &self.banners.head;
        let is_check = head.kind == Some(Kind::Assertion) || head.reporter == Reporter::Msvc;
        detail != Detail::CheckFact || is_check
    }

    fn add_frame(&mut self, text: &str) -> Option<Part> {
        if let Some(frame) = frames::parse_script(text) {
            self.body.stacks.push_script(frame);
            return Some(Part::ScriptFrame);
        }
        let go = (self.body.syntax == Syntax::Go).then(|| frames::parse_go(text));
        let native = || frames::parse_native(text).or_else(|| self.stopping_point(text));
        let (part, call) = match go.flatten() {
            Some(call) => (Part::GoCall, call),
            None => (Part::NativeFrame, native()?),
        };
        if !self.expects(&call, text) {
            return None;
        }
        if starts_as_frame(text) && call.frame.line.is_none() && !text.ends_with(')') {
            self.body.previous = Previous::Frame(text.to_owned());
        }
        let is_from_handler = self.banners.stage == Stage::Signal
            || self.body.is_unannounced()
            || self.banners.needs_stack();
        self.body.stacks.push(call, is_from_handler);
        Some(part)
    }

    /// gdb shows where the program stopped without a number, and may wrap the arguments.
    fn stopping_point(&self, text: &str) -> Option<Call> {
        let is_due =
            text.ends_with(',') && self.has_just_heard(Reporter::Gdb) && !self.body.has_stack();
        let call = is_due.then(|| frames::parse_native(&format!("#0 {text}")))??;
        Some(Call {
            index: None,
            ..call
        })
    }

    /// Far from the last frame, or after the exit, only a frame that shows its module or number counts.
    fn expects(&self, call: &Call, text: &str) -> bool {
        let Self { banners, body, .. } = self;
        let is_plain = call.frame.module.is_none() && call.frame.offset.is_none();
        let is_bare = is_plain && call.frame.file.is_none();
        let is_word = is_bare && !text.contains(" 0x");
        let lists_source = matches!(
            banners.last_witness(),
            Some(Reporter::Gdb | Reporter::Lldb | Reporter::CoreFile)
        );
        match call.index {
            Some(_) if lists_source && !text.contains('#') => false,
            Some(index) if is_word && !body.stacks.is_in_sequence(index) => false,
            _ if body.is_adjacent() && !banners.has_exited() => true,
            Some(index) => !is_bare || index == 0 || body.is_unbroken() || body.has_stack(),
            None => !is_plain || is_bare,
        }
    }

    /// gdb, Go, Rust and folly may put a frame's place on a line of its own.
    fn complete_frame(&mut self, text: &str) -> bool {
        let body = &mut self.body;
        let is_indented =
            text.starts_with([' ', '\t']) || text.starts_with("at ") || body.syntax == Syntax::Go;
        let open = (body.stacks.last_frame()).filter(|frame| frame.file.is_none());
        let Some(frame) = open.filter(|_| is_indented && body.gap <= MAX_TAIL_GAP) else {
            return false;
        };
        let Some(place) = frames::parse_place(text) else {
            return false;
        };
        (frame.file, frame.line) = (place.file, place.line);
        frame.module = frame.module.take().or(place.module);
        true
    }

    /// A check may tell its condition or its place on the lines after its banner.
    fn complete_check(&mut self, text: &str) -> bool {
        let is_due = self.body.gap <= MAX_TAIL_GAP && self.banners.stage <= Stage::Signal;
        is_due && !self.body.has_stack() && self.banners.head.complete_check(text)
    }

    /// A runner that copies its child's output in blocks breaks a line at the end of each.
    /// Gives the whole line.
    fn mend_frame(&mut self, previous: Previous, rest: &str) -> Option<String> {
        let (Previous::Stump(start) | Previous::Frame(start)) = &previous else {
            if self.body.is_unbroken() && starts_as_frame(rest) {
                self.body.previous = Previous::Stump(rest.to_owned());
            }
            return None;
        };
        // A blank at the end of the first piece has been trimmed.
        let starts_word = start.ends_with(" in") || rest.starts_with('/') && !start.contains('/');
        let whole = [start.as_str(), if starts_word { " " } else { "" }, rest].concat();
        let frame = frames::parse_native(&whole)?.frame;
        // Another writer's `host:5432` would pass for a place too.
        frame.line.and(
            frame
                .file
                .as_deref()
                .filter(|it| frames::is_source_file(it)),
        )?;
        match (previous, self.body.stacks.last_frame()) {
            (Previous::Frame(_), Some(last)) => {
                *last = frame;
                self.body.excerpt.take_back();
            }
            _ => _ = self.add_frame(&whole)?,
        }
        Some(whole)
    }

    pub(super) fn add_detail(&mut self, detail: Detail, found: &RegexMatch) {
        let (head, stacks) = (&mut self.banners.head, &mut self.body.stacks);
        match detail {
            // In a core file, gdb numbers the thread that crashed 1.
            Detail::Heading(Section::Numbered)
                if found.number("thread") == head.thread.or(Some(1)) =>
            {
                stacks.begin(Section::Crashing);
            }
            Detail::Heading(section) => stacks.begin(section),
            Detail::Block(kind, role) => {
                head.kind = match (head.kind, kind) {
                    (Some(Kind::InvalidFree), Kind::UseAfterFree) => Some(Kind::DoubleFree),
                    (Some(Kind::Segfault | Kind::BufferOverflow), _) => Some(kind),
                    (known, _) => known,
                };
                stacks.begin(Section::Other(role));
            }
            Detail::ProgramCounter => {
                if let Some(call) = found.get("frame").and_then(frames::parse_native) {
                    stacks.set_program_counter(call.frame);
                }
            }
            Detail::MemoryMap => {}
            Detail::Fact | Detail::CheckFact => {
                head.subject = head.subject.take().or(found.get("subject").map(clip));
                head.reason = head.reason.take().or(found.get("reason").map(clip));
                head.place = head.place.take().or(formats::place(found));
                head.thread = found.number("thread").or(head.thread);
                let named = found.get("test").map(Test::case);
                self.tests.case = Test::best([self.tests.case.take(), named]);
            }
        }
    }
}

fn starts_as_frame(text: &str) -> bool {
    let number = text.trim_start().strip_prefix('#');
    number.is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
}
