//! What a pull request is told of the tests that `alibi-run --finish` ran after a crash.

use crate::prelude::*;
use crate::rates::pass;

const WARNING: &str = "Tests after the crash may not have run";
const ALL_PASSED: &str =
    "of the 41 tests after the crash, 41 passed, 0 skipped, 0 failed, 0 not run";
const ONE_FAILED: &str =
    "of the 41 tests after the crash, 40 passed, 0 skipped, 1 failed, 0 not run";
const COOLS_FAILED: &str = "KilnTest.Cools failed after the crash";

/// Its trunk's log has a result of its own, which no pull request may borrow.
async fn with_known_crash() -> TestBot {
    let bot = TestBot::start().await;
    bot.track(&traced(&[ALL_PASSED])).await;
    bot
}

#[tokio::test]
async fn a_result_takes_the_place_of_the_warning() {
    let bot = with_known_crash().await;
    let after = |total: u32| format!("the {total} tests after the crash");
    let whole = |total: u32| format!("{total} tests of the program");

    for (tests, [passed, skipped, failed, not_run], sentence) in [
        (
            after(41),
            [41, 0, 0, 0],
            "The 41 tests after it were run and passed.",
        ),
        (
            after(1),
            [1, 0, 0, 0],
            "The one test after it was run and passed.",
        ),
        (
            after(0),
            [0, 0, 0, 0],
            "No test came after it in its program.",
        ),
        (
            after(9),
            [5, 1, 0, 3],
            "Of the 9 tests after it, 5 passed, 1 was skipped and 3 were not run.",
        ),
        (
            after(1),
            [0, 0, 0, 1],
            "Of the 1 test after it, 1 was not run.",
        ),
        (
            whole(43),
            [43, 0, 0, 0],
            "without any test known to have crashed: 43 tests passed.",
        ),
        (
            whole(43),
            [41, 0, 2, 0],
            "known to have crashed: of 43 tests, 41 passed and 2 failed.",
        ),
        (
            whole(0),
            [0, 0, 0, 0],
            "No other test of its program was run afterwards.",
        ),
    ] {
        let counts =
            format!("{passed} passed, {skipped} skipped, {failed} failed, {not_run} not run");
        let log = traced(&[&format!("of {tests}, {counts}")]);
        let pull = bot.pull_run("alice", &log).await;

        bot.comment(pull).has(sentence).lacks(WARNING);
    }
}

#[tokio::test]
async fn one_crashed_job_without_a_result_keeps_the_warning() {
    let bot = with_known_crash().await;
    let pull = bot.open_pull("alice").await;
    let build = bot.start_run(pull, &[JOB, "arm", "x86"]).await;

    bot.finish(&build, JOB, &traced(&[ALL_PASSED])).await;
    bot.finish(&build, "arm", &traced(&[ONE_FAILED])).await;
    (bot.comment(pull).has("In [`arm`]")).has("of the 41 tests after it, 40 passed and 1 failed.");

    bot.finish(&build, "x86", &traced(&[])).await;
    bot.comment(pull).has(WARNING).lacks("41 tests");
}

#[tokio::test]
async fn a_rerun_does_not_borrow_the_first_attempts_result() {
    let bot = with_known_crash().await;
    let pull = bot.open_pull("alice").await;
    let build = bot.run(pull, &traced(&[ALL_PASSED])).await;

    bot.rerun(&build, &traced(&[])).await;

    bot.comment(pull).has(WARNING).lacks("41 tests");
}

#[tokio::test]
async fn a_later_test_that_failed_is_named_once_and_not_excused() {
    let bot = with_known_crash().await;
    let output = "[ RUN      ] KilnTest.Cools\n[  FAILED  ] KilnTest.Cools (2 ms)\n";

    for output in [output, ""] {
        let log = traced(&[COOLS_FAILED, ONE_FAILED]) + output;
        let comment = bot.comment(bot.pull_run("alice", &log).await);

        (comment.has("This explains only part")).has("40 passed and 1 failed");
        assert_eq!(comment.0.matches("`KilnTest.Cools`").count(), 1);
    }
}

#[tokio::test]
async fn the_retry_setting_leaves_a_job_whose_later_test_failed_even_unnamed() {
    let bot = with_known_crash().await;
    bot.configure("retry = true").await;
    pass(&bot, 1).await;

    for (notes, is_retried) in [
        (&[ALL_PASSED][..], true),
        (&[COOLS_FAILED, ONE_FAILED], false),
        (&[ONE_FAILED], false),
    ] {
        let pull = bot.open_pull("alice").await;
        let build = bot.run(pull, &traced(notes)).await;

        assert_eq!(!bot.running_jobs(&build).is_empty(), is_retried);
        assert_eq!(!bot.comment(pull).contains("Not explained"), is_retried);
    }
}

#[tokio::test]
async fn a_failed_tests_name_stays_text_and_gives_no_token_away() {
    let bot = with_known_crash().await;
    let note = format!("`@octocat #4242 {JENKINS_TOKEN} failed after the crash");

    let pull = bot.pull_run("alice", &traced(&[&note, ONE_FAILED])).await;

    let comment = bot.comment(pull);
    comment.has("@octocat").lacks(JENKINS_TOKEN);
    comment.prose().lacks("octocat").lacks("#4242");
}

#[tokio::test]
async fn a_result_survives_the_reading_of_artifacts() {
    let bot = with_known_crash().await;
    let pull = bot.open_pull("alice").await;

    let other = Upload::zip("logs", [("server.log", LEDGER.to_string())]);
    (bot.run_uploading(pull, &(traced(&[ALL_PASSED]) + FAILED_TEST), [other])).await;

    assert_eq!(bot.verdicts(pull), [New, Known]);
    bot.comment(pull).has("The 41 tests after it");
}

#[tokio::test]
async fn a_failed_test_survives_the_join_with_an_artifacts_copy_of_the_crash() {
    let bot = with_known_crash().await;
    let pull = bot.open_pull("alice").await;

    let copy = Upload::zip("logs", [("tests.log", traced(&[]))]);
    let console = traced(&[COOLS_FAILED, ONE_FAILED]) + FAILED_TEST;
    bot.run_uploading(pull, &console, [copy]).await;

    (bot.comment(pull).has("40 passed and 1 failed")).has("`KilnTest.Cools`");
}
