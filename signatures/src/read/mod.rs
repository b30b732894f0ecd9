//! Turns the lines that the prefilter picks into crashes and failed tests.
//!
//! A banner opens a [`Draft`] in its stream. Later lines add to it, and later banners too while
//! they tell of the same death. Beside that, runners' lines say which test each stream is in.

mod activity;
mod branches;
mod draft;
mod events;
mod excerpt;
mod line;
mod ranks;
mod results;
mod stacks;
mod unflatten;

use self::{
    activity::Activities,
    branches::Branches,
    draft::Draft,
    line::{Line, plain},
    ranks::Ranks,
    results::LogResults,
    unflatten::unflatten,
};
use crate::{
    Findings, Kind, Limit, Rules,
    formats::{Banner, Confidence, EVENTS, Event, Stage, Urgency, parse_banner},
    frames::{embedded, parse_native},
    lazy_regex::{LazyRegex, RegexMatch},
    limits::clip,
    reporter::Reporter,
};

/// For how many lines after a report's last word every line is read.
const LISTENING_LINES: u64 = 200;
/// For how many lines a parent or a debugger may still add to it.
const PENDING_LINES: u64 = 5000;
const MAX_DRAFTS: usize = 64;

/// How much of the log has to be read to understand a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LinesNeeded {
    Line,
    /// Also the lines before it.
    Context,
}

#[derive(Clone, Debug)]
pub struct Reader {
    rules: Rules,
    drafts: Vec<Draft>,
    activities: Activities,
    branches: Branches,
    results: LogResults,
    ranks: Ranks,
    line_number: u64,
    /// Pieces of lines read since any report last grew. A log may have no line breaks to count.
    idle: u64,
}

impl Reader {
    pub fn new(rules: &Rules) -> Self {
        Self {
            rules: rules.clone(),
            drafts: Vec::new(),
            activities: Activities::default(),
            branches: Branches::default(),
            results: LogResults::new(rules),
            ranks: Ranks::default(),
            line_number: 0,
            idle: LISTENING_LINES,
        }
    }

    /// What it takes to act on a line. Nothing if it announces no crash and no failure.
    pub fn lines_needed(&self, raw: &[u8]) -> Option<LinesNeeded> {
        let lines_needed = |text: &str| {
            let Line { text, .. } = Line::new(text, 0);
            match EVENTS.matches(text).next() {
                _ if parse_banner(text, &self.rules).is_some() => Some(LinesNeeded::Context),
                Some((Event::CaseFailed, _)) => Some(LinesNeeded::Line),
                Some((event, _)) if event.urgency() == Some(Urgency::Now) => {
                    Some(LinesNeeded::Context)
                }
                _ => None,
            }
        };
        unflatten(&plain(raw))
            .into_iter()
            .filter_map(lines_needed)
            .max()
    }

    /// Whether the next line may belong to a report.
    pub fn is_listening(&self) -> bool {
        self.idle < LISTENING_LINES
    }

    pub fn has_open_reports(&self) -> bool {
        !self.drafts.is_empty() || self.results.is_unsettled()
    }

    pub fn read(&mut self, raw: &[u8], number: u64) {
        self.line_number = number;
        self.idle = self.idle.saturating_add(1);
        self.close(|draft| number - draft.last_line > PENDING_LINES);
        let text = self.ranks.mend(plain(raw));
        for text in unflatten(&text) {
            let line = self.branches.sort(Line::new(text, number));
            self.read_line(&line);
        }
    }

    /// Reads a line from between the reports, for what it says about tests.
    pub fn read_marker(&mut self, raw: &[u8]) {
        let text = plain(raw);
        // Its number is unknown, and too far back for a title to count.
        let line = self.branches.sort(Line::new(&text, 0));
        if let Some((event, found)) = EVENTS.matches(line.text).next()
            && event != Event::Title
        {
            self.on_event(event, &found, &line);
        }
    }

    /// To be called when lines that may have ended tests were skipped.
    pub fn forget_running_tests(&mut self) {
        self.activities.forget_cases();
        for draft in &mut self.drafts {
            draft.is_past = true;
            draft.may_be_childs = false;
        }
    }

    pub fn note_limit(&mut self, limit: Limit) {
        self.results.note_limit(limit);
    }

