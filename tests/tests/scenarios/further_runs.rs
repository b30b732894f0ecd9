//! What `alibi-run --again` says may take an excuse away, and never makes one.

use crate::prelude::*;
use crate::rates::{flaky_issue_of, pass};

fn again(crashes: u32, runs: u32) -> String {
    traced(&[&format!(
        "KilnTest.Shrinks crashed in {crashes} of {runs} further runs"
    )])
}

/// Its trunk crashes in 2 of 10 runs.
async fn with_flaky_crash() -> (TestBot, Number) {
    let bot = TestBot::start().await;
    let issue = flaky_issue_of(&bot, &traced(&[])).await;
    (bot, issue)
}

#[tokio::test]
async fn three_of_three_against_a_rare_crash_take_the_excuse_away() {
    let (bot, _) = with_flaky_crash().await;

    let pull = bot.pull_run("alice", &again(3, 3)).await;

    assert_eq!(bot.verdicts(pull), [Possible]);
    bot.comment(pull)
        .has("the test crashed in 3 of 3 runs here, against 2 of 10 runs on `master`")
        .lacks("/alibi retry");
}

#[tokio::test]
async fn none_of_five_leave_it() {
    let (bot, issue) = with_flaky_crash().await;

    let pull = bot.pull_run("alice", &again(0, 5)).await;

    bot.assert_known(pull, issue);
    bot.comment(pull)
        .has("0 of 5 further runs. That fits a flaky crash, though one that needs an earlier test looks the same.");
}

#[tokio::test]
async fn a_broken_trunk_explains_them() {
    let bot = TestBot::start().await;
    pass(&bot, 12).await;
    bot.trunk_runs(2, &traced(&[])).await;

    let pull = bot.pull_run("alice", &again(50, 50)).await;

    bot.assert_known(pull, bot.only_issue());
    bot.comment(pull).has("wait for a fix");
}

#[tokio::test]
async fn a_trunk_with_only_clean_runs_does_not() {
    let bot = TestBot::start().await;
    pass(&bot, 12).await;
    bot.pull_run("bob", &traced(&[])).await;

    let pull = bot.pull_run("alice", &again(3, 3)).await;

    assert_eq!(bot.verdicts(pull), [Possible]);
    bot.comment(pull).has("against 0 of 12 runs on `master`");
}

#[tokio::test]
async fn clean_ones_make_no_excuse_for_a_new_crash() {
    let bot = TestBot::start().await;

    let pull = bot.pull_run("alice", &again(0, 1000)).await;

    assert_eq!(bot.verdicts(pull), [New]);
}

#[tokio::test]
async fn clean_ones_do_not_dilute_the_jobs_that_crashed() {
    let (bot, _) = with_flaky_crash().await;
    let pull = bot.open_pull("alice").await;

    let build = bot.run(pull, &again(0, 1000)).await;
    for _ in 0..3 {
        bot.rerun(&build, &again(1, 1000)).await;
    }

    assert_eq!(bot.verdicts(pull), [Possible]);
    bot.comment(pull).has("4 of 4 runs here");
}

#[tokio::test]
async fn clean_ones_in_a_rerun_do_not_bring_the_excuse_back_but_a_push_may() {
    let (bot, issue) = with_flaky_crash().await;
    let pull = bot.open_pull("alice").await;
    let build = bot.run(pull, &again(3, 3)).await;

    bot.rerun(&build, &again(1, u32::MAX)).await;
    assert_eq!(bot.verdicts(pull), [Possible]);

    bot.push_to(pull).await;
    bot.comment(pull).has("still needs a look");
    bot.run(pull, &again(0, 5)).await;
    bot.assert_known(pull, issue);
}

#[tokio::test]
async fn those_of_several_jobs_add_up() {
    let (bot, _) = with_flaky_crash().await;
    let pull = bot.open_pull("alice").await;

    let jobs = [(JOB, again(2, 2)), ("arm", again(1, 1))];
    (bot.run_jobs(pull, jobs.map(|(name, log)| (name, Outcome::from(&log))))).await;

    assert_eq!(bot.verdicts(pull), [Possible]);
    bot.comment(pull).has("3 of 3 runs here");
}

#[tokio::test]
async fn they_are_no_sightings_enter_no_rate_and_are_lent_to_nobody() {
    let bot = TestBot::start().await;
    let issue = flaky_issue_of(&bot, &again(3, 3)).await;
    bot.pull_run("bob", &again(0, 5)).await;

    let pull = bot.pull_run("alice", &traced(&[])).await;

    bot.assert_known(pull, issue);
    (bot.comment(pull).has("2 of 10 runs")).lacks("further run");
    assert_eq!(bot.sightings().await, 4);
}

#[tokio::test]
async fn they_outlast_a_restart_and_reach_the_verdict_as_the_trunk_passes() {
    let bot = TestBot::start().await;
    let issue = bot.track(&traced(&[])).await;
    let pull = bot.pull_run("alice", &again(3, 3)).await;
    bot.assert_known(pull, issue);

    bot.restart().await;
    pass(&bot, 12).await;
    bot.wait(DAY + HOUR).await;

    assert_eq!(bot.verdicts(pull), [Possible]);
}

#[tokio::test]
async fn a_new_crash_that_came_every_time_is_called_easy_to_reproduce() {
    let bot = TestBot::start().await;

    let pull = bot.pull_run("alice", &again(3, 3)).await;

    bot.comment(pull)
        .has("3 of 3 further runs. So it should be easy to reproduce.");
}

#[tokio::test]
async fn the_retry_setting_leaves_a_known_crash_that_came_every_time() {
    let bot = TestBot::start().await;
    bot.configure("retry = true").await;
    let issue = bot.track(&traced(&[])).await;
    pass(&bot, 1).await;
    let (certain, flaky) = (bot.open_pull("alice").await, bot.open_pull("bob").await);

    let left = bot.run(certain, &again(3, 3)).await;
    let retried = bot.run(flaky, &again(1, 3)).await;

    bot.assert_known(certain, issue);
    bot.comment(certain).has("it may well crash again");
    assert!(bot.running_jobs(&left).is_empty());
    assert_eq!(bot.running_jobs(&retried), [JOB]);
}

#[tokio::test]
async fn they_survive_the_join_with_an_artifacts_copy_of_the_crash() {
    let (bot, _) = with_flaky_crash().await;
    let pull = bot.open_pull("alice").await;

    let copy = Upload::zip("logs", [("tests.log", traced(&[]))]);
    (bot.run_uploading(pull, &(again(3, 3) + FAILED_TEST), [copy])).await;

    assert_eq!(bot.verdicts(pull), [Possible]);
}

#[tokio::test]
async fn a_milder_count_in_the_same_job_restores_nothing() {
    let (bot, _) = with_flaky_crash().await;
    let second_step = format!("##[group]Run ./more\n##[endgroup]\n{}", again(4, 20));

    let pull = bot.pull_run("alice", &(again(3, 3) + &second_step)).await;

    assert_eq!(bot.verdicts(pull), [Possible]);
}
