//! The case that pytest was running. It keeps the name in a variable, which its output may never show.

use nix::unistd::Pid;
use object::{Object, ObjectSymbol};
use procfs::process::MMapPath;
use serde::{Deserialize, Serialize};

use super::{memory::Memory, modules::Modules};
use crate::system::process;

const CASE: &str = "PYTEST_CURRENT_TEST";
const MAX_VARIABLES: usize = 10_000;

#[derive(Debug, Serialize, Deserialize)]
pub struct Running {
    pub case: String,
    /// It is one of xdist's workers.
    pub is_worker: bool,
    /// It is a program that the case started.
    pub is_inherited: bool,
}

pub fn running(thread: Pid, memory: &Memory, modules: &mut Modules) -> Option<Running> {
    let at_start = process::variables(thread).unwrap_or_default();
    let inherited = at_start
        .iter()
        .find(|(name, _)| name == CASE)
        .and_then(|(_, it)| it.to_str());
    let present = present_variables(memory, modules).unwrap_or_default();
    let value = |name: &str| {
        present
            .iter()
            .find_map(|it| it.strip_prefix(name)?.strip_prefix('='))
    };
    let running = value(CASE).or(inherited)?;
    Some(Running {
        // It ends with the phase, as in `(setup)`.
        case: running.rsplit_once(" (")?.0.to_owned(),
        is_worker: value("PYTEST_XDIST_WORKER").is_some(),
        is_inherited: inherited == Some(running),
    })
}

/// Only those of Python.
fn present_variables(memory: &Memory, modules: &mut Modules) -> Option<Vec<String>> {
    let list = memory.word(address_of_variables(memory, modules)?)?;
    let entries = (list..)
        .step_by(8)
        .map_while(|it| memory.word(it).filter(|&entry| entry != 0));
    Some(
        entries
            .take(MAX_VARIABLES)
            .filter_map(|it| memory.text(it))
            .collect(),
    )
}

/// That of `environ`. A program that names it has a copy, which the C library then uses too.
fn address_of_variables(memory: &Memory, modules: &mut Modules) -> Option<u64> {
    let start_of = |prefix: &'static str| {
        let is_meant = move |path: &MMapPath| matches!(path, MMapPath::Path(it) if it.file_name().is_some_and(|name| name.to_string_lossy().starts_with(prefix)));
        memory
            .code()
            .find(|it| is_meant(&it.pathname))
            .map(|it| it.address.0)
    };
    let python = start_of("python").or(start_of("libpython"))?;
    let starts = [
        Some(python),
        start_of("libc.so"),
        start_of("libc-"),
        start_of("ld-musl"),
    ];
    starts.into_iter().flatten().find_map(|start| {
        let module = modules.load(start)?;
        let elf = module.elf()?;
        let symbol = (elf.dynamic_symbols())
            .find(|it| it.is_definition() && matches!(it.name(), Ok("environ" | "__environ")))?;
        Some(module.address_in_memory(symbol.address()))
    })
}
