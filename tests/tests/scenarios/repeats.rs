//! A pull request that crashes more often than luck explains is not excused.

use crate::prelude::*;
use crate::rates::{flaky_issue, pass};

async fn crash_four_times(bot: &TestBot, on: impl Into<Trigger>) {
    let build = bot.run(on, LEDGER).await;
    for _ in 0..3 {
        bot.rerun(&build, LEDGER).await;
    }
}

#[tokio::test]
async fn crashing_far_more_often_than_the_trunk_takes_the_excuse_back() {
    let bot = TestBot::start().await;
    let issue = flaky_issue(&bot).await;
    let pull = bot.open_pull("alice").await;
    let build = bot.run(pull, LEDGER).await;

    for _ in 0..2 {
        bot.rerun(&build, LEDGER).await;
    }
    bot.assert_known(pull, issue);

    bot.push_to(pull).await;
    bot.run(pull, LEDGER).await;
    assert_eq!(bot.verdicts(pull), [Possible]);
    bot.comment(pull)
        .has("4 of 4 runs here, against 2 of 10 runs on `master`");
}

#[tokio::test]
async fn a_trunk_that_has_just_broken_explains_any_number_until_it_passes() {
    let bot = TestBot::start().await;
    let all = |outcome: Outcome| ["a", "b", "c", "d"].map(|job| (job, outcome.clone()));
    for _ in 0..6 {
        bot.run_jobs(TRUNK, all(Outcome::Passed)).await;
    }
    bot.run_jobs(TRUNK, all(LEDGER.into())).await;
    let pull = bot.open_pull("alice").await;

    bot.run_jobs(pull, all(LEDGER.into())).await;
    bot.assert_known(pull, bot.only_issue());

    bot.run_jobs(TRUNK, all(Outcome::Passed)).await;
    bot.wait(HOUR).await;
    assert_eq!(bot.verdicts(pull), [Possible]);
}

#[tokio::test]
async fn the_trunks_later_passes_speak_against_an_excuse_within_a_day() {
    let bot = TestBot::start().await;
    bot.trunk_run(LEDGER).await;
    pass(&bot, 1).await;
    bot.wait(HOUR).await;
    let pull = bot.open_pull("alice").await;
    let build = bot.run(pull, LEDGER).await;
    for _ in 0..2 {
        bot.rerun(&build, LEDGER).await;
    }
    assert_eq!(bot.verdicts(pull), [Known]);

    pass(&bot, 12).await;
    bot.wait(DAY + HOUR).await;

    assert_eq!(bot.verdicts(pull), [Possible]);
}

#[tokio::test]
async fn a_crash_that_the_trunk_never_had_is_known_from_another_pull_request_only_while_it_is_rare()
{
    let bot = TestBot::start().await;
    pass(&bot, 12).await;
    let other = bot.pull_run("alice", LEDGER).await;
    let pull = bot.open_pull("bob").await;

    let build = bot.run(pull, LEDGER).await;
    bot.assert_known(pull, bot.only_issue());

    for _ in 0..2 {
        bot.rerun(&build, LEDGER).await;
    }
    assert_eq!(
        [other, pull].map(|it| bot.verdicts(it)),
        [[Known], [Possible]]
    );
}

#[tokio::test]
async fn green_runs_before_a_push_do_not_hide_what_it_brought() {
    let bot = TestBot::start().await;
    flaky_issue(&bot).await;
    let pull = bot.pull_run("alice", LEDGER).await;
    for _ in 0..8 {
        bot.push_to(pull).await;
        bot.run(pull, Outcome::Passed).await;
    }

    bot.push_to(pull).await;
    crash_four_times(&bot, pull).await;

    assert_eq!(bot.verdicts(pull), [Possible]);
    bot.comment(pull).has("4 of 4 runs here");
}

#[tokio::test]
async fn every_time_in_the_merge_queue_counts() {
    let bot = TestBot::start().await;
    flaky_issue(&bot).await;
    let pull = bot.open_pull("alice").await;

    for _ in 0..4 {
        bot.push(TRUNK, "Carry on").await;
        bot.run(Trigger::MergeQueue(pull), LEDGER).await;
    }

    assert_eq!(bot.verdicts(pull), [Possible]);
}

#[tokio::test]
async fn the_crashes_before_a_fix_do_not_raise_the_rate_for_code_that_has_it() {
    let bot = TestBot::start().await;
    for _ in 0..10 {
        bot.trunk_run(LEDGER).await;
    }
    bot.wait(HOUR).await;
    bot.fix(bot.only_issue()).await;
    bot.wait(HOUR).await;
    flaky_issue(&bot).await;
    let pull = bot.open_pull("alice").await;

    crash_four_times(&bot, pull).await;

    assert_eq!(bot.verdicts(pull), [Possible]);
    bot.comment(pull).has("2 of 10 runs on `master`");
}
