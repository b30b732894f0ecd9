//! Walks a stack from its innermost frame outwards, through signal handlers.

use framehop::{CacheNative, FrameAddress, Unwinder as _};

use super::{MAX_FRAMES, Request, memory::Memory, modules::Modules};
use crate::system::{
    arch::{self, Registers},
    fault::Fault,
};

pub struct Walk {
    pub steps: Vec<Step>,
    /// The outermost fault that it passed. The steps before it were a handler's, and are dropped.
    pub fault: Option<Fault>,
    pub is_cut: bool,
}

pub struct Step {
    pub pc: u64,
    /// An address within the instruction. A caller's `pc` is already past it.
    pub probe: u64,
    pub is_signal: bool,
}

pub fn walk(request: &Request, memory: &Memory, modules: &mut Modules) -> Walk {
    let read = |address| memory.word(address);
    let mut walk = Walk {
        steps: Vec::new(),
        fault: None,
        is_cut: false,
    };
    let mut cache = CacheNative::new();
    // With each frame's registers, whether it was interrupted rather than calling.
    let mut next = Some((request.registers, true));
    // A damaged stack may lead in a circle.
    for _ in 0..4 * MAX_FRAMES {
        let Some((registers, was_interrupted)) = next else {
            return walk;
        };
        let fault = request
            .faults
            .iter()
            .find(|it| it.registers.is_at(&registers));
        if was_interrupted && fault.is_some() {
            walk.fault = fault.copied();
            walk.steps.clear();
        }
        let pc = registers.pc;
        let is_signal =
            !was_interrupted && read(pc) == Some(u64::from_ne_bytes(arch::SIGNAL_RETURN));
        let probe = if was_interrupted || is_signal {
            pc
        } else {
            pc.saturating_sub(1)
        };
        let is_code = memory.code_at(probe).is_some();
        if !is_code && !was_interrupted {
            return walk;
        }
        modules.load(probe);
        walk.steps.push(Step {
            pc,
            probe,
            is_signal,
        });
        next = match () {
            () if is_signal => Registers::interrupted(registers.sp, read).map(|it| (it, true)),
            // A call through a bad pointer.
            () if !is_code => registers.before_call(read).map(|it| (it, false)),
            () => {
                let address = FrameAddress::from_return_address(pc).filter(|_| !was_interrupted);
                let address = address.unwrap_or(FrameAddress::InstructionPointer(pc));
                let mut unwound = registers.for_unwinder();
                let caller =
                    (modules.unwinder).unwind_frame(address, &mut unwound, &mut cache, &mut |it| {
                        read(it).ok_or(())
                    });
                (caller.ok().flatten()).map(|pc| (Registers::from_unwinder(pc, &unwound), false))
            }
        };
    }
    walk.is_cut = true;
    walk
}
