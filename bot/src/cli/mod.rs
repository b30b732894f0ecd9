//! The command line: one module for each subcommand.

mod access;
mod backup;
mod config;
mod doctor;
mod jobs;
mod preview;
mod scan;
mod serve;
mod whole_file;

use std::ffi::OsStr;
use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use anstyle::AnsiColor;
use clap::{Arg, CommandFactory, FromArgMatches, Parser, Subcommand};
use clap_complete::Shell;

/// Tells a pull request whether its CI crash was there before it
#[derive(Parser)]
#[command(name = "alibi", version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the GitHub App
    Serve(serve::Serve),
    /// Show the crashes in a repository's recent CI and issues, with only GITHUB_TOKEN
    Preview(preview::Preview),
    /// Find the crashes in logs, and match each against the earlier ones
    Scan(scan::ScanArgs),
    /// Check the App, its webhooks, the store and the CI hosts, and say how to mend each fault
    Doctor(doctor::Doctor),
    /// Exit with 0 if the server on this machine answers, as a container's health check
    Health(doctor::HealthCheck),
    /// Check a settings file, or print its JSON Schema
    #[command(subcommand)]
    Config(config::Config),
    /// List the jobs that ran out of retries, or replay them
    Jobs(Box<jobs::Jobs>),
    /// Write the whole store as JSON Lines, also while the server runs
    Export(backup::Export),
    /// Load an export into the store: all of it, or nothing
    Import(backup::Import),
    /// Print a script that completes these commands in your shell
    Completions {
        /// The shell that will load it
        shell: Shell,
    },
}

/// Runs `alibi` with this process's arguments.
pub fn run_cli() -> ExitCode {
    match run(parse().command) {
        Ok(code) => code,
        // The reader has what it wanted, as in `alibi export | head`.
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            let red = AnsiColor::Red.on_default().bold();
            _ = writeln!(anstream::stderr(), "{red}error:{red:#} {error:#}");
            ExitCode::FAILURE
        }
    }
}

/// A blank variable counts as unset, since Compose and Kubernetes pass such on.
fn parse() -> Cli {
    let is_blank = |name| std::env::var(name).is_ok_and(|value| value.trim().is_empty());
    let heed_if_set = |argument: Arg| match argument
        .get_env()
        .map(OsStr::to_owned)
        .is_some_and(is_blank)
    {
        true => argument.env(None),
        false => argument,
    };
    let command = Cli::command().mut_subcommands(|it| it.mut_args(heed_if_set));
    Cli::from_arg_matches(&command.get_matches()).unwrap_or_else(|error| error.exit())
}

fn run(command: Command) -> anyhow::Result<ExitCode> {
    match command {
        Command::Serve(serve) => block_on(serve.run()),
        Command::Preview(preview) => block_on(preview.run()),
        Command::Doctor(doctor) => block_on(doctor.run()),
        Command::Health(health) => block_on(health.run()),
        Command::Config(config) => config.run(),
        Command::Scan(scan) => scan::run(scan),
        Command::Jobs(jobs) => block_on(jobs.run()),
        Command::Export(export) => block_on(export.run()),
        Command::Import(import) => block_on(import.run()),
        Command::Completions { shell } => print_completions(shell),
    }
}

fn block_on(command: impl Future<Output = anyhow::Result<ExitCode>>) -> anyhow::Result<ExitCode> {
    let runtime = tokio::runtime::Runtime::new()?;
    let result = runtime.block_on(command);
    // A thread may still be scanning a log, or waiting on standard input.
    runtime.shutdown_background();
    result
}

fn print_completions(shell: Shell) -> anyhow::Result<ExitCode> {
    // The generator panics if it cannot write.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "alibi", &mut script);
    io::stdout().write_all(&script)?;
    Ok(ExitCode::SUCCESS)
}

/// Only a bare I/O error counts: a broken connection comes wrapped, and is a failure.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let error = error.downcast_ref::<io::Error>();
    error.is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
}

#[test]
fn the_arguments_are_consistent() {
    Cli::command().debug_assert();
}
