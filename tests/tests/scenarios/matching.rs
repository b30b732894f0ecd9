//! What the server adds to the matcher: the repository's files, and its memory of helpers.

use crate::prelude::*;

/// A segfault whose frames are written as `function at file`.
fn segfault(frames: &[&str]) -> String {
    let frame = |(depth, frame): (usize, &&str)| {
        let (function, file) = frame.split_once(" at ").unwrap();
        format!("#{depth}  0x000055be3198607e in {function} () at /ci/{file}:12\n")
    };
    let stack = String::from_iter(frames.iter().enumerate().map(frame));
    format!("Program received signal SIGSEGV, Segmentation fault.\n{stack}")
}

const IN_CORD: [&str; 2] = [
    "absl::Cord::Flatten at absl/cord.cc",
    "Till::Print at till.cc",
];

async fn with_cord() -> TestBot {
    let bot = TestBot::start().await;
    let change = Change::new(MAINTAINER, "Add cords").writing("absl/cord.cc", "");
    bot.act(|repo| repo.push(TRUNK, change)).await;
    bot
}

#[tokio::test]
async fn a_project_that_is_on_a_built_in_list_is_blamed_in_its_own_repository() {
    let bot = with_cord().await;

    let issue = bot.track(&segfault(&IN_CORD)).await;

    Text(bot.thread(issue).title).has("absl::Cord::Flatten");
    Text(bot.thread(issue).body).has("→ absl::Cord::Flatten");
}

#[tokio::test]
async fn a_crash_is_tracked_though_the_list_of_files_cannot_be_read() {
    let bot = with_cord().await;
    bot.github.inject(Fault::Error.on(Route::TREE).always());

    let issue = bot.track(&segfault(&IN_CORD)).await;

    Text(bot.thread(issue).title).has("Till::Print");
}

#[tokio::test]
async fn a_helper_is_learnt_and_outlasts_a_change_of_rules() {
    let bot = TestBot::start().await;
    let under = |caller| segfault(&["Gizmo::Wobble at gizmo.cc", caller]);
    bot.track(&under("Till::Print at till.cc")).await;
    bot.track(&under("Mail::Send at mail.cc")).await;

    let third = under("Stock::Recount at stock.cc");
    let issue = bot.track(&third).await;
    bot.configure("[rules]\nwrappers = ['acme_die']").await;
    let pull = bot.pull_run("alice", &third).await;

    Text(bot.thread(issue).title).has("Stock::Recount");
    bot.assert_known(pull, issue);
    bot.comment(pull).has("in `Stock::Recount`");
}

#[tokio::test]
async fn tests_that_die_alike_are_one_issue_but_only_the_first_is_excused() {
    let bot = TestBot::start().await;
    let in_tests =
        |count| String::from_iter((0..count).map(|n| abort_in(&format!("Loop.Case{n}"))));
    let issue = bot.track(&in_tests(30)).await;

    let pull = bot.pull_run("alice", &in_tests(4)).await;

    assert_eq!(bot.issues().len(), 1);
    bot.assert_known(pull, issue);
    bot.comment(pull).has("Not explained").has("`Loop.Case3`");
}
