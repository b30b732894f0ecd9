//! What any crash leaves behind, whoever reports it. These rows are tried after all others.

use super::banner::{BannerRows, Stage::*, banner};
use crate::{Kind::Abort, reporter::Reporter::*};

#[rustfmt::skip]
const SIGNALS: &[&str] = &[
    "SIGSEGV", "SIGABRT", "SIGBUS", "SIGILL", "SIGFPE", "mentation fault", "mentation Fault", "mentation viol", "egfault", "SEGFAULT", "SegFault",
    "ignal 11", "ignal: 11", "ignal: 6", "ccess violation", "ccess Violation", "ACCESS_VIOLATION", "HEAP_CORRUPTION", "_STACK_OVERFLOW",
    "llegal instruction", "Bus error", "bus error", "bort trap", "(Aborted)", "signal: abort",
];

#[rustfmt::skip]
pub(super) const BANNERS: BannerRows = &[
    banner(Opening, BackwardCpp, None, &["Stack trace (most recent"],
        r"Stack trace \(most recent call last\)"),
    // These only get a stack read. `frames.txt` says what it proves.
    banner(Frame, NumberedStack, None,
        &[
            "abort (", "`abort ", "(abort+", " abort + ", "!abort(", "__GI_abort", "gsignal", "pthread_kill", "__assert_fail", "__assert_rtn",
            "malloc_printerr", "__stack_chk_fail", "__cxa_pure_virtual", "terminate_handler", "LogMessageFatal", "LogMessage::Fail",
            "!RtlpBreakPointHeap", "!RtlpHeapHandleError",
            "<signal handler called>", "__restore_rt", "_sigtramp", "_sigreturn", "KiUserExceptionDisp", "_seh_filter_exe",
            "libpthread.so.0(+0x", "libc.so.6(+0x",
        ],
        r"^.*(?:0x[0-9a-fA-F]|[0-9a-f]{8}|#\d|\d#|!\w)"),

    // A word of death, and then a signal that punctuation sets off, as no sentence about crashes would.
    banner(Relayed, Parent, None, SIGNALS,
        concat!(
            r"(?i:\b(?:(?:fail(?:ed|ure)|crash(?:ed)?|died|killed|terminated|exit(?:ed)?|fatal|error|exception|status|result|reason)\b",
            r#"(?:[^.]{0,40}?(?:[(\[]|\w=|: | - )|(?: with| by| due to)?(?: code| status)?(?:\W+\d+)?[ :=(\[])|signal(?:\W+\d+)?[ :=(\[])[ '"(]*"#,
            r"(?<what>SIG(?:SEGV|ABRT|BUS|ILL|FPE)|segmentation (?:fault|violation)|(?-i:SEGFAULT|SegFault)|abort trap",
            r"|(?:STATUS|EXCEPTION)_(?:ACCESS_VIOLATION|HEAP_CORRUPTION|STACK_OVERFLOW)))",
            r"(?:\W*$|\)|:? \(?(?:\d+|signal \d+|core dumped)\b)",
        )),
    // Buses, protocols and databases have errors of these names too, so the word has to be stronger.
    banner(Relayed, Parent, None, SIGNALS,
        concat!(
            r"(?i:\b(?:failed|crash(?:ed)?|died|killed|terminated|exit(?:ed)?|fatal|exception|signal)\b",
            r#"(?:[^.\[]{0,40}?(?:[(\[]|\w=|: | - )|(?: with| by| due to)?(?: code| status)?(?:\W+\d+)?[ :=(\[])[ '"(]*"#,
            r"(?<what>access violation|illegal instruction|bus error))",
            r"(?:\W*$|\)|:? \(?(?:\d+|signal \d+|core dumped)\b)",
        )),
    banner(Relayed, Parent, Some(Abort), SIGNALS,
        r" failed:? \(Aborted\): |\bsignal: aborted(?: \(core dumped\)|$)"),

    banner(Hint, SignalHandler, None, SIGNALS,
        r"\b(?<what>SIG(?:SEGV|ABRT|BUS|ILL|FPE)|(?i:segmentation (?:fault|violation)|segfault|access violation|bus error|illegal instruction|signal:? (?:11|6)))\b").needs_stack(),
];
