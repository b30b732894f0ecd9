//! What can become of `known` and `fixed`.

use regex::Regex;

use super::*;

#[tokio::test]
async fn only_the_crashed_job_passing_on_the_same_commit_is_a_passed_rerun() {
    let bot = TestBot::start().await;
    flaky_issue(&bot).await;
    let (pushed, _) = crashed_pull(&bot, "alice", LEDGER).await;
    let (rerun, build) = crashed_pull(&bot, "bob", LEDGER).await;

    bot.run_jobs(pushed, [("docs", Outcome::Passed)]).await;
    bot.push_to(pushed).await;
    bot.run(pushed, Outcome::Passed).await;
    bot.rerun(&build, Outcome::Passed).await;

    assert_eq!(outcomes(&bot, pushed).await, ["excuse-unknown"]);
    assert_eq!(outcomes(&bot, rerun).await, ["excuse-passed-on-rerun"]);
}

#[tokio::test]
async fn a_pass_that_hid_a_retried_crash_is_a_crash_again() {
    let bot = TestBot::start().await;
    bot.configure("passing_jobs = ['*']").await;
    bot.track(LEDGER).await;
    let (pull, build) = crashed_pull(&bot, "alice", LEDGER).await;

    (bot.rerun(&build, Outcome::passing(passed_on_retry(LEDGER)))).await;

    assert_eq!(outcomes(&bot, pull).await, ["excuse-crashed-again"]);
}

#[tokio::test]
async fn a_rerun_in_the_merge_queue_or_after_closing_counts() {
    let bot = TestBot::start().await;
    bot.track(LEDGER).await;
    let (closed, build) = crashed_pull(&bot, "alice", LEDGER).await;
    bot.close(closed, CloseReason::NotPlanned).await;
    bot.rerun(&build, Outcome::Passed).await;

    let queued = bot.pull_run("bob", Outcome::Passed).await;
    let build = bot.run(Trigger::MergeQueue(queued), LEDGER).await;
    bot.rerun(&build, Outcome::Passed).await;

    for pull in [closed, queued] {
        assert_eq!(outcomes(&bot, pull).await, ["excuse-passed-on-rerun"]);
    }
}

#[tokio::test]
async fn a_withdrawal_outranks_a_later_pass() {
    let bot = TestBot::start().await;
    flaky_issue(&bot).await;
    let (pull, build) = crashed_pull(&bot, "alice", LEDGER).await;
    bot.rerun(&build, LEDGER).await;
    assert_eq!(outcomes(&bot, pull).await, ["excuse-crashed-again"]);

    for outcome in [LEDGER.into(), LEDGER.into(), Outcome::Passed] {
        bot.rerun(&build, outcome).await;
    }

    assert_eq!(outcomes(&bot, pull).await, ["excuse-withdrawn"]);
    let doubtful = record(&bot, "?list=doubtful").await;
    assert_eq!(doubtful["items"][0]["later_verdict"], "possible");
}

#[tokio::test]
async fn neither_a_fix_nor_an_ignore_nor_a_merge_of_signatures_withdraws_or_repeats_it() {
    let bot = TestBot::start().await;
    let (kept, spare) = (bot.track(LEDGER).await, bot.track(PARSER).await);
    let pull = bot.pull_run("alice", PARSER).await;

    for command in ["ignore", "unignore", &format!("merge into {kept}")] {
        bot.command(spare, command).await;
    }
    bot.fix(kept).await;

    assert_eq!(bot.verdicts(pull), [Fixed]);
    assert_eq!(outcomes(&bot, pull).await, ["excuse-unknown"]);
    let listed = record(&bot, "").await;
    assert_eq!(listed["items"][0]["signature"], bot.signature(kept));
}

