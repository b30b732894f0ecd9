//! The process that reads one stack. Its input is the memory of the dying process.

use std::io::{self, Write};

use anyhow::Result;
use nix::{
    sys::{
        prctl,
        resource::{Resource, setrlimit},
        signal::{SigSet, Signal},
    },
    unistd::alarm,
};

use super::{Call, Frame, Request, Stack, memory::Memory, modules::Modules, names, pytest, walk};
use crate::system::{process, sys};

pub const REQUEST_VARIABLE: &str = "ALIBI_RUN_READ_STACK";
const MAX_SECONDS: u32 = 20;
/// Mapped files do not count.
const MAX_MEMORY_BYTES: u64 = 1 << 30;

/// Does a reader's work and exits, if this process is one.
pub fn serve_if_asked() {
    if let Ok(request) = std::env::var(REQUEST_VARIABLE) {
        let _ = prctl::set_pdeathsig(Signal::SIGKILL);
        let _ = setrlimit(Resource::RLIMIT_DATA, MAX_MEMORY_BYTES, MAX_MEMORY_BYTES);
        let _ = setrlimit(Resource::RLIMIT_CORE, 0, 0);
        sys::set_ignored(Signal::SIGALRM, false);
        let _ = SigSet::all().thread_unblock();
        alarm::set(MAX_SECONDS);
        std::process::exit(serve(&request).is_err().into());
    }
}

fn serve(request: &str) -> Result<()> {
    let request: Request = serde_json::from_str(request)?;
    std::thread::sleep(request.pause);
    let memory = Memory::new(request.thread())?;
    let mut modules = Modules::new(request.thread(), &memory);
    let walk = walk::walk(&request, &memory, &mut modules);
    let frame = |step: &walk::Step| Frame {
        address: step.pc,
        is_signal: step.is_signal,
        module: modules
            .at(step.probe)
            .map(|it| (it.path.display().to_string(), it.own_address(step.pc))),
        calls: vec![Call::default()],
    };
    let mut stack = Stack {
        frames: walk.steps.iter().map(frame).collect(),
        fault: walk.fault,
        has_overflowed: walk.fault.is_some_and(|it| memory.is_overflow(&it)),
        is_cut: walk.is_cut,
        ..Stack::default()
    };
    publish(&stack)?;
    if stack.fault.is_none() {
        return Ok(());
    }
    stack.pytest = pytest::running(request.thread(), &memory, &mut modules);
    stack.is_fork = process::is_fork(request.thread());

    // The cheap names of all frames come first, in case the time runs out.
    let namers = [names::from_symbols, names::from_debug_information];
    for name in &namers[..1 + usize::from(request.uses_debug_information)] {
        for module in modules.loaded() {
            let frames = walk.steps.iter().zip(&mut stack.frames);
            let own = frames.filter(|(step, _)| module.holds(step.probe));
            let mut own = Vec::from_iter(
                own.map(|(step, frame)| (module.own_address(step.probe), &mut frame.calls)),
            );
            if !own.is_empty() {
                name(module, &mut own);
            }
            publish(&stack)?;
        }
    }
    Ok(())
}

fn publish(stack: &Stack) -> Result<()> {
    Ok(writeln!(io::stdout(), "{}", serde_json::to_string(stack)?)?)
}
