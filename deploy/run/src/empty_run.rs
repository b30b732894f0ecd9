//! Whether a command ran any test. Several runners pass when a filter matches none.

use std::sync::LazyLock;

use regex::bytes::RegexSet;

static PATTERNS: LazyLock<Option<RegexSet>> = LazyLock::new(|| {
    let none = r"\[  PASSED  \] (?:\x1b\[m)?0 tests|No tests were found|No tests ran|\. 0 passed;|[0-9] skipped(?:, [0-9]+ [a-z]+)* in ";
    let some = r"\[  PASSED  \] (?:\x1b\[m)?[1-9]|[1-9][0-9]* passed|tests passed";
    RegexSet::new([none, some]).ok()
});

/// What the runners have said as they ended.
#[derive(Clone, Copy, Debug, Default)]
pub struct Summaries {
    one_runner_had_none: bool,
    one_runner_had_some: bool,
}

impl Summaries {
    pub fn read(&mut self, lines: &[u8]) {
        if let Some(found) = PATTERNS.as_ref().map(|it| it.matches(lines)) {
            self.one_runner_had_none |= found.matched(0);
            self.one_runner_had_some |= found.matched(1);
        }
    }

    pub fn show_no_test(self) -> bool {
        self.one_runner_had_none && !self.one_runner_had_some
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn show_no_test(output: &str) -> bool {
        let mut tests = Summaries::default();
        tests.read(output.as_bytes());
        tests.show_no_test()
    }

    #[test]
    fn a_run_is_empty_only_if_every_runner_says_so() {
        for (none, some) in [
            ("[  PASSED  ] 0 tests.", "[  PASSED  ] 10 tests."),
            (
                "No tests were found!!!",
                "100% tests passed, 0 tests failed out of 2",
            ),
            (
                "No tests ran",
                "All tests passed (1 assertion in 1 test case)",
            ),
            (
                "test result: ok. 0 passed; 0 failed",
                "test result: ok. 10 passed; 0 failed",
            ),
            (
                "== 1 skipped, 3 deselected in 0.01s ==",
                "== 2 passed, 1 skipped in 0.01s ==",
            ),
        ] {
            assert!(show_no_test(none), "{none}");
            assert!(!show_no_test(&format!("{none}\n{some}")), "{some}");
        }
        assert!(!show_no_test("a program without a runner"));
    }
}
