//! What a job's files add to its console, and what they must not.

use super::*;
use crate::{
    Crash, Kind,
    Kind::*,
    TestSource::{Case, Program},
    examples::crash,
    reporter::Reporter,
};

const TARGET: &str = "//shop:cart_test";

fn report() -> Crash {
    crash(UseAfterFree, "shop::Total@cart.cc#7 < shop::Pay@till.cc#9").by_checker()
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
    (showing(crash), OutputOf::Anything)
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

    assert_eq!(count(death(Abort, None), twice()), 1);
    assert_eq!(count(death(Segfault, None), twice()), 2);
    assert_eq!(count(death(Abort, Some("price")), twice()), 2);
    assert_eq!(
        count(death(Abort, None), [loose(report()), loose(other)]),
        3
    );
}

#[test]
fn a_report_of_its_own_explains_only_the_test_that_it_points_to() {
    let left = |tests: &[&str], crash: Crash| {
        let file = loose(crash.in_test("CartTest.ChecksOut"));
        joined(failing(tests), [file]).failed_tests
    };
    let mut survived = report();
    survived.kind = UndefinedBehavior;

    assert_eq!(left(&["cart_tests", "price"], report()), ["price"]);
    assert_eq!(left(&["price"], report()), ["price"]);
    assert_eq!(left(&["CartTest.Adds"], report()), ["CartTest.Adds"]);
    assert_eq!(left(&["a/cart", "b/cart"], report()).len(), 2);
    assert_eq!(left(&["cart"], survived), ["cart"]);
}

#[test]
fn a_crash_in_a_case_that_did_not_fail_is_left_out() {
    for (console, test) in [
        (failing(&["PriceTest.Rounds"]), "CartTest.ChecksOut"),
        (failing(&[]), "CartDeathTest.Aborts"),
    ] {
        let file = loose(report().in_test(test));
        assert_eq!(joined(console.clone(), [file]), console);
    }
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
