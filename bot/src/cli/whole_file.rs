//! A file that has no name until it is complete, so that not even `kill -9` leaves part of it.

use std::fs::File;
use std::io::{self, Seek};
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempPath};

pub struct WholeFile {
    pub content: File,
    path: PathBuf,
}

impl WholeFile {
    pub fn begin(path: &Path) -> io::Result<Self> {
        let path = std::path::absolute(path)?;
        // A link stays, also if the file that it names is not there yet.
        let target = path.read_link().map(|it| folder_of(&path).join(it));
        let path = path.canonicalize().or(target).unwrap_or(path);
        let content = tempfile::tempfile_in(folder_of(&path))?;
        Ok(Self { content, path })
    }

    /// Takes the place of any earlier file at once. Only its owner can read it.
    pub fn finish(mut self) -> io::Result<()> {
        let folder = folder_of(&self.path);
        let named = link(&self.content, folder).or_else(|_| copy(&mut self.content, folder))?;
        Ok(named.persist(&self.path)?)
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// A link cannot replace a file, so it gets a passing name first.
#[cfg(target_os = "linux")]
fn link(file: &File, folder: &Path) -> io::Result<TempPath> {
    use std::os::fd::AsRawFd;
    use std::os::unix::fs::PermissionsExt;

    use rustix::fs::{AtFlags, CWD, linkat};

    file.set_permissions(PermissionsExt::from_mode(0o600))?;
    file.sync_all()?;
    let source = format!("/proc/self/fd/{}", file.as_raw_fd());
    let link = |name: &Path| Ok(linkat(CWD, &source, CWD, name, AtFlags::SYMLINK_FOLLOW)?);
    let named = tempfile::Builder::new().make_in(folder, link)?;
    Ok(named.into_temp_path())
}

#[cfg(not(target_os = "linux"))]
fn link(_: &File, _: &Path) -> io::Result<TempPath> {
    Err(io::ErrorKind::Unsupported.into())
}

/// For systems that cannot give a nameless file a name.
fn copy(file: &mut File, folder: &Path) -> io::Result<TempPath> {
    let mut named = NamedTempFile::new_in(folder)?;
    file.rewind()?;
    io::copy(file, &mut named)?;
    named.as_file().sync_all()?;
    Ok(named.into_temp_path())
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn the_copy_for_other_systems_holds_everything() {
        let folder = tempfile::tempdir().unwrap();
        let mut file = WholeFile::begin(&folder.path().join("backup")).unwrap();
        file.content.write_all(b"records").unwrap();

        let named = copy(&mut file.content, folder.path()).unwrap();

        assert_eq!(std::fs::read(named).unwrap(), b"records");
    }
}
