//! Jobs whose names differ only in numbers count as one: shards, and a job across versions.

use crate::prelude::*;

const SHARDS: [&str; 6] = [
    "test (gcc-13, 1, 6)",
    "test (gcc-13, 2, 6)",
    "test (gcc-13, 3, 6)",
    "test (gcc-13, 4, 6)",
    "test (gcc-13, 5, 6)",
    "test (gcc-13, 6, 6)",
];

/// A run in which all shards pass but one.
async fn run_shards(bot: &TestBot, on: Trigger, unlucky: usize, outcome: Outcome) -> Build {
    let mut jobs = SHARDS.map(|shard| (shard, Outcome::Passed));
    jobs[unlucky].1 = outcome;
    bot.run_jobs(on, jobs).await
}

async fn trunk_shards(bot: &TestBot, unlucky: usize, outcome: impl Into<Outcome>) {
    bot.push(TRUNK, "Carry on").await;
    run_shards(bot, TRUNK.into(), unlucky, outcome.into()).await;
}

async fn trunk_job(bot: &TestBot, job: &str, outcome: impl Into<Outcome>) {
    bot.push(TRUNK, "Carry on").await;
    bot.run_jobs(TRUNK, [(job, outcome.into())]).await;
}

/// Broken in the last shard, and then reverted.
async fn reverted() -> TestBot {
    let bot = TestBot::start().await;
    trunk_shards(&bot, 0, Outcome::Passed).await;
    let suspect = bot.land("dana").await;
    trunk_shards(&bot, 5, LEDGER).await;
    bot.revert(suspect).await;
    bot
}

#[tokio::test]
async fn a_crash_in_another_shard_each_time_is_broken() {
    let bot = TestBot::start().await;
    bot.configure("retry = true").await;
    trunk_shards(&bot, 0, Outcome::Passed).await;
    for unlucky in 0..6 {
        trunk_shards(&bot, unlucky, LEDGER).await;
    }
    // The next run is under way, and its first shard has passed.
    let running = bot.start_run(TRUNK, &SHARDS).await;
    bot.finish(&running, SHARDS[0], Outcome::Passed).await;

    let pull = bot.open_pull("alice").await;
    let build = run_shards(&bot, pull.into(), 1, LEDGER.into()).await;

    for text in [bot.text(bot.only_issue()), bot.comment(pull)] {
        text.has("Broken: `test (gcc-13, *, 6)` has crashed 6 times");
    }
    assert!(bot.running_jobs(&build).is_empty(), "it was run again");
}

#[tokio::test]
async fn a_run_counts_once_and_passes_only_if_every_shard_did() {
    let bot = TestBot::start().await;
    trunk_shards(&bot, 0, LEDGER).await;
    for outcome in [
        Outcome::Passed,
        Outcome::Cancelled,
        COMPILE_ERROR.into(),
        Outcome::Passed,
    ] {
        trunk_shards(&bot, 3, outcome).await;
    }

    bot.push(TRUNK, "Carry on").await;
    (bot.run_jobs(TRUNK, SHARDS.map(|shard| (shard, LEDGER.into())))).await;

    bot.text(bot.only_issue()).has("2 of 4 runs");
}

#[tokio::test]
async fn a_revert_ends_a_breakage_only_when_the_last_shard_has_passed() {
    let bot = reverted().await;
    let build = bot.start_run(TRUNK, &SHARDS).await;

    for shard in SHARDS {
        assert!(bot.is_open(bot.only_issue()));
        bot.finish(&build, shard, Outcome::Passed).await;
    }

    assert!(!bot.is_open(bot.only_issue()));
}

#[tokio::test]
async fn and_not_while_a_shards_crash_is_on_its_way() {
    let bot = reverted().await;

    bot.hold_webhooks();
    trunk_shards(&bot, 0, LEDGER).await;
    bot.release_webhooks_backwards().await;

    assert!(bot.is_open(bot.only_issue()));
    bot.text(bot.only_issue()).has("Broken").lacks("Reopened");
}

