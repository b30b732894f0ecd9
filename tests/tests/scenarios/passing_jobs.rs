//! Crashes in jobs that pass: which logs are read, who is told, and what counts as a clean run.

use crate::prelude::*;
use crate::rates::pass;

const READ_ALL: &str = "passing_jobs = ['*']";

fn green(log: &str) -> Outcome {
    Outcome::passing(fixture(&format!("retries/{log}")))
}

fn second_try() -> Outcome {
    green("ctest-second-try")
}

fn three_tries() -> Outcome {
    (&fixture("retries/ctest-three-tries")).into()
}

fn logs_read(bot: &TestBot) -> usize {
    bot.github.calls(Route::LOG_BLOB).len()
}

#[tokio::test]
async fn a_retry_on_a_trunk_is_found_unasked_and_is_a_witness() {
    let bot = TestBot::start().await;

    let issue = bot.track(second_try()).await;
    let pull = bot.pull_run("alice", three_tries()).await;

    (bot.text(issue).has("shop::Cart::Total"))
        .has("It crashed in 1 of 1 run")
        .has("the job passed all the same");
    bot.assert_known(pull, issue);
    bot.comment(pull).has("/alibi retry").lacks("Broken");
}

#[tokio::test]
async fn so_is_a_rerun_of_pytests() {
    let bot = TestBot::start().await;
    let issue = bot.track(green("pytest-second-try")).await;
    bot.text(issue).has("test_till.py::test_reads_the_drawer");
}

#[tokio::test]
async fn the_past_shows_what_retries_hide_on_the_first_day() {
    let bot = TestBot::uninstalled().await;
    for outcome in [Outcome::Passed, second_try(), Outcome::Passed] {
        bot.trunk_run(outcome).await;
        bot.clock.advance(DAY);
    }
    bot.install().await;
    assert_eq!(bot.sightings().await, 1);

    let pull = bot.pull_run("alice", three_tries()).await;
    assert_eq!(bot.verdicts(pull), [Known]);

    bot.trunk_run(Outcome::Passed).await;
    bot.trunk_run(second_try()).await;
    bot.text(bot.only_issue()).has("2 of 5 runs");
}

#[tokio::test]
async fn each_job_of_a_trunk_is_read_once_a_day() {
    let bot = TestBot::start().await;
    let shards = || ["test 1", "test 2"].map(|job| (job, green("ctest-clean")));
    let pull = bot.open_pull("alice").await;

    for day in 1..=2 {
        for on in [TRUNK.into(), TRUNK.into(), Trigger::Pull(pull)] {
            bot.run_jobs(on, shards()).await;
        }
        assert_eq!(logs_read(&bot), 2 * day);
        bot.wait(DAY).await;
    }
}

#[tokio::test]
async fn a_family_that_retried_a_crash_is_read_everywhere_for_thirty_days() {
    let bot = TestBot::start().await;
    bot.run_jobs(TRUNK, [("test 1", second_try())]).await;
    let pull = bot.open_pull("alice").await;
    let jobs = || [("test 2", Outcome::Passed), ("docs", Outcome::Passed)];

    for (days, read) in [(29, 1), (2, 0)] {
        bot.wait(days * DAY).await;
        bot.github.forget_calls();
        bot.run_jobs(pull, jobs()).await;
        assert_eq!(logs_read(&bot), read);
    }
}

#[tokio::test]
async fn a_crash_on_purpose_is_no_bug() {
    let bot = TestBot::start().await;
    bot.configure(READ_ALL).await;

    bot.trunk_run(green("on-purpose")).await;
    let pull = bot.pull_run("alice", green("on-purpose")).await;

    assert_eq!((logs_read(&bot), bot.sightings().await), (2, 0));
    assert!(bot.is_silent(pull) && bot.issues().is_empty());
}

#[tokio::test]
async fn a_green_pull_request_hears_of_a_crash_until_the_trunk_shows_it() {
    let bot = TestBot::start().await;
    bot.configure(READ_ALL).await;

    let pull = bot.pull_run("alice", second_try()).await;
    assert_eq!(bot.verdicts(pull), [New]);
    (bot.comment(pull).lacks("fail")).has("The job passed, but only because the runner tried");

    bot.trunk_run(second_try()).await;
    assert_eq!(bot.verdicts(pull), []);
    (bot.comment(pull).has("No job failed of a crash")).has("seen without this change");
    assert!(bot.is_silent(bot.pull_run("bob", second_try()).await));
}

