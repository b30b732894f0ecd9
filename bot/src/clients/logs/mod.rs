//! Feeds logs to the scanner: from a download, or from a file that may be an archive.

mod archive;
mod stream;

pub use archive::{Log, MAX_UNPACKED_BYTES, scan_file};
pub use stream::read_log;
