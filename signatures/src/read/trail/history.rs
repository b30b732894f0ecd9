//! Remembers the programs that ran, since a report of their crash may be in another file.

use std::collections::VecDeque;

use memchr::memmem;

use crate::{
    limits::{MAX_FAILED_TESTS, clip},
    read::line::{Line, Stream, plain},
    redact,
    reproduce::{Circumstances, Framework, Progress, TestRuns},
};

const CASE_STARTS: &str = "[ RUN      ] ";
const MAX_RUNS: usize = 64;
const MAX_COMMANDS: usize = 16;
/// For one script.
const MAX_PROGRAMS: usize = 4;

#[derive(Clone, Debug, Default)]
pub struct History {
    /// The runs of googletest, and the tests that a runner said had failed.
    runs: VecDeque<Started>,
    /// The latest commands that start a program of the project.
    commands: VecDeque<Circumstances>,
    timed_out: Vec<String>,
}

#[derive(Clone, Debug)]
struct Started {
    stream: Option<Stream>,
    suite: Option<String>,
    progress: Progress,
    circumstances: Circumstances,
}

impl Started {
    fn is_unfinished(&self) -> bool {
        matches!(self.progress, Progress::Unfinished(_))
    }
}

impl History {
    pub fn on_command(&mut self, circumstances: Circumstances) {
        if circumstances.programs().next().is_some() {
            if self.commands.len() == MAX_COMMANDS {
                self.commands.pop_front();
            }
            self.commands.push_back(circumstances);
        }
    }

    /// `suite` is the failed test whose output this is.
    pub fn start_run(&mut self, stream: &Stream, suite: Option<String>, shown: Circumstances) {
        (self.runs).retain(|it| it.progress != Progress::Unknown || it.suite != suite);
        self.add(Started {
            stream: Some(stream.clone()),
            suite,
            progress: Progress::Unfinished(None),
            circumstances: shown,
        });
    }

    pub fn end_run(&mut self, line: &Line) {
        if let Some(run) = (self.latest(&line.stream)).filter(|_| line.text.contains("[=====")) {
            run.progress = Progress::Finished;
        }
    }

    /// `labelled` is the stream of its output, if that came before.
    pub fn on_verdict(
        &mut self,
        suite: &str,
        labelled: Option<&Stream>,
        line: &Line,
        circumstances: &Circumstances,
    ) {
        let words = line.text.split(suite).last().unwrap_or_default();
        let is_timeout = words.contains("Timeout") || line.text.contains("TIMEOUT");
        if is_timeout && self.timed_out.len() < 2 * MAX_FAILED_TESTS {
            self.timed_out.push(clip(&redact(suite)));
        }
        let has_run = circumstances.process.notes.framework == Some(Framework::GoogleTest);
        if let Some(run) = labelled.filter(|_| has_run).and_then(|it| self.latest(it)) {
            run.suite = Some(suite.to_owned());
        } else if !(self.runs.iter()).any(|it| it.suite.as_deref() == Some(suite)) {
            self.add(Started {
                stream: None,
                suite: Some(suite.to_owned()),
                progress: Progress::Unknown,
                circumstances: circumstances.clone(),
            });
        }
    }

    /// Takes in the last case that these lines start. The earlier ones have ended.
    pub fn read_cases(&mut self, lines: &[u8]) {
        let is_wanted = self.runs.iter().rev().any(Started::is_unfinished);
        let Some(at) = is_wanted
            .then(|| memmem::rfind(lines, CASE_STARTS.as_bytes()))
            .flatten()
        else {
            return;
        };
        let start = memchr::memrchr(b'\n', &lines[..at]).map_or(0, |it| it + 1);
        let end = memchr::memchr(b'\n', &lines[at..]).map_or(lines.len(), |it| at + it);
        let text = plain(&lines[start..end]);
        let line = Line::new(&text, 0);
        let case =
            (line.text.split_once(CASE_STARTS)).and_then(|it| it.1.split_whitespace().next());
        if let Some(run) = self.latest(&line.stream).filter(|it| it.is_unfinished()) {
            run.progress = Progress::Unfinished(case.map(|it| clip(&redact(it))));
        }
    }

    pub fn finish(&self, platform: Option<&str>) -> TestRuns {
        let mut all = Vec::new();
        for run in &self.runs {
            let (shown, suite) = (&run.circumstances, run.suite.as_deref());
            let mut programs = Vec::from_iter(shown.programs().take(MAX_PROGRAMS));
            // Only a report can tell which of a script's programs this was.
            if suite.is_some() || programs.len() > 1 && !run.is_unfinished() {
                programs.clear();
            }
            let programs = programs.into_iter().map(Some).chain([None]);
            all.extend(programs.map(|it| shown.run(suite, it, &run.progress)));
        }
        all.retain(|it| it.is_unfinished() || it.suite.is_some() || it.program.is_some());
        for shown in &self.commands {
            let programs = shown.programs().take(MAX_PROGRAMS);
            all.extend(programs.map(|it| shown.run(None, Some(it), &Progress::Unknown)));
        }
        TestRuns {
            platform: platform.map(From::from),
            all,
            timed_out: self.timed_out.clone(),
        }
    }

    fn latest(&mut self, stream: &Stream) -> Option<&mut Started> {
        (self.runs.iter_mut()).rfind(|it| it.stream.as_ref() == Some(stream))
    }

    fn add(&mut self, run: Started) {
        if self.runs.len() == MAX_RUNS {
            let ranks = self
                .runs
                .iter()
                .map(|it| (it.is_unfinished(), it.suite.is_some()));
            let least_telling = ranks.enumerate().min_by_key(|it| it.1);
            self.runs.remove(least_telling.map_or(0, |it| it.0));
        }
        self.runs.push_back(run);
    }
}
