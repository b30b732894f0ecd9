//! The signature database: all that Alibi remembers about one repository, behind named queries.
//!
//! A [`Ledger`] puts its repository's id before every key, and the tables are private to this
//! module. So no caller can build a key, or reach another repository's rows.

mod cleaning;
mod counting;
mod doubts;
mod dry_run;
mod filing;
mod fixes;
mod index;
mod issues;
mod job_runs;
mod listing;
mod paging;
mod passes;
mod passing_logs;
mod pasted;
mod posted;
mod prune;
mod pulls;
mod rates;
mod regrouping;
mod reindexing;
mod repo;
mod reports;
mod schema;
mod sightings;
mod signatures;
mod table;
mod track_record;
mod verdicts;
mod week;

pub use cleaning::Cleaning;
pub use doubts::raise_doubt;
pub use dry_run::{Turn, Turned};
pub use filing::Filing;
pub use listing::{Audience, List, Order, RepoTotals, Search, SignatureState};
pub use paging::Start;
pub use repo::all_repos;
pub use schema::schema;
pub use sightings::SightingPage;
pub use track_record::{OutcomeCounts, TrackRecord, VerdictList, VerdictPlace, VerdictSearch};
pub use week::MOST_IN_A_WEEK;

use crate::model::RepoId;
use crate::store::kv::{StoreError, Txn};

type Result<T = ()> = std::result::Result<T, StoreError>;

/// One repository's records. It reads its own writes, which others see once they are committed.
pub struct Ledger {
    txn: Txn,
    repo: RepoId,
}

impl Ledger {
    pub fn new(txn: Txn, repo: RepoId) -> Self {
        Self { txn, repo }
    }

    /// Replaces `txn` with the writes so far, to be committed. It returns none, so that code with
    /// only a ledger cannot get a transaction, and with it any key.
    pub fn move_writes_to(&mut self, txn: &mut Txn) {
        *txn = self.txn.take();
    }
}
