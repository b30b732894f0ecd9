//! How long a genuine webhook waits while others crowd the port, and how much memory that takes.
//!
//! Each crowd meets a new server on sled, with a hard limit of 1,024 open files. The webhooks follow
//! at once, each on a new connection, so no timeout has thinned the crowd.

use std::sync::Arc;
use std::time::{Duration, Instant};

use alibi_bot::Clock;
use alibi_tests::github::loopback_client;
use alibi_tests::harness::{Framing, TestBot};
use alibi_tests::logs::LEDGER;
use anyhow::{Context, Result};
use parking_lot::Mutex;
use tokio::task::JoinSet;
use tokio::time::sleep;

use crate::history::History;
use crate::throughput::{passing_jobs, send};

const SIGNATURES: usize = 1000;
const SIGHTINGS: usize = 30_000;
const SMALL_WEBHOOKS: usize = 10;
const LARGE_WEBHOOK: usize = 25_000_000;
const PAUSE: Duration = Duration::from_millis(200);

#[derive(Clone, Copy)]
enum Crowd {
    Idle(usize),
    /// So many send so many bytes, and stop.
    Stalled(usize, usize),
    /// The same in chunks, and then a byte after each pause.
    Trickling(usize, usize),
    /// Each asks for its next page as soon as it has the last.
    Readers(usize),
}

const CROWDS: [(&str, Crowd); 7] = [
    ("Nobody", Crowd::Idle(0)),
    ("1,050 idle connections", Crowd::Idle(1050)),
    (
        "900 bodies that stall after 1 MB",
        Crowd::Stalled(900, 1_000_000),
    ),
    (
        "900 that trickle after 1 MB",
        Crowd::Trickling(900, 1_000_000),
    ),
    (
        "4 bodies that stall after 24 MB",
        Crowd::Stalled(4, 24_000_000),
    ),
    (
        "4 that trickle after 24 MB",
        Crowd::Trickling(4, 24_000_000),
    ),
    ("200 dashboard readers", Crowd::Readers(200)),
];

/// What the readers have got, and whether they should leave after their present page.
#[derive(Default)]
struct Reading {
    served: usize,
    refused: usize,
    longest_wait: Duration,
    is_over: bool,
}

type Tally = Arc<Mutex<Reading>>;

pub async fn run() -> Result<()> {
    rlimit::increase_nofile_limit(4096)?;
    let bot = TestBot::stopped(Clock::system()).await;
    bot.deployment().unset("ALIBI_DATABASE_URL");
    bot.deployment().limit_open_files(1024);
    bot.start_process().await;
    bot.install().await;
    bot.trunk_run(LEDGER).await;
    bot.stop().await;
    let mut history = History::open(&bot).await?;
    history.grow_to(SIGNATURES).await?;
    history.add_sightings(SIGHTINGS).await?;
    history.close().await?;

    // Printed at the end, below the servers' logs.
    let mut table =
        "| Crowd | Slowest small webhook | One of 25 MB | Slowest probe | Peak memory |\n"
            .to_owned();
    for (title, crowd) in CROWDS {
        bot.start_process().await;
        bot.settle().await;
        table += &measure(&bot, title, crowd).await.context(title)?;
        bot.stop().await;
    }
    println!("\n{table}");
    Ok(())
}

async fn measure(bot: &TestBot, title: &str, crowd: Crowd) -> Result<String> {
    let url = format!("{}/webhook", bot.url().await);
    let small = passing_jobs(bot, &url, SMALL_WEBHOOKS, 0)?;
    let large = passing_jobs(bot, &url, 1, LARGE_WEBHOOK)?;
    let pages = Tally::default();
    let tasks = gather(bot, crowd, &pages).await?;

    let (large, small, probe) = tokio::try_join!(slowest(large), slowest(small), probe(bot))?;
    let mut note = String::new();
    if matches!(crowd, Crowd::Readers(_)) {
        pages.lock().is_over = true;
        tasks.join_all().await;
        let Reading {
            served,
            refused,
            longest_wait,
            ..
        } = *pages.lock();
        note = format!("{served} pages were served and {refused} not, within {longest_wait:.1?}\n");
    }
    let memory = bot.process().await.peak_memory();
    let [small, large, probe] = [small, large, probe].map(|it| it.as_millis());
    Ok(format!(
        "| {title} | {small} ms | {large} ms | {probe} ms | {memory} |\n{note}"
    ))
}

async fn slowest(webhooks: Vec<reqwest::Request>) -> Result<Duration> {
    let mut waits = Vec::new();
    for webhook in webhooks {
        waits.extend(send(vec![webhook]).await?);
        sleep(PAUSE).await;
    }
    waits.into_iter().max().context("nothing was sent")
}

async fn probe(bot: &TestBot) -> Result<Duration> {
    let mut longest = Duration::ZERO;
    for path in ["/healthz", "/metrics"].repeat(SMALL_WEBHOOKS / 2) {
        let (request, asked) = (
            loopback_client().get(bot.url().await + path),
            Instant::now(),
        );
        request.send().await?.error_for_status()?;
        longest = longest.max(asked.elapsed());
        sleep(PAUSE).await;
    }
    Ok(longest)
}

/// Returns as soon as the whole crowd is there. It stays until the tasks are dropped.
async fn gather(bot: &TestBot, crowd: Crowd, pages: &Tally) -> Result<JoinSet<()>> {
    let (count, bytes, framing) = match crowd {
        Crowd::Readers(count) => return readers(bot, count, pages).await,
        Crowd::Idle(count) => (count, 0, None),
        Crowd::Stalled(count, bytes) => (count, bytes, Some(Framing::Length)),
        Crowd::Trickling(count, bytes) => (count, bytes, Some(Framing::Chunks)),
    };
    let mut tasks = JoinSet::new();
    for _ in 0..count {
        let mut stranger = bot.stranger().await;
        if let Some(framing) = framing {
            stranger.start_upload(framing).await?;
            stranger.upload(bytes).await?;
        }
        tasks.spawn(async move {
            while framing == Some(Framing::Chunks) && stranger.upload(1).await.is_ok() {
                sleep(PAUSE).await;
            }
            std::future::pending().await
        });
    }
    Ok(tasks)
}

/// Half of them read the repository's page, and half that of its busiest signature.
async fn readers(bot: &TestBot, count: usize, pages: &Tally) -> Result<JoinSet<()>> {
    let repo = format!("/repositories/{}", bot.repo.0);
    let list = (bot.admin_json(&format!("/api/v1{repo}/signatures?order=pulls"))).await;
    let busiest = list["items"][0]["id"].as_str().context("no signature")?;
    let paths = [format!("{repo}/signatures/{busiest}"), repo];
    let (client, mut tasks) = (loopback_client(), JoinSet::new());
    for path in paths.iter().cycle().take(count) {
        let (client, url, pages) = (client.clone(), bot.url().await + path, Arc::clone(pages));
        tasks.spawn(async move {
            while !pages.lock().is_over {
                let asked = Instant::now();
                let read = async {
                    client
                        .get(&url)
                        .send()
                        .await?
                        .error_for_status()?
                        .bytes()
                        .await
                };
                let (page, mut pages) = (read.await, pages.lock());
                match page {
                    Ok(_) => pages.served += 1,
                    Err(_) => pages.refused += 1,
                }
                pages.longest_wait = pages.longest_wait.max(asked.elapsed());
            }
        });
    }
    sleep(PAUSE).await;
    Ok(tasks)
}
