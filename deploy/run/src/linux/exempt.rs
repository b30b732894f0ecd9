//! The programs that would behave otherwise under a tracer, and so are let go as they start.

use std::{
    collections::HashMap,
    fs::{self, File},
    os::unix::fs::{FileExt, MetadataExt},
};

use memchr::memmem;
use nix::{libc, sys::ptrace, unistd::Pid};
use object::{Object, ObjectSection, ObjectSymbol};
use procfs::process::Process;

use super::{
    arch::{self, Registers},
    process, sys,
};

/// LeakSanitizer and debuggers trace for themselves, and a thread can have only one tracer.
const SYMBOLS: [&str; 6] = [
    "__asan_init",
    "__lsan_init",
    "__hwasan_init",
    "__tsan_init",
    "__msan_init",
    "ptrace",
];
/// The same runtimes as libraries, linked or preloaded.
const LIBRARIES: [&str; 6] = [
    "libasan",
    "liblsan",
    "libhwasan",
    "libtsan",
    "libclang_rt.asan",
    "libclang_rt.tsan",
];
/// An emulator's stack is the same for every crash of its guest.
const EMULATORS: [&str; 2] = ["qemu-", "valgrind"];
/// The most that Linux passes to a program by default.
const MAX_VARIABLES_BYTES: usize = 2 << 20;
const MAX_REMEMBERED: usize = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exemption {
    /// It watches itself or others.
    Watches,
    /// doctest takes any tracer for a debugger, and sets off a breakpoint at each failed check.
    Breaks,
    /// It gains rights as it starts, as `sudo` does, and the kernel grants none to a traced program.
    Privileged,
}

#[derive(Default)]
pub struct Exemptions {
    /// By each program's file, and the time of its last change.
    known: HashMap<(u64, u64, i64, i64), Option<Exemption>>,
    variables: Vec<u8>,
}

impl Exemptions {
    pub fn of(&mut self, id: Pid) -> Option<Exemption> {
        let file = fs::metadata(process::path(id, "exe")).ok()?;
        if self.known.len() == MAX_REMEMBERED {
            self.known.clear();
        }
        let key = (file.dev(), file.ino(), file.ctime(), file.ctime_nsec());
        let of_file = *self
            .known
            .entry(key)
            .or_insert_with(|| of_program(id, file.mode()));
        let of_file = of_file.filter(|&it| it != Exemption::Breaks || !is_told_not_to_break(id));
        self.variables.resize(MAX_VARIABLES_BYTES, 0);
        of_file
            .or_else(|| preloads_sanitizer(id, &mut self.variables).then_some(Exemption::Watches))
    }
}

fn of_program(id: Pid, mode: u32) -> Option<Exemption> {
    let path = process::path(id, "exe");
    let has_capabilities = rustix::fs::getxattr(&path, "security.capability", &mut [0; 64]).is_ok();
    if mode & (libc::S_ISUID | libc::S_ISGID) != 0 || has_capabilities {
        return Some(Exemption::Privileged);
    }
    let name = process::name(id);
    let bytes = sys::map(&File::open(path).ok()?).ok()?;
    let is_emulator = EMULATORS.iter().any(|it| name.starts_with(it));
    let program = object::File::parse(&*bytes).ok()?;
    if is_emulator || watches(&program) {
        return Some(Exemption::Watches);
    }
    let is_doctest =
        holds(&program, ".rodata", "[doctest] ") || holds(&program, ".dynstr", "N7doctest");
    is_doctest.then_some(Exemption::Breaks)
}

fn holds(program: &object::File, section: &str, text: &str) -> bool {
    let bytes = program
        .section_by_name(section)
        .and_then(|it| it.data().ok());
    bytes.is_some_and(|it| memmem::find(it, text.as_bytes()).is_some())
}

fn is_told_not_to_break(id: Pid) -> bool {
    let words = process::words(id).unwrap_or_default();
    words.iter().any(|it| it == "--no-breaks" || it == "-nb")
}

fn watches(program: &object::File) -> bool {
    let is_telling = |name: &str| SYMBOLS.contains(&name.split('@').next().unwrap_or(name));
    let symbols = program.dynamic_symbols().chain(program.symbols());
    let mut needed = symbols.filter(|it| !(it.is_weak() && it.is_undefined()));
    // A sanitizer starts from this section, and is found by its own name when the symbols are gone.
    let starts_early = program.section_by_name(".preinit_array").is_some();
    LIBRARIES.iter().any(|it| holds(program, ".dynstr", it))
        || needed.any(|it| it.name().is_ok_and(is_telling))
        || starts_early && holds(program, ".rodata", "LeakSanitizer")
}

/// It runs for every program, and so takes the fewest calls.
fn preloads_sanitizer(id: Pid, buffer: &mut [u8]) -> bool {
    let read = File::open(process::path(id, "environ")).and_then(|it| it.read_at(buffer, 0));
    let variables = &buffer[..read.unwrap_or(0)];
    let is_at_start = |&at: &usize| at == 0 || variables[at - 1] == 0;
    let start = memmem::find_iter(variables, b"LD_PRELOAD=").find(is_at_start);
    let entry = start.and_then(|at| variables[at..].split(|&byte| byte == 0).next());
    entry.is_some_and(|entry| {
        LIBRARIES
            .iter()
            .any(|it| memmem::find(entry, it.as_bytes()).is_some())
    })
}

/// Makes a program that has just been loaded start over once it is let go, this time with its rights.
pub fn start_over(id: Pid) -> Option<()> {
    let memory = File::options()
        .read(true)
        .write(true)
        .open(process::path(id, "mem"))
        .ok()?;
    let mut all = ptrace::getregs(id).ok()?;
    let Registers { pc, sp, .. } = Registers::of(&all);
    // A new stack holds the number of arguments, then their list, then that of the variables.
    let mut count = [0; 8];
    memory.read_exact_at(&mut count, sp).ok()?;
    // A 32-bit program has no such stack.
    let count = u32::try_from(u64::from_ne_bytes(count)).ok()?;
    let (args, variables) = (sp + 8, sp + 8 * (u64::from(count) + 2));
    let path = *Process::new(id.as_raw())
        .and_then(|it| it.auxv())
        .ok()?
        .get(&libc::AT_EXECFN)?;
    memory.write_all_at(&arch::EXEC, pc).ok()?;
    arch::prepare_exec(&mut all, path, args, variables);
    ptrace::setregs(id, all).ok()
}
