//! Asks GitHub for the webhooks that did not arrive.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::jobs::app::App;
use crate::jobs::context::JobResult;
use crate::model::{Job, days};
use crate::store::kv::Record;
use crate::store::queue::Attempt;

const HOUR: SignedDuration = SignedDuration::from_hours(1);
/// GitHub keeps deliveries for three days, and Enterprise Server for seven.
const DELIVERIES_KEPT: SignedDuration = days(7);

/// When the last search for missed deliveries began.
#[derive(Serialize, Deserialize)]
struct Recovered(Timestamp);

impl Record for Recovered {
    const TABLE: &'static str = "runtime.recovered";
    type Key = ();
}

pub async fn recover_deliveries(app: &App, attempt: &mut Attempt<Job>) -> JobResult {
    let now = app.clock.now();
    let last = attempt.txn.get::<Recovered>(&()).await?;
    // The overlap is for deliveries that GitHub lists late.
    let since = last
        .map_or(Timestamp::MIN, |Recovered(at)| at - HOUR)
        .max(now - DELIVERIES_KEPT);
    let asked = app.github.redeliver_missed(since).await?;
    if asked > 0 {
        tracing::info!(
            deliveries = asked,
            "asked GitHub to send missed deliveries again"
        );
    }
    attempt.txn.put(&(), &Recovered(now));
    attempt.enqueue_at(Job::RecoverDeliveries, now + HOUR);
    Ok(())
}
