//! Whose code a run tested: a trunk's, a pull request's, the merge queue's or nobody's.

use crate::prelude::*;

const RELEASE: &str = "release/2.x";

fn event(event: &'static str) -> Trigger {
    let branch = TRUNK.into();
    Trigger::Event { event, branch }
}

#[tokio::test]
async fn a_forks_master_is_no_trunk() {
    let bot = TestBot::start().await;

    let pull = bot
        .pull_run(Proposal::by("alice").on_branch(TRUNK), LEDGER)
        .await;

    assert_eq!(bot.verdicts(pull), [New]);
    assert_eq!(bot.issues(), []);
}

#[tokio::test]
async fn a_pull_request_from_a_branch_is_judged_like_one_from_a_fork() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;

    let pull = bot
        .pull_run(Proposal::by("alice").without_fork(), LEDGER)
        .await;

    bot.assert_known(pull, issue);
}

#[tokio::test]
async fn the_push_run_of_a_pull_requests_branch_does_not_excuse_it() {
    let bot = TestBot::start().await;
    let proposal = Proposal::by("alice").without_fork().on_branch("pooling");
    let pull = bot.open_pull(proposal).await;

    bot.run("pooling", LEDGER).await;
    bot.run(pull, LEDGER).await;

    assert_eq!(bot.verdicts(pull), [New]);
    assert_eq!(bot.issues(), []);
}

#[tokio::test]
async fn a_side_branch_is_no_witness() {
    let bot = TestBot::start().await;
    bot.act(|repo| repo.create_branch("experiment")).await;
    bot.push("experiment", "Try something").await;
    bot.run("experiment", LEDGER).await;

    let pull = bot.pull_run("alice", LEDGER).await;

    assert_eq!(bot.verdicts(pull), [New]);
    assert_eq!(bot.issues(), []);
}

#[tokio::test]
async fn a_tag_named_like_a_trunk_is_none() {
    let bot = TestBot::start().await;
    bot.configure("trunks = ['v*']").await;

    bot.run(Trigger::Tag("v2.0".into()), LEDGER).await;

    assert_eq!(bot.issues(), []);
}

#[tokio::test]
async fn scheduled_and_manual_runs_test_the_trunk() {
    let bot = TestBot::start().await;

    bot.run(event("schedule"), LEDGER).await;
    bot.run(event("workflow_dispatch"), PARSER).await;

    assert_eq!(bot.issues().len(), 2);
}

#[tokio::test]
async fn runs_that_only_claim_the_trunk_do_not() {
    let bot = TestBot::start().await;

    for name in ["workflow_run", "pull_request_target", "issue_comment"] {
        bot.run(event(name), LEDGER).await;
    }
    let pull = bot.pull_run("alice", LEDGER).await;

    assert_eq!(bot.issues(), []);
    assert_eq!(bot.verdicts(pull), [New]);
}

#[tokio::test]
async fn a_pull_request_older_than_the_installation_is_found() {
    let bot = TestBot::uninstalled().await;
    let on_actions = bot.open_pull("alice").await;
    let on_jenkins = bot.open_pull("bob").await;
    bot.install().await;

    bot.run(on_actions, LEDGER).await;
    bot.jenkins_fails(on_jenkins, PARSER).await;

    assert_eq!(bot.verdicts(on_actions), [New]);
    assert_eq!(bot.verdicts(on_jenkins), [New]);
}

#[tokio::test]
async fn a_status_on_a_commit_that_the_trunk_has_moved_past_is_the_trunks() {
    let bot = TestBot::start().await;
    bot.push(TRUNK, "Pool the entries").await;
    bot.hold_webhooks();
    bot.jenkins_fails(TRUNK, LEDGER).await;
    bot.push(TRUNK, "Carry on").await;

    bot.release_webhooks().await;

    bot.text(bot.only_issue()).has(LEDGER.culprit());
}

#[tokio::test]
async fn jenkins_and_a_base_with_a_slash_work_in_the_merge_queue() {
    let bot = with_release_branch().await;
    let pull = bot.open_pull(Proposal::by("alice").against(RELEASE)).await;

    bot.jenkins_fails(Trigger::MergeQueue(pull), LEDGER).await;

    assert_eq!(bot.verdicts(pull), [New]);
    assert_eq!(bot.issues(), []);
}

