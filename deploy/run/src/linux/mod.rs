//! Runs a command under ptrace.
//!
//! A traced thread stops only to start a process, a thread or a program, or for a signal. The tracer
//! notes each fault and passes it on. If the process then ends, the thread to blame is held at its
//! last moment, while a process of its own reads the stack.
//!
//! | Module | Job |
//! | --- | --- |
//! | this one | Waits for the command, and sees to what is left |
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
    io,
    os::unix::process::CommandExt,
    process::Command,
    thread,
    time::{Duration, Instant},
};

use nix::sys::signal::{Signal, killpg};

use self::{
    signals::Relay,
    sys::{End, Wait},
    tracer::Tracer,
};
use crate::run::{Ending, Settings};

/// For what is left when the command has ended, to end or to be let go.
const GRACE: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(1);

/// To be called first. In a stack reader, it never returns.
pub fn prepare() {
    stack::serve_if_asked();
    signals::original_mask();
    sys::ask_for_short_turns();
}

/// A shell stops its script at Ctrl-C only if the program died of it.
pub fn exit(status: i32) -> ! {
    if status == 128 + Signal::SIGINT as i32 {
        signals::die_if_interrupted();
    }
    std::process::exit(status)
}

/// Runs a command that nothing follows.
pub fn hand_over(command: Command) -> i32 {
    run(command, Settings::default()).status
}

pub fn run(mut command: Command, mut settings: Settings) -> Ending {
    let deadline = settings.deadline;
    if deadline.is_some() {
        command.process_group(0);
    }
    let started = match start::start(&mut command) {
        Ok(started) => started,
        Err(error) => return Ending::unstarted(&command, &error, &mut settings.log),
    };
    let id = started.id;
    let relay = Relay::start(id, deadline);
    let mut tracer = Tracer::new(id, settings);
    while tracer.end.is_none() && tracer.answer(Wait::Yes).is_ok() {}
    let seen = relay.map(Relay::end).unwrap_or_default();
    while tracer.is_reading_stacks() && tracer.answer(Wait::Yes).is_ok() {}

    // A server that the command started lives on, as it would have, unless the job is being stopped.
    if deadline.is_some() {
        let _ = killpg(id, Signal::SIGKILL);
        end_all(&mut tracer, &[Signal::SIGKILL]);
    } else if seen.stopped_by.is_some() {
        end_all(&mut tracer, &[Signal::SIGTERM, Signal::SIGKILL]);
    } else {
        tracer.leave();
        answer_the_rest(&mut tracer);
    }

    if let Some(error) = started.failure() {
        return Ending::unstarted(&command, &error, &mut io::stderr());
    }
    Ending {
        status: match tracer.end {
            Some(End::Exited(code)) => code,
            Some(End::Killed(signal)) => 128 + signal,
            None => 1,
        },
        process: Some(id.as_raw().cast_unsigned()),
        stopped_by: seen.stopped_by,
        timed_out: seen.timed_out,
        programs: tracer.programs.map(|it| it.kept).unwrap_or_default(),
    }
}

fn end_all(tracer: &mut Tracer, signals: &[Signal]) {
    for &signal in signals {
        tracer.send_to_all(signal);
        answer_the_rest(tracer);
    }
}

/// Until no thread is left, or the grace is over.
fn answer_the_rest(tracer: &mut Tracer) {
    let until = Instant::now() + GRACE;
    while (Instant::now() < until || tracer.is_reading_stacks())
        && let Ok(was_asked) = tracer.answer(Wait::No)
    {
        if !was_asked {
            thread::sleep(POLL);
        }
    }
}
