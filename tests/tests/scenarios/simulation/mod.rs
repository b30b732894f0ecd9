//! Random histories under random faults, checked against what really happened.
//!
//! `ALIBI_TEST_SEEDS=0..1000` chooses the histories. A seed fixes what people and CI do and which
//! faults are injected, but not how the server's tasks interleave.

mod chaos;
mod crashes;
mod history;
mod oracle;
mod truth;

use std::ops::Range;

use fastrand::Rng;

use self::chaos::Chaos;
use self::history::History;
use self::oracle::Knows;
use crate::prelude::*;

const QUICK_SEEDS: Range<u64> = 0..12;
const STEPS: usize = 50;

#[tokio::test]
async fn random_histories_keep_every_promise() {
    let mut failed = Vec::new();
    for seed in seeds() {
        // In a task of its own, so that one failure doesn't hide the others.
        if tokio::spawn(simulate(seed)).await.is_err() {
            eprintln!("=== that was seed {seed}");
            failed.push(seed);
        }
    }
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
}

async fn simulate(seed: u64) {
    let mut rng = Rng::with_seed(seed);
    let bot = TestBot::start().await;
    let mut history = History::begin(&bot, rng.fork()).await;
    bot.hold_webhooks();
    let mut chaos = Chaos::new(&bot, rng.fork());

    for _ in 0..STEPS {
        history.step();
        chaos.step().await;
        history.truth.assert_no_false_alibi(&bot, Knows::Part);
    }

    chaos.end().await;
    // Lost webhooks are asked for hourly, and may ask for re-runs, which have to end in turn.
    loop {
        bot.wait(HOUR).await;
        bot.wait(HOUR).await;
        if !history.finish_running_jobs() {
            break;
        }
    }
    history.truth.assert_no_false_alibi(&bot, Knows::All);
    history.truth.assert_all_is_told_once(&bot).await;
}

fn seeds() -> Range<u64> {
    let Ok(range) = std::env::var("ALIBI_TEST_SEEDS") else {
        return QUICK_SEEDS;
    };
    let parse = || {
        let (start, end) = range.split_once("..")?;
        Some(start.parse().ok()?..end.parse().ok()?)
    };
    let seeds = parse().filter(|seeds| !seeds.is_empty());
    seeds.expect("ALIBI_TEST_SEEDS is a range, such as 0..1000")
}
