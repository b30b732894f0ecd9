//! Reads the files of a tar as they stream by.

use std::io::{self, BufReader, Read, Take};

use tar::{Archive, EntryType};

use super::{Allowance, OnEntry, Stop};

/// For all that lies between two files. The `tar` crate holds a long name in memory, however long.
const MAX_HEADER_BYTES: u64 = 4 << 20;

pub fn read(stream: impl Read, unpacked: &Allowance, on_entry: &mut OnEntry) -> Result<(), Stop> {
    let headers = Allowance::new(MAX_HEADER_BYTES, "a tar's header");
    let mut archive = Archive::new(headers.meter(BufReader::new(stream)));
    // Read on past the end mark, to a tar that was appended and to the checksum of a `.tar.gz`.
    archive.set_ignore_zeros(true);
    for entry in archive.entries()? {
        let entry = entry?;
        let path = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        let path = path.trim_start_matches("./").trim_start_matches('/');
        let (kind, size) = (entry.header().entry_type(), entry.size());
        headers.renew(match kind {
            EntryType::GNUSparse => entry.header().entry_size()?,
            _ => size,
        });
        let mut bytes = Whole(entry.take(size));
        match kind {
            EntryType::Regular | EntryType::Continuous => on_entry(path, Ok(&mut bytes))?,
            // Its holes unpack to zeros.
            EntryType::GNUSparse => on_entry(path, Ok(&mut unpacked.meter(bytes)))?,
            _ => {}
        }
    }
    Ok(())
}

/// Fails if an entry ends before its stated size, which the `tar` crate lets pass.
struct Whole<R>(Take<R>);

impl<R: Read> Read for Whole<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.read(buffer)? {
            0 if self.0.limit() > 0 && !buffer.is_empty() => {
                Err(io::ErrorKind::UnexpectedEof.into())
            }
            count => Ok(count),
        }
    }
}
