//! The lines inside a report that head a stack or add a fact. They are looked for only after a banner.
//!
//! A pattern may have the groups of a banner.

use self::{Detail::*, Section::*};
use super::{Row, row};
use crate::{Kind, StackRole};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Detail {
    /// The frames that follow belong to this section.
    Heading(Section),
    /// valgrind's description of an address. It tells the kind, and heads the block's stack.
    Block(Kind, StackRole),
    /// The frame in the group `frame` is where the program stood; the stack may lack it.
    ProgramCounter,
    /// Adds what its groups hold, and shows that the report goes on.
    Fact,
    /// The same, but only under a failed check, since any program may print its words.
    CheckFact,
    /// Only shows that the report goes on, and is not quoted.
    MemoryMap,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Section {
    /// The thread that crashed.
    #[default]
    Crashing,
    /// The same, innermost frame last.
    Reversed,
    /// The thread that crashed if it is the first to be listed.
    First,
    /// The thread that crashed if the group `thread` holds its number.
    Numbered,
    Other(StackRole),
    Ignored,
}

#[rustfmt::skip]
pub(super) const ROWS: &[Row<Detail>] = &[
    // Sanitizers.
    row(Heading(Other(StackRole::Freed)), &["freed by thread"], r"freed by thread \S+.* here:"),
    row(Heading(Other(StackRole::Allocated)), &["allocated by ", "was created by", " in frame"],
        r"allocated by (?:main )?thread|Uninitialized value was created by|located in stack of thread .* in frame"),
    row(Heading(Other(StackRole::OtherThread)), &["Previous ", "This conflicts with"],
        r"Previous (?:atomic )?(?:read|write) (?:of size|at 0x)|This conflicts with a previous"),
    row(Heading(First), &[" acquired here "], r"Mutex M\d+ acquired here while holding"),
    row(Heading(Ignored), &["created by ", ") created at", "previously acquired", "was stored to memory", "synchronized via sleep", "Indirect leak of", "SUMMARY: "],
        concat!(
            r"created by (?:(?:main |unknown )?thread|T\d)|^\s*created by [A-Za-z]\S*\.|\) created at:|previously acquired by",
            r"|was stored to memory at|synchronized via sleep|Indirect leak of|SUMMARY: (?:\w+Sanitizer|libFuzzer)|ERROR SUMMARY: ",
        )),
    row(Fact, &["ABORTING"], r"^ABORTING$"),

    // valgrind.
    row(Block(Kind::UseAfterFree, StackRole::Freed), &[" free'd"], r"bytes inside a block of size [\d,]+ free'd"),
    row(Block(Kind::BufferOverflow, StackRole::Allocated), &[" block of size "], r"Address 0x\w+ is [\d,]+ bytes (?:after|before|inside) an? .*block of size"),
    row(Heading(Other(StackRole::Allocated)), &["Block was alloc'd at", "value was created by"], r"Block was alloc'd at|Uninitialised value was created by"),
    row(Heading(Ignored), &[" in loss record ", "was first observed"], r" in loss record |was first observed"),

    // gdb, lldb and macOS.
    row(Heading(Numbered), &["Thread "], r"^\s*Thread (?<thread>\d+) \((?:Thread|LWP|process)"),
    row(Fact, &["Current thread is"], r"\[Current thread is (?<thread>\d+)"),
    row(Heading(Crashing), &["(gdb) ", "(lldb) ", "* thread #", " Crashed:", " (crashed)"],
        r"^\s*\((?:gdb|lldb)\) (?:bt|where|backtrace|thread)|^\s*\* thread #|^\s*Thread \d+ (?:Crashed:|.*\(crashed\))"),
    row(Heading(Ignored), &["thread #", "Thread "], r"^\s*thread #\d|^\s*Thread \d+(?::|$)|^\s*Thread 0x[0-9a-f]+ .*\(most recent call first\)"),
    row(Fact, &["Exception Codes:", "Termination Reason:", "Specific Information:"],
        r"^(?:Exception Codes|Termination Reason|Application Specific Information):"),
    row(Heading(Ignored), &["--- --- ---"], r"(?:--- ){15}"),
    row(Heading(First), &["Stack trace of thread"], r"Stack trace of thread \d+:"),

    // Runtimes.
    row(Heading(Crashing), &["most recent call first"], r"(?:Current thread .*|^\s*Stack )\(most recent call first\)"),
    row(Heading(Ignored), &["goroutine 0 ", "runtime stack:"], r"^\s*goroutine 0 |^runtime stack:"),
    row(Heading(First), &["goroutine "], r"^\s*goroutine \d+ .*\]:"),
    row(Heading(Other(StackRole::Script)), &["JavaScript stack trace", "Traceback:"], r"- JavaScript stack trace -|^\s*Traceback:$"),
    row(Fact, &["test_that("], r#"^\s*(?:\d+: )?(?:testthat::)?test_that\("(?<test>[^"]+)""#),
    row(Heading(Ignored), &["Ruby level backtrace", "Other runtime information", "Traceback (most recent"],
        r"-- Ruby level backtrace|-- Other runtime information|^\s*Traceback \(most recent call last"),
    row(Heading(Crashing), &["Problematic frame:", "Native frames: ", "C level backtrace", "Control frame information"],
        r"Problematic frame:|Native frames: |-- C level backtrace|-- Control frame information"),

    // Exceptions, checks and handlers.
    row(Fact, &["what():"], r"what\(\): +(?<reason>.*)"),
    row(Fact, &["Abort message: "], r"Abort message: '(?<reason>.*?)'?$"),
    row(Fact, &["Exception raised from"], r"Exception raised from (?<function>.+) at (?<file>\S+):(?<line>\d+)"),
    row(CheckFact, &["Expression: "], r"^\s*Expression: (?<subject>.+)"),
    row(CheckFact, &["File: "], r"^\s*File: (?<file>.+?)(?:(?:,? Line:? |:)(?<line>\d+))?$"),
    row(MemoryMap, &[" r-xp ", " r--p ", " rw-p ", " ---p "], r"[0-9a-f]+-[0-9a-f]+ [-r][-w][-x]p "),
    row(ProgramCounter, &["PC: @ "], r"PC: (?<frame>@ .*)"),
    row(Heading(Reversed), &["most recent call last"], r"(?:C\+\+ Traceback|Stack trace) \(most recent call last\)"),
    row(Heading(Crashing), &["acktrace", "tack trace", "tacktrace", "STACK TRACE", "tack Trace", "all stack", "all Stack"],
        r"^[\s\W]*(?:BEGIN (?:MANGLED )?|C |[Nn]ative )?(?i:backtrace|stack ?trace|stack backtrace|call stack)\b"),
];
