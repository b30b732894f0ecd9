//! All that differs between x86-64 and arm64.

use nix::libc::user_regs_struct;
use serde::{Deserialize, Serialize};

pub use self::native::*;

/// The registers that unwinding starts from.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Registers {
    pub pc: u64,
    pub sp: u64,
    pub frame_pointer: u64,
    /// Only arm64 has it.
    pub link: u64,
}

impl Registers {
    pub fn is_at(&self, other: &Registers) -> bool {
        (self.pc, self.sp) == (other.pc, other.sp)
    }
}

#[cfg(target_arch = "x86_64")]
mod native {
    use super::*;

    /// `mov $15, %rax; syscall`, by which a signal handler returns.
    pub const SIGNAL_RETURN: [u8; 8] = [0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f];
    /// `mov $59, %eax; syscall`.
    pub const EXEC: [u8; 8] = [0xb8, 59, 0, 0, 0, 0x0f, 0x05, 0xcc];

    pub fn prepare_exec(all: &mut user_regs_struct, path: u64, args: u64, variables: u64) {
        (all.rdi, all.rsi, all.rdx) = (path, args, variables);
    }

    pub fn system_call(all: &user_regs_struct) -> u64 {
        all.orig_rax
    }

    impl Registers {
        pub fn of(all: &user_regs_struct) -> Self {
            Self {
                pc: all.rip,
                sp: all.rsp,
                frame_pointer: all.rbp,
                link: 0,
            }
        }

        /// Those in the `ucontext_t` that a handler returns to.
        pub fn interrupted(sp: u64, read: impl Fn(u64) -> Option<u64>) -> Option<Self> {
            let saved = |index: u64| read(sp.checked_add(40 + 8 * index)?);
            Some(Self {
                pc: saved(16)?,
                sp: saved(15)?,
                frame_pointer: saved(10)?,
                link: 0,
            })
        }

        /// The caller's, right after a call.
        pub fn before_call(self, read: impl Fn(u64) -> Option<u64>) -> Option<Self> {
            Some(Self {
                pc: read(self.sp)?,
                sp: self.sp.checked_add(8)?,
                ..self
            })
        }

        pub fn for_unwinder(self) -> framehop::UnwindRegsNative {
            framehop::UnwindRegsNative::new(self.pc, self.sp, self.frame_pointer)
        }

        pub fn from_unwinder(pc: u64, unwound: &framehop::UnwindRegsNative) -> Self {
            Self {
                pc,
                sp: unwound.sp(),
                frame_pointer: unwound.bp(),
                link: 0,
            }
        }
    }
}

#[cfg(target_arch = "aarch64")]
mod native {
    use framehop::aarch64::PtrAuthMask;

    use super::*;

    /// `mov x8, #139; svc #0`, by which a signal handler returns.
    pub const SIGNAL_RETURN: [u8; 8] = [0x68, 0x11, 0x80, 0xd2, 0x01, 0, 0, 0xd4];
    /// `mov x0, x3; svc #0`. The kernel overwrites `x0` as the last `execve` returns.
    pub const EXEC: [u8; 8] = [0xe0, 0x03, 0x03, 0xaa, 0x01, 0, 0, 0xd4];
    /// A signed return address has its signature above these bits.
    const ADDRESS_BITS: u64 = (1 << 48) - 1;

    pub fn prepare_exec(all: &mut user_regs_struct, path: u64, args: u64, variables: u64) {
        (all.regs[3], all.regs[1], all.regs[2], all.regs[8]) = (path, args, variables, 221);
    }

    pub fn system_call(all: &user_regs_struct) -> u64 {
        all.regs[8]
    }

    impl Registers {
        pub fn of(all: &user_regs_struct) -> Self {
            Self {
                pc: all.pc,
                sp: all.sp,
                frame_pointer: all.regs[29],
                link: all.regs[30],
            }
        }

        /// Those in the `ucontext_t` that a handler returns to, which follows a `siginfo_t`.
        pub fn interrupted(sp: u64, read: impl Fn(u64) -> Option<u64>) -> Option<Self> {
            let saved = |index: u64| read(sp.checked_add(128 + 184 + 8 * index)?);
            Some(Self {
                pc: saved(32)?,
                sp: saved(31)?,
                frame_pointer: saved(29)?,
                link: saved(30)?,
            })
        }

        /// The caller's, right after a call.
        pub fn before_call(self, _: impl Fn(u64) -> Option<u64>) -> Option<Self> {
            Some(Self {
                pc: self.link,
                ..self
            })
        }

        pub fn for_unwinder(self) -> framehop::UnwindRegsNative {
            let mask = PtrAuthMask(ADDRESS_BITS);
            framehop::UnwindRegsNative::new_with_ptr_auth_mask(
                mask,
                self.link,
                self.sp,
                self.frame_pointer,
            )
        }

        pub fn from_unwinder(pc: u64, unwound: &framehop::UnwindRegsNative) -> Self {
            Self {
                pc,
                sp: unwound.sp(),
                frame_pointer: unwound.fp(),
                link: unwound.lr(),
            }
        }
    }
}
