//! The one comment on a pull request, and how it follows events.

use crate::prelude::*;

#[tokio::test]
async fn it_leads_with_the_answer_and_folds_the_stack_away() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;

    let pull = bot.pull_run("alice", LEDGER).await;

    let comment = bot.comment(pull).0;
    let mut shown = (comment.lines()).filter(|it| !it.is_empty() && !it.starts_with("<!--"));
    Text(shown.next().unwrap().into()).has(issue).has("master");
    let (open, folded) = comment.split_once("<details>").unwrap();
    assert!(!open.contains("Keeper::Compact") && folded.contains("Keeper::Compact"));
}

#[tokio::test]
async fn each_crash_gets_its_own_verdict() {
    let bot = TestBot::start().await;
    bot.track(LEDGER).await;
    let pull = bot.open_pull("alice").await;

    bot.run_jobs(pull, [("linux", LEDGER.into()), ("macos", PARSER.into())])
        .await;

    assert_eq!(bot.verdicts(pull), [New, Known]);
}

#[tokio::test]
async fn it_names_the_failures_that_no_crash_explains() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;
    let pull = bot.open_pull("alice").await;
    let build = bot.start_run(pull, &["asan", "old-clang", "docs"]).await;

    bot.finish(&build, "asan", &format!("{FAILED_TEST}{LEDGER}"))
        .await;
    bot.finish(&build, "old-clang", COMPILE_ERROR).await;
    bot.finish(&build, "docs", Outcome::Passed).await;

    bot.assert_known(pull, issue);
    let comment = bot.comment(pull);
    comment
        .has("old-clang")
        .has("InvoiceTest.AddsTax")
        .lacks("docs");
}

#[tokio::test]
async fn it_details_five_signatures_and_marks_them_all() {
    let bot = TestBot::start().await;
    let pull = bot.open_pull("alice").await;

    bot.run_jobs(pull, BUGS.map(|bug| (bug.area, bug.into())))
        .await;

    assert_eq!(bot.verdicts(pull), [New; BUGS.len()]);
    let comment = bot.comment(pull);
    let detailed = BUGS.iter().filter(|bug| comment.contains(bug.culprit()));
    assert_eq!(detailed.count(), 5);
}

#[tokio::test]
async fn a_push_withdraws_the_verdict_at_once() {
    let bot = TestBot::start().await;
    let pull = bot.pull_run("alice", LEDGER).await;

    let head = bot.push_to(pull).await;
    assert_eq!(bot.verdicts(pull), []);
    bot.comment(pull).has(head.short());

    bot.run(pull, PARSER).await;
    assert_eq!(bot.verdicts(pull), [New]);
    bot.comment(pull)
        .has(format!("look at `{}`", PARSER.culprit()));
}

#[tokio::test]
async fn so_does_a_green_rerun() {
    let bot = TestBot::start().await;
    let pull = bot.open_pull("alice").await;
    let build = bot.run(pull, LEDGER).await;

    bot.rerun(&build, Outcome::Passed).await;

    assert_eq!(bot.verdicts(pull), []);
    bot.comment(pull).has("passed");
}

#[tokio::test]
async fn a_new_crash_stays_described_after_either_until_it_is_excused() {
    let bot = TestBot::start().await;
    let pull = bot.open_pull("alice").await;
    let build = bot.run(pull, LEDGER).await;

    bot.rerun(&build, Outcome::Passed).await;
    bot.comment(pull).has(LEDGER.culprit());
    bot.push_to(pull).await;
    bot.comment(pull)
        .has(LEDGER.culprit())
        .has(build.commit.short())
        .has("unless you have fixed it");
    assert_eq!(bot.verdicts(pull), []);

    bot.trunk_run(LEDGER.lookalike()).await;
    bot.comment(pull).has(LEDGER.culprit());
    bot.trunk_run(LEDGER).await;
    bot.comment(pull).lacks(LEDGER.culprit());
}

#[tokio::test]
async fn so_does_one_from_an_earlier_time_in_the_merge_queue() {
    let bot = TestBot::start().await;
    let pull = bot.open_pull("alice").await;
    bot.run(Trigger::MergeQueue(pull), LEDGER).await;

    bot.push(TRUNK, "Carry on").await;
    bot.run(Trigger::MergeQueue(pull), Outcome::Passed).await;

    assert_eq!(bot.verdicts(pull), []);
    bot.comment(pull).has(LEDGER.culprit());
}

#[tokio::test]
async fn an_unread_log_is_named_even_after_a_push() {
    let bot = TestBot::start().await;
    let pull = bot.pull_run("alice", LEDGER).await;
    bot.push_to(pull).await;

    bot.act(|repo| repo.set_status(&pull.into(), JENKINS_CONTEXT, "error", None))
        .await;

    bot.comment(pull).has("it links no log");
}

#[tokio::test]
async fn it_shows_the_pull_requests_own_lines_and_the_issue_the_trunks() {
    let bot = TestBot::start().await;
    let at_line = |line: &str| LEDGER.to_string().replace("store.cc:114", line);
    let first = bot.pull_run("alice", &at_line("store.cc:201")).await;
    let issue = bot.track(LEDGER).await;
    let second = bot.pull_run("bob", &at_line("store.cc:302")).await;

    bot.comment(first).has("store.cc:201").lacks("store.cc:114");
    bot.comment(second)
        .has("store.cc:302")
        .lacks("store.cc:114");
    bot.text(issue).has("store.cc:114").lacks("store.cc:201");
}

