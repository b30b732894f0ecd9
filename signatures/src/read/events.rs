//! What a test runner's line changes: the running test, the open reports, the failures.

use super::{
    Reader,
    draft::Draft,
    line::{Line, Stream},
    results::TestDeath,
};
use crate::{
    Kind,
    formats::{Event, kind_named},
    lazy_regex::RegexMatch,
    limits::clip,
    reporter::Reporter,
    test_names::SCOPES,
};

impl Reader {
    pub(super) fn on_event(&mut self, event: Event, found: &RegexMatch, line: &Line) {
        let stream = &line.stream;
        let labelled = found.get("number").map(|number| stream.child(number));
        match (event, test_name(found)) {
            (Event::CaseStarted, Some(case)) => {
                self.start_case(case, stream);
                self.activities.of(stream).awaits_result = line.text.contains(" ...");
            }
            (Event::CaseEnded, Some(case)) => self.end_case(&case, stream),
            (Event::CasePassed, case) => {
                if let Some(case) = case {
                    self.end_case(&case, stream);
                    self.forget_panics(stream, Some(&case));
                }
                self.set_case(None, stream);
            }
            (Event::CaseFailed, Some(case)) => {
                if self
                    .drafts_in(stream)
                    .any(|draft| draft.last_tool_is(Reporter::Xdist))
                {
                    self.on_worker_death(case.clone(), line);
                }
                self.rule_out_children(stream);
                self.set_case(None, stream);
                self.note_runner_went_on(stream);
                self.activities
                    .of(stream)
                    .note_failure(case.clone(), line.number);
                self.results.add_failure(case);
            }
            (Event::CaseDied, Some(case)) => self.on_worker_death(case, line),
            (Event::Title, Some(case)) => self.activities.of(stream).set_title(case, line.number),
            (Event::TitleFailed, case) => self.on_titled_failure(case, line),
            (Event::RunStarted, _) => {
                self.rule_out_children(stream);
                self.activities.of(stream).is_in_run = true;
            }
            (Event::RunEnded, _) => self.end_run(stream),
            (Event::RunPassed, _) => {
                self.drafts.retain(|draft| {
                    let was_childs = draft.may_be_childs && draft.is_fatal() && !draft.has_ended();
                    draft.stream != *stream || !was_childs
                });
                self.forget_panics(stream, None);
                self.end_run(stream);
            }
            (Event::SuiteExcused, _) => {
                self.drafts.retain(|draft| {
                    let is_unplaced = draft.suite.is_none() && !draft.has_left_suite;
                    !(draft.stream == *stream && draft.is_adjacent() && is_unplaced)
                });
                self.leave_suite(stream);
            }
            (Event::SuiteStarted, suite) => {
                self.leave_suite(stream);
                if let Some(labelled) = labelled {
                    self.leave_suite(&labelled);
                    self.activities.of(&labelled).suite = suite;
                }
            }
            (Event::SuitePassed, _) => {
                self.leave_suite(stream);
                if let Some(labelled) = labelled {
                    self.drafts.retain(|draft| {
                        !(labelled.holds(&draft.stream) && draft.is_fatal()) || draft.was_debugged()
                    });
                    self.leave_suite(&labelled);
                }
            }
            (Event::SuiteOutput, Some(suite)) => self.enter_suite(suite, stream),
            (Event::SuiteFailed | Event::SuiteListed, Some(suite)) => {
                let kind = found.get("what").and_then(kind_named);
                self.on_verdict(&suite, kind, scope(found), labelled, line);
                match event {
                    Event::SuiteFailed => self.enter_suite(suite, stream),
                    _ => {
                        self.leave_suite(stream);
                        self.activities.of(stream).listed = Some(suite);
                    }
                }
            }
            (Event::Boundary, _) => self.leave_suite(stream),
            _ => {}
        }
    }

    fn start_case(&mut self, case: String, stream: &Stream) {
        for draft in self.drafts_in(stream) {
            draft.is_past = true;
            // Standard error overtook standard output: the crash is in a case that was yet to be shown.
            if draft.cases_outlived > 0 || draft.lacks_case() {
                draft.case = Some(case.clone());
            }
        }
        // Ranks that share one stream start their cases in any order.
        let running = self.activities.of(stream).case.take();
        let has_died = self.drafts_in(stream).any(|draft| draft.case == running);
        self.set_case(Some(case), stream);
        self.activities.of(stream).interrupted = running.filter(|_| !has_died);
    }

    /// The run that the open reports came in can no longer pass.
    fn rule_out_children(&mut self, stream: &Stream) {
        for draft in self.drafts_in(stream) {
            draft.may_be_childs = false;
        }
    }

    /// A runner that goes on has only printed a signal's name, and an ordinary failure's stack.
    fn note_runner_went_on(&mut self, stream: &Stream) {
        for draft in self.drafts_in(stream) {
            draft.runner_went_on = true;
        }
    }

    /// Forgets the panics of a case that passed, or of a whole run.
    fn forget_panics(&mut self, stream: &Stream, case: Option<&str>) {
        self.drafts.retain(|draft| {
            let is_covered = case.is_none_or(|case| draft.case.as_deref() == Some(case));
            !(draft.stream == *stream && draft.is_panic() && is_covered)
        });
        self.results.forget_panics(case);
    }

