//! Where it is worth advising `alibi-run`, and what it can be given.

use alibi_signatures::{Catalog, Crash, Evidence, Finding, Findings, Kind, Rules};

/// Parts of the names of the tools that would have printed a stack if there were one to be had.
const STACK_PRINTERS: [&str; 3] = ["alibi-run", "sanitizer", "valgrind"];
/// Parts of the names of the systems on which it gets no stacks, and of their reporters.
const OTHER_SYSTEMS: [&str; 8] = [
    "windows", "win32", "msvc", "cygwin", "macos", "mac os", "darwin", "bsd",
];

/// Whether the crash lacks a stack that `alibi-run` could print. That takes a fatal signal on Linux.
pub fn could_get_a_stack(crash: &Crash, evidence: Evidence, platform: Option<&str>) -> bool {
    let names = format!("{} {}", crash.tool, platform.unwrap_or_default()).to_lowercase();
    let mut hopeless = STACK_PRINTERS.iter().chain(&OTHER_SYSTEMS);
    (crash.frames.is_empty() && evidence != Evidence::Stack)
        && !(crash.is_survivable() || matches!(crash.kind, Kind::Panic | Kind::OutOfMemory))
        && !hopeless.any(|it| names.contains(it))
}

/// Whether `--like` would know the crash by this text alone. An excerpt may lack the test's name.
pub fn is_known_by(text: &str, crash: &Crash) -> bool {
    let (rules, mut catalog) = (Rules::default(), Catalog::default());
    let mut signature_of = |it: Finding| catalog.file(it.fingerprint(&rules)).signature;
    let wanted = signature_of(Finding::from(crash.clone()));
    let mut found = Findings::in_text(text, &rules).crashes.into_iter();
    found.any(|it| signature_of(it) == wanted)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::examples::WITH_STACK;

    const IN_A_TEST: &str = "[ RUN      ] Cart.Adds\nSegmentation fault (core dumped)\n";

    fn finding(log: &str) -> Finding {
        Findings::in_text(log, &Rules::default()).crashes.remove(0)
    }

    fn could(log: &str, platform: Option<&str>) -> bool {
        let finding = finding(log);
        let evidence = finding.fingerprint(&Rules::default()).evidence();
        could_get_a_stack(&finding.crash, evidence, platform)
    }

    #[test]
    fn it_helps_only_a_stackless_signal_that_may_be_on_linux() {
        assert!(could(IN_A_TEST, None) && could(IN_A_TEST, Some("ubuntu-24.04")));
        for platform in ["windows-2022", "macos-14", "Python 3.12.1 on darwin"] {
            assert!(!could(IN_A_TEST, Some(platform)), "{platform}");
        }
        for log in [
            WITH_STACK,
            "==7==ERROR: AddressSanitizer: SEGV on unknown address 0x000000000000\n",
            "alibi-run: process 7 (cart_test) died of SIGSEGV at address 0x0\n",
        ] {
            assert!(!could(log, None), "{log}");
        }
    }

    #[test]
    fn an_excerpt_is_enough_with_a_stack_but_not_without_its_test() {
        let is_enough = |log| is_known_by(&finding(log).crash.excerpt, &finding(log).crash);
        assert!(is_enough(WITH_STACK));
        assert!(!is_enough(IN_A_TEST));
    }
}
