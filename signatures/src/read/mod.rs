//! Turns the lines that the prefilter picks into reports and failed tests.
//!
//! Each line goes through these stages:
//!
//! | Stage | Modules | Result |
//! | --- | --- | --- |
//! | Undress | `line`, `ranks`, `unflatten`, `branches` | The text, and the stream of the writer that printed it |
//! | Recognise | `meaning` | The banner and the runner's event that it holds |
//! | Follow the tests | `events`, `activity`, `titles`, `narration` | What is running in each stream |
//! | Follow the reports | `reports`, `draft` | A banner opens a [`Draft`]; later lines and banners add to it |
//! | Follow the commands | `trail` | How each report's program was run |
//! | Settle | `results` | Finished reports, with the runner's last word on their tests |

mod activity;
mod branches;
mod cleaning;
mod draft;
mod events;
mod excerpt;
mod line;
mod meaning;
mod narration;
mod ranks;
mod reports;
mod results;
mod stacks;
mod titles;
mod trail;
mod unflatten;

pub use self::trail::{Trail, clue_literals, is_prompt, prompts};
use self::{
    activity::{Activities, Cue},
    branches::Branches,
    draft::{Draft, Sequel},
    line::{Line, Stream, plain},
    meaning::Meaning,
    ranks::Ranks,
    results::LogResults,
    unflatten::unflatten,
};
use crate::{
    Findings, Limit, Rules,
    formats::{Event, Urgency, parse_banner, parse_event},
};

/// For how many lines after a report's last word every line is read.
const LISTENING_LINES: u64 = 200;
/// The same once every report is over, so that only a banner can take one up again.
const CLOSING_LINES: u64 = 40;
/// For how many lines a parent or a debugger may still add to it.
const PENDING_LINES: u64 = 5000;

/// How much of the log has to be read to understand a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LinesNeeded {
    /// It starts a CI step, which only has to be counted.
    None,
    Line,
    /// Also the lines before it.
    Context,
}

/// Why markers were skipped between two reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Skipped {
    /// Later ones say what their writer is running.
    Outdated,
    /// They were too many. One may have started a test that is still running.
    OverLimit,
}

#[derive(Clone, Debug)]
pub struct Reader {
    pub trail: Trail,
    rules: Rules,
    ranks: Ranks,
    branches: Branches,
    activities: Activities,
    drafts: Vec<Draft>,
    results: LogResults,
    step: Step,
    /// Pieces of lines read since any report last grew. A log may have no line breaks to count.
    idle: u64,
}

/// The present CI step.
#[derive(Clone, Copy, Debug, Default)]
struct Step {
    number: u32,
    first_line: u64,
}

impl Reader {
    pub fn new(rules: &Rules) -> Self {
        Self {
            trail: Trail::default(),
            rules: rules.clone(),
            ranks: Ranks::default(),
            branches: Branches::default(),
            activities: Activities::default(),
            drafts: Vec::new(),
            results: LogResults::new(rules),
            step: Step::default(),
            idle: LISTENING_LINES,
        }
    }

    /// What it takes to act on a line. Nothing if it can wait until a crash follows.
    pub fn lines_needed(&self, raw: &[u8]) -> Option<LinesNeeded> {
        let lines_needed = |text: &str| {
            let Line { text, .. } = Line::new(text, 0);
            if parse_banner(text, &self.rules).is_some() {
                return Some(LinesNeeded::Context);
            }
            match parse_event(text)?.event {
                Event::StepStarted => Some(LinesNeeded::None),
                Event::CaseFailed | Event::CheckFailed => Some(LinesNeeded::Line),
                event => event.has(Urgency::Now).then_some(LinesNeeded::Context),
            }
        };
        unflatten(&plain(raw))
            .into_iter()
            .filter_map(lines_needed)
            .max()
    }

    /// Whether the next line may belong to a report.
    pub fn is_listening(&self) -> bool {
        let is_over = |draft: &Draft| draft.is_stale() && (draft.is_past() || draft.has_ended());
        self.idle < CLOSING_LINES || self.idle < LISTENING_LINES && !self.drafts.iter().all(is_over)
    }

