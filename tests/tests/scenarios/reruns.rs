//! `/alibi retry` and the `retry` setting.

use crate::prelude::*;

async fn with_flaky_crash(settings: &str) -> TestBot {
    let bot = TestBot::start().await;
    bot.configure(settings).await;
    bot.trunk_run(LEDGER).await;
    bot.trunk_run(Outcome::Passed).await;
    bot
}

fn reruns(bot: &TestBot) -> usize {
    bot.github.calls(Route::RERUN).len()
}

/// A run whose last job crashes, and whose jobs GitHub can list only 30 at a time.
pub async fn long_run(bot: &TestBot, on: impl Into<Trigger>) -> Build {
    bot.with_repo(|repo| repo.list_limits.jobs_a_page = 30);
    let names: Vec<_> = (0..35).map(|it| format!("shard-{it}")).collect();
    let passed = names.iter().map(|name| (name.as_str(), Outcome::Passed));
    bot.run_jobs(on, passed.chain([(JOB, LEDGER.into())])).await
}

#[tokio::test]
async fn a_forks_author_may_rerun_a_known_crash() {
    let bot = with_flaky_crash("").await;
    let pull = bot.open_pull("alice").await;
    let jobs = [
        ("linux", LEDGER.into()),
        ("old-clang", COMPILE_ERROR.into()),
    ];
    let build = bot.run_jobs(pull, jobs).await;
    assert_eq!(reruns(&bot), 0);

    let command = bot.say(pull, "alice", "/alibi retry").await;

    assert_eq!(bot.running_jobs(&build), ["linux"]);
    assert_eq!(bot.reactions(command), ["+1"]);
}

#[tokio::test]
async fn retry_waits_for_the_runs_end_and_then_calls_once() {
    let bot = with_flaky_crash("").await;
    let pull = bot.open_pull("alice").await;
    let build = bot.start_run(pull, &["linux", "macos", "docs"]).await;
    bot.finish(&build, "linux", LEDGER).await;
    bot.finish(&build, "macos", LEDGER).await;

    bot.say(pull, "alice", "/alibi retry").await;
    bot.say(pull, "alice", "/alibi retry").await;
    assert_eq!(reruns(&bot), 0);

    bot.finish(&build, "docs", Outcome::Passed).await;
    assert_eq!(bot.running_jobs(&build), ["linux", "macos"]);

    bot.finish(&build, "linux", LEDGER).await;
    bot.finish(&build, "macos", LEDGER).await;
    assert_eq!(reruns(&bot), 1);
}

#[tokio::test]
async fn only_a_maintainer_may_rerun_a_new_crash() {
    let bot = TestBot::start().await;
    let pull = bot.open_pull("alice").await;
    let build = bot.run(pull, LEDGER).await;

    bot.reply(bot.say(pull, "alice", "/alibi retry").await)
        .has("known");
    assert_eq!(reruns(&bot), 0);

    bot.command(pull, "retry").await;
    assert_eq!(bot.running_jobs(&build), [JOB]);
}

#[tokio::test]
async fn a_bystander_may_not_rerun() {
    let bot = with_flaky_crash("").await;
    let pull = bot.pull_run("alice", LEDGER).await;

    bot.reply(bot.say(pull, "mallory", "/alibi retry").await)
        .has("permission");

    assert_eq!(reruns(&bot), 0);
}

#[tokio::test]
async fn retry_says_that_it_cannot_start_jenkins() {
    let bot = TestBot::start().await;
    let pull = bot.open_pull("alice").await;
    bot.jenkins_fails(pull, LEDGER).await;

    bot.reply(bot.command(pull, "retry").await).has("Actions");
}

#[tokio::test]
async fn githubs_refusal_is_passed_on() {
    let bot = with_flaky_crash("").await;
    let pull = bot.pull_run("alice", LEDGER).await;
    bot.github
        .inject(Fault::Forbidden.on(Route::RERUN).always());

    let command = bot.say(pull, "alice", "/alibi retry").await;

    bot.reply(command).has("Resource not accessible");
}

