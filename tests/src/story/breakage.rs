//! A broken master, from the merge that breaks it to the revert and the second attempt.

use super::Audience;
use crate::github::{Change, Number, Outcome, Proposal, TRUNK};
use crate::harness::{JOB, TestBot, Text};
use crate::logs::fixture;

/// Each with the log that the stray write leaves in it.
const SHARDS: [(&str, &str); 3] = [
    ("linux-debug (1, 3)", "stray-write-gdb-invoice"),
    ("linux-debug (2, 3)", "stray-write-gdb-delivery"),
    ("linux-debug (3, 3)", "stray-write-gdb-return"),
];
const CAUSE: &str = "stray-write-asan";

pub async fn play(bot: &TestBot, audience: &mut impl Audience) {
    let guilty = master_breaks(bot, audience).await;
    let issue = bot.issues().pop().expect("no issue was opened");

    audience.scene("Farah's pull request meets the damage too.");
    let (shard, log) = SHARDS[1];
    let innocent = bot
        .open_pull(Proposal::by("farah").titled("Translate the receipts"))
        .await;
    bot.run_jobs(innocent, [(shard, (&fixture(log)).into())])
        .await;
    audience.shown(
        &format!("Alibi commented on {innocent}"),
        &bot.comment(innocent),
    );

    audience.scene(&format!(
        "A maintainer reverts {guilty}, and master passes."
    ));
    bot.revert(guilty).await;
    master_passes(bot).await;
    let state = if bot.is_open(issue) { "open" } else { "closed" };
    let body = bot.thread(issue).body;
    let banner = body
        .lines()
        .find(|it| it.starts_with('>'))
        .unwrap_or_default();
    audience.shown(
        &format!("{issue} is {state}, and begins"),
        &Text(banner.to_owned()),
    );
    audience.shown(
        &format!("Alibi edited its comment on {innocent}"),
        &bot.comment(innocent),
    );

    audience.scene("Emeka tries again, with the same mistake.");
    let again = Proposal::by("emeka").titled("Fill the price cache at start");
    let again = bot.pull_run(again, &fixture(CAUSE)).await;
    audience.shown(&format!("Alibi commented on {again}"), &bot.comment(again));
}

/// Gives the pull request that is to blame.
async fn master_breaks(bot: &TestBot, audience: &mut impl Audience) -> Number {
    audience.scene(
        "Two pull requests are merged, and master breaks. Three shards abort in code that has \
         nothing in common. The slower job with AddressSanitizer reports last.",
    );
    master_passes(bot).await;
    bot.land(Proposal::by("chen").titled("Sort the categories"))
        .await;
    let change = Change::new("emeka", "Warm the price cache").writing("stock_test.cc", "");
    let guilty = Proposal::by("emeka").titled("Warm the price cache");
    let guilty = bot.land(guilty.with_commit(change)).await;

    let build = bot.start_run(TRUNK, &jobs()).await;
    for (job, log) in SHARDS.into_iter().chain([(JOB, CAUSE)]) {
        bot.finish(&build, job, &fixture(log)).await;
    }
    let issue = bot.issues().pop().expect("no issue was opened");
    audience.shown(
        &format!("Alibi opened one issue, {issue}"),
        &bot.text(issue),
    );
    guilty
}

async fn master_passes(bot: &TestBot) {
    let passing = jobs().into_iter().map(|job| (job, Outcome::Passed));
    bot.run_jobs(TRUNK, passing).await;
}

fn jobs() -> Vec<&'static str> {
    SHARDS.iter().map(|(job, _)| *job).chain([JOB]).collect()
}
