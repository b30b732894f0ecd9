//! What a test runner's line changes: the running test, the open reports, the failures.

use super::{
    Reader,
    draft::{Draft, Sequel},
    line::{Line, Stream},
    results::TestDeath,
};
use crate::{
    Kind,
    formats::{Event, Note, RunnerLine},
    reporter::Reporter,
    test_names::Test,
};

impl Reader {
    pub(super) fn on_event(&mut self, said: &RunnerLine, line: &Line) {
        let stream = &line.stream;
        if let (Event::CaseStarted | Event::CasePassed | Event::SuiteStarted, Some(test)) =
            (said.event, said.test())
        {
            self.note_return(&test.name);
        }
        match (said.event, said.test()) {
            (Event::CaseStarted, Some(case)) => self.start_case(case, line),
            (Event::CaseEnded, Some(case)) => {
                self.note_pass(&case.name);
                self.end_case(&case.name, stream);
            }
            (Event::CasePassed, case) => self.pass_case(case, stream),
            (Event::CaseLeft, case) => self.leave_case(case, stream),
            (Event::CaseFailed, Some(case)) => self.fail_case(case, line),
            (Event::CheckFailed, Some(case)) => self.add_failure(case, stream),
            (Event::CaseDied, Some(case)) => self.on_worker_death(case, line),
            (Event::Progress, file) => self.on_progress(file, said, line),
            (Event::Title, Some(case)) => self.activities.of(stream).set_title(case, line.number),
            (Event::TitleFailed, case) => self.on_titled_failure(case, line),
            (Event::RunnerStarted, _) => self.start_runner(stream),
            (Event::RunnerEnded, _) => self.end_runner(stream),
            (Event::RunStarted, _) => self.start_run(stream),
            (Event::RunEnded, _) => self.end_run(stream),
            (Event::RunPassed, _) => self.pass_run(stream),
            (Event::SuiteStarted, suite) => self.start_suite(suite, said, stream),
            (Event::SuitePassed, suite) => self.pass_suite(suite, said, stream),
            (Event::SuiteExcused, _) => self.excuse_suite(stream),
            (Event::SuiteOutput, Some(suite)) => self.enter_suite(suite, stream),
            (Event::SuiteFailed, Some(suite)) => self.fail_suite(suite, said, line),
            (Event::SuiteListed, Some(suite)) => self.list_suite(suite, said, line),
            (Event::Retried, Some(test)) => self.retry(test, line),
            (Event::TryingAgain, _) => self.results.announce_retry(self.step.number),
            (Event::PassedOnRetry, Some(test)) => self.pass_on_retry(test, said, stream),
            (Event::RetriesPassed, _) => self.pass_retries(stream),
            (Event::CoreLoaded, _) => self.activities.of(stream).load_core(said),
            (Event::Note, _) => self.on_note(said, stream),
            (Event::Boundary, _) => self.leave_suite(stream),
            (Event::StepStarted, _) => self.start_step(line),
            _ => {}
        }
    }
}

/// Cases.
impl Reader {
    fn start_case(&mut self, case: Test, line: &Line) {
        let stream = &line.stream;
        for draft in self.drafts_in(stream) {
            draft.on_next_case(&case);
        }
        // Ranks that share one stream start their cases in any order.
        let running = self.activities.of(stream).case().cloned();
        let has_died = self.drafts_in(stream).any(|it| it.tests.case == running);
        let interrupted = running.filter(|_| !has_died);
        (self.activities.of(stream)).start_case(case, interrupted, line);
        self.share_case(stream);
    }

    fn end_case(&mut self, case: &str, stream: &Stream) {
        let is_in_case = |draft: &Draft| draft.is_fatal() && draft.tests.has_case(case);
        if case.contains("DeathTest") {
            self.discard(stream, is_in_case);
        }
        for draft in self.drafts_in(stream).filter(|draft| is_in_case(draft)) {
            draft.observe(Sequel::OwnCasePassed);
        }
        self.activities.of(stream).resume_after(case);
        self.share_case(stream);
    }

