//! A breakage ends at a revert or at a telling streak of passes.

use crate::prelude::*;
use crate::rates::pass;

/// A pull request is merged, and so many runs crash. Gives that pull request.
async fn break_trunk(bot: &TestBot, crashes: usize) -> Number {
    bot.trunk_run(Outcome::Passed).await;
    let guilty = bot
        .land(Proposal::by("dana").titled("Evict pages eagerly"))
        .await;
    bot.trunk_runs(crashes, LEDGER).await;
    guilty
}

async fn end_by_revert(bot: &TestBot, guilty: Number) -> Sha {
    let revert = bot.revert(guilty).await;
    bot.trunk_run(Outcome::Passed).await;
    revert
}

#[tokio::test]
async fn a_revert_and_a_pass_close_the_issue_and_older_pulls_are_told_to_update() {
    let bot = TestBot::start().await;
    let guilty = break_trunk(&bot, 3).await;
    let (issue, stale) = (bot.only_issue(), bot.pull_run("alice", LEDGER).await);

    let revert = bot.revert(guilty).await;
    assert!(bot.is_open(issue), "no run has passed yet");
    bot.trunk_run(Outcome::Passed).await;

    assert_eq!(
        bot.thread(issue).close_reason(),
        Some(CloseReason::Completed)
    );
    (bot.text(issue)
        .has("The breakage has ended")
        .has(revert.short()))
    .lacks("Flaky");
    assert_eq!(bot.verdicts(stale), [Fixed]);
    (bot.comment(stale)
        .has(revert.short())
        .has("update your branch"))
    .lacks("/alibi retry");
}

#[tokio::test]
async fn a_second_attempt_has_brought_it_back() {
    let bot = TestBot::start().await;
    bot.configure("retry = true").await;
    let guilty = break_trunk(&bot, 1).await;
    end_by_revert(&bot, guilty).await;

    let again = Proposal::by("dana").titled("Free pages sooner");
    let again = bot.pull_run(again, LEDGER).await;
    assert_eq!(bot.verdicts(again), [Returned]);

    bot.merge(again).await;
    bot.trunk_runs(2, LEDGER).await;
    let issue = bot.only_issue();
    assert!(bot.is_open(issue));
    bot.text(issue).has("Broken").lacks("has ended");

    let second_revert = end_by_revert(&bot, again).await;
    assert!(!bot.is_open(issue));
    bot.text(issue).has(second_revert.short());
}

#[tokio::test]
async fn a_streak_closes_it_with_the_first_green_commit_as_the_fix() {
    let bot = TestBot::start().await;
    break_trunk(&bot, 4).await;
    let (issue, stale) = (bot.only_issue(), bot.pull_run("alice", LEDGER).await);

    let first_green = bot.trunk_run(Outcome::Passed).await.commit;
    bot.trunk_runs(2, Outcome::Passed).await;
    assert!(bot.is_open(issue));
    for text in [bot.text(issue), bot.comment(stale)] {
        text.has(first_green.short()).lacks("Flaky").lacks("Broken");
    }

    bot.trunk_run(Outcome::Passed).await;
    assert!(!bot.is_open(issue));
    assert_eq!(bot.verdicts(stale), [Fixed]);
    bot.comment(stale).has(first_green.short());
    assert_eq!(bot.verdicts(bot.pull_run("bob", LEDGER).await), [Returned]);
}

#[tokio::test]
async fn a_flaky_crash_outlasts_a_green_streak_and_a_revert() {
    let bot = TestBot::start().await;
    let suspect = break_trunk(&bot, 1).await;
    bot.trunk_runs(3, Outcome::Passed).await;
    bot.trunk_runs(2, LEDGER).await;

    bot.revert(suspect).await;
    pass(&bot, 30).await;
    bot.wait(DAY).await;

    bot.assert_known(bot.pull_run("alice", LEDGER).await, bot.only_issue());
    assert!(bot.is_open(bot.only_issue()));
}

#[tokio::test]
async fn the_revert_of_another_change_ends_nothing() {
    let bot = TestBot::start().await;
    let innocent = bot.land("erin").await;
    break_trunk(&bot, 2).await;

    end_by_revert(&bot, innocent).await;

    assert!(bot.is_open(bot.only_issue()));
}