#[tokio::test]
async fn a_clean_rerun_leaves_a_new_crash_described() {
    let bot = TestBot::start().await;
    bot.configure(READ_ALL).await;
    let pull = bot.open_pull("alice").await;
    let build = bot.run(pull, second_try()).await;

    bot.act(|repo| repo.rerun(build.run, |_| true)).await;
    bot.finish(&build, JOB, Outcome::Passed).await;

    assert_eq!(bot.verdicts(pull), []);
    bot.comment(pull).has("still needs a look");
}

#[tokio::test]
async fn a_crash_that_returns_behind_a_retry_is_told_and_reopens_its_issue() {
    let bot = TestBot::start().await;
    let issue = bot.track(second_try()).await;
    bot.fix(issue).await;

    let pull = bot.pull_run("alice", second_try()).await;
    assert_eq!(bot.verdicts(pull), [Returned]);

    bot.trunk_run(second_try()).await;
    assert!(bot.is_open(issue));
}

#[tokio::test]
async fn a_rate_and_its_suspects_count_only_the_logs_that_were_read() {
    let bot = TestBot::start().await;
    let read = bot.trunk_run(Outcome::Passed).await;
    pass(&bot, 9).await;
    bot.wait(DAY).await;

    bot.trunk_run(second_try()).await;
    pass(&bot, 2).await;
    bot.trunk_run(three_tries()).await;

    (bot.text(bot.only_issue()).has("2 of 5 runs"))
        .has("In 1 of those the job passed all the same")
        .has("only the passing runs whose logs Alibi read")
        .has(format!("compare/{}", read.commit));
}

#[tokio::test]
async fn suspects_widen_when_a_crash_turns_out_to_be_masked() {
    let bot = TestBot::start().await;
    let read = bot.trunk_run(Outcome::Passed).await;
    let unread = bot.trunk_run(Outcome::Passed).await;
    let issue = bot.track(&fixture("use-after-free-asan")).await;
    bot.text(issue).has(format!("compare/{}", unread.commit));

    bot.wait(DAY).await;
    bot.trunk_run(second_try()).await;

    bot.text(issue).has(format!("compare/{}", read.commit));
}

#[tokio::test]
async fn a_family_is_clean_only_if_no_shard_masked_the_crash() {
    let bot = TestBot::start().await;
    for second in [second_try(), Outcome::Passed, second_try(), Outcome::Passed] {
        bot.push(TRUNK, "Carry on").await;
        (bot.run_jobs(TRUNK, [("test 1", Outcome::Passed), ("test 2", second)])).await;
    }
    bot.wait(DAY).await;

    bot.text(bot.only_issue()).has("2 of 4 runs of `test *`");
}

#[tokio::test]
async fn a_breakage_does_not_end_when_retries_begin_to_mask_it() {
    let bot = TestBot::start().await;
    pass(&bot, 1).await;
    bot.trunk_runs(4, three_tries()).await;
    bot.wait(DAY).await;

    bot.trunk_runs(12, second_try()).await;
    bot.wait(DAY).await;

    assert!(bot.is_open(bot.only_issue()));
}

#[tokio::test]
async fn only_logs_that_were_read_close_an_issue() {
    let bot = TestBot::start().await;
    let issue = bot.track(second_try()).await;
    bot.github.inject(Fault::NotFound.on(Route::LOG).always());
    for _ in 0..15 {
        bot.wait(DAY).await;
        pass(&bot, 1).await;
    }
    bot.wait(DAY).await;
    assert!(bot.is_open(issue));
    assert_eq!(bot.exhausted_jobs().await, 0);

    bot.github.recover();
    pass(&bot, 7).await;
    bot.wait(DAY).await;
    bot.text(issue).has("7 clean runs");
    assert!(!bot.is_open(issue));
}

#[tokio::test]
async fn a_trunk_that_passes_at_the_second_try_does_not_excuse_failing_every_time() {
    let bot = TestBot::start().await;
    bot.trunk_runs(15, second_try()).await;
    let pull = bot.open_pull("alice").await;
    let build = bot.run(pull, three_tries()).await;
    assert_eq!(bot.verdicts(pull), [Known]);

    bot.rerun(&build, three_tries()).await;
    bot.rerun(&build, three_tries()).await;

    assert_eq!(bot.verdicts(pull), [Possible]);
    (bot.comment(pull)).has("it failed the job in 3 of 3 runs here, against 0 of 15 runs");
}

