//! Follows what a log says is being run, and how, so that each report gets its [`Circumstances`].
//!
//! Nothing here bears on which crashes are found. Whatever may be out of date is forgotten.

mod clue;
mod history;
mod passage;

use std::{collections::VecDeque, sync::Arc};

pub use self::clue::{clue_literals, prompts};
use self::{
    clue::Clue,
    history::History,
    passage::{Header, Passage, names_system},
};
use super::line::{Line, Stream, plain};
use crate::{
    Finding, TestRuns,
    lazy_regex::{LazyRegex, RegexMatch},
    redact,
    reporter::Reporter,
    reproduce::{
        Circumstances, Commands, CtestEntry, Framework, Invocation, Notes, Process, Shell,
    },
};

/// For writers, for processes under valgrind, and for verdicts. The oldest is forgotten.
const MAX_REMEMBERED: usize = 256;
/// A longer filter could not be repeated, so its start is enough to tell that there was one.
const MAX_FILTER_BYTES: usize = 2048;

/// `set -x` traces a command, or a CI service echoes a line of its script.
static PROMPT: LazyRegex = LazyRegex::new(r"^(?:(?<trace>\++)|\$) (?<command>[\w./'\x22\[(:].*)");

#[derive(Clone, Debug, Default)]
pub struct Trail {
    platform: Option<Arc<str>>,
    passage: Option<Passage>,
    shell: Shell,
    /// The writer that the shell is.
    shell_stream: Stream,
    commands: Arc<Commands>,
    /// How many test programs have started since those commands.
    runs: usize,
    ctest_directory: Option<String>,
    writers: VecDeque<Writer>,
    under_valgrind: VecDeque<(u32, Arc<Invocation>)>,
    verdicts: VecDeque<Verdict>,
    pub history: History,
}

#[derive(Clone, Debug, Default)]
struct Writer {
    stream: Stream,
    process: Arc<Process>,
    /// googletest prints its notes before it starts.
    coming: Notes,
    is_repeating: bool,
    /// Its process has not been seen to end or to crash.
    is_busy: bool,
    /// The line of the verdict that its output belongs to.
    verdict: Option<u64>,
}

/// A runner's word that a test died, which may be all that the log has of a crash.
#[derive(Clone, Debug)]
struct Verdict {
    line: u64,
    /// That of the stack which `alibi-run` printed just before it.
    stack_line: Option<u64>,
    suite: String,
    circumstances: Circumstances,
}

/// What the reader tells and asks.
impl Trail {
    /// Whether the next line is wanted, whatever it holds.
    pub fn is_listening(&self) -> bool {
        self.passage.is_some()
    }

    pub fn read(&mut self, raw: &[u8]) {
        self.history.read_cases(raw);
        if !self.is_listening() && !clue::may_be_clue(raw) {
            return;
        }
        let text = plain(raw);
        let line = Line::new(&text, 0);
        if self.follow_passage(raw, &line) {
            return;
        }
        if let Some(found) = PROMPT.find(line.text) {
            self.on_prompt(&found, &line.stream);
        } else if let Some((clue, found)) = clue::parse(line.text) {
            self.on_clue(clue, &found, &line);
        }
    }

    /// To be called when commands were skipped.
    pub fn skip_commands(&mut self) {
        self.shell.lose_track();
        self.start(Vec::new(), &Stream::default());
    }

    /// The circumstances of a report that starts on this line.
    pub fn open_report(&mut self, line: &Line) -> Circumstances {
        let mut circumstances = self.circumstances(&line.stream);
        let mut under_valgrind = self.under_valgrind.iter();
        let own = under_valgrind.rfind(|(id, _)| Some(*id) == line.process);
        circumstances.firsthand = own.map(|(_, it)| Arc::clone(it));
        if let Some(writer) = self.writers.iter_mut().find(|it| it.stream == line.stream) {
            writer.is_busy = false;
        }
        self.continue_report(&mut circumstances, line);
        circumstances
    }

