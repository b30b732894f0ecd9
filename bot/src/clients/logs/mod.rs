//! Gets at logs: in a download, or in files, folders and archives.

pub mod archive;
mod files;
mod stream;

pub use files::unpack_path;
pub use stream::{read_log, read_opening};
