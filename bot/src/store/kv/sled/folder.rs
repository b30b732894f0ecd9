//! The data folder: its lock, its format, its free space, and swapping one database for another.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use crate::store::kv::{FORMAT, StoreError};

/// The format is in a file beside the database, because merely opening sled writes to it.
const FORMAT_FILE: &str = "format";
const CURRENT: &str = "store";
const STAGED: &str = "store.import";
const REPLACED: &str = "store.old";

/// sled writes in segments of 512 KiB, some of them after a commit has returned.
const RESERVE_BYTES: u64 = 4 << 20;

/// Whether a store has been made in `data_dir`.
pub fn exists(data_dir: &Path) -> bool {
    data_dir.join(FORMAT_FILE).exists()
}

pub struct Folder {
    path: PathBuf,
    lock: File,
    #[cfg(test)]
    temporary: Option<tempfile::TempDir>,
}

impl Folder {
    pub fn claim(path: &Path) -> Result<Self, StoreError> {
        let mut folder = Self {
            path: path.to_owned(),
            lock: open_format_file(path).map_err(|error| failed(path, error))?,
            #[cfg(test)]
            temporary: None,
        };
        folder.lock()?;
        match folder.format().map_err(|error| failed(path, error))? {
            FORMAT => folder.tidy().map(|()| folder),
            other => Err(StoreError::NewerFormat(other)),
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

    /// Refuses shortly before the disk is full, while sled can still finish what it has begun.
    pub fn check_room(&self) -> Result<(), StoreError> {
        match fs2::available_space(&self.path) {
            Ok(free) if free < RESERVE_BYTES => Err(failed(&self.path, "the disk is full")),
            _ => Ok(()),
        }
    }

    /// Makes the staged database the current one. Both must be closed.
    pub fn promote_staged(&self) -> Result<(), StoreError> {
        let promoted = fs::rename(self.current(), self.path.join(REPLACED))
            .and_then(|()| fs::rename(self.staged(), self.current()))
            .and_then(|()| sync_folder(&self.path))
            .map_err(|error| failed(&self.path, error));
        promoted.and(self.tidy())
    }

    pub fn unlock(&self) {
        _ = self.lock.unlock();
    }

    /// Undoes a swap that stopped halfway, and removes what an import left behind.
    pub fn tidy(&self) -> Result<(), StoreError> {
        let replaced = self.path.join(REPLACED);
        if replaced.exists() && !self.current().exists() {
            fs::rename(&replaced, self.current()).map_err(|error| failed(&replaced, error))?;
        }
        for leftover in [replaced, self.staged()].iter().filter(|it| it.exists()) {
            fs::remove_dir_all(leftover).map_err(|error| failed(leftover, error))?;
        }
        Ok(())
    }

    /// Waits a moment, for a process that is just exiting.
    fn lock(&self) -> Result<(), StoreError> {
        for _ in 0..10 {
            match self.lock.try_lock() {
                Ok(()) => return Ok(()),
                Err(TryLockError::WouldBlock) => thread::sleep(Duration::from_millis(30)),
                Err(TryLockError::Error(error)) => return Err(failed(&self.path, error)),
            }
        }
        Err(StoreError::InUse(self.path.clone()))
    }

    fn format(&mut self) -> io::Result<u32> {
        let mut text = String::new();
        if self.lock.read_to_string(&mut text)? > 0 {
            let problem = format!("the file `{FORMAT_FILE}` does not hold a number");
            return text.trim().parse().map_err(|_| io::Error::other(problem));
        }
        self.lock.write_all(format!("{FORMAT}\n").as_bytes())?;
        self.lock.sync_all().map(|()| FORMAT)
    }
}

fn open_format_file(folder: &Path) -> io::Result<File> {
    create_private(folder)?;
    let mut options = File::options();
    options.read(true).append(true).create(true);
    options.open(folder.join(FORMAT_FILE))
}

/// The store holds excerpts of private repositories' logs.
pub fn create_private(folder: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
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
