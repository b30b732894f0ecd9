//! Tells a file's format from its first bytes.

use std::io::{self, BufReader, Read};

use bzip2::bufread::MultiBzDecoder;
use flate2::bufread::MultiGzDecoder;
use lzma_rust2::XzReader;

/// How much of a file [`Format::of`] needs.
pub const HEAD_BYTES: usize = 8 * 1024;
/// Random bytes have 9%, and a log has next to none.
const MAX_CONTROL_PERCENT: usize = 5;
/// What xz needs beside its window.
const XZ_OVERHEAD_KIB: u32 = 1024;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Text,
    Binary,
    Compressed(Compression),
    Tar,
    Zip,
    /// An archive that may hold logs, but that Alibi cannot open.
    Unsupported(&'static str),
}

impl Format {
    pub fn of(head: &[u8]) -> Self {
        match head {
            // First, since a tar starts with a file's name, which may look like anything below.
            _ if is_tar(head) => Self::Tar,
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Self::Zip,
            [0x1f, 0x8b, ..] => Self::Compressed(Compression::Gzip),
            [b'B', b'Z', b'h', b'1'..=b'9', ..] => Self::Compressed(Compression::Bzip2),
            [0xfd, b'7', b'z', b'X', ..] => Self::Compressed(Compression::Xz),
            // The second is a skippable frame, with which pzstd starts.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
                Self::Compressed(Compression::Zstd)
            }
            // The byte order marks of UTF-16.
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => Self::Text,
            _ => match OTHERS.iter().find(|(magic, _)| head.starts_with(magic)) {
                Some(&(_, format)) => format,
                None if has_many_controls(head) => Self::Binary,
                None => Self::Text,
            },
        }
    }
}

const OTHERS: &[(&[u8], Format)] = &[
    // A test may print any bytes into its JUnit XML.
    (b"<?xml", Format::Text),
    (b"<testsuite", Format::Text),
    (b"7z\xbc\xaf\x27\x1c", Format::Unsupported("7z")),
    (b"Rar!\x1a\x07", Format::Unsupported("RAR")),
    (b"\x04\x22\x4d\x18", Format::Unsupported("LZ4")),
    (b"\x02\x21\x4c\x18", Format::Unsupported("LZ4")),
    (b"LZIP\x01", Format::Unsupported("lzip")),
    (b"\x5d\0\0", Format::Unsupported("LZMA")),
    (b"\x89LZO", Format::Unsupported("lzop")),
    (b"\x1f\x9d", Format::Unsupported("compress")),
    (b"\xff\x06\0\0sNaPpY", Format::Unsupported("Snappy")),
    (b"MSCF\0", Format::Unsupported("CAB")),
    (b"07070100", Format::Unsupported("cpio")),
    (b"PK\x07\x08", Format::Unsupported("split zip")),
    // These may have so many strings near their start that they would pass for text.
    (b"\x7fELF", Format::Binary),
    (b"\xcf\xfa\xed\xfe", Format::Binary), // Mach-O
    (b"\xca\xfe\xba\xbe", Format::Binary), // Universal Mach-O, and Java's classes
    (b"MZ\x90\0", Format::Binary),         // Windows' programs
    (b"MDMP\x93\xa7", Format::Binary),     // Minidumps
    (b"\0asm", Format::Binary),
    (b"!<arch>\n", Format::Binary),
    (b"%PDF-", Format::Binary),
    (b"SQLite format 3\0", Format::Binary),
];

/// The oldest tars have no magic, and are known by their header's checksum.
fn is_tar(head: &[u8]) -> bool {
    let Some(block) = head.get(..size_of::<tar::Header>()) else {
        return false;
    };
    let mut header = tar::Header::from_byte_slice(block).clone();
    let stated = header.cksum().ok();
    header.set_cksum();
    header.as_ustar().is_some()
        || header.as_gnu().is_some()
        || (stated.is_some() && stated == header.cksum().ok())
}

/// NUL counts for neither side: a log that was rotated while open has long runs of it.
fn has_many_controls(head: &[u8]) -> bool {
    let is_control = |byte: &&u8| matches!(byte, 0x01..=0x06 | 0x0e..=0x1a | 0x1c..=0x1f);
    let controls = head.iter().filter(is_control).count();
    let counted = head.iter().filter(|&&byte| byte != 0).count();
    controls * 100 > counted * MAX_CONTROL_PERCENT
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Compression {
    Gzip,
    Bzip2,
    Xz,
    Zstd,
}

impl Compression {
    /// Reads on through concatenated streams, as parallel compressors write them.
    pub fn decoder<'a>(
        self,
        packed: impl Read + 'a,
        window_bytes: u32,
    ) -> io::Result<Box<dyn Read + 'a>> {
        let packed = BufReader::with_capacity(64 * 1024, packed);
        Ok(match self {
            Self::Gzip => Box::new(MultiGzDecoder::new(packed)),
            Self::Bzip2 => Box::new(MultiBzDecoder::new(packed)),
            Self::Xz => {
                let memory_kib = window_bytes / 1024 + XZ_OVERHEAD_KIB;
                Box::new(XzReader::new_mem_limit(packed, true, memory_kib))
            }
            Self::Zstd => {
                let mut decoder = zstd::Decoder::with_buffer(packed)?;
                decoder.window_log_max(window_bytes.ilog2())?;
                Box::new(decoder)
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn logs_with_odd_bytes_are_text() {
        let rotated = [&[0; 4000][..], b"Aborted\n"].concat();
        let utf_16 = "\u{feff}Ошибка".encode_utf16().flat_map(u16::to_le_bytes);
        for log in [
            &b""[..],
            b"got \0\0\0 from the socket\n",
            b"\x1b[31mred\x1b[0m\x07\x08\r\n",
            b"caf\xe9 \xb6\xce\xb4\xed\xce\xf3",
            b"MZ-1 passed\n",
            &rotated,
            &utf_16.collect::<Vec<u8>>(),
        ] {
            assert_eq!(Format::of(log), Format::Text, "{}", log.escape_ascii());
        }
    }

    #[test]
    fn programs_and_noise_are_binary() {
        let program = [&b"\x7fELF"[..], &b"Segmentation fault\0".repeat(99)].concat();
        let noise: Vec<u8> = (0..=u8::MAX).collect();

        assert_eq!(Format::of(&program), Format::Binary);
        assert_eq!(Format::of(&noise), Format::Binary);
    }

    #[test]
    fn a_tar_is_known_whatever_its_age_and_its_first_name() {
        for mut header in [tar::Header::new_old(), tar::Header::new_ustar()] {
            header.set_path("BZh9.log").unwrap();
            header.set_cksum();
            assert_eq!(Format::of(header.as_bytes()), Format::Tar);
        }
    }
}
