//! When a delivery with the App's signature last arrived.
//!
//! GitHub's own list cannot show that: it reports a success for whatever answers at the webhook URL.

use std::sync::{Mutex, PoisonError};

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::clock::Clock;
use crate::store::kv::{Record, Store, StoreError};

/// So that a flood of deliveries costs one write a minute.
const PRECISION: SignedDuration = SignedDuration::from_mins(1);

/// It is stored for the other replicas, and for after a restart.
#[derive(Serialize, Deserialize)]
struct Arrival(Timestamp);

impl Record for Arrival {
    const TABLE: &'static str = "runtime.setup.arrival";
    type Key = ();
}

pub struct Arrivals {
    store: Store,
    clock: Clock,
    noted: Mutex<Option<Timestamp>>,
}

impl Arrivals {
    pub fn new(store: &Store, clock: &Clock) -> Self {
        Self {
            store: store.clone(),
            clock: clock.clone(),
            noted: Mutex::default(),
        }
    }

    /// Does not wait for the store, which must not hold up the delivery's answer.
    pub fn note(&self) {
        let now = self.clock.now();
        let mut noted = self.noted.lock().unwrap_or_else(PoisonError::into_inner);
        if noted.is_some_and(|at| now < at + PRECISION) {
            return;
        }
        *noted = Some(now);
        let mut txn = self.store.txn();
        txn.put(&(), &Arrival(now));
        tokio::spawn(txn.commit());
    }

    pub async fn latest(&self) -> Result<Option<Timestamp>, StoreError> {
        let stored = self.store.txn().get::<Arrival>(&()).await?;
        let noted = *self.noted.lock().unwrap_or_else(PoisonError::into_inner);
        Ok(noted.max(stored.map(|Arrival(at)| at)))
    }
}
