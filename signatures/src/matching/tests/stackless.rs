//! Crashes of which at least one shows no stack.

use super::{Catalog, file_all, groups};
use crate::{Crash, Finding, Kind::*, Rules, Scanner, TestSource, examples::crash};

#[test]
fn a_test_links_a_stackless_crash_until_it_has_met_two_bugs() {
    let soak = |calls| crash(DoubleFree, calls).in_test("Soak.Random");
    let (first, second) = (
        soak("free < Cart::DropExpired"),
        soak("free < Till::CloseDay"),
    );
    assert_eq!(groups(&[soak(""), first.clone(), second.clone()]), "aab");

    let filed = file_all(&[first, second, soak("")]);
    assert!(filed[2].matched.ambiguous && filed[2].matched.join.is_none());
}

#[test]
fn fatal_errors_in_two_files_are_two_bugs_even_in_one_test() {
    let fatal = |file| {
        let place = crash(Abort, "").failing("", file, 12).place;
        Crash {
            place,
            ..crash(Abort, "").in_test("Shop.Opens")
        }
    };
    assert_eq!(groups(&["cart.cc", "parser.cc"].map(fatal)), "ab");
}

#[test]
fn tests_of_one_name_are_told_apart_by_where_they_live() {
    for log in [
        "test adds ... \nprocess didn't exit successfully: `target/debug/deps/HOME-0a1b2c3d4e5f6071` (signal: 11, SIGSEGV)",
        "SIGSEGV [   0.020s] HOME adds",
        "1/2 shop:HOME / adds   FAIL   0.02s   killed by signal 11 SIGSEGV",
        "1/2 shop:HOME / adds   FAIL   0.02s   killed by signal 6 SIGABRT\nfree(): invalid pointer",
        "=== RUN   TestAdds\nsignal: segmentation fault\nFAIL\texample.org/HOME\t0.2s",
    ] {
        let crashes = ["cart", "till", "cart"].map(|home| {
            let mut scanner = Scanner::new(&Rules::default());
            scanner.feed(log.replace("HOME", home).as_bytes());
            scanner.finish().crashes.remove(0)
        });
        assert_eq!(groups(&crashes), "aba", "{log}");
    }
}

#[test]
fn a_stackless_crash_is_no_bridge_between_two_stacks() {
    let stacks = [
        "",
        "free < write_all < fs_work",
        "free < end_request < on_stat",
    ];
    let crashes = stacks.map(|calls| crash(InvalidFree, calls).in_test("fs_temp"));
    assert_eq!(groups(&crashes), "aab");
}

#[test]
fn a_checkers_report_joins_no_other_death_of_its_test() {
    let report = crash(UseAfterFree, "Db::Close < TEST").by_checker();
    let crashes = [crash(Segfault, ""), crash(DoubleFree, ""), report];
    assert_eq!(groups(&crashes.map(|it| it.in_test("Db.Finds"))), "abc");
}

#[test]
fn a_double_free_and_an_invalid_free_are_two_bugs() {
    for calls in ["", "free < end_request < on_stat"] {
        let crashes = [DoubleFree, InvalidFree].map(|kind| crash(kind, calls).in_test("fs_sync"));
        assert_eq!(groups(&crashes), "ab");
    }
}

#[test]
fn a_program_links_no_stack_to_a_stackless_crash() {
    let mut catalog = Catalog::default();
    let mut file = |calls| {
        let mut finding = Finding::from(crash(Segfault, calls).in_test("cart_tests"));
        finding.test_source = TestSource::Program;
        catalog
            .file(finding.fingerprint(&Rules::default()))
            .signature
    };
    assert_ne!(file(""), file("Cart::SumItems < Till::Print"));
}

#[test]
fn a_check_is_one_issue_in_any_test() {
    for function in [None, Some("Cart::SumItems")] {
        let check = |condition, line, test| {
            let mut crash = crash(Assertion, "").failing(condition, "cart.cc", line);
            crash.place.as_mut().unwrap().function = function.map(Into::into);
            crash.in_test(test)
        };
        let crashes = [
            check("items > 0", 12, "A.One"),
            check("items > 0", 14, "A.Two"),
            check("price > 0", 12, "A.One"),
        ];
        assert_eq!(groups(&crashes), "aab");
    }
}

#[test]
fn a_condition_without_its_file_is_one_issue_unless_it_is_common() {
    let groups_of = |condition: &str| {
        let mut check = crash(Assertion, "");
        check.subject = Some(condition.to_owned());
        groups(&["A.One", "A.Two"].map(|test| check.clone().in_test(test)))
    };
    assert_eq!(
        ["price > floor", "status.ok()"].map(groups_of),
        ["aa", "ab"]
    );
}

#[test]
fn a_bare_signal_identifies_nothing_in_a_case_that_has_met_two_bugs() {
    let crashes = [Segfault, DoubleFree, Segfault].map(|kind| crash(kind, "").in_test("Db.Opens"));
    let ambiguous = file_all(&crashes)
        .into_iter()
        .map(|it| it.matched.ambiguous);
    assert_eq!(Vec::from_iter(ambiguous), [false, false, true]);
}

#[test]
fn a_helpers_check_is_known_only_by_its_test() {
    let check = |test| {
        let mut crash = crash(Assertion, "").failing("holders_ >= 0", "page.cc", 12);
        crash.place.as_mut().unwrap().function = Some("Page::Unref".to_owned());
        crash.in_test(test)
    };
    assert_eq!(groups(&["A.One", "A.Two", "A.One"].map(check)), "aba");
}

#[test]
fn a_check_in_a_header_is_two_bugs_if_other_classes_call_it() {
    let groups_in = |file| {
        groups(
            &["Grid::Print", "Grid::Scroll", "Till::Print"].map(|caller| {
                let calls = format!("Grid::CellOfRow < {caller}");
                crash(Assertion, &calls).failing("row > top_", file, 9)
            }),
        )
    };
    assert_eq!(["grid.cc", "grid.h"].map(groups_in), ["aaa", "aab"]);
}

#[test]
fn a_null_pointer_without_a_stack_joins_no_two_tests() {
    let groups_of = |fault| {
        let report = crash(UndefinedBehavior, "").failing(fault, "cart.cc", 12);
        groups(&["A.One", "A.Two"].map(|test| report.clone().in_test(test)))
    };
    assert_eq!(groups_of("member access within null pointer"), "ab");
    assert_eq!(groups_of("signed integer overflow"), "aa");
}

#[test]
fn one_case_does_not_join_two_libraries_or_two_functions_checks() {
    let stripped = |module: &str| {
        let mut crash = crash(BufferOverflow, "?").in_test("A.One");
        crash.frames[0].module = Some(module.to_owned());
        crash
    };
    let check = |function: &str| {
        let mut crash = crash(Assertion, "").failing("items > 0", "cart.cc", 12);
        crash.place.as_mut().unwrap().function = Some(function.to_owned());
        crash.in_test("A.One")
    };
    assert_eq!(
        groups(&["libpng.so.16", "libsql.so", "libpng.so"].map(stripped)),
        "aba"
    );
    assert_eq!(groups(&["Cart::Total", "Cart::Weigh"].map(check)), "ab");
}