#[tokio::test]
async fn nor_does_a_revert_after_which_unrelated_pulls_still_crash() {
    let bot = TestBot::start().await;
    let suspect = break_trunk(&bot, 1).await;
    bot.revert(suspect).await;
    let lucky = bot.start_run(TRUNK, &[JOB]).await;
    bot.pull_run("alice", LEDGER).await;
    let pull = bot.pull_run("bob", LEDGER).await;

    bot.finish(&lucky, JOB, Outcome::Passed).await;

    bot.assert_known(pull, bot.only_issue());
    assert!(bot.is_open(bot.only_issue()));
}

#[tokio::test]
async fn a_slow_crash_of_an_old_commit_does_not_reopen_it() {
    let bot = TestBot::start().await;
    let guilty = break_trunk(&bot, 1).await;
    let slow = bot.start_run(TRUNK, &["macos"]).await;
    end_by_revert(&bot, guilty).await;

    bot.finish(&slow, "macos", LEDGER).await;

    assert!(!bot.is_open(bot.only_issue()));
}

#[tokio::test]
async fn webhooks_in_reverse_give_the_same_end() {
    let bot = TestBot::start().await;
    let guilty = break_trunk(&bot, 1).await;

    bot.hold_webhooks();
    bot.trunk_run(LEDGER).await;
    let revert = end_by_revert(&bot, guilty).await;
    bot.release_webhooks_backwards().await;

    assert!(!bot.is_open(bot.only_issue()));
    bot.text(bot.only_issue()).has(revert.short());
}

#[tokio::test]
async fn a_persons_issue_stays_open_but_excuses_no_later_change() {
    let bot = TestBot::start().await;
    let report = bot.file_issue("rita", &pasted(LEDGER)).await;
    let guilty = break_trunk(&bot, 2).await;

    end_by_revert(&bot, guilty).await;

    assert!(bot.is_open(report));
    bot.text(report).has("The breakage has ended");
    let pull = bot.pull_run("alice", LEDGER).await;
    assert_eq!(bot.verdicts(pull), [Returned]);

    bot.trunk_run(LEDGER).await;
    bot.text(report).lacks("has ended");
    bot.assert_known(pull, report);
}

#[tokio::test]
async fn one_that_ended_before_the_installation_excuses_nobody() {
    let bot = TestBot::uninstalled().await;
    let guilty = break_trunk(&bot, 2).await;
    end_by_revert(&bot, guilty).await;
    bot.install().await;

    let pull = bot.pull_run("alice", LEDGER).await;

    assert_eq!((bot.verdicts(pull), bot.issues()), (vec![Returned], vec![]));
}

#[tokio::test]
async fn an_issue_that_a_maintainer_reopens_stays_open() {
    let bot = TestBot::start().await;
    let guilty = break_trunk(&bot, 2).await;
    end_by_revert(&bot, guilty).await;
    let issue = bot.only_issue();

    bot.act(|repo| repo.reopen(issue, MAINTAINER)).await;
    bot.trunk_runs(8, Outcome::Passed).await;
    bot.wait(DAY).await;

    assert!(bot.is_open(issue));
}

#[tokio::test]
async fn a_branch_that_never_had_the_breakage_is_not_told_that_it_lacks_the_fix() {
    let bot = TestBot::start().await;
    bot.configure("trunks = [\"release\"]").await;
    bot.act(|repo| repo.create_branch("release")).await;
    let guilty = break_trunk(&bot, 2).await;
    end_by_revert(&bot, guilty).await;

    let pull = bot
        .pull_run(Proposal::by("alice").against("release"), LEDGER)
        .await;

    assert_eq!(bot.verdicts(pull), [New]);
}

#[tokio::test]
async fn a_job_that_seldom_runs_holds_up_the_end_for_three_passes_only() {
    let bot = TestBot::start().await;
    let guilty = break_trunk(&bot, 1).await;
    bot.run_jobs(TRUNK, [("weekly", LEDGER.into())]).await;
    bot.revert(guilty).await;

    for _ in 0..3 {
        assert!(bot.is_open(bot.only_issue()));
        bot.trunk_run(Outcome::Passed).await;
    }

    assert_eq!(bot.verdicts(bot.pull_run("dana", LEDGER).await), [Returned]);
}

#[tokio::test]
async fn code_with_an_untested_commit_before_the_first_green_one_may_have_the_fix() {
    let bot = TestBot::start().await;
    break_trunk(&bot, 4).await;
    let stale = bot.pull_run("alice", LEDGER).await;
    bot.push(TRUNK, "Keep the entry alive").await;
    let later = bot.pull_run("alice", LEDGER).await;

    bot.trunk_runs(4, Outcome::Passed).await;

    assert_eq!(
        [stale, later].map(|it| bot.verdicts(it)),
        [[Fixed], [Possible]]
    );
}
