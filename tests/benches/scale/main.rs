//! Alibi with a long history: matching, start-up, pages and memory, on sled.
//!
//! `cargo bench --bench scale` takes some minutes, and a few gigabytes in the temporary folder.
//! `cargo bench --bench scale -- disk [JOBS_A_DAY]` measures what passing jobs take on disk instead.

mod crashes;
mod disk;
mod history;
mod pages;
mod timing;

use std::time::Instant;

use alibi_bot::Clock;
use alibi_tests::harness::TestBot;
use alibi_tests::logs::BUGS;

use self::history::History;

/// As in the server, since matching is timed in this process.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const SIGNATURES: [usize; 2] = [10_000, 100_000];
const SIGHTINGS: usize = 1_000_000;
const VERDICTS: usize = 100_000;

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    if std::env::args().any(|argument| argument == "disk") {
        return disk::measure(std::env::args().find_map(|it| it.parse().ok())).await;
    }
    let bot = TestBot::stopped(Clock::system()).await;
    bot.deployment().unset("ALIBI_DATABASE_URL");
    bot.start_process().await;
    bot.install().await;
    // The server notes which rules made its fingerprints at its first crash.
    bot.trunk_run(BUGS[0]).await;
    bot.stop().await;

    let mut history = History::open(&bot).await?;
    for signatures in SIGNATURES {
        history.grow_to(signatures).await?;
        println!("\nMatching one crash against {signatures} signatures");
        history.time_matching().await?;
    }
    history.add_sightings(SIGHTINGS).await?;
    history.add_verdicts(VERDICTS).await?;
    history.close().await?;

    println!("\nThe server, with {SIGHTINGS} sightings of them and {VERDICTS} verdicts");
    let started = Instant::now();
    bot.start_process().await;
    bot.admin_get("/readyz").await;
    println!("  ready after {:.0?}", started.elapsed());
    pages::time_all(&bot).await;
    for bug in BUGS {
        bot.trunk_run(bug).await;
    }
    println!(
        "  peak memory after pages and live crashes: {}",
        bot.process().await.peak_memory()
    );
    bot.stop().await;
    Ok(())
}
