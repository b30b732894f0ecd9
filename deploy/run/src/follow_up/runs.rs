//! The runs that `alibi-run` adds. They share one time limit, read no input, and print to a file.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Seek, Write},
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use alibi_signatures::{Findings, Kind, Rules, Scanner};
use anyhow::{Context, Result};

use crate::{
    run::{Ending, Settings},
    system,
};

pub struct Runs {
    deadline: Instant,
    was_stopped: bool,
    timed_out: bool,
}

pub struct Ran {
    pub ending: Ending,
    findings: Findings,
    output: File,
}

impl Runs {
    pub fn new(time_limit: Duration) -> Self {
        Self {
            deadline: Instant::now() + time_limit,
            was_stopped: false,
            timed_out: false,
        }
    }

    pub fn are_over(&mut self) -> bool {
        self.timed_out |= self.deadline <= Instant::now();
        self.was_stopped || self.deadline <= Instant::now()
    }

    pub fn ran_out_of_time(&self) -> bool {
        self.timed_out
    }

    /// Gives some work half of the time that is left, so that a test that hangs cannot take it all.
    pub fn within_half<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let whole = self.deadline;
        self.deadline -= whole.saturating_duration_since(Instant::now()) / 2;
        let result = work(self);
        self.deadline = whole;
        result
    }

    pub fn run(&mut self, mut command: Command) -> Result<Ran> {
        let mut output = tempfile::tempfile().context("cannot make a temporary file")?;
        command
            .stdin(Stdio::null())
            .stdout(output.try_clone()?)
            .stderr(output.try_clone()?);
        let settings = Settings {
            log: Box::new(output.try_clone()?),
            keeps_launches: false,
            deadline: Some(self.deadline),
        };
        let ending = system::run(command, settings);
        self.was_stopped |= ending.stopped_by.is_some();
        self.timed_out |= ending.timed_out;
        let mut scanner = Scanner::new(&Rules::default());
        output.rewind()?;
        io::copy(&mut output, &mut scanner)?;
        Ok(Ran {
            ending,
            findings: scanner.findings(),
            output,
        })
    }
}

impl Ran {
    pub fn has_crashed(&self) -> bool {
        self.ending
            .crashes(&self.findings)
            .any(|it| it.crash.kind != Kind::Panic)
    }

    /// Whether it was ended from outside, so that its last case has no result.
    pub fn was_cut_short(&self) -> bool {
        self.ending.timed_out || self.ending.stopped_by.is_some()
    }

    pub fn lines(&self) -> Result<impl Iterator<Item = String>> {
        let lines = BufReader::new(self.output()?)
            .split(b'\n')
            .map_while(io::Result::ok);
        Ok(lines.map(|it| String::from_utf8_lossy(&it).trim_end().to_owned()))
    }

    /// On standard error, since the command's own output may be going to another program.
    pub fn show(&self) -> Result<()> {
        let _ = io::copy(&mut self.output()?, &mut io::stderr());
        if self.ending.status != 0 {
            // Its last line may be unfinished.
            let _ = writeln!(io::stderr());
        }
        Ok(())
    }

    /// Shows the reports of its crashes, and nothing else that it printed.
    pub fn show_crashes(&self) {
        for finding in self.ending.crashes(&self.findings) {
            let _ = writeln!(io::stderr(), "\n{}", finding.crash.excerpt.trim_end());
        }
    }

    fn output(&self) -> io::Result<&File> {
        (&self.output).rewind()?;
        Ok(&self.output)
    }
}
