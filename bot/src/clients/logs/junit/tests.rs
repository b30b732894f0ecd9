//! JUnit XML as runners write it, and as it arrives damaged.

use alibi_signatures::{Findings, Rules, Scanner, TestSource};

use crate::clients::logs::{Coverage, Log};

const REPORT: &str = "\
==7==ERROR: LeakSanitizer: detected memory leaks

Direct leak of 256 byte(s) in 1 object(s) allocated from:
    #0 0x7f9f in operator new[](unsigned long) asan_new_delete.cpp:98
    #1 0x55ed in shop::Table<int>::Load(Row&) /src/table.cc:54

SUMMARY: AddressSanitizer: 256 byte(s) leaked in 1 allocation(s).
";

fn escaped() -> String {
    (REPORT.replace('&', "&amp;").replace('<', "&lt;")).replace('>', "&#x3E;")
}

fn scan(xml: &[u8]) -> (Findings, bool) {
    let log = Log::scan("junit.xml", xml, Coverage::WholeText, &Rules::default());
    assert!(matches!(log.coverage, Coverage::WholeText));
    let is_whole = super::read(xml, &Scanner::new(&Rules::default()), &mut |_, _| {});
    (log.findings, is_whole.unwrap())
}

fn suite(name: &str, inside: &str) -> Findings {
    let xml = format!("<?xml version='1.0'?>\n<testsuite name='{name}'>\n{inside}</testsuite>");
    let (findings, is_whole) = scan(xml.as_bytes());
    assert!(is_whole, "{xml}");
    findings
}

fn case(inside: &str) -> String {
    format!("<testcase classname=\"Table\" name=\"Loads\">{inside}</testcase>")
}

#[track_caller]
fn assert_is_the_leak(findings: &Findings, test: &str) {
    let [only] = &findings.crashes[..] else {
        panic!("{findings:#?}");
    };
    let function = only.crash.frames[1].function.as_deref();
    assert_eq!(function, Some("shop::Table::Load"));
    assert_eq!(only.crash.test.as_deref(), Some(test));
    assert_eq!(only.crash.leaked_bytes, Some(256));
    assert_eq!(findings.failed_tests, [""; 0]);
}

#[test]
fn a_report_is_one_crash_wherever_and_however_it_is_written() {
    let text = escaped();
    let message = format!("message=\"{}\"", text.replace('\n', "&#10;"));
    let coloured = text.replace("==7==ERROR", "[NON-XML-CHAR-0x1B][1m#x1B[31m==7==ERROR");
    for inside in [
        format!("<failure>{text}</failure>"),
        format!("<failure {message}/>"),
        format!("<system-err><![CDATA[\x01</testcase>\n{REPORT}]]></system-err><error/>"),
        format!("<error/><!-- </testcase> --><system-out>{REPORT}</system-out>"),
        format!("<error/><system-out>&#0;&#xD800;&nbsp;\n{coloured}</system-out>"),
        format!("<failure {message}>{text}</failure><system-err>{text}</system-err>"),
    ] {
        assert_is_the_leak(&suite("shop", &case(&inside)), "Table.Loads");
    }
}

#[test]
fn a_report_is_found_across_the_borders_of_chunks_and_has_its_line() {
    let failure = format!("<failure>{}</failure>", escaped());
    let first_line = suite("shop", &case(&failure)).crashes[0].crash.line;
    for lines in (64_400..65_600).step_by(37) {
        let found = suite("shop", &("\n".repeat(lines) + &case(&failure)));
        assert_is_the_leak(&found, "Table.Loads");
        assert_eq!(found.crashes[0].crash.line, first_line + lines as u64);
    }
    let alone = Findings::in_text(REPORT, &Rules::default());
    assert_eq!(first_line, alone.crashes[0].crash.line + 2);
}

