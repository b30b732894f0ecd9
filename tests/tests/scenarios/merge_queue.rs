//! A crash in the merge queue counts as its pull request's, unless another entry was ahead of it.

use crate::prelude::*;

async fn two_pulls(bot: &TestBot) -> (Number, Number) {
    (bot.open_pull("alice").await, bot.open_pull("bob").await)
}

#[tokio::test]
async fn it_is_reported_on_its_pull_request() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;
    let pull = bot.pull_run("alice", Outcome::Passed).await;

    let build = bot.run(Trigger::MergeQueue(pull), LEDGER).await;

    bot.assert_known(pull, issue);
    bot.comment(pull).has(bot.run_url(&build));
}

#[tokio::test]
async fn one_that_ejects_unrelated_pulls_gets_an_issue_and_each_is_told_to_queue_again() {
    let bot = TestBot::start().await;
    let (first, second) = two_pulls(&bot).await;

    bot.run(Trigger::MergeQueue(first), LEDGER).await;
    assert_eq!((bot.verdicts(first), bot.issues()), (vec![New], vec![]));
    bot.run(Trigger::MergeQueue(second), LEDGER).await;

    for pull in [first, second] {
        bot.assert_known(pull, bot.only_issue());
        (bot.comment(pull)).has("**Next:** add this pull request to the merge queue again.");
    }
}

#[tokio::test]
async fn an_entry_behind_another_is_no_witness() {
    let bot = TestBot::start().await;
    let (ahead, pull) = two_pulls(&bot).await;

    bot.run(Trigger::QueuedBehind { pull, ahead }, LEDGER).await;
    (bot.comment(pull).has("may have been ahead of this one")).has("to the merge queue again");
    bot.run(Trigger::MergeQueue(ahead), LEDGER).await;

    assert_eq!((bot.verdicts(ahead), bot.issues()), (vec![New], vec![]));
    assert_eq!(bot.verdicts(pull), [Known], "the first entry is a witness");
}

#[tokio::test]
async fn nor_is_one_that_jenkins_built() {
    let bot = TestBot::start().await;
    let (ahead, pull) = two_pulls(&bot).await;

    (bot.jenkins_fails(Trigger::QueuedBehind { pull, ahead }, LEDGER)).await;
    bot.jenkins_fails(Trigger::MergeQueue(ahead), LEDGER).await;

    assert_eq!(
        (bot.verdicts(ahead), bot.verdicts(pull)),
        (vec![New], vec![Known])
    );
}

#[tokio::test]
async fn two_pulls_of_one_author_do_not_vouch_for_each_other() {
    let bot = TestBot::start().await;
    let pulls = [bot.open_pull("alice").await, bot.open_pull("alice").await];

    for pull in pulls {
        bot.run(Trigger::MergeQueue(pull), LEDGER).await;
    }

    assert_eq!(pulls.map(|it| bot.verdicts(it)), [[New], [New]]);
    assert_eq!(bot.issues(), []);
}

#[tokio::test]
async fn an_entry_from_before_the_fix_is_queued_again_and_not_rebased() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;
    let pull = bot.open_pull("alice").await;
    bot.run(Trigger::MergeQueue(pull), LEDGER).await;

    bot.fix(issue).await;

    assert_eq!(bot.verdicts(pull), [Fixed]);
    (bot.comment(pull).has("to the merge queue again")).lacks("update your branch");
}
