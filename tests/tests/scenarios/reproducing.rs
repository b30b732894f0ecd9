//! An issue's commit, its command to paste, and its links to the source.

use std::{path::Path, process::Command};

use crate::prelude::*;

/// `Reads` crashes only if `Closes` has run before it.
const ORDER_DEPENDENT: &str = r"
#include <gtest/gtest.h>
static int stock, *shelf = &stock;
TEST(Shop, Reads) { *shelf += 1; }
TEST(Shop, Counts) {}
TEST(Shop, Sweeps) {}
TEST(Shop, Closes) { shelf = nullptr; }
";

async fn with_sources() -> TestBot {
    let bot = TestBot::start().await;
    let change = Change::new(MAINTAINER, "Add the ledger")
        .writing(&LEDGER.file(), "")
        .writing("src/ledger/keeper.cc", "")
        .writing("src/parser/loop.cc", "");
    bot.act(|repo| repo.push(TRUNK, change)).await;
    bot
}

fn shuffled(seed: u32) -> String {
    format!(
        "+ ASAN_OPTIONS=detect_leaks=1 ./ledger_test --gtest_shuffle\n\
         Note: Randomizing tests' orders with a seed of {seed} .\n\
         [==========] Running 9 tests from 2 test suites.\n{LEDGER}"
    )
}

fn command_in(issue: &Text) -> &str {
    let (_, rest) = issue.0.split_once("```sh\n").expect("there is no command");
    rest.lines().next().unwrap()
}

/// What a shell prints on both outputs.
pub fn sh(script: &str, folder: &Path) -> String {
    let mut shell = Command::new("bash");
    shell.args(["-c", &format!("exec 2>&1\n{script}\ntrue")]);
    String::from_utf8(shell.current_dir(folder).output().unwrap().stdout).unwrap()
}

#[tokio::test]
async fn an_issue_gives_the_command_and_links_the_repositorys_frames() {
    let bot = with_sources().await;

    let commit = bot.trunk_run(&shuffled(48213)).await.commit;

    let issue = bot.text(bot.only_issue());
    assert_eq!(
        command_in(&issue),
        "ASAN_OPTIONS=detect_leaks=1 ./ledger_test --gtest_shuffle --gtest_random_seed=48213"
    );
    issue
        .has(format!("/blob/{commit}/src/ledger/store.cc#L114)"))
        .has(format!("/blob/{commit}/src/ledger/keeper.cc#L71)"))
        .has("Freed at: [`src/ledger/store.cc:86`]")
        .lacks("loop.cc#L");
}

#[tokio::test]
async fn later_sightings_leave_the_command_and_the_links_with_their_report() {
    let bot = with_sources().await;
    let first = bot.trunk_run(&shuffled(48213)).await.commit;

    let second = bot.trunk_run(&shuffled(77777)).await.commit;

    bot.text(bot.only_issue())
        .has("seed=48213")
        .has(format!("/blob/{first}/"))
        .has(second.short())
        .lacks("seed=77777")
        .lacks(format!("/blob/{second}/"));
}

#[tokio::test]
async fn a_merges_report_has_no_links_until_a_trunks_takes_its_place() {
    let bot = with_sources().await;
    bot.pull_run("alice", &shuffled(11111)).await;
    bot.pull_run("bob", &shuffled(22222)).await;
    let issue = bot.only_issue();
    (bot.text(issue).has("at a merge of").has("seed=11111")).lacks("/blob/");

    let commit = bot.trunk_run(&shuffled(33333)).await.commit;

    bot.text(issue)
        .has("seed=33333")
        .has(format!("/blob/{commit}/"))
        .lacks("a merge of");
}

#[tokio::test]
async fn a_log_without_a_command_gives_only_the_commit() {
    let bot = TestBot::start().await;

    let commit = bot.trunk_run(LEDGER).await.commit;

    bot.text(bot.only_issue())
        .has(format!("/commit/{commit}).\n"))
        .has("This report is from")
        .lacks("Build it as");
}

#[tokio::test]
async fn a_persons_issue_gets_the_command_in_alibis_comment() {
    let bot = with_sources().await;
    let issue = bot.file_issue("carol", &pasted(LEDGER)).await;

    let commit = bot.trunk_run(&shuffled(48213)).await.commit;

    (bot.text(issue).has("seed=48213")).has(format!("/blob/{commit}/"));
}

#[tokio::test]
async fn secrets_on_a_command_line_stay_out_of_the_issue() {
    let bot = TestBot::start().await;
    let plain = format!("+ DB_PASS=hunter2 ./ledger_test --login hunter2 -v\n{LEDGER}");
    let listed = format!("+ ./parser_test --gtest_filter={JENKINS_TOKEN}\n{PARSER}");

    let issue = bot.text(bot.track(&plain).await);
    assert_eq!(command_in(&issue), "./ledger_test -v");
    issue.has("further options").lacks("hunter2");

    bot.text(bot.track(&listed).await).lacks(JENKINS_TOKEN);
}

#[tokio::test]
async fn nor_are_they_quoted_from_the_shells_report_of_a_death() {
    let bot = TestBot::start().await;
    let death =
        "run.sh: line 2: 24766 Segmentation fault      DB=Zq8wErty ./migrate --dsn Tr0ub4dor\n";

    bot.trunk_run(death).await;

    let issue = bot.text(bot.only_issue());
    issue
        .has("… ./migrate …")
        .lacks("Zq8wErty")
        .lacks("Tr0ub4dor");
}

#[tokio::test]
#[ignore = "needs g++ and googletest"]
async fn the_pasted_command_replays_a_shuffled_run_of_a_real_program() {
    let bot = TestBot::start().await;
    let folder = tempfile::tempdir().unwrap();
    let sh = |script: &str| sh(script, folder.path());
    std::fs::write(folder.path().join("shop.cc"), ORDER_DEPENDENT).unwrap();
    let compile = "g++ -o shop_test shop.cc -lgtest -lgtest_main -pthread";
    assert_eq!(sh(compile), "");
    let crashes = |log: &String| log.contains("Segmentation fault");
    assert!(!crashes(&sh("./shop_test")));
    // The seed comes from the clock, and only googletest's note tells it.
    let mut runs = (0..200).map(|_| sh("set -x; ./shop_test --gtest_shuffle"));
    let log = runs.find(crashes).unwrap();

    let issue = bot.text(bot.track(&log).await);
    let replay = sh(command_in(&issue));

    let order = |log: &str| {
        let started = log.lines().filter(|it| it.starts_with("[ RUN"));
        Vec::from_iter(started.map(str::to_owned))
    };
    assert!(crashes(&replay), "{replay}");
    assert_eq!(order(&replay), order(&log));
}
