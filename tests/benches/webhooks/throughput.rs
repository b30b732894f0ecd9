//! How fast the real server acknowledges webhooks durably, and how fast it works them off.
//!
//! It runs on sled, or on PostgreSQL if `ALIBI_TEST_DATABASE_URL` is set. The sender and the
//! GitHub stand-in share the machine with the server.

use std::time::{Duration, Instant};

use alibi_bot::Clock;
use alibi_tests::github::{Log, Outcome, TRUNK, Webhook, loopback_client};
use alibi_tests::harness::{JOB, Process, TestBot};
use alibi_tests::logs::LEDGER;
use futures_util::future::join_all;
use tokio::{runtime, task};

const CONNECTIONS: usize = 16;
const LOGS: usize = 200;
const LOG_BYTES: usize = 30 << 20;
const PASSED_TEST: &str = "\
2026-03-04T10:00:00.0000000Z [ RUN      ] InvoiceTest.AddsTax
2026-03-04T10:00:00.0010000Z I0304 10:00:00.001000  4127 invoice.cc:52] loaded 14 rates
2026-03-04T10:00:00.0020000Z [       OK ] InvoiceTest.AddsTax (2 ms)
";

pub async fn run(deliveries: usize) -> anyhow::Result<()> {
    println!("{deliveries} deliveries of passing jobs over {CONNECTIONS} connections");
    measure("alone", deliveries, 0).await?;
    measure("while logs are scanned", deliveries, LOGS).await
}

async fn measure(title: &str, deliveries: usize, logs: usize) -> anyhow::Result<()> {
    let bot = TestBot::stopped(Clock::system()).await;
    let server = Process::start(bot.deployment()).await;
    let url = format!("{}/webhook", server.url());
    bot.github.world().app.webhook_url = url.clone();
    bot.install().await;
    server.drain().await;
    let requests = passing_jobs(&bot, &url, deliveries, 0)?;
    fail_jobs(&bot, logs).await;

    let started = Instant::now();
    let mut shares: Vec<_> = (0..CONNECTIONS).map(|_| Vec::new()).collect();
    for (index, request) in requests.into_iter().enumerate() {
        shares[index % CONNECTIONS].push(request);
    }
    // On a thread of its own, so that the stand-in's work on the logs is not taken for waiting.
    let sender = runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let sending = move || sender.block_on(join_all(shares.into_iter().map(send)));
    let waits = task::spawn_blocking(sending).await?;
    let sent = started.elapsed().as_secs_f64();
    let scanned = scanned_logs(&server).await?;
    server.drain().await;
    let done = started.elapsed().as_secs_f64();

    let mut waits = waits.into_iter().collect::<Result<Vec<_>, _>>()?.concat();
    waits.sort();
    let percentile = |percent: usize| waits[(waits.len() - 1) * percent / 100];
    println!(
        "{title}: {:.0} acknowledged a second, p50 {:.1?}, p99 {:.1?}; \
         {scanned} of {logs} logs scanned meanwhile; all work done after {done:.1} s",
        deliveries as f64 / sent,
        percentile(50),
        percentile(99),
    );
    Ok(())
}

/// One real `check_run` payload, repeated as so many different jobs, and longer by `padding`.
pub fn passing_jobs(
    bot: &TestBot,
    url: &str,
    count: usize,
    padding: usize,
) -> anyhow::Result<Vec<reqwest::Request>> {
    bot.with_repo(|repo| {
        let run = repo.start_run(TRUNK.into(), &[JOB]);
        repo.finish_job(run, JOB, Outcome::Passed);
    });
    let is_result = |it: &Webhook| it.event == "check_run" && it.payload["action"] == "completed";
    let result = bot.github.take_webhooks().into_iter().find(is_result);
    let mut payload = result.ok_or(anyhow::anyhow!("no check_run"))?.payload;
    payload["padding"] = "z".repeat(padding).into();
    let page = payload["check_run"]["html_url"].as_str().map(str::to_owned);
    let client = loopback_client();
    let request = |number: usize| {
        let check = &mut payload["check_run"];
        check["name"] = format!("shard-{}", number % 100).into();
        check["html_url"] = page.as_ref().map(|page| format!("{page}{number}")).into();
        let body = payload.to_string();
        let request = (client.post(url))
            .header("x-github-event", "check_run")
            .header("x-github-delivery", format!("{:032x}", fastrand::u128(..)))
            .header("x-hub-signature-256", bot.github.sign(body.as_bytes()));
        request.body(body).build()
    };
    Ok((0..count).map(request).collect::<Result<_, _>>()?)
}

async fn fail_jobs(bot: &TestBot, count: usize) {
    let log = PASSED_TEST.repeat(LOG_BYTES / PASSED_TEST.len()) + &LEDGER.to_string();
    let outcome = Outcome::Failed(Log::Verbatim(log.into()));
    for shard in (0..count).map(|number| format!("crashing-{number}")) {
        bot.with_repo(|repo| {
            let run = repo.start_run(TRUNK.into(), &[&shard]);
            repo.finish_job(run, &shard, outcome.clone());
        });
    }
    let webhooks = bot.github.take_webhooks();
    join_all(webhooks.iter().map(|webhook| bot.github.deliver(webhook))).await;
}

/// How long each request took, one after the other on one connection.
pub async fn send(requests: Vec<reqwest::Request>) -> anyhow::Result<Vec<Duration>> {
    let (client, mut waits) = (loopback_client(), Vec::new());
    for request in requests {
        let started = Instant::now();
        let answer = client.execute(request).await?.text().await?;
        waits.push(started.elapsed());
        anyhow::ensure!(answer == "accepted\n", "not stored: {answer}");
    }
    Ok(waits)
}

async fn scanned_logs(server: &Process) -> anyhow::Result<String> {
    let request = loopback_client().get(format!("{}/metrics", server.url()));
    let metrics = request.send().await?.text().await?;
    let count = (metrics.lines()).find_map(|line| line.strip_prefix("alibi_scan_seconds_count "));
    Ok(count.unwrap_or("none").to_owned())
}