#[tokio::test]
async fn a_release_branch_has_its_own_evidence() {
    let bot = with_release_branch().await;
    let issue = bot.track(LEDGER).await;

    let backport = bot
        .pull_run(Proposal::by("alice").against(RELEASE), LEDGER)
        .await;
    assert_eq!(bot.verdicts(backport), [New]);

    bot.run(RELEASE, LEDGER).await;
    bot.assert_known(backport, issue);
    bot.comment(backport).has(RELEASE).lacks("`master`");
}

#[tokio::test]
async fn a_release_branch_opens_issues_but_does_not_speak_for_master() {
    let bot = with_release_branch().await;

    bot.run(RELEASE, LEDGER).await;
    let pull = bot.pull_run("alice", LEDGER).await;

    bot.text(bot.only_issue()).has(RELEASE);
    assert_eq!(bot.verdicts(pull), [New]);
}

async fn with_release_branch() -> TestBot {
    let bot = TestBot::start().await;
    bot.configure("trunks = ['release/*']").await;
    bot.act(|repo| repo.create_branch(RELEASE)).await;
    bot.push(RELEASE, "Prepare the release").await;
    bot
}

fn detour(event: &'static str, tests: impl Into<Trigger>) -> Trigger {
    let tests = Box::new(tests.into());
    Trigger::Detour { event, tests }
}

#[tokio::test]
async fn a_dispatch_from_the_trunk_that_checks_out_a_pull_request_does_not_excuse_it() {
    let bot = TestBot::start().await;
    let pull = bot.pull_run("alice", LEDGER).await;

    bot.run(detour("workflow_dispatch", pull), LEDGER).await;

    assert_eq!(bot.verdicts(pull), [New]);
    bot.comment(pull).has("may have checked out other code");
    assert_eq!(bot.issues(), []);
}

#[tokio::test]
async fn a_nightly_of_another_branch_reopens_nothing() {
    for settings in ["", "open_issue = \"first-sighting\""] {
        let bot = TestBot::start().await;
        bot.configure(settings).await;
        bot.act(|repo| repo.create_branch("release")).await;
        let issue = bot.track(LEDGER).await;
        bot.fix(issue).await;

        bot.run(detour("schedule", "release"), LEDGER).await;

        assert!(!bot.is_open(issue));
    }
}

#[tokio::test]
async fn a_nightly_pass_counts_only_if_it_tested_the_trunk() {
    let bot = TestBot::start().await;
    bot.act(|repo| repo.create_branch("release")).await;
    bot.push(TRUNK, "Carry on").await;
    bot.run(detour("schedule", TRUNK), Outcome::Passed).await;
    bot.run(detour("schedule", "release"), Outcome::Passed)
        .await;

    let issue = bot.track(LEDGER).await;

    bot.text(issue).has("passed 1 run on `master`");
}

#[tokio::test]
async fn a_new_crash_says_where_else_it_was_seen_and_what_would_make_that_count() {
    let bot = TestBot::start().await;
    bot.act(|repo| repo.create_branch("develop")).await;
    bot.run("develop", LEDGER).await;

    let pull = bot.pull_run("alice", LEDGER).await;

    assert_eq!(bot.verdicts(pull), [New]);
    bot.comment(pull)
        .has("Seen on `develop`")
        .has("`trunks`")
        .lacks("no record");
}

#[tokio::test]
async fn a_new_crash_promises_no_witness_from_a_base_that_is_no_trunk() {
    let bot = TestBot::start().await;
    bot.act(|repo| repo.create_branch("develop")).await;

    let proposal = Proposal::by("alice").against("develop");
    let pull = bot.pull_run(proposal, LEDGER).await;

    bot.comment(pull)
        .has("if it shows up on an unrelated pull request, and");
}

#[tokio::test]
async fn a_dispatch_whose_script_checks_out_a_pull_request_does_not_excuse_it() {
    let bot = TestBot::start().await;
    let pull = bot.pull_run("alice", LEDGER).await;

    let log = format!("Switched to a new branch 'topic'\n{LEDGER}");
    bot.run(detour("workflow_dispatch", TRUNK), &log).await;

    assert_eq!((bot.verdicts(pull), bot.issues()), (vec![New], vec![]));
}
