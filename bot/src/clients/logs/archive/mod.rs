//! Unpacks archives, and the archives inside them, into named readers.
//!
//! Formats are told by content. A name is only a label: nothing is written to it. Whatever cannot
//! be read is visited as [`Content::Unreadable`], or fails in its reader, and the rest goes on.

mod allowance;
mod format;
mod peeked;
mod tar;
#[cfg(test)]
mod tests;
mod zip;

use std::cell::Cell;
use std::fs::File;
use std::io::{self, ErrorKind, Read};

use self::allowance::Allowance;
use self::format::Format;
pub(super) use self::peeked::Peeked;

/// Visits each file in `source`, or `source` itself if it is no archive. Fails only if `visit` does.
pub fn unpack(name: &str, source: Source, limits: Limits, visit: &mut Visitor) -> io::Result<()> {
    let mut unpacker = Unpacker {
        limits,
        entries: 0,
        index_room: &Cell::new(limits.index_bytes),
        unpacked: &Allowance::new(limits.bytes, "unpacked data"),
        visit,
    };
    unpacker.read(name, source, 0)
}

/// Takes a name such as `ci.zip/job/1_test.txt.gz`, and what is there. An error ends the unpacking.
pub type Visitor<'a> = dyn FnMut(&str, Content<'_>) -> io::Result<()> + 'a;

pub enum Content<'a> {
    Text(&'a mut dyn Read),
    /// A program, a core file, an image or the like.
    Binary(&'a mut dyn Read),
    /// It is not followed, since it may lead in a circle or far away.
    LinkToFolder,
    /// For an archive, this follows the entries that could be read.
    Unreadable(io::Error),
}

pub enum Source<'a> {
    /// A regular file, at its start.
    File(File),
    Stream(&'a mut dyn Read),
}

impl Read for Source<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::File(file) => file.read(buffer),
            Self::Stream(stream) => stream.read(buffer),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Limits {
    /// How many layers are taken off. A `.tar.gz` has two.
    pub depth: usize,
    /// How much may come out of decompression, in all layers together.
    pub bytes: u64,
    /// How many files are looked at, in all layers together.
    pub entries: u64,
    /// For the indexes of a zip and of the zips that it is in, which are held in memory.
    pub index_bytes: u64,
    /// For the window of xz or zstd, which is held in memory for each layer. A power of two.
    pub window_bytes: u32,
}

struct Unpacker<'a, 'v> {
    limits: Limits,
    entries: u64,
    index_room: &'a Cell<u64>,
    unpacked: &'a Allowance,
    visit: &'a mut Visitor<'v>,
}

/// Why a file was not read to its end.
enum Stop {
    Unreadable(io::Error),
    VisitorFailed(io::Error),
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        Self::Unreadable(error)
    }
}

/// Takes an entry's path within its archive, and its bytes or the reason why there are none.
type OnEntry<'a> = dyn FnMut(&str, io::Result<&mut dyn Read>) -> Result<(), Stop> + 'a;

impl Unpacker<'_, '_> {
    fn read(&mut self, name: &str, source: Source, depth: usize) -> io::Result<()> {
        match self.try_read(name, source, depth) {
            Ok(()) => Ok(()),
            Err(Stop::Unreadable(cause)) => (self.visit)(name, Content::Unreadable(cause)),
            Err(Stop::VisitorFailed(error)) => Err(error),
        }
    }

    fn try_read(&mut self, name: &str, source: Source, depth: usize) -> Result<(), Stop> {
        let mut stream = Peeked::new(source, format::HEAD_BYTES);
        let (unpacked, index_room) = (self.unpacked, self.index_room);
        match Format::of(stream.head()) {
            Format::Text => self.hand_over(name, Content::Text(&mut stream)),
            Format::Binary => self.hand_over(name, Content::Binary(&mut stream)),
            Format::Unsupported(format) => refuse(
                ErrorKind::Unsupported,
                format!("it is packed with {format}, which Alibi does not read; unpack it first"),
            ),
            _ if depth == self.limits.depth => refuse(
                ErrorKind::FileTooLarge,
                format!("it is packed more than {depth} layers deep; unpack the outer ones first"),
            ),
            Format::Compressed(compression) => {
                let decoder = compression.decoder(stream, self.limits.window_bytes)?;
                let mut inner = unpacked.meter(decoder);
                self.try_read(name, Source::Stream(&mut inner), depth + 1)
            }
            Format::Tar => tar::read(stream, unpacked, &mut |path, entry| {
                self.read_entry(&format!("{name}/{path}"), entry, depth + 1)
            }),
            Format::Zip => zip::read(stream, unpacked, index_room, &mut |path, entry| {
                self.read_entry(&format!("{name}/{path}"), entry, depth + 1)
            }),
        }
    }

    fn read_entry(
        &mut self,
        name: &str,
        entry: io::Result<&mut dyn Read>,
        depth: usize,
    ) -> Result<(), Stop> {
        // One error for the archive, and not one for each entry that is left.
        self.unpacked.left()?;
        self.entries += 1;
        if self.entries > self.limits.entries {
            let reason = format!("stopped at the limit of {} files", self.limits.entries);
            return refuse(ErrorKind::FileTooLarge, reason);
        }
        match entry {
            Ok(bytes) => {
                (self.read(name, Source::Stream(bytes), depth)).map_err(Stop::VisitorFailed)
            }
            Err(cause) => self.hand_over(name, Content::Unreadable(cause)),
        }
    }

    fn hand_over(&mut self, name: &str, content: Content) -> Result<(), Stop> {
        (self.visit)(name, content).map_err(Stop::VisitorFailed)
    }
}

fn refuse(kind: ErrorKind, reason: String) -> Result<(), Stop> {
    Err(io::Error::new(kind, reason).into())
}
