//! The programs that only start others.

use nix::unistd::Pid;

use super::process;

const SHELLS: [&str; 7] = ["sh", "dash", "bash", "zsh", "ksh", "mksh", "busybox"];
const TOOLS: [&str; 14] = [
    "make", "gmake", "ninja", "cmake", "ctest", "cargo", "cargo-nextest", "just", "timeout", "time", "xargs", "find",
    "parallel", "flock",
];

pub fn is_shell(id: Pid) -> bool {
    SHELLS.contains(&process::name(id).as_str())
}

/// Whether a process has nothing above it that may be its partner, as `mpirun` or a test's driver is.
pub fn runs_alone(id: Pid) -> bool {
    let only_launches = |&it: &Pid| is_shell(it) || TOOLS.contains(&process::name(it).as_str());
    process::ancestors(id).iter().all(only_launches)
}
