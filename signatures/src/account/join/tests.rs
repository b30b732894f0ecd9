//! What a job's files add to its console, and what they must not.

use super::*;
use crate::limits::MAX_FAILED_TESTS;
use crate::{
    ArtifactFile, Crash, Kind,
    Kind::*,
    TestSource::{Case, Program},
    examples::crash,
    reporter::Reporter,
};

const TARGET: &str = "//shop:cart_test";

fn report() -> Crash {
    let mut report = crash(UseAfterFree, "shop::Total@cart.cc#7 < shop::Pay@till.cc#9");
    report.tool = Reporter::AddressSanitizer.to_string();
    report
}

fn death(kind: Kind, test: Option<&str>) -> Finding {
    let mut finding = Finding::from(Crash::new(kind, kind.to_string()));
    finding.crash.tool = Reporter::TestRunner.to_string();
    (finding.crash.test, finding.test_source) = (test.map(From::from), Program);
    finding
}

fn failing(tests: &[&str]) -> Findings {
    Findings {
        failed_tests: tests.iter().map(|&it| it.into()).collect(),
        ..Findings::default()
    }
}

fn showing(finding: impl Into<Finding>) -> Findings {
    Findings {
        crashes: vec![finding.into()],
        ..Findings::default()
    }
}

fn joined<const N: usize>(console: Findings, files: [(Findings, OutputOf); N]) -> Findings {
    let mut attachments = Attachments::default();
    for (findings, of) in files {
        attachments.add(findings, of);
    }
    console.join(attachments, &Rules::default())
}

fn loose(crash: Crash) -> (Findings, OutputOf) {
    in_file("server.log", crash)
}

fn in_file(name: &str, crash: Crash) -> (Findings, OutputOf) {
    let mut finding = Finding::from(crash);
    finding.found_in = Some(ArtifactFile::new("logs", name));
    (showing(finding), OutputOf::Anything)
}

fn read(log: &str) -> Findings {
    let mut scanner = crate::Scanner::new(&Rules::default());
    scanner.feed(log.as_bytes());
    scanner.findings()
}

/// The report that process 812 wrote for `log_path`.
fn log_path() -> (Findings, OutputOf) {
    let report = "==812==ERROR: AddressSanitizer: heap-use-after-free on address 0x60 at pc 0x5
    #0 0x51 in shop::Total() src/cart.cc:6
    #1 0x52 in CartTest_Pays_Test::TestBody() tests/cart_test.cc:8
    #2 0x53 in _start (/home/runner/work/shop/shop/cart_test+0xf8a0)
";
    in_file("asan.812", read(report).crashes.remove(0).crash)
}

const STARTS: &str = "[==========] Running 2 tests from 2 test suites.
[ RUN      ] PriceTest.Rounds
[  FAILED  ] PriceTest.Rounds (0 ms)
[ RUN      ] CartTest.Pays
";
const ENDS: &str = "[       OK ] CartTest.Pays (0 ms)
[==========] 2 tests from 2 test suites ran. (0 ms total)
";

fn ctest(verdict: &str, output: &str) -> Findings {
    read(&format!(
        "Test project /home/runner/work/shop/shop/build\n1/1 Test #1: cart ....***{verdict}  0.2 sec\n{output}"
    ))
}

fn log_of(target: &str, crash: Crash) -> (Findings, OutputOf) {
    (showing(crash), OutputOf::Test(target.into(), Program))
}

fn attempt() -> (Findings, OutputOf) {
    let of = OutputOf::EarlierAttempt(TARGET.into(), Program);
    (showing(report()), of)
}

/// Each crash as `kind in test`, then the failed tests.
fn told(findings: &Findings) -> String {
    let crashes = findings.crashes.iter().map(|it| {
        let tests = Vec::from_iter(it.crash.test.iter().chain(&it.other_tests).cloned());
        let retried = if it.passed_on_retry { " retried" } else { "" };
        format!("{} in {tests:?}{retried}", it.crash.kind).replace('"', "")
    });
    let failed = findings
        .failed_tests
        .iter()
        .map(|it| format!("{it} failed"));
    Vec::from_iter(crashes.chain(failed)).join("; ")
}

