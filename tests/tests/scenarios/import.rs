//! Useful on day one: the crashes in existing issues, and the last two weeks of CI.

use axum::http::StatusCode;

use crate::prelude::*;
use crate::reruns::long_run;

/// Crash-free issues, which only make the import longer.
fn add_backlog(bot: &TestBot, count: usize) {
    bot.with_repo(|repo| {
        for _ in 0..count {
            repo.open_issue("rolf", "A wish", "It would be nice if it made tea.");
        }
    });
}

#[tokio::test]
async fn the_oldest_open_issue_with_the_crash_tracks_it() {
    let bot = TestBot::uninstalled().await;
    let closed = bot.file_issue("rita", &pasted(LEDGER)).await;
    bot.close(closed, CloseReason::Completed).await;
    let oldest = bot.file_issue("rita", "Details follow.").await;
    bot.file_issue("rolf", &pasted(LEDGER)).await;
    bot.say(oldest, "rita", &pasted(LEDGER)).await;

    bot.install().await;
    assert!(bot.github.writes().is_empty());

    bot.trunk_run(LEDGER).await;
    bot.assert_known(bot.pull_run("alice", LEDGER).await, oldest);
    assert_eq!(bot.issues(), []);
}

#[tokio::test]
async fn an_old_command_is_not_carried_out() {
    let bot = TestBot::uninstalled().await;
    let report = bot.file_issue("rita", &pasted(LEDGER)).await;
    bot.command(report, "ignore").await;

    bot.install().await;

    bot.assert_known(bot.pull_run("alice", LEDGER).await, report);
}

#[tokio::test]
async fn no_issue_opens_before_three_thousand_have_been_read() {
    let bot = TestBot::uninstalled().await;
    add_backlog(&bot, 3000);
    let report = bot.file_issue("rita", &pasted(LEDGER)).await;
    bot.hold_webhooks();
    bot.install().await;
    bot.run_jobs(TRUNK, [("linux", LEDGER.into()), ("macos", PARSER.into())])
        .await;

    bot.release_webhooks().await;

    bot.text(bot.only_issue()).has(PARSER.culprit());
    bot.text(report).has(LEDGER.culprit());
    assert!(bot.github.charged_calls().len() < 100);
}

/// Gives the last of 25 issues, whose crash is in the last of 251 comments.
async fn add_discussions(bot: &TestBot) -> Number {
    let issues = (0..25).map(|_| {
        bot.with_repo(|repo| {
            let issue = repo.open_issue("rolf", "A wish", "Details follow.");
            for _ in 0..10 {
                repo.comment(issue, "rita", "So do I.");
            }
            issue
        })
    });
    let report = issues.collect::<Vec<_>>()[24];
    bot.say(report, "rolf", &pasted(LEDGER)).await;
    report
}

#[tokio::test]
async fn many_issues_comments_are_read_from_one_list() {
    let bot = TestBot::uninstalled().await;
    let report = add_discussions(&bot).await;

    bot.install().await;

    assert!(bot.github.calls(Route::LIST_COMMENTS).is_empty());
    bot.assert_known(bot.pull_run("alice", LEDGER).await, report);
}

#[tokio::test]
async fn a_comment_beyond_the_end_of_that_list_is_found() {
    let bot = TestBot::uninstalled().await;
    let report = add_discussions(&bot).await;
    bot.with_repo(|repo| repo.list_limits.comments = 200);

    bot.install().await;
    bot.trunk_run(LEDGER).await;

    assert_eq!(bot.issues(), []);
    bot.assert_known(bot.pull_run("alice", LEDGER).await, report);
}

#[tokio::test]
async fn so_is_one_on_a_page_that_github_refuses() {
    let bot = TestBot::uninstalled().await;
    let report = add_discussions(&bot).await;
    let refusal = Fault::Forbidden.on(Route("GET /issues/comments"));
    bot.github.inject(refusal.after(1).always());

    bot.install().await;

    bot.assert_known(bot.pull_run("alice", LEDGER).await, report);
}

#[tokio::test]
async fn history_reads_a_run_whose_jobs_do_not_fit_a_full_page() {
    let bot = TestBot::uninstalled().await;
    long_run(&bot, TRUNK).await;

    bot.install().await;

    assert_eq!(bot.sightings().await, 1);
}

#[tokio::test]
async fn an_incomplete_listing_opens_nothing_but_holds_up_no_verdict() {
    let bot = TestBot::uninstalled().await;
    add_backlog(&bot, 150);
    let report = bot.file_issue("rita", &pasted(LEDGER)).await;
    bot.github
        .inject(Fault::Error.on(Route::LIST_ISSUES).after(1).always());
    bot.install().await;

    bot.trunk_run(LEDGER).await;
    let pull = bot.pull_run("alice", LEDGER).await;
    assert_eq!(bot.verdicts(pull), [Known]);

    bot.github.recover();
    bot.wait(HOUR).await;
    bot.assert_known(pull, report);
    assert_eq!(bot.issues(), []);
}

