//! Unpacks archives that are made in memory, whole and damaged.

use std::io::{Cursor, Write};

use ::tar::{Builder, EntryType, Header};
use ::zip::write::SimpleFileOptions;
use ::zip::{CompressionMethod, ZipWriter};

use super::*;

const ROOMY: Limits = Limits {
    depth: 8,
    bytes: 1 << 30,
    entries: 100,
    index_bytes: 1 << 20,
    window_bytes: 8 << 20,
};

/// `printf 'text' | xz`, as the encoder is not built.
const XZ: &str = "fd377a585a000004e6d6b4460200210116000000742fe5a30100037465787400\
    55cde833ff4a0c1700011c046f2c9cc11fb6f37d010000000004595a";

/// One line for each thing visited, with its text and any error.
fn visited_within(limits: Limits, mut bytes: &[u8]) -> Vec<String> {
    let mut lines = Vec::new();
    let mut visit = |name: &str, content: Content| {
        let mut text = String::new();
        let result = match content {
            Content::Text(bytes) => bytes.read_to_string(&mut text).map(drop),
            Content::Unreadable(cause) => Err(cause),
            Content::Binary(_) | Content::LinkToFolder => Err(io::Error::other("not text")),
        };
        let cause = result.err().map(|cause| format!("[{cause}]"));
        lines.push(format!("{name}: {text}{}", cause.unwrap_or_default()));
        Ok(())
    };
    unpack("in", Source::Stream(&mut bytes), limits, &mut visit).unwrap();
    lines
}

fn visited(bytes: &[u8]) -> Vec<String> {
    visited_within(ROOMY, bytes)
}

fn read_all(mut reader: impl Read) -> Vec<u8> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).unwrap();
    bytes
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    read_all(flate2::read::GzEncoder::new(bytes, Default::default()))
}

fn bzip2(bytes: &[u8]) -> Vec<u8> {
    read_all(bzip2::read::BzEncoder::new(bytes, Default::default()))
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    zstd::encode_all(bytes, 1).unwrap()
}

fn tar(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = Builder::new(Vec::new());
    for (path, bytes) in files {
        let mut header = Header::new_gnu();
        header.set_size(bytes.len() as u64);
        archive.append_data(&mut header, path, *bytes).unwrap();
    }
    archive.into_inner().unwrap()
}

