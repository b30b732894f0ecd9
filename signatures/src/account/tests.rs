//! Which of a log's reports are one crash.

use super::{Account, RawReport};
use crate::{
    Crash, Findings, Kind::*, Limit, Report, Rules, StackRole, examples::crash, limits::MAX_CRASHES,
};

fn raw(crash: Crash) -> RawReport {
    RawReport {
        finding: crash.into(),
        step: 0,
        process: Some(7),
        traced_program: None,
        is_core: false,
    }
}

fn close(reports: impl IntoIterator<Item = RawReport>) -> Findings {
    let mut account = Account::new(&Rules::default());
    for (line, mut report) in (1..).zip(reports) {
        report.finding.crash.line = line;
        account.add(report);
    }
    account.close(Vec::new(), Vec::new())
}

fn account_of(crashes: impl IntoIterator<Item = Crash>) -> Findings {
    close(crashes.into_iter().map(raw))
}

fn count(crashes: impl IntoIterator<Item = Crash>) -> usize {
    account_of(crashes).crashes.len()
}

fn killed(tests: usize) -> impl Iterator<Item = Crash> {
    let abort = Crash::new(DoubleFree, "double free or corruption (out)".to_owned());
    (0..tests).map(move |number| abort.clone().in_test(&format!("loop_{number}")))
}

#[test]
fn many_tests_that_die_alike_are_one_report_that_lists_them() {
    let findings = account_of(killed(34));
    let [only] = &findings.crashes[..] else {
        panic!("{findings:?}");
    };
    assert_eq!(
        (only.crash.test.as_deref(), only.other_tests.len()),
        (Some("loop_0"), 33)
    );
    assert_eq!(
        Report::from(findings).failed_tests.len(),
        33,
        "no stack explains them"
    );
}

#[test]
fn a_few_tests_that_die_alike_or_those_of_other_steps_stay_apart() {
    assert_eq!(count(killed(3)), 3);
    let in_step = |(step, crash)| RawReport { step, ..raw(crash) };
    assert_eq!(close((0..).zip(killed(5)).map(in_step)).crashes.len(), 5);
}

#[test]
fn a_test_with_a_stack_leads_a_crowd_but_makes_none() {
    let beside = |count| {
        let bare = (0..count).map(|number| crash(Segfault, "").in_test(&format!("loop_{number}")));
        bare.chain([crash(Segfault, "sum < print").in_test("sums")])
    };
    assert_eq!([3, 4].map(beside).map(count), [4, 1]);
}

#[test]
fn a_core_gives_its_stack_to_the_whole_crowd() {
    let core = RawReport {
        is_core: true,
        ..raw(crash(Abort, "abort < loop_close < TEST").in_test("loop_3"))
    };
    let findings = close(killed(5).map(raw).chain([core]));
    let [only] = &findings.crashes[..] else {
        panic!("{findings:?}");
    };
    assert_eq!(
        (only.crash.frames.len(), only.doubtful_tests().len()),
        (3, 4)
    );
}

#[test]
fn one_place_in_many_tests_is_one_report_and_another_line_is_another() {
    let at =
        |line, test| crash(Segfault, &format!("sum@cart.c#{line} < print@till.c#9")).in_test(test);
    let findings = account_of([at(5, "A.One"), at(5, "A.Two"), at(8, "A.Three")]);
    assert_eq!(findings.crashes.len(), 2);
    assert_eq!(findings.crashes[0].other_tests, ["A.Two"]);
    assert!(findings.crashes[0].doubtful_tests().is_empty());
}

#[test]
fn a_test_that_uses_the_same_freed_block_elsewhere_stays_in_doubt() {
    let at = |line, test| {
        let used = crash(UseAfterFree, &format!("sum@cart.c#{line}")).in_test(test);
        used.with(StackRole::Freed, "free < patch@a.c#7")
            .by_checker()
    };
    let findings = account_of([at(5, "A.One"), at(8, "A.Two")]);
    assert_eq!(findings.crashes[0].doubtful_tests(), ["A.Two"]);
}

#[test]
fn a_helper_that_nobody_knows_hides_no_second_bug() {
    let by = |caller| crash(Leak, &format!("malloc < conjure@a.c#5 < {caller}"));
    assert_eq!(count(["open_cart", "open_till"].map(by)), 2);
}

