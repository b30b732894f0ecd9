//! The program and the libraries of the dying process, opened as the stack reaches them.

use std::{
    fs::File,
    ops::Range,
    path::{Path, PathBuf},
};

use framehop::{ExplicitModuleSectionInfo, MayAllocateDuringUnwind, Unwinder as _, UnwinderNative};
use memmap2::Mmap;
use nix::unistd::Pid;
use object::{Object, ObjectSection, ObjectSegment};
use procfs::process::{MMapPath, MemoryMap};

use super::memory::Memory;
use crate::system::{process, sys};

pub type Unwinder = UnwinderNative<Vec<u8>, MayAllocateDuringUnwind>;

pub struct Modules<'a> {
    pub unwinder: Unwinder,
    thread: Pid,
    memory: &'a Memory,
    loaded: Vec<Module>,
}

/// One range of code from one file.
pub struct Module {
    pub path: PathBuf,
    /// Where it can be opened, which a deleted program still can.
    pub source: PathBuf,
    range: Range<u64>,
    /// What the loader added to the file's addresses.
    bias: u64,
    bytes: Option<Mmap>,
}

impl<'a> Modules<'a> {
    pub fn new(thread: Pid, memory: &'a Memory) -> Self {
        Self {
            unwinder: Unwinder::new(),
            thread,
            memory,
            loaded: Vec::new(),
        }
    }

    /// In the order in which they were asked for.
    pub fn loaded(&self) -> &[Module] {
        &self.loaded
    }

    pub fn at(&self, address: u64) -> Option<&Module> {
        self.loaded.iter().find(|it| it.holds(address))
    }

    pub fn load(&mut self, address: u64) -> Option<&Module> {
        if self.at(address).is_none() {
            let module = Module::open(self.thread, self.memory.code_at(address)?)?;
            if let Some(sections) = module.unwind_sections() {
                let (range, bias) = (module.range.clone(), module.bias);
                (self.unwinder).add_module(framehop::Module::new(
                    String::new(),
                    range,
                    bias,
                    sections,
                ));
            }
            self.loaded.push(module);
        }
        self.at(address)
    }
}

impl Module {
    fn open(thread: Pid, map: &MemoryMap) -> Option<Self> {
        let path = match &map.pathname {
            MMapPath::Path(path) => path.as_path(),
            MMapPath::Vdso => Path::new("[vdso]"),
            _ => return None,
        };
        let is_gone = !path.exists() && process::link(thread, "exe").is_some_and(|it| it == path);
        let source = if is_gone {
            process::path(thread, "exe")
        } else {
            path.to_owned()
        };
        let mut module = Self {
            path: path.to_string_lossy().trim_end_matches(" (deleted)").into(),
            range: map.address.0..map.address.1,
            bias: map.address.0.wrapping_sub(map.offset),
            bytes: File::open(&source).and_then(|it| sys::map(&it)).ok(),
            source,
        };
        module.bias = module
            .bias
            .wrapping_sub(module.address_of_offset_zero(map).unwrap_or(0));
        Some(module)
    }

    pub fn elf(&self) -> Option<object::File<'_>> {
        object::File::parse(self.bytes.as_deref()?).ok()
    }

    pub fn holds(&self, address: u64) -> bool {
        self.range.contains(&address)
    }

    /// An address in memory, as the file has it.
    pub fn own_address(&self, address: u64) -> u64 {
        address.wrapping_sub(self.bias)
    }

    pub fn address_in_memory(&self, own: u64) -> u64 {
        own.wrapping_add(self.bias)
    }

    /// By the segment of code that this range shows.
    fn address_of_offset_zero(&self, map: &MemoryMap) -> Option<u64> {
        let shown = map.offset..map.offset + (map.address.1 - map.address.0);
        self.elf()?.segments().find_map(|segment| {
            let (offset, size) = segment.file_range();
            let is_shown = offset < shown.end && shown.start < offset.saturating_add(size);
            (is_shown && segment.permissions().executable())
                .then(|| segment.address().wrapping_sub(offset))
        })
    }

    fn unwind_sections(&self) -> Option<ExplicitModuleSectionInfo<Vec<u8>>> {
        let elf = self.elf().filter(|it| it.is_64())?;
        let range = |name| {
            elf.section_by_name(name)
                .map(|it| it.address()..it.address().saturating_add(it.size()))
        };
        let data = |name| {
            Some(
                elf.section_by_name(name)?
                    .uncompressed_data()
                    .ok()?
                    .into_owned(),
            )
        };
        let eh_frame = data(".eh_frame");
        Some(ExplicitModuleSectionInfo {
            text_svma: range(".text"),
            got_svma: range(".got"),
            eh_frame_svma: range(".eh_frame"),
            eh_frame_hdr_svma: range(".eh_frame_hdr"),
            eh_frame_hdr: data(".eh_frame_hdr"),
            debug_frame: eh_frame.is_none().then(|| data(".debug_frame")).flatten(),
            eh_frame,
            ..ExplicitModuleSectionInfo::default()
        })
    }
}
