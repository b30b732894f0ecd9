//! An issue's suspects lead with a pull request that showed the crash first, and with those that
//! touch its stack.

use crate::prelude::*;

fn suspects_in(bot: &TestBot, issue: Number) -> Text {
    let text = bot.text(issue).0;
    let (_, rest) = text.split_once("### Suspect commits").expect(&text);
    Text(rest.split("###").next().unwrap().to_owned())
}

fn changing_the_ledger(author: &str) -> Change {
    Change::new(author, format!("Tidy the store for {author}")).writing(&LEDGER.file(), author)
}

/// It crashes, passes when it is run again, and is merged.
async fn slip_through(bot: &TestBot, author: &str) -> Number {
    let pull = bot.open_pull(author).await;
    (bot.rerun(&bot.run(pull, LEDGER).await, Outcome::Passed)).await;
    bot.merge(pull).await;
    pull
}

#[tokio::test]
async fn a_merged_pull_that_showed_it_first_leads_even_from_outside_the_range() {
    let bot = TestBot::start().await;
    let guilty = slip_through(&bot, "alice").await;
    bot.run(TRUNK, Outcome::Passed).await;
    let innocent = bot.land("bob").await;

    bot.run(TRUNK, LEDGER).await;

    let suspects = suspects_in(&bot, bot.only_issue());
    assert!(
        suspects
            .0
            .trim()
            .starts_with(&format!("- **{guilty}** had this crash"))
    );
    suspects.has(format!("Merged in that range: {innocent}."));
}

#[tokio::test]
async fn one_that_was_never_merged_or_only_met_it_is_not_accused() {
    let bot = TestBot::start().await;
    let unmerged = bot.pull_run("alice", LEDGER).await;
    let excused = slip_through(&bot, "bob").await;
    bot.run(TRUNK, Outcome::Passed).await;

    bot.trunk_run(LEDGER).await;

    suspects_in(&bot, bot.only_issue())
        .lacks(unmerged)
        .lacks(excused);
}

#[tokio::test]
async fn changes_to_the_stacks_files_are_marked() {
    let bot = TestBot::start().await;
    bot.trunk_run(Outcome::Passed).await;
    let elsewhere = bot.land("alice").await;
    let near = bot
        .land(Proposal::by("bob").with_commit(changing_the_ledger("bob")))
        .await;
    let pushed = bot
        .act(|repo| repo.push(TRUNK, changing_the_ledger(MAINTAINER)))
        .await;

    let issue = bot.track(LEDGER).await;

    let mark = format!("changes `{}`, which is in the stack", LEDGER.file());
    suspects_in(&bot, issue)
        .has(format!("- **{near}** {mark}"))
        .has(format!("{pushed})** {mark}"))
        .has(elsewhere)
        .lacks(format!("**{elsewhere}**"));
}

#[tokio::test]
async fn nor_is_one_whose_crash_an_unrelated_pull_had_before_it_was_merged() {
    let bot = TestBot::start().await;
    let cleared = bot.pull_run("alice", LEDGER).await;
    bot.pull_run("bob", LEDGER).await;
    bot.merge(cleared).await;
    bot.run(TRUNK, Outcome::Passed).await;

    bot.trunk_run(LEDGER).await;

    suspects_in(&bot, bot.only_issue()).lacks(cleared);
}
