//! The sanitizers, valgrind and Go's race detector.

use super::banner::{BannerRows, Stage::*, banner};
use crate::{Kind::*, reporter::Reporter::*};

#[rustfmt::skip]
pub(super) const BANNERS: BannerRows = &[
    banner(Checker, LeakSanitizer, Some(Leak), &["Direct leak of "],
        r"Direct leak of (?<bytes>\d+) byte"),
    // Blocks that only point at each other have no direct leak.
    banner(Checker, LeakSanitizer, Some(Leak), &["Indirect leak of ", " leaked in "],
        r"Indirect leak of (?<bytes>\d+) byte|SUMMARY: \w+Sanitizer: \d+ byte\(s\) leaked").fragment(),
    banner(Checker, LeakSanitizer, Some(Leak), &["LeakSanitizer: detected"],
        r"ERROR: LeakSanitizer: detected memory leaks").fragment(),
    // A sanitizer that catches a signal speaks as its handler.
    banner(Signal, Sanitizer, Some(Abort), &["Sanitizer: "],
        r"ERROR: \w+Sanitizer: (?<what>(?:SEGV|BUS|FPE|ILL|ABRT|TRAP|access-violation) on|stack-overflow)"),
    banner(Checker, AddressSanitizer, Some(Segfault), &["AddressSanitizer"],
        r"ERROR: (?:HW)?AddressSanitizer:? (?<what>[a-z].*?)(?: on (?:unknown )?(?:address )?0x|: 0x|$)"),
    banner(Checker, AddressSanitizer, None, &["AddressSanitizer"],
        r"AddressSanitizer: (?<what>[\w -]+) on (?:unknown )?(?:address )?0x"),
    banner(Signal, Sanitizer, Some(Segfault), &["DEADLYSIGNAL", "ASAN:SIGSEGV"],
        r"(?:\w+Sanitizer|ASAN):(?:DEADLYSIGNAL|SIGSEGV)").fragment(),
    banner(Checker, AddressSanitizer, Some(Segfault), &["READ of size", "WRITE of size"],
        r"(?:READ|WRITE) of size \d+ at 0x\w+ thread T").fragment(),
    banner(Checker, ThreadSanitizer, Some(DataRace), &["ThreadSanitizer: "],
        r"WARNING: ThreadSanitizer: (?<subject>(?<what>[a-z][\w -]+))"),
    banner(Checker, MemorySanitizer, None, &["MemorySanitizer: "],
        r"(?:WARNING|ERROR): MemorySanitizer: (?<what>.+)"),
    banner(Checker, UndefinedBehaviorSanitizer, Some(UndefinedBehavior), &["runtime error: "],
        concat!(
            r"(?<file>[^\s:]+\.(?i:[ch](?:c|h|pp|xx|\+\+)?|cuh?|mm?|in[cl]?|[it]pp|tcc|def|yy?|ll?|r[el]|pyx|xs)|[^\s:]+/\w+|<unknown>)",
            r"(?::(?<line>\d+)(?::\d+)?)?: runtime error: (?<subject>.+)",
        )),
    banner(Checker, UndefinedBehaviorSanitizer, Some(UndefinedBehavior), &["UndefinedBehaviorSanitizer: "],
        r"SUMMARY: UndefinedBehaviorSanitizer: [a-z][\w-]+ (?<file>[^\s:]+):(?<line>\d+)").fragment(),
    // All that is left of a report whose start was cut off.
    banner(Exit, Sanitizer, None, &["Sanitizer: "],
        r"SUMMARY: (?:Address|Thread|Memory)Sanitizer: (?<what>[A-Za-z][\w-]+(?: race)?)(?: (?<file>\S+):(?<line>\d+)\S* in (?<function>.+))?"),
    banner(Cause, Sanitizer, Some(Assertion), &["Sanitizer CHECK", "Sanitizer: CHECK"],
        r#"\w*Sanitizer:? CHECK failed: (?<file>\S+):(?<line>\d+) "?(?<subject>[^"]*)"#),
    banner(Signal, LibFuzzer, Some(Abort), &["libFuzzer: "],
        r"ERROR: libFuzzer: (?<what>deadly signal|out-of-memory)"),

    // The lines after an invalid access tell its kind.
    banner(Checker, Valgrind, Some(Segfault), &["Invalid read of", "Invalid write of", "Jump to the invalid"],
        r"Invalid (?:read|write) of size \d+|Jump to the invalid address"),
    banner(Checker, Valgrind, Some(InvalidFree), &["Invalid free()", "Mismatched free()", "Mismatched new"],
        r"(?:Invalid|Mismatched) free\(\) / delete|Mismatched new/delete size"),
    banner(Checker, Valgrind, Some(Uninitialized), &["uninitialised "],
        r"Conditional jump or move depends on uninit|Use of uninitialised value of size|Syscall param .* uninitialised byte"),
    banner(Checker, Valgrind, Some(BufferOverflow), &["unaddressable byte", "destination overlap"],
        r"Syscall param .* unaddressable byte|Source and destination overlap in"),
    banner(Checker, Valgrind, Some(Leak), &["are definitely lost"],
        r"(?<bytes>[\d,]+) (?:\([^)]*\) )?bytes in [\d,]+ blocks are definitely lost"),
    banner(Checker, Valgrind, Some(Leak), &["definitely lost: "],
        r"definitely lost: (?<bytes>[1-9][\d,]*) bytes in").fragment(),
    banner(Checker, Valgrind, Some(DataRace), &["Possible data race", "Conflicting load", "Conflicting store"],
        r"Possible data race during|Conflicting (?:load|store) by thread"),
    banner(Hint, Valgrind, Some(StackOverflow), &["Stack overflow in thread"],
        r"Stack overflow in thread #?\d+: can't grow"),
    banner(Signal, Valgrind, None, &["Process terminating with"],
        r"Process terminating with default action of signal \d+ \((?<what>\w+)\)"),

    banner(Checker, GoRaceDetector, Some(DataRace), &["WARNING: DATA RACE"],
        r"WARNING: DATA RACE$"),
];