#[tokio::test]
async fn a_report_that_the_trunk_passes_with_explains_no_failure() {
    let bot = TestBot::start().await;
    bot.configure("retry = true").await;
    let issue = bot.track(green("report-alone")).await;
    let pull = bot.open_pull("alice").await;

    let log = fixture("retries/report-alone") + "clang-format: src/cart.cc needs formatting\n";
    let build = bot.run(pull, &log).await;

    bot.assert_known(pull, issue);
    (bot.comment(pull).has("This may not explain what failed"))
        .has("passed elsewhere with the same report")
        .lacks("/alibi retry");
    assert!(bot.running_jobs(&build).is_empty());
}

#[tokio::test]
async fn passing_logs_leave_half_of_the_rate_limit_to_failed_jobs() {
    let bot = TestBot::uninstalled().await;
    let installation = bot.install().await;
    bot.configure(READ_ALL).await;
    let issue = bot.track(LEDGER).await;
    bot.wait(2 * HOUR).await;
    bot.github.world().installation(installation).quota.limit = 60;
    bot.github.forget_calls();

    let pull = bot.open_pull("alice").await;
    let run = bot.with_repo(|repo| {
        let names = Vec::from_iter((0..80).map(|it| format!("shard {it}")));
        let run = repo.start_run(
            TRUNK.into(),
            &Vec::from_iter(names.iter().map(String::as_str)),
        );
        (names.iter()).for_each(|name| repo.finish_job(run, name, Outcome::Passed));
        repo.start_run(pull.into(), &[JOB])
    });
    bot.work_until(bot.clock.now() + MINUTE).await;
    assert!((20..=32).contains(&logs_read(&bot)), "{}", logs_read(&bot));

    bot.with_repo(|repo| repo.finish_job(run, JOB, LEDGER.into()));
    bot.work_until(bot.clock.now() + MINUTE).await;
    bot.assert_known(pull, issue);

    bot.wait(4 * HOUR).await;
    assert_eq!(logs_read(&bot), 81);
}

#[tokio::test]
async fn a_crash_at_every_try_has_the_trunks_next_pass_read() {
    let bot = TestBot::start().await;
    pass(&bot, 1).await;
    let pull = bot.pull_run("alice", three_tries()).await;
    assert_eq!(bot.verdicts(pull), [New]);

    let issue = bot.track(second_try()).await;

    bot.assert_known(pull, issue);
}

#[tokio::test]
async fn a_scripts_own_retry_counts() {
    let bot = TestBot::start().await;
    let again =
        "[ RUN      ] WarehouseTest.FindsShelf\n[       OK ] WarehouseTest.FindsShelf (1 ms)\n";
    let log = format!(
        "{}The tests failed, retrying\n{again}",
        fixture("segfault-stackless")
    );

    let issue = bot.track(Outcome::passing(&log)).await;
    let pull = bot.pull_run("alice", &(log + COMPILE_ERROR)).await;

    bot.text(issue).has("WarehouseTest.FindsShelf");
    assert!(bot.is_silent(pull));
}

#[tokio::test]
async fn an_unlucky_pull_request_has_the_trunks_unread_passes_searched() {
    let bot = TestBot::start().await;
    pass(&bot, 25).await;
    bot.trunk_run(second_try()).await;
    pass(&bot, 3).await;
    assert_eq!(logs_read(&bot), 1);

    let pull = bot.pull_run("alice", three_tries()).await;

    bot.assert_known(pull, bot.only_issue());
    assert_eq!(logs_read(&bot), 22);
}

#[tokio::test]
async fn a_revert_ends_no_breakage_if_the_next_pass_only_masks_the_crash() {
    let bot = TestBot::start().await;
    pass(&bot, 1).await;
    let suspect = bot.land("dana").await;
    bot.trunk_runs(2, &fixture("use-after-free-asan")).await;
    bot.revert(suspect).await;

    bot.run(TRUNK, second_try()).await;

    let issue = bot.only_issue();
    assert!(bot.is_open(issue));
    bot.text(issue).has("3 of 4 runs").lacks("Reopened");
}

#[tokio::test]
async fn the_past_does_not_use_up_the_first_days_sample() {
    let bot = TestBot::uninstalled().await;
    bot.trunk_run(Outcome::Passed).await;
    bot.install().await;

    bot.trunk_run(second_try()).await;

    assert_eq!(bot.issues().len(), 1);
}

#[tokio::test]
async fn nor_does_a_fatal_report_that_the_trunk_passes_with() {
    let bot = TestBot::start().await;
    bot.trunk_run(Outcome::passing(LEDGER)).await;

    let pull = bot
        .pull_run("alice", &format!("{LEDGER}{COMPILE_ERROR}"))
        .await;

    bot.comment(pull)
        .has("passed elsewhere with the same report");
}