#[test]
fn without_files_a_console_stays_as_it_is() {
    let mut console = failing(&["price"]);
    console.crashes = vec![death(Abort, None), report().into(), report().into()];
    assert_eq!(joined(console.clone(), []), console);
}

#[test]
fn a_leak_in_three_places_is_one_finding_of_the_same_size() {
    let mut leak = crash(Leak, "shop::Load@coupon.cc#3").by_checker();
    leak.leaked_bytes = Some(256);
    let files = [loose(leak.clone()), loose(leak.clone())];
    assert_eq!(joined(showing(leak.clone()), files), showing(leak));
}

#[test]
fn a_log_explains_its_own_test_and_counts_only_if_that_failed() {
    let other = crash(Segfault, "shop::Find@shelf.cc#2");
    let files = [log_of(TARGET, report()), log_of("//shop:passes", other)];
    assert_eq!(
        told(&joined(failing(&[TARGET, "//shop:price"]), files)),
        "use-after-free in [//shop:cart_test]; //shop:price failed"
    );
}

#[test]
fn a_crash_in_one_shard_does_not_explain_the_failure_of_another() {
    let shard = (failing(&[]), OutputOf::FailedTest(TARGET.into(), Program));
    let all = joined(failing(&[TARGET]), [log_of(TARGET, report()), shard]);
    assert_eq!(all.failed_tests, [TARGET]);
}

#[test]
fn an_earlier_attempt_explains_nothing_and_passed_unless_its_test_failed() {
    assert_eq!(
        told(&joined(failing(&[]), [attempt()])),
        "use-after-free in [//shop:cart_test] retried"
    );
    assert_eq!(
        told(&joined(failing(&[TARGET]), [attempt()])),
        "use-after-free in [//shop:cart_test]; //shop:cart_test failed"
    );
}

#[test]
fn a_death_gives_way_to_its_report_and_keeps_its_test_and_its_retry() {
    let mut retried = death(Abort, Some("cart_test"));
    retried.passed_on_retry = true;
    let mut report = report();
    report.program = Some("cart_test".into());
    assert_eq!(
        told(&joined(showing(retried), [loose(report)])),
        "use-after-free in [cart_test] retried"
    );
}

#[test]
fn a_death_stays_beside_a_report_that_may_be_of_another() {
    let count = |death, files| joined::<2>(showing(death), files).crashes.len();
    let twice = || [loose(report()), loose(report())];
    let other = crash(DoubleFree, "shop::LogOut@session.cc#4").by_checker();

    assert_eq!(count(death(Abort, None), twice()), 2);
    assert_eq!(count(death(Segfault, None), twice()), 2);
    assert_eq!(count(death(Abort, Some("price")), twice()), 2);
    assert_eq!(
        count(death(Abort, None), [loose(report()), loose(other)]),
        3
    );
}

#[test]
fn a_bare_death_is_a_reports_only_if_they_share_a_process_or_a_program() {
    let strays = |console: &str| {
        let all = joined(read(console), [log_path()]);
        Vec::from_iter(all.crashes.iter().map(Finding::is_stray))
    };
    assert_eq!(strays("a.sh: line 2: 812 Aborted     ./run\n"), [false]);
    assert_eq!(strays("a.sh: line 2: 9 Aborted     ./cart_test\n"), [false]);
    assert_eq!(
        strays("a.sh: line 2: 9 Aborted     ./migrate\n"),
        [false, true]
    );
    assert_eq!(strays("Aborted (core dumped)\n"), [true]);
    assert_eq!(strays("src/new.cc:3: bad format\n"), [true]);
}

#[test]
fn a_report_of_its_own_explains_only_a_program_that_stopped_in_its_case() {
    let left = |console| joined(console, [log_path()]).failed_tests;
    assert_eq!(left(ctest("Failed", STARTS)), ["PriceTest.Rounds"]);
    assert_eq!(left(ctest("Failed", "")), ["cart"]);
    assert_eq!(left(ctest("Timeout", STARTS)), ["cart", "PriceTest.Rounds"]);

    let junit = |output| (read(output), OutputOf::FailedTest("cart".into(), Program));
    let left = |output| joined(ctest("Failed", ""), [junit(output), log_path()]).failed_tests;
    assert_eq!(left(STARTS), ["PriceTest.Rounds"]);
    assert_eq!(left("2 != 3"), ["cart"]);
}

