//! Deliveries and their jobs, stored once. Those that arrive together share one durable commit.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tokio::sync::{mpsc, oneshot};

use super::entry::Request;
use super::{Core, Queue, Work};
use crate::store::kv::{Record, Scan, StoreError, Txn};

/// GitHub Enterprise Server can repeat a delivery for this long, github.com for three days.
const REMEMBERED_FOR: Duration = Duration::from_hours(7 * 24);
const AT_ONCE: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Receipt {
    Accepted,
    Repeated,
}

/// A delivery whose jobs have been queued.
#[derive(Serialize, Deserialize)]
pub struct Delivery {
    at: Timestamp,
}

impl Record for Delivery {
    const TABLE: &'static str = "queue.delivery";
    type Key = String;
}

pub struct Submission {
    id: String,
    requests: Vec<Request>,
    done: oneshot::Sender<Result<Receipt, StoreError>>,
}

impl<W: Work> Queue<W> {
    /// Queues `jobs` unless `id` has been submitted before. Returns once they are on disk.
    pub async fn submit(&self, id: &str, jobs: Vec<W>) -> Result<Receipt, StoreError> {
        let now = self.core.clock.now();
        let requests = jobs.iter().map(|job| Request::new(job, now));
        let (done, receipt) = oneshot::channel();
        let submission = Submission {
            id: id.to_owned(),
            requests: requests.collect::<Result<_, _>>()?,
            done,
        };
        _ = self.deliveries.send(submission).await;
        receipt.await.map_err(|_| StoreError::closed())?
    }

    /// Forgets the deliveries that are too old to come again.
    pub async fn prune_deliveries(&self) -> Result<(), StoreError> {
        let oldest = self.core.clock.now() - REMEMBERED_FOR;
        let mut page = Scan::first(AT_ONCE);
        loop {
            let mut txn = self.core.store.txn();
            let deliveries = txn.scan::<Delivery>(&(), page).await?;
            let Some((last, _)) = deliveries.last() else {
                return Ok(());
            };
            page = Scan::first(AT_ONCE).after(last);
            for (id, _) in deliveries.iter().filter(|(_, it)| it.at < oldest) {
                txn.delete::<Delivery>(id);
            }
            txn.commit().await?;
        }
    }
}

/// Starts the task that stores submissions. It ends with the last sender.
pub(super) fn start(core: Arc<Core>) -> mpsc::Sender<Submission> {
    let (deliveries, mut inbox) = mpsc::channel(AT_ONCE);
    tokio::spawn(async move {
        let mut group = Vec::new();
        while inbox.recv_many(&mut group, AT_ONCE).await > 0 {
            answer(&core, std::mem::take(&mut group)).await;
        }
    });
    deliveries
}

async fn answer(core: &Core, group: Vec<Submission>) {
    let stored = core.transact(|| store(core, &group)).await;
    for (index, submission) in group.into_iter().enumerate() {
        let receipt = match &stored {
            Ok(receipts) => Ok(receipts[index]),
            // One submission that cannot be stored must not take the others with it.
            Err(StoreError::BadRecord { .. }) => {
                let alone = core.transact(|| store(core, std::slice::from_ref(&submission)));
                alone.await.map(|receipts| receipts[0])
            }
            Err(error) => Err(error.clone()),
        };
        _ = submission.done.send(receipt);
    }
}

/// Returns a receipt for each submission.
async fn store(core: &Core, group: &[Submission]) -> Result<Vec<Receipt>, StoreError> {
    let mut txn = core.store.txn();
    let mut receipts = Vec::new();
    for submission in group {
        receipts.push(add(core, &mut txn, submission).await?);
    }
    txn.commit_durably().await.map(|()| receipts)
}

async fn add(core: &Core, txn: &mut Txn, submission: &Submission) -> Result<Receipt, StoreError> {
    if txn.watch::<Delivery>(&submission.id).await?.is_some() {
        return Ok(Receipt::Repeated);
    }
    let at = core.clock.now();
    txn.put(&submission.id, &Delivery { at });
    for request in &submission.requests {
        core.enqueue(txn, request).await?;
    }
    Ok(Receipt::Accepted)
}
