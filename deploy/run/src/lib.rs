//! `alibi-run` runs a command, and prints a stack for each process below it that crashes.
//!
//! | Module | Job |
//! | --- | --- |
//! | `args` | The command line |
//! | `repeat` | `--repeat` |
//! | `follow_up` | `--again` and `--finish` |
//! | `tee`, `empty_run` | Pass the command's output on, and read it on the way |
//! | `system` | Runs a command once: in `linux/` with a tracer, and in `elsewhere.rs` as it is |
//! | `run`, `launch`, `report` | What they take and give; how a program was started; the words for a death |
//!
//! Each imports only from those below it. This is a library only so that other packages' tests can
//! build the program.

mod args;
mod empty_run;
mod follow_up;
mod launch;
mod repeat;
mod report;
mod run;
mod tee;

#[cfg_attr(
    all(
        target_os = "linux",
        any(target_arch = "x86_64", target_arch = "aarch64")
    ),
    path = "linux/mod.rs"
)]
#[cfg_attr(
    not(all(
        target_os = "linux",
        any(target_arch = "x86_64", target_arch = "aarch64")
    )),
    path = "elsewhere.rs"
)]
mod system;

use clap::Parser;

use self::{args::Args, launch::Launch};

/// Runs the program, and exits.
#[doc(hidden)]
pub fn main() -> ! {
    system::prepare();
    let args = Args::parse();
    let launch = Launch::here(&args.command);
    let status = match args.repeat {
        Some(runs) => repeat::repeat(&launch, runs, args.like.as_deref()),
        None if args.wishes().are_any() => follow_up::run_and_follow_up(&launch, args.wishes()),
        None => system::hand_over(launch.command()),
    };
    system::exit(status)
}
