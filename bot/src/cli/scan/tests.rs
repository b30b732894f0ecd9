//! What the two outputs say of a crash's tests.

use alibi_signatures::{Crash, Findings, Kind, TestSource};
use serde_json::{Value, json};

use super::*;

fn segfault(test: Option<&str>) -> Finding {
    let mut crash = Crash::new(Kind::Segfault, "Segmentation fault".to_owned());
    crash.test = test.map(str::to_owned);
    Finding::from(crash)
}

fn retried_in_34_programs() -> Finding {
    let mut finding = segfault(Some("cart_test"));
    finding.test_source = TestSource::Program;
    finding.other_tests = (1..=33).map(|number| format!("shop_{number}")).collect();
    finding.passed_on_retry = true;
    finding
}

fn printed(finding: Finding, json: bool) -> String {
    let args = ScanArgs {
        repo_files: None,
        files: Vec::new(),
        json,
        explain: false,
        rules: None,
    };
    let mut findings = Findings::default();
    findings.crashes.push(finding);
    let log = Log {
        name: "ci.log",
        findings,
        coverage: Coverage::WholeText,
    };
    let (mut out, rules) = (Vec::new(), Rules::default());
    Session::new(&mut out, &args, &rules).report(&log).unwrap();
    anstream::adapter::strip_str(str::from_utf8(&out).unwrap()).to_string()
}

fn object(finding: Finding) -> Value {
    serde_json::from_str(&printed(finding, true)).unwrap()
}

#[test]
fn json_has_all_that_the_log_says_of_the_tests() {
    let crash = object(retried_in_34_programs());

    assert_eq!(crash["test_source"], "program");
    assert_eq!(crash["other_tests"][32], "shop_33");
    assert_eq!(crash["passed_on_retry"], true);
}

#[test]
fn json_leaves_out_what_the_log_does_not_say() {
    let (in_a_case, bare) = (object(segfault(Some("Cart.Adds"))), object(segfault(None)));

    assert_eq!(in_a_case.get("test_source"), Some(&json!("case")));
    for field in ["test_source", "other_tests", "passed_on_retry"] {
        assert_eq!(bare.get(field), None, "{field}");
    }
}

#[test]
fn text_says_it_in_plain_words() {
    let text = printed(retried_in_34_programs(), false);

    for line in [
        "  test       cart_test is a program or a file, not a single test\n",
        "  also in    shop_1, shop_2 and 31 more\n",
        "  retried    the runner tried it again, and it passed\n",
    ] {
        assert!(text.contains(line), "{text}");
    }
}

#[test]
fn text_marks_a_guess_but_not_a_case() {
    let case = segfault(Some("Cart.Adds"));
    let mut guess = case.clone();
    guess.test_source = TestSource::Guess;

    assert!(printed(guess, false).contains("Cart.Adds is a guess"));
    assert!(!printed(case, false).contains("Cart.Adds is"));
}