#[test]
fn a_report_that_a_program_survives_explains_no_test_by_name() {
    for kind in [Leak, DataRace, Uninitialized, UndefinedBehavior] {
        let mut survived = report().in_test("CartTest.Pays");
        survived.kind = kind;
        let all = joined(failing(&["CartTest.Pays"]), [loose(survived)]);
        assert_eq!(all.failed_tests, ["CartTest.Pays"]);
    }
}

#[test]
fn a_report_is_left_out_only_if_its_case_is_known_to_have_passed() {
    let count = |console| joined(console, [log_path()]).crashes.len();
    assert_eq!(count(read(STARTS)), 1);
    assert_eq!(count(failing(&["PriceTest.Rounds"])), 1);
    assert_eq!(count(ctest("Failed", &format!("{STARTS}{ENDS}"))), 0);
    assert_eq!(count(read(&format!("+ ./cart_test\n{STARTS}{ENDS}"))), 0);

    let below = "shop::Total@cart.cc#7 < testing::internal::ExecDeathTestChildMain@gtest.cc#9";
    for crash in [
        report().in_test("CartDeathTest.Aborts"),
        crash(Segfault, below),
    ] {
        assert_eq!(joined(failing(&[]), [loose(crash)]), failing(&[]));
    }
}

#[test]
fn the_console_says_how_a_files_crash_was_run() {
    let console = read(&format!(
        "##[group]Runner Image\nImage: ubuntu-24.04\n##[endgroup]
+ ASAN_OPTIONS=detect_leaks=1 ./cart_test --gtest_shuffle
Note: Randomizing tests' orders with a seed of 4711 .\n{STARTS}{}+ ./upload\n",
        "noise\n".repeat(500)
    ));
    let shown = joined(console, [log_path()]).crashes.remove(0).reproduction;
    assert_eq!(shown.platform.unwrap(), "ubuntu-24.04");
    assert_eq!(
        shown.command.unwrap(),
        "ASAN_OPTIONS=detect_leaks=1 ./cart_test --gtest_shuffle --gtest_random_seed=4711"
    );
}

#[test]
fn what_the_console_masks_or_does_not_show_of_a_name_is_hidden() {
    let console = failing(&["t.py::test_login[***]", "t.py::test_pays[3]"]);
    let mut files = Attachments::default();
    for name in ["test_login[Tr0ub4dor]", "test_pays[3]", "test_dsn[hunter]"] {
        let mut crash = report();
        crash.excerpt = "login with Tr0ub4dor".into();
        files.add(
            showing(crash),
            OutputOf::FailedTest(format!("t.py::{name}"), Case),
        );
    }
    files.mask_like(&console);
    let all = console.join(files, &Rules::default());

    assert_eq!(all.crashes[0].crash.excerpt, "login with ***");
    assert_eq!(
        told(&all),
        "use-after-free in [t.py::test_login[***], t.py::test_pays[3], t.py::test_dsn[…]]"
    );
}

#[test]
fn a_case_names_its_crash_and_a_program_leaves_that_to_a_case() {
    let named = |name: &str, source| {
        let of = OutputOf::FailedTest(name.into(), source);
        let file = (showing(report().in_test("CartTest.Pays")), of);
        told(&joined(failing(&[name]), [file]))
    };
    assert_eq!(named("till.opens", Case), "use-after-free in [till.opens]");
    assert_eq!(named("cart", Program), "use-after-free in [CartTest.Pays]");
}

#[test]
fn the_names_from_files_are_redacted_and_bounded() {
    let mut attachments = Attachments::default();
    for number in 0..5000 {
        let name = format!("login_{number}[password=hunter22]{}", " x".repeat(200));
        attachments.add(Findings::default(), OutputOf::FailedTest(name, Case));
    }
    let all = Findings::default().join(attachments, &Rules::default());

    assert_eq!(all.limits_hit, [Limit::FailedTests]);
    assert_eq!(all.failed_tests.len(), MAX_FAILED_TESTS);
    assert!(all.failed_tests[0].len() <= 300 && !all.failed_tests[0].contains("hunter"));
}