    pub fn finish(mut self) -> Findings {
        self.close(|_| true);
        self.results.finish()
    }

    fn read_line(&mut self, line: &Line) {
        let activity = self.activities.of(&line.stream);
        activity.watch(line);
        if activity.is_quoting {
            return;
        }
        if activity.was_stopped_before(line.number)
            && let Some(index) = self.draft_for(line)
            && self.drafts[index].is_adjacent()
        {
            self.drafts[index].follows_stop = true;
        }
        let mut scope = None;
        let mut banner = parse_banner(line.text, &self.rules);
        if let Some((event, found)) = EVENTS.matches(line.text).next() {
            match (event, &mut banner) {
                (Event::Aside, Some(banner)) if found.after().contains(&banner.message) => {
                    // unittest prints a test's name, and its description on the next line.
                    let named = self.activities.of(&line.stream).title_at(line.number);
                    let described = found.get("test").map(clip);
                    banner.test = banner.test.take().or(named).or(described);
                }
                (Event::Aside, _) => {}
                (Event::FailureExplained, Some(banner)) => {
                    banner.test = self.activities.of(&line.stream).failure_at(line.number);
                }
                (Event::ScopeFailed, _) => scope = events::scope(&found),
                // A framework that reports a failed assertion has survived it.
                (Event::CaseFailed, Some(said)) if said.kind == Some(Kind::Assertion) => {
                    banner = None
                }
                // The description of a test that passed.
                (Event::CasePassed, Some(said))
                    if said.stage >= Stage::Exit && said.message.ends_with(" ... ok") =>
                {
                    banner = None
                }
                // A runner's verdict names the signal too, but is no second crash.
                (Event::SuiteFailed | Event::SuiteListed | Event::SuiteExcused, _) => {
                    return self.on_event(event, &found, line);
                }
                // A test's name.
                (_, Some(said)) if said.confidence == Confidence::NeedsStack => banner = None,
                (_, Some(said)) if said.stage == Stage::Relayed && is_in_name(said, &found) => {
                    banner = None
                }
                _ => {}
            }
            self.on_event(event, &found, line);
        }
        match banner {
            Some(banner) if banner.stage == Stage::Frame => self.on_other_line(line, true),
            Some(banner) if !self.is_within_report(&banner, line) => self.on_banner(banner, line),
            _ => self.on_other_line(line, false),
        }
        if let Some(scope) = scope
            && let Some(index) = self.draft_for(line)
        {
            self.drafts[index].scope.get_or_insert(scope);
        }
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
        let activity = self.activities.of(&line.stream);
        let title = activity
            .title_at(line.number)
            .filter(|_| activity.case.is_none());
        banner.test = banner.test.or(title);
        let case = activity.case.clone();
        if banner.stage >= Stage::Exit && banner.reporter != Reporter::Sanitizer {
            activity.case = None;
        }

        self.drafts
            .retain(|draft| draft.stream != line.stream || !draft.is_replaced_by(&banner));

        // A parent speaks for the streams inside its own.
        let inner = || {
            let is_inside =
                |draft: &Draft| line.stream.holds(&draft.stream) && draft.is_confirmed();
            self.drafts
                .iter()
                .rposition(is_inside)
                .filter(|_| banner.stage >= Stage::Debugger)
        };
        if let Some(index) = self.draft_for(line).or_else(inner) {
            // After several crashes, a core file need not be the last one's.
            let is_of_any_crash = banner.reporter == Reporter::CoreFile
                && self.drafts[index].has_ended()
                && (self.drafts.len() > 1 || self.results.has_several_victims());
            if !is_of_any_crash && self.drafts[index].is_continued_by(&banner) {
                return self.drafts[index].add_banner(banner, line);
            }
            if banner.stage == Stage::Hint
                && !self.drafts[index].is_stale()
                && self.drafts[index].is_confirmed()
            {
                self.drafts[index].read(line);
                return;
            }
            if self.drafts[index].stream == line.stream && !self.drafts[index].may_be_childs {
                self.close_at(index);
            }
        }
        self.open(banner, case, line);
    }

