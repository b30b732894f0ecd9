//! Passes on the signals that `alibi-run` gets, and keeps a run to its deadline. It blocks and reads
//! the signals, since a handler would change what the command inherits.

use std::{
    io::{self, PipeReader, PipeWriter},
    os::fd::AsFd,
    sync::{
        Mutex, OnceLock,
        atomic::{AtomicBool, Ordering},
    },
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use nix::{
    libc,
    poll::{PollFd, PollFlags, PollTimeout, poll},
    sys::{
        signal::{SigSet, SigmaskHow, Signal, Signal::*, kill, killpg, raise},
        signalfd::{SfdFlags, SignalFd},
    },
    unistd::Pid,
};

use super::sys;

const STOPPING: [Signal; 5] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGABRT];
const OTHERS: [Signal; 4] = [SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH];

/// For how long a signal is held, in case it went to the whole process group.
const ECHO: Duration = Duration::from_millis(50);

static WAS_INTERRUPTED_AT_TERMINAL: AtomicBool = AtomicBool::new(false);
/// The last of these signals that reached the command, with its sender.
static DELIVERED: Mutex<Option<(i32, i32, Instant)>> = Mutex::new(None);

/// A thread that does so while one command runs.
pub struct Relay {
    thread: JoinHandle<Seen>,
    /// The thread ends when this is closed.
    lifeline: PipeWriter,
}

#[derive(Default)]
pub struct Seen {
    pub stopped_by: Option<i32>,
    pub timed_out: bool,
}

/// Blocks them at the first call, which must come before any thread starts. Gives the mask from before.
pub fn original_mask() -> SigSet {
    static MASK: OnceLock<SigSet> = OnceLock::new();
    *MASK.get_or_init(|| {
        // Ignored, it would take the command's status away.
        sys::set_ignored(SIGCHLD, false);
        (relayed().thread_swap_mask(SigmaskHow::SIG_BLOCK)).unwrap_or(SigSet::empty())
    })
}

pub fn is_relayed(signal: i32) -> bool {
    Signal::try_from(signal).is_ok_and(|it| relayed().contains(it))
}

pub fn note_delivery(signal: i32, sender: i32) {
    if let Ok(mut last) = DELIVERED.lock() {
        *last = Some((signal, sender, Instant::now()));
    }
}

pub fn die_if_interrupted() {
    if WAS_INTERRUPTED_AT_TERMINAL.load(Ordering::Relaxed) {
        let _ = (SigSet::from(SIGINT).thread_unblock(), raise(SIGINT));
    }
}

fn relayed() -> SigSet {
    STOPPING.into_iter().chain(OTHERS).collect()
}

impl Relay {
    /// A command with a deadline has a process group of its own.
    pub fn start(command: Pid, deadline: Option<Instant>) -> io::Result<Self> {
        let signals =
            SignalFd::with_flags(&relayed(), SfdFlags::SFD_CLOEXEC | SfdFlags::SFD_NONBLOCK)?;
        let (end, lifeline) = io::pipe()?;
        let thread =
            thread::Builder::new().spawn(move || relay(command, deadline, &signals, &end))?;
        Ok(Self { thread, lifeline })
    }

    pub fn end(self) -> Seen {
        drop(self.lifeline);
        self.thread.join().unwrap_or_default()
    }
}

fn relay(command: Pid, deadline: Option<Instant>, signals: &SignalFd, end: &PipeReader) -> Seen {
    let send = |signal| {
        let to_group = deadline.map(|_| killpg(command, signal));
        let _ = to_group
            .filter(Result::is_ok)
            .unwrap_or_else(|| kill(command, signal));
    };
    let mut seen = Seen::default();
    loop {
        let mut sources =
            [end.as_fd(), signals.as_fd()].map(|it| PollFd::new(it, PollFlags::POLLIN));
        if poll(&mut sources, timeout(deadline.filter(|_| !seen.timed_out))) == Ok(0) {
            seen.timed_out = true;
            send(SIGKILL);
        }
        let has_ended = sources[0].any() == Some(true);
        while let Ok(Some(info)) = signals.read_signal()
            && let Ok(signal) = Signal::try_from(info.ssi_signo.cast_signed())
        {
            if STOPPING.contains(&signal) && !sys::was_ignored_at_start(signal) {
                seen.stopped_by = Some(signal as i32);
            }
            let is_from_terminal = info.ssi_code == libc::SI_KERNEL;
            WAS_INTERRUPTED_AT_TERMINAL
                .fetch_or(is_from_terminal && signal == SIGINT, Ordering::Relaxed);
            // A terminal sends to the whole process group, apart from a hang-up.
            let has_it =
                || is_from_terminal && signal != SIGHUP || was_delivered(signal, info.ssi_pid);
            if !has_ended && (deadline.is_some() || !has_it()) {
                send(signal);
            }
        }
        if has_ended {
            return seen;
        }
    }
}

/// Whether the command got the signal from the same sender. A second one often means "don't clean up".
fn was_delivered(signal: Signal, sender: u32) -> bool {
    thread::sleep(ECHO);
    let last = DELIVERED.lock().ok().and_then(|it| *it);
    last.is_some_and(|(number, from, at)| {
        (number, from.cast_unsigned()) == (signal as i32, sender) && at.elapsed() < 4 * ECHO
    })
}

fn timeout(deadline: Option<Instant>) -> PollTimeout {
    let left = deadline.map(|it| it.saturating_duration_since(Instant::now()));
    left.map_or(PollTimeout::NONE, |it| {
        PollTimeout::try_from(it.as_millis() + 1).unwrap_or(PollTimeout::MAX)
    })
}
