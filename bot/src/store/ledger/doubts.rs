//! Doubts that a repository is public, which hide it until GitHub has been asked again.
//!
//! They are rows of their own, which no task writes back. So a webhook can raise one at once, and a
//! task that read the repository before cannot undo it.

use std::collections::HashMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Ledger, Result};
use crate::model::{Doubted, Doubts, InstallationId, Repo, RepoId};
use crate::store::kv::{Record, Scan, Txn};

#[derive(Serialize, Deserialize)]
pub(super) struct RepoDoubt {
    at: Timestamp,
    private_as_of: Option<Timestamp>,
}

impl Record for RepoDoubt {
    const TABLE: &'static str = "repo_doubts";
    type Key = (RepoId,);
}

#[derive(Serialize, Deserialize)]
pub(super) struct InstallationDoubt(Timestamp);

impl Record for InstallationDoubt {
    const TABLE: &'static str = "installation_doubts";
    type Key = (u64,);
}

pub fn raise_doubt(txn: &mut Txn, doubted: Doubted, now: Timestamp) {
    match doubted {
        Doubted::Repo { id, private_as_of } => txn.put(
            &(id,),
            &RepoDoubt {
                at: now,
                private_as_of,
            },
        ),
        Doubted::Installation(id) => txn.put(&(id.0,), &InstallationDoubt(now)),
    }
}

/// Gives each repository its doubts.
pub(super) async fn add_doubts(txn: &Txn, repos: &mut [Repo]) -> Result {
    let own: HashMap<_, _> = HashMap::from_iter(txn.scan::<RepoDoubt>(&(), Scan::all()).await?);
    let shared: HashMap<_, _> =
        HashMap::from_iter(txn.scan::<InstallationDoubt>(&(), Scan::all()).await?);
    for repo in repos {
        repo.doubts = doubts_of(own.get(&(repo.id,)), shared.get(&(repo.installation.0,)));
    }
    Ok(())
}

impl Ledger {
    pub async fn doubts(&self, installation: InstallationId) -> Result<Doubts> {
        let own = self.txn.get::<RepoDoubt>(&(self.repo,)).await?;
        let shared = (self.txn.get::<InstallationDoubt>(&(installation.0,))).await?;
        Ok(doubts_of(own.as_ref(), shared.as_ref()))
    }
}

fn doubts_of(own: Option<&RepoDoubt>, shared: Option<&InstallationDoubt>) -> Doubts {
    Doubts {
        repo: own.map(|it| it.at),
        installation: shared.map(|it| it.0),
        private_as_of: own.and_then(|it| it.private_as_of),
    }
}