    /// A frame that is telling suggests a crash, so a stack may start at it.
    fn on_other_line(&mut self, line: &Line, is_telling: bool) {
        self.drafts
            .retain(|draft| draft.stream != line.stream || !draft.is_refuted_by(line));
        let index = self.draft_for(line);
        let is_free = index.is_none_or(|index| self.drafts[index].is_stale());
        if is_free && let Some(tool) = unannounced_stack(line.text, is_telling) {
            let case = self.activities.of(&line.stream).case.clone();
            self.open(Banner::bare_stack(tool), case, line);
        }
        if let Some(index) = self.draft_for(line) {
            let draft = &mut self.drafts[index];
            if draft.read(line) {
                self.idle = 0;
            }
        }
    }

    fn open(&mut self, banner: Banner, case: Option<String>, line: &Line) {
        if self.drafts.len() == MAX_DRAFTS {
            self.close_at(0);
        }
        let mut draft = Draft::new(banner, line);
        draft.case = draft.case.take().or(case);
        draft.suite = self.activities.suite_round(&line.stream);
        let activity = self.activities.of(&line.stream);
        draft.may_be_childs = activity.is_in_run;
        draft.follows_stop = activity.was_stopped_before(line.number);
        self.drafts.push(draft);
    }

    /// The latest report of the line's process, or else of its stream.
    fn draft_for(&self, line: &Line) -> Option<usize> {
        let latest = |fits: &dyn Fn(Option<u32>) -> bool| {
            self.drafts
                .iter()
                .rposition(|draft| draft.stream == line.stream && fits(draft.process))
        };
        match line.process {
            None => latest(&|_| true),
            process => latest(&|own| own == process).or_else(|| latest(&|own| own.is_none())),
        }
    }

    fn close(&mut self, is_done: impl Fn(&Draft) -> bool) {
        while let Some(index) = self.drafts.iter().position(&is_done) {
            self.close_at(index);
        }
    }

    fn close_at(&mut self, index: usize) {
        let draft = self.drafts.remove(index);
        if draft.was_survived() {
            return;
        }
        let is_fallback = draft.is_fallback();
        match draft.finish() {
            Some(finished) if is_fallback => self.results.add_fallback(finished.crash),
            Some(finished) => self.results.add(finished),
            None => {}
        }
    }
}

/// Whether a banner starts within the name of a test, which may be about signals.
fn is_in_name(banner: &Banner, event: &RegexMatch) -> bool {
    let start = banner.message.split(' ').next().unwrap_or_default();
    event.get("test").is_some_and(|name| name.contains(start)) && !event.after().contains(start)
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
    let text = embedded(text).filter(|_| is_telling).unwrap_or(text);
    let call = (is_telling || text.contains('0')).then(|| parse_native(text))??;
    match call.index {
        Some(0) => Some(Reporter::NumberedStack),
        Some(1) if call.frame.module.is_some() || call.frame.line.is_some() => {
            Some(Reporter::NumberedStack)
        }
        None if text.ends_with(']') && call.frame.module.is_some() => Some(Reporter::BareStack),
        _ => is_telling.then_some(Reporter::NumberedStack),
    }
}

#[cfg(test)]
mod tests {
    use crate::{Fingerprint, Rules, Scanner};

    /// Each case is a line `@@ title`, a line `=> kind | culprit | test` for each crash, and a log.
    fn check(cases: &str) {
        for case in format!("\n{cases}").split("\n@@ ").skip(1) {
            let (title, rest) = case.split_once('\n').unwrap();
            let (wanted, log): (Vec<_>, Vec<_>) =
                rest.lines().partition(|line| line.starts_with("=> "));
            let mut scanner = Scanner::new(&Rules::default());
            scanner.feed(log.join("\n").as_bytes());
            let found: Vec<String> = (scanner.finish().crashes.iter())
                .map(|crash| {
                    let fingerprint = Fingerprint::of(crash, &Rules::default());
                    let [culprit, test] =
                        [fingerprint.culprit(), fingerprint.test()].map(|name| name.unwrap_or("-"));
                    format!("=> {} | {culprit} | {test}", crash.kind)
                })
                .collect();
            assert_eq!(found, wanted, "{title}");
        }
    }

    #[test]
    fn reports_are_read_in_their_odd_forms() {
        check(include_str!("cases/reports.txt"));
    }

    #[test]
    fn a_crash_is_given_its_test() {
        check(include_str!("cases/runners.txt"));
    }

    #[test]
    fn talk_of_crashes_is_no_crash() {
        check(include_str!("cases/quiet.txt"));
    }
}
