//! Each verdict is recorded once, and kept for 90 days.

use super::*;

#[tokio::test]
async fn a_kill_while_commenting_neither_loses_nor_repeats_it() {
    for fault in [Fault::Stall, Fault::StallAfterEffect] {
        let bot = TestBot::start().await;
        bot.track(LEDGER).await;
        bot.hold_webhooks();
        let pull = bot.pull_run("alice", LEDGER).await;
        bot.github.inject(fault.on(Route::CREATE_COMMENT));
        bot.deliver_webhooks().await;
        bot.stalled().await;

        bot.restart().await;
        bot.release_webhooks().await;

        assert_eq!(outcomes(&bot, pull).await, ["excuse-unknown"]);
    }
}

#[tokio::test]
async fn a_rerun_that_is_reported_before_its_crash_counts() {
    let bot = TestBot::start().await;
    let pull = bot.open_pull("alice").await;
    bot.hold_webhooks();
    let build = bot.run(pull, LEDGER).await;
    bot.rerun(&build, Outcome::Passed).await;

    bot.release_webhooks_backwards().await;

    assert_eq!(outcomes(&bot, pull).await, ["new-passed-on-rerun"]);
}

#[tokio::test]
async fn it_outlasts_its_job_runs_and_goes_after_ninety_days() {
    let bot = TestBot::start().await;
    bot.track(LEDGER).await;
    let (pull, build) = crashed_pull(&bot, "alice", LEDGER).await;
    bot.rerun(&build, Outcome::Passed).await;
    bot.clock.advance(40 * DAY);
    bot.wait(HOUR).await;
    bot.merge(pull).await;
    assert_eq!(outcomes(&bot, pull).await, ["excuse-passed-on-rerun"]);
    let tables = [
        "verdicts",
        "verdicts_by_crash",
        "verdict_lists",
        "outcome_counts",
        "watched_merges",
    ];
    let count_tables = async || {
        let export = bot.export().await;
        let is_used = |name: &&&str| export.contains(&format!("\"{name}\""));
        tables.iter().filter(is_used).count()
    };
    assert_eq!(count_tables().await, tables.len());

    bot.clock.advance(50 * DAY);
    bot.wait(HOUR).await;

    assert!(outcomes(&bot, pull).await.is_empty());
    assert_eq!(count_tables().await, 0);
}