    fn pass_case(&mut self, case: Option<Test>, stream: &Stream) {
        if let Some(case) = &case {
            self.note_pass(&case.name);
        }
        self.leave_case(case, stream);
    }

    fn leave_case(&mut self, case: Option<Test>, stream: &Stream) {
        if let Some(case) = case {
            self.results.take_retry(&case.name);
            self.end_case(&case.name, stream);
            self.discard(stream, |it| it.is_panic() && it.tests.has_case(&case.name));
            self.results.forget_panics(Some(&case.name));
        }
        self.clear_case(stream);
    }

    fn fail_case(&mut self, case: Test, line: &Line) {
        let stream = &line.stream;
        self.results.take_retry(&case.name);
        self.blame_lost_worker(&case, line);
        self.tell_drafts(stream, Sequel::CaseFailed);
        self.clear_case(stream);
        (self.activities.of(stream)).note_failure(case.clone(), line.number);
        self.add_failure(case, stream);
    }

    fn on_titled_failure(&mut self, case: Option<Test>, line: &Line) {
        let activity = self.activities.of(&line.stream);
        if let Some(case) = case.or_else(|| activity.title_at(line.number)) {
            activity.end_case();
            activity.set_title(case.clone(), line.number);
            self.add_failure(case, &line.stream);
        }
    }

    fn on_progress(&mut self, file: Option<Test>, said: &RunnerLine, line: &Line) {
        if let Some(file) = file {
            self.start_case(file, line);
        }
        if said.marks_failure() {
            let file = self.activities.of(&line.stream).case();
            self.results.failures.add_unnamed(file);
        }
        if said.ends_file() {
            self.clear_case(&line.stream);
        }
    }

    fn add_failure(&mut self, case: Test, stream: &Stream) {
        let suite = self.activities.suite_round(stream);
        self.results.failures.add(case, suite, self.step.number);
    }

    /// xdist says that a worker is down, and then gives a verdict on the case that it ran.
    fn blame_lost_worker(&mut self, case: &Test, line: &Line) {
        let is_workers = |draft: &mut Draft| draft.has_just_heard(Reporter::Xdist);
        if self.drafts_in(&line.stream).any(is_workers) {
            self.on_worker_death(case.clone(), line);
        }
    }

    fn on_worker_death(&mut self, case: Test, line: &Line) {
        let is_known = self.results.deaths.kind_of(&case.name).is_some();
        let is_unnamed = |draft: &&mut Draft| {
            let is_new = !is_known || draft.has_just_heard(Reporter::Xdist);
            let has_name =
                draft.tests.suite.is_some() || draft.was_traced() && draft.tests.case.is_some();
            draft.is_fatal() && !has_name && is_new
        };
        // `alibi-run` names the case of each worker that it sees die.
        let is_traced = self.results.has_traced(&case.name)
            || (self.drafts.iter()).any(|it| it.was_traced() && it.tests.has_case(&case.name));
        let unnamed = self.drafts_in(&line.stream).filter(is_unnamed).last();
        if let Some(draft) = unnamed.filter(|_| !is_traced) {
            // With several workers, the case that started last may be another's.
            draft.tests.case = None;
            draft.tests.suite = Some(case.clone());
        }
        self.trail.on_worker_death(&case.name, line);
        let death = TestDeath::new(case, None, Kind::Abort, line, self.step.number);
        self.results.add_death(death);
    }

    fn clear_case(&mut self, stream: &Stream) {
        self.activities.of(stream).clear_case();
        self.share_case(stream);
    }

    /// A suite that was said to have died did so in the last case that its output starts.
    fn share_case(&mut self, stream: &Stream) {
        let activity = self.activities.of(stream);
        if let Some(suite) = &activity.suite {
            (self.results.deaths).set_last_case(&suite.name, activity.case().cloned());
        }
    }
}

/// Runs of cases, and CI steps.
impl Reader {
    fn start_run(&mut self, stream: &Stream) {
        self.tell_drafts(stream, Sequel::RunStarted);
        self.activities.of(stream).is_in_run = true;
        self.results.failures.keep_unnamed();
    }

