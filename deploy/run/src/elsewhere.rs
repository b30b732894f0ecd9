//! Runs a command as it is, on a system where `alibi-run` cannot trace it.

use std::{
    io,
    process::{Child, Command, ExitStatus},
    thread,
    time::{Duration, Instant},
};

use crate::{
    report,
    run::{Ending, Settings},
};

const CAUSE: &str = "they need Linux on x86-64 or arm64";
const POLL: Duration = Duration::from_millis(10);

pub use std::process::exit;

pub fn prepare() {}

/// Runs a command that nothing follows. It takes this process over, and so gets its signals.
#[cfg(unix)]
pub fn hand_over(mut command: Command) -> i32 {
    report::no_stacks(CAUSE);
    let error = std::os::unix::process::CommandExt::exec(&mut command);
    Ending::unstarted(&command, &error, &mut io::stderr()).status
}

#[cfg(not(unix))]
pub fn hand_over(command: Command) -> i32 {
    run(command, Settings::default()).status
}

pub fn run(mut command: Command, mut settings: Settings) -> Ending {
    report::no_stacks(CAUSE);
    let ended = command.spawn().and_then(|mut child| {
        let (status, timed_out) = wait(&mut child, settings.deadline)?;
        Ok((child.id(), status, timed_out))
    });
    match ended {
        Ok((process, status, timed_out)) => Ending {
            status: (status.code())
                .unwrap_or_else(|| signalled(process, status, &command, settings)),
            process: Some(process),
            timed_out,
            ..Ending::default()
        },
        Err(error) => Ending::unstarted(&command, &error, &mut settings.log),
    }
}

/// The status, and whether the deadline passed.
fn wait(child: &mut Child, deadline: Option<Instant>) -> io::Result<(ExitStatus, bool)> {
    let Some(deadline) = deadline else {
        return Ok((child.wait()?, false));
    };
    while Instant::now() < deadline {
        match child.try_wait()? {
            Some(status) => return Ok((status, false)),
            None => thread::sleep(POLL),
        }
    }
    child.kill()?;
    Ok((child.wait()?, true))
}

/// Tells of a crash as a shell would have, and gives the shell's status.
#[cfg(unix)]
fn signalled(process: u32, status: ExitStatus, command: &Command, mut settings: Settings) -> i32 {
    // A status displays as `signal: 11 (SIGSEGV)`.
    let shown = status.to_string();
    let crashes = [
        "SIGSEGV", "SIGABRT", "SIGBUS", "SIGILL", "SIGFPE", "SIGTRAP", "SIGSYS",
    ];
    if let Some(signal) = crashes.into_iter().find(|it| shown.contains(it)) {
        let line = report::died(process, &command.get_program().to_string_lossy(), signal);
        let _ = settings.log.write_all(line.as_bytes());
    }
    128 + std::os::unix::process::ExitStatusExt::signal(&status).unwrap_or(0)
}

/// Only Unix ends a process without a code.
#[cfg(not(unix))]
fn signalled(_: u32, _: ExitStatus, _: &Command, _: Settings) -> i32 {
    1
}