#[tokio::test]
async fn the_import_resumes_where_a_kill_stopped_it() {
    let bot = TestBot::uninstalled().await;
    add_backlog(&bot, 450);
    let report = bot.file_issue("rita", &pasted(LEDGER)).await;
    bot.github
        .inject(Fault::Stall.on(Route::LIST_ISSUES).after(3));
    bot.github.world().install(bot.repo);
    bot.deliver_webhooks().await;
    bot.stalled().await;

    bot.restart().await;
    bot.settle().await;

    assert_eq!(bot.github.calls(Route::LIST_ISSUES).len(), 5);
    bot.assert_known(bot.pull_run("alice", LEDGER).await, report);
}

#[tokio::test]
async fn the_import_leaves_half_of_the_rate_limit_to_live_work() {
    let bot = TestBot::uninstalled().await;
    add_backlog(&bot, 3000);
    let report = bot.file_issue("rita", &pasted(LEDGER)).await;
    let installation = bot.github.world().install(bot.repo);
    bot.github.world().installation(installation).quota.limit = 40;

    bot.work_until(bot.clock.now() + 30 * MINUTE).await;
    assert!((15..=20).contains(&bot.github.charged_calls().len()));

    let pull = bot.pull_run("alice", LEDGER).await;
    bot.wait(2 * HOUR).await;
    bot.assert_known(pull, report);
    let calls = bot.github.calls(Route::ANY);
    assert!(calls.iter().all(|it| it.status != StatusCode::FORBIDDEN));
}

#[tokio::test]
async fn history_is_read_in_silence_and_serves_as_a_witness() {
    let bot = TestBot::uninstalled().await;
    bot.trunk_run(Outcome::Passed).await;
    let witness = bot.trunk_run(LEDGER).await;
    bot.trunk_run(Outcome::Passed).await;
    bot.pull_run("bob", LEDGER).await;
    bot.wait(3 * DAY).await;

    bot.install().await;
    bot.wait(DAY).await;
    assert!(bot.github.writes().is_empty());

    let pull = bot.pull_run("alice", LEDGER).await;
    bot.assert_known(pull, bot.only_issue());
    bot.comment(pull)
        .has(bot.run_url(&witness))
        .has("1 of 3 runs");
}

#[tokio::test]
async fn history_is_two_weeks_of_the_trunks_and_nothing_else() {
    let bot = TestBot::uninstalled().await;
    bot.configure("trunks = ['release/*']").await;
    bot.trunk_run(LEDGER).await;
    bot.wait(15 * DAY).await;
    bot.pull_run(Proposal::by("bob").on_branch(TRUNK), LEDGER)
        .await;
    for branch in ["release/2.x", "experiment"] {
        bot.act(|repo| repo.create_branch(branch)).await;
        bot.push(branch, "Carry on").await;
        bot.run(branch, LEDGER).await;
    }

    bot.install().await;

    assert_eq!(bot.sightings().await, 1);
    assert_eq!(bot.verdicts(bot.pull_run("alice", LEDGER).await), [New]);
}

#[tokio::test]
async fn history_finds_a_crash_that_a_green_rerun_hid() {
    let bot = TestBot::uninstalled().await;
    let build = bot.trunk_run(LEDGER).await;
    bot.rerun(&build, Outcome::Passed).await;

    bot.install().await;

    assert_eq!(bot.verdicts(bot.pull_run("alice", LEDGER).await), [Known]);
}

#[tokio::test]
async fn history_survives_a_kill_and_a_lost_log_and_counts_each_job_once() {
    let bot = TestBot::uninstalled().await;
    for _ in 0..3 {
        bot.trunk_run(LEDGER).await;
        bot.trunk_run(Outcome::Failed(Log::Expired)).await;
    }
    let jobs = [("linux", LEDGER.into()), ("macos", COMPILE_ERROR.into())];
    let partial = bot.run_jobs(TRUNK, jobs).await;
    bot.act(|repo| repo.rerun(partial.run, |job| job.name == "macos"))
        .await;
    bot.finish(&partial, "macos", Outcome::Passed).await;
    bot.github.inject(Fault::Stall.on(Route::LOG_BLOB).after(2));
    bot.github.world().install(bot.repo);
    bot.deliver_webhooks().await;
    bot.stalled().await;

    bot.restart().await;
    bot.settle().await;

    assert_eq!(bot.sightings().await, 4);
    assert!(bot.github.writes().is_empty());
}