/// Not compressed, so that a test can find the bytes to damage.
fn zip(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    for (path, bytes) in files {
        archive.start_file(*path, options).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn position(bytes: &[u8], part: &[u8]) -> usize {
    bytes.windows(part.len()).position(|it| it == part).unwrap()
}

fn compressed_in_each_way() -> [Vec<u8>; 4] {
    [
        gzip(b"text"),
        bzip2(b"text"),
        zstd(b"text"),
        hex::decode(XZ).unwrap(),
    ]
}

#[test]
fn concatenated_streams_are_read_whole() {
    let skippable_frame = b"\x50\x2a\x4d\x18\x04\0\0\0size";
    let like_pzstd = [&skippable_frame[..], &zstd(b"text")].concat();

    for packed in compressed_in_each_way().iter().chain([&like_pzstd]) {
        assert_eq!(visited(&packed.repeat(2)), ["in: texttext"]);
    }
    let tars = [tar(&[("a", b"one")]), tar(&[("b", b"two")])].concat();
    assert_eq!(visited(&tars), ["in/a: one", "in/b: two"]);
}

#[test]
fn a_stream_that_is_cut_anywhere_fails() {
    for packed in compressed_in_each_way() {
        for length in 4..packed.len() {
            let lines = visited(&packed[..length]);
            assert!(
                lines[0].ends_with(']'),
                "{length} of {packed:x?}: {lines:?}"
            );
        }
    }
}

#[test]
fn entries_are_named_through_every_layer() {
    let long = "long".repeat(50);
    let inner = zip(&[("job/1_test.txt.gz", &gzip(b"one"))]);
    let outer = zstd(&tar(&[("ci.zip", &inner), (&long, b"two")]));

    assert_eq!(
        visited(&outer),
        [
            "in/ci.zip/job/1_test.txt.gz: one",
            &format!("in/{long}: two")
        ]
    );
}

#[test]
fn the_steps_in_a_zip_of_actions_are_not_read_twice() {
    let run = zip(&[
        ("linux/1_Test.txt", b"step"),
        ("linux/system.txt", b"runner"),
        ("0_linux.txt", b"job"),
        ("linux/asan.log", b"no step"),
        ("mac/1_Test.txt", b"only here"),
    ]);

    assert_eq!(
        visited(&run),
        [
            "in/0_linux.txt: job",
            "in/linux/asan.log: no step",
            "in/mac/1_Test.txt: only here"
        ]
    );
}

#[test]
fn bad_entries_are_named_and_the_rest_are_read() {
    let mut archive = zip(&[
        ("secret", b"x"),
        ("a.7z", b"7z\xbc\xaf\x27\x1c"),
        ("damaged", b"flip"),
        ("good", b"text"),
    ]);
    let flags = position(&archive, b"PK\x01\x02") + 8;
    archive[flags] |= 1;
    let flip = position(&archive, b"flip");
    archive[flip] = b's';

    assert_eq!(
        visited(&archive),
        [
            "in/secret: [it is encrypted]",
            "in/a.7z: [it is packed with 7z, which Alibi does not read; unpack it first]",
            "in/damaged: slip[Invalid checksum]",
            "in/good: text",
        ]
    );
}

#[test]
fn an_archive_that_is_cut_gives_what_it_has_and_fails() {
    for pack in [tar, zip] {
        let archive = pack(&[("a", b"one"), ("b", b"kept, lost"), ("c", b"three")]);

        let lines = visited(&archive[..position(&archive, b", lost")]);

        assert_eq!(lines[0], "in/a: one");
        assert!(lines[1].starts_with("in/b: kept["), "{lines:?}");
        assert!(lines[2].starts_with("in: ["), "{lines:?}");
    }
}

#[test]
fn a_damaged_checksum_behind_a_tar_is_noticed() {
    let mut archive = gzip(&tar(&[("a", &[b'x'; 20_000])]));
    let checksum = archive.len() - 8;
    archive[checksum] ^= 1;

    assert!(visited(&archive)[1].contains("checksum"));
}

#[test]
fn a_cut_zip_is_not_taken_for_the_zip_inside_it() {
    let archive = zip(&[
        ("a", b"one"),
        ("b.zip", &zip(&[("c", b"two")])),
        ("d", b"lost"),
    ]);

    let lines = visited(&archive[..position(&archive, b"lost") - 20]);

    assert_eq!(
        lines,
        [
            "in/a: one",
            "in/b.zip/c: two",
            "in: [it is cut short, or its index is broken or too large]"
        ]
    );
}

#[test]
fn what_is_too_deep_is_named() {
    let archive = tar(&[("deep", &gzip(&gzip(b"one"))), ("fits", &gzip(b"two"))]);

    assert_eq!(
        visited_within(Limits { depth: 2, ..ROOMY }, &archive),
        [
            "in/deep: [it is packed more than 2 layers deep; unpack the outer ones first]",
            "in/fits: two",
        ]
    );
}

#[test]
fn the_entries_share_the_limit_on_size() {
    let six = gzip(b"123456");
    let archive = tar(&[("a", &six), ("b", &six), ("c", &six), ("d", &six)]);
    let within = |bytes| visited_within(Limits { bytes, ..ROOMY }, &archive);

    assert_eq!(within(24)[3], "in/d: 123456");
    assert_eq!(
        within(8),
        [
            "in/a: 123456",
            "in/b: 12[stopped at the limit of 8 B for unpacked data]",
            "in: [stopped at the limit of 8 B for unpacked data]",
        ]
    );
}

#[test]
fn the_files_of_all_layers_share_the_limit_on_entries() {
    let archive = tar(&[("a.zip", &zip(&[("b", b"one")])), ("c", b"two")]);

    assert_eq!(
        visited_within(
            Limits {
                entries: 2,
                ..ROOMY
            },
            &archive
        ),
        ["in/a.zip/b: one", "in: [stopped at the limit of 2 files]"]
    );
}

#[test]
fn a_zip_whose_index_is_too_large_is_read_from_the_front_and_fails() {
    let limits = Limits {
        index_bytes: 30,
        ..ROOMY
    };

    assert_eq!(
        visited_within(limits, &zip(&[("a", b"one")])),
        [
            "in/a: one",
            "in: [stopped at the limit of 30 B for a zip's index]"
        ]
    );
}

#[test]
fn a_window_beyond_the_limit_is_refused() {
    let limits = Limits {
        window_bytes: 1024,
        ..ROOMY
    };
    for packed in [zstd(&[b'x'; 1 << 20]), hex::decode(XZ).unwrap()] {
        let lines = visited_within(limits, &packed);
        assert!(lines[0].starts_with("in: ["), "{lines:?}");
    }
}

#[test]
fn the_copy_of_a_streamed_zip_is_limited() {
    let lines = visited_within(Limits { bytes: 20, ..ROOMY }, &zip(&[("a", b"one")]));

    assert_eq!(
        lines,
        ["in: [stopped at the limit of 20 B for a zip's temporary copy]"]
    );
}

#[test]
fn the_holes_of_a_sparse_file_count_as_unpacked() {
    let mut header = Header::new_gnu();
    header.set_path("holes").unwrap();
    header.set_entry_type(EntryType::GNUSparse);
    header.set_size(0);
    let gnu = header.as_gnu_mut().unwrap();
    gnu.set_real_size(1 << 32);
    gnu.sparse[0].set_offset(1 << 32);
    gnu.sparse[0].set_length(0);
    header.set_cksum();

    let lines = visited_within(Limits { bytes: 2, ..ROOMY }, header.as_bytes());

    assert_eq!(
        lines,
        ["in/holes: \0\0[stopped at the limit of 2 B for unpacked data]"]
    );
}

#[test]
fn an_endless_name_in_a_tar_is_not_held_in_memory() {
    let mut header = Header::new_gnu();
    header.set_entry_type(EntryType::GNULongName);
    header.set_size(1 << 32);
    header.set_cksum();
    let archive = [header.as_bytes(), &vec![b'a'; 5 << 20][..]].concat();

    assert_eq!(
        visited(&archive),
        ["in: [stopped at the limit of 4 MiB for a tar's header]"]
    );
}

#[test]
fn a_visitor_that_fails_ends_the_unpacking() {
    let archive = tar(&[("a.zip", &zip(&[("b", b"one")])), ("c", b"two")]);
    let mut visits = 0;

    let result = unpack(
        "in",
        Source::Stream(&mut &archive[..]),
        ROOMY,
        &mut |_, _| {
            visits += 1;
            Err(io::ErrorKind::BrokenPipe.into())
        },
    );

    assert_eq!(result.unwrap_err().kind(), io::ErrorKind::BrokenPipe);
    assert_eq!(visits, 1);
}
