//! Turns a log with a UTF-16 byte order mark into UTF-8, by `encoding_rs`.
//!
//! Any other log passes untouched, since decoding would copy every byte. The reader replaces
//! invalid bytes in the few lines that it gets.

use std::{borrow::Cow, mem};

use encoding_rs::{Encoding, UTF_8};

const UNIT_BYTES: usize = 2;

#[derive(Clone, Debug)]
pub enum Decoder {
    /// Holds the log's start while that is too short for a byte order mark.
    Start(Vec<u8>),
    Utf8,
    Utf16(Utf16Decoder),
}

impl Decoder {
    pub fn new() -> Self {
        Self::Start(Vec::new())
    }

    pub fn decode<'a>(&mut self, chunk: &'a [u8]) -> Cow<'a, [u8]> {
        match self {
            Self::Utf8 => chunk.into(),
            Self::Utf16(decoder) => decoder.decode(chunk).into_bytes().into(),
            Self::Start(start) => {
                start.extend_from_slice(chunk);
                if start.len() < UNIT_BYTES {
                    return Cow::default();
                }
                let start = mem::take(start);
                *self = match Encoding::for_bom(&start) {
                    Some((marked, _)) if marked != UTF_8 => Self::Utf16(Utf16Decoder::new(marked)),
                    _ => Self::Utf8,
                };
                self.decode(&start).into_owned().into()
            }
        }
    }
}

/// The streaming decoder of `encoding_rs`, made `Clone` as a [`Scanner`](super::Scanner) must be.
#[derive(Debug)]
pub struct Utf16Decoder {
    inner: encoding_rs::Decoder,
    /// The last whole unit and any byte after it. A clone reads these again to reach the same state.
    tail: Vec<u8>,
}

impl Utf16Decoder {
    fn new(encoding: &'static Encoding) -> Self {
        Self {
            inner: encoding.new_decoder_without_bom_handling(),
            tail: Vec::new(),
        }
    }

    fn decode(&mut self, chunk: &[u8]) -> String {
        let room = self.inner.max_utf8_buffer_length(chunk.len());
        let mut text = String::with_capacity(room.expect("chunks are small"));
        _ = self.inner.decode_to_string(chunk, &mut text, false);

        let kept = UNIT_BYTES + (self.tail.len() + chunk.len()) % UNIT_BYTES;
        self.tail.extend(&chunk[chunk.len().saturating_sub(kept)..]);
        self.tail.drain(..self.tail.len().saturating_sub(kept));
        text
    }
}

impl Clone for Utf16Decoder {
    fn clone(&self) -> Self {
        let mut clone = Self::new(self.inner.encoding());
        clone.decode(&self.tail);
        clone
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Decodes in chunks of every size, each chunk with a clone of the decoder before.
    #[track_caller]
    fn assert_decodes(log: &[u8], expected: &[u8]) {
        for chunk_bytes in 1..=log.len() {
            let (mut decoder, mut decoded) = (Decoder::new(), Vec::new());
            for chunk in log.chunks(chunk_bytes) {
                decoded.extend_from_slice(&decoder.decode(chunk));
                decoder = decoder.clone();
            }
            assert_eq!(decoded, expected, "in chunks of {chunk_bytes}");
        }
    }

    #[test]
    fn utf_16_is_decoded_wherever_it_is_cut_or_cloned() {
        let lone_surrogates = [0xD800, 0x61, 0xD800, 0xD800, 0xDC00, 0xDC00, 0x62];
        let text = "\u{feff}🔥a段é🔥🔥".encode_utf16();
        let units: Vec<u16> = text.chain(lone_surrogates).collect();
        for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
            let log: Vec<u8> = units.iter().copied().flat_map(to_bytes).collect();
            assert_decodes(&log, String::from_utf16_lossy(&units).as_bytes());
        }
    }

    #[test]
    fn all_else_passes_untouched() {
        for log in [&b"\xef\xbb\xbfAborted"[..], b"caf\xe9 \xff\xfe", b"A\0b\0"] {
            assert_decodes(log, log);
        }
    }
}
