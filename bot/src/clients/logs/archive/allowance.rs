//! A number of bytes that several readers share, so that a small archive cannot do endless work.

use std::cell::Cell;
use std::io::{self, Read, Seek, SeekFrom};

use indicatif::BinaryBytes;

pub struct Allowance {
    limit: u64,
    /// What is limited, for the error.
    subject: &'static str,
    /// `None` once a reader had more to give.
    left: Cell<Option<u64>>,
}

impl Allowance {
    pub fn new(limit: u64, subject: &'static str) -> Self {
        Self {
            limit,
            subject,
            left: Cell::new(Some(limit)),
        }
    }

    /// A reader that draws on this allowance, and fails where it would overdraw.
    pub fn meter<R>(&self, reader: R) -> Metered<'_, R> {
        Metered {
            reader,
            allowance: self,
        }
    }

    /// Starts anew, with `extra` bytes on top of the limit.
    pub fn renew(&self, extra: u64) {
        self.left.set(Some(self.limit.saturating_add(extra)));
    }

    /// A new allowance with the same limit.
    pub fn another(&self, subject: &'static str) -> Self {
        Self::new(self.limit, subject)
    }

    pub fn left(&self) -> io::Result<u64> {
        self.left.get().ok_or_else(|| self.exceeded())
    }

    pub fn exceeded(&self) -> io::Error {
        let (limit, subject) = (BinaryBytes(self.limit), self.subject);
        let limit = limit.to_string().replace(".00", "");
        let reason = format!("stopped at the limit of {limit} for {subject}");
        io::Error::new(io::ErrorKind::FileTooLarge, reason)
    }
}

pub struct Metered<'a, R> {
    reader: R,
    allowance: &'a Allowance,
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // With nothing left, one byte tells whether the reader ends right at the limit.
        let wanted = self.allowance.left()?.max(1);
        let count = self.reader.by_ref().take(wanted).read(buffer)?;
        // The reader may have drawn on the same allowance meanwhile.
        let left = self.allowance.left()?.checked_sub(count as u64);
        self.allowance.left.set(left);
        self.allowance.left().map(|_| count)
    }
}

impl<R: Seek> Seek for Metered<'_, R> {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.reader.seek(position)
    }
}
