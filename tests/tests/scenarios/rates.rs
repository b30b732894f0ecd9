//! How often a crash happens, and closing an issue when it is gone.

use crate::prelude::*;

pub async fn pass(bot: &TestBot, runs: usize) {
    bot.hold_webhooks();
    for _ in 0..runs {
        bot.trunk_run(Outcome::Passed).await;
    }
    bot.release_webhooks().await;
}

/// Two crashes in ten runs.
pub async fn flaky_issue(bot: &TestBot) -> Number {
    flaky_issue_of(bot, LEDGER).await
}

pub async fn flaky_issue_of(bot: &TestBot, crash: impl Into<Outcome> + Copy) -> Number {
    for _ in 0..2 {
        pass(bot, 4).await;
        bot.trunk_run(crash).await;
    }
    bot.only_issue()
}

#[tokio::test]
async fn a_rate_counts_passes_and_crashes_but_not_other_failures() {
    let bot = TestBot::start().await;
    bot.trunk_run(COMPILE_ERROR).await;
    bot.trunk_run(Outcome::Cancelled).await;
    bot.run_jobs(TRUNK, [("docs", Outcome::Passed)]).await;

    let issue = flaky_issue(&bot).await;
    let pull = bot.pull_run("alice", LEDGER).await;

    for text in [bot.text(issue), bot.comment(pull)] {
        text.has(format!("2 of 10 runs of `{JOB}` on `master` in 14 days"));
        text.has("Flaky").lacks("Broken");
    }
}

#[tokio::test]
async fn a_crash_in_every_run_since_it_began_is_broken() {
    let bot = TestBot::start().await;
    pass(&bot, 5).await;

    for _ in 0..3 {
        bot.trunk_run(LEDGER).await;
    }
    let pull = bot.pull_run("alice", LEDGER).await;

    for text in [bot.text(bot.only_issue()), bot.comment(pull)] {
        text.has("Broken")
            .has("3 times on `master` since it last passed");
    }
}

#[tokio::test]
async fn a_rate_forgets_what_is_older_than_two_weeks() {
    let bot = TestBot::start().await;
    let issue = flaky_issue(&bot).await;
    bot.wait(15 * DAY).await;

    pass(&bot, 2).await;
    bot.trunk_run(LEDGER).await;

    bot.text(issue).has("1 of 3 runs");
}

#[tokio::test]
async fn passing_statuses_count_once_each() {
    let bot = TestBot::start().await;
    for _ in 0..3 {
        bot.push(TRUNK, "Carry on").await;
        for state in ["pending", "success", "success"] {
            bot.act(|repo| repo.set_status(&TRUNK.into(), JENKINS_CONTEXT, state, None))
                .await;
        }
    }

    bot.push(TRUNK, "Pool the entries").await;
    bot.jenkins_fails(TRUNK, LEDGER).await;

    bot.text(bot.only_issue())
        .has("passed 3 runs on `master` and then crashed");
}

#[tokio::test]
async fn it_is_said_once_for_all_jobs_that_it_is_too_early_to_tell() {
    let bot = TestBot::start().await;

    bot.run_jobs(TRUNK, ["linux", "macos"].map(|job| (job, LEDGER.into())))
        .await;

    let text = bot.text(bot.only_issue());
    assert_eq!(text.0.matches("too early").count(), 1, "{text}");
}

#[tokio::test]
async fn an_issue_closes_when_luck_cannot_explain_the_silence_and_reopens_like_any_other() {
    let bot = TestBot::start().await;
    let issue = flaky_issue(&bot).await;
    bot.wait(13 * DAY).await;
    pass(&bot, 30).await;
    bot.wait(HOUR).await;
    assert!(bot.is_open(issue), "14 days have not passed");

    bot.wait(DAY).await;
    assert_eq!(
        bot.thread(issue).close_reason(),
        Some(CloseReason::Completed)
    );
    bot.text(issue)
        .has("14 days")
        .has("30 clean runs")
        .has("2 of 10 runs");

    bot.trunk_run(LEDGER).await;
    assert!(bot.is_open(bot.only_issue()));
    bot.text(issue).lacks("30 clean runs");
}

#[tokio::test]
async fn too_few_clean_runs_close_nothing() {
    let bot = TestBot::start().await;
    let issue = flaky_issue(&bot).await;
    bot.wait(15 * DAY).await;

    // At one in five, fifteen clean runs in a row happen by luck 3.5% of the time.
    pass(&bot, 15).await;
    bot.wait(DAY).await;

    assert!(bot.is_open(issue));
}

#[tokio::test]
async fn an_assigned_issue_and_a_persons_issue_stay_open() {
    let bot = TestBot::start().await;
    let report = bot.file_issue("rita", &pasted(PARSER)).await;
    bot.trunk_run(PARSER).await;
    let (assigned, unassigned) = (bot.track(LEDGER).await, bot.track(BUGS[2]).await);
    bot.act(|repo| repo.assign(assigned, MAINTAINER, MAINTAINER))
        .await;
    bot.wait(15 * DAY).await;

    pass(&bot, 20).await;
    bot.wait(DAY).await;

    assert!(!bot.is_open(unassigned));
    assert!(bot.is_open(assigned) && bot.is_open(report));
}

#[tokio::test]
async fn an_issue_that_a_maintainer_reopens_is_not_closed_again_at_once() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;
    bot.wait(15 * DAY).await;
    pass(&bot, 20).await;
    bot.wait(DAY).await;
    assert!(!bot.is_open(issue));

    bot.act(|repo| repo.reopen(issue, MAINTAINER)).await;
    bot.wait(DAY).await;

    assert!(bot.is_open(issue));
}
