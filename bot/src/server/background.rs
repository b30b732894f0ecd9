//! What the server does unasked: watching and compacting the store, and pruning the queue and the sessions.

use std::time::Duration;

use crate::server::context::Context;

const WATCH_INTERVAL: Duration = Duration::from_secs(1);
const PRUNING_INTERVAL: Duration = Duration::from_hours(6);

pub async fn run(context: Context) {
    tokio::join!(watch(&context), prune(&context), context.store.keep_up());
}

async fn watch(context: &Context) {
    let mut is_away = false;
    loop {
        tokio::time::sleep(WATCH_INTERVAL).await;
        if let Err(error) = context.store.check().await {
            if !std::mem::replace(&mut is_away, true) {
                tracing::error!("webhooks are refused for now: {error}");
            }
            context.fall_behind();
            continue;
        }
        if std::mem::take(&mut is_away) {
            tracing::info!("the store is back");
        }
        context.catch_up().await;
    }
}

async fn prune(context: &Context) {
    let Context { queue, clock, .. } = context;
    loop {
        let next = clock.now() + PRUNING_INTERVAL;
        if let Err(error) = tokio::try_join!(queue.prune_deliveries(), queue.prune_exhausted()) {
            tracing::warn!("cannot prune the queue: {error}");
        }
        if let Err(error) = context.sessions().prune().await {
            tracing::warn!("cannot prune the sessions: {error}");
        }
        clock.sleep_until(next).await;
    }
}
