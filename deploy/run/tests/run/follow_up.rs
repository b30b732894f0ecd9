//! `--again` and `--finish`.

use crate::job::{C, GOOGLETEST, Job, PYTHON};

const HEATS: &str = "segfault in oven::ReadHeat during OvenTest.Heats";
const ALL_WELL: &str = "later: 4 passed, 1 skipped, [] failed, 0 not run";

#[test]
fn a_program_without_cases_is_run_again_whole() {
    let job = Job::new(C);
    let log = job.run("printf .. >runs; alibi-run --again 6 --finish -- sh -c 'cd bin/.. && ./oven sometimes; exit 9'");
    log.assert(9, &["segfault in oven_peek_sensor, 2 of 6"])
        .has("cannot finish: oven is no program of googletest");
    assert_eq!(
        log.text.matches("died of").count(),
        1,
        "further runs are no further crashes"
    );
}

#[test]
fn a_death_on_purpose_or_beside_a_partner_is_not_run_again() {
    let job = Job::new(C);
    job.run("alibi-run --again 2 -- ./oven expect-death")
        .lacks("further run");
    let log = job.run("alibi-run --again 2 -- awk 'BEGIN { exit system(\"./oven null\") != 0 }'");
    log.has("oven is not run again").lacks("further run");
    (job.run("alibi-run --again 2 -- sh -c './oven null <oven; exit'"))
        .has("oven is not run again");
}

#[test]
fn further_runs_that_never_reach_the_crash_are_not_called_clean() {
    let job = Job::new(C);
    let log =
        job.run("alibi-run --again 2 -- sh -c 'test -e ran && exit 1; touch ran; kill -SEGV $$'");
    log.has("no further run of sh either crashed or passed");
    assert_eq!(log.findings().crashes[0].further_runs, None);
}

#[test]
#[ignore = "needs googletest"]
fn googletest() {
    let job = Job::new(GOOGLETEST);
    let run = |words: &str, options: &str| {
        job.run(&format!(
            "rm -f has-run; {words} alibi-run --again 3 --finish {options}"
        ))
    };

    run("OVEN=always", "-- ./oven_test").assert(139, &[&format!("{HEATS}, 3 of 3, {ALL_WELL}")]);
    run("OVEN=once", "-- ./oven_test").assert(139, &[&format!("{HEATS}, 0 of 3, {ALL_WELL}")]);
    let log = run(
        "OVEN=once,fails,twice",
        "-- ./oven_test --gtest_output=xml:report.xml --gtest_color=yes",
    );
    log.assert(
        139,
        &[
            &format!("{HEATS}, 0 of 3, later: 2 passed, 1 skipped, [OvenTest.Bakes and OvenTest.Closes] failed, 0 not run"),
            "segfault in oven::CloseDoor during OvenTest.Closes, 3 of 3, later: 2 passed, 0 skipped, [] failed, 0 not run",
        ],
    );
    assert_eq!(log.findings().failed_tests, ["OvenTest.Bakes"]);
    assert!(
        !job.path("report.xml").exists(),
        "it would pass for the report of the whole run"
    );

    let log = run("OVEN=always,messy", "-- ./oven_test");
    log.assert(139, &[&format!("{HEATS}, 3 of 3")])
        .has("status 1, outside any test");

    // What the job keeps out of the log stays out.
    let log = run(
        "OVEN=always,twice",
        "-- sh -c './oven_test >private.log; exit'",
    );
    log.lacks("[ RUN ")
        .has("oven::CloseDoor")
        .has("3 passed, 1 skipped, 1 failed");
    assert_eq!(log.findings().crashes.len(), 2);

    // Only the cases that the program was asked for.
    let one_later = format!("{HEATS}, 3 of 3, later: 1 passed, 0 skipped, [] failed, 0 not run");
    run("OVEN=always", "-- ./oven_test --gtest_filter=*.Heats:*/1").assert(139, &[&one_later]);
    run(
        "OVEN=always GTEST_TOTAL_SHARDS=3 GTEST_SHARD_INDEX=2",
        "-- ./oven_test",
    )
    .assert(139, &[&one_later]);
    let shuffled = format!("{HEATS}, 3 of 3, all: 6 passed, 1 skipped, [] failed, 0 not run");
    run("OVEN=always", "-- ./oven_test --gtest_shuffle").assert(139, &[&shuffled]);
}

