//! Gives the frames of one module their functions, files and lines.

use std::{
    cmp::Reverse,
    fs::File,
    path::{Path, PathBuf},
};

use addr2line::Loader;
use cpp_demangle::DemangleOptions;
use object::{Object, ObjectSymbol, SymbolKind};

use super::{Call, MAX_FRAMES, modules::Module};
use crate::system::sys;

const MAX_NAME_BYTES: usize = 2000;
const DEBUG_FOLDER: &str = "/usr/lib/debug";

/// Frames, each with its address as the module's file has it.
pub type Frames<'a> = [(u64, &'a mut Vec<Call>)];

pub fn from_symbols(module: &Module, frames: &mut Frames) -> Option<()> {
    name_by_symbols(&module.elf()?, frames);
    Some(())
}

pub fn from_debug_information(module: &Module, frames: &mut Frames) -> Option<()> {
    let elf = module.elf()?;
    let path = if elf.has_debug_symbols() {
        module.source.clone()
    } else {
        separate_file(&elf, &module.path)?
    };
    if frames
        .iter()
        .any(|(_, calls)| calls.iter().any(|it| it.function.is_none()))
    {
        let bytes = sys::map(&File::open(&path).ok()?).ok()?;
        name_by_symbols(&object::File::parse(&*bytes).ok()?, frames);
    }
    let loader = Loader::new(path).ok()?;
    for (address, calls) in frames {
        let mut found = calls_at(&loader, *address);
        // The symbol has the whole name, where the debug information may have only its last part.
        let symbol = calls.last().and_then(|it| it.function.clone());
        if let Some(outermost) = found.last_mut() {
            outermost.function = symbol.or(outermost.function.take());
            **calls = found;
        }
    }
    Some(())
}

/// Only a symbol that spans the address counts. In a stripped library, the nearest is another function's.
fn name_by_symbols(elf: &object::File, frames: &mut Frames) {
    let mut best = vec![None; frames.len()];
    for symbol in elf
        .dynamic_symbols()
        .chain(elf.symbols())
        .filter(|it| it.kind() == SymbolKind::Text)
    {
        let spans = |address: u64| {
            address
                .checked_sub(symbol.address())
                .is_some_and(|it| it < symbol.size())
        };
        for (best, _) in best
            .iter_mut()
            .zip(&*frames)
            .filter(|(_, (address, _))| spans(*address))
        {
            let name = symbol
                .name()
                .unwrap_or_default()
                .split('@')
                .next()
                .unwrap_or_default();
            // Of a function's aliases, people know the public one, such as `raise` and not `__GI_raise`.
            *best = (*best).max(Some((
                symbol.is_global(),
                !symbol.is_weak(),
                Reverse(name.len()),
                name,
            )));
        }
    }
    for (best, (_, calls)) in best.into_iter().zip(frames) {
        if let (Some((.., name)), [call @ Call { function: None, .. }]) = (best, &mut calls[..]) {
            call.function = Some(demangled(name));
        }
    }
}

/// The innermost first.
fn calls_at(loader: &Loader, address: u64) -> Vec<Call> {
    let Ok(mut frames) = loader.find_frames(address) else {
        return Vec::new();
    };
    let frames = std::iter::from_fn(|| frames.next().ok()?).take(MAX_FRAMES);
    let calls = frames.map(|frame| Call {
        function: frame
            .function
            .and_then(|it| Some(demangled(&it.raw_name().ok()?))),
        place: frame
            .location
            .and_then(|it| Some((it.file?.to_owned(), it.line?))),
    });
    calls.collect()
}

/// Where `objcopy --only-keep-debug` or a distribution's package has put the debug information.
fn separate_file(elf: &object::File, module: &Path) -> Option<PathBuf> {
    let id = elf.build_id().ok()?;
    let by_id = id.and_then(|it| it.split_first()).map(|(first, rest)| {
        let rest = String::from_iter(rest.iter().map(|byte| format!("{byte:02x}")));
        PathBuf::from(format!("{DEBUG_FOLDER}/.build-id/{first:02x}/{rest}.debug"))
    });
    let link = elf
        .gnu_debuglink()
        .ok()?
        .and_then(|(name, _)| str::from_utf8(name).ok());
    let beside = ["", ".debug"]
        .into_iter()
        .filter_map(|folder| Some(module.parent()?.join(folder).join(link?)));
    // A file that an earlier build left would give wrong names.
    let is_its = |path: &PathBuf| {
        let bytes = File::open(path).and_then(|it| sys::map(&it));
        bytes.is_ok_and(|it| object::File::parse(&*it).is_ok_and(|it| it.build_id() == Ok(id)))
    };
    by_id.into_iter().chain(beside).find(is_its)
}

/// Without the types of its parameters.
fn demangled(symbol: &str) -> String {
    let rust = rustc_demangle::try_demangle(symbol)
        .ok()
        .map(|it| format!("{it:#}"));
    let cpp = || {
        let options = DemangleOptions::new().no_params().no_return_type();
        // A plain name such as `f` would be read as a type.
        let parsed = cpp_demangle::Symbol::new(symbol)
            .ok()
            .filter(|_| symbol.starts_with("_Z"))?;
        parsed.demangle_with_options(&options).ok()
    };
    let name = rust.or_else(cpp).filter(|it| it.len() <= MAX_NAME_BYTES);
    name.unwrap_or_else(|| symbol[..symbol.floor_char_boundary(MAX_NAME_BYTES)].to_owned())
}
