//! The stack of a dying thread.
//!
//! Reading one means parsing files that may be huge or damaged. So `alibi-run` starts itself again
//! as a *reader*, with limits on time and memory. The reader prints the stack anew each time it has
//! learnt more, and the last whole version counts.

mod memory;
mod modules;
mod names;
mod pytest;
mod reader;
mod readers;
mod walk;

use std::{fmt, time::Duration};

use nix::unistd::Pid;
use serde::{Deserialize, Serialize};

pub use self::{reader::serve_if_asked, readers::Readers};
use super::{arch::Registers, fault::Fault};
use crate::report::printable;

/// As many as the scanner keeps.
const MAX_FRAMES: usize = 128;

#[derive(Debug, Serialize, Deserialize)]
pub struct Request {
    thread: i32,
    registers: Registers,
    /// The thread's own, the latest last.
    faults: Vec<Fault>,
    uses_debug_information: bool,
    /// How long the reader waits first.
    pause: Duration,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Stack {
    /// The fault that the thread had not got over. The frames start there, below any handler's.
    pub fault: Option<Fault>,
    pub has_overflowed: bool,
    pub pytest: Option<pytest::Running>,
    /// The process is a copy of its parent, and has started no program.
    is_fork: bool,
    frames: Vec<Frame>,
    is_cut: bool,
    /// Why there are no frames.
    obstacle: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Frame {
    address: u64,
    /// It is where a signal handler returns to.
    is_signal: bool,
    /// The program or library, and the address as its file has it.
    module: Option<(String, u64)>,
    /// The functions that were inlined here, and last the one that holds them.
    calls: Vec<Call>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Call {
    function: Option<String>,
    place: Option<(String, u32)>,
}

impl Request {
    pub fn new(thread: Pid, registers: Registers, faults: &[Fault]) -> Self {
        let thread = thread.as_raw();
        Self {
            thread,
            registers,
            faults: faults
                .iter()
                .copied()
                .filter(|it| it.thread == thread)
                .collect(),
            uses_debug_information: true,
            pause: Duration::ZERO,
        }
    }

    fn thread(&self) -> Pid {
        Pid::from_raw(self.thread)
    }
}

impl Stack {
    fn unread(obstacle: &dyn fmt::Display) -> Self {
        Self {
            obstacle: Some(obstacle.to_string()),
            ..Self::default()
        }
    }

    pub fn shows_abort(&self) -> bool {
        self.functions()
            .any(|it| matches!(it, "abort" | "__GI_abort"))
    }

    /// Whether a test's case started the process, rather than running in it.
    pub fn is_of_a_cases_child(&self) -> bool {
        let is_runners = |it: &str| it.starts_with("testing::") || it.starts_with("Catch::");
        match &self.pytest {
            Some(pytest) => pytest.is_inherited || self.is_fork,
            None => self.is_fork && self.functions().any(is_runners),
        }
    }

    fn functions(&self) -> impl Iterator<Item = &str> {
        let calls = self.frames.iter().flat_map(|it| &it.calls);
        calls.filter_map(|it| it.function.as_deref())
    }
}

impl fmt::Display for Stack {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lines =
            (self.frames.iter()).flat_map(|frame| frame.calls.iter().map(|call| frame.line(call)));
        for (number, line) in lines.by_ref().take(MAX_FRAMES).enumerate() {
            writeln!(f, "    #{number} {}", printable(&line))?;
        }
        if self.is_cut || lines.next().is_some() {
            writeln!(f, "    (deeper frames are left out)")?;
        }
        self.obstacle
            .iter()
            .try_for_each(|it| writeln!(f, "    (no frames: {it})"))
    }
}

impl Frame {
    fn line(&self, call: &Call) -> String {
        let function = call.function.as_deref().unwrap_or("??");
        let place = match (&call.place, &self.module) {
            _ if self.is_signal => return "<signal handler called>".to_owned(),
            (Some((file, line)), _) => format!(" at {file}:{line}"),
            (None, Some((module, offset))) => format!(" ({module}+{offset:#x})"),
            (None, None) => String::new(),
        };
        format!("{:#014x} in {function}{place}", self.address)
    }
}
