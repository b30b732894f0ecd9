//! Short logs, each with the command that it must give.
//!
//! A case in `cases.txt` is a line `@@ title`, a line that starts with `=> ` for each crash, and the log.

use crate::{Finding, Rules, Scanner};

const SEGFAULT: &str = "[ RUN      ] Cart.Adds\nSegmentation fault (core dumped)\n";

fn describe(
    Finding {
        reproduction: it, ..
    }: &Finding,
) -> String {
    let parts = [
        it.command.clone(),
        it.program.as_ref().map(|it| format!("program {it}")),
        (!it.options.is_empty()).then(|| format!("with {}", it.options.join(" "))),
        it.platform.as_ref().map(|it| format!("on {it}")),
        it.is_partial.then(|| "partial".to_owned()),
        it.is_empty().then(|| "nothing".to_owned()),
    ];
    Vec::from_iter(parts.into_iter().flatten()).join(" | ")
}

fn read(log: &str, chunk: usize) -> Vec<String> {
    let mut scanner = Scanner::new(&Rules::default());
    log.as_bytes().chunks(chunk).for_each(|it| scanner.feed(it));
    scanner.findings().crashes.iter().map(describe).collect()
}

/// A line `...` stands for `filler`.
fn check(filler: &str, margin: &str, chunk: usize) {
    let mut faults = String::new();
    for case in concat!("\n", include_str!("cases.txt"))
        .split("\n@@ ")
        .skip(1)
    {
        let (title, rest) = case.split_once('\n').unwrap();
        let (wanted, log): (Vec<_>, Vec<_>) = rest.lines().partition(|it| it.starts_with("=> "));
        let wanted: Vec<_> = wanted.iter().map(|line| &line["=> ".len()..]).collect();
        let line = |line: &&str| match *line {
            "..." => filler.to_owned(),
            line => format!("{margin}{}\n", line.replace("^[", "\x1b")),
        };
        let found = read(&String::from_iter(log.iter().map(line)), chunk);
        if found != wanted {
            faults += &format!("{title}\n  wanted {wanted:?}\n  found  {found:?}\n");
        }
    }
    assert!(faults.is_empty(), "{faults}");
}

#[test]
fn each_log_gives_its_command() {
    check("", "", 7);
}

#[test]
fn timestamps_and_megabytes_in_between_change_nothing() {
    let filler =
        "g++ -c cart.cc, where 1 + 1 is two, and the line goes on for a while\n".repeat(17_000);
    check(&filler, "2026-03-04T10:00:00.1234567Z ", 100_003);
}

#[test]
fn an_export_outlasts_many_commands_and_a_commands_own_variable_does_not() {
    let noise = "+ echo step\n".repeat(500);
    let log = format!(
        "+ export UBSAN_OPTIONS=halt_on_error=1\n+ ASAN_OPTIONS=detect_leaks=0 ./a_test\n{noise}+ ./b_test\n{SEGFAULT}"
    );
    assert_eq!(read(&log, 4096), ["UBSAN_OPTIONS=halt_on_error=1 ./b_test"]);
}

#[test]
fn only_a_built_test_program_is_given_to_run() {
    for line in [
        "rm -rf tests",
        "curl https://example.org/a_test",
        "a_test",
        "/usr/bin/testdisk",
        "../../usr/bin/testdisk",
        "./tests/../../a_test",
        "~/a_test",
        "./run_tests.sh",
        "./deploy",
        "./publish-latest",
        "sh -c ./a_test",
        "timeout 5 rm ./a_test",
        "'./a_test;id'",
        "'./$(id)_test'",
        "python3 -c 'import pytest'",
    ] {
        assert_eq!(
            read(&format!("+ {line}\n{SEGFAULT}"), 4096),
            ["nothing"],
            "{line}"
        );
    }
}

#[test]
fn only_known_flags_with_plain_values_are_repeated() {
    for arguments in [
        "--password hunter2",
        "hunter2",
        "--gtest_output=xml:notes.txt",
        "--gtest_flagfile=flags",
        "'--gtest_filter=$(id)'",
        "'--gtest_filter=A;id'",
        "'--gtest_filter=`id`'",
        "--gtest_filter=ghp_0123456789abcdefghij",
        "--gtest_filter=***",
        "--gtest_random_seed=hunter2",
    ] {
        let log = format!("+ ./a_test {arguments}\n{SEGFAULT}");
        assert_eq!(read(&log, 4096), ["./a_test | partial"], "{arguments}");
    }
}
