//! Reads the files of a zip: by its index, or from the front if that is lost.

use std::cell::Cell;
use std::collections::HashSet;
use std::fs::File;
use std::io::{self, BufReader, ErrorKind, Read, Seek, SeekFrom};

use zip::ZipArchive;
use zip::read::read_zipfile_from_stream;
use zip::result::ZipError;

use super::{Allowance, OnEntry, Peeked, Source, Stop, refuse};

/// The length of the record that ends a zip without a comment.
const END_BYTES: usize = 22;
/// With the two records that a zip of more than 65,535 entries has before it.
const ZIP64_END_BYTES: u64 = 98;
/// The least that an entry takes in the index.
const ENTRY_BYTES: u64 = 46;

pub fn read(
    stream: Peeked<Source>,
    unpacked: &Allowance,
    index_room: &Cell<u64>,
    on_entry: &mut OnEntry,
) -> Result<(), Stop> {
    if let Source::File(file) = stream.source() {
        return read_file(file, unpacked, index_room, on_entry);
    }
    // The index is at the end, so a stream goes to a nameless file first.
    let mut file = tempfile::tempfile()?;
    let room = unpacked.another("a zip's temporary copy");
    let copied = io::copy(&mut room.meter(stream), &mut file);
    match (read_file(&file, unpacked, index_room, on_entry), copied) {
        (Ok(()) | Err(Stop::Unreadable(_)), Err(cause)) => Err(cause.into()),
        (result, _) => result,
    }
}

fn read_file(
    file: &File,
    unpacked: &Allowance,
    index_room: &Cell<u64>,
    on_entry: &mut OnEntry,
) -> Result<(), Stop> {
    let (room, stated) = (index_room.get(), stated_entries(file));
    // The `zip` crate makes room for as many entries as are stated, before it reads the first.
    let fits = stated.is_none_or(|entries| entries <= room / ENTRY_BYTES);
    let index = Allowance::new(room, "a zip's index");
    let archive = fits.then(|| ZipArchive::new(index.meter(BufReader::new(file))).ok());
    // An index with an offset belongs to another zip, inside this one or behind it.
    if let Some(archive) = archive.flatten().filter(|it| it.offset() == 0) {
        index_room.set(index.left()?);
        index.renew(u64::MAX);
        let result = read_by_index(archive, unpacked, on_entry);
        index_room.set(room);
        return result;
    }
    read_from_front(file, unpacked, on_entry)?;
    // Without the index, nothing says what is missing.
    if !fits || stated.is_some() && index.left().is_err() {
        return Err(index.exceeded().into());
    }
    let reason = "it is cut short, or its index is broken or too large";
    refuse(ErrorKind::InvalidData, reason.to_owned())
}

/// The number of entries that the records at the very end of a zip state.
fn stated_entries(mut file: &File) -> Option<u64> {
    let mut tail = Vec::new();
    let length = file.seek(SeekFrom::End(0)).ok()?;
    (file.seek(SeekFrom::Start(length.saturating_sub(ZIP64_END_BYTES)))).ok()?;
    file.read_to_end(&mut tail).ok()?;
    if tail.starts_with(b"PK\x06\x06") {
        return Some(u64::from_le_bytes(*tail.get(32..)?.first_chunk()?));
    }
    let end = tail.last_chunk::<END_BYTES>()?;
    (end.starts_with(b"PK\x05\x06")).then(|| u16::from_le_bytes([end[10], end[11]]).into())
}

fn read_by_index(
    mut archive: ZipArchive<impl Read + Seek>,
    unpacked: &Allowance,
    on_entry: &mut OnEntry,
) -> Result<(), Stop> {
    let paths: Vec<String> = (archive.file_names())
        .map(|path| Ok(path?.into_owned()))
        .collect::<io::Result<_>>()?;
    let jobs: HashSet<&str> = paths.iter().filter_map(|path| numbered(path)).collect();
    for (index, path) in paths.iter().enumerate() {
        if is_step(path, &jobs) {
            continue;
        }
        match archive.by_index(index) {
            Ok(entry) if entry.is_file() => on_entry(path, Ok(&mut unpacked.meter(entry)))?,
            Ok(_) => {}
            Err(error) => on_entry(path, Err(explained(error)))?,
        }
    }
    Ok(())
}

/// Saves what it can of a zip.
fn read_from_front(file: &File, unpacked: &Allowance, on_entry: &mut OnEntry) -> Result<(), Stop> {
    let mut stream = BufReader::new(file);
    stream.rewind()?;
    while let Ok(Some(entry)) = read_zipfile_from_stream(&mut stream) {
        let path = String::from_utf8_lossy(entry.name_raw()).into_owned();
        if entry.is_file() {
            on_entry(&path, Ok(&mut unpacked.meter(entry)))?;
        }
    }
    Ok(())
}

fn explained(error: ZipError) -> io::Error {
    match error {
        ZipError::UnsupportedArchive(ZipError::PASSWORD_REQUIRED) => {
            io::Error::new(ErrorKind::Unsupported, "it is encrypted")
        }
        other => other.into(),
    }
}

/// Actions' zip holds each job's log as `1_job.txt`, and again step by step in a folder `job`.
fn is_step(path: &str, jobs: &HashSet<&str>) -> bool {
    path.split_once('/').is_some_and(|(folder, file)| {
        jobs.contains(folder) && (numbered(file).is_some() || file == "system.txt")
    })
}

/// The `job` of `1_job.txt`.
fn numbered(path: &str) -> Option<&str> {
    let (number, name) = path.strip_suffix(".txt")?.split_once('_')?;
    number.parse::<i32>().is_ok().then_some(name)
}
