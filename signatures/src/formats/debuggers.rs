//! gdb and lldb, and the crash reports of macOS and Android.

use super::banner::{BannerRows, Stage::*, banner};
use crate::{Kind::*, reporter::Reporter::*};

#[rustfmt::skip]
pub(super) const BANNERS: BannerRows = &[
    banner(Debugger, Gdb, None, &["received signal SIG"],
        r#"(?:Program|Thread (?<thread>\d+)(?:\.\d+)?(?: "[^"]*")?) received signal (?<what>SIG[^T]\w*, [\w /]+)"#),
    banner(Debugger, CoreFile, None, &["terminated with signal"],
        r"Program terminated with signal (?<what>\w+, [\w /]+)"),
    // Rust names a thread after its test. Linux cuts such a name to 15 bytes.
    banner(Debugger, Lldb, None, &["stop reason = "],
        r"thread #\d+(?:, name = '(?<test>\w+::[\w:]{13,}|\w{8,}::[\w:]{6,})')?.*stop reason = (?<what>(?:signal SIG[^T]|EXC_|Exception 0x).*)"),
    banner(Debugger, MacOs, None, &["Exception Type:", "\"type\":\"EXC_"],
        r#"(?:Exception Type:\s+|"type":")(?<what>EXC_.*)"#),
    banner(Debugger, MacOs, Some(Segfault), &[" Crashed:"],
        r"^\s*Thread \d+ Crashed:").fragment(),
    banner(Debugger, Xcode, None, &["EXC_BAD_", "EXC_BREAKPOINT", "EXC_ARITHMETIC", ": signal SIGABRT"],
        r"(?:Thread \d+: |^\s*|: )(?<what>EXC_[A-Z_]+) (?:\(code|KERN_)|Thread \d+: signal SIGABRT"),
    banner(Debugger, Crashlytics, Some(Segfault), &["Crashed: "],
        r"^(?:#\d+\. )?Crashed: (?:com\.|Thread)").fragment(),
    banner(Debugger, Breakpad, None, &["Crash reason:"],
        r"Crash reason: +(?<what>(?:SIG|EXC)[A-Z_].*)"),
    banner(Debugger, WinDbg, None, &[" - code c0", "ExceptionCode: "],
        r"(?: - code |ExceptionCode: )(?<what>c0[0-9a-f]{6})"),
    banner(Debugger, Systemd, None, &["Signal: ", "code=dumped, ", "code=killed, "],
        r"(?:^\s*Signal: \d+ \(|code=(?:dumped|killed), status=\d+/)(?<what>[A-Z]+)"),
    banner(Debugger, Systemd, Some(Segfault), &[" dumped core."],
        r"Process \d+ \((?<program>[^)]+)\) of user \d+ dumped core").fragment(),

    banner(Signal, Android, None, &["Fatal signal "],
        r"Fatal signal \d+ \((?<what>SIG\w+)\)"),
    banner(Debugger, Android, None, &["), code ", "), fault addr"],
        r"\bsignal \d+ \((?<what>SIG\w+)\), (?:code -?\d|fault addr)"),
    banner(Opening, Android, None, &["*** *** *** ***"],
        r"(?:\*\*\* ){15}\*\*\*"),
];
