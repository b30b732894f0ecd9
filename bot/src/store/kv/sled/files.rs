//! The files that sled keeps in a database's folder.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::Path;

pub const DB: &str = "db";
pub const CONF: &str = "conf";
/// A folder with a file for each large page.
pub const BLOBS: &str = "blobs";

/// An index says where each page is. sled calls it a snapshot, and writes one as it opens.
const INDEX_PREFIX: &str = "snap.";
const UNFINISHED_SUFFIX: &str = ".generating";

/// The name of the index that sled would start from.
pub fn latest_index(database: &Path) -> io::Result<Option<String>> {
    Ok(indexes(database)?.into_iter().max())
}

/// Removes what a killed or failed open left, which sled would take for its latest index.
pub fn remove_unfinished_indexes(database: &Path) -> io::Result<()> {
    let mut names = indexes(database)?;
    names.retain(|name| name.ends_with(UNFINISHED_SUFFIX));
    (names.iter()).try_for_each(|name| fs::remove_file(database.join(name)))
}

fn indexes(database: &Path) -> io::Result<Vec<String>> {
    let mut names = names_in(database)?;
    names.retain(|name| name.starts_with(INDEX_PREFIX));
    Ok(names)
}

/// Puts the blobs on disk, which sled leaves to the system.
pub fn sync_blobs(database: &Path) -> io::Result<()> {
    let blobs = database.join(BLOBS);
    for name in names_in(&blobs)? {
        match sync_file(&blobs.join(name)) {
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            result => result?,
        }
    }
    Ok(())
}

pub fn sync_file(path: &Path) -> io::Result<()> {
    File::options().write(true).open(path)?.sync_all()
}

fn names_in(folder: &Path) -> io::Result<Vec<String>> {
    if !folder.is_dir() {
        return Ok(Vec::new());
    }
    let names = fs::read_dir(folder)?.map(|it| Ok(it?.file_name().to_string_lossy().into_owned()));
    names.collect()
}
