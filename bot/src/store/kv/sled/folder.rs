//! The data folder: its lock, its format, its free space, and swapping one database for another.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use super::damage::damaged;
use super::files;
use crate::store::kv::{FORMAT, StoreError};

/// The format is in a file beside the database, because merely opening sled writes to it. The file
/// is empty until the first database is complete.
const FORMAT_FILE: &str = "format";
const CURRENT: &str = "store";
const STAGED: &str = "store.import";
const REPLACED: &str = "store.old";
const DAMAGED: &str = "store.damaged";

/// sled writes in segments of 512 KiB, some of them after a commit has returned.
const RESERVE_BYTES: u64 = 4 << 20;

/// Whether a store has been made in `data_dir`, whatever is left of it.
pub fn exists(data_dir: &Path) -> bool {
    let has_format = fs::metadata(data_dir.join(FORMAT_FILE)).is_ok_and(|file| file.len() > 0);
    let has_files = match fs::read_dir(data_dir.join(CURRENT)) {
        Ok(mut entries) => entries.next().is_some(),
        Err(error) => error.kind() != io::ErrorKind::NotFound,
    };
    has_format || has_files
}

/// What becomes of a database that another replaces.
#[derive(Clone, Copy)]
pub enum Former {
    Discard,
    Keep,
}

pub struct Folder {
    path: PathBuf,
    /// The locked format file, until it is released. Nothing is moved or removed without it.
    lock: Mutex<Option<File>>,
    #[cfg(test)]
    temporary: Option<tempfile::TempDir>,
}

impl Folder {
    pub fn claim(path: &Path) -> Result<Self, StoreError> {
        let folder = Self {
            path: path.to_owned(),
            lock: Mutex::new(Some(lock_format_file(path)?)),
            #[cfg(test)]
            temporary: None,
        };
        match folder.while_locked(read_format)?.parse() {
            Ok(FORMAT) | Err(_) => folder.tidy().map(|()| folder),
            Ok(other) => Err(StoreError::NewerFormat(other)),
        }
    }

    #[cfg(test)]
    pub fn temporary() -> Result<Self, StoreError> {
        let temporary = tempfile::tempdir().unwrap();
        let mut folder = Self::claim(temporary.path())?;
        folder.temporary = Some(temporary);
        Ok(folder)
    }

    pub fn current(&self) -> PathBuf {
        self.path.join(CURRENT)
    }

    pub fn staged(&self) -> PathBuf {
        self.path.join(STAGED)
    }

    pub fn is_unused(&self) -> bool {
        !exists(&self.path)
    }

    pub fn check_room(&self, bytes: u64) -> Result<(), StoreError> {
        check_room(&self.path, bytes)
    }

    pub fn free_bytes(&self) -> u64 {
        fs2::available_space(&self.path).unwrap_or(u64::MAX)
    }

    /// Refuses if a rename would fail, or would move the database off the disk that it was put on.
    pub fn check_replaceable(&self) -> Result<(), StoreError> {
        let (Ok(current), Ok(folder)) = (
            fs::symlink_metadata(self.current()),
            fs::metadata(&self.path),
        ) else {
            return Ok(());
        };
        if current.is_symlink() || device_of(&current) != device_of(&folder) {
            let problem = "it is a link or a mount point, which cannot be replaced. \
                           Link or mount the whole data folder instead";
            return Err(failed(&self.current(), problem));
        }
        Ok(())
    }

    /// Refuses a garbled format file, and fills in the empty one of a first start that was killed.
    pub fn confirm_format(&self) -> Result<(), StoreError> {
        let format = self.while_locked(read_format)?;
        if !format.is_empty() && format.parse() != Ok(FORMAT) {
            let problem = format!("the file `{FORMAT_FILE}` does not hold a number");
            return Err(damaged(&self.current(), problem));
        }
        self.while_locked(write_format)
    }

