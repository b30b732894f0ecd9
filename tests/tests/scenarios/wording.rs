//! Snapshots of whole texts as Alibi posts them: one comment for each verdict, and one issue.
//! `docs/testing.md` says how to review a change to them.

use regex::{Captures, Regex};

use crate::prelude::*;

#[tokio::test]
async fn a_new_crash() {
    let bot = TestBot::start().await;

    let pull = bot.pull_run("alice", crash()).await;

    assert_comment(&bot, pull, New);
}

#[tokio::test]
async fn a_known_crash() {
    let bot = TestBot::start().await;
    track_flaky_crash(&bot).await;

    let pull = bot.pull_run("alice", crash()).await;

    assert_comment(&bot, pull, Known);
}

#[tokio::test]
async fn a_hidden_crash() {
    let bot = TestBot::start().await;
    bot.configure("hide_kinds = ['use-after-free']").await;
    bot.trunk_run(LEDGER).await;

    let pull = bot.pull_run("alice", LEDGER).await;

    assert_snapshot(&bot, "hidden", &bot.comment(pull).0);
}

#[tokio::test]
async fn a_possibly_known_crash() {
    let bot = TestBot::start().await;
    bot.track(LEDGER).await;
    let (log, address) = (
        LEDGER.lookalike().to_string(),
        Regex::new(r"0x\w{12}").unwrap(),
    );
    let log = address.replace_all(&log, "0x550000001000");

    let pull = bot.pull_run("alice", &log).await;

    assert_comment(&bot, pull, Possible);
}

#[tokio::test]
async fn a_crash_whose_fix_the_branch_lacks() {
    let bot = TestBot::start().await;
    let issue = bot.track(crash()).await;
    let pull = bot.pull_run("alice", crash()).await;

    bot.fix(issue).await;

    assert_comment(&bot, pull, Fixed);
}

#[tokio::test]
async fn a_crash_that_has_returned() {
    let bot = TestBot::start().await;
    let issue = bot.track(crash()).await;
    bot.fix(issue).await;

    let pull = bot.pull_run("alice", crash()).await;

    assert_comment(&bot, pull, Returned);
}

#[tokio::test]
async fn a_crash_that_the_pull_request_claims_to_fix() {
    let bot = TestBot::start().await;
    let issue = bot.track(crash()).await;

    let cure = Proposal::by("alice").saying(format!("Fixes {issue}"));
    let pull = bot.pull_run(cure, crash()).await;

    assert_comment(&bot, pull, Unfixed);
}

#[tokio::test]
async fn a_claimed_fix_that_has_not_crashed() {
    let bot = TestBot::start().await;
    let issue = track_flaky_crash(&bot).await;

    let cure = Proposal::by("alice").saying(format!("Fixes {issue}"));
    let pull = bot.pull_run(cure, Outcome::Passed).await;

    assert_snapshot(&bot, "claim", &bot.comment(pull).0);
}

#[tokio::test]
async fn a_known_crash_that_alibi_run_followed_up() {
    let bot = TestBot::start().await;
    bot.track(&traced(&[])).await;
    let log = traced(&[
        "KilnTest.Shrinks crashed in 0 of 5 further runs",
        "KilnTest.Cools failed after the crash",
        "of the 41 tests after the crash, 39 passed, 1 skipped, 1 failed, 0 not run",
    ]);

    let pull = bot.pull_run("alice", &log).await;

    assert_snapshot(&bot, "followed_up", &bot.comment(pull).0);
}

#[tokio::test]
async fn several_crashes_and_a_failure_that_none_explains() {
    let bot = TestBot::start().await;
    bot.trunk_run(Outcome::Passed).await;
    for _ in 0..2 {
        bot.trunk_run(crash()).await;
    }
    bot.trunk_run(&LEDGER.as_bare_signal()).await;
    let pull = bot.open_pull("alice").await;

    let bare = (&LEDGER.as_bare_signal()).into();
    let jobs = [
        (JOB, crash()),
        ("release", bare),
        ("bazel", COMPILE_ERROR.into()),
    ];
    bot.run_jobs(pull, jobs).await;

    assert_snapshot(&bot, "several", &bot.comment(pull).0);
}

