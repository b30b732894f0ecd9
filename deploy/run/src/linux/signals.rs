//! The signals that `alibi-run` itself gets. It blocks and reads them, so that the command inherits
//! no handler's traces.

use std::{os::fd::AsFd, sync::OnceLock, time::Instant};

use nix::{
    libc,
    poll::{PollFd, PollFlags, PollTimeout, poll},
    sys::{
        signal::{SigSet, SigmaskHow, Signal, Signal::*},
        signalfd::{SfdFlags, SignalFd},
    },
};

use super::sys;

const STOPPING: [Signal; 5] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGABRT];
const OTHERS: [Signal; 5] = [SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH, SIGCHLD];

pub struct Signals(SignalFd);

/// A signal that is meant for the command.
pub struct Received {
    pub signal: Signal,
    /// A terminal sends to the whole process group.
    pub is_from_terminal: bool,
}

impl Received {
    pub fn asks_to_stop(&self) -> bool {
        STOPPING.contains(&self.signal) && !sys::was_ignored_at_start(self.signal)
    }
}

/// Blocks them at the first call, which must come before any thread starts. Gives the mask from before.
pub fn original_mask() -> SigSet {
    static MASK: OnceLock<SigSet> = OnceLock::new();
    *MASK.get_or_init(|| {
        // Ignored, it would take the command's status away.
        sys::set_ignored(SIGCHLD, false);
        (watched().thread_swap_mask(SigmaskHow::SIG_BLOCK)).unwrap_or(SigSet::empty())
    })
}

fn watched() -> SigSet {
    STOPPING.into_iter().chain(OTHERS).collect()
}

impl Signals {
    pub fn new() -> nix::Result<Self> {
        SignalFd::with_flags(&watched(), SfdFlags::SFD_CLOEXEC | SfdFlags::SFD_NONBLOCK).map(Self)
    }

    /// Waits until a child changes, a signal comes, or the time is up.
    pub fn wait(&self, until: Option<Instant>) -> Option<Received> {
        let timeout = until.map_or(PollTimeout::NONE, |until| {
            let left = until.saturating_duration_since(Instant::now());
            PollTimeout::try_from(left.as_micros().div_ceil(1000)).unwrap_or(PollTimeout::MAX)
        });
        poll(&mut [PollFd::new(self.0.as_fd(), PollFlags::POLLIN)], timeout).ok()?;
        let info = self.0.read_signal().ok()??;
        let signal = Signal::try_from(info.ssi_signo.cast_signed()).ok()?;
        // A hang-up goes to the session's leader alone.
        let is_from_terminal = info.ssi_code == libc::SI_KERNEL && signal != SIGHUP;
        (signal != SIGCHLD).then_some(Received { signal, is_from_terminal })
    }
}