#[tokio::test]
async fn statuses_are_a_family_too() {
    let bot = TestBot::start().await;
    let set = async |context: &str, state, link: Option<&str>| {
        (bot.act(|repo| repo.set_status(&TRUNK.into(), context, state, link))).await;
    };
    for (lucky, unlucky) in [("ci/shard-1", "ci/shard-2"), ("ci/shard-2", "ci/shard-1")] {
        bot.push(TRUNK, "Carry on").await;
        let link = bot.github.world().jenkins_build(LEDGER.to_string());
        set(unlucky, "pending", None).await;
        set(lucky, "success", None).await;
        set(unlucky, "failure", Some(&link)).await;
    }

    bot.text(bot.only_issue())
        .has("Broken: `ci/shard-*` has crashed 2 times");
}

#[tokio::test]
async fn a_new_version_keeps_the_rate_and_its_passes_close_the_issue() {
    let bot = TestBot::start().await;
    for job in ["ubuntu-22.04", "ubuntu-24.04"] {
        trunk_job(&bot, job, Outcome::Passed).await;
        trunk_job(&bot, job, LEDGER).await;
    }
    let issue = bot.only_issue();
    bot.text(issue).has("2 of 4 runs of `ubuntu-*`");

    bot.wait(15 * DAY).await;
    for _ in 0..10 {
        trunk_job(&bot, "ubuntu-26.04", Outcome::Passed).await;
    }
    bot.wait(DAY).await;

    assert!(!bot.is_open(issue));
}

async fn two_versions(bot: &TestBot, older: impl Into<Outcome>, newer: impl Into<Outcome>) {
    bot.push(TRUNK, "Carry on").await;
    (bot.run_jobs(TRUNK, [("py3.9", older.into()), ("py3.14", newer.into())])).await;
}

#[tokio::test]
async fn a_sibling_that_always_fails_does_not_make_a_flaky_crash_broken() {
    let bot = TestBot::start().await;
    for _ in 0..2 {
        for _ in 0..8 {
            two_versions(&bot, Outcome::Passed, FAILED_TEST).await;
        }
        two_versions(&bot, LEDGER, FAILED_TEST).await;
    }
    bot.text(bot.only_issue()).has("Flaky").has("2 of 18 runs");

    let pull = bot.open_pull("alice").await;
    let build = bot.run_jobs(pull, [("py3.9", LEDGER.into())]).await;
    for _ in 0..4 {
        bot.rerun(&build, LEDGER).await;
    }

    assert_eq!(bot.verdicts(pull), [Possible]);
}

#[tokio::test]
async fn such_a_sibling_delays_the_end_at_a_revert_and_prevents_that_at_a_streak() {
    for is_reverted in [true, false] {
        let bot = TestBot::start().await;
        two_versions(&bot, Outcome::Passed, FAILED_TEST).await;
        let suspect = bot.land("dana").await;
        for _ in 0..6 {
            two_versions(&bot, LEDGER, FAILED_TEST).await;
        }
        if is_reverted {
            bot.revert(suspect).await;
        }

        for _ in 0..3 {
            assert!(bot.is_open(bot.only_issue()));
            two_versions(&bot, Outcome::Passed, FAILED_TEST).await;
        }

        assert_eq!(bot.is_open(bot.only_issue()), !is_reverted);
        let verdict = if is_reverted { Returned } else { New };
        assert_eq!(bot.verdicts(bot.pull_run("dana", LEDGER).await), [verdict]);
    }
}

#[tokio::test]
async fn runs_that_leave_out_the_job_that_crashed_end_nothing() {
    let bot = TestBot::start().await;
    for _ in 0..4 {
        two_versions(&bot, LEDGER, Outcome::Passed).await;
    }

    for _ in 0..8 {
        trunk_job(&bot, "py3.14", Outcome::Passed).await;
    }

    assert!(bot.is_open(bot.only_issue()));
}

#[tokio::test]
async fn one_other_failure_does_not_make_a_moving_crash_flaky() {
    let bot = TestBot::start().await;

    trunk_shards(&bot, 0, LEDGER).await;
    trunk_shards(&bot, 3, COMPILE_ERROR).await;
    trunk_shards(&bot, 1, LEDGER).await;

    bot.text(bot.only_issue()).has("Broken");
}

#[tokio::test]
async fn a_revert_ends_a_breakage_although_the_shards_have_become_fewer() {
    let bot = reverted().await;

    for _ in 0..2 {
        bot.push(TRUNK, "Carry on").await;
        let fewer = ["test (gcc-13, 1, 2)", "test (gcc-13, 2, 2)"];
        (bot.run_jobs(TRUNK, fewer.map(|it| (it, Outcome::Passed)))).await;
    }

    assert!(!bot.is_open(bot.only_issue()));
}
