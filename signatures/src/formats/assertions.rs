//! Failed assertions and checks, and exceptions that nothing caught.

use super::banner::{BannerRows, Stage::*, banner};
use crate::{Kind::*, reporter::Reporter::*};

/// A pattern that starts with `program: file:line: function: `. The first and the last may be missing.
macro_rules! after_place {
    ($rest:literal) => {
        concat!(
            r"(?:(?<program>[\w.+-]+): )?(?<file>(?:/[^:]*|[^\s:]*)[^\s:\d]): ?(?<line>\d+)",
            r"(?:: ?(?:(?<function>.*?): )?| +)",
            $rest,
        )
    };
}

#[rustfmt::skip]
pub(super) const BANNERS: BannerRows = &[
    banner(Cause, Cxx, Some(PureVirtual), &["pure virtual method called", "ure virtual function call"],
        r"pure virtual method called(?:$|[^ ]| [^a-z]| terminate)|Pure virtual function called!|- pure virtual function call"),
    banner(Cause, Cxx, Some(UncaughtException), &["erminate called after"],
        r"[Tt]erminate called after throwing an instance of ['`]?(?<subject>[^']+)'?(?:\s+what\(\): +(?<reason>.*))?"),
    banner(Cause, Cxx, Some(UncaughtException), &["uncaught exception of type", "uncaught foreign exc"],
        r"terminating (?:with|due to) uncaught (?:foreign exception|exception of type (?<subject>.+?)(?:: (?<reason>.*))?$)"),
    banner(Cause, Cxx, Some(UncaughtException), &["terminate called throwing"],
        r"terminate called throwing an exception"),
    banner(Cause, ObjectiveC, Some(UncaughtException), &["Terminating app due to"],
        r"Terminating app due to uncaught exception '(?<subject>[^']+)'(?:, reason: '(?<reason>.*))?"),
    banner(Signal, Cxx, Some(Abort), &["terminate called ", "terminate_handler unexp", ": terminating"],
        r"terminate called (?:without an active exception|recursively)|terminate_handler unexpectedly|libc\+\+abi(?:\.dylib)?: terminating$"),

    // Bitcoin's has no colon before the function.
    banner(Cause, Assert, Some(Assertion), &[": Assertion `"],
        r"(?<file>[^\s:]+\.[ch]\w*):(?<line>\d+) (?<function>\w[^`]*): Assertion `(?<subject>.*)' failed"),
    // glibc, and those that imitate it.
    banner(Cause, Assert, Some(Assertion), &["Assertion `", "Assertion \u{2018}"],
        after_place!(r"Assertion (?:`|\xE2\x80\x98)(?<subject>.*?)(?:(?:['`]|\xE2\x80\x99) failed|$)")),
    // libstdc++. Test frameworks say the same without the full stop, and live on.
    banner(Cause, Assert, Some(Assertion), &["Assertion '"],
        after_place!(r"Assertion '(?<subject>.*?)' failed\.")),
    banner(Cause, Assert, Some(Assertion), &["Assertion `"],
        r"(?:(?<function>\w+): )?Assertion `(?<subject>[^%].*)' failed"),
    // systemd.
    banner(Cause, Assert, Some(Assertion), &["Assertion '"],
        r"Assertion '(?<subject>.*)' failed at (?<file>\S+):(?<line>\d+), function (?<function>\w+)\(\)\. Aborting"),
    // macOS and the BSDs, then Windows, then musl.
    banner(Cause, Assert, Some(Assertion), &["Assertion failed: "],
        r"Assertion failed: \((?<subject>.*)\), function (?<function>.+), file (?<file>.+), line (?<line>\d+)"),
    banner(Cause, Assert, Some(Assertion), &["Assertion failed: "],
        r"Assertion failed: (?<subject>.*), file (?<file>.+), line (?<line>\d+)"),
    banner(Cause, Assert, Some(Assertion), &["Assertion failed: "],
        r"Assertion failed: (?<subject>.*) \((?<file>[^\s:]+\.[ch]\w*):(?: (?<function>[^:]+): )?(?<line>\d+)\)"),
    banner(Cause, Assert, Some(Assertion), &[") : Assertion failed"],
        r"(?<file>\S+)\((?<line>\d+)\) : Assertion failed: (?<subject>.*)"),
    // MPICH and libuv.
    banner(Cause, Assert, Some(Assertion), &["Assertion failed in "],
        r"Assertion failed in (?:file )?(?<file>\S+\.[ch]\w*) (?:at|on) line (?<line>\d+): (?<subject>.*)"),
    banner(Cause, Redis, Some(Assertion), &["' is not true"],
        r"==> (?<file>\S+):(?<line>\d+) '(?<subject>.*)' is not true"),
    banner(Hint, Node, Some(Assertion), &[") at ../", ") at ..\\"],
        r"#  \S.*\[\d+\]: (?<function>.+) at (?<file>\S+):(?<line>\d+)$"),
    banner(Cause, Node, Some(Assertion), &["#  Assertion failed: "],
        r"#  Assertion failed: (?<subject>.*)"),
    banner(Cause, Assert, Some(Assertion), &["Debug Assertion Failed", "Assertion failed!"],
        r"(?:Debug Assertion Failed|^Assertion failed)!$"),
    // libc++'s hardening, then newlib and the BSDs. Android's form is also that of many test macros.
    banner(Cause, Assert, Some(Assertion), &[": assertion ", "Hardening assertion"],
        r#"(?<file>[^\s:']+):(?<line>\d+): (?:libc\+\+ Hardening )?assertion (?<subject>[^"'`].*?) failed: "#),
    banner(Cause, Assert, Some(Assertion), &["\" failed: file "],
        r#"assertion "(?<subject>.*)" failed: file "(?<file>[^"]+)", line (?<line>\d+)(?:, function:? "?(?<function>[^"]+))?"#),
    banner(Hint, Assert, Some(Assertion), &[": assertion \""],
        r#"(?<file>[^\s:']+):(?<line>\d+): (?:(?<function>.*?): )?assertion "(?<subject>.+?)" failed"#),
    banner(Cause, GLib, Some(Assertion), &["assertion failed", "should not be reached"],
        r"ERROR:(?<file>[^\s:]+):(?<line>\d+):(?<function>[^ ]+): (?:assertion failed:? \(?(?<subject>.*?)\)?(?:: \(.*)?$|code should not)"),
    banner(Cause, Assert, Some(Assertion), &[": failed assertion `"],
        r"(?<file>[^\s:]+):(?<line>\d+): failed assertion `(?<subject>.+)['`]$"),
    banner(Cause, Qt, Some(Assertion), &["ASSERT: \"", "ASSERT failure in"],
        r#"ASSERT(?::| failure in (?<function>.+?):) "(?<subject>.*)",? (?:in )?file (?<file>.+), line (?<line>\d+)"#),
    banner(Cause, Llvm, Some(Assertion), &["UNREACHABLE executed"],
        r"UNREACHABLE executed(?: at (?<file>\S+):(?<line>\d+))?!"),
    banner(Cause, PostgreSql, Some(Assertion), &["TRAP: Failed", "TRAP: failed"],
        r#"TRAP: (?:FailedAssertion|failed Assert)\("(?<subject>.*?)"\)?, File: "(?<file>[^"]+)", Line: (?<line>\d+)"#),
    banner(Cause, Gecko, Some(Assertion), &["Assertion failure: ", "Hit MOZ_CRASH"],
        r"(?:Assertion failure: |Hit MOZ_CRASH)(?<subject>.*?),? at (?<file>\S+):(?<line>\d+)"),
    banner(Cause, Ucx, Some(Abort), &[" Fatal: "],
        r"^\s*(?<file>\w+\.(?:c|h|inl)):(?<line>\d+) +Fatal: "),
    banner(Cause, Ceph, Some(Assertion), &["FAILED ceph_assert", "FAILED assert"],
        r"(?<file>\S+): (?<line>\d+): FAILED (?:ceph_)?assert\((?<subject>.*)\)"),

    // glog, Abseil, Chromium and their many imitations: a failed check at the fatal level.
    banner(Cause, Check, Some(Assertion), &["Check failed: ", "CHECK failed: "],
        concat!(
            r"(?:\bF(?:\d{4,8})? (?:[\d:. -]|0x[0-9a-f]+ )*|\[?\bFATAL\b.*?)(?<file>[\w./+-]+\.\w+)[:(](?<line>\d+)\)?[\]:]? +(?:RAW: )?",
            r"(?:Check|D?CHECK) failed: (?<subject>.+?)(?: \((?:[^()]|\([^()]*\))* vs\.? .*|\. .*| : .*|: .*|\.?$)",
        )),
    banner(Hint, Check, Some(Assertion), &["Check failed: ", "CHECK failed: ", "check failed: "],
        r"(?:(?<file>[\w./+-]+\.\w+):(?<line>\d+)[\]:]? +)?(?i:check) failed: (?<subject>.+?)(?: \((?:[^()]|\([^()]*\))* vs\.? .*|\. .*| : .*|: .*|\.?$)"),
    banner(Signal, Check, Some(Assertion), &["Check failure stack trace", "StackTrace Information"],
        r"\*+ (?:Check failure stack trace:|StackTrace Information) \*+"),
    banner(Cause, Check, Some(Abort), &[":FATAL:", "[FATAL:"],
        r"\[(?:[\d:/.]+:)?FATAL:(?<file>[\w./+-]+)[(:](?<line>\d+)\)?\] "),
    banner(Hint, Assert, Some(Assertion), &["ssertion fail", "ssertion Fail", "ssertion `", "ssertion '", "ssertion \"", "ASSERTION FAILED", "ASSERT FAILED", "ssert fail"],
        r"(?i:\bassert(?:ion)?(?: .+)? fail(?:ed|ure))"),
    banner(Hint, Check, Some(Assertion),
        &["erify failed", "VERIFY(", "VERIFY f", "equirement failed", "uarantee failed", "REQUIRE f", "nsure failed", "ENSURE(", "ENSURE f", "nvariant fail", "nvariant viol", "condition failed", "condition violat", ") failed"],
        r"(?i:\b(?:check|verify|require(?:ment)?|ensure|guarantee|invariant|p(?:re|ost)condition)(?:\(.*\))? (?:fail(?:ed|ure)|violat))"),
    banner(Hint, Check, Some(Assertion), &["Logical error: "],
        r"<Fatal> .*\bLogical error: '(?<subject>.+?)(?:'\.?)?$"),
    banner(Hint, Libstdcxx, Some(Assertion), &["Error: attempt to ", "Error: function requires", "Error: elements in"],
        r"^Error: (?:attempt to|function requires|elements in iterator) .*"),
    banner(Hint, GLib, Some(Abort), &["-ERROR **: ", "ERROR **: "],
        r"ERROR \*\*: "),
    banner(Hint, Llvm, Some(Abort), &["LLVM ERROR: "],
        r"LLVM ERROR: (?<what>.+)"),
];
