//! Each way in which a sighting or a report can look like an alibi and be none.

use crate::prelude::*;

#[tokio::test]
async fn a_pull_request_never_vouches_for_itself() {
    let bot = TestBot::start().await;
    let pull = bot.open_pull("alice").await;

    let build = bot.run(pull, LEDGER).await;
    bot.rerun(&build, LEDGER).await;
    bot.push_to(pull).await;
    bot.run(pull, LEDGER).await;

    assert_eq!(bot.verdicts(pull), [New]);
    assert_eq!(bot.issues(), []);
}

#[tokio::test]
async fn nor_does_its_authors_other_pull_request() {
    assert_related(Proposal::by("alice"), Proposal::by("alice")).await;
}

#[tokio::test]
async fn nor_one_with_a_commit_by_the_same_author() {
    let borrowed = Change::new("alice", "Add a helper");
    assert_related(
        Proposal::by("alice"),
        Proposal::by("bob").with_commit(borrowed),
    )
    .await;
}

#[tokio::test]
async fn nor_one_with_a_commit_of_the_same_title() {
    let copy = |author| Proposal::by(author).with_commit(Change::new(author, "Pool the entries"));
    assert_related(copy("alice"), copy("bob")).await;
}

#[tokio::test]
async fn nor_one_to_another_base() {
    assert_related(Proposal::by("alice"), Proposal::by("bob").against("next")).await;
}

async fn assert_related(first: Proposal, second: Proposal) {
    let bot = TestBot::start().await;
    bot.act(|repo| repo.create_branch("next")).await;

    let first = bot.pull_run(first, LEDGER).await;
    let second = bot.pull_run(second, LEDGER).await;

    assert_eq!(bot.verdicts(first), [New]);
    assert_eq!(bot.verdicts(second), [New]);
    assert_eq!(bot.issues(), []);
}

#[tokio::test]
async fn dropping_the_shared_commit_later_does_not_make_a_witness() {
    let bot = TestBot::start().await;
    let shared = Change::new("alice", "Pool the entries");
    let stacked = bot
        .pull_run(Proposal::by("bob").with_commit(shared), LEDGER)
        .await;
    bot.act(|repo| repo.force_push_to_pull(stacked, Change::new("bob", "Start over")))
        .await;
    bot.run(stacked, Outcome::Passed).await;

    let pull = bot.pull_run("alice", LEDGER).await;

    assert_eq!(bot.verdicts(pull), [New]);
}

#[tokio::test]
async fn a_sighting_is_a_witness_for_thirty_days() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;

    bot.wait(29 * DAY).await;
    let in_time = bot.pull_run("alice", LEDGER).await;
    bot.assert_known(in_time, issue);

    bot.wait(2 * DAY).await;
    let too_late = bot.pull_run("alice", LEDGER).await;
    assert_eq!(bot.verdicts(too_late), [New]);
}

#[tokio::test]
async fn running_an_old_commit_again_does_not_make_it_recent() {
    let bot = TestBot::start().await;
    let old = bot.trunk_run(LEDGER).await;
    bot.wait(29 * DAY).await;
    bot.rerun(&old, LEDGER).await;
    bot.wait(2 * DAY).await;

    let pull = bot.pull_run("alice", LEDGER).await;

    assert_eq!(bot.verdicts(pull), [New]);
}

#[tokio::test]
async fn a_crash_in_another_repository_is_no_witness() {
    let bot = TestBot::start().await;
    let other = bot.another_repo("acme/gadgets");
    other.install().await;
    other.track(LEDGER).await;

    let pull = bot.pull_run("alice", LEDGER).await;

    assert_eq!(bot.verdicts(pull), [New]);
    assert_eq!(bot.issues(), []);
}

#[tokio::test]
async fn another_persons_earlier_report_is_a_witness() {
    let bot = TestBot::start().await;
    let report = bot.file_issue("rita", &pasted(LEDGER)).await;

    let pull = bot.pull_run("alice", LEDGER).await;

    bot.assert_known(pull, report);
    bot.comment(pull).lacks("on `master`");
}

#[tokio::test]
async fn the_authors_own_report_is_none() {
    let bot = TestBot::start().await;
    bot.file_issue("alice", &pasted(LEDGER)).await;

    let pull = bot.pull_run("alice", LEDGER).await;

    assert_eq!(bot.verdicts(pull), [New]);
}

#[tokio::test]
async fn nor_is_the_authors_comment_in_another_persons_issue() {
    let bot = TestBot::start().await;
    let issue = bot.file_issue("rita", "No details, sorry.").await;
    bot.say(issue, "alice", &pasted(LEDGER)).await;

    let pull = bot.pull_run("alice", LEDGER).await;

    assert_eq!(bot.verdicts(pull), [New]);
}

#[tokio::test]
async fn nor_is_a_report_made_after_the_pull_request() {
    let bot = TestBot::start().await;
    let pull = bot.pull_run("alice", LEDGER).await;

    bot.file_issue("rita", &pasted(LEDGER)).await;

    assert_eq!(bot.verdicts(pull), [New]);
}

#[tokio::test]
async fn nor_is_a_crash_edited_into_an_older_issue() {
    let bot = TestBot::start().await;
    let issue = bot.file_issue("rita", "No details, sorry.").await;
    let pull = bot.pull_run("alice", LEDGER).await;

    bot.act(|repo| repo.edit(issue, "rita", None, Some(&pasted(LEDGER))))
        .await;

    assert_eq!(bot.verdicts(pull), [New]);
}