#[test]
#[ignore = "needs googletest"]
fn a_test_that_hangs_is_ended_at_the_time_limit() {
    let log = Job::new(GOOGLETEST)
        .run("OVEN=always,hangs alibi-run --finish --time-limit 3 -- ./oven_test");
    log.assert(
        139,
        &[&format!(
            "{HEATS}, later: 1 passed, 1 skipped, [] failed, 3 not run"
        )],
    );
    log.has("OvenTest.Closes was stopped before its end")
        .has("the time limit of 3 s cut this short");
}

#[test]
#[ignore = "needs googletest, ctest and make"]
fn beneath_ctest_and_make_the_program_gets_its_own_folder_and_variables() {
    let job = Job::new(&format!(
        "mkdir build; cd build; {GOOGLETEST}
        echo 'add_test(cases ./oven_test)' >CTestTestfile.cmake
        printf 'check:\\n\\tOVEN=once ./oven_test\\n' >Makefile"
    ));
    let run = |words: &str, command: &str| {
        job.run(&format!(
            "{words} alibi-run --again 2 --finish -- {command}"
        ))
    };

    run("", "make -C build").assert(2, &[&format!("{HEATS}, 0 of 2, {ALL_WELL}")]);
    run("OVEN=always", "ctest --test-dir build")
        .assert(8, &[&format!("{HEATS}, 2 of 2, {ALL_WELL}")]);
    run("OVEN=aside", "ctest --test-dir build --output-on-failure")
        .assert(8, &[&format!("{HEATS}, 2 of 2, {ALL_WELL}")]);
    // Neither the output nor this thread's stack shows the case.
    let log = run("OVEN=aside", "ctest --test-dir build");
    log.has("oven_test crashed in 2 of 2")
        .has("of 7 tests of the program, 6 passed, 1 skipped, 0 failed");
}

#[test]
#[ignore = "needs googletest and AddressSanitizer"]
fn a_sanitized_program_is_followed_up_by_its_report() {
    let job = Job::new(&format!("{GOOGLETEST} -fsanitize=address"));
    let log = job.run("OVEN=always alibi-run --again 2 --finish -- sh -c './oven_test; exit'");
    log.assert(1, &[&format!("{HEATS}, 2 of 2, {ALL_WELL}")])
        .lacks("died of");
}

#[test]
#[ignore = "needs Catch2"]
fn catch2() {
    let job = Job::new(
        "g++ -g -c $SOURCES/oven_catch2.cc; g++ *.o -lCatch2WithMain -o oven_test || g++ *.o -lCatch2Main -lCatch2 -o oven_test",
    );
    let log = job.run("alibi-run --again 2 --finish -- ./oven_test -d yes [oven]");
    log.assert(139, &["segfault in oven::ReadHeat during it heats, 2 of 2, later: 1 passed, 0 skipped, [it burns] failed, 0 not run"]);
}

#[test]
#[ignore = "needs pytest, xdist and Python's headers"]
fn pytest() {
    let job = Job::new(PYTHON);
    let crash = "segfault in oven_read_heat during test_oven.py::test_heats[top rack], 2 of 2";
    let log = job.run("alibi-run --again 2 --finish -- sh -c 'pytest -x --junitxml report.xml test_oven.py; exit'");
    log.assert(
        139,
        &[&format!(
            "{crash}, later: 1 passed, 1 skipped, [test_oven.py::test_burns] failed, 0 not run"
        )],
    );
    assert!(!job.path("report.xml").exists());

    job.run("alibi-run --again 2 --finish -- pytest -n 2")
        .assert(1, &[crash]);
}
