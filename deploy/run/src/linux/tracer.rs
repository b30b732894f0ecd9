//! Answers each stop of each thread below the command.

use std::{collections::HashSet, time::Instant};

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
    fault,
    programs::Programs,
    stack::Readers,
    sys::{self, Change, End, Resume},
};
use crate::run::Settings;

pub struct Tracer {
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
    pub fn new(settings: Settings) -> Self {
        Self {
            programs: settings.keeps_launches.then(Programs::default),
            threads: HashSet::new(),
            exemptions: Exemptions::default(),
            crashes: Crashes::new(settings.log),
            readers: Readers::default(),
            is_leaving: false,
        }
    }

    pub fn has_threads(&self) -> bool {
        !self.threads.is_empty()
    }

    pub fn is_reading_stacks(&self) -> bool {
        self.readers.are_busy()
    }

    pub fn owes_reports(&self) -> bool {
        self.crashes.are_pending()
    }

    /// Keeps the stack reader to its time, and says when to call again.
    pub fn tend_readers(&mut self) -> Option<Instant> {
        while let Some((thread, stack)) = self.readers.tend() {
            self.crashes.on_stack(thread, stack);
            sys::resume(thread, Resume::Run(0));
        }
        self.readers.deadline()
    }

    pub fn on_change(&mut self, thread: Pid, change: Change) {
        match change {
            Change::Stopped { signal, event } => match self.on_stop(thread, signal, event) {
                Some(how) => self.resume(thread, how),
                None => sys::consume(thread),
            },
            Change::Ended(_) if self.readers.is_reader(thread) => {
                self.tend_readers();
            }
            Change::Ended(end) => self.on_end(thread, end),
        }
    }

    /// Lets go of all that the command left running.
    pub fn leave(&mut self) {
        self.is_leaving = true;
        self.threads.retain(|&thread| ptrace::interrupt(thread).is_ok());
    }

    pub fn send_to_all(&mut self, signal: Signal) {
        // A thread that started a new program has vanished without a word.
        self.threads.retain(|&thread| kill(thread, signal).is_ok());
    }

    /// Nothing if the thread is held for its stack.
    fn on_stop(&mut self, thread: Pid, signal: c_int, event: c_int) -> Option<Resume> {
        self.threads.insert(thread);
        let is_job_control = [libc::SIGSTOP, libc::SIGTSTP, libc::SIGTTIN, libc::SIGTTOU].contains(&signal);
        Some(match event {
            0 if signal == libc::SIGTRAP && exempt::breaks_for_debuggers(thread) => Resume::Run(0),
            0 => {
                if fault::is_crash(signal) {
                    self.crashes.on_fault(thread, signal);
                }
                Resume::Run(signal)
            }
            libc::PTRACE_EVENT_STOP if is_job_control => Resume::Listen,
            libc::PTRACE_EVENT_EXEC => self.on_exec(thread),
            libc::PTRACE_EVENT_EXIT if let Some(request) = self.crashes.on_leaving(thread) => {
                self.readers.ask(request);
                return None;
            }
            _ => Resume::Run(0),
        })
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

    /// The report comes before the parent hears of the death, and so before what it prints next.
    fn on_end(&mut self, thread: Pid, end: End) {
        self.threads.remove(&thread);
        let crash = self.crashes.on_end(thread, end);
        if let Some(programs) = &mut self.programs {
            programs.on_end(thread, crash);
        }
        sys::consume(thread);
    }
}