#[tokio::test]
async fn nor_is_a_crash_edited_into_an_older_comment() {
    let bot = TestBot::start().await;
    let issue = bot.file_issue("rita", "No details, sorry.").await;
    let comment = bot.say(issue, "rita", "I'll look for the log.").await;
    let pull = bot.pull_run("alice", LEDGER).await;

    bot.act(|repo| repo.edit_comment(comment, &pasted(LEDGER)))
        .await;

    assert_eq!(bot.verdicts(pull), [New]);
}

#[tokio::test]
async fn nor_is_a_crash_pasted_on_a_pull_request() {
    let bot = TestBot::start().await;
    let other = bot.open_pull("bob").await;
    bot.say(other, "bob", &pasted(LEDGER)).await;

    let pull = bot.pull_run("alice", LEDGER).await;

    assert_eq!(bot.verdicts(pull), [New]);
}

#[tokio::test]
async fn a_report_stops_being_a_witness_when_its_issue_closes() {
    let bot = TestBot::start().await;
    let report = bot.file_issue("rita", &pasted(LEDGER)).await;
    let pull = bot.pull_run("alice", LEDGER).await;

    bot.close(report, CloseReason::NotPlanned).await;

    assert_eq!(bot.verdicts(pull), [New]);
}

#[tokio::test]
async fn a_stacked_pull_request_is_no_witness_once_it_is_retargeted() {
    let bot = TestBot::start().await;
    let lower = Proposal::by("alice").without_fork().on_branch("lower");
    let lower = bot.pull_run(lower, LEDGER).await;
    let upper = bot
        .pull_run(Proposal::by("bob").against("lower"), LEDGER)
        .await;

    bot.act(|repo| repo.retarget(upper, TRUNK)).await;
    bot.run(upper, LEDGER).await;

    assert_eq!([bot.verdicts(lower), bot.verdicts(upper)], [[New], [New]]);
}

#[tokio::test]
async fn a_run_from_before_a_change_of_base_is_none() {
    let bot = TestBot::start().await;
    bot.act(|repo| repo.create_branch("next")).await;
    let moved = bot.open_pull(Proposal::by("bob").against("next")).await;
    let slow = bot.start_run(moved, &[JOB]).await;
    bot.act(|repo| repo.retarget(moved, TRUNK)).await;
    bot.finish(&slow, JOB, LEDGER).await;

    assert_eq!(bot.verdicts(bot.pull_run("alice", LEDGER).await), [New]);
}

#[tokio::test]
async fn nor_is_a_status_that_links_another_commits_build() {
    let bot = TestBot::start().await;
    let (own, other) = (bot.open_pull("alice").await, bot.open_pull("bob").await);
    let url = bot.github.world().jenkins_build(LEDGER.to_string());

    for pull in [own, other] {
        (bot.act(|repo| repo.set_status(&pull.into(), JENKINS_CONTEXT, "error", Some(&url)))).await;
    }

    assert_eq!(bot.verdicts(own), [New]);
    assert!(bot.is_silent(other));
}

#[tokio::test]
async fn nor_a_sighting_from_before_the_fix_when_the_pull_request_itself_reopens_the_issue() {
    let bot = TestBot::start().await;
    bot.configure("open_issue = 'first-sighting'").await;
    let issue = bot.track(LEDGER).await;
    bot.fix(issue).await;

    let pull = bot.pull_run("alice", LEDGER).await;

    assert!(bot.is_open(issue));
    assert_eq!(bot.verdicts(pull), [New]);
}

#[tokio::test]
async fn nor_a_run_from_before_a_change_of_base_that_is_the_first_news_of_its_pull_request() {
    let bot = TestBot::uninstalled().await;
    bot.act(|repo| repo.create_branch("next")).await;
    let moved = bot.open_pull(Proposal::by("bob").against("next")).await;
    let slow = bot.start_run(moved, &[JOB]).await;
    bot.install().await;
    bot.act(|repo| repo.retarget(moved, TRUNK)).await;
    bot.finish(&slow, JOB, LEDGER).await;

    assert_eq!(bot.verdicts(bot.pull_run("alice", LEDGER).await), [New]);
}

#[tokio::test]
async fn nor_the_run_of_a_pull_request_that_was_closed_and_opened_anew_to_this_base() {
    let bot = TestBot::start().await;
    bot.act(|repo| repo.create_branch("next")).await;
    let mistaken = bot.open_pull(Proposal::by("bob").against("next")).await;
    let slow = bot.start_run(mistaken, &[JOB]).await;
    bot.close(mistaken, CloseReason::Completed).await;
    bot.act(|repo| repo.propose_again(mistaken, TRUNK)).await;
    bot.finish(&slow, JOB, LEDGER).await;

    assert_eq!(bot.verdicts(bot.pull_run("alice", LEDGER).await), [New]);
}

#[tokio::test]
async fn a_stackless_crash_stops_being_one_when_its_test_meets_a_second_bug() {
    let bot = TestBot::start().await;
    let stackless = abort_in("StoreTest.Compacts");
    let noticed_in = |function| {
        let stack = format!("#0  0x000055be3198607e in {function} () at store.cc:12\n");
        stackless.replace(
            "Aborted (core dumped)\n",
            "Program received signal SIGABRT, Aborted.\n",
        ) + &stack
    };
    let other_bug = noticed_in("Parser::Finish");
    bot.trunk_run(&stackless).await;
    let pulls = [
        bot.pull_run("alice", &noticed_in("Ledger::Settle")).await,
        bot.pull_run("alice", &stackless).await,
    ];
    assert_eq!(pulls.map(|pull| bot.verdicts(pull)), [[Possible], [Known]]);

    bot.pull_run("bob", &other_bug).await;

    assert_eq!(
        pulls.map(|pull| bot.verdicts(pull)),
        [[Possible], [Possible]]
    );
}
