//! Gets at logs: in a download, in a job's artifacts, or in files, folders and archives.

pub mod archive;
mod artifacts;
mod ctest;
mod files;
mod junit;
mod log;
mod pieces;
mod stream;
mod uploads;

pub use artifacts::{Uploads, read_artifacts};
pub use files::unpack_path;
pub use log::{Coverage, Log};
pub use stream::read_log;
