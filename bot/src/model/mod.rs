//! Data alone: ids, the ledger's records, events, commands and the payloads of queued jobs.
//!
//! Records and payloads are stored as JSON, so their names in it are part of the store's format.
//! Where a Rust name differs from the stored one, `#[serde(rename)]` keeps the stored one.

mod account;
mod artifact;
mod command;
mod costs;
mod digest;
mod dry_run;
mod event;
mod fingerprint;
mod fix;
pub mod github;
mod history;
mod ids;
mod issue;
mod job;
mod job_run;
mod outcome;
mod passes;
mod posted;
mod pull;
mod repo;
mod scan;
mod sighting;
mod signature;
mod suspects;
mod time;
mod track_record;
mod trunk;
mod visibility;
mod workflow_run;

pub use account::*;
pub use artifact::*;
pub use command::*;
pub use costs::*;
pub use digest::*;
pub use dry_run::*;
pub use event::*;
pub use fingerprint::*;
pub use fix::*;
pub use history::*;
pub use ids::*;
pub use issue::*;
pub use job::*;
pub use job_run::*;
pub use outcome::*;
pub use passes::*;
pub use posted::*;
pub use pull::*;
pub use repo::*;
pub use scan::*;
pub use sighting::*;
pub use signature::*;
pub use suspects::*;
pub use time::*;
pub use track_record::*;
pub use trunk::*;
pub use visibility::*;
pub use workflow_run::*;
