//! What can become of `new`.

use super::*;

#[tokio::test]
async fn an_excuse_that_follows_puts_it_in_doubt_and_has_a_record_of_its_own() {
    let bot = TestBot::start().await;
    let pull = bot.pull_run("alice", LEDGER).await;
    assert_eq!(outcomes(&bot, pull).await, ["new-unknown"]);

    bot.track(LEDGER).await;

    let both = ["new-later-excused", "excuse-unknown"];
    assert_eq!(outcomes(&bot, pull).await, both);
}

#[tokio::test]
async fn a_green_rerun_settles_nothing_but_the_trunks_own_crash_does() {
    let bot = TestBot::start().await;
    let (pull, build) = crashed_pull(&bot, "alice", LEDGER).await;
    bot.rerun(&build, Outcome::Passed).await;
    assert_eq!(outcomes(&bot, pull).await, ["new-passed-on-rerun"]);

    bot.track(LEDGER).await;
    bot.merge(pull).await;
    bot.trunk_run(LEDGER).await;

    assert_eq!(outcomes(&bot, pull).await, ["new-on-base-while-unmerged"]);
}

#[tokio::test]
async fn the_trunk_crashing_after_the_merge_supports_it_in_any_order() {
    let bot = TestBot::start().await;
    let pull = bot.pull_run("alice", LEDGER).await;
    bot.hold_webhooks();
    bot.merge(pull).await;
    bot.run(TRUNK, LEDGER).await;

    bot.release_webhooks_backwards().await;

    assert_eq!(outcomes(&bot, pull).await, ["new-on-base-after-merge"]);
}

#[tokio::test]
async fn each_head_counts_once_and_follows_the_latest_push() {
    let bot = TestBot::start().await;
    let pull = bot.pull_run("alice", LEDGER).await;
    bot.push_to(pull).await;
    bot.run_jobs(pull, [("docs", Outcome::Passed)]).await;
    assert_eq!(outcomes(&bot, pull).await, ["new-unknown"]);

    bot.run(pull, LEDGER).await;
    let both = ["new-crashed-again", "new-unknown"];
    assert_eq!(outcomes(&bot, pull).await, both);

    bot.push_to(pull).await;
    bot.run(pull, Outcome::Passed).await;
    assert_eq!(outcomes(&bot, pull).await, ["new-passed-after-push"; 2]);
}

#[tokio::test]
async fn a_merge_with_an_older_crash_puts_it_in_doubt_until_it_is_undone() {
    let bot = TestBot::start().await;
    let older = bot.pull_run("bob", LEDGER).await;
    let pull = bot.pull_run("alice", PARSER).await;
    let (kept, merged) = (bot.signature(older), bot.signature(pull));
    for pull in [older, pull] {
        bot.close(pull, CloseReason::NotPlanned).await;
    }

    (bot.command(pull, &format!("merge {merged} into {kept}"))).await;
    assert_eq!(outcomes(&bot, pull).await, ["new-merged-with-older"]);
    assert_eq!(outcomes(&bot, older).await, ["new-regrouped"]);

    bot.command(pull, &format!("split {merged}")).await;
    assert_eq!(outcomes(&bot, pull).await, ["new-regrouped"]);
}

#[tokio::test]
async fn one_that_nobody_was_told_is_not_counted() {
    let bot = TestBot::start().await;
    bot.configure("comment_on_new = false").await;

    let pull = bot.pull_run("alice", LEDGER).await;

    assert!(bot.is_silent(pull));
    assert!(outcomes(&bot, pull).await.is_empty());
}
