//! Who may run what. A lease lasts while its holder's heart beats, and fences its commits.
//!
//! Clocks decide only when a lease may be taken over. That the old holder then commits nothing
//! rests on preconditions alone.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::store::kv::{Record, Scan, Store, StoreError, Txn};

pub const HEARTBEAT: Duration = Duration::from_secs(3);
/// How long after its last heartbeat a replica counts as dead.
const LIFETIME: Duration = Duration::from_secs(15);

/// One run of one process.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Replica(u64);

#[derive(Serialize, Deserialize)]
struct Heartbeat {
    alive_until: Timestamp,
}

impl Record for Heartbeat {
    const TABLE: &'static str = "runtime.replica";
    type Key = u64;
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Holder {
    replica: Replica,
    /// Changes with every commit, so that a holder notices if the database lost its last one.
    stamp: u64,
}

impl Record for Holder {
    const TABLE: &'static str = "runtime.lease";
    type Key = String;
}

impl Replica {
    pub fn new() -> Self {
        Self(random())
    }

    /// Tells the others that this replica lives, and forgets those that do not.
    pub async fn beat(self, store: &Store) -> Result<(), StoreError> {
        let (mut txn, now) = (store.txn(), Timestamp::now());
        for (replica, heartbeat) in txn.scan::<Heartbeat>(&(), Scan::all()).await? {
            if heartbeat.alive_until + LIFETIME < now {
                txn.delete::<Heartbeat>(&replica);
            }
        }
        let alive_until = now + LIFETIME;
        txn.put(&self.0, &Heartbeat { alive_until });
        txn.commit().await
    }

    /// Frees all of this replica's leases at once.
    pub async fn retire(self, store: &Store) -> Result<(), StoreError> {
        let mut txn = store.txn();
        txn.delete::<Heartbeat>(&self.0);
        txn.commit_durably().await
    }

    /// Takes the lease `name` unless another live replica has it. The caller knows which leases
    /// this replica is using: any other in its name is left over from a failed release.
    pub async fn acquire(self, store: &Store, name: String) -> Result<Option<Lease>, StoreError> {
        let mut txn = store.txn();
        if let Some(Holder { replica, .. }) = txn.watch(&name).await?
            && replica != self
            && store.is_shared()
            && replica.is_alive(&txn).await?
        {
            return Ok(None);
        }
        let holder = Holder {
            replica: self,
            stamp: random(),
        };
        txn.put(&name, &holder);
        match txn.commit().await {
            Err(StoreError::Conflict) => Ok(None),
            result => result.map(|()| Some(Lease { name, holder })),
        }
    }

    async fn is_alive(self, txn: &Txn) -> Result<bool, StoreError> {
        let heartbeat = txn.get::<Heartbeat>(&self.0).await?;
        Ok(heartbeat.is_some_and(|it| it.alive_until > Timestamp::now()))
    }
}

#[derive(Clone)]
pub struct Lease {
    name: String,
    holder: Holder,
}

impl Lease {
    /// Makes `txn` depend on this lease. Returns the lease as it is once `txn` has committed.
    pub fn fence(&self, txn: &mut Txn) -> Self {
        let mut renewed = self.clone();
        renewed.holder.stamp = self.holder.stamp.wrapping_add(1);
        txn.require(&self.name, &self.holder);
        txn.put(&self.name, &renewed.holder);
        renewed
    }

    pub async fn is_held(&self, store: &Store) -> Result<bool, StoreError> {
        let holder = store.txn().get::<Holder>(&self.name).await?;
        Ok(holder.as_ref() == Some(&self.holder))
    }

    /// Frees the lease if this replica has it, whatever became of its last commit.
    pub async fn release(self, store: &Store) -> Result<(), StoreError> {
        let mut txn = store.txn();
        let holder = txn.watch::<Holder>(&self.name).await?;
        if holder.is_none_or(|it| it.replica != self.holder.replica) {
            return Ok(());
        }
        txn.delete::<Holder>(&self.name);
        txn.commit().await
    }
}

fn random() -> u64 {
    RandomState::new().hash_one(())
}
