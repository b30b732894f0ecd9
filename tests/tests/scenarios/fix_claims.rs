//! A pull request that says it fixes a crash is told how many clean runs would show that.

use crate::prelude::*;
use crate::rates::{flaky_issue, pass};

const COMMAND: &str = "alibi-run --repeat 23 --like crash.log -- ";

fn cure(issue: Number) -> Proposal {
    Proposal::by("alice").saying(format!("Fixes {issue}"))
}

#[tokio::test]
async fn it_is_told_once_without_a_crash_and_gets_no_verdict() {
    let bot = TestBot::start().await;
    let issue = flaky_issue(&bot).await;
    bot.github.forget_calls();

    let pull = bot.pull_run(cure(issue), Outcome::Passed).await;
    bot.run(pull, Outcome::Passed).await;

    bot.comment(pull)
        .has(format!(
            "It takes 23 clean runs to show that this pull request fixes {issue}."
        ))
        .has(COMMAND);
    assert_eq!((bot.verdicts(pull), bot.github.writes().len()), (vec![], 1));
}

#[tokio::test]
async fn a_crash_joins_the_same_comment() {
    let bot = TestBot::start().await;
    let issue = flaky_issue(&bot).await;

    let pull = bot.pull_run(cure(issue), LEDGER).await;

    assert_eq!(bot.verdicts(pull), [Unfixed]);
    bot.comment(pull).has("still happens").has(COMMAND);
}

#[tokio::test]
async fn the_comment_follows_the_description() {
    let bot = TestBot::start().await;
    let issue = flaky_issue(&bot).await;
    let pull = bot.pull_run("alice", Outcome::Passed).await;
    assert!(bot.is_silent(pull));

    (bot.act(|repo| repo.edit(pull, "alice", None, Some(&format!("Closes {issue}"))))).await;
    bot.comment(pull).has(COMMAND);

    (bot.act(|repo| repo.edit(pull, "alice", None, Some(&format!("See {issue}"))))).await;
    bot.comment(pull)
        .has("no crash")
        .has("no longer says that it closes")
        .lacks(COMMAND)
        .lacks(issue);
}

#[tokio::test]
async fn a_commits_claim_goes_with_that_commit() {
    let bot = TestBot::start().await;
    let issue = flaky_issue(&bot).await;
    let commit = Change::new("alice", format!("Keep the entry alive\n\nFixes {issue}"));
    let pull = (bot.pull_run(Proposal::by("alice").with_commit(commit), LEDGER)).await;
    bot.comment(pull).has(COMMAND);

    (bot.act(|repo| repo.force_push_to_pull(pull, Change::new("alice", "Tidy up")))).await;

    bot.comment(pull).lacks(COMMAND);
}

#[tokio::test]
async fn the_number_follows_the_trunk_until_the_issue_is_closed() {
    let bot = TestBot::start().await;
    pass(&bot, 4).await;
    let issue = bot.track(LEDGER).await;
    let pull = bot.open_pull(cure(issue)).await;
    (bot.comment(pull).has("One clean run would not show")).has("--repeat 90 ");

    pass(&bot, 4).await;
    bot.trunk_run(LEDGER).await;
    bot.comment(pull).has(COMMAND);

    bot.fix(issue).await;
    bot.comment(pull).lacks("--repeat");
}

#[tokio::test]
async fn nothing_is_said_of_an_ignored_crash() {
    let bot = TestBot::start().await;
    let issue = flaky_issue(&bot).await;
    let before = bot.open_pull(cure(issue)).await;

    bot.command(issue, "ignore").await;
    let after = bot.pull_run(cure(issue), LEDGER).await;

    bot.comment(before).lacks(COMMAND);
    assert!(bot.is_silent(after));
}

#[tokio::test]
async fn nor_of_an_issue_whose_crash_ci_has_not_shown() {
    let bot = TestBot::start().await;
    let issues = [
        bot.file_issue("carol", "The logo is too small").await,
        bot.file_issue("carol", &pasted(LEDGER)).await,
    ];
    bot.github.forget_calls();

    for issue in issues {
        assert!(bot.is_silent(bot.pull_run(cure(issue), Outcome::Passed).await));
    }
    assert!(bot.github.charged_calls().is_empty());
}

#[tokio::test]
async fn the_issue_is_brought_up_to_the_number_that_the_claim_is_given() {
    let bot = TestBot::start().await;
    let issue = flaky_issue(&bot).await;
    bot.trunk_runs(15, Outcome::Passed).await;

    let pull = bot.open_pull(cure(issue)).await;

    bot.comment(pull).has("--repeat 58 ");
    bot.text(issue).has("--repeat 58 ");
}
