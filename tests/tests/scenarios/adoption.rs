//! Which of people's issues tracks a crash, and which are only pointed to.

use crate::prelude::*;

pub const MESSAGE: &str = "pure virtual method called\nterminate called without an active exception\n\
                       Aborted (core dumped)\n";
pub const STACK: &str = "(gdb) bt\n\
                     #0  0x00007f00f3f6ccbb in shop::Pool::Release () from /opt/libshop.so\n\
                     #1  0x00007f00f1f53308 in shop::Shelf::~Shelf () from /opt/libshop.so\n\
                     #2  0x00007f015bb12f05 in exit () from /lib/libc.so.6\n";

fn whole() -> String {
    format!("{MESSAGE}{STACK}")
}

async fn titled(bot: &TestBot, title: &str) -> Number {
    bot.act(|repo| repo.open_issue("rita", title, "See CI."))
        .await
}

#[tokio::test]
async fn a_message_and_a_later_stack_by_one_person_are_one_crash() {
    for is_installed in [true, false] {
        let bot = TestBot::uninstalled().await;
        if is_installed {
            bot.install().await;
        }
        let report = bot.file_issue("rita", &pasted(MESSAGE)).await;
        bot.say(report, MAINTAINER, "Could you run it in gdb?")
            .await;
        bot.say(report, "rita", &pasted(STACK)).await;
        if !is_installed {
            bot.install().await;
        }

        bot.assert_known(bot.pull_run("alice", &whole()).await, report);
    }
}

#[tokio::test]
async fn the_halves_may_come_in_any_order_and_count_only_together() {
    let bot = TestBot::start().await;
    let report = bot.file_issue("rita", &pasted(STACK)).await;
    let message = bot.say(report, "rita", &pasted(MESSAGE)).await;
    let pull = bot.pull_run("alice", &whole()).await;
    bot.assert_known(pull, report);

    bot.act(|repo| repo.delete_comment(message)).await;

    assert_eq!(bot.verdicts(pull), [New]);
}

#[tokio::test]
async fn two_peoples_halves_are_no_report_and_a_late_half_is_no_witness() {
    let bot = TestBot::start().await;
    let report = bot.file_issue("rita", &pasted(MESSAGE)).await;
    bot.say(report, "sam", &pasted(STACK)).await;
    let pull = bot.pull_run("alice", &whole()).await;
    assert_eq!(bot.verdicts(pull), [New]);

    bot.say(report, "sam", &pasted(MESSAGE)).await;

    assert_eq!(bot.verdicts(pull), [New]);
    bot.assert_known(bot.pull_run("alice", &whole()).await, report);
}

#[tokio::test]
async fn a_maintainers_issue_comes_before_an_older_one() {
    let bot = TestBot::uninstalled().await;
    let ancient = bot.file_issue("rita", &pasted(LEDGER)).await;
    bot.clock.advance(6 * 365 * DAY);
    let theirs = bot.file_issue(MAINTAINER, &pasted(LEDGER)).await;
    bot.file_issue(MAINTAINER, &pasted(LEDGER)).await;
    bot.install().await;

    bot.trunk_run(LEDGER).await;

    bot.assert_known(bot.pull_run("alice", LEDGER).await, theirs);
    assert!(bot.is_silent(ancient));
}

#[tokio::test]
async fn so_does_one_that_a_maintainer_has_labelled_to_take_it_on() {
    for (by, label, wins) in [
        (TRIAGER, "confirmed", true),
        (TRIAGER, "duplicate", false),
        ("sam", "bug", false),
        ("stale[bot]", "stale", false),
    ] {
        let bot = TestBot::start().await;
        let older = bot.file_issue("rita", &pasted(LEDGER)).await;
        let newer = bot.file_issue("sam", &pasted(LEDGER)).await;

        bot.act(|repo| repo.label(newer, by, label)).await;

        let tracker = if wins { newer } else { older };
        bot.assert_known(bot.pull_run("alice", LEDGER).await, tracker);
    }
}

#[tokio::test]
async fn an_issue_that_takes_a_crash_over_no_longer_points_to_the_other() {
    let bot = TestBot::start().await;
    let older = bot.file_issue("rita", &pasted(LEDGER)).await;
    let newer = bot.file_issue("sam", &pasted(LEDGER)).await;
    bot.text(newer).has("already tracked in").has(older);

    (bot.act(|repo| repo.label(newer, TRIAGER, "confirmed"))).await;

    assert!(bot.is_silent(newer));
}

#[tokio::test]
async fn no_label_and_no_strangers_paste_moves_a_crash_that_people_follow() {
    let bot = TestBot::start().await;
    let older = bot.file_issue("rita", &pasted(LEDGER)).await;
    let newer = bot.file_issue("sam", &pasted(LEDGER)).await;
    let checklist = bot.file_issue(MAINTAINER, "What is left for 2.0").await;
    let pull = bot.pull_run("alice", LEDGER).await;

    (bot.act(|repo| repo.label(newer, TRIAGER, "needs-info"))).await;
    bot.say(checklist, "sam", &pasted(LEDGER)).await;

    bot.assert_known(pull, older);
}

#[tokio::test]
async fn a_stray_message_spoils_no_report() {
    let bot = TestBot::start().await;
    let halves = bot.file_issue("rita", &pasted(MESSAGE)).await;
    (bot.say(
        halves,
        "rita",
        &pasted("Segmentation fault (core dumped)\n"),
    ))
    .await;
    bot.say(halves, "rita", &pasted(STACK)).await;
    let segfault = fixture("segfault-lldb");
    let complete = bot.file_issue("sam", &pasted(&segfault)).await;
    bot.say(complete, "sam", &pasted(MESSAGE)).await;

    bot.assert_known(bot.pull_run("alice", &whole()).await, halves);
    bot.assert_known(bot.pull_run("alice", &segfault).await, complete);
}

#[tokio::test]
async fn open_issues_that_name_the_test_or_the_function_are_pointed_to() {
    let bot = TestBot::uninstalled().await;
    let by_test = titled(&bot, &format!("[CI] {} crashes", LEDGER.test())).await;
    bot.install().await;
    let by_function = titled(&bot, "Segfault in Store::Touch").await;
    let unrelated = titled(&bot, "Touch screens are not supported").await;
    let closed = titled(&bot, &format!("{} is slow", LEDGER.test())).await;
    bot.close(closed, CloseReason::Completed).await;

    let issue = bot.track(LEDGER).await;

    let text = bot.text(issue).prose();
    text.has(by_test)
        .has(by_function)
        .lacks(unrelated)
        .lacks(closed);
}