#[tokio::test]
async fn retry_survives_a_list_of_jobs_that_fails_at_a_full_page() {
    let bot = with_flaky_crash("").await;
    let pull = bot.open_pull("alice").await;
    let build = long_run(&bot, pull).await;

    bot.command(pull, "retry").await;

    assert_eq!(bot.running_jobs(&build), [JOB]);
}

#[tokio::test]
async fn a_rerun_that_fails_for_good_gets_a_reply_and_does_not_start_later() {
    let list = Route("GET /actions/runs/N/jobs");
    for failure in [
        Fault::Error.on(list),
        Fault::Forbidden.on(list),
        Fault::Error.on(Route::RERUN),
        Fault::NotFound.on(Route::RERUN),
    ] {
        let bot = with_flaky_crash("").await;
        let pull = bot.open_pull("alice").await;
        let build = bot.run(pull, LEDGER).await;
        bot.github.inject(failure.always());

        let command = bot.command(pull, "retry").await;
        bot.github.recover();
        bot.wait(HOUR).await;

        bot.reply(command).has("stopped trying");
        assert!(bot.running_jobs(&build).is_empty());
    }
}

#[tokio::test]
async fn a_rerun_outlasts_a_short_outage_and_a_rate_limit() {
    for fault in [Fault::Error, Fault::SecondaryLimit] {
        let bot = with_flaky_crash("").await;
        let pull = bot.open_pull("alice").await;
        let build = bot.run(pull, LEDGER).await;
        bot.github.inject(fault.on(Route::RERUN).times(3));

        let command = bot.command(pull, "retry").await;

        assert_eq!(bot.running_jobs(&build), [JOB]);
        assert_eq!(bot.replies(command), []);
    }
}

#[tokio::test]
async fn an_unclear_answer_does_not_start_the_run_twice() {
    let bot = with_flaky_crash("").await;
    let pull = bot.open_pull("alice").await;
    let build = bot.run(pull, LEDGER).await;
    bot.github.inject(Fault::ErrorAfterEffect.on(Route::RERUN));

    let command = bot.say(pull, "alice", "/alibi retry").await;
    bot.finish(&build, JOB, LEDGER).await;

    assert_eq!(reruns(&bot), 1);
    assert_eq!(bot.replies(command), []);
}

#[tokio::test]
async fn the_setting_reruns_a_known_flaky_crash_once_a_commit() {
    let bot = with_flaky_crash("retry = true").await;
    let pull = bot.open_pull("alice").await;

    let build = bot.run(pull, LEDGER).await;
    assert_eq!(bot.running_jobs(&build), [JOB]);
    bot.finish(&build, JOB, LEDGER).await;
    assert_eq!(reruns(&bot), 1);

    bot.push_to(pull).await;
    bot.run(pull, LEDGER).await;
    assert_eq!(reruns(&bot), 2);
}

#[tokio::test]
async fn a_known_crash_in_a_rerun_does_not_cover_the_new_one_before_it() {
    let bot = with_flaky_crash("retry = true").await;
    let pull = bot.open_pull("alice").await;

    bot.rerun(&bot.run(pull, PARSER).await, LEDGER).await;

    assert_eq!((bot.verdicts(pull), reruns(&bot)), (vec![Known], 0));
    bot.comment(pull)
        .has("also had an earlier crash")
        .has(format!("look at `{}`", PARSER.culprit()));
}

#[tokio::test]
async fn nor_a_fix_that_failed_until_the_next_push() {
    let bot = with_flaky_crash("").await;
    let cure = Proposal::by("alice").saying(format!("Fixes {}", bot.track(PARSER).await));
    let pull = bot.open_pull(cure).await;

    bot.rerun(&bot.run(pull, PARSER).await, LEDGER).await;
    bot.comment(pull).has("that crash still happens");

    bot.push_to(pull).await;
    bot.comment(pull).lacks("that crash still happens");
}

