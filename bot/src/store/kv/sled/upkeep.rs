//! What a server does for its database unasked: it renews the seal, and compacts.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::compaction::{compact, is_due};
use super::{Sled, blocking};
use crate::store::kv::StoreError;

const INTERVAL: Duration = Duration::from_secs(1);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_mins(10);

pub async fn run(sled: &Sled) {
    let mut not_before = Instant::now();
    loop {
        tokio::time::sleep(INTERVAL).await;
        // A store that fails here fails its commits too, and those report it.
        let should_compact = seal_and_judge(sled).await.unwrap_or(false);
        if should_compact
            && Instant::now() >= not_before
            && let Err(error) = compact_and_log(sled).await
        {
            tracing::warn!("cannot compact the store: {error}");
            not_before = Instant::now() + PAUSE_AFTER_FAILURE;
        }
    }
}

/// Returns whether to compact now.
async fn seal_and_judge(sled: &Sled) -> Result<bool, StoreError> {
    let database = Arc::clone(&sled.database);
    blocking(move || {
        database.read(|open| {
            let (new_commits, is_exporting) = (open.seal()?, open.undos.in_use() > 0);
            let free = database.folder.free_bytes();
            Ok(!is_exporting && is_due(open.file_size(), open.tally, new_commits, free))
        })
    })
    .await
}

async fn compact_and_log(sled: &Sled) -> Result<(), StoreError> {
    let (database, turn) = (Arc::clone(&sled.database), sled.turn().await);
    blocking(move || {
        let size = || database.read(|open| Ok(open.file_size()));
        let from = size()?;
        compact(&database, turn)?;
        let to = size()?;
        tracing::info!(from, to, "compacted the store");
        Ok(())
    })
    .await
}
