//! The Alibi server. Each module imports only from those declared before it; `docs/architecture.md`
//! has the map.

mod model;

mod rules;

mod messages;

mod clock;

mod store;

mod clients;

mod metrics;

mod jobs;

mod server;

mod cli;

#[cfg(test)]
mod layers;

pub use cli::run_cli;
pub use clock::Clock;
pub use server::Server;

/// What the workspace's benchmark needs to fill a store. No part of the public interface.
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals {
    pub use crate::model::{
        Aftermath, CiJob, IssueNumber, Origin, PassingRun, RecordedVerdict, RepoId, Scope,
        Sighting, Tested, VerdictKind,
    };
    pub use crate::store::kv::{Store, Txn};
    pub use crate::store::ledger::{Filing, Ledger};
}