    pub fn has_open_reports(&self) -> bool {
        !self.drafts.is_empty() || self.results.is_unsettled()
    }

    pub fn read(&mut self, raw: &[u8], number: u64) {
        self.idle = self.idle.saturating_add(1);
        self.close(|draft| number.saturating_sub(draft.last_line()) > PENDING_LINES);
        self.trail.read(raw);
        // A debugger's string may hold `\n`, and a flattened log may hold a debugger's lines.
        let text = line::without_values(self.ranks.mend(plain(raw)));
        for text in unflatten(&text) {
            let text = line::without_values(text.into());
            let line = self.branches.sort(Line::new(&text, number));
            self.read_line(&line);
        }
    }

    /// Reads a line from between the reports, for what it says about tests.
    pub fn read_marker(&mut self, raw: &[u8]) {
        let text = plain(raw);
        // Its number is unknown, and too far back for a title to count.
        let line = self.branches.sort(Line::new(&text, 0));
        if let Some(said) = parse_event(line.text).filter(|said| said.event != Event::Title) {
            self.on_event(&said, &line);
        }
    }

    /// Counts the step that starts on a line, however often that line is met.
    pub fn count_step(&mut self, line: u64) {
        if line > self.step.first_line {
            self.step = Step {
                number: self.step.number.saturating_add(1),
                first_line: line,
            };
        }
    }

    /// To be called when lines that may have started or ended tests were skipped.
    pub fn skip_markers(&mut self, skipped: Skipped) {
        self.activities.forget_cases(skipped);
        for draft in &mut self.drafts {
            draft.observe(Sequel::MarkersSkipped);
        }
    }

    pub fn note_limit(&mut self, limit: Limit) {
        self.results.note_limit(limit);
    }

    pub fn finish(mut self) -> Findings {
        self.close(|_| true);
        if self.ranks.has_overflowed || self.branches.has_overflowed {
            self.note_limit(Limit::Writers);
        }
        let mut findings = self.results.finish();
        (findings.crashes.iter_mut()).for_each(|it| self.trail.explain_verdict(it));
        findings.runs = self.trail.test_runs();
        findings
    }

    fn read_line(&mut self, line: &Line) {
        let activity = self.activities.of(&line.stream);
        match activity.watch(line) {
            Some(Cue::Quotation) => return,
            Some(Cue::Command) => self.tell_drafts(&line.stream, Sequel::CommandStarted),
            Some(Cue::Stop) => self.tell_drafts(&line.stream, Sequel::Stopped),
            None => {}
        }
        let activity = self.activities.of(&line.stream);
        let Meaning { said, banner } = Meaning::of(line, &self.rules, activity);
        match &said {
            Some(said) => self.on_event(said, line),
            None => activity.follow_narration(line, banner.as_ref()),
        }
        match said {
            // A runner's verdict names the signal too, but is no second crash.
            Some(said) if said.event.is_verdict() => {}
            Some(said) if said.event == Event::ScopeFailed => {
                self.follow_reports(banner, line);
                self.set_scope(said.scope(), line);
            }
            Some(_) => self.follow_reports(banner, line),
            None => self.follow_reports(banner.or_else(|| self.unknown_check(line)), line),
        }
    }
}

/// Whether a line bears the label of one writer among several.
pub fn names_writer(raw: &[u8]) -> bool {
    let text = plain(raw);
    has_label(&Line::new(&text, 0))
}

/// Whether a line really starts or ends a test, and neither bears a label nor gives one out as ctest does.
pub fn is_lone_marker(raw: &[u8]) -> bool {
    let text = plain(raw);
    let line = Line::new(&text, 0);
    let said = parse_event(line.text).filter(|said| said.event.has(Urgency::Later));
    said.is_some_and(|said| said.found.get("number").is_none()) && !has_label(&line)
}

fn has_label(line: &Line) -> bool {
    line.stream != Stream::default() || branches::has_label(line.text)
}

#[cfg(test)]
mod tests;