#[tokio::test]
async fn a_split_casts_doubt_only_where_it_parts_a_crash_from_its_witness() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;
    let exact = bot.pull_run("alice", LEDGER).await;
    let similar = bot.pull_run("bob", LEDGER.by_another_path()).await;
    let explanation = bot.reply(bot.command(similar, "explain").await).0;
    let joined = Regex::new(r"`(\w+)` matched").unwrap();
    let fingerprint = &joined.captures(&explanation).unwrap()[1];
    bot.merge(similar).await;

    bot.command(issue, &format!("split {fingerprint}")).await;

    assert_eq!(outcomes(&bot, exact).await, ["excuse-unknown"]);
    assert_eq!(outcomes(&bot, similar).await, ["excuse-split-from-witness"]);
}

#[tokio::test]
async fn a_crash_that_is_split_off_with_its_witness_keeps_its_excuse() {
    let bot = TestBot::start().await;
    let (kept, spare) = (bot.track(LEDGER).await, bot.track(PARSER).await);
    let old_id = bot.signature(spare);
    bot.command(spare, &format!("merge into {kept}")).await;
    let pull = bot.pull_run("alice", PARSER).await;

    bot.command(kept, &format!("split {old_id}")).await;

    assert_eq!(outcomes(&bot, pull).await, ["excuse-split-with-witness"]);
}

#[tokio::test]
async fn a_crash_that_is_split_from_a_maintainers_link_has_lost_its_witness() {
    let bot = TestBot::start().await;
    let issue = bot.file_issue(MAINTAINER, "Dies now and then").await;
    let linked = bot.pull_run("alice", LEDGER).await;
    let pull = bot.pull_run("alice", PARSER).await;
    let (kept, merged) = (bot.signature(linked), bot.signature(pull));
    bot.command(linked, &format!("link {issue}")).await;
    bot.command(pull, &format!("merge into {kept}")).await;
    bot.assert_known(pull, issue);
    bot.close(pull, CloseReason::NotPlanned).await;

    bot.command(linked, &format!("split {merged}")).await;

    assert_eq!(outcomes(&bot, pull).await[1], "excuse-split-from-witness");
}

/// The trunk has crashed in 1 of 25 runs when the excused pull request is merged.
async fn merged_excuse(bot: &TestBot) -> Number {
    bot.track(LEDGER).await;
    pass(bot, 24).await;
    let pull = bot.pull_run("alice", LEDGER).await;
    bot.merge(pull).await;
    pull
}

#[tokio::test]
async fn a_jump_after_the_merge_needs_more_than_one_crash_and_outlasts_a_revert() {
    let bot = TestBot::start().await;
    let pull = merged_excuse(&bot).await;
    bot.trunk_run(LEDGER).await;
    assert_eq!(outcomes(&bot, pull).await, ["excuse-unknown"]);

    bot.trunk_run(LEDGER).await;
    bot.revert(pull).await;
    pass(&bot, 20).await;
    bot.wait(HOUR).await;

    assert_eq!(outcomes(&bot, pull).await, ["excuse-rate-jumped"]);
    (page(&bot, &record_path(&bot)).await)
        .has("1 of 25 runs before the merge, and in 2 of 2 runs after it.");
}

#[tokio::test]
async fn no_jump_is_good_news_only_after_enough_runs() {
    let bot = TestBot::start().await;
    let pull = merged_excuse(&bot).await;

    for (runs, outcome) in [(19, "excuse-unknown"), (1, "excuse-rate-steady")] {
        pass(&bot, runs).await;
        bot.wait(HOUR).await;
        assert_eq!(outcomes(&bot, pull).await, [outcome]);
    }

    bot.clock.advance(8 * DAY);
    bot.trunk_runs(5, LEDGER).await;
    assert_eq!(outcomes(&bot, pull).await, ["excuse-rate-steady"]);
    Text(bot.export().await).lacks("watched_merges");
}

#[tokio::test]
async fn a_trunk_that_broke_before_the_merge_is_no_jump() {
    let bot = TestBot::start().await;
    pass(&bot, 20).await;
    bot.trunk_run(LEDGER).await;
    let pull = bot.pull_run("alice", LEDGER).await;

    bot.merge(pull).await;
    bot.trunk_runs(5, LEDGER).await;

    assert_eq!(outcomes(&bot, pull).await, ["excuse-unknown"]);
}
