//! How test runners say that a test began, passed, failed or died.

use super::event::{Event::*, EventRows, event};
use crate::TestSource::{Case, Guess, Program};

#[rustfmt::skip]
pub(super) const ROWS: EventRows = &[
    // googletest. Pasted text may have lost the padding.
    event(CaseStarted, &["[ RUN  ", "[ RUN ]"], r"\[ RUN +\] +(?<test>[^\s,]+)"),
    event(CaseEnded, &["   OK ]", "[ OK ] ", " SKIPPED ]"], r"\[ +(?:OK|SKIPPED) \] +(?<test>[^\s,.]+\.[^\s,]+)"),
    event(CaseFailed, &["[  FAILED  ]", "[ FAILED ]"], r"\[ +FAILED +\] +(?<test>[^\s,.]+\.[^\s,]+)"),
    event(RunEnded, &["[==========]", "environment tear-down"], r"\[=+\] .* ran\b|Global test environment tear-down"),
    event(SuiteListed, &["returned/aborted"], r"^\[\d+/\d+\] (?<test>\S+) returned/aborted with exit code (?<what>-?\d+)").names(Case),
    event(CaseDied, &[" (CRASHED)"], r"^\[\d+/\d+\] (?<test>\S+) \(CRASHED\)"),

    // ctest.
    event(SuiteStarted, &["  Start "], r"^\s*Start +(?<number>\d+): (?<test>.+)"),
    // Only the first attempt's line counts the tests.
    event(PassedOnRetry, &["  Test "], r"^ +Test +#(?<number>\d+): (?<test>.+?) \.* +Passed "),
    event(SuitePassed, &["   Passed "], r"Test +#(?<number>\d+): (?<test>.+?) \.* +Passed "),
    event(SuiteFailed, &["***Exception", "***Failed", "***Timeout"],
        concat!(
            r"^(?:(?: +(?<again>Test)|.*Test) +#(?<number>\d+): |\s*)(?<test>\S.*?) \.+ ?",
            r"(?<what>(?:[\w ]*\*\*\*Exception|\*\*\*Failed|\*\*\*Timeout).*?)(?: +[\d.]+ sec|$)",
        )),
    event(SuiteFailed, &["Exit code 0x"], r"Test +#(?<number>\d+): (?<test>.+?) \.+(?<what>Exit code 0x\w+)"),
    event(SuiteListed, &[" (Failed)", " (Timeout)", "(SEGFAULT)", " aborted)", "(ILLEGAL)", "(NUMERICAL)", "(Bus error)", "(SIGTRAP)", "(Exit code 0x", "(OTHER_FAULT)"],
        r"^\s*\d+ - (?<test>.+) \((?<what>[\w ]+)\)?(?: +[\w ]+)?$"),
    event(SuiteOutput, &[" Test: "], r"^\d+/\d+ Test: (?<test>.+)"),
    event(RunnerEnded, &["% tests passed"], r"\d+% tests passed"),

    // pytest, also under xdist.
    event(CaseDied, &["crashed while running"], r"[Ww]orker '?gw\d+'? crashed while running '(?<test>.+)'"),
    event(CaseFailed, &["FAILED"], r"(?:^|\] )FAILED (?<test>\S+\.py::[^\s\[]+(?:\[.*?\])?)(?: |$)"),
    event(CaseFailed, &["FAILED"], r"^ {0,4}(?<test>\S+\.py::.+?) FAILED(?: +[\[(]|$)"),
    event(Retried, &["] RERUN ", "mRERUN"], r"\] RERUN (?<test>\S+\.py::.+)"),
    event(Retried, &[" RERUN", "mRERUN"], r"^ {0,4}(?<test>\S+\.py::.+?) RERUN"),
    event(CasePassed, &[".py::"], r"\] PASSED (?<test>\S+\.py::.+)"),
    event(CasePassed, &[".py::"], r"^ {0,4}(?<test>\S+\.py::.+?) PASSED"),
    event(CaseLeft, &[".py::"], r"\] (?:SKIPPED|XFAIL|XPASS|ERROR) (?<test>\S+\.py::\S+)"),
    event(CaseLeft, &[".py::"], r"^ {0,4}(?<test>\S+\.py::.+?) (?:SKIPPED|XFAIL|XPASS|ERROR(?: +[\[(]|$))"),
    event(CaseStarted, &[".py::"], r"^ {0,4}(?<test>[\w./\\-]+\.py::[\w:]+(?:\[.*?\])?)(?: |$|Fatal)"),
    event(CasePassed, &["PASSED"], r"^PASSED(?: +\[ *\d+%\])?$"),
    event(Progress, &[".py .", ".py F", ".py E", ".py s", ".py x", ".py R"],
        r"^ {0,4}(?<test>[\w./\\-]*test[\w./\\-]*\.py) (?<marks>[.sxXFER]*?)(?:Fatal |Windows f|$| +\[ *\d+%|\.[^.sxXFER\s])").names(Program),
    event(Progress, &["....F", "...F.", "..F..", ".F...", "F....", "FFFFF", "FFatal", ".Fatal"],
        r"^(?<marks>[.sxXFER]+?)(?:Fatal Python|Windows fatal|Segmentation|Aborted| +\[ *\d+%\]$)"),
    event(RunEnded, &["-- Docs: https", " collected in "], r"^-- Docs: https://docs\.pytest|\d+ tests? collected in "),
    event(Title, &["__ test", "__ Test"], r"^_+ (?<test>[Tt]est[\w.]*(?:\[.*\])?) _+$"),
    event(Aside, &["collecting ... "], r"^collecting \.\.\. "),
    event(RunnerStarted, &["test session starts"], r"= test session starts ="),
    event(RetriesPassed, &[" rerun"], r"^(?:=+ )?\d+ passed(?:, \d+ (?:skipped|deselected|xfailed|xpassed|warnings?))*, \d+ reruns? in [\d.]+ ?s"),
    event(RunPassed, &[" passed"], r"^=+ \d+ passed(?:, \d+ (?:skipped|deselected|xfailed|xpassed|warnings?))* in [\d.]+ ?s"),
    event(RunEnded, &[" passed", " failed", "= warnings summary", "= FAILURES ="], r"\d+ (?:passed|failed)\b.* in [\d.]+ ?s|= (?:warnings summary|FAILURES) ="),

    // cargo test, then nextest.
    event(CaseFailed, &["FAILED"], r"^test (?<test>\S+)(?: - should panic)? \.\.\. FAILED"),
    event(CasePassed, &[" ... "], r"^test (?<test>\S+)(?: - should panic)? \.\.\. (?:ok|ignored|bench)\b"),
    event(CaseStarted, &[" ... "], r"^test (?<test>\S+)(?: - should panic)? \.\.\.(?: |$)"),
    event(Title, &[" stdout ----"], r"^---- (?<test>.+) stdout ----"),
    event(RunStarted, &["running "], r"^running \d+ tests?$"),
    event(RunPassed, &["test result: "], r"^\s*test result: ok"),
    event(RunEnded, &["test result: "], r"^\s*test result: "),
    event(SuiteFailed, &[" FAIL [", " FAIL\x1b[", "SIGSEGV", "SIGABRT", "SIGBUS", "SIGILL", "SIGFPE", "SIGTRAP", "  ABORT", "TRY 1 ", "TRY 2 ", "TRY 3 "],
        r"^\s*(?:TRY \d+ )?(?<what>FAIL|SIG[A-Z]+|ABORT|SEGV|ABRT|BUS|ILL|FPE|TRAP) \[ *[\d.]+s\] (?:\([^)]*\) )?(?<crate>\S+) +(?<test>\S+)").names(Case),
    event(PassedOnRetry, &["TRY 2 PASS", "TRY 3 PASS", "FLAKY"],
        r"^\s*(?:TRY \d+ PASS|FLAKY \d+/\d+) \[ *[\d.]+s\] (?:\([^)]*\) )?(?<crate>\S+) +(?<test>\S+)"),
    event(ScopeFailed, &["exit successfully: "], r"didn't exit successfully: `.*?deps[/\\]?(?<crate>\w+)-[0-9a-f]{16}"),

    // unittest and nose.
    event(CaseFailed, &["FAIL: test", "ERROR: test"], r"^(?:FAIL|ERROR): (?<test>test\w*) \((?<scope>[\w.]+)\)"),
    event(CasePassed, &[" ... "], r"^(?<test>[\w.]*\b[Tt]est[\w.]*)(?: \((?<scope>[\w.]+)\)|\(.*\))? \.\.\. (?:.* )?(?:ok|FAIL|ERROR|SKIP.*|skipped.*|expected failure)(?: \([\d.]+s\))?$"),
    event(CaseStarted, &[" ... "], r"^(?<test>[\w.]*\btest[_A-Z\d][\w.]*)(?: \((?<scope>[\w.]+)\)|\(.*\))? \.\.\.(?: |$)"),
    event(CaseStarted, &[" ... "], r"^(?<test>test\w*) \((?<scope>[\w.]+)\) \.\.\.(?: |$)"),
    event(RunEnded, &[" tests in ", " test in "], r"^Ran \d+ tests? in "),
    event(Title, &["test_"], r"^(?<test>test_\w+) \((?<scope>[\w.]+)\)$"),
    event(CasePassed, &[" ... "], r" \.\.\. (?:ok|skipped .*)$"),
    event(Aside, &[" ... "], r"^(?<test>[A-Za-z].{3,150}?) \.\.\. ").names(Guess),

    // Catch2's title has no words of its own; see `read::titles`. Then doctest, Boost.Test, QTest and Criterion.
    event(Title, &["TEST CASE:  "], r"^TEST CASE: +(?<test>.+)"),
    event(TitleFailed, &["FAILED:", ") is NOT correct"], r"[:(]\d+\)?: FAILED:|\) is NOT correct"),
    event(CaseStarted, &["Entering test case"], r#"Entering test case "(?<test>[^"]+)""#),
    event(CasePassed, &["Leaving test case"], r#"Leaving test case "(?<test>[^"]+)""#),
    event(CaseFailed, &["error: in \""], r#"\): error: in "(?<test>[^"]+)": "#),
    event(CaseFailed, &["FAIL!  : "], r"^FAIL! +: (?<test>[\w:]+)\("),
    event(Aside, &["QFATAL : "], r"^QFATAL : (?<test>[\w:]+)\(.*?\) "),
    event(CaseDied, &[": CRASH!"], r"^\[FAIL\] (?<test>\S+::\S+): CRASH!"),

    // CppUTest prints a case's time on the line that it starts, or after the case's own output.
    // Unity's fixtures imitate it.
    event(CheckFailed, &["Failure in TEST"], r"Failure in TEST\((?<scope>\w+), (?<test>\w+)\)"),
    event(CasePassed, &["TEST("], r"^(?:IGNORE_)?TEST\((?<scope>\w+), (?<test>\w+)\).*(?: - \d+ ms| PASS(?: \(\d+ ms\))?)$"),
    event(CaseStarted, &["TEST("], r"^TEST\((?<scope>\w+), (?<test>\w+)\)(?:$|[^ ]| [^{])"),
    event(RunEnded, &[" filtered out, "], r"^(?:OK|Errors) \(.*\d+ checks, "),

    // Unity, then GLib.
    event(CaseFailed, &[":FAIL:"], r"^\S+:\d+:(?<test>\w+):FAIL:"),
    event(RunEnded, &[" Failures "], r"^\d+ Tests \d+ Failures \d+ Ignored"),
    event(SuiteFailed, &["not ok /"], r"^not ok (?<test>/\S+) - ").names(Case),

    // VSTest, and Android's instrumentation.
    event(Title, &["Failed "], r"^\s*Failed (?<test>\w+\.[\w.]+) \[[<\d][\w ]*\]$"),
    event(Title, &["started: "], r"\bTestRunner\b.*: started: (?<test>\w+)\((?<scope>[\w.]+)\)"),
    event(RunEnded, &["run finished: "], r"\bTestRunner\b.*: run finished: "),

    // Zig, Flutter and testthat.
    event(CasePassed, &["...OK", "... OK", "...SKIP"], r"^\s*(?:Test \[)?\d+/\d+\]? .*\btest\b.*\.\.\. ?(?:OK|SKIP)$"),
    event(Title, &["test."], r"^\s*(?:Test \[)?\d+/\d+\]? (?:[\w.]+\.)?test\.(?<test>.+?)\.\.\."),
    event(Title, &["test \""], r#"^\s*(?:Test \[)?\d+/\d+\]? (?:[\w.]+\.)?test "(?<test>.+?)"\.\.\."#),
    event(Title, &["while executing test"], r"while executing test '(?:(?:[\w.]+\.)?test\.)?(?<test>.+?)', "),
    event(Title, &["_test.dart"], r"^\d+:\d\d \+\d+(?: [~-]\d+)*: .*?(?<test>[\w.-]+_test\.dart)").names(Program),
    event(CaseStarted, &["Start test: "], r"^Start test: '?(?<test>.+?)'?$"),
    event(CaseLeft, &["End test: "], r"^End test: "),
    event(Title, &["Running \u{2018}", "Running '"], r"^\s*Running (?:'|\xE2\x80\x98)(?<test>[\w.-]+\.[Rr])\b").names(Program),

    // gotestsum prints a failed test's output under its verdict.
    event(TitleFailed, &["=== FAIL: "], r"^=== FAIL: \S+ (?<test>(?:Test|Fuzz|Example)\S*) \("),
    event(RunEnded, &["DONE "], r"^DONE (?:\d+ runs, )?\d+ tests?\b"),

    // Go and XCTest.
    event(CaseStarted, &["=== RUN ", "=== CONT "], r"^=== (?:RUN|CONT) +(?<test>\S+)"),
    event(CasePassed, &["--- PASS: ", "--- SKIP: ", "=== PAUSE "], r"^\s*(?:--- (?:PASS|SKIP):|=== PAUSE) (?<test>\S+)"),
    event(TitleFailed, &["--- FAIL: "], r"^\s*--- FAIL: (?<test>\S+)"),
    event(ScopeFailed, &["FAIL\t", "FAIL  "], r"^FAIL\s+(?<package>\S+)\s+[\d.]+s$"),
    event(CaseStarted, &["' started"], r"^Test Case '(?<test>.+)' started"),
    event(CasePassed, &["' passed ("], r"^Test Case '(?<test>.+)' passed"),
    event(CaseFailed, &["' failed ("], r"^Test Case '(?<test>.+)' failed"),

    // Maven, Node, Jest, Perl and ducktape.
    event(CaseStarted, &["Running "], r"^Running (?<test>(?:\w+\.)+\w*Test\w*)$").names(Program),
    event(CasePassed, &["Tests run: "], r"Tests run: \d+, Failures: "),
    event(Title, &["Path: "], r"^Path: (?<test>[\w./-]+/test[\w./-]*)$").names(Program),
    event(CaseFailed, &["FAIL "], r"^ ?FAIL +(?<test>\S.*\.[cm]?[jt]sx?)(?: \(.*\))?$").names(Program),
    event(FailureExplained, &["jest worker process"], r"A jest worker process "),
    event(RunEnded, &["Test Suites: "], r"^Test Suites: "),
    event(SuiteListed, &["(Wstat: "], r"^(?<test>\S+) +\(Wstat: (?<what>[1-9]\d*)"),
    event(Title, &["test_id: "], r"^test_id: +(?<test>\S+)"),

    // CPython's regrtest names a file as it starts or, with several workers, when it has ended.
    event(SuiteFailed, &["(Exit code "], r"\] (?<test>test\S+) (?:worker non-zero exit code|(?:process )?crashed) \(Exit code (?<what>-?\d+)"),
    event(SuiteFailed, &[" failed (1 ", " failures)", " errors)", "(uncaught exception)", "(env changed)"], r"\[ *\d+(?:/\d+)+\] (?<test>test\S+) failed \("),
    event(SuitePassed, &["] test"], r"\[ *\d+(?:/\d+)+\] (?<test>test\S+) passed\b"),
    event(SuiteOutput, &["] test"], r"^\d+:\d\d:\d\d (?:load avg: [\d.]+ )?\[ *\d+(?:/\d+)*\] (?<test>test[\w.]+)(?:$| -- )"),
    event(Retried, &[" in verbose mode"], r"Re-running (?:test ')?(?<test>test[\w.]+)'? in verbose mode").names(Program),
    event(RetriesPassed, &["FAILURE then SUCCESS"], r"[Rr]esult: FAILURE then SUCCESS"),
    event(Boundary, &["== Tests result: "], r"^== Tests result: "),

    // meson.
    event(SuiteExcused, &["EXPECTEDFAIL", "XFAIL: "], r"^\s*\d+/\d+ .* EXPECTEDFAIL |^XFAIL: "),
    event(SuiteFailed, &["killed by signal", "exit status "],
        r"^\s*\d+/\d+ +(?:(?<suite>\S+) / )?(?<test>\S.*?) +(?:FAIL|ERROR) +[\d.]+ ?s +\(?(?:.*signal \d+ (?<what>SIG\w+)|exit status)"),
    event(Title, &["test:  "], r"^test: {9}(?:\S+ / )?(?<test>\S.*)").names(Program),
    event(Boundary, &["Summary of Failures", "Expected Fail: "], r"^Summary of Failures:|^Expected Fail: "),

    // bazel.
    event(SuiteOutput, &["Executing tests from"], r"^Executing tests from (?<test>\S*//\S+)"),
    event(SuiteOutput, &["Test output for "], r"=+ Test output for (?<test>\S+?)(?: \(.*\))?:$"),
    event(SuiteFailed, &["FAIL: "], r"^FAIL: (?<test>@?[\w@]*//\S+)(?: \((?<what>[A-Z][a-z]+(?: [a-z]+)*)\))?"),
    event(PassedOnRetry, &["FLAKY"], r"^(?<test>@?[\w@]*//\S+) +FLAKY, failed in "),
    event(Boundary, &["INFO: Build completed"], r"^INFO: Build completed"),

    // lit, automake and TAP.
    event(SuiteFailed, &["FAIL: "], r"^FAIL: \S.* :: (?<test>.+) \(\d+ of \d+\)"),
    event(Retried, &["FLAKYPASS"], r"^FLAKYPASS: \S.* :: (?<test>.+) \(\d+ of \d+").names(Program),
    event(RetriesPassed, &["Passed With Retry"], r"^\s*Passed With Retry *: [1-9]"),
    event(SuiteOutput, &["** TEST '"], r"\*+ TEST '(?:.* :: )?(?<test>.+)' FAILED"),
    event(SuiteListed, &["FAIL: "], r"^FAIL: (?<test>[\w./+-]+)$"),
    event(SuiteListed, &[" - exited with status"], r"^ERROR: (?<test>\S+) - exited with status (?<what>\d+)"),
    event(Boundary, &["(exit status: "], r"^FAIL \S+ \(exit status: \d+\)$"),
    // A test point of TAP is a case, unless a path names it. Node's `parallel/test-x` is one test.
    event(SuiteFailed, &["not ok "], r"^\s*not ok \d+ (?:- )?(?<test>(?:[\w.-]+[/\\])+test(?:-[\w.-]+)?)(?: # TODO : Fix flaky test)?$").names(Case),
    event(SuiteFailed, &["not ok "], r"^\s*not ok \d+ (?:- )?(?<test>[\w.-]+(?:[/\\][\w.-]+)+)(?: # TODO : Fix flaky test)?$"),
    event(SuiteFailed, &["not ok "], r"^\s*not ok \d+ (?:- )?(?<test>[^#]+)$").names(Case),
    event(Title, &["# Subtest: "], r"^\s*# Subtest: (?<test>.+)").names(Guess),
    event(Boundary, &["Testing Time: ", "Testsuite summary", "PASS: "], r"^Testing Time: |^Testsuite summary|^PASS: \S+"),

    // web-platform-tests.
    event(SuiteFailed, &["CRASH [expected"], r"\b(?<what>CRASH) \[expected \w+\] (?<test>/\S+)"),

    // Home-made runners.
    event(SuiteOutput, &[": START: "], r"^(?<test>[\w./-]+): START: ").names(Guess),
    event(Title, &["unning test", "RUNNING ", "tarting test"],
        r#"^\W*(?:(?:[Rr]unning|RUNNING|Starting) test(?: case)?:? +|RUNNING +)['"]?(?<test>[\w./:-]*[A-Za-z][\w./:-]*\w)['"]?(?:\W*$| +[A-Z])"#).names(Guess),
    event(Title, &["unning ", "xecuting ", "tarting "],
        r"^\W*(?:(?i:running|executing|starting) +(?<test>test[_-][\w-]*\w(?:\.py|\.exe)?|[\w-]+_test))\W*$").names(Guess),
    event(Title, &[" running"], r"^(?<test>test[_-][\w.-]*\w) +running\W*$").names(Guess),
    event(Aside, &[" ...."], r"^\s*(?:\d+/\d+ )?(?<test>[A-Za-z]\w*[A-Z\d_.:/-][\w.:/-]*) \.{4,}").names(Guess),

    event(CoreLoaded, &["Core was generated"], r"Core was generated by [`'](?<command>[^']+)"),
    event(StepStarted, &["##[group]Run ", "##[section]", "[Pipeline] sh", "[Pipeline] bat", "section_start:"],
        r"^(?:##\[group\]Run |##\[section\]Starting|\[Pipeline\] (?:sh|bat)$|section_start:)"),

    // A project's own script, such as PyTorch's, or an Action that repeats a command.
    event(TryingAgain, &["etrying", "erunning", "e-running"],
        r"(?i)\b(?:retrying|re-?running)\b.{0,40}\b(?:tests?|command)\b|\b(?:tests?|command)\b.{0,60}\b(?:retrying|re-?running)\b"),
    event(TryingAgain, &["ttempt "], r"(?i)^\W*(?:warning\W+)?attempt \d+(?: of \d+|/\d+)? failed"),
];
