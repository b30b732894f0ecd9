//! The lines to add to a job whose crash has no stack.

use crate::prelude::*;

const LINES: [&str; 2] = [
    "- uses: ./.github/actions/alibi-run",
    "alibi-run --again 3 --finish -- ",
];

/// The issue and the comment for a crash with this log.
async fn texts_for(log: &str) -> [Text; 2] {
    let bot = TestBot::start().await;
    let issue = bot.track(log).await;
    [issue, bot.pull_run("alice", log).await].map(|it| bot.text(it))
}

#[tokio::test]
async fn an_issue_and_a_comment_without_a_stack_show_them() {
    for text in texts_for(&fixture("segfault-stackless")).await {
        text.has(LINES[0]).has(LINES[1]);
    }
}

#[tokio::test]
async fn a_comment_shows_them_once() {
    let bot = TestBot::start().await;
    let pull = bot.open_pull("alice").await;

    let crash = |bug: Bug| (bug.area, Outcome::from(&bug.as_bare_signal()));
    bot.run_jobs(pull, [LEDGER, PARSER].map(crash)).await;

    assert_eq!(bot.verdicts(pull).len(), 2);
    assert_eq!(bot.comment(pull).0.matches(LINES[0]).count(), 1);
}

#[tokio::test]
async fn they_are_left_out_where_they_cannot_help() {
    let on_a_mac = "##[group]Runner Image\nImage: macos-14\n##[endgroup]\nSegmentation fault: 11\n";
    for log in [
        &fixture("double-free-gdb"),
        &LEDGER.without_stack(),
        "alibi-run: process 812 (kiln-test) died of SIGSEGV at address 0x0\n",
        on_a_mac,
    ] {
        for text in texts_for(log).await {
            text.lacks("How to get a stack").lacks(LINES[0]);
        }
    }
}
