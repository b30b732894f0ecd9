//! A crash without a stack is listed in the issue of one that it may be, and keeps its own verdicts.

use crate::prelude::*;

fn bad_free_in(test: &str) -> String {
    format!("[ RUN      ] {test}\nfree(): invalid pointer\nAborted (core dumped)\n")
}

/// An issue with one guest, and that guest's log.
async fn with_guest() -> (TestBot, Number, String) {
    let bot = TestBot::start().await;
    let issue = bot.track(&bad_free_in("Cart.Empties")).await;
    let guest = bad_free_in("Till.Opens");
    bot.trunk_run(&guest).await;
    (bot, issue, guest)
}

#[tokio::test]
async fn a_guest_is_listed_and_known_and_commands_are_still_about_the_host() {
    let (bot, issue, guest) = with_guest().await;

    bot.command(issue, "label flaky").await;

    assert_eq!(bot.issues(), [issue]);
    assert_eq!(bot.labels(issue), ["crash", "flaky"]);
    bot.text(issue)
        .has("Perhaps the same bug")
        .has("Till.Opens");
    bot.assert_known(bot.pull_run("alice", &guest).await, issue);
}

#[tokio::test]
async fn bare_signals_share_an_issue_only_if_one_commit_shows_them() {
    let bot = TestBot::start().await;
    let [a, b, c] = [0, 1, 2].map(|n| Outcome::from(&BUGS[n].as_bare_signal()));

    bot.run_jobs(TRUNK, [("shard-1", a), ("shard-2", b)]).await;
    assert_eq!(bot.issues().len(), 1);

    bot.trunk_run(c).await;
    assert_eq!(bot.issues().len(), 2);
}

#[tokio::test]
async fn the_hosts_fix_is_not_called_the_guests_which_gets_an_issue_if_it_goes_on() {
    let (bot, issue, guest) = with_guest().await;

    bot.fix(issue).await;
    let pull = bot.pull_run("alice", &guest).await;
    assert_eq!((bot.verdicts(pull), bot.issues()), (vec![New], vec![issue]));

    let own = bot.track(&guest).await;
    assert!(own != issue && !bot.is_open(issue));
    bot.assert_known(pull, own);
}

#[tokio::test]
async fn open_gives_a_guest_its_own_issue() {
    let (bot, issue, _) = with_guest().await;
    let guest = bot.text(issue).signatures().pop().unwrap();

    bot.command(issue, &format!("open {guest}")).await;

    assert_eq!(bot.signature(bot.issues()[1]), guest);
    bot.text(issue).lacks("Till.Opens");
}

#[tokio::test]
async fn so_does_a_stack() {
    let (bot, issue, guest) = with_guest().await;
    let stack = "Program received signal SIGABRT, Aborted.\n\
                 #0  0x000055be3198607e in Till::CountCoins () at till.cc:12\n";

    let own = bot
        .track(&guest.replace("Aborted (core dumped)\n", stack))
        .await;

    bot.text(own).has("Till::CountCoins");
    bot.text(issue).lacks("Till.Opens");
}

#[tokio::test]
async fn a_merge_of_the_host_closes_its_issue_and_loses_no_guest() {
    let (bot, issue, guest) = with_guest().await;
    let kept = bot.track(LEDGER).await;

    bot.command(issue, &format!("merge into {kept}")).await;

    assert!(!bot.is_open(issue));
    bot.assert_known(bot.pull_run("alice", &guest).await, kept);
}
