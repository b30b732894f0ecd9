//! The system calls that no crate offers safely. All of the program's `unsafe` is here.
//!
//! `nix` has no names for real-time signals, which glibc's threads use. So the calls that must pass
//! any signal on take its number.

#![allow(unsafe_code)]

use std::{
    fs::File,
    io, mem,
    os::unix::process::CommandExt,
    process::Command,
    ptr,
    sync::atomic::{AtomicU32, Ordering},
};

use memmap2::Mmap;
use nix::{
    errno::Errno,
    libc::{self, c_int, c_long, siginfo_t},
    sys::{
        signal::{SigSet, Signal},
        wait::{Id, WaitPidFlag, waitid},
    },
    unistd::{self, ForkResult, Pid},
};

/// One bit for each of the ordinary signals.
static IGNORED_AT_START: AtomicU32 = AtomicU32::new(0);

/// Runs before Rust's own start-up, which ignores `SIGPIPE` and keeps no record of how it was.
#[used]
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: extern "C" fn() = note_ignored_signals;

extern "C" fn note_ignored_signals() {
    for number in 1..32 {
        // SAFETY: all zeros are a valid `sigaction`, and the call only writes to it.
        let handler = unsafe {
            let mut action: libc::sigaction = mem::zeroed();
            libc::sigaction(number, ptr::null(), &raw mut action);
            action.sa_sigaction
        };
        IGNORED_AT_START.fetch_or(
            u32::from(handler == libc::SIG_IGN) << number,
            Ordering::Relaxed,
        );
    }
}

pub fn was_ignored_at_start(signal: Signal) -> bool {
    IGNORED_AT_START.load(Ordering::Relaxed) >> signal as u32 & 1 == 1
}

pub fn set_ignored(signal: Signal, is_ignored: bool) {
    let handler = if is_ignored {
        libc::SIG_IGN
    } else {
        libc::SIG_DFL
    };
    // SAFETY: neither is a function, so no code of ours runs in a signal handler.
    unsafe { libc::signal(signal as c_int, handler) };
}

/// Forks a child that runs `wait`, and then the command with the signals as this process got them.
/// If that fails, the child hands the error to `fail` and exits.
pub fn fork_command(
    command: &mut Command,
    mask: SigSet,
    wait: impl FnOnce(),
    fail: impl FnOnce(io::Error),
) -> io::Result<Pid> {
    let restore = move || {
        for signal in [Signal::SIGPIPE, Signal::SIGCHLD] {
            set_ignored(signal, was_ignored_at_start(signal));
        }
        Ok(mask.thread_set_mask()?)
    };
    // SAFETY: the other threads only copy output. The child takes none of their locks, apart from
    // the allocator's, which the C library makes safe across a fork.
    unsafe {
        command.pre_exec(restore);
        match unistd::fork()? {
            ForkResult::Parent { child } => Ok(child),
            ForkResult::Child => {
                wait();
                fail(command.exec());
                libc::_exit(1)
            }
        }
    }
}

/// Asks for short turns, with which Linux 6.12 lets the tracer answer at once on a busy machine. The
/// command does not inherit them. A job that was given a priority stays as it is.
pub fn ask_for_short_turns() {
    const NANOSECONDS: u64 = 100_000;
    let size = size_of::<libc::sched_attr>();
    // SAFETY: all zeros are a valid `sched_attr`, and the calls stay within its size.
    unsafe {
        let mut wish: libc::sched_attr = mem::zeroed();
        let is_known = libc::syscall(libc::SYS_sched_getattr, 0, &raw mut wish, size, 0) == 0;
        if is_known
            && wish.sched_policy == libc::SCHED_OTHER.cast_unsigned()
            && wish.sched_nice >= 0
        {
            wish.sched_runtime = NANOSECONDS;
            wish.sched_flags = libc::SCHED_FLAG_RESET_ON_FORK as u64;
            libc::syscall(libc::SYS_sched_setattr, 0, &raw const wish, 0);
        }
    }
}

/// What has become of a thread.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Change {
    /// With the signal's number, and the ptrace event or 0.
    Stopped {
        signal: c_int,
        event: c_int,
    },
    Ended(End),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum End {
    Exited(c_int),
    Killed(c_int),
}

impl End {
    pub fn from_wait_status(status: c_int) -> Self {
        match libc::WIFSIGNALED(status) {
            true => Self::Killed(libc::WTERMSIG(status)),
            false => Self::Exited(libc::WEXITSTATUS(status)),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wait {
    Yes,
    No,
}

/// The next change of a child or a traced thread. A process that has ended stays hidden from its
/// parent until [`consume`].
pub fn peek(wait: Wait) -> nix::Result<Option<(Pid, Change)>> {
    let at_once = if wait == Wait::No { libc::WNOHANG } else { 0 };
    let options = libc::WEXITED | libc::WNOWAIT | libc::__WALL | at_once;
    // SAFETY: all zeros are a valid `siginfo_t`, and `waitid` fills the fields that are read.
    let (id, code, status) = unsafe {
        let mut info: siginfo_t = mem::zeroed();
        Errno::result(libc::waitid(libc::P_ALL, 0, &raw mut info, options))?;
        (info.si_pid(), info.si_code, info.si_status())
    };
    let change = match code {
        libc::CLD_EXITED => Change::Ended(End::Exited(status)),
        libc::CLD_KILLED | libc::CLD_DUMPED => Change::Ended(End::Killed(status)),
        _ => Change::Stopped {
            signal: status & 0xff,
            event: status >> 8,
        },
    };
    Ok((id != 0).then_some((Pid::from_raw(id), change)))
}

/// Takes the change that [`peek`] showed off the list. Letting a thread go on does so too.
pub fn consume(thread: Pid, change: Change) {
    let sort = match change {
        Change::Stopped { .. } => WaitPidFlag::WSTOPPED,
        Change::Ended(_) => WaitPidFlag::WEXITED,
    };
    let _ = waitid(
        Id::Pid(thread),
        sort | WaitPidFlag::WNOHANG | WaitPidFlag::__WALL,
    );
}

/// How a stopped thread goes on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Resume {
    /// With this signal, or 0.
    Run(c_int),
    /// The same, and no longer traced.
    Detach(c_int),
    /// It stays stopped, as job control asked, until `SIGCONT`.
    Listen,
}

/// Fails only for a thread that was killed meanwhile, whose end is reported next.
pub fn resume(thread: Pid, how: Resume) {
    let (request, signal) = match how {
        Resume::Run(signal) => (libc::PTRACE_CONT, signal),
        Resume::Detach(signal) => (libc::PTRACE_DETACH, signal),
        Resume::Listen => (libc::PTRACE_LISTEN, 0),
    };
    // SAFETY: these requests take no pointer.
    unsafe { libc::ptrace(request, thread.as_raw(), 0 as c_long, c_long::from(signal)) };
}

/// The address of a fault, and the sender of a signal. Its code tells which of them has a meaning.
pub fn address_and_sender(info: &siginfo_t) -> (u64, c_int) {
    // SAFETY: the kernel has filled all of it, and any bits are valid numbers.
    unsafe { (info.si_addr() as u64, info.si_pid()) }
}

/// Maps a program or a library, which may have gigabytes of which little is read.
pub fn map(file: &File) -> io::Result<Mmap> {
    // SAFETY: the tracer maps only running programs, which the kernel lets nobody write to. A library
    // that changes under the stack reader may kill it, and it is a process of its own for that.
    unsafe { Mmap::map(file) }
}
