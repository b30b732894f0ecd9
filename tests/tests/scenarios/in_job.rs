//! Real programs crash under the real `alibi-run`, and the server judges by what it printed.

#![cfg(target_os = "linux")]

#[path = "../../../deploy/run/tests/run/job.rs"]
#[allow(dead_code, reason = "the tests of alibi-run use the rest")]
mod job;

use self::job::{C, GOOGLETEST, Job, PYTHON, RUST};
use crate::prelude::*;
use crate::rates::{flaky_issue_of, pass};
use crate::repeating::block_after;

const ALIBI_RUN: &str = env!("CARGO_BIN_EXE_alibi-run-under-test");
const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../deploy/run/tests/programs");

/// The crash of the trunk excuses the same one in another build, and not the other.
async fn is_told_apart(build: &str, same: &str, culprit: &str, other: &str) {
    let bot = TestBot::start().await;
    let (on_trunk, on_pulls) = (Job::new(build), Job::new(build));
    let issue = bot.track(&on_trunk.run(same).text).await;
    bot.text(issue).has(culprit).lacks("How to get a stack");

    let innocent = bot.pull_run("alice", &on_pulls.run(same).text).await;
    let guilty = bot.pull_run("bob", &on_pulls.run(other).text).await;

    bot.assert_known(innocent, issue);
    assert_eq!(bot.verdicts(guilty), [New]);
}

#[tokio::test]
async fn two_bare_segfaults_of_one_c_program_are_told_apart() {
    let [same, other] = ["alibi-run -- ./oven null", "alibi-run -- ./oven jump"];
    is_told_apart(C, same, "`oven_peek_sensor`", other).await;
}

#[tokio::test]
async fn so_are_rusts() {
    let [same, other] = ["alibi-run -- ./oven", "alibi-run -- ./oven deep"];
    is_told_apart(RUST, same, "`oven::read_heat`", other).await;
}

#[tokio::test]
#[ignore = "needs pytest and Python's headers"]
async fn so_are_those_of_a_python_extension() {
    let other = "alibi-run -- python3 -c 'import ctypes; ctypes.string_at(0)'";
    is_told_apart(PYTHON, "alibi-run -- pytest", "`oven_read_heat`", other).await;
}

#[tokio::test]
#[ignore = "needs googletest"]
async fn a_flaky_crash_in_cpp_is_excused_and_a_certain_one_is_not() {
    let (bot, job) = (TestBot::start().await, Job::new(GOOGLETEST));
    let log = |ways: &str| {
        let script =
            format!("rm -f has-run; OVEN={ways} alibi-run --again 3 --finish -- ./oven_test");
        job.run(&format!("{script} --gtest_filter=-*Steams")).text
    };
    let issue = flaky_issue_of(&bot, &log("once")).await;

    let flaky = bot.pull_run("alice", &log("once")).await;
    let hiding = bot.pull_run("bob", &log("once,fails")).await;
    let certain = bot.pull_run("carol", &log("always")).await;

    bot.assert_known(flaky, issue);
    (bot.comment(flaky).has("0 of 3 further runs"))
        .has("The 4 tests after it were run and passed.")
        .lacks("may not have run");
    (bot.comment(hiding).has("3 passed and 1 failed")).has("`OvenTest.Bakes`");
    assert_eq!(bot.verdicts(certain), [Possible]);
    bot.comment(certain)
        .has("3 of 3 runs here, against 2 of 10");
}

#[tokio::test]
async fn a_child_that_a_passing_test_kills_gets_no_comment() {
    let bot = TestBot::start().await;
    let log = Job::new(C).run("alibi-run -- sh -c './oven expect-death; exit 1'");
    log.has("died of SIGSEGV");

    let pull = bot.pull_run("alice", &log.text).await;

    assert!(bot.is_silent(pull));
}

#[tokio::test]
async fn the_issues_own_command_catches_the_crash_and_proves_the_fix() {
    let (bot, job) = (TestBot::start().await, Job::new(C));
    pass(&bot, 4).await;
    let log = job.run("printf .. >runs; set -x; alibi-run -- ./oven sometimes");
    let issue = bot.text(bot.track(&log.text).await);
    std::fs::write(
        job.path("crash.log"),
        block_after(&issue, "<summary>From the log"),
    )
    .unwrap();
    let command = block_after(&issue, "How to catch it again")
        .replace("YOUR_TEST_COMMAND", "./oven sometimes");

    let caught = job.run(&command);
    let fixed = job.run(&format!(
        "sed 's/count % 3 ?/1 ?/' $SOURCES/oven.c | cc -xc -pthread - -o oven; {command}"
    ));

    assert_eq!(
        (caught.status, fixed.status),
        (1, 0),
        "{command}{}",
        caught.text
    );
    fixed.has("did not show in 90 clean runs");
}
