//! An issue's commands to catch its crash again, to prove a fix and to bisect.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use alibi_signatures::{Catalog, Findings, Rules};

use crate::prelude::*;
use crate::rates::{flaky_issue, pass};
use crate::reproducing::sh;

/// The block of code that follows `start`.
pub fn block_after<'a>(text: &'a Text, start: &str) -> &'a str {
    let (_, rest) = text.0.split_once(start).expect("there is no such part");
    let block = rest.split("```").nth(1).expect("there is no block");
    block.split_once('\n').unwrap().1
}

#[tokio::test]
async fn the_number_of_runs_follows_the_rate() {
    let bot = TestBot::start().await;
    pass(&bot, 4).await;
    let issue = bot.track(LEDGER).await;
    bot.text(issue)
        .has("alibi-run --repeat 90 --like crash.log -- YOUR_TEST_COMMAND")
        .has("Alibi does not know how often it crashes.");

    pass(&bot, 4).await;
    bot.trunk_run(LEDGER).await;
    (bot.text(issue).has("--repeat 23 ").has("a rough figure")).lacks("--repeat 90 ");

    bot.trunk_runs(4, LEDGER).await;
    (bot.text(issue).has("--repeat 3 ").has("5 of 5 runs")).lacks("a rough figure");
}

#[tokio::test]
async fn passing_runs_do_not_edit_the_issue() {
    let bot = TestBot::start().await;
    flaky_issue(&bot).await;
    bot.github.forget_calls();

    bot.trunk_runs(5, Outcome::Passed).await;
    bot.wait(HOUR).await;

    assert!(bot.github.writes().is_empty());
}

#[tokio::test]
async fn the_quoted_log_that_it_says_to_save_shows_the_same_bug() {
    for log in [
        LEDGER.to_string(),
        fixture("double-free-gdb"),
        traced(&[]),
        leak_of(64),
    ] {
        let bot = TestBot::start().await;
        let issue = bot.text(bot.track(&log).await);

        issue.has("save the text under \"From the log\" below as `crash.log`");
        let (rules, mut catalog) = (Rules::default(), Catalog::default());
        let [saved, logged] = [block_after(&issue, "<summary>From the log"), &log].map(|text| {
            let crash = Findings::in_text(text, &rules).crashes.remove(0);
            catalog.file(crash.fingerprint(&rules)).signature
        });
        assert_eq!(saved, logged);
    }
}

#[tokio::test]
async fn where_the_quote_would_not_do_it_names_the_jobs_log_or_its_file() {
    let bot = TestBot::start().await;
    let adopted = bot.file_issue("carol", &pasted(PARSER)).await;

    let stackless = bot.track(&LEDGER.as_bare_signal()).await;
    let upload = Upload::zip("logs", [("asan.log", PARSER.to_string())]);
    bot.run_uploading(TRUNK, FAILED_TEST, [upload]).await;

    bot.text(stackless)
        .has(format!("save the log of [`{JOB}`]"));
    (bot.text(adopted)).has("save the report in `asan.log` of the artifact `logs` from");
}

#[tokio::test]
async fn bisecting_starts_from_the_suspects_or_asks_for_a_good_commit() {
    let bot = TestBot::start().await;
    let first = bot.trunk_run(PARSER).await.commit;
    (bot.text(bot.only_issue())).has(format!("git bisect start {first} A_GOOD_COMMIT\n"));

    let good = bot.trunk_run(Outcome::Passed).await.commit;
    let bad = bot.trunk_run(LEDGER).await.commit;

    (bot.text(bot.issues()[1])).has(format!("git bisect start {bad} {good}\n"));
}

/// `git` and `alibi-run` are stand-ins, which only run the command that they are given.
#[tokio::test]
async fn a_shell_reads_the_commands_as_they_are_meant() {
    let bot = TestBot::start().await;
    let log = format!(
        "+ cd build\n+ ASAN_OPTIONS=detect_leaks=1 ./ledger_test --gtest_filter='Ledger*'\n{LEDGER}"
    );
    let issue = bot.text(bot.track(&log).await);
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("build")).unwrap();
    for (name, script) in [
        (
            "git",
            r#"[ "$2" = start ] || { shift 2; "$@"; echo "exit $?"; }"#,
        ),
        ("alibi-run", r#"shift 5; "$@""#),
        ("build/ledger_test", r#"echo "$ASAN_OPTIONS $1"; exit 1"#),
    ] {
        let path = folder.path().join(name);
        fs::write(&path, format!("#!/bin/sh\n{script}\n")).unwrap();
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }
    let sh = |script: &str| sh(&format!("PATH=$PWD:$PATH\n{script}"), folder.path());
    let bisect = |build| sh(&block_after(&issue, "To find").replace("YOUR_BUILD_COMMAND", build));

    let ran = "detect_leaks=1 --gtest_filter=Ledger*\n";
    assert_eq!(sh(block_after(&issue, "as `crash.log`")), ran);
    assert_eq!(bisect("true"), format!("{ran}exit 1\n"));
    assert_eq!(bisect("false"), "exit 125\n");
}
