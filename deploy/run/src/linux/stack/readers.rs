//! Starts a reader for each stack that is asked for, one at a time, and keeps it to its limits.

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
use crate::linux::process;

const MAX_TIME: Duration = Duration::from_secs(20);
/// Once the readers of one run have taken so long, the later ones use only the symbol tables.
const MAX_TIME_WITH_DEBUG_INFORMATION: Duration = Duration::from_secs(120);

#[derive(Default)]
pub struct Readers {
    waiting: VecDeque<Request>,
    running: Option<Reader>,
    spent: Duration,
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

    pub fn is_reader(&self, id: Pid) -> bool {
        (self.running.as_ref()).is_some_and(|it| it.child.id() == id.as_raw().cast_unsigned())
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.running.as_ref().map(|it| it.started + MAX_TIME)
    }

    /// Starts or ends a reader where that is due. Gives a thread whose stack is done.
    pub fn tend(&mut self) -> Option<(Pid, Stack)> {
        if self.running.is_none() {
            let mut request = self.waiting.pop_front()?;
            request.uses_debug_information = self.spent < MAX_TIME_WITH_DEBUG_INFORMATION;
            match Reader::start(&request) {
                Ok(reader) => self.running = Some(reader),
                Err(error) => return Some((request.thread(), Stack::unread(&error))),
            }
        }
        let is_over = |it: &mut Reader| it.started.elapsed() >= MAX_TIME || !matches!(it.child.try_wait(), Ok(None));
        let reader = self.running.take_if(is_over)?;
        self.spent += reader.started.elapsed();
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
        Ok(Self { thread: request.thread(), child, output, started: Instant::now() })
    }

    fn finish(mut self) -> Stack {
        let _ = (self.child.kill(), self.child.wait(), self.output.rewind());
        let lines = BufReader::new(self.output).lines().map_while(Result::ok);
        let last = lines.filter_map(|line| serde_json::from_str(&line).ok()).last();
        last.unwrap_or_else(|| Stack::unread(&"its reader failed"))
    }
}