    /// Makes the staged database the current one. Both must be closed, and [`Self::tidy`] must follow.
    pub fn promote_staged(&self, former: Former) -> Result<(), StoreError> {
        let aside = match former {
            Former::Discard => self.path.join(REPLACED),
            Former::Keep => self.place_for_damaged(),
        };
        self.while_locked(|format| {
            files::sync_blobs(&self.staged())?;
            sync_folder(&self.staged())?;
            if self.current().exists() {
                fs::rename(self.current(), aside)?;
            }
            fs::rename(self.staged(), self.current())?;
            sync_folder(&self.path)?;
            write_format(format)
        })
    }

    /// Undoes a swap that stopped halfway, and removes the staged and the replaced database.
    pub fn tidy(&self) -> Result<(), StoreError> {
        let replaced = self.path.join(REPLACED);
        self.while_locked(|_| {
            if replaced.exists() && !self.current().exists() {
                fs::rename(&replaced, self.current())?;
            }
            let leftovers = [replaced, self.staged()].into_iter();
            (leftovers.filter(|it| it.exists())).try_for_each(fs::remove_dir_all)
        })
    }

    pub fn release(&self) {
        _ = self.tidy();
        if let Some(file) = self.lock().take() {
            _ = file.unlock();
        }
    }

    fn place_for_damaged(&self) -> PathBuf {
        let mut places = (1..).map(|number| self.path.join(format!("{DAMAGED}.{number}")));
        (places.find(|place| !place.exists())).expect("numbers do not run out")
    }

    fn while_locked<T>(
        &self,
        work: impl FnOnce(&mut File) -> io::Result<T>,
    ) -> Result<T, StoreError> {
        let mut lock = self.lock();
        let file = lock.as_mut().ok_or_else(StoreError::closed)?;
        work(file).map_err(|error| failed(&self.path, error))
    }

    fn lock(&self) -> MutexGuard<'_, Option<File>> {
        self.lock.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Refuses unless `bytes` fit with a reserve, in which sled can finish what it has begun.
pub fn check_room(folder: &Path, bytes: u64) -> Result<(), StoreError> {
    match fs2::available_space(folder) {
        Ok(free) if free < RESERVE_BYTES => Err(failed(folder, "the disk is full")),
        Ok(free) if free < RESERVE_BYTES + bytes => {
            let needed = (RESERVE_BYTES + bytes) >> 20;
            Err(failed(folder, format!("this needs {needed} MiB free")))
        }
        _ => Ok(()),
    }
}

/// Waits a moment, for a process that is just exiting.
fn lock_format_file(folder: &Path) -> Result<File, StoreError> {
    let mut options = File::options();
    options.read(true).write(true).create(true).truncate(false);
    let file = create_private(folder).and_then(|()| options.open(folder.join(FORMAT_FILE)));
    let file = file.map_err(|error| failed(folder, error))?;
    for _ in 0..10 {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) => thread::sleep(Duration::from_millis(30)),
            Err(TryLockError::Error(error)) => return Err(failed(folder, error)),
        }
    }
    Err(StoreError::InUse(folder.to_owned()))
}

fn read_format(file: &mut File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).trim().to_owned())
}

fn write_format(file: &mut File) -> io::Result<()> {
    if read_format(file)?.parse() != Ok(FORMAT) {
        file.set_len(0)?;
        file.rewind()?;
        file.write_all(format!("{FORMAT}\n").as_bytes())?;
        file.sync_all()?;
    }
    Ok(())
}

/// The store holds excerpts of private repositories' logs.
pub fn create_private(folder: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

#[cfg(unix)]
fn device_of(entry: &fs::Metadata) -> u64 {
    std::os::unix::fs::MetadataExt::dev(entry)
}

#[cfg(not(unix))]
fn device_of(_: &fs::Metadata) -> u64 {
    0
}

fn sync_folder(folder: &Path) -> io::Result<()> {
    if cfg!(unix) {
        File::open(folder)?.sync_all()?;
    }
    Ok(())
}

pub fn failed(path: &Path, error: impl std::fmt::Display) -> StoreError {
    StoreError::Unavailable(format!("{}: {error}", path.display()))
}
