//! What `/proc` tells of a process or a thread. Any of it may be gone or forbidden.

use std::{
    ffi::{OsStr, OsString},
    fs,
    os::unix::ffi::OsStrExt,
    path::PathBuf,
};

use nix::unistd::Pid;
use procfs::process::{Process, StatFlags};

const MAX_ANCESTORS: usize = 64;

pub fn path(id: Pid, entry: &str) -> PathBuf {
    format!("/proc/{id}/{entry}").into()
}

pub fn link(id: Pid, entry: &str) -> Option<PathBuf> {
    fs::read_link(path(id, entry)).ok()
}

/// The process that a thread belongs to.
pub fn of_thread(thread: Pid) -> Option<Pid> {
    let status = fs::read(path(thread, "status")).ok()?;
    let status = String::from_utf8_lossy(&status);
    let id = status.lines().find_map(|line| line.strip_prefix("Tgid:"))?;
    id.trim().parse().ok().map(Pid::from_raw)
}

pub fn parent(id: Pid) -> Option<Pid> {
    let stat = Process::new(id.as_raw()).and_then(|it| it.stat()).ok()?;
    Some(Pid::from_raw(stat.ppid))
}

/// Whether it has started no program since it was forked.
pub fn is_fork(thread: Pid) -> bool {
    let stat =
        of_thread(thread).and_then(|id| Process::new(id.as_raw()).and_then(|it| it.stat()).ok());
    stat.is_some_and(|it| it.flags & StatFlags::PF_FORKNOEXEC.bits() != 0)
}

/// Those between a process and `alibi-run`, the nearest first. An orphan has none.
pub fn ancestors(id: Pid) -> Vec<Pid> {
    let all = std::iter::successors(parent(id), |&it| parent(it));
    let mut found = Vec::new();
    for ancestor in all.take(MAX_ANCESTORS) {
        if ancestor == Pid::this() {
            return found;
        }
        found.push(ancestor);
    }
    Vec::new()
}

/// The file name of its program. Of one that has ended, only the first 15 bytes are left.
pub fn name(id: Pid) -> String {
    let whole = link(id, "exe").and_then(|it| Some(it.file_name()?.as_bytes().to_vec()));
    let name = whole.or_else(|| fs::read(path(id, "comm")).ok());
    let name = String::from_utf8_lossy(name.as_deref().unwrap_or(b"?"));
    name.trim_end().trim_end_matches(" (deleted)").to_owned()
}

/// The variables that it was started with.
pub fn variables(id: Pid) -> Option<Vec<(OsString, OsString)>> {
    let split = |entry: &[u8]| {
        let (name, value) = entry.split_at(memchr::memchr(b'=', entry)?);
        Some((text(name), text(&value[1..])))
    };
    let all = fs::read(path(id, "environ")).ok()?;
    Some(all.split(|&byte| byte == 0).filter_map(split).collect())
}

/// Its command line.
pub fn words(id: Pid) -> Option<Vec<OsString>> {
    let all = fs::read(path(id, "cmdline")).ok()?;
    Some(
        all.strip_suffix(&[0])?
            .split(|&byte| byte == 0)
            .map(text)
            .collect(),
    )
}

fn text(bytes: &[u8]) -> OsString {
    OsStr::from_bytes(bytes).to_owned()
}
