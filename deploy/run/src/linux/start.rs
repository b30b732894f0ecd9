//! Starts the command, traced from its first instruction.

use std::{
    io::{self, PipeReader, Read, Write},
    process::Command,
};

use nix::{
    sys::{prctl, ptrace, signal::Signal},
    unistd::Pid,
};

use super::{signals, sys};
use crate::report;

/// Should `alibi-run` be killed, the kernel kills all that it traces.
pub const OPTIONS: ptrace::Options = ptrace::Options::PTRACE_O_TRACEFORK
    .union(ptrace::Options::PTRACE_O_TRACEVFORK)
    .union(ptrace::Options::PTRACE_O_TRACECLONE)
    .union(ptrace::Options::PTRACE_O_TRACEEXEC)
    .union(ptrace::Options::PTRACE_O_EXITKILL);

pub struct Started {
    pub id: Pid,
    /// Holds an error's number if the program could not be run.
    failure: PipeReader,
}

pub fn start(command: &mut Command) -> io::Result<Started> {
    let (mut gate, mut opener) = io::pipe()?;
    let (failure, mut complaint) = io::pipe()?;
    let wait = || {
        // This also holds for a command that is not traced.
        let _ = prctl::set_pdeathsig(Signal::SIGKILL);
        let _ = gate.read(&mut [0]);
    };
    let fail = |error: io::Error| {
        let number = error.raw_os_error().unwrap_or(nix::libc::EINVAL);
        let _ = complaint.write_all(&number.to_ne_bytes());
    };
    let id = sys::fork_command(command, signals::original_mask(), wait, fail)?;
    if let Err(error) = ptrace::seize(id, OPTIONS) {
        report::no_stacks(format_args!("ptrace was refused ({})", error.desc()));
    }
    opener.write_all(&[0])?;
    Ok(Started { id, failure })
}

impl Started {
    /// To be called once the process has ended.
    pub fn failure(mut self) -> Option<io::Error> {
        let mut number = [0; 4];
        self.failure.read_exact(&mut number).ok()?;
        Some(io::Error::from_raw_os_error(i32::from_ne_bytes(number)))
    }
}
