//! Answers each stop of each thread below the command.

use std::{
    collections::HashSet,
    panic::{self, AssertUnwindSafe},
};

use nix::{
    libc::{self, c_int},
    sys::{
        ptrace,
        signal::{Signal, kill},
    },
    unistd::Pid,
};

use super::{
    crashes::Crashes,
    exempt::{self, Exemption, Exemptions},
    fault, process,
    programs::Programs,
    signals,
    stack::{Readers, Stack},
    sys::{self, Change, End, Resume, Wait},
};
use crate::run::Settings;

pub struct Tracer {
    command: Pid,
    /// How the command ended.
    pub end: Option<End>,
    /// Without it, launches are not remembered.
    pub programs: Option<Programs>,
    threads: HashSet<Pid>,
    exemptions: Exemptions,
    crashes: Crashes,
    readers: Readers,
    /// Each thread is let go at its next stop.
    is_leaving: bool,
}

impl Tracer {
    pub fn new(command: Pid, settings: Settings) -> Self {
        Self {
            command,
            end: None,
            programs: settings.keeps_launches.then(Programs::default),
            threads: HashSet::new(),
            exemptions: Exemptions::default(),
            crashes: Crashes::new(settings.log),
            readers: Readers::default(),
            is_leaving: false,
        }
    }

    pub fn is_reading_stacks(&self) -> bool {
        self.readers.are_busy()
    }

    /// Answers the next change, and says whether there was one. Fails if no thread is left.
    pub fn answer(&mut self, wait: Wait) -> nix::Result<bool> {
        let Some((thread, change)) = sys::peek(wait)? else {
            return Ok(false);
        };
        if let Change::Ended(end) = change
            && thread == self.command
        {
            self.end.get_or_insert(end);
        }
        // A fault of the tracer's own must not leave the thread stopped.
        if panic::catch_unwind(AssertUnwindSafe(|| self.on_change(thread, change))).is_err() {
            match change {
                Change::Stopped { signal, event: 0 } => self.resume(thread, Resume::Detach(signal)),
                Change::Stopped { .. } => self.resume(thread, Resume::Detach(0)),
                Change::Ended(_) => sys::consume(thread, change),
            }
        }
        Ok(true)
    }

    /// Lets go of all that the command left running.
    pub fn leave(&mut self) {
        self.is_leaving = true;
        self.threads
            .retain(|&thread| ptrace::interrupt(thread).is_ok());
    }

    pub fn send_to_all(&mut self, signal: Signal) {
        // A thread that started a new program has vanished without a word.
        self.threads.retain(|&thread| kill(thread, signal).is_ok());
    }

    fn on_change(&mut self, thread: Pid, change: Change) {
        match change {
            Change::Stopped { signal, event } => match self.on_stop(thread, signal, event) {
                Some(how) => self.resume(thread, how),
                None => sys::consume(thread, change),
            },
            Change::Ended(_) if let Some((held, stack)) = self.readers.finish(thread) => {
                self.on_stack(held, stack)
            }
            Change::Ended(end) => self.on_end(thread, end),
        }
        while let Some((held, stack)) = self.readers.start_next() {
            self.on_stack(held, stack);
        }
    }

    fn on_stack(&mut self, held: Pid, stack: Stack) {
        if let Some(programs) = &mut self.programs {
            programs.on_crash(held, &stack);
        }
        self.crashes.on_stack(held, &stack);
        sys::resume(held, Resume::Run(0));
    }

    /// Nothing if the thread is held for its stack.
    fn on_stop(&mut self, thread: Pid, signal: c_int, event: c_int) -> Option<Resume> {
        self.threads.insert(thread);
        let is_job_control =
            [libc::SIGSTOP, libc::SIGTSTP, libc::SIGTTIN, libc::SIGTTOU].contains(&signal);
        Some(match event {
            0 => {
                self.on_signal(thread, signal);
                Resume::Run(signal)
            }
            libc::PTRACE_EVENT_STOP if is_job_control => Resume::Listen,
            libc::PTRACE_EVENT_EXEC => {
                // If another thread than the first did it, ptrace refuses all calls until then.
                sys::consume(thread, Change::Stopped { signal, event });
                self.on_exec(thread)
            }
            libc::PTRACE_EVENT_EXIT if let Some(request) = self.crashes.on_leaving(thread) => {
                self.readers.ask(request);
                return None;
            }
            _ => Resume::Run(0),
        })
    }

    fn on_signal(&mut self, thread: Pid, signal: c_int) {
        if fault::is_crash(signal) {
            self.crashes.on_fault(thread, signal);
        }
        if signals::is_relayed(signal)
            && process::of_thread(thread) == Some(self.command)
            && let Ok(info) = ptrace::getsiginfo(thread)
        {
            signals::note_delivery(signal, sys::address_and_sender(&info).1);
        }
    }

    fn on_exec(&mut self, id: Pid) -> Resume {
        self.crashes.on_exec(id);
        let exemption = self.exemptions.of(id);
        if let Some(programs) = &mut self.programs {
            programs.on_exec(id);
            if exemption.is_some() {
                programs.on_release(id);
            }
        }
        if exemption == Some(Exemption::Privileged) {
            exempt::start_over(id);
        }
        exemption.map_or(Resume::Run(0), |_| Resume::Detach(0))
    }

    fn resume(&mut self, thread: Pid, how: Resume) {
        let how = match how {
            Resume::Run(signal) if self.is_leaving => Resume::Detach(signal),
            Resume::Listen if self.is_leaving => Resume::Detach(0),
            how => how,
        };
        if matches!(how, Resume::Detach(_)) {
            self.threads.remove(&thread);
        }
        sys::resume(thread, how);
    }

    fn on_end(&mut self, thread: Pid, end: End) {
        self.threads.remove(&thread);
        self.crashes.on_end(thread, end);
        if let Some(programs) = &mut self.programs {
            programs.on_end(thread);
        }
        sys::consume(thread, Change::Ended(end));
    }
}
