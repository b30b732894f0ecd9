//! Starts a reader for each stack that is asked for, one at a time.

use std::{
    collections::VecDeque,
    fs::File,
    io::{self, BufRead, BufReader, Seek},
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};

use nix::{
    sys::memfd::{MFdFlags, memfd_create},
    unistd::Pid,
};

use super::{Request, Stack, reader};
use crate::system::process;

/// Once the readers of one run have taken so long, the later ones use only the symbol tables.
const MAX_TIME_WITH_DEBUG_INFORMATION: Duration = Duration::from_secs(120);
/// Between two reports, so that a runner has told of the first test before the next stack comes.
const MIN_GAP: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct Readers {
    waiting: VecDeque<Request>,
    running: Option<Reader>,
    spent: Duration,
    last_ended: Option<Instant>,
}

struct Reader {
    thread: Pid,
    child: Child,
    output: File,
    started: Instant,
}

impl Readers {
    pub fn ask(&mut self, request: Request) {
        self.waiting.push_back(request);
    }

    pub fn are_busy(&self) -> bool {
        self.running.is_some() || !self.waiting.is_empty()
    }

    /// Gives a thread whose reader could not be started.
    pub fn start_next(&mut self) -> Option<(Pid, Stack)> {
        let mut request = self.waiting.pop_front_if(|_| self.running.is_none())?;
        request.uses_debug_information = self.spent < MAX_TIME_WITH_DEBUG_INFORMATION;
        request.pause =
            (self.last_ended).map_or(Duration::ZERO, |it| MIN_GAP.saturating_sub(it.elapsed()));
        let started = Reader::start(&request).map(|it| self.running = Some(it));
        Some((request.thread(), Stack::unread(&started.err()?)))
    }

    /// If the process that has ended is the reader, gives its thread and the stack.
    pub fn finish(&mut self, ended: Pid) -> Option<(Pid, Stack)> {
        let reader =
            (self.running).take_if(|it| it.child.id() == ended.as_raw().cast_unsigned())?;
        self.spent += reader.started.elapsed();
        self.last_ended = Some(Instant::now());
        Some((reader.thread, reader.finish()))
    }
}

impl Reader {
    fn start(request: &Request) -> io::Result<Self> {
        // Only the tracer may be allowed to open it.
        let memory = File::open(process::path(request.thread(), "mem"))?;
        let output = File::from(memfd_create("stack", MFdFlags::MFD_CLOEXEC)?);
        let child = Command::new("/proc/self/exe")
            .env(reader::REQUEST_VARIABLE, serde_json::to_string(request)?)
            .stdin(memory)
            .stdout(output.try_clone()?)
            .stderr(Stdio::null())
            .spawn()?;
        Ok(Self {
            thread: request.thread(),
            child,
            output,
            started: Instant::now(),
        })
    }

    fn finish(mut self) -> Stack {
        let _ = (self.child.wait(), self.output.rewind());
        let lines = BufReader::new(self.output).lines().map_while(Result::ok);
        let last = lines
            .filter_map(|line| serde_json::from_str(&line).ok())
            .last();
        last.unwrap_or_else(|| Stack::unread(&"its reader failed"))
    }
}
