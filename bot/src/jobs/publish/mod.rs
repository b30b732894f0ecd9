//! Makes GitHub show what the ledger says.
//!
//! Each task reads the present state, decides, renders, and writes only what differs. So a task
//! can be repeated, and many requests for one coalesce.

mod backports;
mod claims;
mod comments;
mod creation;
mod issue;
mod issue_text;
mod overflow;
mod pull;
mod rerun;
mod settings;
mod signature;
mod summary;
mod suspects;
mod track_record;
mod weekly_digest;
mod withdrawal;

pub use comments::{delete_spare_comments, reply};
pub use creation::close_spare_issue;
pub use issue::issue;
pub use pull::pull;
pub use rerun::rerun;
pub use settings::broken_settings;
pub use signature::signature;
pub use weekly_digest::weekly_digest;
pub use withdrawal::withdraw;