#[tokio::test]
async fn the_setting_leaves_a_run_with_any_other_failure() {
    let bot = with_flaky_crash("retry = true\nignore_jobs = ['fuzz']").await;

    for other in [
        ("macos", PARSER.into()),
        ("macos", COMPILE_ERROR.into()),
        ("macos", Outcome::Failed(Log::Expired)),
        ("fuzz", LEDGER.into()),
    ] {
        let pull = bot.open_pull("alice").await;
        bot.run_jobs(pull, [(JOB, LEDGER.into()), other]).await;
        assert!(bot.verdicts(pull).contains(&Known));
    }

    assert_eq!(reruns(&bot), 0);
}

#[tokio::test]
async fn the_setting_leaves_a_crash_that_happens_every_time() {
    let bot = TestBot::start().await;
    bot.configure("retry = true").await;
    bot.trunk_run(LEDGER).await;
    let issue = bot.track(LEDGER).await;

    bot.assert_known(bot.pull_run("alice", LEDGER).await, issue);

    assert_eq!(reruns(&bot), 0);
}

#[tokio::test]
async fn a_known_crash_that_passed_on_the_runners_retry_explains_nothing_and_earns_no_rerun() {
    let bot = with_flaky_crash("retry = true").await;
    let pull = bot.open_pull("alice").await;

    let build = bot
        .run(pull, &(passed_on_retry(LEDGER) + COMPILE_ERROR))
        .await;
    assert!(bot.is_silent(pull));

    let command = bot.command(pull, "retry").await;
    bot.reply(command).has("passed when it was tried again");
    assert!(bot.running_jobs(&build).is_empty());
}

#[tokio::test]
async fn a_new_crash_that_passed_on_the_runners_retry_is_told_as_such() {
    let bot = TestBot::start().await;

    let pull = bot
        .pull_run("alice", &(passed_on_retry(LEDGER) + COMPILE_ERROR))
        .await;

    assert_eq!(bot.verdicts(pull), [New]);
    bot.comment(pull)
        .has("this crash did not fail the job")
        .has("Not explained");
}

#[tokio::test]
async fn a_doubtful_crash_is_described_only_if_an_attempt_failed_of_it() {
    let bot = TestBot::start().await;
    let issue = bot.track(&LEDGER.without_stack()).await;
    let retried = passed_on_retry(LEDGER) + COMPILE_ERROR;
    let (failed, never) = (bot.open_pull("alice").await, bot.open_pull("alice").await);

    bot.rerun(&bot.run(failed, LEDGER).await, &retried).await;
    bot.rerun(&bot.run(never, &retried).await, Outcome::Passed)
        .await;

    bot.comment(failed).has(LEDGER.culprit()).has(issue);
    assert!(bot.is_silent(never));
}

#[tokio::test]
async fn a_crash_in_a_checks_summary_leaves_its_log_unread() {
    let bot = with_flaky_crash("").await;
    let pull = bot.open_pull("alice").await;

    let (link, summary) = ("https://ci.example.org/builds/7", LEDGER.to_string());
    bot.act(|repo| repo.fail_check(&pull.into(), "other-ci", link, &summary))
        .await;

    let comment = bot.comment(pull);
    assert!(
        comment
            .prose()
            .0
            .trim_start()
            .starts_with("Alibi could not read"),
        "{comment}"
    );
}

#[tokio::test]
async fn retry_says_what_to_do_about_a_crash_in_the_merge_queue() {
    let bot = with_flaky_crash("").await;
    let pull = bot.open_pull("alice").await;
    bot.run(Trigger::MergeQueue(pull), LEDGER).await;

    let command = bot.command(pull, "retry").await;

    bot.comment(pull).has("to the merge queue again");
    bot.reply(command).has("to the queue again");
}
