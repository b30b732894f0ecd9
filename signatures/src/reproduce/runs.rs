//! What a log shows of the programs that ran, for a crash whose report is in another file.

use serde::{Deserialize, Serialize};

use super::{Circumstances, Reproduction, harmless, invocation::program_name};
use crate::{Crash, Finding, Kind, limits::clip, redact};

/// How a log's failed and unfinished tests were run, for [`Findings::join`](crate::Findings::join).
/// It is bounded, and holds no more of a command than a [`Reproduction`] does.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct TestRuns {
    pub(crate) platform: Option<String>,
    pub(crate) all: Vec<Run>,
    pub(crate) timed_out: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Run {
    /// The name under which a runner said that it failed.
    pub suite: Option<String>,
    /// The program that `reproduction` takes it for.
    pub program: Option<String>,
    pub progress: Progress,
    pub reproduction: Reproduction,
}

/// How far a program came through its cases.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Progress {
    #[default]
    Unknown,
    /// With the last case that it started.
    Unfinished(Option<String>),
    Finished,
}

impl Run {
    pub fn is_unfinished(&self) -> bool {
        matches!(self.progress, Progress::Unfinished(_))
    }

    pub fn last_case(&self) -> Option<&str> {
        match &self.progress {
            Progress::Unfinished(case) => case.as_deref(),
            _ => None,
        }
    }

    pub fn is_of_program_in(&self, crash: &Crash) -> bool {
        let modules = crash.frames.iter().filter_map(|it| it.module.as_deref());
        let mut names = modules.chain(crash.program.as_deref()).map(program_name);
        names.any(|it| [self.program.as_deref(), self.suite.as_deref()].contains(&Some(it)))
    }
}

impl Circumstances {
    /// The names of the project's programs among the commands.
    pub fn programs(&self) -> impl Iterator<Item = &str> {
        let paths = self.commands.list.iter().filter_map(|it| it.words.first());
        (paths.filter(|it| harmless::program(it).is_some())).map(|it| program_name(it))
    }

    /// How to repeat a crash of that program, if one should turn up.
    pub fn run(&self, suite: Option<&str>, program: Option<&str>, progress: &Progress) -> Run {
        let mut run = Run {
            suite: suite.map(|it| clip(&redact(it))),
            program: program.map(clip),
            progress: progress.clone(),
            reproduction: Reproduction::default(),
        };
        let mut crash = Crash::new(Kind::Abort, String::new());
        (crash.test, crash.program) = (run.last_case().map(From::from), run.program.clone());
        run.reproduction = self.reproduction(&Finding::from(crash), suite);
        run
    }
}

impl Reproduction {
    /// Takes in what another log shows of the same run. That one saw the command, and this one
    /// perhaps the program's path or googletest's seed.
    pub(crate) fn fill_from(&mut self, outer: &Reproduction) {
        let own = std::mem::replace(self, outer.clone());
        self.platform = self.platform.take().or(own.platform.clone());
        let (text, options) = match (&outer.command, &own.command) {
            (Some(command), _) => (command, own.googletest_flags()),
            (None, Some(command)) => (command, outer.options.clone()),
            (None, None) => {
                let new = (own.options.iter()).filter(|it| !is_set(it, &outer.options.join(" ")));
                self.options.extend(new.cloned());
                self.program = self.program.take().or(own.program);
                self.is_partial |= own.is_partial;
                return;
            }
        };
        let new = options.iter().filter(|it| !is_set(it, text));
        self.command = Some(new.fold(text.clone(), |command, it| with_option(&command, it)));
        (self.program, self.options) = (None, Vec::new());
        self.is_partial |= own.is_partial;
    }

    fn googletest_flags(&self) -> Vec<String> {
        let words = self.command.iter().chain(&self.options);
        (words.flat_map(|it| it.split(' ')))
            .map(|it| it.trim_start_matches("--test_arg="))
            .filter(|it| it.starts_with("--gtest_") && it.matches('\'').count() % 2 == 0)
            .map(From::from)
            .collect()
    }
}

/// As a flag or as a variable.
fn is_set(option: &str, command: &str) -> bool {
    let name = option.split(['=', ' ']).next().unwrap_or(option);
    (command.to_lowercase()).contains(&name.trim_start_matches('-').to_lowercase())
}

fn with_option(command: &str, option: &str) -> String {
    let (folder, rest) = command.split_at(command.find("&& ").map_or(0, |at| at + 3));
    let runs = |runner: &str| rest.split(' ').any(|word| word == runner);
    match option.strip_prefix("--") {
        Some(_) if runs("bazel") => format!("{command} --test_arg={option}"),
        None if runs("bazel") => format!("{command} --test_env={option}"),
        // googletest reads each of its flags from a variable too.
        Some(flag) if runs("ctest") && flag.starts_with("gtest_") => {
            let (name, value) = flag.split_once('=').unwrap_or((flag, "1"));
            format!("{folder}{}={value} {rest}", name.to_uppercase())
        }
        _ if option.starts_with('-') => format!("{command} {option}"),
        _ => format!("{folder}{option} {rest}"),
    }
}
