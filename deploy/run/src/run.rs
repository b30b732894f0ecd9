//! What one run of a command takes and gives, on any system.

use std::{
    collections::HashMap,
    io::{self, Write},
    process::Command,
    time::Instant,
};

use alibi_signatures::{Finding, Findings};

use crate::{launch::Launch, report};

const NOT_FOUND: i32 = 127;
const NOT_RUNNABLE: i32 = 126;

pub struct Settings {
    /// Where the stacks go.
    pub log: Box<dyn Write>,
    /// Whether to remember how each program was started, which takes a little time.
    #[allow(dead_code, reason = "only a tracer sees programs start")]
    pub keeps_launches: bool,
    /// Only for a run that `alibi-run` adds. Nothing of such a run outlives it.
    pub deadline: Option<Instant>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            log: Box::new(io::stderr()),
            keeps_launches: false,
            deadline: None,
        }
    }
}

#[derive(Debug, Default)]
pub struct Ending {
    /// As a shell gives it.
    pub status: i32,
    /// The id of the command's process, if it started.
    pub process: Option<u32>,
    /// The signal that told `alibi-run` to stop.
    pub stopped_by: Option<i32>,
    pub timed_out: bool,
    /// The programs that crashed, and those that were not traced and so may have, by process id.
    pub programs: HashMap<u32, Program>,
}

/// A program that can be run again.
#[derive(Clone, Debug, PartialEq)]
pub struct Program {
    pub launch: Launch,
    /// It is likely to need no input and no partner.
    pub runs_alone: bool,
    /// Its output went to the log. Other output may hold secrets.
    pub is_output_public: bool,
    pub pytest: Option<PytestCase>,
}

/// The case that pytest was running in the process that died.
#[derive(Clone, Debug, PartialEq)]
pub struct PytestCase {
    pub id: String,
    /// It was a worker of xdist, so the launch is its parent's, which ran the other cases.
    pub was_in_worker: bool,
}

impl Ending {
    /// Says why a command did not start.
    pub fn unstarted(command: &Command, error: &io::Error, log: &mut dyn Write) -> Self {
        let name = command.get_program().display();
        let (status, cause) = match error.kind() {
            io::ErrorKind::NotFound => (NOT_FOUND, "command not found".to_owned()),
            _ => (NOT_RUNNABLE, error.to_string()),
        };
        report::write_line(log, format_args!("{name}: {cause}"));
        Self {
            status,
            ..Self::default()
        }
    }

    /// The crashes that this run's output shows. A run that passed may quote crashes, so it takes more.
    pub fn crashes<'a>(&self, findings: &'a Findings) -> impl Iterator<Item = &'a Finding> {
        let is_sure =
            |it: &Finding| it.passed_on_retry || it.crash.is_found_by_a_checker() || it.was_traced;
        let has_failed = self.status != 0;
        (findings.crashes.iter())
            .filter(move |it| !it.is_on_purpose() && (has_failed || is_sure(it)))
    }
}
