//! Tells a damaged database from one that is only out of reach, and names what is wrong.
//!
//! Left to itself, sled makes a missing database anew, and meets a broken one with a panic or a
//! bare offset.

use std::cell::Cell;
use std::io::ErrorKind;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::Once;
use std::{fs, io};

use super::files::{self, BLOBS, CONF, DB};
use super::folder::{check_room, failed};
use crate::store::kv::StoreError;

const GARBLED: &str = "`store/db` or a file in `store/blobs` is cut short or garbled";

thread_local! {
    static IS_IN_SLED: Cell<bool> = const { Cell::new(false) };
}

pub fn damaged(database: &Path, problem: impl ToString) -> StoreError {
    StoreError::Damaged {
        folder: database.parent().unwrap_or(database).to_owned(),
        problem: problem.to_string(),
    }
}

/// Finds what can be seen without opening the database, which would write to it.
pub fn check_files(database: &Path) -> Result<(), StoreError> {
    match fault_in_files(database).map_err(|error| failed(database, error))? {
        Some(problem) => Err(damaged(database, problem)),
        None => Ok(()),
    }
}

fn fault_in_files(database: &Path) -> io::Result<Option<String>> {
    let fault = |problem: &str| Ok(Some(problem.to_owned()));
    if !database.is_dir() {
        return fault("the folder `store` is missing");
    }
    match fs::metadata(database.join(DB)) {
        Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
        Ok(db) if db.is_file() && db.len() > 0 => {}
        Ok(db) if db.is_file() => return fault("`store/db` is empty"),
        _ => return fault("`store/db` is missing"),
    }
    // sled does without either file, but not with a bad one.
    let conf = fs::read(database.join(CONF)).unwrap_or_default();
    if !conf.is_empty() && !ends_with_checksum(&conf, 0) {
        return fault("`store/conf` is cut short or garbled");
    }
    match files::latest_index(database)? {
        Some(name) if !ends_with_checksum(&fs::read(database.join(&name))?, size_of::<u64>()) => {
            fault(&format!("`store/{name}` is cut short or garbled"))
        }
        _ => Ok(None),
    }
}

/// Whether the last bytes are the CRC-32 of the rest, leaving out `skipped` bytes before them.
fn ends_with_checksum(bytes: &[u8], skipped: usize) -> bool {
    bytes.split_last_chunk().is_some_and(|(rest, checksum)| {
        let mut crc = flate2::Crc::new();
        crc.update(&rest[..rest.len().saturating_sub(skipped)]);
        rest.len() > skipped && crc.sum() == u32::from_le_bytes(*checksum)
    })
}

/// Calls sled, and puts its errors and its panics in an operator's words.
pub fn contain<T>(
    database: &Path,
    call: impl FnOnce() -> sled::Result<T>,
) -> Result<T, StoreError> {
    silence_sled();
    IS_IN_SLED.set(true);
    let result = panic::catch_unwind(AssertUnwindSafe(call));
    IS_IN_SLED.set(false);
    match result {
        Ok(Ok(value)) => Ok(value),
        Ok(Err(sled::Error::Io(error))) => Err(match error.kind() {
            ErrorKind::NotFound => {
                damaged(database, format!("a file in `store/{BLOBS}` is missing"))
            }
            ErrorKind::UnexpectedEof | ErrorKind::InvalidData => damaged(database, GARBLED),
            _ => failed(database, error),
        }),
        Ok(Err(_)) => Err(damaged(database, GARBLED)),
        // sled also panics if it cannot sync.
        Err(_) => check_room(database, 0).and(Err(damaged(database, GARBLED))),
    }
}

/// Keeps the panics that [`contain`] catches from being printed.
fn silence_sled() {
    static HOOKED: Once = Once::new();
    if !std::thread::panicking() {
        HOOKED.call_once(|| {
            let print = panic::take_hook();
            panic::set_hook(Box::new(move |panic| {
                if !IS_IN_SLED.get() {
                    print(panic);
                }
            }));
        });
    }
}
