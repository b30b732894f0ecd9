//! Reads one line of a stack, whoever printed it.

mod go;
mod lead;
mod native;
mod parts;
mod script;
mod symbol;
#[cfg(test)]
mod tests;
mod trim;

pub use self::{
    go::{UNNAMED_C_CALL, parse_go},
    native::{Call, embedded, parse_native, parse_place, symbol_in},
    parts::is_number,
    script::parse_script,
    symbol::function_name,
    trim::{is_source_file, signature, trimmed, without_literals},
};

/// How gdb shows the border between a signal handler and the code that it interrupted.
pub const SIGNAL_FRAME: &str = "<signal handler called>";