#[test]
fn a_byte_order_mark_is_followed() {
    let failed = case(&format!("<failure>{}</failure>", escaped()));
    let xml = format!("\u{feff}<testsuites><testsuite>{failed}</testsuite></testsuites>");
    let utf_16 = |bytes: fn(u16) -> [u8; 2]| Vec::from_iter(xml.encode_utf16().flat_map(bytes));
    for bytes in [
        utf_16(u16::to_le_bytes),
        utf_16(u16::to_be_bytes),
        xml.clone().into(),
    ] {
        assert_is_the_leak(&scan(&bytes).0, "Table.Loads");
    }
}

#[test]
fn what_a_passing_test_or_suite_printed_is_no_crash() {
    let output = format!("<system-out>{}</system-out>", escaped());
    for inside in [
        case(&output),
        case("") + &output,
        case("").repeat(2) + &output,
    ] {
        assert_eq!(suite("shop", &inside), Findings::default());
    }
}

#[test]
fn a_crash_in_an_earlier_attempt_passed_on_retry_unless_the_test_failed() {
    let attempt = |tag| format!("<{tag}><system-err>{}</system-err></{tag}>", escaped());
    let flaky = suite("shop", &case(&attempt("flakyFailure")));
    assert_is_the_leak(&flaky, "Table.Loads");
    assert!(flaky.crashes[0].passed_on_retry);

    let failed = suite("shop", &case(&(attempt("rerunError") + "<failure/>")));
    assert!(!failed.crashes[0].passed_on_retry);
    assert_eq!(failed.failed_tests, ["Table.Loads"]);
}

#[test]
fn the_output_of_a_suite_is_that_of_its_only_testcase() {
    let name = "col/scan_test_shard_3/8";
    let bazel = format!(
        "<testcase name='{name}' status='run'><error message='exited with error code 134'/>\
         </testcase><system-out><![CDATA[{REPORT}]]></system-out>"
    );
    let found = suite(name, &bazel);
    assert_is_the_leak(&found, "//col:scan_test");
    assert_eq!(found.crashes[0].test_source, TestSource::Program);

    let output = format!("<system-err>{}</system-err>", escaped());
    let of_two = suite("shop", &(case("<failure/>") + &case("") + &output));
    assert_eq!(of_two.crashes[0].crash.test, None);
    assert_eq!(of_two.failed_tests, ["Table.Loads"]);
}

#[test]
fn a_test_is_named_as_on_a_console() {
    for (suite_name, class, name, expected) in [
        ("a", "Sizes/CartTest", "Pays/3", "Sizes/CartTest.Pays/3"),
        (
            "pytest",
            "Lib.test_a",
            "test_b[1]",
            "Lib/test_a.py::test_b[1]",
        ),
        ("shop", "shop", "cart::tests::pays", "cart::tests::pays"),
        ("a", "example.com/shop", "TestPays", "TestPays"),
        ("a", "cart_test", "cart_test", "cart_test"),
    ] {
        let case = format!("<testcase name='{name}' classname = '{class}'><error/></testcase>");
        assert_eq!(suite(suite_name, &case).failed_tests, [expected]);
    }
}

#[test]
fn xml_that_is_cut_anywhere_is_not_whole_and_keeps_what_came_before() {
    let failed = case(&format!("<failure>{}</failure>", escaped()));
    let xml = format!("<testsuite>{failed}{}</testsuite>", case("<system-out/>"));
    let report_end = xml.find("</failure>").unwrap();
    for length in "<testsuite>".len()..xml.len() {
        let (findings, is_whole) = scan(&xml.as_bytes()[..length]);
        assert!(!is_whole, "{length}");
        if length >= report_end {
            assert_is_the_leak(&findings, "Table.Loads");
        }
    }
}

#[test]
fn a_log_that_only_starts_with_xml_keeps_its_crash() {
    let (findings, _) = scan(format!("<testsuites/>\n{REPORT}").as_bytes());
    assert_eq!(findings.crashes.len(), 1);
}