#[tokio::test]
async fn an_excuse_does_not_head_a_comment_that_leaves_something_unexplained() {
    let bot = TestBot::start().await;
    bot.track(LEDGER).await;
    let pull = bot.open_pull("alice").await;

    bot.run_jobs(
        pull,
        [("asan", LEDGER.into()), ("bazel", COMPILE_ERROR.into())],
    )
    .await;

    let comment = bot.comment(pull);
    assert!(
        comment
            .prose()
            .0
            .trim_start()
            .starts_with("This explains only part"),
        "{comment}"
    );
    comment
        .has("no crash that Alibi could see")
        .lacks("/alibi retry");
}

#[tokio::test]
async fn the_green_run_of_the_branchs_push_does_not() {
    let bot = TestBot::start().await;
    let proposal = Proposal::by("alice").without_fork().on_branch("pooling");
    let pull = bot.pull_run(proposal, LEDGER).await;

    bot.run("pooling", Outcome::Passed).await;

    assert_eq!(bot.verdicts(pull), [New]);
}

#[tokio::test]
async fn a_green_status_withdraws_it() {
    let bot = TestBot::start().await;
    let pull = bot.open_pull("alice").await;
    bot.jenkins_fails(pull, LEDGER).await;

    bot.act(|repo| repo.set_status(&pull.into(), JENKINS_CONTEXT, "success", None))
        .await;

    assert_eq!(bot.verdicts(pull), []);
    bot.comment(pull).has("passed");
}

#[tokio::test]
async fn a_job_that_was_not_rerun_keeps_its_verdict_and_is_counted_once() {
    let bot = TestBot::start().await;
    let pull = bot.open_pull("alice").await;
    let jobs = [("linux", LEDGER.into()), ("macos", PARSER.into())];
    let build = bot.run_jobs(pull, jobs).await;

    bot.act(|repo| repo.rerun(build.run, |job| job.name == "macos"))
        .await;
    bot.finish(&build, "macos", Outcome::Passed).await;

    assert_eq!(bot.verdicts(pull), [New]);
    bot.comment(pull)
        .has(format!("look at `{}`", LEDGER.culprit()));
    assert_eq!(bot.sightings().await, 2);
}

#[tokio::test]
async fn a_result_for_a_superseded_head_is_recorded_but_not_announced() {
    let bot = TestBot::start().await;
    let pull = bot.open_pull("alice").await;
    let slow = bot.start_run(pull, &[JOB]).await;
    bot.push_to(pull).await;

    bot.finish(&slow, JOB, LEDGER).await;
    assert!(bot.is_silent(pull));

    let other = bot.pull_run("bob", LEDGER).await;
    bot.assert_known(other, bot.only_issue());
    assert!(bot.is_silent(pull));
}

#[tokio::test]
async fn so_is_one_for_a_closed_pull_request() {
    let bot = TestBot::start().await;
    let pull = bot.open_pull("alice").await;
    let slow = bot.start_run(pull, &[JOB]).await;
    bot.close(pull, CloseReason::NotPlanned).await;

    bot.finish(&slow, JOB, LEDGER).await;

    assert!(bot.is_silent(pull));
    assert_eq!(bot.sightings().await, 1);
}

#[tokio::test]
async fn the_pull_requests_present_state_counts_before_its_webhook_arrives() {
    let bot = TestBot::start().await;
    let pull = bot.open_pull("alice").await;
    let slow = bot.start_run(pull, &[JOB]).await;
    bot.hold_webhooks();
    bot.push_to(pull).await;
    bot.github.take_webhooks();
    bot.release_webhooks().await;

    bot.finish(&slow, JOB, LEDGER).await;

    assert!(bot.is_silent(pull));
}

#[tokio::test]
async fn an_unchanged_text_is_not_sent_again() {
    let bot = TestBot::start().await;
    let pull = bot.pull_run("alice", LEDGER).await;
    bot.github.forget_calls();

    bot.act(|repo| repo.edit(pull, "alice", None, Some("Ready now.")))
        .await;
    bot.restart().await;
    bot.wait(2 * HOUR).await;

    assert!(bot.github.writes().is_empty());
}

#[tokio::test]
async fn a_deleted_comment_is_posted_anew_when_there_is_news() {
    let bot = TestBot::start().await;
    let pull = bot.pull_run("alice", LEDGER).await;
    let comment = bot.thread(pull).comments[0].id;
    bot.act(|repo| repo.delete_comment(comment)).await;

    let issue = bot.track(LEDGER).await;

    bot.assert_known(pull, issue);
}

#[tokio::test]
async fn a_locked_pull_request_does_not_hold_up_the_issue() {
    let bot = TestBot::start().await;
    let locked = bot.open_pull("alice").await;
    bot.act(|repo| repo.lock(locked, MAINTAINER)).await;

    bot.run(locked, LEDGER).await;
    let pull = bot.pull_run("bob", LEDGER).await;

    assert!(bot.is_silent(locked));
    bot.assert_known(pull, bot.only_issue());
}