    /// Takes in a further banner of a report.
    pub fn continue_report(&mut self, circumstances: &mut Circumstances, line: &Line) {
        if circumstances.hear(line.text) {
            self.doubt_commands();
            self.end_process(&line.stream);
        }
    }

    /// Takes in a runner's verdict on a test that failed. ctest gives the test's lines a label.
    pub fn on_verdict(&mut self, suite: &str, labelled: Option<&Stream>, line: &Line) {
        let directory = self.ctest_directory.clone().filter(|_| labelled.is_some());
        let ctest = directory.map(|directory| CtestEntry {
            name: Some(suite.to_owned()),
            directory,
        });
        // Its output came under that label, or else it may follow.
        self.end_process(&line.stream);
        let mut circumstances = self.circumstances(labelled.unwrap_or(&line.stream));
        Arc::make_mut(&mut circumstances.process).ctest = ctest.clone();
        (self.history).on_verdict(suite, labelled, line, &circumstances);
        let writer = self.writer(&line.stream);
        Arc::make_mut(&mut writer.process).ctest = ctest;
        writer.verdict = labelled.map(|_| line.number);
        let verdict = Verdict {
            line: line.number,
            stack_line: None,
            suite: suite.to_owned(),
            circumstances,
        };
        remember(&mut self.verdicts, verdict);
    }

    /// Takes in a runner's word that one of its workers died, while the run goes on.
    pub fn on_worker_death(&mut self, case: &str, line: &Line) {
        let verdict = Verdict {
            line: line.number,
            stack_line: None,
            suite: case.to_owned(),
            circumstances: self.circumstances(&line.stream),
        };
        remember(&mut self.verdicts, verdict);
    }

    /// Takes in that the last verdict is about the stack that starts on this line.
    pub fn tie_verdict_to(&mut self, stack_line: u64) {
        if let Some(verdict) = self.verdicts.back_mut() {
            verdict.stack_line = Some(stack_line);
        }
    }

    /// Says how to reproduce a crash that only a verdict and `alibi-run` tell of.
    pub fn explain_verdict(&self, finding: &mut Finding) {
        let (line, reporter) = (finding.crash.line, Reporter::of(&finding.crash));
        let verdict = self.verdicts.iter().find(|it| match reporter {
            Reporter::TestRunner => it.line == line,
            Reporter::AlibiRun => it.stack_line == Some(line),
            _ => false,
        });
        if let Some(it) = verdict {
            finding.reproduction = it.circumstances.reproduction(finding, Some(&it.suite));
        }
    }

    pub fn test_runs(&self) -> TestRuns {
        self.history.finish(self.platform.as_deref())
    }

    fn circumstances(&self, stream: &Stream) -> Circumstances {
        let writer = self.writers.iter().find(|it| it.stream == *stream);
        let commands = self.shell_stream.holds(stream).then_some(&self.commands);
        Circumstances {
            platform: self.platform.clone(),
            commands: commands.cloned().unwrap_or_default(),
            process: writer.map(|it| Arc::clone(&it.process)).unwrap_or_default(),
            ..Circumstances::default()
        }
    }
}

/// Steps and commands.
impl Trail {
    /// Returns whether the line belongs to a passage.
    fn follow_passage(&mut self, raw: &[u8], line: &Line) -> bool {
        match self.passage.take() {
            Some(Passage::Header(mut header)) => match header.read(raw, line) {
                true => self.passage = Some(Passage::Header(header)),
                false => {
                    let mut shell = Shell::with(header.variables.clone());
                    self.start(shell.read_script(header.script()), &line.stream);
                    // A script that it starts may trace its own commands.
                    let inherited = self.circumstances(&line.stream).variables();
                    self.shell = Shell::with(inherited);
                }
            },
            Some(Passage::System(mut words)) => {
                if let Some(image) = line.text.strip_prefix("Image: ") {
                    self.set_platform(Some(image).filter(|it| names_system(it)));
                } else if names_system(line.text) && words.len() < 3 {
                    words.push(line.text.to_owned());
                    self.set_platform(Some(&words.join(" ")));
                    self.passage = Some(Passage::System(words));
                } else {
                    return false;
                }
            }
            Some(Passage::Variables(stream)) if stream == line.stream => {
                let process = Arc::make_mut(&mut self.writer(&stream).process);
                let variables = process.invocation.as_mut().map(|it| &mut it.variables);
                if !variables.is_some_and(|it| it.assign(line.text.trim_start())) {
                    return false;
                }
                self.passage = Some(Passage::Variables(stream));
            }
            Some(Passage::Variables(_)) | None => return false,
        }
        true
    }

