//! A bounded resource that strangers compete for. When it runs out, its oldest holder loses it.
//!
//! A limit that makes newcomers wait would let those who stall keep everyone else out until they
//! time out. An honest request is short, so it is rarely the oldest.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

/// How long a newcomer waits for a unit before it evicts another guest.
const PATIENCE: Duration = Duration::from_millis(100);

/// So many units, such as connections or blocks of memory.
pub struct Room {
    free: Arc<Semaphore>,
    /// Those who hold units and can be evicted, by their tickets.
    line: Mutex<BTreeMap<u64, CancellationToken>>,
    tickets: AtomicU64,
    /// Newcomers evict in turn, since one guest's units may be enough for them all.
    turn: tokio::sync::Mutex<()>,
}

/// A holder of units, which are freed when it is dropped.
pub struct Guest {
    room: Arc<Room>,
    ticket: AtomicU64,
    units: Mutex<Option<OwnedSemaphorePermit>>,
    evicted: CancellationToken,
}

/// Keeps its guest from being evicted.
pub struct Protection(Arc<Guest>);

impl Room {
    pub fn new(units: usize) -> Arc<Self> {
        Arc::new(Self {
            free: Arc::new(Semaphore::new(units)),
            line: Mutex::default(),
            tickets: AtomicU64::new(0),
            turn: tokio::sync::Mutex::default(),
        })
    }

    /// The youngest guest, who holds nothing yet.
    pub fn enter(self: &Arc<Self>) -> Guest {
        Guest {
            room: Arc::clone(self),
            ticket: AtomicU64::new(self.next_ticket()),
            units: Mutex::default(),
            evicted: CancellationToken::new(),
        }
    }

    fn next_ticket(&self) -> u64 {
        self.tickets.fetch_add(1, Ordering::Relaxed)
    }

    async fn take_unit(&self) -> OwnedSemaphorePermit {
        let try_take = || Arc::clone(&self.free).try_acquire_owned();
        if let Ok(unit) = try_take() {
            return unit;
        }
        let _turn = self.turn.lock().await;
        loop {
            if let Ok(unit) = try_take() {
                return unit;
            }
            if let Some((_, oldest)) = lock(&self.line).pop_first() {
                oldest.cancel();
            }
            if let Ok(Ok(unit)) = timeout(PATIENCE, Arc::clone(&self.free).acquire_owned()).await {
                return unit;
            }
        }
    }
}

impl Guest {
    /// Takes one more unit. A guest that holds some already may be the one to be evicted for it.
    pub async fn grow(&self) {
        let unit = self.room.take_unit().await;
        let mut units = lock(&self.units);
        match units.as_mut() {
            // As one permit, they are all freed at one moment.
            Some(held) => held.merge(unit),
            None => {
                *units = Some(unit);
                self.line_up();
            }
        }
    }

    /// Runs the work that uses the units. After `None`, drop the guest.
    pub async fn unless_evicted<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        tokio::select! {
            biased;
            () = self.evicted.cancelled() => None,
            result = work => Some(result),
        }
    }

    /// Makes it the youngest again.
    pub fn renew(&self) {
        self.leave_line();
        self.ticket
            .store(self.room.next_ticket(), Ordering::Relaxed);
        self.line_up();
    }

    pub fn protect(self: &Arc<Self>) -> Protection {
        self.leave_line();
        Protection(Arc::clone(self))
    }

    fn line_up(&self) {
        let mut line = lock(&self.room.line);
        line.insert(self.ticket.load(Ordering::Relaxed), self.evicted.clone());
    }

    fn leave_line(&self) {
        lock(&self.room.line).remove(&self.ticket.load(Ordering::Relaxed));
    }
}

impl Drop for Guest {
    fn drop(&mut self) {
        self.leave_line();
    }
}

impl Drop for Protection {
    fn drop(&mut self) {
        self.0.renew();
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A guest with so many units, who leaves when evicted.
    async fn stalled(room: &Arc<Room>, units: usize) -> std::sync::Weak<Guest> {
        let guest = Arc::new(room.enter());
        for _ in 0..units {
            guest.grow().await;
        }
        let handle = Arc::downgrade(&guest);
        tokio::spawn(async move { guest.unless_evicted(std::future::pending::<()>()).await });
        handle
    }

    #[tokio::test]
    async fn newcomers_evict_the_oldest_holder_and_no_more_than_they_need() {
        let room = Room::new(4);
        let empty_handed = stalled(&room, 0).await;
        let (oldest, younger) = (stalled(&room, 3).await, stalled(&room, 1).await);

        tokio::join!(stalled(&room, 1), stalled(&room, 1), stalled(&room, 1));

        let stays = [empty_handed, oldest, younger].map(|it| it.strong_count());
        assert_eq!(stays, [1, 0, 1]);
    }

    #[tokio::test]
    async fn a_protected_or_renewed_guest_is_passed_over() {
        let room = Room::new(3);
        let protected = stalled(&room, 1).await;
        let (renewed, idle) = (stalled(&room, 1).await, stalled(&room, 1).await);
        let protection = protected.upgrade().unwrap().protect();
        renewed.upgrade().unwrap().renew();

        stalled(&room, 1).await;
        drop(protection);
        let stays = [&protected, &renewed, &idle].map(|it| it.strong_count());
        assert_eq!(stays, [1, 1, 0]);

        stalled(&room, 3).await;
        assert_eq!(protected.strong_count(), 0);
    }
}
