//! Follows each process from its first fault to its end, and reports it if that was a crash.

use std::{
    collections::{HashMap, hash_map::Entry},
    io::Write,
};

use nix::{
    libc::{self, c_int},
    sys::ptrace,
    unistd::Pid,
};

use super::{
    arch::{self, Registers},
    death::Death,
    fault::{self, Fault, Leaver, MAX_FAULTS, Origin},
    launchers, process,
    stack::{Request, Stack},
    start,
    sys::{self, End},
};
use crate::report;

pub struct Crashes {
    log: Box<dyn Write>,
    /// The process of each thread that has had a fault.
    owners: HashMap<Pid, Pid>,
    faulted: HashMap<Pid, Faulted>,
    /// For each living process, the crashes below it that nothing has passed in spite of.
    below: HashMap<Pid, Vec<Pid>>,
    /// For each living process, the signals that have killed its children.
    of_children: HashMap<Pid, Vec<c_int>>,
}

/// A process that has had a fault.
#[derive(Default)]
struct Faulted {
    faults: Vec<Fault>,
    /// Set once a thread has been blamed for it.
    end: Option<End>,
}

impl Crashes {
    pub fn new(log: Box<dyn Write>) -> Self {
        Self {
            log,
            owners: HashMap::new(),
            faulted: HashMap::new(),
            below: HashMap::new(),
            of_children: HashMap::new(),
        }
    }

    /// Notes the signal that a thread has stopped for. Its stack is read only if the process ends of it.
    pub fn on_fault(&mut self, thread: Pid, signal: c_int) -> Option<()> {
        let (info, all) = (
            ptrace::getsiginfo(thread).ok()?,
            ptrace::getregs(thread).ok()?,
        );
        if let Entry::Vacant(owner) = self.owners.entry(thread) {
            ptrace::setoptions(thread, start::OPTIONS | ptrace::Options::PTRACE_O_TRACEEXIT)
                .ok()?;
            owner.insert(process::of_thread(thread)?);
        }
        let id = *self.owners.get(&thread)?;
        let (address, sender) = sys::address_and_sender(&info);
        let faults = &mut self.faulted.entry(id).or_default().faults;
        faults.drain(..faults.len().saturating_sub(MAX_FAULTS - 1));
        faults.push(Fault {
            thread: thread.as_raw(),
            signal,
            origin: Origin::new(signal, info.si_code, address, sender, id.as_raw()),
            registers: Registers::of(&all),
        });
        Some(())
    }

    /// Asks for the stack of a thread that is about to end, if it is to blame. The process is past
    /// saving by now, so holding it changes nothing of what it does.
    pub fn on_leaving(&mut self, thread: Pid) -> Option<Request> {
        let id = *self.owners.get(&thread)?;
        let faulted = self.faulted.get_mut(&id).filter(|it| it.end.is_none())?;
        let all = ptrace::getregs(thread).ok()?;
        let leaver = Leaver {
            thread: thread.as_raw(),
            end: End::from_wait_status(ptrace::getevent(thread).ok()?.try_into().ok()?),
            registers: Registers::of(&all),
            is_exiting: arch::system_call(&all) == libc::SYS_exit_group.cast_unsigned(),
        };
        if !leaver.is_to_blame(&faulted.faults) {
            return None;
        }
        faulted.end = Some(leaver.end);
        (!is_death_test(thread)).then(|| Request::new(thread, leaver.registers, &faulted.faults))
    }

    /// Reports the death before the thread is let go, and so before any other process can tell of it.
    pub fn on_stack(&mut self, thread: Pid, stack: &Stack) -> Option<()> {
        let id = *self.owners.get(&thread)?;
        let faulted = self.faulted.get(&id)?;
        let (end, last_fault) = (faulted.end?, faulted.faults.last().copied());
        self.report(id, &process::name(thread), end, last_fault, stack)
    }

    /// A new program knows nothing of the last one's faults.
    pub fn on_exec(&mut self, id: Pid) {
        self.owners.remove(&id);
        self.faulted.remove(&id);
    }

    /// Also reports a crash for which no thread was held, as of a program that is not traced.
    pub fn on_end(&mut self, id: Pid, end: End) {
        self.owners.remove(&id);
        if let (End::Exited(0), Some(crashed)) = (end, self.below.remove(&id)) {
            self.note_survival(id, &crashed);
        }
        let faulted = self.faulted.remove(&id).unwrap_or_default();
        let is_killed = matches!(end, End::Killed(signal) if fault::is_crash(signal));
        if is_killed && faulted.end.is_none() && process::of_thread(id) == Some(id) {
            let last_fault = faulted.faults.last().copied();
            self.report(id, &process::name(id), end, last_fault, &Stack::default());
        }
        self.of_children.remove(&id);
    }

    fn report(
        &mut self,
        id: Pid,
        name: &str,
        end: End,
        last_fault: Option<Fault>,
        stack: &Stack,
    ) -> Option<()> {
        let of_children = self.of_children.remove(&id).unwrap_or_default();
        let ancestors = process::ancestors(id);
        if let (End::Killed(signal), Some(&parent)) = (end, ancestors.first()) {
            self.of_children.entry(parent).or_default().push(signal);
        }
        let death = Death {
            id: id.as_raw().cast_unsigned(),
            name,
            end,
            last_fault: last_fault.as_ref(),
            stack,
            of_children: &of_children,
        };
        let _ = self.log.write_all(death.report()?.as_bytes());
        if stack.is_of_a_cases_child() {
            let note = report::about(
                death.id,
                "it was a child of the running test, which may have meant it to die",
            );
            report::write_line(&mut self.log, note);
        }
        for ancestor in ancestors
            .into_iter()
            .filter(|&it| !launchers::only_launches(it))
        {
            self.below.entry(ancestor).or_default().push(id);
        }
        Some(())
    }

    /// A test may make a child die, to see that it does. A shell or make that ends well has checked nothing.
    fn note_survival(&mut self, passed: Pid, crashed: &[Pid]) {
        let name = process::name(passed);
        for id in crashed {
            let note = report::about(
                id.as_raw().cast_unsigned(),
                format_args!("{name} passed in spite of this death"),
            );
            report::write_line(&mut self.log, note);
        }
        (self.below.values_mut()).for_each(|it| it.retain(|id| !crashed.contains(id)));
    }
}

/// googletest points its errors at a file of this name, and then forks the child that is to die.
fn is_death_test(thread: Pid) -> bool {
    let errors = |id| process::link(id, "fd/2");
    let is_captured = errors(thread).filter(|it| it.to_string_lossy().contains("captured_stream."));
    is_captured.is_some() && is_captured == process::parent(thread).and_then(errors)
}
