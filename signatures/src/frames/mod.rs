//! Reads one line of a stack, whoever printed it.

mod go;
mod lead;
mod native;
mod parts;
mod script;
mod symbol;
#[cfg(test)]
mod tests;

pub use self::{
    go::parse_go,
    native::{Call, embedded, parse_native, parse_place},
    script::parse_script,
    symbol::function_name,
};

/// How gdb shows the border between a signal handler and the code that it interrupted.
pub const SIGNAL_FRAME: &str = "<signal handler called>";