    /// A run that ends has survived the deaths that its passing cases printed.
    fn end_run(&mut self, stream: &Stream) {
        self.discard(stream, Draft::was_outlived);
        self.close(|draft| draft.is_in(stream) && draft.is_panic());
        self.tell_drafts(stream, Sequel::RunEnded);
        self.results.end_run();
        self.activities.of(stream).is_in_run = false;
        self.clear_case(stream);
    }

    fn pass_run(&mut self, stream: &Stream) {
        let was_childs = |it: &Draft| it.may_be_childs() && it.is_fatal() && !it.has_ended();
        self.discard(stream, |draft| draft.is_panic() || was_childs(draft));
        self.results.forget_panics(None);
        self.end_run(stream);
    }

    /// Most notes come once the command has ended. What follows is a run of its own.
    fn on_note(&mut self, said: &RunnerLine, stream: &Stream) {
        let note = Note::parse(said.found.get("note").unwrap_or_default());
        let (process, is_last) = (said.found.number("process"), !note.is_live());
        if is_last {
            self.end_runner(stream);
        }
        self.close(|draft| is_last && draft.is_inside(stream) || draft.is_about(process));
        if let Some(process) = process {
            self.results.notes.add(self.step.number, process, note);
        }
    }

    fn start_step(&mut self, line: &Line) {
        self.count_step(line.number);
        self.leave_suite(&line.stream);
        self.results.failures.keep_unnamed();
    }
}

/// Suites.
impl Reader {
    fn start_suite(&mut self, suite: Option<Test>, said: &RunnerLine, stream: &Stream) {
        self.leave_suite(stream);
        if let Some(labelled) = labelled(said, stream) {
            self.leave_suite(&labelled);
            self.activities.of(&labelled).suite = suite;
        }
    }

    fn pass_suite(&mut self, suite: Option<Test>, said: &RunnerLine, stream: &Stream) {
        self.leave_suite(stream);
        if let Some(suite) = suite {
            self.note_pass(&suite.name);
        }
        if let Some(labelled) = labelled(said, stream) {
            let was_childs = |it: &Draft| it.is_fatal() && !it.was_debugged() && !it.has_left();
            (self.drafts).retain(|draft| !(draft.is_inside(&labelled) && was_childs(draft)));
            self.leave_suite(&labelled);
        }
    }

    fn excuse_suite(&mut self, stream: &Stream) {
        let is_unplaced = |draft: &Draft| draft.tests.suite.is_none() && !draft.has_left();
        self.discard(stream, |draft| draft.is_adjacent() && is_unplaced(draft));
        self.leave_suite(stream);
    }

    fn fail_suite(&mut self, suite: Test, said: &RunnerLine, line: &Line) {
        if said.found.get("again").is_some() {
            self.results.note_retried(&suite.name);
        }
        self.on_verdict(&suite, said, line);
        self.enter_suite(suite, &line.stream);
    }

    fn list_suite(&mut self, suite: Test, said: &RunnerLine, line: &Line) {
        self.on_verdict(&suite, said, line);
        self.leave_suite(&line.stream);
        self.activities.of(&line.stream).note_listed(suite);
    }

    fn on_verdict(&mut self, suite: &Test, said: &RunnerLine, line: &Line) {
        let (death, labelled) = (said.death(), labelled(said, &line.stream));
        self.trail.on_verdict(&suite.name, labelled.as_ref(), line);
        self.results.take_retry(&suite.name);
        let is_known = self.results.failures.has(&suite.name);
        self.results
            .failures
            .add(suite.clone(), None, self.step.number);
        if let Some(kind) = death {
            let death = TestDeath::new(suite.clone(), said.scope(), kind, line, self.step.number);
            self.results.add_death(death);
        }
        // The output that came before the verdict: under the suite's label, or just above it.
        let own = labelled.as_ref().unwrap_or(&line.stream);
        // ctest holds a suite's output back, but an old glibc writes to the terminal.
        let has_slipped_by = |it: &Draft| it.is_in(&line.stream) && it.is_fatal() && it.is_latest();
        for draft in (self.drafts.iter_mut()).filter(|it| it.is_inside(own) || has_slipped_by(it)) {
            let is_explained =
                labelled.is_some() || !draft.is_past() && (death.is_some() || draft.is_fatal());
            if draft.tests.suite.is_none() && is_explained && !is_known {
                draft.tests.suite = Some(suite.clone());
                self.trail.tie_verdict_to(draft.first_line());
            }
            if draft.tests.has_suite(&suite.name) {
                draft.confirm(death);
            }
        }
        let ended = labelled.and_then(|labelled| self.activities.end(&labelled));
        if let Some(case) = ended.and_then(|activity| activity.case().cloned()) {
            self.results.deaths.set_last_case(&suite.name, Some(case));
        }
    }

