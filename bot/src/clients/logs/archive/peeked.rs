//! A reader whose first bytes can be looked at before they are read.

use std::io::{self, Cursor, Read};
use std::sync::Arc;

pub struct Peeked<R> {
    head: Cursor<Vec<u8>>,
    source: R,
    /// What follows the head.
    rest: Rest,
}

enum Rest {
    Open,
    Ended,
    /// The source is not asked again: a decoder that has failed may go on with nonsense.
    Failed(Arc<io::Error>),
}

impl<R: Read> Peeked<R> {
    /// An error within the first `length` bytes waits its turn, so the bytes before it still count.
    pub fn new(mut source: R, length: usize) -> Self {
        let mut head = Vec::with_capacity(length);
        let rest = match source.by_ref().take(length as u64).read_to_end(&mut head) {
            Ok(count) if count == length => Rest::Open,
            Ok(_) => Rest::Ended,
            Err(error) => Rest::Failed(error.into()),
        };
        let head = Cursor::new(head);
        Self { head, source, rest }
    }

    pub fn head(&self) -> &[u8] {
        self.head.get_ref()
    }

    pub fn source(&self) -> &R {
        &self.source
    }
}

impl<R: Read> Read for Peeked<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.head.read(buffer)?;
        if count > 0 || buffer.is_empty() {
            return Ok(count);
        }
        match &self.rest {
            Rest::Ended => Ok(0),
            Rest::Failed(error) => Err(io::Error::new(error.kind(), error.clone())),
            Rest::Open => match self.source.read(buffer) {
                Err(error) if error.kind() != io::ErrorKind::Interrupted => {
                    self.rest = Rest::Failed(error.into());
                    self.read(buffer)
                }
                result => result,
            },
        }
    }
}
