//! Reads JUnit XML, and says of each piece of output whose it is.

mod names;
mod output;
#[cfg(test)]
mod tests;
mod xml;

use std::io::{self, Read};
use std::mem::take;
use std::sync::LazyLock;

use alibi_signatures::{OutputOf, Scanner, TestSource};
use regex::bytes::Regex;

use self::output::Output;
use self::xml::{Attributes, Tag, Xml};
use super::log::OnOutput;
use super::pieces::mark;

static OPENING: LazyLock<Regex> =
    LazyLock::new(|| mark(r"(?s)^\s*(?:<!--.*?-->\s*|<[?!][^>]*>\s*)*<testsuites?[\s/>]"));

pub fn is_junit(head: &str) -> bool {
    OPENING.is_match(head.as_bytes())
}

/// `blank` is a scanner that has read nothing. Returns whether the XML was whole. One that is cut
/// short gives what it has.
pub fn read(bytes: impl Read, blank: &Scanner, on_output: &mut OnOutput) -> io::Result<bool> {
    let mut xml = Xml::new(bytes);
    let mut reader = Reader {
        blank,
        on_output,
        line: 1,
        open_suites: 0,
        suite: Suite::default(),
        case: None,
        outside: Output::default(),
        place: Place::Between,
    };
    loop {
        let tag = xml.next_tag(|text| reader.on_text(text));
        reader.line = xml.line();
        match tag {
            Some(Tag::Start(element, attributes)) => reader.start(&element, attributes),
            Some(Tag::End(element)) => reader.end(&element),
            None => return xml.finish().and(Ok(reader.finish())),
        }
    }
}

struct Reader<'a, 'o> {
    blank: &'a Scanner,
    on_output: &'a mut OnOutput<'o>,
    line: u64,
    open_suites: u64,
    suite: Suite,
    case: Option<Case>,
    /// What follows the XML, as in a console that began with it.
    outside: Output,
    place: Place,
}

/// Where the text that comes next belongs.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Between,
    Streams,
    Failure,
    EarlierAttempt,
}

#[derive(Default)]
struct Suite {
    name: String,
    streams: Output,
    cases: u64,
    has_failure: bool,
    /// It waits, since the output of a suite with one testcase is that testcase's.
    first: Option<Case>,
}

#[derive(Default)]
struct Case {
    name: String,
    source: TestSource,
    has_failed: bool,
    last: Attempt,
    earlier: Attempt,
}

/// Runners often write one report to several of these, where a leak would be summed.
#[derive(Default)]
struct Attempt {
    streams: Output,
    failure: Output,
    message: Output,
}

impl Reader<'_, '_> {
    fn start(&mut self, element: &str, attributes: Attributes) {
        match (element, &mut self.case) {
            ("testsuite" | "testsuites", _) => {
                self.end_suite();
                self.open_suites += 1;
                self.suite.name = attributes.name;
            }
            ("testcase", _) => self.start_case(&attributes),
            ("failure" | "error", Some(case)) => {
                (self.place, case.has_failed) = (Place::Failure, true);
                case.last.message.begin(self.line);
                (case.last.message).feed(attributes.message.as_bytes(), self.blank);
            }
            (_, Some(case)) if is_earlier_attempt(element) => {
                self.place = Place::EarlierAttempt;
                case.earlier.message.begin(self.line);
                (case.earlier.message).feed(attributes.message.as_bytes(), self.blank);
            }
            ("failure" | "error", None) => {
                (self.place, self.suite.has_failure) = (Place::Streams, true);
            }
            _ if self.place == Place::Between => self.place = Place::Streams,
            _ => {}
        }
        self.begin_text();
    }

    fn end(&mut self, element: &str) {
        match element {
            "testsuite" | "testsuites" => {
                self.end_suite();
                self.open_suites = self.open_suites.saturating_sub(1);
                self.begin_text();
            }
            "testcase" => self.end_case(),
            _ if self.place == Place::EarlierAttempt && !is_earlier_attempt(element) => {}
            _ => self.place = Place::Between,
        }
    }

    fn begin_text(&mut self) {
        let line = self.line;
        if let Some(output) = self.output() {
            output.begin(line);
        }
    }

    fn on_text(&mut self, text: &[u8]) {
        let blank = self.blank;
        if let Some(output) = self.output() {
            output.feed(text, blank);
        }
    }

    fn output(&mut self) -> Option<&mut Output> {
        match (self.place, &mut self.case) {
            (Place::Between, _) => (self.open_suites == 0).then_some(&mut self.outside),
            (_, None) => Some(&mut self.suite.streams),
            (Place::Streams, Some(case)) => Some(&mut case.last.streams),
            (Place::Failure, Some(case)) => Some(&mut case.last.failure),
            (Place::EarlierAttempt, Some(case)) => Some(&mut case.earlier.streams),
        }
    }

    fn start_case(&mut self, attributes: &Attributes) {
        self.end_case();
        if let Some(first) = self.suite.first.take() {
            self.report(first, Output::default());
        }
        let (name, source) = names::test_name(attributes, &self.suite.name);
        self.case = Some(Case {
            name,
            source,
            has_failed: attributes.status.starts_with("fail"),
            ..Case::default()
        });
    }

    fn end_case(&mut self) {
        self.place = Place::Between;
        let Some(case) = self.case.take() else {
            return;
        };
        self.suite.cases += 1;
        self.suite.has_failure |= case.has_failed;
        match self.suite.cases {
            1 => self.suite.first = Some(case),
            _ => self.report(case, Output::default()),
        }
    }

    fn end_suite(&mut self) {
        self.end_case();
        let mut suite = take(&mut self.suite);
        if let Some(only) = suite.first {
            let streams = only.has_failed.then(|| take(&mut suite.streams));
            self.report(only, streams.unwrap_or_default());
        }
        // A suite with no testcase may have died before the first.
        if suite.has_failure || suite.cases == 0 {
            (self.on_output)(suite.streams.findings(self.line), OutputOf::Anything);
        }
    }

    fn report(&mut self, case: Case, suites: Output) {
        let Case { name, source, .. } = case;
        let earlier = OutputOf::EarlierAttempt(name.clone(), source);
        self.report_attempt(case.earlier, Output::default(), earlier);
        if case.has_failed {
            self.report_attempt(case.last, suites, OutputOf::FailedTest(name, source));
        }
    }

    fn report_attempt(&mut self, attempt: Attempt, suites: Output, of: OutputOf) {
        let mut all = attempt.streams.findings(self.line);
        // A message is an extract of the rest, or says only that the test died.
        for (output, is_extract) in [
            (suites, false),
            (attempt.failure, false),
            (attempt.message, true),
        ] {
            if !is_extract || all.crashes.is_empty() {
                let found = output.findings(self.line);
                all.crashes.extend(found.crashes);
                all.failed_tests.extend(found.failed_tests);
                all.limits_hit.extend(found.limits_hit);
            }
        }
        (self.on_output)(all, of);
    }

    fn finish(mut self) -> bool {
        // Its verdict may be what was cut off.
        if let Some(case) = self.case.take_if(|it| !it.has_failed) {
            let of = OutputOf::Test(case.name, case.source);
            self.report_attempt(case.last, Output::default(), of);
        }
        self.end_suite();
        (self.on_output)(self.outside.findings(self.line), OutputOf::Anything);
        self.open_suites == 0
    }
}

/// Maven's and nextest's `flakyFailure`, `rerunError` and the like, and pytest's `rerun`.
fn is_earlier_attempt(element: &str) -> bool {
    element.starts_with("flaky") || element.starts_with("rerun")
}