    fn end_case(&mut self, case: &str, stream: &Stream) {
        let is_in_case = |draft: &Draft| draft.is_fatal() && draft.case.as_deref() == Some(case);
        if case.contains("DeathTest") {
            self.drafts
                .retain(|draft| draft.stream != *stream || !is_in_case(draft));
        }
        for draft in self.drafts_in(stream).filter(|draft| is_in_case(draft)) {
            draft.cases_outlived += 1;
            draft.case = None;
        }
        let activity = self.activities.of(stream);
        let interrupted = activity.interrupted.take().filter(|other| other != case);
        if activity.case.as_deref() == Some(case) {
            self.set_case(interrupted, stream);
        }
    }

    /// A run that ends has survived the deaths that its passing cases printed.
    fn end_run(&mut self, stream: &Stream) {
        self.drafts
            .retain(|draft| draft.stream != *stream || draft.cases_outlived == 0);
        self.close(|draft| draft.stream == *stream && draft.is_panic());
        self.note_runner_went_on(stream);
        self.results.end_run();
        self.activities.of(stream).is_in_run = false;
        self.set_case(None, stream);
    }

    fn set_case(&mut self, case: Option<String>, stream: &Stream) {
        let activity = self.activities.of(stream);
        if let Some(suite) = &activity.suite {
            self.results.set_last_case(suite, case.clone());
        }
        activity.set_case(case);
    }

    fn on_titled_failure(&mut self, case: Option<String>, line: &Line) {
        let activity = self.activities.of(&line.stream);
        if let Some(case) = case.or_else(|| activity.title_at(line.number)) {
            activity.set_title(case.clone(), line.number);
            activity.case = None;
            self.results.add_failure(case);
        }
    }

    fn on_worker_death(&mut self, case: String, line: &Line) {
        if self.results.death_of(&case).is_some() {
            return;
        }
        let unnamed = |draft: &&mut Draft| draft.is_fatal() && draft.suite.is_none();
        if let Some(draft) = self.drafts_in(&line.stream).filter(unnamed).last() {
            // With several workers, the case that started last may be another's.
            draft.case = None;
            draft.suite = Some(case.clone());
        }
        self.results
            .add_death(TestDeath::new(case, Kind::Abort, line));
    }

    fn on_verdict(
        &mut self,
        suite: &str,
        kind: Option<Kind>,
        scope: Option<String>,
        labelled: Option<Stream>,
        line: &Line,
    ) {
        let is_known = self.results.has_failed(suite);
        self.results.add_failure(suite.to_owned());
        if let Some(kind) = kind {
            let mut death = TestDeath::new(suite.to_owned(), kind, line);
            death.scope = scope;
            self.results.add_death(death);
        }
        // The output that came before the verdict: under the suite's label, or just above it.
        let own = labelled.as_ref().unwrap_or(&line.stream);
        // ctest holds a suite's output back, but an old glibc writes to the terminal.
        let has_slipped_by = |draft: &Draft| {
            draft.stream == line.stream
                && draft.is_fatal()
                && !draft.is_past
                && !draft.has_left_suite
        };
        for draft in
            (self.drafts.iter_mut()).filter(|it| own.holds(&it.stream) || has_slipped_by(it))
        {
            let is_explained =
                labelled.is_some() || !draft.is_past && (kind.is_some() || draft.is_fatal());
            if draft.suite.is_none() && is_explained && !is_known {
                draft.suite = Some(suite.to_owned());
                draft.confirm(kind);
            } else if draft.suite.as_deref() == Some(suite) {
                draft.confirm(kind);
            }
        }
        if let Some(activity) = labelled.and_then(|labelled| self.activities.end(&labelled))
            && activity.case.is_some()
        {
            self.results.set_last_case(suite, activity.case);
        }
    }

    fn enter_suite(&mut self, suite: String, stream: &Stream) {
        self.leave_suite(stream);
        self.activities.of(stream).suite = Some(suite);
    }

    fn leave_suite(&mut self, stream: &Stream) {
        let suite = self
            .activities
            .end(stream)
            .and_then(|activity| activity.suite);
        let death = suite.and_then(|suite| self.results.death_of(&suite));
        for draft in self.drafts_in(stream) {
            draft.confirm(death);
            draft.has_left_suite = true;
        }
    }

    fn drafts_in(&mut self, stream: &Stream) -> impl Iterator<Item = &mut Draft> {
        self.drafts
            .iter_mut()
            .filter(move |draft| draft.stream == *stream)
    }
}

/// The group `test`, after the group `scope` unless that ends with it.
fn test_name(found: &RegexMatch) -> Option<String> {
    // CMake adds a comment such as `# GetParam() = 4` to the names that it discovers.
    let test = found.get("test")?.split("  # ").next()?;
    Some(match found.get("scope") {
        Some(scope) if scope.rsplit('.').next() == Some(test) => clip(scope),
        Some(scope) => clip(&format!("{scope}.{test}")),
        None => clip(test),
    })
}

/// The crate, package or suite that a runner's line names, after the word for it.
pub(super) fn scope(found: &RegexMatch) -> Option<String> {
    let named = |sort: &&str| Some(clip(&format!("{sort} {}", found.get(sort)?)));
    SCOPES.iter().find_map(named)
}
