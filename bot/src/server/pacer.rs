//! Paces writes to GitHub through the store, so that the pace holds across replicas and restarts.

use std::time::Duration;

use async_trait::async_trait;

use crate::clients::github::{Booking, Pacer, Schedule, WriteKind};
use crate::clock::Clock;
use crate::model::InstallationId;
use crate::store::kv::{Record, Store, StoreError};

pub struct StoredPacer {
    pub store: Store,
    pub clock: Clock,
    pub interval: Duration,
}

impl Record for Schedule {
    const TABLE: &'static str = "runtime.pace";
    type Key = InstallationId;
}

#[async_trait]
impl Pacer for StoredPacer {
    async fn book(&self, installation: InstallationId, kind: WriteKind) -> anyhow::Result<Booking> {
        // Every conflict is another's booking, and a full schedule takes none, so this ends.
        loop {
            let mut txn = self.store.txn();
            let before: Schedule = txn.watch(&installation).await?.unwrap_or_default();
            let mut schedule = before.clone();
            let booking = schedule.book(kind, self.interval, self.clock.now());
            if schedule == before {
                return Ok(booking);
            }
            txn.put(&installation, &schedule);
            match txn.commit().await {
                Err(StoreError::Conflict) => {}
                result => return Ok(result.map(|()| booking)?),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use futures_util::future::join_all;

    use super::*;
    use crate::store::kv::tests::on_both_back_ends;

    on_both_back_ends! {
        of_replicas_that_book_together_only_one_writes_at_once,
    }

    async fn of_replicas_that_book_together_only_one_writes_at_once(store: Store) {
        let book_on_a_new_replica = async |installation| {
            let pacer = StoredPacer {
                store: store.clone(),
                clock: Clock::system(),
                interval: Duration::from_hours(1),
            };
            let booking = pacer.book(InstallationId(installation), WriteKind::Change);
            booking.await.unwrap() == Booking::After(Duration::ZERO)
        };
        let booked = join_all([1; 8].map(book_on_a_new_replica)).await;
        assert_eq!(booked.iter().filter(|booked| **booked).count(), 1);
        assert!(book_on_a_new_replica(2).await);
    }
}
