//! A second project tries Alibi on a dry run.

use super::Audience;
use crate::github::{Outcome, Proposal};
use crate::harness::{TestBot, Text};
use crate::logs::fixture;

const SETTINGS: &str = "dry_run = true\nlabels = ['crash', 'needs-triage']\n";

/// Gives the project's repository.
pub async fn play(neighbour: &TestBot, audience: &mut impl Audience) -> TestBot {
    audience.scene(
        "acme/till tries Alibi with `dry_run = true`. Its master crashes, and so do two pull requests.",
    );
    let bot = neighbour.another_repo("acme/till");
    bot.configure(SETTINGS).await;
    bot.install().await;

    bot.trunk_run(Outcome::Passed).await;
    bot.trunk_run(&fixture("double-free-gdb")).await;
    bot.trunk_run(Outcome::Passed).await;
    let innocent = Proposal::by("gus").titled("Print the date on receipts");
    let innocent = bot.pull_run(innocent, &fixture("double-free-gdb")).await;
    bot.command(innocent, "retry").await;
    let guilty = Proposal::by("hana").titled("Shorten the receipt's lines");
    let guilty = bot.pull_run(guilty, &fixture("buffer-overflow-asan")).await;

    let is_silent = bot.issues().is_empty() && bot.is_silent(innocent) && bot.is_silent(guilty);
    assert!(is_silent, "a dry run wrote to GitHub");
    let page = format!("{}/repositories/{}/dry-run", bot.url().await, bot.repo.0);
    let news = format!("Nothing. The operator sees what Alibi would have posted at {page}");
    audience.shown("What Alibi wrote to acme/till", &Text(news));
    bot
}
