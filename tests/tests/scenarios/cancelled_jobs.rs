//! Jobs that were cancelled or timed out, which GitHub calls the same.

use std::time::Duration;

use crate::prelude::*;

fn stopped(output: impl ToString) -> Outcome {
    Outcome::cancelled(output, Stop::Matrix)
}

pub fn timed_out(output: impl ToString) -> Outcome {
    Outcome::cancelled(output, Stop::Timeout)
}

/// The job ends after running so long.
async fn end_after(bot: &TestBot, time: Duration, build: &Build, outcome: Outcome) {
    bot.clock.advance(time);
    bot.with_repo(|repo| repo.finish_job(build.run, JOB, outcome));
    bot.settle().await;
}

pub async fn run_for(
    bot: &TestBot,
    time: Duration,
    on: impl Into<Trigger>,
    outcome: Outcome,
) -> Build {
    let build = bot.start_run(on, &[JOB]).await;
    end_after(bot, time, &build, outcome).await;
    build
}

#[tokio::test]
async fn a_crash_that_hangs_its_job_is_tracked_excused_and_retried() {
    let bot = TestBot::start().await;
    run_for(&bot, HOUR, TRUNK, timed_out(LEDGER)).await;
    let pull = bot.open_pull("alice").await;

    let build = run_for(&bot, HOUR, pull, timed_out(LEDGER)).await;
    bot.assert_known(pull, bot.only_issue());
    bot.comment(pull)
        .has("Cancelled or timed out, perhaps not because of the crash");

    bot.say(pull, "alice", "/alibi retry").await;
    assert_eq!(bot.running_jobs(&build), [JOB]);
}

#[tokio::test]
async fn a_crash_in_a_job_that_the_matrix_stopped_is_told() {
    let bot = TestBot::start().await;
    let pull = bot.open_pull("alice").await;
    let build = bot.start_run(pull, &["lint", JOB]).await;
    bot.finish(&build, "lint", FAILED_TEST).await;

    end_after(&bot, 20 * MINUTE, &build, stopped(LEDGER)).await;

    assert_eq!(bot.verdicts(pull), [New]);
    bot.comment(pull).has("lint");
}

#[tokio::test]
async fn without_a_crash_it_says_nothing_and_replaces_nothing() {
    let bot = TestBot::start().await;
    let pull = bot.open_pull("alice").await;
    let build = bot.run(pull, LEDGER).await;
    let before = bot.comment(pull).0;

    for outcome in [stopped(FAILED_TEST), Outcome::Cancelled] {
        bot.act(|repo| repo.rerun(build.run, Job::has_failed)).await;
        end_after(&bot, 20 * MINUTE, &build, outcome).await;
    }
    bot.wait(DAY).await;

    assert_eq!(bot.comment(pull).0, before);
    assert_eq!(bot.exhausted_jobs().await, 0);
}

#[tokio::test]
async fn the_signal_that_stops_a_job_is_no_crash() {
    let bot = TestBot::start().await;
    let last_words = "[ RUN      ] CartTest.ChecksOut\n\
        *** SIGTERM (@0x3e800000a1b) received by PID 77 (TID 0x7f2a) from PID 2587; stack trace: ***\n    \
        @     0x7f2a1c042520 (unknown)\n    @     0x55d1c2a3b1f4 shop::Cart::Total()\n\
        make: *** [Makefile:9: check] Terminated\nKeyboardInterrupt\n\
        ##[error]Process completed with exit code 143.\n";

    run_for(&bot, HOUR, TRUNK, timed_out(last_words)).await;

    assert_eq!(bot.github.calls(Route::LOG_BLOB).len(), 1);
    assert_eq!(bot.sightings().await, 0);
}

#[tokio::test]
async fn a_short_job_is_read_only_if_it_timed_out() {
    let bot = TestBot::start().await;
    bot.trunk_run(Outcome::Passed).await;
    bot.github.forget_calls();

    run_for(&bot, MINUTE / 2, TRUNK, stopped(LEDGER)).await;
    assert!(bot.github.calls(Route::ANY).is_empty());

    run_for(&bot, 2 * MINUTE, TRUNK, stopped(LEDGER)).await;
    assert!(bot.github.calls(Route::LOG_BLOB).is_empty());

    run_for(&bot, 2 * MINUTE, TRUNK, timed_out(LEDGER)).await;
    assert_eq!(bot.sightings().await, 1);
}

#[tokio::test]
async fn so_is_one_whose_commit_was_superseded() {
    let bot = TestBot::start().await;
    let pull = bot.open_pull("alice").await;

    for (stop, sightings) in [(Stop::Superseded, 0), (Stop::Timeout, 2)] {
        let on_pull = bot.start_run(pull, &[JOB]).await;
        let on_trunk = bot.start_run(TRUNK, &[JOB]).await;
        bot.push_to(pull).await;
        bot.push(TRUNK, "Carry on").await;
        for build in [on_pull, on_trunk] {
            end_after(&bot, HOUR, &build, Outcome::cancelled(LEDGER, stop)).await;
        }
        assert_eq!(bot.github.calls(Route::LOG_BLOB).len(), sightings);
        assert_eq!(bot.sightings().await, sightings);
    }
    assert!(bot.is_silent(pull));
}

#[tokio::test]
async fn a_timeout_from_before_the_installation_is_a_witness() {
    let bot = TestBot::uninstalled().await;
    run_for(&bot, HOUR, TRUNK, timed_out(LEDGER)).await;
    bot.install().await;

    assert_eq!(bot.verdicts(bot.pull_run("alice", LEDGER).await), [Known]);
}

#[tokio::test]
async fn what_its_family_passes_with_is_no_crash() {
    for log in ["retries/on-purpose", "retries/report-alone"].map(fixture) {
        let bot = TestBot::start().await;
        bot.trunk_run(Outcome::passing(&log)).await;
        let (sightings, pull) = (bot.sightings().await, bot.open_pull("alice").await);

        run_for(&bot, 20 * MINUTE, pull, stopped(&log)).await;

        assert!(bot.is_silent(pull));
        assert_eq!(bot.sightings().await, sightings);
    }
}