    fn set_platform(&mut self, name: Option<&str>) {
        if let Some(name) = name.filter(|it| redact(it) == *it) {
            self.platform = Some(name.into());
        }
    }

    fn on_prompt(&mut self, found: &RegexMatch, stream: &Stream) {
        let text = found.get("command").unwrap_or_default();
        if *stream != self.shell_stream {
            self.shell = Shell::default();
        }
        if found.get("trace").is_none() {
            let commands = self.shell.read_script(text);
            return self.start(commands, stream);
        }
        let command = Invocation::parse(text);
        // It runs beside the command before it.
        if command.name() != "tee" {
            let command = self.shell.read_trace(command);
            self.start(Vec::from_iter(command), stream);
        }
    }

    fn start(&mut self, list: Vec<Invocation>, stream: &Stream) {
        self.commands = Arc::new(Commands {
            list,
            needs_name: false,
        });
        self.runs = 0;
        self.writers.retain(|it| !stream.holds(&it.stream));
        self.shell_stream = stream.clone();
        self.history.on_command(self.circumstances(stream));
    }

    fn start_step(&mut self) {
        self.shell = Shell::default();
        self.ctest_directory = None;
        self.under_valgrind.clear();
        self.start(Vec::new(), &Stream::default());
    }

    fn doubt_commands(&mut self) {
        if !self.commands.needs_name {
            Arc::make_mut(&mut self.commands).needs_name = true;
        }
    }
}

