//! The memory of the dying process.

use std::{
    fs::{self, File},
    io,
    os::{fd::AsFd, unix::fs::FileExt},
};

use anyhow::Result;
use nix::{libc, unistd::Pid};
use procfs::{
    FromBufRead,
    process::{MMPermissions, MemoryMap, MemoryMaps},
};

use crate::system::{
    fault::{Fault, Origin},
    process,
};

const MAX_TEXT_BYTES: usize = 4096;
/// How far below its stack one frame may reach, and how far above the end a thread counts as there.
const MAX_FRAME_BYTES: u64 = 64 << 20;
const STACK_END_BYTES: u64 = 64 << 10;

pub struct Memory {
    file: File,
    /// In the order of their addresses.
    pub maps: Vec<MemoryMap>,
}

impl Memory {
    pub fn new(thread: Pid) -> Result<Self> {
        let maps = fs::read(process::path(thread, "maps"))?;
        Ok(Self {
            file: io::stdin().as_fd().try_clone_to_owned()?.into(),
            maps: MemoryMaps::from_buf_read(String::from_utf8_lossy(&maps).as_bytes())?.0,
        })
    }

    pub fn word(&self, address: u64) -> Option<u64> {
        let mut bytes = [0; 8];
        self.file.read_exact_at(&mut bytes, address).ok()?;
        Some(u64::from_ne_bytes(bytes))
    }

    /// A string of C.
    pub fn text(&self, address: u64) -> Option<String> {
        let mut bytes = [0; MAX_TEXT_BYTES];
        let read = self.file.read_at(&mut bytes, address).ok()?;
        let end = memchr::memchr(0, &bytes[..read])?;
        Some(String::from_utf8_lossy(&bytes[..end]).into_owned())
    }

    pub fn code_at(&self, address: u64) -> Option<&MemoryMap> {
        self.code()
            .find(|it| (it.address.0..it.address.1).contains(&address))
    }

    pub fn code(&self) -> impl Iterator<Item = &MemoryMap> {
        (self.maps.iter()).filter(|it| it.perms.contains(MMPermissions::EXECUTE))
    }

    /// Whether a fault is just below a stack that its thread has used up.
    pub fn is_overflow(&self, fault: &Fault) -> bool {
        let (libc::SIGSEGV, Origin::Instruction(Some(address))) = (fault.signal, fault.origin)
        else {
            return false;
        };
        let sp = fault.registers.sp;
        let mut writable = (self.maps.iter()).filter(|it| it.perms.contains(MMPermissions::WRITE));
        let stack = writable.find(|it| it.address.1 > sp.max(address));
        stack.is_some_and(
            |&MemoryMap {
                 address: (end, _), ..
             }| {
                let is_used_up =
                    sp < end + STACK_END_BYTES && end.saturating_sub(sp) < MAX_FRAME_BYTES;
                is_used_up && (sp.saturating_sub(STACK_END_BYTES)..end).contains(&address)
            },
        )
    }
}
