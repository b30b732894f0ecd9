//! The signals that can kill a process, and which thread is to blame when one does.

use nix::{
    libc::{self, c_int},
    sys::signal::Signal,
};
use serde::{Deserialize, Serialize};

use super::{arch::Registers, sys::End};

/// A runtime such as the JVM handles thousands. Only the last few can have led to a death.
pub const MAX_FAULTS: usize = 8;

/// A signal of a crash, as it reached a thread. The program may yet handle it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fault {
    pub thread: i32,
    pub signal: c_int,
    pub origin: Origin,
    pub registers: Registers,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Origin {
    /// An instruction, with the address that it was refused if the kernel tells.
    Instruction(Option<u64>),
    /// The thread raised it, as `abort` does.
    Thread,
    /// The process sent it to itself, so any of its threads may get it.
    Process,
    Sender(i32),
}

pub fn is_crash(signal: c_int) -> bool {
    use libc::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP};
    [SIGSEGV, SIGABRT, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS].contains(&signal)
}

pub fn signal_name(signal: c_int) -> &'static str {
    Signal::try_from(signal).map_or("a signal", Signal::as_str)
}

impl Origin {
    pub fn new(signal: c_int, code: c_int, address: u64, sender: i32, own_id: i32) -> Self {
        let has_address = matches!(signal, libc::SIGSEGV | libc::SIGBUS) && code != libc::SI_KERNEL;
        match code {
            1.. => Self::Instruction(has_address.then_some(address)),
            libc::SI_TKILL if sender == own_id => Self::Thread,
            _ if sender == own_id => Self::Process,
            _ => Self::Sender(sender),
        }
    }
}

/// A thread that has had a fault, as it ends.
pub struct Leaver {
    pub thread: i32,
    pub end: End,
    pub registers: Registers,
    /// It is the one that called `exit`.
    pub is_exiting: bool,
}

impl Leaver {
    /// Whether its stack may show why the process ends. `faults` are the process's, the latest last.
    pub fn is_to_blame(&self, faults: &[Fault]) -> bool {
        let is_own = |it: &Fault| it.thread == self.thread;
        let signal = match self.end {
            // A handler may give up with an exit code.
            End::Exited(code) => return code != 0 && self.is_exiting && faults.iter().any(is_own),
            End::Killed(signal) => signal,
        };
        match faults {
            // A handler has passed the signal on to whichever thread takes it.
            [.., cause, last] if last.signal == signal && last.origin == Origin::Process => {
                is_own(cause)
            }
            _ => faults
                .iter()
                .any(|it| is_own(it) && it.signal == signal && it.registers.is_at(&self.registers)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use libc::{SIGABRT, SIGSEGV};

    fn at(pc: u64) -> Registers {
        Registers {
            pc,
            sp: 64,
            frame_pointer: 0,
            link: 0,
        }
    }

    fn fault(thread: i32, signal: c_int, origin: Origin, pc: u64) -> Fault {
        Fault {
            thread,
            signal,
            origin,
            registers: at(pc),
        }
    }

    /// Of two threads that end at these places, of which the first calls `exit`.
    fn blamed(end: End, faults: &[Fault], places: [u64; 2]) -> Vec<i32> {
        let leaver = |(thread, pc)| Leaver {
            thread,
            end,
            registers: at(pc),
            is_exiting: thread == 1,
        };
        let leavers = (1..).zip(places).map(leaver);
        leavers
            .filter(|it| it.is_to_blame(faults))
            .map(|it| it.thread)
            .collect()
    }

    #[test]
    fn a_thread_that_went_on_from_its_fault_is_not_to_blame() {
        let faults = [2, 1].map(|thread| fault(thread, SIGSEGV, Origin::Instruction(None), 8));
        assert_eq!(blamed(End::Killed(SIGSEGV), &faults, [9, 8]), [2]);
        assert!(blamed(End::Killed(SIGABRT), &faults, [8, 8]).is_empty());
    }

    #[test]
    fn a_signal_that_a_handler_passes_on_leads_back_to_the_fault() {
        let faults = [
            fault(2, SIGSEGV, Origin::Instruction(None), 8),
            fault(1, SIGSEGV, Origin::Process, 5),
        ];
        assert_eq!(blamed(End::Killed(SIGSEGV), &faults, [5, 9]), [2]);
    }

    #[test]
    fn only_the_thread_that_exits_with_an_error_may_be_in_a_handler() {
        let faults = [2, 1].map(|thread| fault(thread, SIGSEGV, Origin::Instruction(None), 8));
        assert_eq!(blamed(End::Exited(1), &faults, [9, 9]), [1]);
        assert!(blamed(End::Exited(0), &faults, [9, 9]).is_empty());
    }
}