/// Runners and test programs.
impl Trail {
    fn on_clue(&mut self, clue: Clue, found: &RegexMatch, line: &Line) {
        let [it, of] = ["it", "of"].map(|group| found.get(group).unwrap_or_default());
        let stream = &line.stream;
        match clue {
            Clue::ActionsStep => {
                self.start_step();
                self.passage = Some(Passage::Header(Header::new(it)));
            }
            Clue::Step => self.start_step(),
            Clue::System => self.passage = Some(Passage::System(Vec::new())),
            Clue::Image => self.set_platform(Some(it)),
            Clue::Ctest | Clue::CtestEnded => {
                self.ctest_directory = (clue == Clue::Ctest).then(|| it.replace('\\', "/"));
                self.writers.retain(|it| !stream.holds(&it.stream));
            }
            Clue::CtestCommand => {
                self.end_process(stream);
                let directory = self.ctest_directory.clone();
                let process = Arc::make_mut(&mut self.writer(stream).process);
                process.ctest = directory.map(|directory| CtestEntry {
                    name: None,
                    directory,
                });
                process.invocation = Some(Invocation::parse(it));
            }
            Clue::CtestVariables => self.passage = Some(Passage::Variables(stream.clone())),
            Clue::Boundary => self.end_process(stream),
            Clue::Valgrind => {
                if let Some(id) = line.process {
                    remember(&mut self.under_valgrind, (id, Invocation::parse(it).into()));
                }
            }
            Clue::Filter => {
                let filter = &it[..it.floor_char_boundary(MAX_FILTER_BYTES)];
                self.writer(stream).coming = Notes::default();
                (self.writer(stream).coming.flags).push(format!("--gtest_filter={filter}"));
            }
            Clue::Seed => {
                let flags = &mut self.writer(stream).coming.flags;
                flags.retain(|it| it.starts_with("--gtest_filter="));
                flags.extend([
                    "--gtest_shuffle".to_owned(),
                    format!("--gtest_random_seed={it}"),
                ]);
            }
            Clue::Shard => {
                let index = found.number::<u32>("it").unwrap_or(1).saturating_sub(1);
                let variables = &mut self.writer(stream).coming.variables;
                variables.set("GTEST_SHARD_INDEX", &index.to_string());
                variables.set("GTEST_TOTAL_SHARDS", of);
            }
            Clue::Repeat => self.writer(stream).is_repeating = it != "1",
            Clue::GoogleTest => self.start_run(Framework::GoogleTest, None, stream),
            Clue::Catch2 => {
                self.start_run(Framework::Catch2, Some(format!("--rng-seed={it}")), stream)
            }
            Clue::Pytest => self.start_run(Framework::Pytest, None, stream),
            Clue::Cargo => {
                let is_release = it.split(['/', '\\']).any(|folder| folder == "release");
                self.start_run(
                    Framework::Cargo,
                    is_release.then(|| "--release".to_owned()),
                    stream,
                );
            }
            Clue::PytestFlag | Clue::PytestPlatform => {
                let notes = &mut Arc::make_mut(&mut self.writer(stream).process).notes;
                match clue {
                    _ if notes.framework != Some(Framework::Pytest) => {}
                    Clue::PytestFlag if notes.flags.len() < 3 => notes.flags.push(it.to_owned()),
                    Clue::PytestPlatform => notes.platform = Some(format!("{of} on {it}")),
                    _ => {}
                }
            }
            Clue::RunEnded => {
                self.history.end_run(line);
                let writer = self.writer(stream);
                writer.is_busy = false;
                Arc::make_mut(&mut writer.process).notes.has_ended = true;
            }
        }
    }

    fn start_run(&mut self, framework: Framework, flag: Option<String>, stream: &Stream) {
        let writer = self.writer(stream);
        let mut notes = std::mem::take(&mut writer.coming);
        notes.framework = Some(framework);
        notes.flags.extend(flag);
        // Two programs write to one stream at once, so either may be the one that crashes.
        if writer.is_busy && writer.process.notes != notes {
            notes = Notes::default();
        }
        writer.is_busy = framework == Framework::GoogleTest;
        Arc::make_mut(&mut writer.process).notes = notes;
        let is_new = !std::mem::take(&mut writer.is_repeating);
        let (line, process) = (writer.verdict, Arc::clone(&writer.process));
        if let Some(verdict) = self.verdicts.back_mut().filter(|it| Some(it.line) == line) {
            verdict.circumstances.process = process;
        }
        self.runs += usize::from(is_new && *stream == self.shell_stream);
        if self.runs > 1 {
            self.doubt_commands();
        }
        if framework == Framework::GoogleTest {
            let verdict = self.verdicts.back().filter(|it| Some(it.line) == line);
            let suite = verdict.map(|it| it.suite.clone());
            (self.history).start_run(stream, suite, self.circumstances(stream));
        }
    }

    fn end_process(&mut self, stream: &Stream) {
        self.writers.retain(|it| it.stream != *stream);
    }

    fn writer(&mut self, stream: &Stream) -> &mut Writer {
        let index = self.writers.iter().rposition(|it| it.stream == *stream);
        let index = index.unwrap_or_else(|| {
            let writer = Writer {
                stream: stream.clone(),
                ..Writer::default()
            };
            remember(&mut self.writers, writer);
            self.writers.len() - 1
        });
        &mut self.writers[index]
    }
}

/// Whether a line is a shell's command.
pub fn is_prompt(raw: &[u8]) -> bool {
    PROMPT.is_match(Line::new(&plain(raw), 0).text)
}

fn remember<T>(latest: &mut VecDeque<T>, item: T) {
    if latest.len() == MAX_REMEMBERED {
        latest.pop_front();
    }
    latest.push_back(item);
}
