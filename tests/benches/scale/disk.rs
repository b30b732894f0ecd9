//! What passing jobs take in the data folder: in a trickle, in a burst, and over weeks.

use std::fs;
use std::path::Path;
use std::time::Duration;

use alibi_bot::Clock;
use alibi_tests::github::{Change, Outcome, TRUNK, Webhook, loopback_client};
use alibi_tests::harness::{DAY, MAINTAINER, MINUTE, TestBot};
use anyhow::Result;
use futures_util::{StreamExt, TryStreamExt, stream};

const JOBS_A_DAY: usize = 1000;
const JOBS_A_RUN: usize = 20;
const CONNECTIONS: usize = 16;
const WEEKS: usize = 8;
/// The server looks at its file once a second.
const QUIET: Duration = Duration::from_secs(3);

pub async fn measure(jobs_a_day: Option<usize>) -> Result<()> {
    let jobs_a_day = jobs_a_day.unwrap_or(JOBS_A_DAY).max(JOBS_A_RUN);
    let jobs_a_week = 7 * jobs_a_day;
    println!("Passing jobs in runs of {JOBS_A_RUN}, each run on a commit of its own");

    for (title, connections) in [("one at a time", 1), ("in a burst", CONNECTIONS)] {
        let bot = start().await;
        let webhooks = passing_runs(&bot, jobs_a_week);
        deliver(&bot, webhooks, connections).await?;
        report(&bot, &format!("{jobs_a_week} {title}"), jobs_a_week).await;
        bot.stop().await;
    }

    let bot = start().await;
    for week in 1..=WEEKS {
        for _ in 0..7 {
            bot.wait(DAY + MINUTE).await;
            deliver(&bot, passing_runs(&bot, jobs_a_day), CONNECTIONS).await?;
        }
        let title = format!("{jobs_a_day} a day, after week {week}");
        report(&bot, &title, jobs_a_week).await;
    }
    bot.stop().await;
    Ok(())
}

async fn start() -> TestBot {
    let bot = TestBot::stopped(Clock::system()).await;
    bot.deployment().unset("ALIBI_DATABASE_URL");
    bot.start_server().await;
    bot.install().await;
    bot
}

fn passing_runs(bot: &TestBot, jobs: usize) -> Vec<Webhook> {
    let names: Vec<_> = (1..=JOBS_A_RUN).map(|it| format!("shard-{it}")).collect();
    let names: Vec<_> = names.iter().map(String::as_str).collect();
    for _ in 0..jobs / JOBS_A_RUN {
        bot.with_repo(|repo| {
            repo.push(TRUNK, Change::new(MAINTAINER, "Carry on"));
            let run = repo.start_run(TRUNK.into(), &names);
            for name in &names {
                repo.finish_job(run, name, Outcome::Passed);
            }
        });
    }
    bot.github.take_webhooks()
}

/// Past the stand-in, which would keep every delivery. On one connection, each is worked off
/// before the next.
async fn deliver(bot: &TestBot, webhooks: Vec<Webhook>, connections: usize) -> Result<()> {
    let (client, url) = (loopback_client(), bot.url().await + "/webhook");
    let send = async |webhook: Webhook| {
        let body = webhook.payload.to_string();
        let request = (client.post(&url))
            .header("x-github-event", webhook.event)
            .header("x-github-delivery", webhook.guid)
            .header("x-hub-signature-256", bot.github.sign(body.as_bytes()));
        request.body(body).send().await?.error_for_status()?;
        if connections == 1 {
            bot.settle().await;
        }
        anyhow::Ok(())
    };
    let sent = stream::iter(webhooks).map(send);
    sent.buffer_unordered(connections)
        .try_collect::<()>()
        .await?;
    bot.settle().await;
    Ok(())
}

async fn report(bot: &TestBot, title: &str, jobs: usize) {
    let folder = bot.deployment().data_dir();
    let busy = size_of(&folder);
    let mut size = 0;
    while std::mem::replace(&mut size, size_of(&folder)) != size {
        tokio::time::sleep(QUIET).await;
    }
    println!(
        "  {title}: {:.1} MB at rest, or {} bytes for each job of the last week; {:.1} MB at first",
        size as f64 / 1e6,
        size / jobs as u64,
        busy as f64 / 1e6,
    );
}

/// A file that goes away meanwhile counts as empty.
fn size_of(path: &Path) -> u64 {
    match fs::read_dir(path) {
        Ok(entries) => entries.flatten().map(|it| size_of(&it.path())).sum(),
        Err(_) => fs::metadata(path).map_or(0, |file| file.len()),
    }
}