    fn enter_suite(&mut self, suite: Test, stream: &Stream) {
        self.leave_suite(stream);
        self.activities.of(stream).suite = Some(suite);
    }

    /// A runner prints a failed suite's output in one piece, so what is said live comes after it.
    pub(super) fn leave_held_back_output(&mut self, stream: &Stream) {
        let suite = self.activities.of(stream).suite.as_ref();
        if suite.is_some_and(|it| self.results.failures.has(&it.name)) {
            self.leave_suite(stream);
        }
    }

    fn leave_suite(&mut self, stream: &Stream) {
        let suite = self.activities.end(stream).and_then(|it| it.suite);
        let death = suite.and_then(|suite| self.results.deaths.kind_of(&suite.name));
        for draft in self.drafts_in(stream) {
            draft.confirm(death);
            draft.observe(Sequel::SuiteEnded);
        }
    }
}

/// Retries. A test that merely passes later may have run in another build, so the runner must say
/// that it is trying again.
impl Reader {
    fn retry(&mut self, test: Test, line: &Line) {
        // The outcome is likely to follow soon, on a line that looks like any other pass.
        self.idle = 0;
        self.blame_lost_worker(&test, line);
        self.results.add_retry(test.name.clone(), self.step.number);
        match test.is_case() {
            true => self.clear_case(&line.stream),
            false => self.enter_suite(test, &line.stream),
        }
    }

    /// A script names no test. Its word counts for one that has crashed, and now runs again.
    fn note_return(&mut self, test: &str) {
        let is_in_it = |it: &Draft| it.tests.has_case(test) || it.tests.has_suite(test);
        if self.results.is_retry_announced(self.step.number)
            && (self.results.has_crashed(test) || self.drafts.iter().any(is_in_it))
        {
            self.close(is_in_it);
            self.results.add_retry(test.to_owned(), self.step.number);
        }
    }

    fn start_runner(&mut self, stream: &Stream) {
        self.start_run(stream);
        self.end_attempts(stream);
    }

    fn end_runner(&mut self, stream: &Stream) {
        self.leave_suite(stream);
        self.end_attempts(stream);
    }

    /// A script that tries again starts the runner again.
    fn end_attempts(&mut self, stream: &Stream) {
        if self.results.is_retry_announced(self.step.number) {
            return;
        }
        self.tell_drafts(stream, Sequel::AttemptsEnded);
        self.results.end_attempts();
    }

    fn note_pass(&mut self, test: &str) {
        if let Some(step) = self.results.take_retry(test) {
            self.acquit(test, None, step);
        }
    }

    fn pass_on_retry(&mut self, test: Test, said: &RunnerLine, stream: &Stream) {
        self.pass_suite(None, said, stream);
        self.acquit(&test.name, said.scope().as_deref(), self.step.number);
    }

    fn pass_retries(&mut self, stream: &Stream) {
        self.end_run(stream);
        self.close(|draft| draft.is_in(stream));
        self.results.pass_retries(self.step.number);
    }

    fn acquit(&mut self, test: &str, scope: Option<&str>, step: u32) {
        self.close(|it| it.tests.has_suite(test) || it.tests.has_case(test) || it.has_ended());
        self.results.pass_on_retry(test, scope, step);
    }
}

/// The stream of a suite whose lines carry the number that the runner gave it.
fn labelled(said: &RunnerLine, stream: &Stream) -> Option<Stream> {
    said.found.get("number").map(|number| stream.child(number))
}
