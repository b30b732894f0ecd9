//! Runs a command under ptrace.
//!
//! A traced thread stops only to start a process, a thread or a program, or for a signal. The tracer
//! notes each fault and passes it on. If the process then ends, the thread to blame is held at its
//! last moment, while a process of its own reads the stack.
//!
//! | Module | Job |
//! | --- | --- |
//! | this one | Waits for the command, passes signals on, and sees to what is left |
//! | `tracer` | Answers each stop |
//! | `crashes`, `programs`, `exempt` | Follow faults to deaths; remember launches; let some programs go |
//! | `death`, `stack`, `fault` | The report; its frames; the thread to blame |
//! | `start`, `signals`, `launchers`, `process`, `arch`, `sys` | The system |

mod arch;
mod crashes;
mod death;
mod exempt;
mod fault;
mod launchers;
mod process;
mod programs;
mod signals;
mod stack;
mod start;
mod sys;
mod tracer;

use std::{
    os::unix::process::CommandExt,
    panic::{self, AssertUnwindSafe},
    process::Command,
    time::{Duration, Instant},
};

use nix::{
    errno::Errno,
    sys::signal::{Signal, kill, killpg},
    unistd::Pid,
};

use self::{
    signals::Signals,
    sys::{Change, End, Resume},
    tracer::Tracer,
};
use crate::run::{Ending, Settings};

/// For what is left when the command has ended, to end or to be let go.
const GRACE: Duration = Duration::from_secs(2);
/// So that a busy command cannot keep signals waiting.
const MAX_CHANGES_IN_A_ROW: usize = 64;

/// To be called first. In a stack reader, it never returns.
pub fn prepare() {
    stack::serve_if_asked();
    signals::original_mask();
}

/// Runs a command that nothing follows.
pub fn hand_over(command: Command) -> i32 {
    run(command, Settings::default()).status
}

pub fn run(mut command: Command, mut settings: Settings) -> Ending {
    if settings.deadline.is_some() {
        command.process_group(0);
    }
    let started = Signals::new().map_err(Into::into).and_then(|it| Ok((it, start::start(&mut command)?)));
    let (signals, started) = match started {
        Ok(started) => started,
        Err(error) => return Ending::unstarted(&command, &error, &mut settings.log),
    };
    let mut run = Run {
        command: started.id,
        end: None,
        ending: Ending::default(),
        deadline: settings.deadline,
        signals,
        tracer: Tracer::new(settings),
        has_children: true,
    };
    run.await_command();
    run.clear_up();
    match started.failure() {
        Some(error) => Ending::unstarted(&command, &error, &mut std::io::stderr()),
        None => run.into_ending(),
    }
}

struct Run {
    command: Pid,
    end: Option<End>,
    ending: Ending,
    deadline: Option<Instant>,
    signals: Signals,
    tracer: Tracer,
    has_children: bool,
}

impl Run {
    fn await_command(&mut self) {
        while self.has_children && (self.end.is_none() || self.tracer.is_reading_stacks()) {
            let deadline = self.deadline.filter(|_| self.end.is_none() && !self.ending.timed_out);
            if deadline.is_some_and(|it| it <= Instant::now()) {
                self.ending.timed_out = true;
                self.send(Signal::SIGKILL);
            }
            self.step(deadline);
        }
        self.step_while(Tracer::owes_reports);
    }

    /// A server that the command started lives on, as it would have, unless the job is being stopped.
    fn clear_up(&mut self) {
        if self.deadline.is_some() {
            self.send(Signal::SIGKILL);
        } else if self.ending.stopped_by.is_some() {
            self.tracer.send_to_all(Signal::SIGTERM);
            self.step_while(Tracer::has_threads);
        } else {
            self.tracer.leave();
            // One that was born a moment ago has yet to report its first stop.
            let until = Instant::now() + GRACE;
            self.answer_changes();
            while self.has_children && Instant::now() < until {
                self.step(Some(until));
            }
            return;
        }
        self.tracer.send_to_all(Signal::SIGKILL);
        self.step_while(Tracer::has_threads);
    }

    fn step_while(&mut self, holds: fn(&Tracer) -> bool) {
        let until = Instant::now() + GRACE;
        while self.has_children && holds(&self.tracer) && Instant::now() < until {
            self.step(Some(until));
        }
    }

    /// Answers what has happened, or else waits for something to.
    fn step(&mut self, until: Option<Instant>) {
        let until = self.tracer.tend_readers().into_iter().chain(until).min();
        if let Some(received) = self.signals.wait(until) {
            if received.asks_to_stop() {
                self.ending.stopped_by = Some(received.signal as i32);
            }
            if self.deadline.is_some() || self.end.is_none() && !received.is_from_terminal {
                self.send(received.signal);
            }
        }
        self.answer_changes();
    }

    fn answer_changes(&mut self) {
        for _ in 0..MAX_CHANGES_IN_A_ROW {
            let (thread, change) = match sys::peek() {
                Ok(Some(next)) => next,
                Ok(None) => return,
                Err(error) => return self.has_children = error != Errno::ECHILD,
            };
            if let Change::Ended(end) = change
                && thread == self.command
            {
                self.end = self.end.or(Some(end));
            }
            // A fault of the tracer's own must not leave the thread stopped.
            if panic::catch_unwind(AssertUnwindSafe(|| self.tracer.on_change(thread, change))).is_err() {
                match change {
                    Change::Stopped { signal, event: 0 } => sys::resume(thread, Resume::Detach(signal)),
                    Change::Stopped { .. } => sys::resume(thread, Resume::Detach(0)),
                    Change::Ended(_) => sys::consume(thread),
                }
            }
        }
        // More is waiting, and its signal has been read.
        let _ = kill(Pid::this(), Signal::SIGCHLD);
    }

    /// A run that `alibi-run` adds has a process group of its own.
    fn send(&self, signal: Signal) {
        if self.deadline.is_none() || killpg(self.command, signal).is_err() && self.end.is_none() {
            let _ = kill(self.command, signal);
        }
    }

    fn into_ending(self) -> Ending {
        Ending {
            status: match self.end {
                Some(End::Exited(code)) => code,
                Some(End::Killed(signal)) => 128 + signal,
                None => 1,
            },
            process: Some(self.command.as_raw().cast_unsigned()),
            programs: self.tracer.programs.map(|it| it.kept).unwrap_or_default(),
            ..self.ending
        }
    }
}