#[tokio::test]
async fn a_new_crash_after_a_passing_rerun() {
    let bot = TestBot::start().await;
    let pull = bot.open_pull("alice").await;
    let build = bot.run(pull, crash()).await;

    bot.rerun(&build, Outcome::Passed).await;

    assert_snapshot(&bot, "rerun", &bot.comment(pull).0);
}

#[tokio::test]
async fn a_tracking_issue() {
    let bot = TestBot::start().await;
    let issue = track_flaky_crash(&bot).await;

    bot.pull_run("alice", crash()).await;
    bot.wait(DAY).await;

    let (title, body) = (bot.thread(issue).title, bot.thread(issue).body);
    let labels = bot.labels(issue).join(", ");
    let text = format!("Title: {title}\nLabels: {labels}\n\n{body}");
    assert_snapshot(&bot, "issue", &text);
}

/// A real program's log. Unlike those made to order, it has the same addresses every time.
fn crash() -> Outcome {
    Outcome::from(&fixture("double-free-gdb"))
}

/// Two days on the trunk, each with two passes and then the crash.
async fn track_flaky_crash(bot: &TestBot) -> Number {
    for _ in 0..2 {
        bot.trunk_run(Outcome::Passed).await;
        bot.trunk_run(Outcome::Passed).await;
        bot.trunk_run(crash()).await;
        bot.wait(DAY).await;
    }
    bot.only_issue()
}

/// Compares the comment with the snapshot that is named after its verdict.
#[track_caller]
fn assert_comment(bot: &TestBot, pull: Number, verdict: Verdict) {
    assert_eq!(bot.verdicts(pull), [verdict]);
    let (name, comment) = (format!("{verdict:?}").to_lowercase(), bot.comment(pull));
    assert_eq!(comment.0.matches("**Next:**").count(), 1);
    assert_snapshot(bot, &name, &comment.0);
}

fn assert_snapshot(bot: &TestBot, name: &str, text: &str) {
    let text = with_stable_ids(&text.replace(&bot.github.hosts().github, "https://github.com"));
    insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
        insta::assert_snapshot!(name, text);
    });
}

/// Numbers commits, signatures, runs and jobs in the order in which they first appear.
///
/// The stand-in's ids shift with the number of tokens and webhooks that it has made, and
/// signatures with the fingerprint rules. Neither is a change of wording. Dates need no such
/// care, since the harness's clock starts on a fixed morning.
fn with_stable_ids(text: &str) -> String {
    let text = renumber(text, r"/runs/(?<id>\d+)", |n, _| n.to_string());
    let text = renumber(&text, r"/job/(?<id>\d+)", |n, _| n.to_string());
    let signature = r"[ =`](?<id>[0-9a-f]{8})\b";
    let text = renumber(&text, signature, |n, _| format!("{n:08}"));
    // The first seven digits identify a commit, so its short and long forms get the same letter.
    let commit = r"[`/. ](?<id>[0-9a-f]{7})(?:[0-9a-f]{33})?\b";
    renumber(&text, commit, |n, length| {
        format!("{:x}", n + 9).repeat(length)
    })
}

/// Replaces each match from its group `id` on. `name` gets the id's number, counted from 1, and
/// the length of the text to replace.
fn renumber(text: &str, pattern: &str, name: fn(usize, usize) -> String) -> String {
    let mut seen = Vec::new();
    let replace = |found: &Captures| {
        let (whole, id) = (found.get_match(), found.name("id").unwrap());
        let index = seen.iter().position(|it| it == id.as_str());
        let index = index.unwrap_or_else(|| {
            seen.push(id.as_str().to_owned());
            seen.len() - 1
        });
        let prefix = &text[whole.start()..id.start()];
        format!("{prefix}{}", name(index + 1, whole.end() - id.start()))
    };
    let pattern = Regex::new(pattern).unwrap();
    pattern.replace_all(text, replace).into_owned()
}
