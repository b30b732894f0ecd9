//! Events: what a test runner's line says about a test.
//!
//! A *case* is a test inside a process, as googletest and pytest run them. A *suite* is a process
//! that a runner such as ctest starts; its output may come before or after the verdict.
//!
//! An event's pattern may have these groups:
//!
//! | Group | Holds |
//! | --- | --- |
//! | `test`, `scope` | The name, and what belongs before it |
//! | `number` | The label that the suite's lines carry |
//! | `what` | The way it died |
//! | `again` | Anything, if the verdict is that of a later attempt |
//! | `crate`, `package`, `suite` | What tells tests of one name apart |
//! | `marks` | One character for each case that has run, as in `..F.` |
//! | `command` | A program and its arguments |
//! | `process`, `note` | The id of a process that died, and what `alibi-run` says of it |

use self::Event::*;
use super::{EVENTS, Row, Urgency, kind_named, row};
use crate::{
    Kind, TestSource,
    lazy_regex::RegexMatch,
    limits::clip,
    test_names::{SCOPES, Test},
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Event {
    CaseStarted,
    /// Passed, on a line that follows its start.
    CaseEnded,
    /// Passed, so whatever was running before has ended too.
    CasePassed,
    /// The same for a case that neither passed nor failed, such as one that was skipped.
    CaseLeft,
    CaseFailed,
    /// The case has failed, and goes on running.
    CheckFailed,
    /// A crash that is reported on this line is why the last case failed.
    FailureExplained,
    /// The worker that ran this case died.
    CaseDied,
    /// A mark for each case that has run, perhaps after the name of their file.
    Progress,
    /// Names the case that the next few lines are about.
    Title,
    /// The case of the last title failed.
    TitleFailed,
    /// Names a case only for a crash that is reported on the same line.
    Aside,
    /// A runner that may retry tests starts its whole run, or sums it up.
    RunnerStarted,
    RunnerEnded,
    /// A process begins to run cases.
    RunStarted,
    /// The process has run all its cases.
    RunEnded,
    /// The same, and none failed, so any panic on the way was caught, and any death was a child's.
    RunPassed,
    SuiteStarted,
    SuitePassed,
    /// The suite's output follows.
    SuiteOutput,
    /// A verdict that the suite's output may follow. It died if `what` names a crash.
    SuiteFailed,
    /// The same verdict in a closing list.
    SuiteListed,
    /// The suite that just ended was meant to fail.
    SuiteExcused,
    /// Names the crate or package of the crash that was just reported.
    ScopeFailed,
    /// The test is tried again.
    Retried,
    /// A script tries again, and does not say what.
    TryingAgain,
    /// The test has passed, and not at its first attempt.
    PassedOnRetry,
    /// The run has ended, and every test that was tried again has passed.
    RetriesPassed,
    /// A debugger says what command left a core file.
    CoreLoaded,
    /// `alibi-run` says more of a process that died.
    Note,
    /// Whatever ran before has ended.
    Boundary,
    StepStarted,
}

impl Event {
    /// Whether its literals are searched for at that time. Some events matter only near a report.
    pub fn has(self, urgency: Urgency) -> bool {
        let is_now = urgency == Urgency::Now;
        match self {
            CaseFailed | CheckFailed | CaseDied | TitleFailed => is_now,
            SuiteFailed | SuiteListed => is_now,
            Retried | PassedOnRetry | RetriesPassed | Note => is_now,
            CaseStarted | CaseEnded | CasePassed | CaseLeft | Progress => !is_now,
            RunnerStarted | RunnerEnded | RunStarted | RunEnded | RunPassed => !is_now,
            SuiteStarted | SuitePassed | SuiteOutput | Boundary => !is_now,
            // Steps are counted at once, and read in their turn.
            StepStarted => true,
            Title | Aside | FailureExplained | SuiteExcused | ScopeFailed | CoreLoaded => false,
            TryingAgain => false,
        }
    }

    pub fn is_verdict(self) -> bool {
        matches!(self, SuiteFailed | SuiteListed | SuiteExcused)
    }
}

/// What a row of the table says about every line that it matches.
#[derive(Clone, Copy, Debug)]
pub(super) struct EventFormat {
    pub event: Event,
    source: TestSource,
}

pub(super) type EventRows = &'static [Row<EventFormat>];

/// A row. The name of a suite is taken for that of a program, and any other for that of a case.
pub(super) const fn event(
    event: Event,
    literals: &'static [&'static str],
    pattern: &'static str,
) -> Row<EventFormat> {
    let source = match event {
        SuiteStarted | SuitePassed | SuiteOutput | SuiteFailed | SuiteListed => TestSource::Program,
        _ => TestSource::Case,
    };
    row(EventFormat { event, source }, literals, pattern)
}

impl Row<EventFormat> {
    pub(super) const fn names(mut self, source: TestSource) -> Self {
        self.meaning.source = source;
        self
    }
}

/// A line of a test runner.
pub struct RunnerLine<'t> {
    pub event: Event,
    pub found: RegexMatch<'t>,
    source: TestSource,
}

pub fn parse_event(text: &str) -> Option<RunnerLine<'_>> {
    let (EventFormat { event, source }, found) = EVENTS.matches(text).next()?;
    Some(RunnerLine {
        event,
        found,
        source,
    })
}

/// Whether the markers with this literal can do no more than start or end a case.
pub fn only_marks_case(literal: &str) -> bool {
    let rows = EVENTS.literals().filter(|&(it, _)| it == literal);
    let events = rows.map(|(_, format)| format.event);
    let mut markers = events.filter(|event| event.has(Urgency::Later));
    markers.all(|event| matches!(event, CaseStarted | CaseEnded | CasePassed | CaseLeft))
}

impl RunnerLine<'_> {
    /// The group `test`, after the group `scope` unless that ends with it.
    pub fn test(&self) -> Option<Test> {
        // CMake adds a comment such as `# GetParam() = 4` to the names that it discovers.
        let test = self.found.get("test")?.split("  # ").next()?;
        let name = match self.found.get("scope") {
            Some(scope) if scope.rsplit('.').next() == Some(test) => clip(scope),
            Some(scope) => clip(&format!("{scope}.{test}")),
            None => clip(test),
        };
        Some(Test::new(name, self.source))
    }

    /// The crate, package or suite that it names, after the word for it.
    pub fn scope(&self) -> Option<String> {
        let named = |sort: &&str| Some(clip(&format!("{sort} {}", self.found.get(sort)?)));
        SCOPES.iter().find_map(named)
    }

    /// The crash that a verdict names.
    pub fn death(&self) -> Option<Kind> {
        self.found.get("what").and_then(kind_named)
    }

    /// Whether a line of marks is its file's last. pytest pads only that one.
    pub fn ends_file(&self) -> bool {
        self.found.onwards().contains("  [")
    }

    pub fn marks_failure(&self) -> bool {
        (self.found.get("marks")).is_some_and(|marks| marks.contains(['F', 'E']))
    }
}
