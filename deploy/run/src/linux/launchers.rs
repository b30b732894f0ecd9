//! The programs that only start others.

use nix::unistd::Pid;

use super::process;

const LAUNCHERS: [&str; 21] = [
    "sh",
    "dash",
    "bash",
    "zsh",
    "ksh",
    "mksh",
    "busybox",
    "make",
    "gmake",
    "ninja",
    "cmake",
    "ctest",
    "cargo",
    "cargo-nextest",
    "just",
    "timeout",
    "time",
    "xargs",
    "find",
    "parallel",
    "flock",
];

pub fn only_launches(id: Pid) -> bool {
    LAUNCHERS.contains(&process::name(id).as_str())
}

/// Whether a process has no input of its own, and nothing above it that may be its partner, as
/// `mpirun` or a test's driver is.
pub fn runs_alone(thread: Pid) -> bool {
    let input = process::link(thread, "fd/0");
    let has_input = input.as_deref().is_some_and(|it| it != "/dev/null")
        && input != process::link(Pid::this(), "fd/0");
    !has_input && process::ancestors(thread).into_iter().all(only_launches)
}

/// Whether it is a test of ctest, which will print its output now that it fails.
pub fn is_shown_by_ctest(thread: Pid) -> bool {
    let mut ancestors = process::ancestors(thread).into_iter();
    let words = ancestors
        .find(|&it| process::name(it) == "ctest")
        .and_then(process::words);
    words.is_some_and(|words| {
        words.iter().any(|it| {
            ["--output-on-failure", "-V", "-VV", "--verbose"]
                .iter()
                .any(|flag| it == flag)
        })
    })
}