#[test]
fn what_follows_from_a_bad_access_is_no_crash_of_its_own() {
    let freed = |crash: Crash| {
        crash
            .with(StackRole::Freed, "free < patch@a.c#7")
            .by_checker()
    };
    let read = freed(crash(UseAfterFree, "compare@a.c#20"));
    let freed_again = freed(crash(DoubleFree, "free < finish@a.c#30"));
    let check = crash(Assertion, "").failing("refs > 0", "a.c", 40);
    let findings =
        account_of([read.clone(), freed_again, check.clone()].map(|it| it.in_test("A.One")));
    assert_eq!(
        Vec::from_iter(findings.crashes.iter().map(|it| it.crash.kind)),
        [UseAfterFree]
    );
    assert_eq!(count([read.in_test("A.One"), check.in_test("A.Two")]), 2);
}

#[test]
fn a_process_that_a_signal_killed_has_no_leaks() {
    let death = raw(crash(Segfault, "detach < TEST").by_checker());
    let leak = raw(crash(Leak, "malloc < print < TEST").by_checker());
    let elsewhere = RawReport {
        process: Some(8),
        ..leak.clone()
    };
    assert_eq!(close([death.clone(), leak]).crashes.len(), 1);
    assert_eq!(close([death, elsewhere]).crashes.len(), 2);
}

#[test]
fn the_bytes_of_one_leak_add_up() {
    let lost = |test| Crash {
        leaked_bytes: Some(24),
        ..crash(Leak, "malloc < open_cart < TEST").in_test(test)
    };
    let findings = account_of(["A.One", "A.Two"].map(lost));
    assert_eq!(findings.crashes[0].crash.leaked_bytes, Some(48));
}

#[test]
fn a_crash_passed_on_retry_only_if_all_its_tests_did() {
    let retried = |(test, passed)| {
        let mut report = raw(crash(Segfault, "sum < print").in_test(test));
        report.finding.passed_on_retry = passed;
        report
    };
    let passed = |second| {
        close([("A.One", true), ("A.Two", second)].map(retried)).crashes[0].passed_on_retry
    };
    assert_eq!([true, false].map(passed), [true, false]);
}

#[test]
fn another_programs_death_is_its_own() {
    let of = |program: &str| Crash {
        program: Some(program.to_owned()),
        ..crash(Segfault, "")
    };
    assert_eq!(count(["cart", "till", "cart"].map(of)), 2);
}

#[test]
fn a_flood_of_one_kind_hides_no_other() {
    for kind in [Leak, Panic] {
        let flood = (0..3 * MAX_CRASHES).map(|number| crash(kind, &format!("site_{number}")));
        let findings = account_of(flood.chain([crash(UseAfterFree, "sum < print")]));
        assert_eq!(
            (findings.crashes.len(), findings.limits_hit),
            (MAX_CRASHES, vec![Limit::Crashes])
        );
        assert_eq!(findings.crashes[MAX_CRASHES - 1].crash.kind, UseAfterFree);
    }
}

#[test]
fn a_crash_and_one_in_its_caller_are_two_reports_whatever_the_names() {
    for callee in ["Mesh::Bake", "Buffer::Grow", "Entry::key"] {
        let caller = "Scene::Load@scene.cc#7 < TEST";
        let stacks = [&format!("{callee}@a.cc#3 < {caller}"), caller];
        assert_eq!(count(stacks.map(|it| crash(Segfault, it))), 2, "{callee}");
    }
}

#[test]
fn reports_outside_any_case_differ_by_all_that_they_show() {
    let stripped = |module: &str| {
        let mut crash = crash(Segfault, "?");
        crash.frames[0].module = Some(module.to_owned());
        crash
    };
    let in_script = |function| crash(Segfault, "").with(StackRole::Script, function);
    let saying = |message: &str| Crash::new(InvalidFree, message.to_owned());
    let throwing = |name: &str| Crash {
        subject: Some(name.to_owned()),
        ..crash(UncaughtException, "")
    };
    for pair in [
        ["libpng.so", "libsql.so"].map(stripped),
        ["forward", "write"].map(in_script),
        ["free(): invalid pointer", "munmap_chunk(): invalid pointer"].map(saying),
        ["std::out_of_range", "shop::NoRoute"].map(throwing),
    ] {
        assert_eq!(count(pair.clone()), 2, "{pair:?}");
    }
}

#[test]
fn nothing_follows_from_a_report_that_ends_its_process() {
    let fatal = Crash {
        tool: "AddressSanitizer".to_owned(),
        ..crash(UseAfterFree, "sum < print")
    };
    let crashes = [fatal, crash(Segfault, "round < pay")];
    assert_eq!(count(crashes.map(|it| it.in_test("A.One"))), 2);
}
