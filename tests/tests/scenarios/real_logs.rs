//! The output of real programs and tools, from `tests/fixtures`, and the demo that uses it.

use std::process::Command;

use crate::prelude::*;

#[tokio::test]
async fn one_bug_is_known_whichever_tool_shows_its_stack() {
    let bot = TestBot::start().await;

    for (on_trunk, on_pull_requests) in [
        (
            "use-after-free-asan",
            [("clang-asan", Known), ("valgrind", Known)],
        ),
        (
            "double-free-asan",
            [("gdb", Known), ("stackless", Possible)],
        ),
        ("segfault-asan", [("lldb", Known), ("stackless", Possible)]),
    ] {
        let issue = bot.track(&fixture(on_trunk)).await;
        for (tool, verdict) in on_pull_requests {
            let log = fixture(&on_trunk.replace("asan", tool));
            let pull = bot.pull_run("alice", &log).await;
            assert_eq!(bot.verdicts(pull), [verdict], "{on_trunk} by {tool}");
            bot.comment(pull).prose().has(issue);
        }
    }

    assert_eq!(bot.issues().len(), 3);
}

#[tokio::test]
async fn different_bugs_of_one_program_excuse_nothing() {
    let bot = TestBot::start().await;
    bot.track(&fixture("use-after-free-asan")).await;
    bot.track(&fixture("assertion-gdb")).await;

    for log in [
        "buffer-overflow-asan",
        "data-race-tsan",
        "leak-valgrind",
        "segfault-lldb",
    ] {
        let pull = bot.pull_run("alice", &fixture(log)).await;
        assert_eq!(bot.verdicts(pull), [New], "{log}");
    }
}

#[test]
fn the_demo_tells_its_whole_story_and_ends() {
    let demo = Command::new(env!("CARGO_BIN_EXE_demo"))
        .arg("--raw")
        .output()
        .unwrap();

    assert_eq!(String::from_utf8_lossy(&demo.stderr), "");
    assert!(demo.status.success());
    let story = Text(String::from_utf8(demo.stdout).unwrap());
    let verdicts: Vec<_> = story.verdicts().into_iter().map(|(_, it)| it).collect();
    assert_eq!(verdicts, [Known, New, Known, Known, Fixed, Returned]);
    story
        .has("shop::Cart::Total")
        .has("cart, crash, release-blocker")
        .has("is closed")
        .has("One incident")
        .has("is closed, and begins");
}

#[tokio::test]
async fn an_issue_for_a_leak_has_the_suppression_and_the_bytes_lost() {
    let bot = TestBot::start().await;
    let log = fixture("leak-asan");
    let (_, after) = log.split_once("Direct leak of ").unwrap();
    let (bytes, _) = after.split_once(' ').unwrap();

    let issue = bot.text(bot.track(&log).await);

    issue
        .has("leak:")
        .has("Bytes lost")
        .has(format!("| {bytes} |"));
}
