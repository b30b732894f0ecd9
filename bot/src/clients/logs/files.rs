//! Hands the files at a path to the unpacker: one file, all in a folder, or standard input.

use std::fs::File;
use std::io;
use std::path::Path;

use walkdir::WalkDir;

use super::archive::{Content, Limits, Source, Visitor, unpack};

/// Visits all that is at `path`, where `-` is standard input. Each file has the `limits` to itself.
pub fn unpack_path(path: &Path, limits: Limits, visit: &mut Visitor) -> io::Result<()> {
    if path.as_os_str() == "-" {
        unpack("-", Source::Stream(&mut io::stdin()), limits, visit)
    } else if path.is_dir() {
        unpack_folder(path, limits, visit)
    } else {
        unpack_file(path, limits, visit)
    }
}

/// Pipes, sockets and devices are passed over, as reading one may never end.
fn unpack_folder(folder: &Path, limits: Limits, visit: &mut Visitor) -> io::Result<()> {
    for entry in WalkDir::new(folder).min_depth(1).sort_by_file_name() {
        match entry {
            Ok(entry) if entry.file_type().is_dir() => {}
            Ok(entry) => match entry.path().metadata() {
                Ok(target) if target.is_file() => unpack_file(entry.path(), limits, visit)?,
                Ok(target) if target.is_dir() => {
                    visit(&entry.path().to_string_lossy(), Content::LinkToFolder)?
                }
                Ok(_) => {}
                Err(error) => visit(&entry.path().to_string_lossy(), Content::Unreadable(error))?,
            },
            Err(error) => {
                let name = error.path().unwrap_or(folder).display().to_string();
                let cause = error.into_io_error().unwrap_or(io::ErrorKind::Other.into());
                visit(&name, Content::Unreadable(cause))?;
            }
        }
    }
    Ok(())
}

fn unpack_file(path: &Path, limits: Limits, visit: &mut Visitor) -> io::Result<()> {
    let name = path.to_string_lossy();
    match File::open(path) {
        Ok(file) if path.is_file() => unpack(&name, Source::File(file), limits, visit),
        Ok(mut pipe) => unpack(&name, Source::Stream(&mut pipe), limits, visit),
        Err(error) => visit(&name, Content::Unreadable(error)),
    }
}
