//! Runs real programs under `alibi-run`, and reads what it prints with the scanner.

#![cfg(target_os = "linux")]
// Lets the helpers here unwrap, as the tests themselves may.
#![cfg(test)]

mod bad_input;
mod follow_up;
mod job;
mod repeat;
mod stacks;
mod unchanged;

const ALIBI_RUN: &str = env!("CARGO_BIN_EXE_alibi-run");
const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/programs");
