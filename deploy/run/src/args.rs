//! The command line.

use std::{ffi::OsString, path::PathBuf, time::Duration};

use alibi_signatures::FurtherRuns;
use clap::{Parser, value_parser};

use crate::follow_up::Wishes;

/// Runs a command, and prints a stack for each process below it that crashes.
///
/// The command's input, output and exit status pass through. A death by a signal gives 128 plus
/// the signal's number.
#[derive(Debug, Parser)]
#[command(
    name = "alibi-run",
    version,
    arg_required_else_help = true,
    override_usage = "alibi-run [--again N] [--finish] -- COMMAND...\n       \
                      alibi-run --repeat N [--like LOG] -- COMMAND..."
)]
pub struct Args {
    /// Afterwards, run each crashed test N more times, and say how many crashed
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(..=i64::from(FurtherRuns::MOST)))]
    again: Option<u32>,

    /// Afterwards, run the tests that a crash skipped (googletest, Catch2 and pytest)
    #[arg(long)]
    finish: bool,

    /// The time that --again and --finish may take together
    #[arg(long, value_name = "SECONDS", default_value_t = 300, value_parser = value_parser!(u32).range(1..))]
    time_limit: u32,

    /// Run the command until it crashes (exit 1), has N clean runs (0), or has failed otherwise N times (125)
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    #[arg(conflicts_with_all = ["again", "finish", "time_limit"])]
    pub repeat: Option<u32>,

    /// Count only a crash like one in this log
    #[arg(long, value_name = "LOG", requires = "repeat")]
    pub like: Option<PathBuf>,

    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    pub command: Vec<OsString>,
}

impl Args {
    pub fn wishes(&self) -> Wishes {
        Wishes {
            again: self.again.unwrap_or(0),
            finish: self.finish,
            time_limit: Duration::from_secs(self.time_limit.into()),
        }
    }
}
